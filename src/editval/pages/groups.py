"""How methods are laid out: which share a block of rows, which share tables, and what is said beside them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple
from urllib.parse import urlencode

from editval.model import summary
from editval.model.records import FAILURES, Average, Grouping, ProtocolInfo
from editval.model.summary import AVERAGE, OVERALL, SHARED, Measure, MethodSummary, Performance, Summary
from editval.pages.table import Cell, Column, Row, Section, decimals
from editval.stats.averages import overall
from editval.stats.boards import Board, why_apart
from editval.stats.notes import percent, some
from editval.support.names import counted, fold
from editval.support.redact import redact_text

#: How the gallery and the table of settings call the output whose file names no setting.
UNNAMED = "(unnamed)"
SNAPSHOTS_DIFFER = "The verdicts come from different snapshots of the judge, which may cause gaps between the methods."


class Quote(NamedTuple):
    """One method's published figures on the benchmark of a summary."""

    method: str
    judge: str
    source: str
    figures: Summary
    #: By their columns' addresses.
    values: dict[tuple[str, bool, str], float]
    #: Whether the summary has the same judge, and the published rubric and list.
    alike: bool

    @property
    def origin(self) -> tuple[str, str, bool]:
        """Equal for quotes that one footnote explains."""
        return self.source, self.judge, self.alike

    def cell(self, column: Column) -> Cell:
        own = column._replace(key=column.key or _published_averages(self.figures)[0].key)
        value, measure = self.values.get(own.address), self.figures.measures.get(column.measure)
        if value is None or measure is None:
            return Cell()
        return Cell(value, state="quoted", decimals=_decimals(self.figures, column.measure))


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
        row = Row(name, cells, submitted=self.methods[name].submitted, imported=self.methods[name].imported)
        return (
            replace(row, link=gallery_link(method=name)) if variant is None else replace(row, name=variant or UNNAMED)
        )

    def figure(self, own: Performance, method: str, column: Column) -> summary.Cell | None:
        """Of a method, or of one of its variants or seeds. A category is on its shared edits, where it has such."""
        measure = self.figures.measures[column.measure]
        if column.kind != "category":
            return own.figure(measure, column.key or self.figures.groups[self.methods[method].group].ranked_by)
        scores = (own.shared if own.shared and self._is_shared(own, column) else own).scores(measure)
        return scores.types.get(column.key, summary.Cell(state="not_run")) if scores else None

    def _is_shared(self, own: Performance, column: Column) -> bool:
        cell = own.shared.types.get(column.key) if own.shared else None
        return cell is not None and cell.state in ("complete", "incomplete")

    def cell(self, method: str, column: Column, variant: str | None = None) -> Cell:
        if column.kind == "share":
            return Cell(words=percent(getattr(self.methods[method], column.key)))
        own: Performance = self.methods[method] if variant is None else self.methods[method].variants[variant]
        measure = self.figures.measures.get(column.measure)
        if measure is None or (found := self.figure(own, method, column)) is None:
            return Cell()
        filters = {"method": method} | ({} if variant is None else {"setting": variant or UNNAMED})
        key = column.key or self.figures.groups[self.methods[method].group].ranked_by
        if column.kind == "category":
            filters |= {"type": key} | ({"average": SHARED} if self._is_shared(own, column) else {})
        elif key == SHARED or (key != OVERALL and measure.kind != "preservation"):
            filters["average"] = key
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
        return {name: _decimals(self.figures, name) for name in self.figures.measures}


def _decimals(figures: Summary, measure: str) -> int:
    """Controls have no say, since an unchanged photo's distance is tiny."""
    cells = (figures.figure(name, measure) for name, method in figures.methods.items() if not method.control)
    return decimals(figures.measures[measure], (cell.score for cell in cells if cell))


def _published_averages(figures: Summary) -> list[Average]:
    """The one that the benchmark ranks by is first."""
    grouping = figures.benchmark.grouping
    averages = sorted(grouping.averages, key=lambda average: average.key != AVERAGE)
    return averages if averages and averages[0].key == AVERAGE else [overall(grouping, figures.types), *averages]


def own_measure(figures: Summary) -> str:
    """The judge's last grade, else edits applied."""
    return ["applied", *(name for name, measure in figures.measures.items() if measure.kind == "grade")][-1]


