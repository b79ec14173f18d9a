"""How methods are laid out: which share a block of rows, which share tables, and what is said beside them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal
from urllib.parse import urlencode

from editval.model import summary
from editval.model.records import FAILURES, Grouping
from editval.model.summary import OVERALL, Measure, MethodSummary, Performance, Summary
from editval.pages.table import Cell, Column, Row, decimals
from editval.stats.boards import Board, why_apart
from editval.stats.notes import percent, some
from editval.support.names import counted
from editval.support.redact import redact_text

#: How the gallery and the table of settings call the output whose file names no setting.
UNNAMED = "(unnamed)"
SNAPSHOTS_DIFFER = "The verdicts come from different snapshots of the judge, which may cause gaps between the methods."


@dataclass(frozen=True)
class Group:
    """Methods of one summary that are ranked together, or its controls."""

    figures: Summary
    #: None for a run's own summary, which has no rows to test gaps on.
    board: Board | None
    title: str
    note: str
    kind: Literal["ranked", "controls"]
    methods: dict[str, MethodSummary]

    @property
    def design(self) -> summary.Group:
        """Its categories and averages."""
        return self.figures.groups[next(iter(self.methods.values())).group]

    def row(self, name: str, columns: Sequence[Column], variant: str | None = None) -> Row:
        cells = [self.cell(name, column, variant) for column in columns]
        submitted = any(e.result.submitted for e in (self.board.entries if self.board else ()) if e.name == name)
        if variant is not None:
            return Row(variant or UNNAMED, cells, submitted=submitted)
        return Row(name, cells, link=gallery_link(method=name), submitted=submitted)

    def cell(self, method: str, column: Column, variant: str | None = None) -> Cell:
        if column.kind == "share":
            return Cell(words=percent(getattr(self.methods[method], column.key)))
        measure = self.figures.measures.get(column.measure)
        if measure is None:
            return Cell()
        own: Performance = self.methods[method] if variant is None else self.methods[method].variants[variant]
        filters = {"method": method} | ({} if variant is None else {"setting": variant or UNNAMED})
        if column.kind == "category":
            scores = own.scores(measure)
            found = scores.types.get(column.key, summary.Cell(state="not_run")) if scores else None
            filters["type"] = column.key
        else:
            key = column.key or self.figures.groups[self.methods[method].group].ranked_by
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
            **found.model_dump(include={"score", "low", "high", "n", "coverage", "judged", "state", "unvalidated"}),
            decimals=self.decimals[column.measure],
            link=None if found.score is None else gallery_link(**filters),
        )

    @cached_property
    def decimals(self) -> dict[str, int]:
        """By measure. Controls have no say, since an unchanged photo's distance is tiny."""
        figures = self.figures
        editors = [name for name, method in figures.methods.items() if not method.control]
        return {
            name: decimals(measure, (cell.score for method in editors if (cell := figures.figure(method, name))))
            for name, measure in figures.measures.items()
        }


@dataclass(frozen=True)
class Family:
    """Groups with the same categories and grades. They share tables, and others get their own."""

    groups: list[Group]
    #: Both are "" for the first family. They end the names of its tables, and start their labels.
    suffix: str = ""
    prefix: str = ""

    @property
    def summaries(self) -> list[Summary]:
        return list({id(group.figures): group.figures for group in self.groups}.values())

    @property
    def grouping(self) -> Grouping:
        return self.summaries[0].benchmark.grouping

    @cached_property
    def measures(self) -> dict[str, Measure]:
        return {name: measure for figures in self.summaries for name, measure in figures.measures.items()}

    @cached_property
    def notes(self) -> list[str]:
        return self.said_by_each(lambda figures: [*_shortfalls(figures), *(n.replace("`", "") for n in figures.notes)])

    def said_by_each(self, sentences: Callable[[Summary], list[str]]) -> list[str]:
        """Each sentence once. One that does not hold for every summary says which it is of."""
        said = [(figures, sentences(figures)) for figures in self.summaries]
        named = (
            sentence if all(sentence in other for _, other in said) else f"{title_of(figures)}. {sentence}"
            for figures, own in said
            for sentence in own
        )
        return list(dict.fromkeys(named))

    def column(self, measure: str, average: str = "") -> Column:
        """A measure under an average. The default is the one that ranks each row's group."""
        own = self.measures[measure]
        return Column(own.title, average, "measure", own.bounds, own.higher_is_better, measure)


