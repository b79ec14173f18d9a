"""How the methods of a report are laid out: which share a block of rows, and which share tables."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal
from urllib.parse import urlencode

from editval.model import summary
from editval.model.records import Grouping
from editval.model.summary import OVERALL, Measure, MethodSummary, Performance
from editval.pages.table import Cell, Column, Row
from editval.stats.boards import Board, why_apart
from editval.support.names import counted
from editval.support.redact import redact_text

#: How the gallery and the table of settings call the output whose file names no setting.
UNNAMED = "(unnamed)"
SNAPSHOTS_DIFFER = "The verdicts come from different snapshots of the judge, which may cause gaps between the methods."
_MOST_DECIMALS = 6


@dataclass(frozen=True)
class Group:
    """Methods of one board that have the same edits, or that board's controls."""

    board: Board
    title: str
    note: str
    kind: Literal["ranked", "controls"]
    methods: dict[str, MethodSummary]

    @property
    def design(self) -> summary.Group:
        """Its categories and averages."""
        return self.board.figures.groups[next(iter(self.methods.values())).group]

    @property
    def measures(self) -> dict[str, Measure]:
        return self.board.figures.measures

    def row(self, name: str, cells: list[Cell]) -> Row:
        return Row(name, cells, link=gallery_link(method=name), submitted=name in self._submitted)

    def cell(self, method: str, measure_name: str, column: Column, variant: str | None = None) -> Cell:
        """A measure in a category or an average. In a column of its own, it is under the average that ranks."""
        measure = self.measures.get(measure_name)
        if measure is None:
            return Cell()
        own: Performance = self.methods[method] if variant is None else self.methods[method].variants[variant]
        filters = {"method": method} | ({} if variant is None else {"setting": variant or UNNAMED})
        if column.kind == "category":
            scores = own.scores(measure)
            found = scores.types.get(column.key, summary.Cell(state="not_run")) if scores else None
            filters["type"] = column.key
        else:
            key = self.board.figures.groups[self.methods[method].group].ranked_by
            key = column.key if column.kind == "average" else key
            found = own.figure(measure, key)
            if key != OVERALL and measure.kind != "preservation":
                filters["average"] = key
        if found is None:
            return Cell()
        if measure.kind in ("metric", "preservation"):
            filters["measured"] = measure.name
        elif found.judged != 1 or found.counts.get("error"):
            filters["verdict"] = "counted"
        return Cell(
            **found.model_dump(include={"score", "low", "high", "n", "coverage", "judged", "state"}),
            unvalidated=column.kind == "category" and measure.kind != "metric" and column.key in self._unvalidated,
            decimals=self.decimals[measure_name],
            link=None if found.score is None else gallery_link(**filters),
        )

    @cached_property
    def decimals(self) -> dict[str, int]:
        """By measure: two, or for a metric as many as give its largest figure three digits."""
        figures, found = self.board.figures, dict.fromkeys(self.measures, 2)
        for metric in (name for name, measure in self.measures.items() if measure.kind == "metric"):
            cells = (figures.figure(name, metric) for name, own in figures.methods.items() if not own.control)
            largest = max((abs(cell.score) for cell in cells if cell and cell.score), default=1)
            found[metric] = min(max(2 - math.floor(math.log10(largest)), 2), _MOST_DECIMALS)
        return found

    @cached_property
    def _submitted(self) -> set[str]:
        return {entry.name for entry in self.board.entries if entry.result.submitted}

    @cached_property
    def _unvalidated(self) -> set[str]:
        """The categories whose edits are all of types that the judge was not checked on."""
        edits, types = self.board.manifest.benchmark.edits, self.board.manifest.protocol.unvalidated_types
        return {edit.category for edit in edits} - {edit.category for edit in edits if edit.edit_type not in types}


