"""People's preferences between two outputs of an edit: a table, EditReward-Bench or GenAI-Bench."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.files import Files
from editval.benchmarks.photos import find_files
from editval.benchmarks.table import table_benchmark
from editval.benchmarks.table_rows import MORE_IMAGES, REQUIRED, RawRow, TableRow, named_rows
from editval.store.downloads import FetchError
from editval.support.errors import InputError
from editval.support.names import fold

_GENAI_BENCH = "hf:TIGER-Lab/GenAI-Bench/image_edition:test"
_NAMES = {
    "editreward-bench": "hf:EditScore/EditReward-Bench",
    "genai-bench": _GENAI_BENCH,
    "hf:tiger-lab/genai-bench": _GENAI_BENCH,
}
_SIDES = ("better", "worse")
_VOTES = {"leftvote": ("left", "right"), "rightvote": ("right", "left"), "tievote": (), "bothbad_vote": ()}


class Pair(NamedTuple):
    edit_id: str
    better: Path
    worse: Path
    #: What the people were asked about, where a data set has several questions.
    dimension: str


@dataclass
class Preferences:
    """Pairs that share a source and an instruction share an edit, so that no output is judged twice."""

    edits: Benchmark = field(init=False)
    pairs: list[Pair] = field(default_factory=list)
    #: Whether its authors take the mean over categories, and not over pairs.
    by_category: bool = False
    #: How many votes preferred neither output.
    undecided: int = 0


def read_preferences(files: Files) -> Preferences:
    files = replace(files, edits=_NAMES.get(files.edits.lower(), files.edits))
    folder, found = files.images or files.folder, Preferences()
    columns = {name: name for name in _SIDES} | dict(files.columns)
    ids: dict[object, str] = {}

    def new_edits() -> Iterator[TableRow]:
        raw = (plain for row in files.raw_rows(columns) if (plain := _plain(row, found)))
        for row in named_rows(raw, columns, files.edits, (*REQUIRED, *_SIDES)):
            inputs = {name: [picture.path for picture in row.pictures(name)] for name in ("image", *MORE_IMAGES)}
            # The judge must not be told which output is which.
            others = {name: cell for name, cell in row.others.items() if fold(name) not in (*_SIDES, "dimension")}
            key = repr((inputs, row.text("instruction"), row.text("category"), others))
            if key not in ids:
                ids[key] = str(len(found.pairs) + 1)
                yield row.but(**inputs, id=ids[key], output="", better="", worse="")._replace(others=others)
            better, worse = (_output(row, side, folder) for side in _SIDES)
            found.pairs.append(Pair(ids[key], better, worse, row.others.get("dimension", "")))

    try:
        found.edits = table_benchmark(files.name, new_edits(), folder)
    except FetchError as error:
        raise FetchError(str(error).replace("--edits", "--pairs")) from error
    return found


def _plain(row: RawRow, found: Preferences) -> RawRow | None:
    """A row of a published data set, under a table's columns. They are known by their columns, so a copy works too."""
    cells = row.cells
    if isinstance(cells, Mapping) and {"output_images", "input_image", "task_type"} <= cells.keys():
        found.by_category = True
        outputs = getattr(cells["output_images"], "as_py", lambda: cells["output_images"])()
        if not isinstance(outputs, list) or len(outputs) != len(_SIDES):
            raise InputError(f"{row.place}, column 'output_images': expected two pictures, the better first")
        own = {"image": "input_image", "instruction": "instruction", "category": "task_type", "dimension": "dimension"}
        plain = {ours: cells.get(theirs) for ours, theirs in own.items()} | dict(zip(_SIDES, outputs, strict=True))
        return row._replace(cells=plain)
    if isinstance(cells, Mapping) and {"vote_type", "source_image", "instruct_prompt"} <= cells.keys():
        if (order := _VOTES.get(str(cells["vote_type"]))) is None:
            raise InputError(f"{row.place}, column 'vote_type': expected one of {', '.join(_VOTES)}")
        found.undecided += not order
        plain = {ours: cells.get(f"{side}_output_image") for ours, side in zip(_SIDES, order, strict=False)}
        plain |= {"image": cells["source_image"], "instruction": cells["instruct_prompt"]}
        return row._replace(cells=plain) if order else None
    return row


def _output(row: TableRow, side: str, folder: Path | None) -> Path:
    if len(pictures := row.pictures(side)) != 1:
        raise row.error(side, f"expected one picture, found {len(pictures)}")
    if not (path := find_files(folder, {side: pictures[0].path}).get(side)):
        raise row.error(side, f"there is no {pictures[0].path} in {folder}")
    return path.absolute()
