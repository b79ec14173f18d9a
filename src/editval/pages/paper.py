"""The table that a paper prints."""

from dataclasses import replace

from editval.pages.automatic import SHARES, overview_table
from editval.pages.groups import Family
from editval.pages.table import Cell, Table


def paper_table(family: Family, *, intervals: bool) -> Table:
    """One line for each method, with each column's best in bold. Controls are left out."""
    family = replace(family, groups=[g for g in family.groups if g.kind == "ranked"] or family.groups)
    methods = [method for group in family.groups for method in group.methods.values()]
    table = overview_table(family, shares=[s for s in SHARES if any(getattr(m, s) not in (None, 1) for m in methods)])
    table = table.rebuilt(
        table.columns, lambda row: [replace(c, n=None, low=c.low if intervals else None) for c in row.cells]
    )
    for section in table.sections:
        for index, column in enumerate(table.columns):
            cells = [row.cells[index] for row in section.rows if row.cells[index].comparable is not None]
            best = (max if column.higher_is_better else min)(cells, key=lambda c: c.score or 0, default=Cell())
            for row in section.rows if len(cells) > 1 else ():
                cell = row.cells[index]  # as it is printed, so that figures which look equal are all in bold
                row.cells[index] = replace(cell, bold=cell.comparable is not None and cell.text == best.text)
    caption = [table.caption, "The best figure of each column is in bold."]
    caption += ["Brackets hold 95% intervals, clustered by photo."] * intervals
    if len(table.sections) == 1:
        caption.insert(0, f"{table.sections[0].title}. {table.sections[0].note}")
        table.sections[0].title = table.sections[0].note = ""
    return replace(table, name=f"paper{family.suffix}{'-intervals' * intervals}", caption=" ".join(caption))
