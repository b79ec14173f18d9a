"""The tables of what a judge and the metrics found: by category, by measure and by setting."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from editval.model.summary import AVERAGE, OVERALL, SHARED, Measure
from editval.pages import published
from editval.pages.gaps import gaps_in
from editval.pages.groups import Family, Group, describe, own_measure
from editval.pages.table import Cell, Column, Section, Table, first_shown
from editval.stats.entries import unused

_READING = "Each cell has its 95% interval, clustered by photo, then the number of edits and the coverage."
_APPLIED_BY_GRADE = "An edit counts as applied when the rubric's first criterion reaches the middle of its scale."
_KINDS = ("grade", "success", "preservation", "metric")
_PRESERVATION = ("subject_kept", "rest_kept", "dino_similarity", "preserved")
#: Measures that the overview leaves out, unless they rank.
_DETAILS = {"p_applied", *_PRESERVATION} - {"preserved"}
SHARES = {
    "coverage": "Coverage is the share of the expected outputs that are usable images.",
    "judged": "Judged is the share of the outputs that the judge ruled on.",
}
MEANINGS = {
    "p_applied": "Probability applied is the mean of the judge's probabilities; a missing output has 0.",
    "applied": "Applied is the share of edits made; a missing or unreadable output is a failure.",
    "clean": "Clean success is the share of edits applied with the subject and the rest both preserved.",
    "preserved": "Preserved is the share of judged outputs that keep the subject and the rest of the image.",
}


@dataclass(frozen=True)
class Leaderboard:
    family: Family
    tables: list[Table]
    #: The table that the page opens on, and the one of every category that the heat map draws.
    shown: Table
    by_category: Table


def automatic_leaderboard(family: Family) -> Leaderboard:
    first, measures = family.summaries[0], family.measures
    own, ranking = own_measure(first), first.measure
    if own == "applied" and first.benchmark.official:
        leading = [_six_types(family), category_table(family, own, "automatic-all-types", widest=True)]
        leading[1].label = "All types"
    else:
        leading = [category_table(family, own)]

    others: dict[str, Table] = {}
    for name, measure in measures.items():
        usual = measure.kind in ("success", "grade") and name not in _DETAILS
        if name != own and (usual or (name == ranking and measure.kind != "preservation")):
            file = "clean-success" if name == "clean" else f"measure-{re.sub('[^a-z0-9]+', '_', name.lower())[:40]}"
            file = unused(file, (table.name for table in others.values())).replace(" #", "_")
            others[name] = category_table(family, name, file)
    overview = [overview_table(family)] * (len(measures.keys() - _DETAILS | {ranking}) > 1)
    tables = [*leading, *preservation_table(family), *others.values(), *overview, *settings_table(family, own)]
    for table in tables:
        table.name, table.label = table.name + family.suffix, family.prefix + table.label
    shown = first_shown(leading) if ranking == own else others.get(ranking) or overview[0]
    return Leaderboard(family, tables, shown, others.get(ranking, leading[-1]))


def _columns(family: Family, name: str, last: str) -> list[Column]:
    """The categories, then the averages with the one that ranks at the end. A lone category is its own mean."""
    is_metric = family.measures[name].kind == "metric"
    listed = (category for own in family.summaries for category in (own.types if is_metric else own.judged_types))
    categories = family.grouping.in_order(listed) if len(family.grouping.categories) > 1 else []
    averages = sorted({a.key: None for group in family.groups for a in group.design.averages}, key=last.__eq__)
    return [family.column(name, key, "category") for key in categories] + [
        family.column(name, key, "average") for key in averages
    ]


def _ranking_key(group: Group, widest: bool) -> str:
    """`widest` prefers the mean of all categories, if each method that the usual average ranks has all their edits."""
    sizes = {
        method.overall and method.overall.n for method in group.methods.values() if method.overall or method.average
    }
    if (
        widest
        and any(average.key == OVERALL for average in group.design.averages)
        and len(sizes) == 1
        and None not in sizes
    ):
        return OVERALL
    return group.design.ranked_by


def category_table(family: Family, name: str, file: str = "automatic", *, widest: bool = False) -> Table:
    groups = [group for group in family.groups if name in group.figures.measures]
    columns = _columns(family, name, _ranking_key(groups[0], widest))
    sections = [_ranked(group, columns, _ranking_key(group, widest)) for group in groups]
    sections += family.quoted_sections(columns)
    caption = " ".join([*_meanings(family, [name]), _READING])
    return Table(file, family.measures[name].title, caption, columns, sections, columns[-1], family.notes)


def _six_types(family: Family) -> Table:
    shared = any(group.design.shared for group in family.groups)
    columns = published.COLUMNS + [family.column("applied", SHARED, "average")] * shared
    sections = [_ranked(group, columns, SHARED if group.design.shared else AVERAGE) for group in family.groups]
    sections += family.quoted_sections(columns)
    sections.append(published.quoted_section(published.AUTOMATIC, "They come from other rules and other outputs"))
    for row in sections[-1].rows:
        row.cells += [Cell()] * shared
    caption = f"{MEANINGS['applied']} Average is the plain mean, and needs all six. {_READING}"
    return Table("automatic", "Six types", caption, columns, sections, columns[-1], family.notes)


def _section(group: Group, columns: list[Column], *notes: str) -> Section:
    rows = [group.row(name, columns) for name in group.methods]
    return Section(group.title, " ".join(filter(None, [group.note, *notes])), rows, group.kind)


def _ranked(group: Group, columns: list[Column], key: str) -> Section:
    ranking = next(column for column in columns if (column.kind, column.key) == ("average", key))
    notes = [f"In the order of “{ranking.title}”."] * (ranking != columns[-1])
    if group.kind == "ranked" and all(group.cell(name, ranking).score is None for name in group.methods):
        noun = group.figures.benchmark.grouping.noun
        notes.append(f"Not ranked: “{ranking.title}” needs a score in every {noun} of it, and no method has that.")
    section = _section(group, columns, *notes)
    section.order_by(columns, ranking, fixed=group.figures.fixed_order)
    section.gaps = gaps_in(section, group, ranking)
    return section


def overview_table(family: Family, average: str = "", shares: Sequence[str] = (), *, tested: bool = True) -> Table:
    """A line for each method and a column for each measure, under an average or the one that ranks."""
    measures, rankings = family.measures, [figures.measure for figures in family.summaries]
    details = _DETAILS.difference(rankings)
    names = sorted((name for name in measures if name not in details), key=lambda n: _KINDS.index(measures[n].kind))
    columns = [family.column(name, average) for name in names]
    columns += [Column(share.title(), share, "share", measure="") for share in shares]
    sections = []
    for group in family.groups:
        ranking, notes = group.figures.measure, []
        if group.kind == "ranked" and not average:
            pooled = ", but preservation is a mean over the edits" * ("preserved" in group.figures.measures)
            notes += [f"Figures are for “{group.design.headline.title}”{pooled}."] * (len(group.design.categories) > 1)
            notes += [f"Ranked by {measures[ranking].title}."] * any(m.rank for m in group.methods.values())
        sections.append(section := _section(group, columns, *notes))
        for row in () if average else section.rows:
            row.rank = group.methods[row.name].rank
        section.gaps = gaps_in(section, group, family.column(ranking)) if tested else None
    sections += family.quoted_sections(columns)
    caption = _meanings(family, names) + [SHARES[share] for share in shares]
    if any(len(method.variants) > 1 for group in family.groups for method in group.methods.values()):
        caption.append("A method with several settings or seeds has their mean.")
    sorted_by = family.column(rankings[0], average)
    return Table("overview", "Overview", " ".join(caption), columns, sections, sorted_by, family.notes)


def preservation_table(family: Family) -> Iterator[Table]:
    """Where it was measured. It gives no ranks, since doing nothing preserves best."""
    groups = [group for group in family.groups if "preserved" in group.figures.measures]
    if not groups:
        return
    columns = [family.column(name)._replace(bounds=(0, 1)) for name in _PRESERVATION]
    checkpoints = sorted({str(group.figures.protocol.similarity_model) for group in groups})
    caption = (
        "How well the subject and the rest of the image are kept, from 0 to 1, and the share of judged outputs "
        f"that keep both. DINO similarity is of the whole image, by {' or '.join(checkpoints)}."
    )
    sections = [_section(group, columns) for group in groups]
    for section, group in zip(sections, groups, strict=True):
        section.kind = "unranked" if section.kind == "ranked" else section.kind
        section.order_by(columns, columns[-1], fixed=group.figures.fixed_order)
    yield Table("preservation", "Preservation", caption, columns, sections, columns[-1], family.notes)


def settings_table(family: Family, name: str, *, best_first: bool = True) -> Iterator[Table]:
    own = _columns(family, name, family.groups[0].design.ranked_by)
    beside = [n for n, measure in family.measures.items() if n in ("clean", "preserved") or measure.kind == "metric"]
    columns = own + [family.column(other) for other in beside]
    sections = []
    for group in family.groups:
        for method, figures in group.methods.items():
            if len(figures.variants) > 1:
                rows = [group.row(method, columns, variant) for variant in figures.variants]
                sections.append(Section(method, "", rows, "unranked"))
    for section in sections if best_first else ():
        section.order_by(columns, own[-1])
    if sections:
        mean = "A method's score is the mean of its settings, never their best."
        notes = [*family.notes, "--each-setting ranks each setting by itself."] if best_first else []
        caption = " ".join([*_meanings(family, [name]), mean, _READING])
        yield Table("settings", "Settings", caption, columns, sections, own[-1], notes, "Setting")


def _meanings(family: Family, names: list[str]) -> list[str]:
    """What each of these measures is, in sentences."""

    def meaning(name: str, measure: Measure) -> Iterator[str]:
        if measure.kind == "grade" and measure.bounds:
            yield f"{measure.title} is graded from {measure.bounds[0]:g} to {measure.bounds[1]:g}."
        elif measure.kind == "metric":
            yield describe(measure)
        elif name in MEANINGS:
            yield MEANINGS[name]

    kinds = {family.measures[name].kind for name in names}
    said = family.said_by_each(lambda s: [text for n in names if n in s.measures for text in meaning(n, s.measures[n])])
    said += ["A missing or unreadable output gets the lowest grade."] * ("grade" in kinds)
    return said + [_APPLIED_BY_GRADE] * (
        "success" in kinds and family.summaries[0].protocol.published_rubric is not None
    )
