"""The figures behind the report's charts. The templates draw them, in HTML and SVG that need no script."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from editval.pages.automatic import Group
from editval.pages.table import Cell
from editval.stats.boards import Board
from editval.stats.paired import compare_methods
from editval.stats.scores import in_type_order
from editval.vocabulary.edit_types import type_title

#: Every pair is worked out, so the page leaves larger fields to `editval compare`.
MAX_COMPARED = 20


class Point(NamedTuple):
    name: str
    control: bool
    preserved: Cell
    applied: Cell
    #: How many places its number is moved aside, so as not to cover those of earlier points.
    aside: int


class Scatter(NamedTuple):
    title: str
    measure: str
    points: list[Point]


class Gaps(NamedTuple):
    title: str
    measure: str
    comparisons: int
    #: Two methods, and their difference as `editval compare --json` gives it.
    pairs: list[tuple[str, str, dict[str, Any]]]


class Counts(NamedTuple):
    types: list[str]
    classes: list[str]
    cells: Counter[tuple[str, str]]
    by_class: Counter[str]
    by_type: Counter[str]


def _measure(board: Board) -> str:
    return "average of six types" if board.summary["ranked_by"] == "average" else "mean of all types"


def scatters(groups: Sequence[Group]) -> list[Scatter]:
    """One for each set of ranked methods, with the controls that have the same edits."""
    found = []
    for group in groups:
        if group.kind == "ranked" and group.similarity_model:
            summary = group.board.summary
            number = next(iter(group.methods.values()))["group"]
            points: list[Point] = []
            spots: list[tuple[float, float]] = []
            for name, method in summary["methods"].items():
                kept, applied = Cell.of(method["preservation"]["preserved"]), Cell.of(method[summary["ranked_by"]])
                if method["group"] == number and kept.score is not None and applied.comparable is not None:
                    spot = (kept.score, applied.comparable)
                    crowd = sum(math.dist(spot, other) < 0.025 for other in spots)
                    points.append(Point(name, method["control"], kept, applied, -crowd if spot[0] > 0.5 else crowd))
                    spots.append(spot)
            if points:
                found.append(Scatter(group.title, _measure(group.board), points))
    return found


def gaps(groups: Sequence[Group]) -> list[Gaps]:
    """Each method against the next in rank, corrected for every pair, as the ranking was not known beforehand."""
    found = []
    for group in groups:
        names = [name for name, method in group.methods.items() if method["rank"]]
        if 2 <= len(names) <= MAX_COMPARED:
            board = group.board
            comparison = compare_methods(board.manifest, board.rows, names)
            by_pair = {(pair["first"], pair["second"]): pair["differences"] for pair in comparison["pairs"]}
            # The first difference of a pair is the one that it is ranked by.
            pairs = [(a, b, next(iter(by_pair[a, b].values()))) for a, b in pairwise(names)]
            found.append(Gaps(group.title, _measure(board), comparison["comparisons"], pairs))
    return found


def counts(board: Board) -> Counts:
    edits = board.manifest.benchmark.edits
    cells = Counter((edit.class_name, type_title(edit.edit_type)) for edit in edits)
    by_class = Counter(edit.class_name for edit in edits)
    by_type = Counter(type_title(edit.edit_type) for edit in edits)
    types = [type_title(name) for name in in_type_order(edit.edit_type for edit in edits)]
    return Counts(types, sorted(by_class), cells, by_class, by_type)
