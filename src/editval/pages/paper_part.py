"""One benchmark under one judge in a paper's table: its columns, their best figures and its caption."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import stdev

import numpy as np

from editval.model.comparison import Comparison
from editval.model.summary import AVERAGE, OVERALL, SHARED, Measure, Summary
from editval.pages.automatic import MEANINGS, SHARES, overview_table
from editval.pages.groups import Family, Group, Quote, describe, groups_of, own_measure
from editval.pages.quoted import is_called
from editval.pages.table import IMPORTED, SUBMITTED, Cell, Column, in_sentence, listed
from editval.stats.boards import Board
from editval.stats.entries import run_name
from editval.stats.sheet import Scope, Sheet
from editval.support.names import counted, fold

_CLOSE, OTHER_EDITS = "≈", "∘"
LEGEND = {
    _CLOSE: "The lead is not significant (paired tests at the 5% level, corrected for all comparisons).",
    OTHER_EDITS: "On other edits than the rest of its column, and so not ranked.",
}
#: A grade's name of up to this many letters is an abbreviation.
_ABBREVIATION = 3
#: Figures on this share of the edits compete as if on all. A hosted judge refuses a few of nearly every method.
_NEARLY_ALL = 0.95
QUOTED = -1


@dataclass(frozen=True)
class Layout:
    """What the author chose."""

    #: The rows' names in order. With none, quoted rows come first and the others by rank.
    order: Sequence[str] = ()
    #: Each as "NAME=LABEL".
    labels: Sequence[str] = ()
    columns: Sequence[str] = ()
    #: Give each category a column, whatever the benchmark's usual table.
    by_category: bool = False
    intervals: bool = False
    decimals: int | None = None
    #: Without a caption, each quoted row names its own judge.
    captioned: bool = True


@dataclass
class Line:
    """What one run or one quotation gives a row."""

    name: str
    cells: dict[Column, Cell]
    #: The mark for who made the figures, if editval did not.
    origin: str = ""
    #: A rule stands between blocks: the quoted rows, and each group of methods that are ranked together.
    block: int = 0


@dataclass
class Part:
    """The columns of one benchmark under one judge."""

    board: Board
    heading: tuple[str, ...]
    layout: Layout
    columns: list[Column] = field(default_factory=list)
    _comparisons: dict[str, Comparison] = field(default_factory=dict)

    @cached_property
    def family(self) -> Family:
        """Controls are left out."""
        figures = self.board.figures
        groups = list(groups_of(_unshared(figures) if self._nearly_all_shared else figures, self.board))
        return Family([group for group in groups if group.kind == "ranked"] or groups)

    @cached_property
    def _nearly_all_shared(self) -> bool:
        """The benchmark's usual table then stands as it is, with no second set of columns for the shared edits."""
        figures = self.board.figures
        (design, *others), measure = figures.groups, figures.measures[figures.measure]
        if others or not design.shared or measure.kind == "preservation":
            return False
        shared, methods = len(design.shared.edits), [own for own in figures.methods.values() if not own.control]
        whole = all(own.figure(measure, AVERAGE) for own in methods)
        return whole and shared >= _NEARLY_ALL * (shared + sum(design.shared.left_out.values()))

    @cached_property
    def usual(self) -> list[Column]:
        """A lone grade by category, as ImgEdit's papers print it, and else every measure under every average."""
        family, figures = self.family, self.board.figures
        design, overview = family.groups[0].design, overview_table(family, tested=False).columns
        averages = [a.key for a in design.averages if a.key != OVERALL or a.key == design.ranked_by]
        grades = [column for column in overview if family.measures[column.measure].kind == "grade"]
        metrics = [column for column in overview if family.measures[column.measure].kind == "metric"]
        lone = len(grades) == 1 and len(set(averages) - {SHARED}) <= 1 and len(design.categories) > 1
        if self.layout.by_category or lone:
            name = figures.measure if family.measures[figures.measure].kind != "preservation" else own_measure(figures)
            by_category = [family.column(name, key, "category") for key in figures.judged_types]
            means = [family.column(name, key, "average") for key in averages]
            beside = [family.column(column.measure, design.ranked_by) for column in metrics if column.measure != name]
            return by_category + means + beside
        shown = [c for c in overview if not grades or c in grades + metrics or c.measure == figures.measure]
        pooled = [column for column in shown if family.measures[column.measure].kind == "preservation"]
        return [
            family.column(column.measure, key)
            for key in averages
            for column in shown
            if key == design.ranked_by or column not in pooled
        ]

    def matching(self, text: str) -> list[Column]:
        """The usual columns that `text` names, or else the first of all that there could be."""
        benchmark, (start, _, rest) = self.board.manifest.benchmark, text.rpartition("/")
        if is_called(benchmark, text):
            return self.usual
        spelt, wanted = self.family.spelt_columns(), fold(rest if start and is_called(benchmark, start) else text)
        found = [column for column, spellings in spelt.items() if wanted in spellings]
        addresses = {column.address for column in found}
        return [column for column in self.usual if column.address in addresses] or found[:1]

    def choose(self) -> None:
        asked = [column for text in self.layout.columns for column in self.matching(text)]
        keys = [column.key for column in asked]  # the columns under one heading stand together
        asked.sort(key=lambda column: keys.index(column.key))
        self.columns = list(dict.fromkeys(asked if self.layout.columns else self.usual))
        methods = [method for group in self.family.groups for method in group.methods.values()]
        for share in SHARES if self.columns else ():
            short = any(getattr(method, share) not in (None, 1) for method in methods)
            if share in map(fold, self.layout.columns) or (short and not self.layout.columns):
                self.columns.append(Column(share.title(), share, "share", measure=""))

    def headed(self, column: Column) -> Column:
        """With the headings that tell it from the table's other columns."""
        family, averages = self.family, {a.key: a.title for a in self.family.groups[0].design.averages}
        over: tuple[str, ...] = ()
        title = column.title
        if column.kind == "measure":
            title = _short_title(family.measures[column.measure])
            over = (averages[column.key],) if len(averages) > 1 or column.key == SHARED else ()
        elif column.kind != "share" and len({c.measure for c in self.columns if c.kind != "share"}) > 1:
            over = (_short_title(family.measures[column.measure]),)
        return column._replace(title=title, over=self.heading + over)

    def lines(self, quotes: Sequence[Quote], letters: Mapping[tuple[str, str, bool], str]) -> Iterator[Line]:
        own = {name: group for group in self.family.groups for name in group.methods}
        cells = {name: {c: self._cell(group, name, c) for c in self.columns} for name, group in own.items()}
        quotes = [quote for quote in quotes if quote.figures is self.board.figures]
        quoted = [
            {c: self._rounded(cell) for c in self.columns if (cell := q.cell(c)).score is not None} for q in quotes
        ]
        for column in (column for column in self.columns if column.kind != "share"):
            # Where the methods share only some edits, a category's figure is on those, and no paper's is.
            whole = not self._is_shared(column)
            rivals = [line for quote, line in zip(quotes, quoted, strict=True) if quote.alike and column in line]
            for line in () if whole else rivals:
                line[column] = replace(line[column], tags=(OTHER_EDITS,))
            self._rank(column, cells, rivals * whole)
        for quote, line in zip(quotes, quoted, strict=True):
            yield Line(quote.method, line, letters[quote.origin], QUOTED)
        # A name that is in several of the boards has its run's added, which would split its row.
        plain = {e.name: e.name.replace(f" ({run_name(e.result)})", "") for e in self.board.entries}
        for name, group in own.items():
            method = group.methods[name]
            shown = plain[name] if Counter(plain.values())[plain[name]] == 1 else name
            yield Line(shown, cells[name], SUBMITTED if method.submitted else IMPORTED * method.imported, method.group)

    def _rounded(self, cell: Cell) -> Cell:
        return cell if self.layout.decimals is None else replace(cell, decimals=self.layout.decimals)

    def _cell(self, group: Group, name: str, column: Column) -> Cell:
        cell = group.cell(name, column)
        seeds = [group.figure(seed, name, column) for seed in group.methods[name].seeds if cell.score is not None]
        scores = [seed.score for seed in seeds if seed and seed.score is not None]
        return self._rounded(replace(cell, spread=stdev(scores) if len(scores) > 1 else None))

    def _rank(self, column: Column, own: Mapping[str, dict[Column, Cell]], quoted: list[dict[Column, Cell]]) -> None:
        """Only figures on the same edits compete. The best is tested against each other that editval has rows of."""
        scored = [name for name in own if own[name][column].comparable is not None]
        main = [name for name in scored if name in self.family.groups[0].methods]
        alike = self._on_the_same_edits(main, column)
        for name in set(scored).difference(alike):
            own[name][column] = replace(own[name][column], tags=(OTHER_EDITS,))
        emphasise(column, [own[name] for name in alike] + quoted)
        for name in (name for name in alike if own[name][column].place == 1):
            if not all(self._leads(name, other, column) for other in alike if other != name):
                own[name][column] = replace(own[name][column], tags=(_CLOSE,))

    def _is_shared(self, column: Column) -> bool:
        return bool(self.family.groups[0].design.shared) and (column.kind == "category" or column.key == SHARED)

    @cached_property
    def _sheet(self) -> Sheet:
        return self.board.sheet(list(self.family.groups[0].methods))

    def _on_the_same_edits(self, names: list[str], column: Column) -> list[str]:
        """Those that have nearly all the edits that any of them has. Two that lack as many may lack different ones."""
        group = self.family.groups[0]
        sheet, lines = self._sheet, [list(group.methods).index(name) for name in names]
        if self._is_shared(column):
            sheet = sheet.narrowed(group.design, range(len(group.methods)))
        scope = Scope((column.key,) if column.kind == "category" else tuple(sheet.columns))
        if column.kind != "category" and self.family.measures[column.measure].kind != "preservation":
            scope = next((Scope.of(own) for own in group.design.averages if own.key == column.key), scope)
        scope = scope._replace(categories=tuple(name for name in scope.categories if name in sheet.columns))
        if not (names and scope.categories):
            return []
        has = ~np.isnan(sheet.read(column.measure).values[lines][:, np.concatenate(sheet.columns_of(scope))])
        return [name for name, own in zip(names, has, strict=True) if own.sum() >= _NEARLY_ALL * has.any(axis=0).sum()]

    def _leads(self, name: str, other: str, column: Column) -> bool:
        """As `editval compare` says of the table's methods."""
        group, shared = self.family.groups[0], self._is_shared(column)
        if (key := f"{column.measure} {shared}") not in self._comparisons:
            self._comparisons[key] = self.board.compare(list(group.methods), column.measure, shared=shared)
        pair = next(pair for pair in self._comparisons[key].pairs if {pair.first, pair.second} == {name, other})
        gap = pair.differences.get(f"category:{column.key}" * (column.kind == "category"))
        gap = gap or pair.differences.get(column.key) or (None if column.kind == "category" else pair.leading)
        return gap is not None and gap.better == name

    def caption(self) -> Iterator[str]:
        """What its columns are."""
        family, figures = self.family, self.board.figures
        measures = [family.measures[name] for name in dict.fromkeys(c.measure for c in self.columns if c.measure)]
        scales: dict[tuple[float, float], list[str]] = {}
        for grade in (measure for measure in measures if measure.kind == "grade"):
            short = _short_title(grade)
            title = in_sentence(grade.title) + f" ({short})" * (short != grade.title and short.isupper())
            scales.setdefault(grade.bounds or (0, 1), []).append(title)
        for (least, most), titles in scales.items():
            sentence = f"{listed(titles)} {'run' if titles[1:] else 'runs'} from {least:g} to {most:g}."
            yield sentence[0].upper() + sentence[1:]
        for measure in measures:
            if measure.kind == "metric":  # a revision, or the digest of a user's function, is for the comment
                model = re.sub(r"@.*|^[0-9a-f]{8,}$", "", measure.checkpoint or "")
                yield describe(measure.model_copy(update={"checkpoint": model}))
            elif meaning := MEANINGS.get(measure.name):
                yield meaning
        design = family.groups[0].design
        if design.shared:
            yield design.shared.words
        elif shared := self._nearly_all_shared and figures.groups[0].shared:
            lacking = counted(sum(shared.left_out.values()), "edit")
            yield f"A method's figures leave out the edits on which it has no result ({lacking} in all)."
        if len(design.headline.categories) > 1 and not design.headline.pooled:
            yield f"Averages weigh each {figures.benchmark.grouping.noun} equally."
        if left_out := [figures.benchmark.grouping.title(c) for c in figures.types if c not in figures.judged_types]:
            yield f"The judge does not support {listed(left_out)}."
        methods = [method for group in family.groups for method in group.methods.values()]
        if scales and any(method.coverage not in (None, 1) for method in methods):
            yield "A missing output gets the lowest grade."
        if any(len(method.variants) > max(len(method.seeds), 1) for method in methods):
            yield "A method with several settings has their mean."
        yield from (SHARES[column.key] for column in self.columns if column.kind == "share")


def _unshared(figures: Summary) -> Summary:
    """With each method on its own edits."""
    plain = figures.model_copy(deep=True)
    for design in plain.groups:
        design.shared, design.ranked_by = None, AVERAGE
        design.averages = [average for average in design.averages if average.key != SHARED]
    for method in plain.methods.values():
        for own in (method, *method.seeds):
            own.shared = None
    return plain


def _short_title(measure: Measure) -> str:
    """A rubric's grades go by their names: SC, PQ and Overall."""
    if measure.kind != "grade" or fold(measure.name) == fold(measure.title):
        return measure.title
    return measure.name.upper() if len(measure.name) <= _ABBREVIATION else measure.name.capitalize()


def emphasise(column: Column, lines: Sequence[dict[Column, Cell]]) -> None:
    """Figures are compared as they are printed, so that those which look equal are treated alike."""
    lines = [line for line in lines if line[column].comparable is not None]
    values = sorted({float(line[column].text) for line in lines}, reverse=column.higher_is_better)
    for line in lines if len(lines) > 1 else ():
        place = values.index(float(line[column].text)) + 1
        line[column] = replace(line[column], place=place if place <= 2 else None)
