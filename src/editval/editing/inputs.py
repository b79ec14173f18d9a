"""What a list has to give an editor, and what it lacks."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.photos import find_files
from editval.editors.tasks import PICTURES
from editval.imaging.decode import open_image, read_bytes
from editval.model.edits import Edit
from editval.model.method_record import RowInputs
from editval.support.errors import InputError
from editval.support.fingerprint import digest_file
from editval.support.placeholders import placeholders
from editval.vocabulary.templates import Wording

#: The table's column behind each name that an editor or a template may use, where the two differ.
_COLUMNS = {"class_name": "class", "a_class": "class"} | dict.fromkeys(("a_to", "thing", "a_thing"), "to")


class Inputs:
    """Of the selected edits."""

    def __init__(self, benchmark: Benchmark, wording: Wording) -> None:
        self._benchmark = benchmark
        self._check_templates(wording)
        self.prompts = {edit: wording.prompts_for(edit) for edit in benchmark.edits}
        self._listed = {"mask": benchmark.masks, "reference": benchmark.references}
        self._files = {
            name: find_files(benchmark.images, {e.id: paths[e.id] for e in benchmark.edits if e.id in paths})
            for name, paths in self._listed.items()
        }
        self._digest = cache(digest_file)

    def lacking(self) -> dict[str, str]:
        """For each name that an editor may ask for and some edit has no value of, the rest of an error message."""
        without: dict[str, list[Edit]] = defaultdict(list)
        for edit, prompts in self.prompts.items():
            values = _columns(edit) | prompts._asdict() | {name: edit.id in self._listed[name] for name in PICTURES}
            for name in (name for name, value in values.items() if not value):
                without[name].append(edit)
        lacking = {name: self._described(name, edits) for name, edits in without.items()}
        for name in set(PICTURES) - lacking.keys():
            if lost := [edit for edit in self.prompts if edit.id not in self._files[name]]:
                lacking[name] = f"but the file {self._listed[name][lost[0].id]} is not in {self._benchmark.images}"
        return lacking | {name: lacking[column] for name, column in _COLUMNS.items() if column in lacking}

    def photo_digests(self) -> dict[str, str]:
        return {image_id: self._digest(path) for image_id, path in self._benchmark.photos.items()}

    def row(self, edit: Edit) -> RowInputs:
        files = {"photo": self._benchmark.photos[edit.image_id], **self._picture_files(edit, PICTURES)}
        return RowInputs(id=edit.id, **{name: self._digest(path)[:16] for name, path in files.items()})

    def pictures(self, edit: Edit, names: Collection[str]) -> dict[str, bytes]:
        """The files of those of an edit's mask and reference that are among `names`."""
        return {name: read_bytes(path) for name, path in self._picture_files(edit, names).items()}

    def check_pictures(self, edits: Iterable[Edit], names: Collection[str]) -> None:
        for path in {path for edit in edits for path in self._picture_files(edit, names).values()}:
            open_image(path)

    def _picture_files(self, edit: Edit, names: Collection[str]) -> dict[str, Path]:
        return {name: files[edit.id] for name, files in self._files.items() if name in names and edit.id in files}

    def _check_templates(self, wording: Wording) -> None:
        without: dict[str, list[Edit]] = defaultdict(list)
        for edit in self._benchmark.edits:
            templates = wording.templates.get("default", {}) | wording.templates.get(edit.edit_type, {})
            for name in dict.fromkeys(name for text in templates.values() for name in placeholders(text)):
                if _columns(edit).get(_COLUMNS.get(name, name)) == "":
                    without[name].append(edit)
        for name, edits in without.items():
            raise InputError(f"a template needs {{{name}}}, {self._described(_COLUMNS.get(name, name), edits)}")

    def _described(self, column: str, edits: list[Edit]) -> str:
        name, total = self._benchmark.name, len(self._benchmark)
        if edits[0].is_nested:
            return f"which {name} does not give; only a table of edits can have a {column} column"
        if len(edits) == total:
            return f"which {name} does not give; add a {column} column, or name yours with --columns {column}=NAME"
        return (
            f"which {name} lacks for {len(edits)} of the {total} edits, such as {edits[0].id!r}; fill in its {column}"
        )


def _columns(edit: Edit) -> dict[str, str]:
    """The texts that a table may leave out. An empty `from` is no gap: many edits have no starting state."""
    captions = {"source_caption": edit.source_caption, "target_caption": edit.target_caption}
    return {"class": edit.class_name, "edit_type": edit.edit_type, "to": edit.to, **captions}