@dataclass(frozen=True)
class Family:
    """Groups with the same categories and grades. They share tables, and others get their own."""

    groups: list[Group]
    #: Both are "" for the first family. They end the names of its tables, and start their labels.
    suffix: str = ""
    prefix: str = ""

    @property
    def boards(self) -> list[Board]:
        return list({id(group.board): group.board for group in self.groups}.values())

    @property
    def grouping(self) -> Grouping:
        return self.boards[0].manifest.benchmark.grouping

    @property
    def measures(self) -> dict[str, Measure]:
        return {name: measure for group in self.groups for name, measure in group.measures.items()}

    @property
    def notes(self) -> list[str]:
        return self.said_by_boards(lambda board: [note.replace("`", "") for note in board.figures.notes])

    def said_by_boards(self, sentences: Callable[[Board], list[str]]) -> list[str]:
        """Each sentence once. One that does not hold for every board says which it is of."""
        said = [(board, sentences(board)) for board in self.boards]
        named = (
            sentence if all(sentence in other for _, other in said) else f"{board_title(board)}. {sentence}"
            for board, own in said
            for sentence in own
        )
        return list(dict.fromkeys(named))


def gallery_link(**filters: str) -> str:
    return f"#gallery?{urlencode(filters)}"


def board_title(board: Board) -> str:
    benchmark, protocol = board.manifest.benchmark, board.manifest.protocol
    judge = "" if protocol.judge == "local" else f", judge {protocol.judge}"
    name = "Official list" if benchmark.official else benchmark.name
    return redact_text(f"{name}, protocol {protocol.name} v{protocol.version}{judge}")


def board_snapshots(board: Board) -> list[str]:
    """The snapshots of a hosted model that gave the board's verdicts."""
    return sorted({snapshot for method in board.figures.methods.values() for snapshot in method.snapshots})


def make_families(boards: Sequence[Board]) -> list[Family]:
    members: dict[str, list[Group]] = {}
    for board in boards:
        benchmark, grades = board.manifest.benchmark, board.manifest.protocol.grades
        key = repr((benchmark.official, benchmark.grouping, grades))
        members.setdefault(key, []).extend(groups_of(board, boards[0]))
    first, *others = (Family(groups) for groups in members.values())

    def prefix(family: Family) -> str:
        own, main = family.boards[0].manifest, first.boards[0].manifest
        name = "Official list" if own.benchmark.official else own.benchmark.name
        return redact_text(own.protocol.name if own.benchmark.sha256 == main.benchmark.sha256 else name) + ": "

    return [first, *(replace(f, suffix=f"-{number}", prefix=prefix(f)) for number, f in enumerate(others, start=2))]


def groups_of(board: Board, first: Board | None = None) -> Iterator[Group]:
    """`first` is the report's first board, where there are several."""
    methods, total = board.figures.methods, board.manifest.benchmark.total_edits
    apart = ""
    if first is not None and board is not first:
        apart = redact_text(f"Ranked apart from the first: the runs differ in {why_apart(first, board)}.")
    members: dict[int, dict[str, MethodSummary]] = {}
    for name, method in methods.items():
        if not method.control:
            members.setdefault(method.group, {})[name] = method
    for number, group in enumerate(members.values()):
        edits = max(method.edits for method in group.values())
        size = counted(edits, "edit") if edits == total else f"{edits} of {total} edits"
        note = "Ranked apart: these cover another selection of the list's edits." if number else apart
        yield Group(board, f"{board_title(board)}, {size}", note, "ranked", group)
    if controls := {name: method for name, method in methods.items() if method.control}:
        note = "Not editors: they show what the judge says when the edit is not made."
        yield Group(board, "Controls", note, "controls", controls)


def describe(measure: Measure) -> str:
    """A metric's direction, its checkpoint and what it was compared with, as a sentence."""
    parts = [f"{'higher' if measure.higher_is_better else 'lower'} is better"]
    parts += [f"compared with {measure.compared_with}"] if measure.compared_with else []
    parts += [f"measured by {measure.checkpoint}"] if measure.checkpoint else []
    return redact_text(f"{measure.title}: {'; '.join(parts)}.")
