"""The tables of the Automatic Evaluation leaderboard."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from editval.model.records import Average
from editval.model.summary import AVERAGE, OVERALL, Measure
from editval.pages import published
from editval.pages.gaps import gaps_in
from editval.pages.groups import UNNAMED, Family, Group, describe
from editval.pages.overview import APPLIED_BY_GRADE, measure_column, overview_table, preservation_table
from editval.pages.table import Column, Row, Section, Table, first_shown
from editval.stats.entries import unused
from editval.stats.measures import measure_name
from editval.support.names import plural

_READING = "Each cell has its 95% interval, clustered by photo, then the number of edits and the coverage."
_CAPTIONS = {
    "applied": "Share of edits applied. A missing or unreadable output is a failure.",
    "clean": "Share of edits applied with the subject and the rest both preserved.",
}


@dataclass(frozen=True)
class Leaderboard:
    tables: list[Table]
    #: The table that the page opens on, and the one of every category that the heat map draws.
    shown: Table
    by_category: Table
    #: The title of that table's measure.
    measure: str
    #: The table for a paper is made from it. With a single measure it is not among the page's `tables`.
    overview: Table


def automatic_leaderboard(family: Family) -> Leaderboard:
    first, measures = family.boards[0], family.measures
    own, ranking = measure_name(first.manifest), first.figures.measure
    nouns = plural(family.grouping.noun)
    if own != "applied":
        leading = [_by_category(family, own, "automatic", measures[own].title)]
    elif first.manifest.benchmark.official:
        leading = [_six_types(family), _by_category(family, own, "automatic-all-types", "All types", widest=True)]
    else:
        leading = [_by_category(family, own, "automatic", "Applied" if len(measures) > 1 else f"All {nouns}")]

    others: dict[str, Table] = {}
    for name, measure in measures.items():
        if name != own and (measure.kind in ("success", "grade") or (name == ranking and measure.kind == "metric")):
            file = "clean-success" if name == "clean" else f"measure-{re.sub('[^a-z0-9]+', '_', name.lower())[:40]}"
            file = unused(file, (table.name for table in others.values())).replace(" #", "_")
            others[name] = _by_category(family, name, file, measure.title)
    overview = overview_table(family)
    tables = [*leading, *preservation_table(family), *others.values(), overview, *_settings(family, own)]
    for table in tables:
        table.name, table.label = table.name + family.suffix, family.prefix + table.label
    if len(measures) == 1:
        tables.remove(overview)
    shown = first_shown(leading) if ranking == own else others.get(ranking, overview)
    drawn = ranking if ranking in others else own
    return Leaderboard(tables, shown, others.get(drawn, leading[-1]), measures[drawn].title, overview)


def average_column(average: Average, measure: Measure) -> Column:
    return Column(average.title, average.key, "average", measure.bounds, measure.higher_is_better)


def _columns(family: Family, measure: Measure, last: str) -> list[Column]:
    """The categories, then the averages with the one that ranks at the end. A lone category is its own mean."""
    summaries = [board.figures for board in family.boards]
    listed = (summary.types if measure.kind == "metric" else summary.judged_types for summary in summaries)
    categories = family.grouping.in_order(name for names in listed for name in names)
    averages = {average.key: average for group in family.groups[::-1] for average in group.design.averages}
    columns = [
        Column(family.grouping.title(name), name, "category", measure.bounds, measure.higher_is_better)
        for name in categories
        if len(family.grouping.categories) > 1
    ]
    return columns + [average_column(averages[key], measure) for key in sorted(averages, key=last.__eq__)]


def _ranking_key(group: Group, widest: bool) -> str:
    """`widest` prefers the mean of all categories, unless that leaves out a method which the usual average ranks."""
    has_overall = any(average.key == OVERALL for average in group.design.averages)
    if widest and has_overall and all(method.overall or not method.average for method in group.methods.values()):
        return OVERALL
    return group.design.ranked_by


def _by_category(family: Family, name: str, file: str, label: str, *, widest: bool = False) -> Table:
    measure = family.measures[name]
    groups = [group for group in family.groups if name in group.measures]
    columns = _columns(family, measure, _ranking_key(groups[0], widest))
    sections = [_section(group, name, columns, _ranking_key(group, widest)) for group in groups]
    derived = measure.kind == "success" and bool(family.boards[0].manifest.protocol.grades)
    caption = " ".join([_caption(name, measure), *[APPLIED_BY_GRADE] * derived, _READING])
    return Table(file, label, caption, columns, sections, columns[-1], family.notes)


def _six_types(family: Family) -> Table:
    columns = published.COLUMNS
    sections = [_section(group, "applied", columns, AVERAGE) for group in family.groups]
    sections.append(published.quoted_section(published.AUTOMATIC, "They come from other rules and other outputs"))
    caption = f"{_CAPTIONS['applied']} Average is the plain mean, and needs all six. {_READING}"
    return Table("automatic", "Six types", caption, columns, sections, columns[-1], family.notes)


def _section(group: Group, measure: str, columns: list[Column], key: str) -> Section:
    ranking = next(column for column in columns if (column.kind, column.key) == ("average", key))
    rows = [group.row(name, [group.cell(name, measure, column) for column in columns]) for name in group.methods]
    notes = [group.note, *[f"In the order of “{ranking.title}”."] * (ranking != columns[-1])]
    if group.kind == "ranked" and all(row.cells[columns.index(ranking)].score is None for row in rows):
        noun = group.board.manifest.benchmark.grouping.noun
        notes.append(f"Not ranked: “{ranking.title}” needs a score in every {noun} of it, and no method has that.")
    section = Section(group.title, " ".join(notes).strip(), rows, group.kind)
    section.order_by(columns, ranking)
    section.gaps = gaps_in(section, group, measure, key)
    return section


def _settings(family: Family, name: str) -> Iterator[Table]:
    measure = family.measures[name]
    columns = _columns(family, measure, family.groups[0].design.ranked_by)
    beside = [
        measure_column(other, family.measures[other]) for other in ("clean", "preserved") if other in family.measures
    ]
    sections = []
    for group in family.groups:
        for method, figures in group.methods.items():
            whole = group.row(method, [])
            rows: list[Row] = []
            for variant in figures.variants if len(figures.variants) > 1 else ():
                cells = [group.cell(method, name, column, variant) for column in columns]
                cells += [group.cell(method, column.key, column, variant) for column in beside]
                rows.append(replace(whole, name=variant or UNNAMED, cells=cells, link=None))
            if rows:
                sections.append(Section(method, "", rows, "unranked"))
                sections[-1].order_by(columns, columns[-1])
    if sections:
        caption = (
            f"{_caption(name, measure)} A method's score is the mean of its settings, never their best; "
            f"--each-setting ranks each by itself. {_READING}"
        )
        yield Table("settings", "Settings", caption, columns + beside, sections, columns[-1], family.notes)


def _caption(name: str, measure: Measure) -> str:
    if measure.kind == "grade" and measure.bounds:
        least, most = measure.bounds
        return f"{measure.title}, from {least:g} to {most:g}. A missing or unreadable output gets the lowest grade."
    return _CAPTIONS[name] if measure.kind == "success" else describe(measure)