@dataclass(frozen=True)
class Family:
    """Groups with the same categories and grades. They share tables, and others get their own."""

    groups: list[Group]
    #: Both are "" for the first family. They end the names of its tables, and start their labels.
    suffix: str = ""
    prefix: str = ""
    quotes: Sequence[Quote] = ()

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
        """Without those that a group has beside its own rows."""
        beside = {group.design.shared.words for group in self.groups if group.design.shared}
        return self.said_by_each(
            lambda figures: [*_shortfalls(figures), *(n.replace("`", "") for n in figures.notes if n not in beside)]
        )

    def said_by_each(self, sentences: Callable[[Summary], list[str]]) -> list[str]:
        """Each sentence once. One that does not hold for every summary says which it is of."""
        said = [(figures, sentences(figures)) for figures in self.summaries]
        named = (
            sentence if all(sentence in other for _, other in said) else f"{title_of(figures)}. {sentence}"
            for figures, own in said
            for sentence in own
        )
        return list(dict.fromkeys(named))

    def column(
        self, measure: str, key: str = "", kind: Literal["category", "average", "measure"] = "measure"
    ) -> Column:
        """A measure in a category or under an average. The default is the average that ranks each row's group."""
        own = self.measures[measure]
        titles = {average.title for group in self.groups for average in group.design.averages if average.key == key}
        # Groups that share other edits, or have other categories, name their own in their notes.
        average = titles.pop() if len(titles) == 1 else "Shared edits" if key == SHARED else "Mean"
        title = {"category": self.grouping.title(key), "average": average, "measure": own.title}[kind]
        return Column(title, key, kind, own.bounds, own.higher_is_better, measure)

    def spelt_columns(self, *, published: bool = False) -> dict[Column, set[str]]:
        """Every column that there could be, with the folded names that mean it. Where several fit, the first is meant.

        A name is a measure's, a category's or an average's, or two of those together. With `published`, the averages
        are the benchmark's, and not those that the runs have.
        """
        figures, design = self.summaries[0], self.groups[0].design
        ranking = sorted(design.averages, key=lambda average: average.key != design.ranked_by)
        measures = sorted(self.measures, key=lambda name: name != own_measure(figures))
        names = {name: {fold(name), fold(self.measures[name].title)} for name in measures}
        scopes = [
            (a.key, "measure", {a.key, a.title}) for a in (_published_averages(figures) if published else ranking)
        ]
        scopes[0][2].update(("average", "overall", "mean"))
        scopes += [(key, "category", {key, self.grouping.title(key)}) for key in self.grouping.in_order(figures.types)]
        spelt = {}
        for key, kind, words in scopes:
            scope = set(map(fold, words)).difference(*names.values())
            for name in measures:
                both = {order for s in scope for m in names[name] for order in (s + m, m + s)}
                spelt[self.column(name, key, "category" if kind == "category" else "measure")] = (
                    scope | names[name] | both
                )
        return spelt

    def quoted_sections(self, columns: Sequence[Column]) -> list[Section]:
        """One for each source and judge that has a figure in these columns."""
        sections: dict[object, Section] = {}
        for quote in self.quotes:
            row = Row(quote.method, [quote.cell(column) for column in columns])
            if any(cell.score is not None for cell in row.cells):
                unlike = (
                    "" if quote.alike else " The runs here have another judge, rubric or list, so do not compare them."
                )
                note = f"Judged by {quote.judge}. Quoted figures have no interval, rank or test.{unlike}"
                empty = Section(f"Quoted from {quote.source}", note, [], "quoted")
                sections.setdefault(quote.origin, empty).rows.append(row)
        return list(sections.values())


def _shortfalls(figures: Summary) -> Iterator[str]:
    """What is not in the figures, or is in them as a failure."""
    grouping = figures.benchmark.grouping
    if left_out := [grouping.title(name) for name in figures.types if name not in figures.judged_types]:
        yield f"Left out as unsupported by this protocol: {', '.join(left_out)}."
    fate = "Given the lowest grade" if figures.protocol.grades else "Counted as failures"
    failed, errors, absent = [], [], []
    for name, method in figures.methods.items():
        cells = (method.shared or method).types
        ran = [cell.counts for cell in cells.values() if cell.state in ("complete", "incomplete")]
        if counts := [f"{count} {status}" for status in FAILURES if (count := sum(own[status] for own in ran))]:
            failed.append(f"{' and '.join(counts)} of {name}")
        if method.counts["error"] and not method.imported:
            errors.append(f"{counted(method.counts['error'], 'output')} of {name}")
        not_run = [grouping.title(category) for category, cell in cells.items() if cell.state == "not_run"]
        if not_run and not method.shared:
            absent.append(f"{some(not_run)} by {name}")
    for start, parts, end in (
        (f"{fate}:", failed, ""),
        ("The judge failed on", errors, " Figures with those are incomplete until they are judged again."),
        ("Not run:", absent, f" No average is built on a {grouping.noun} that was not run."),
    ):
        if parts:
            yield f"{start} {'; '.join(parts)}.{end}"


def gallery_link(**filters: str) -> str:
    return f"#gallery?{urlencode(filters)}"


def judged_by(protocol: ProtocolInfo) -> str:
    """A user's own judge follows no protocol."""
    kind, _, name = protocol.judge.partition(":")
    if kind == "custom":
        return f"judge {name}"
    return f"protocol {protocol.name} v{protocol.version}" + f", judge {protocol.judge}" * (kind != "local")


def title_of(figures: Summary) -> str:
    name = "Official list" if figures.benchmark.official else figures.benchmark.name
    return redact_text(f"{name}, {judged_by(figures.protocol)}")


def board_snapshots(board: Board) -> list[str]:
    """The snapshots of a hosted model that gave the board's verdicts."""
    return sorted({snapshot for method in board.figures.methods.values() for snapshot in method.snapshots})


def make_families(boards: Sequence[Board], quotes: Sequence[Quote] = ()) -> list[Family]:
    members: dict[str, list[Group]] = {}
    for board in boards:
        benchmark, apart = board.figures.benchmark, ""
        if board is not boards[0]:
            apart = redact_text(f"Ranked apart from the first: the runs differ in {why_apart(boards[0], board)}.")
        key = repr((benchmark.official, benchmark.grouping, board.figures.protocol.grades))
        members.setdefault(key, []).extend(groups_of(board.figures, board, apart))
    first, *others = (
        Family(groups, quotes=[quote for quote in quotes if any(quote.figures is g.figures for g in groups)])
        for groups in members.values()
    )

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
        note = "Ranked apart, on other edits." if number else apart
        note = f"{note} {shared.words if shared else ''}".strip()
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
