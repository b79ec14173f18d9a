"""MagicBrush (OSU-NLP-Group/MagicBrush) with independent turns: each starts from the true result of the one before."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from editval.benchmarks import hub
from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.files import MAX_MIB, folder_of, raw_rows
from editval.benchmarks.published.common import Files, PublishedLayout, as_published, first_with
from editval.benchmarks.table import table_benchmark
from editval.benchmarks.table_cells import filled_cell
from editval.benchmarks.table_rows import TableRow, named_rows
from editval.model.edits import Edit
from editval.model.records import Average, Grouping
from editval.store.downloads import FetchError
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.textfiles import read_json

NAME = "MagicBrush"
DATA_SET = "hf:osunlp/MagicBrush:test"
TEST_TURNS = 1053
LIST_NAME = "edit_turns.json"
_ON_THE_HUB = {
    "image": "source_img",
    "instruction": "instruction",
    "reference": "target_img",
    "mask": "mask_img",
    "session": "img_id",
    "turn": "turn_index",
}
_ON_DISK = {"image": "input", "instruction": "instruction", "reference": "output", "mask": "mask"}
_PICTURES = ("image", "reference", "mask")
_REFERENCE = re.compile(r"(?P<session>[^/\\]+)-output(?P<turn>[1-9]\d{0,2})\.\w+")
_CHAINED = re.compile(r"_iter_\d+")

#: A caption by session, then by the picture's file name.
_Captions = Mapping[str, Mapping[str, Any]]


class _Turn(NamedTuple):
    session: str
    number: int

    @property
    def id(self) -> str:
        """The name that its scripts give the output."""
        return f"{self.session}_1" if self.number == 1 else f"{self.session}_inde_{self.number}"

    @property
    def source(self) -> str:
        return f"{self.session}-input" if self.number == 1 else f"{self.session}-output{self.number - 1}"

    @property
    def result(self) -> str:
        return f"{self.session}-output{self.number}"


def load(files: Files) -> Benchmark:
    source = _source(files)
    folder = files.images or folder_of(source)
    images = folder / "images" if folder and (folder / "images").is_dir() else folder
    table = table_benchmark(NAME, _rows(source, files.columns), images)
    turns = sorted(table.grouping.categories, key=lambda name: (len(name), name))
    grouping = Grouping(
        categories={name: name.replace("_", " ").title() for name in turns},
        averages=[Average(key="average", title="All turns", categories=turns, pooled=True)],
    )
    return replace(
        as_published(table, grouping, TEST_TURNS),
        layout=PublishedLayout(table.edits, lambda edit: (_session(edit),), _set_aside),
        scenes={edit.image_id: _session(edit) for edit in table.edits},
    )


def _source(files: Files) -> str:
    if files.edits is None:
        folder = first_with([files.images, files.images.parent] if files.images else [], LIST_NAME)
    else:
        folder = first_with([Path(files.edits), Path(files.edits, "test")], LIST_NAME)
    return str(folder / LIST_NAME) if folder else files.edits or DATA_SET


def _rows(source: str, overrides: Mapping[str, str]) -> Iterator[TableRow]:
    """From the Hub's columns or those of edit_turns.json, which give the same edits."""
    raw = raw_rows(source, _ON_DISK | dict(overrides))
    if (first := next(raw, None)) is None:
        return
    on_disk = not (isinstance(first.cells, Mapping) and "img_id" in first.cells)
    columns = (_ON_DISK if on_disk else _ON_THE_HUB) | dict(overrides)
    # Its CLIP-T is taken with the local descriptions, which say nothing of the source.
    local = _captions(source, "local_descriptions.json")
    whole = {} if local else _captions(source, "global_descriptions.json")
    for row in named_rows(chain([first], raw), columns, source, required=list(columns)):
        turn = _turn_on_disk(row) if on_disk else _turn_on_the_hub(row)
        captions = (local or whole).get(turn.session, {})
        cells = {
            "target_caption": captions.get(f"{turn.result}.png"),
            "source_caption": whole.get(turn.session, {}).get(f"{turn.source}.png"),
            **row.cells,
            **{name: f"{turn.session}/{filled_cell(row, name)}" for name in _PICTURES if on_disk},
            "id": turn.id,
            "category": f"turn_{turn.number}",
        }
        yield row._replace(cells=cells, photo_name=turn.source)


def _turn_on_disk(row: TableRow) -> _Turn:
    if (match := _REFERENCE.fullmatch(name := filled_cell(row, "reference"))) is None:
        raise row.error("reference", f"expected a name like 139-output1.png, found {name[:60]!r}")
    return _Turn(match["session"], int(match["turn"]))


def _turn_on_the_hub(row: TableRow) -> _Turn:
    if not re.fullmatch(r"[1-9]\d{0,2}", number := filled_cell(row, "turn")):
        raise row.error("turn", f"expected a number from 1 up, found {number[:60]!r}")
    return _Turn(filled_cell(row, "session"), int(number))


def _captions(source: str, name: str) -> _Captions:
    """From beside the list. The Hub has them for the test split."""
    if folder := folder_of(source):
        if (place := first_with([folder, folder / "test_metadata"], name)) is None:
            return {}
        path = place / name
    elif DATA_SET in (source, f"{source}:test"):
        try:
            path = hub.download_file(hub.parse(source).repo, f"test_metadata/{name}", "--edits")
        except FetchError as error:
            log.warning(f"MagicBrush's captions are left out: {error}")
            return {}
    else:
        return {}
    captions = read_json(path, MAX_MIB)
    if not (isinstance(captions, dict) and all(isinstance(session, dict) for session in captions.values())):
        raise InputError(f"{path}: expected an object from each image id to its pictures' captions")
    return captions


def _session(edit: Edit) -> str:
    return re.sub(r"_(1|inde_\d+)$", "", edit.id)


def _set_aside(path: PurePosixPath) -> str | None:
    return "outputs of chained turns (_iter_)" if _CHAINED.search(path.stem) else None
