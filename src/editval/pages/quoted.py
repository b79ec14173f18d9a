"""Figures that others published, read from a user's file. They get no interval and no test."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from editval.benchmarks.published import published
from editval.model.records import BenchmarkInfo
from editval.model.summary import Summary
from editval.pages.groups import Family, Quote, groups_of
from editval.pages.paragraph import graded_under, is_altered, judge_name
from editval.pages.table import Column
from editval.stats.boards import Board
from editval.stats.notes import some
from editval.support.csvfile import cell_number, read_table
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.names import fold

_ABOUT = ("method", "benchmark", "judge", "source")
_NO_FIGURE = {"", "na", "nan", "none"}
#: What papers leave out of a model's name: its maker, the date of a snapshot, and the kind of tuning.
_MODEL_DETAILS = re.compile(r"^.*/|-\d{4}-?\d\d-?\d\d$|-instruct\b", re.IGNORECASE)


def read_quotes(path: Path, boards: Sequence[Board], encoding: str | None = None) -> list[Quote]:
    """Each row goes to the runs of its benchmark, and among those to the ones with its judge."""
    summaries = [board.figures for board in boards]
    quotes, elsewhere, warnings = [], [], []
    spellings: dict[str, str] = {}
    spelt = {id(own): Family(list(groups_of(own))).spelt_columns(published=True) for own in summaries}
    for row in read_table(path, _ABOUT, encoding=encoding):
        place = f"{path}, line {row.line}"
        if empty := [name for name in _ABOUT if not row[name]]:
            raise InputError(f"{place}: a quoted row needs its {' and its '.join(empty)}")
        method, benchmark, judge, source = (" ".join(row.pop(name).split()) for name in _ABOUT)
        method, judge, source = (spellings.setdefault(text.casefold(), text) for text in (method, judge, source))
        fitting = [board for board in boards if is_called(board.manifest.benchmark, benchmark)]
        if not fitting:
            elsewhere.append(benchmark)
            continue
        board = max(fitting, key=lambda own: _same_judge(judge, own.figures))
        summary, obstacle = board.figures, _obstacle(judge, board)
        if obstacle:
            warnings.append(f"the figures from {source} are not comparable, and are not ranked: {obstacle}")
        figures: dict[tuple[str, bool, str], float] = {}
        for heading, text in row.items():
            if fold(text) in _NO_FIGURE:
                continue
            name = fold(heading).strip("↑↓")  # as copied from a paper
            column = next((column for column, names in spelt[id(summary)].items() if name in names), None)
            if column is None:
                warnings.append(f"{path}: {summary.benchmark.name} has no {heading!r}, so that column is left out")
            elif figures.setdefault(column.address, value := _figure(text, column, f"{place}, {heading}")) != value:
                raise InputError(f"{place}: {heading!r} and an earlier column name one figure, and they differ")
        if not figures:
            names = [*summary.measures, *map(summary.benchmark.grouping.title, summary.types)]
            raise InputError(f"{place}: {method} has no figure; head each with one of {', '.join(names)}")
        quotes.append(Quote(method, judge, source, summary, figures, alike=not obstacle))
    if elsewhere:
        have = some(dict.fromkeys(own.benchmark.name for own in summaries))
        warnings.append(f"{path}: the rows of {some(dict.fromkeys(elsewhere))} are left out; the runs are of {have}")
    elif not quotes:
        raise InputError(f"{path} has no rows")
    for warning in dict.fromkeys(warnings):
        log.warning(warning)
    return quotes


def quoted_methods(path: Path, encoding: str | None = None) -> list[str]:
    return [" ".join(row["method"].split()) for row in read_table(path, _ABOUT, encoding=encoding)]


def is_called(own: BenchmarkInfo, name: str) -> bool:
    """A list of one's own goes by its file's name."""
    try:
        return fold(name) in (fold(own.name), fold(Path(own.name).stem)) or published(name).title == own.title
    except InputError:
        return False


def _obstacle(judge: str, board: Board) -> str:
    """Why a published figure cannot compete with the board's, if it cannot."""
    listed, protocol = board.manifest.benchmark, graded_under(board)
    if not _same_judge(judge, board.figures):
        return f"they are by the judge {judge}, and the runs on {listed.name} by {judge_name(protocol)}"
    if protocol.published_rubric is False:
        return f"the runs on {listed.name} were graded with another rubric than the published one"
    if is_altered(listed) or len(listed.edits) < listed.total_edits:
        return f"the runs have {len(listed.edits)} edits of {listed.name}, and not its published list"
    return ""


def _same_judge(quoted: str, summary: Summary) -> bool:
    own = summary.protocol.judge
    return fold(_MODEL_DETAILS.sub("", quoted)) in (fold(own), fold(_MODEL_DETAILS.sub("", own.partition(":")[2])))


def _figure(text: str, column: Column, place: str) -> float:
    if not math.isfinite(value := cell_number(text)):
        raise InputError(f"{place}: {text[:40]!r} is not a number; write it as in 7.25, or leave it empty")
    if column.bounds and not column.bounds[0] <= value <= column.bounds[1]:
        raise InputError(f"{place}: {text[:40]} is outside the scale of {column.bounds[0]:g} to {column.bounds[1]:g}")
    return value
