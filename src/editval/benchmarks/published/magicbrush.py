"""MagicBrush (OSU-NLP-Group/MagicBrush). A turn starts from the true result of the one before, or from one's own."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any

from editval.benchmarks import hub
from editval.benchmarks.benchmark import Benchmark, Published
from editval.benchmarks.files import Files
from editval.benchmarks.published.common import PublishedLayout, arxiv, as_published, first_with
from editval.benchmarks.table import table_benchmark
from editval.benchmarks.table_rows import TableRow, named_rows
from editval.model.edits import Edit
from editval.model.records import Average, Grouping
from editval.store.downloads import FetchError
from editval.support.csvfile import MAX_MIB
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.textfiles import read_json

REPOSITORY = "osunlp/MagicBrush"
DATA_SET = f"hf:{REPOSITORY}:test"
TEST_TURNS = 1053
LIST_NAME = "edit_turns.json"
FINAL = "final"
_ON_THE_HUB = {"image": "source_img", "instruction": "instruction", "reference": "target_img", "mask": "mask_img"}
_ON_THE_HUB |= {"session": "img_id", "turn": "turn_index"}
_ON_DISK = {"image": "input", "instruction": "instruction", "reference": "output", "mask": "mask"}
_REFERENCE = re.compile(r"(?P<session>[^/\\]+)-output(?P<turn>[1-9]\d{0,2})\.\w+")


def _load(files: Files, *, chained: bool) -> Benchmark:
    near = [Path(files.edits, place) for place in ("", "test")] if files.edits else []
    listed = first_with(near or ([files.images, files.images.parent] if files.images else []), LIST_NAME)
    files = replace(files, edits=str(listed / LIST_NAME) if listed else files.edits or DATA_SET)
    folder = files.images or files.folder
    images = folder / "images" if folder and (folder / "images").is_dir() else folder
    record = MULTI_TURN if chained else SINGLE_TURN
    table = table_benchmark(record.title, _rows(files, chained), images)
    turns = sorted(table.grouping.categories, key=lambda name: ("chained" in name, len(name), name))
    single = [name for name in turns if "chained" not in name]
    averages = [Average(key="all_turns" if chained else "average", title="All turns", categories=single, pooled=True)]
    if chained:
        continued = {edit.previous for edit in table.edits}
        edits = tuple(e if e.id in continued or "_inde_" in e.id else replace(e, tags=(FINAL,)) for e in table.edits)
        table = replace(table, all_edits=edits, edits=edits)
        last = [name for name in turns if any(edit.tags and edit.category == name for edit in edits)]
        averages.insert(0, Average(key="average", title="Final turn", categories=last, pooled=True, tag=FINAL))
    return replace(
        as_published(table, record, TEST_TURNS, sum(not edit.previous for edit in table.edits)),
        grouping=Grouping(categories={name: name.replace("_", " ").capitalize() for name in turns}, averages=averages),
        layout=PublishedLayout(table.edits, lambda edit: (_session(edit),), partial(_set_aside, chained)),
        scenes={edit.image_id: _session(edit) for edit in table.edits},
    )


def _output_name(session: str, turn: int, setting: str) -> str:
    return f"{session}_1" if turn == 1 else f"{session}_{setting}_{turn}"


def _rows(files: Files, chained: bool) -> Iterator[TableRow]:
    """From the Hub's columns or those of edit_turns.json, which give the same edits."""
    raw = iter(files.raw_rows({**_ON_DISK, **files.columns}))
    if (first := next(raw, None)) is None:
        return
    on_disk = not (isinstance(first.cells, Mapping) and "img_id" in first.cells)
    columns = {**(_ON_DISK if on_disk else _ON_THE_HUB), **files.columns}
    # Its CLIP-T is taken with the local descriptions, which say nothing of the source.
    local = _captions(files, "local")
    whole = {} if local else _captions(files, "global")
    for row in named_rows(chain([first], raw), columns, files.edits, required=list(columns)):
        if on_disk:
            if (match := _REFERENCE.fullmatch(name := row.filled("reference"))) is None:
                raise row.error("reference", f"expected a name like 139-output1.png, found {name[:60]!r}")
            paths = {name: f"{match['session']}/{row.filled(name)}" for name in ("image", "reference", "mask")}
            row = row.but(**paths, **match.groupdict())
        if not re.fullmatch(r"[1-9]\d{0,2}", number := row.filled("turn")):
            raise row.error("turn", f"expected a number from 1 up, found {number[:60]!r}")
        session, turn = row.filled("session"), int(number)
        source = f"{session}-input" if turn == 1 else f"{session}-output{turn - 1}"
        cells = {
            "target_caption": (local or whole).get(session, {}).get(f"{session}-output{turn}.png"),
            "source_caption": whole.get(session, {}).get(f"{source}.png"),
            **row.cells,
        }
        row = row._replace(cells=cells, photo_name=source)
        yield row.but(id=_output_name(session, turn, "inde"), category=f"turn_{turn}")
        if chained and turn > 1:
            name, previous = _output_name(session, turn, "iter"), _output_name(session, turn - 1, "iter")
            yield row.but(id=name, category=f"chained_turn_{turn}", image=None, previous=previous)


def _captions(files: Files, kind: str) -> Mapping[str, Mapping[str, Any]]:
    """By session, then by the picture's file name. They lie beside the list, and the Hub has those of `test`."""
    name = f"{kind}_descriptions.json"
    if folder := files.folder:
        paths = (folder / name, folder / "test_metadata" / name, folder / f"{kind}_captions.json")
        if (path := next(filter(Path.is_file, paths), None)) is None:
            return {}
    elif DATA_SET in (files.edits, f"{files.edits}:test"):
        try:
            path = hub.download_file(REPOSITORY, f"test_metadata/{name}", "--edits")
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
    return re.sub(r"_(1|(inde|iter)_\d+)$", "", edit.id)


def _set_aside(chained: bool, path: PurePosixPath) -> str | None:
    is_other = not chained and re.search(r"_iter_\d+", path.stem)
    return "outputs of chained turns (--benchmark magicbrush-iter)" if is_other else None


SINGLE_TURN = Published(
    title="MagicBrush",
    about=f"{TEST_TURNS:,} turns, each from the true result of the turn before",
    citation=arxiv(
        "zhang2023magicbrush",
        "Zhang, Kai and Mo, Lingbo and Chen, Wenhu and Sun, Huan and Su, Yu",
        "MagicBrush: A Manually Annotated Dataset for Instruction-Guided Image Editing",
        "2306.10012",
    ),
    origin=DATA_SET,
    load=partial(_load, chained=False),
)
MULTI_TURN = replace(
    SINGLE_TURN,
    title="MagicBrush with chained turns",
    about="those turns, and each later one again from the editor's own output",
    load=partial(_load, chained=True),
)
