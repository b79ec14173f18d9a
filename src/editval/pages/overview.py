"""The tables that have a column for each measure."""

from collections.abc import Iterator

from editval.model.summary import Measure
from editval.pages.gaps import gaps_in
from editval.pages.groups import SNAPSHOTS_DIFFER, Family, Group, board_snapshots, describe
from editval.pages.table import Column, Section, Table

APPLIED_BY_GRADE = "An edit counts as applied when the rubric's first criterion reaches the middle of its scale."
_KINDS = ("grade", "success", "preservation", "metric")
_PRESERVATION = ("subject_kept", "rest_kept", "dino_similarity", "preserved")
_MEANINGS = {
    "applied": "Applied is the share of edits made; a missing output is a failure.",
    "preserved": "Preserved is the share of judged outputs that keep the subject and the rest of the image.",
    "clean": "A clean success is both.",
}


def measure_column(name: str, measure: Measure) -> Column:
    return Column(measure.title, name, "measure", measure.bounds, measure.higher_is_better)


def overview_table(family: Family) -> Table:
    """A line for each method, with success beside preservation and metrics. The table for a paper is made from it."""
    measures, ranking = family.measures, family.boards[0].figures.measure
    rankings = {board.figures.measure for board in family.boards}
    names = sorted(measures, key=lambda name: _KINDS.index(measures[name].kind))
    details = set(_PRESERVATION) - {"preserved"} - rankings
    columns = [measure_column(name, measures[name]) for name in names if name not in details]
    sections = []
    for group in family.groups:
        section, figures = _section(group, columns), group.board.figures
        for row in section.rows:
            row.rank = group.methods[row.name].rank
        if group.kind == "ranked":
            ranked = f"Ranked by {measures[figures.measure].title}." * any(row.rank for row in section.rows)
            section.note = " ".join(filter(None, [group.note, _averaging(group), ranked]))
        section.gaps = gaps_in(section, group, figures.measure, group.design.ranked_by)
        sections.append(section)
    grades = [measure for measure in measures.values() if measure.kind == "grade"]
    caption = [f"{m.title} is graded from {m.bounds[0]:g} to {m.bounds[1]:g}." for m in grades if m.bounds]
    caption += [APPLIED_BY_GRADE] * bool(grades)
    caption += [meaning for name, meaning in _MEANINGS.items() if name in measures]
    caption += family.said_by_boards(lambda b: [describe(m) for m in b.figures.measures.values() if m.kind == "metric"])
    methods = [method for group in family.groups for method in group.methods.values()]
    if any(len(method.variants) > 1 for method in methods):
        caption.append("A method with several settings or seeds has their mean.")
    lenient = any(measure.kind == "metric" and measure.worst is None for measure in measures.values())
    if lenient and any(method.coverage not in (None, 1) for method in methods):
        caption.append("Metrics leave missing outputs out.")
    if any(len(board_snapshots(board)) > 1 for board in family.boards):
        caption.append(SNAPSHOTS_DIFFER)
    sorted_by = next(column for column in columns if column.key == ranking)
    return Table("overview", "Overview", " ".join(caption), columns, sections, sorted_by, family.notes)


def preservation_table(family: Family) -> Iterator[Table]:
    """Where it was measured. It gives no ranks, since doing nothing preserves best."""
    groups = [group for group in family.groups if "preserved" in group.measures]
    if not groups:
        return
    columns = [measure_column(name, family.measures[name])._replace(bounds=(0, 1)) for name in _PRESERVATION]
    checkpoints = sorted({str(group.board.manifest.protocol.similarity_model) for group in groups})
    caption = (
        "How well the subject and the rest of the image are kept, from 0 to 1, and the share of judged outputs "
        f"that keep both. DINO similarity is of the whole image, by {' or '.join(checkpoints)}."
    )
    sections = [_section(group, columns) for group in groups]
    for section in sections:
        section.kind = "unranked" if section.kind == "ranked" else section.kind
        section.order_by(columns, columns[-1])
    yield Table("preservation", "Preservation", caption, columns, sections, columns[-1], family.notes)


def _section(group: Group, columns: list[Column]) -> Section:
    rows = [group.row(name, [group.cell(name, column.key, column) for column in columns]) for name in group.methods]
    return Section(group.title, group.note, rows, group.kind)


def _averaging(group: Group) -> str:
    if len(group.design.categories) < 2:
        return ""
    pooled = ", but preservation is a mean over the edits" * ("preserved" in group.measures)
    return f"Figures are for “{group.design.headline.title}”{pooled}."
