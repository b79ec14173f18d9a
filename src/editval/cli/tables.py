"""A run's tables in the terminal: by category, then the other measures, and the ranking last."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from rich.console import Console

from editval.cli.console import stdout
from editval.cli.terminal import print_tables, printable
from editval.model.summary import OVERALL, Summary
from editval.pages.automatic import (
    SHARES,
    category_table,
    overview_table,
    preservation_table,
    settings_table,
)
from editval.pages.groups import Family, describe, groups_of, judged_by, own_measure
from editval.pages.table import Cell, Row, Section, Table, in_sentence
from editval.support.names import counted

_MAX_SETTINGS = 24


def print_heading(console: Console, summary: Summary) -> None:
    listed, judge = summary.benchmark, judged_by(summary.protocol)
    edits = f"{listed.edits} of " * (listed.edits < listed.total_edits) + counted(listed.total_edits, "edit")
    console.print(printable(f"{listed.name}: {edits} on {counted(listed.photos, 'photo')}; {judge}"))


def print_summary(figures: Summary | Mapping[str, Any]) -> None:
    """Of a `Summary`, or of its JSON."""
    summary = Summary.model_validate(figures)
    print_heading(stdout(), summary)
    family = Family([replace(group, title="") for group in groups_of(summary)])
    own, measures = own_measure(summary), summary.measures
    grades, metrics = ([name for name in measures if measures[name].kind == kind] for kind in ("grade", "metric"))
    leading = [name for name in dict.fromkeys((summary.measure, own, "clean")) if name in measures][:2]

    tables = [*_by_category(category_table(family, own))]
    for table in settings_table(family, own, best_first=False):
        for section in table.sections:
            if len(section.rows) > _MAX_SETTINGS:
                section.note = f"summary.json has the other {len(section.rows) - _MAX_SETTINGS} settings."
                del section.rows[_MAX_SETTINGS:]
        tables += [*_by_category(table), table.keeping(lambda column: column.kind != "category")]
    for table in preservation_table(family):
        title = f"Preservation (similarity: whole image, {summary.protocol.similarity_model})"
        tables.append(_in_one_block(table, title, measures))
    for average in summary.groups[0].averages if len(grades) > 1 else ():
        if average.key != OVERALL or average.key == summary.ranked_by:
            title = f"Grades: {in_sentence(average.title)}"
            tables.append(_in_one_block(overview_table(family, average.key), title, grades))
    overview = overview_table(family, shares=list(SHARES))
    if metrics:
        table = _with_counts(_in_one_block(overview, "Metrics", metrics), metrics)
        tables.append(replace(table, notes=[describe(measures[name]) for name in metrics]))
        if any(cell.score is None for row in table.rows for cell in row.cells):  # as when a category was not run
            tables += [table for name in metrics for table in _by_category(category_table(family, name))]
    overview = overview.keeping(lambda column: column.kind == "share" or column.measure in leading)
    overview.sections.sort(key=lambda section: section.kind == "ranked")
    for section in overview.sections:
        section.title = "Ranking" if section.kind == "ranked" else "Controls"
    print_tables(*tables, replace(_with_counts(overview, leading[:1]), label=""))


def _with_counts(table: Table, measures: Collection[str]) -> Table:
    def cells(row: Row) -> list[Cell]:
        pairs = zip(row.cells, table.columns, strict=True)
        return [replace(c, detail=f"n={c.n}") if c.n and column.measure in measures else c for c, column in pairs]

    return table.rebuilt(table.columns, cells)


def _in_one_block(table: Table, title: str, measures: Collection[str]) -> Table:
    """These measures of every method, with the controls among them."""
    table = table.keeping(lambda column: column.measure in measures)
    rows = [
        replace(r, name=r.name + " (control)" * (s.kind == "controls"), rank=None)
        for s in table.sections
        for r in s.rows
    ]
    return replace(table, label=title, sections=[Section("", "", rows)], notes=[])


def _by_category(table: Table) -> Iterator[Table]:
    """Categories go down the page and methods across it. With one category, the ranking says it all."""
    table, judged = table.keeping(lambda column: column.kind != "measure"), table.partly_judged
    for section in table.sections if len(table.columns) > 1 else ():
        cells = [[replace(cell, detail=" ".join(cell.sizes(judged))) for cell in row.cells] for row in section.rows]
        rows = zip((column.title for column in table.columns), *cells, strict=True)
        least, most = table.columns[0].bounds or (0, 1)
        title = f"{table.label} {section.title}".strip() + f", from {least:g} to {most:g}" * (most != 1)
        if section.kind != "controls":
            yield Table.of(
                f"{title}: score [95% interval], edits, coverage", ["", *(r.name for r in section.rows)], rows
            )
