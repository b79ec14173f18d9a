"""Which edit a file's path stands for, in any of the known folder layouts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from editval.benchmarks.layout import Match, splits
from editval.benchmarks.source_copies import SOURCE_COPIES
from editval.model.edits import Edit
from editval.model.variants import variant_name
from editval.support.names import file_name, fold, fold_id, nearest
from editval.vocabulary.edit_types import EDIT_TYPES

_TYPES = {fold(name): name for name in EDIT_TYPES}


class _Reading(NamedTuple):
    """One way to read a path. `rest` is the target followed by the setting."""

    folders: Sequence[str]
    edit_type: str
    image_id: str
    rest: str


class NestedLayout:
    def __init__(self, edits: Iterable[Edit]) -> None:
        self._targets: dict[tuple[str, str], dict[str, list[Edit]]] = defaultdict(partial(defaultdict, list))
        for edit in edits:
            self._targets[edit.edit_type, fold_id(edit.image_id)][fold(edit.to)].append(edit)
        self._ids = {image_id for _, image_id in self._targets}

    def output_path(self, edit: Edit, variant: str = "") -> PurePosixPath:
        """`<type>/<id>/<to>.png`, under `<class>/` if two classes share that name."""
        name = file_name(edit.to) + (f"__{file_name(variant)}" if variant else "")
        path = PurePosixPath(edit.edit_type, edit.image_id, f"{name}.png")
        sharing = self._targets.get((edit.edit_type, fold_id(edit.image_id)), {}).get(fold(edit.to), ())
        return file_name(edit.class_name) / path if len(sharing) > 1 else path

    def match(self, path: PurePosixPath) -> Match | None:
        """Folders above a layout name the class, or else are part of the setting."""
        for reading in self._readings(path):
            targets = self._targets.get((_TYPES.get(fold(reading.edit_type), ""), fold_id(reading.image_id)), {})
            for target, setting in splits(reading.rest):
                if edits := targets.get(fold(target)):
                    named = [edit for edit in edits if fold(edit.class_name) in map(fold, reading.folders)]
                    folders = [f for f in reading.folders if not named or fold(f) != fold(named[0].class_name)]
                    return Match(
                        tuple(named[:1] or edits), variant_name(setting), tuple(folders), named_by_folders=True
                    )
        return None

    def sets_aside(self, path: PurePosixPath) -> str | None:
        return SOURCE_COPIES if fold(path.stem).endswith("unedited") else None

    def likely(self, path: PurePosixPath) -> Edit | None:
        readings = sorted(self._readings(path), key=lambda reading: fold_id(reading.image_id) not in self._ids)
        for reading in readings:
            edit_type = nearest(reading.edit_type, EDIT_TYPES, 0.75)
            if edit_type is None:
                continue
            image_id: str | None = fold_id(reading.image_id)
            if image_id not in self._ids:
                image_id = nearest(image_id or "", (i for t, i in self._targets if t == edit_type), 0.75)
            targets = self._targets.get((edit_type, image_id or ""), {})
            for cutoff in (0.7, 0.5):
                for target, _ in splits(reading.rest):
                    if close := nearest(target, targets, cutoff):
                        return targets[close][0]
            if len(targets) == 1:
                return next(iter(targets.values()))[0]
        return None

    def _readings(self, path: PurePosixPath) -> Iterator[_Reading]:
        *folders, stem = path.with_suffix("").parts
        if len(folders) >= 2:
            edit_type, image_id = folders[-2:]
            for rest in _after_id(stem, image_id):  # <type>/<id>/<id>_<type>_<to>
                for name, tail in splits(rest):
                    if fold(name) == fold(edit_type):
                        yield _Reading(folders[:-2], edit_type, image_id, tail)
            yield _Reading(folders[:-2], edit_type, image_id, stem)  # <type>/<id>/<to>
        if len(folders) >= 3:  # <type>/<to>/<id>/<id>_<setting>
            edit_type, target, image_id = folders[-3:]
            for rest in _after_id(stem, image_id):
                yield _Reading(folders[:-3], edit_type, image_id, f"{target}__{rest}")
        if folders:  # <id>/<type>_<to>
            for text in (*_after_id(stem, folders[-1]), stem):
                for edit_type, rest in splits(text):
                    yield _Reading(folders[:-1], edit_type, folders[-1], rest)
        for image_id, text in splits(stem):  # <id>_<type>_<to>
            for edit_type, rest in splits(text):
                above = [f for f in folders if fold(f) != fold(edit_type) and fold_id(f) != fold_id(image_id)]
                yield _Reading(above, edit_type, image_id, rest)


def _after_id(stem: str, image_id: str) -> list[str]:
    wanted = fold_id(image_id)
    return [rest for head, rest in splits(stem) if fold_id(head) == wanted]