def _shortfalls(figures: Summary) -> Iterator[str]:
    """What is not in the figures, or is in them as a failure."""
    grouping = figures.benchmark.grouping
    if left_out := [grouping.title(name) for name in figures.types if name not in figures.judged_types]:
        yield f"Left out as unsupported by this protocol: {', '.join(left_out)}."
    fate = "Given the lowest grade" if figures.protocol.grades else "Counted as failures"
    failed, errors, absent = [], [], []
    for name, method in figures.methods.items():
        ran = [cell.counts for cell in method.types.values() if cell.state in ("complete", "incomplete")]
        if counts := [f"{count} {status}" for status in FAILURES if (count := sum(own[status] for own in ran))]:
            failed.append(f"{' and '.join(counts)} of {name}")
        if method.counts["error"]:
            errors.append(f"{counted(method.counts['error'], 'output')} of {name}")
        if not_run := [grouping.title(category) for category, cell in method.types.items() if cell.state == "not_run"]:
            absent.append(f"{some(not_run)} by {name}")
    for start, parts, end in (
        (f"{fate}:", failed, ""),
        ("The judge failed on", errors, " Score again to complete the figures."),
        ("Not run:", absent, f" No average is built on a {grouping.noun} that was not run."),
    ):
        if parts:
            yield f"{start} {'; '.join(parts)}.{end}"


def gallery_link(**filters: str) -> str:
    return f"#gallery?{urlencode(filters)}"


def title_of(figures: Summary) -> str:
    benchmark, protocol = figures.benchmark, figures.protocol
    judge = "" if protocol.judge == "local" else f", judge {protocol.judge}"
    name = "Official list" if benchmark.official else benchmark.name
    return redact_text(f"{name}, protocol {protocol.name} v{protocol.version}{judge}")


def board_snapshots(board: Board) -> list[str]:
    """The snapshots of a hosted model that gave the board's verdicts."""
    return sorted({snapshot for method in board.figures.methods.values() for snapshot in method.snapshots})


def make_families(boards: Sequence[Board]) -> list[Family]:
    members: dict[str, list[Group]] = {}
    for board in boards:
        benchmark, apart = board.figures.benchmark, ""
        if board is not boards[0]:
            apart = redact_text(f"Ranked apart from the first: the runs differ in {why_apart(boards[0], board)}.")
        key = repr((benchmark.official, benchmark.grouping, board.figures.protocol.grades))
        members.setdefault(key, []).extend(groups_of(board.figures, board, apart))
    first, *others = (Family(groups) for groups in members.values())

    def prefix(own: Summary) -> str:
        name = "Official list" if own.benchmark.official else own.benchmark.name
        return redact_text(own.protocol.name if own.benchmark.sha256 == boards[0].figures.benchmark.sha256 else name)

    numbered = enumerate(others, start=2)
    return [first, *(replace(f, suffix=f"-{n}", prefix=f"{prefix(f.summaries[0])}: ") for n, f in numbered)]


def groups_of(figures: Summary, board: Board | None = None, apart: str = "") -> Iterator[Group]:
    """`apart` says why the summary is not ranked with a report's first."""
    total = figures.benchmark.total_edits
    members: dict[int, dict[str, MethodSummary]] = {}
    for name, method in figures.methods.items():
        if not method.control:
            members.setdefault(method.group, {})[name] = method
    for number, methods in enumerate(members.values()):
        shared = figures.groups[next(iter(methods.values())).group].shared
        edits = len(shared.edits) if shared else max(method.edits for method in methods.values())
        size = counted(edits, "edit") if edits == total else f"{edits} of {total} edits"
        note = "Ranked apart: these cover another selection of the list's edits." if number else apart
        yield Group(figures, board, f"{title_of(figures)}, {size}", note, "ranked", methods)
    if controls := {name: method for name, method in figures.methods.items() if method.control}:
        note = "Not editors: they show what the judge says when the edit is not made."
        yield Group(figures, board, "Controls", note, "controls", controls)


def describe(measure: Measure) -> str:
    """A metric's direction, its checkpoint and what it was compared with, as a sentence."""
    parts = [f"{'higher' if measure.higher_is_better else 'lower'} is better"]
    parts += [f"compared with {measure.compared_with}"] if measure.compared_with else []
    parts += [f"measured by {measure.checkpoint}"] if measure.checkpoint else []
    return redact_text(f"{measure.title}: {'; '.join(parts)}.")
