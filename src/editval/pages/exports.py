"""A table as CSV and Markdown. Users' words stay text in both."""

import csv
import io
import re

from editval.model.summary import AVERAGE
from editval.pages.table import Cell, Column, Table
from editval.support.csvfile import safe_cell

_CSV_FIELDS = ("low", "high", "n", "coverage", "state")


def as_csv(table: Table) -> str:
    """It starts with a byte order mark, without which Excel misreads names outside ASCII."""
    text = io.StringIO()
    writer = csv.writer(text)
    titles = [_csv_title(column, table) for column in table.columns]
    header = [name for title in titles for name in (title, *(f"{title} {field}" for field in _CSV_FIELDS))]
    header += [f"{title} judged" for title in titles]
    writer.writerow(["Method", "Rank", "Section", *map(safe_cell, header), "Submitted", "Raters", "Notes"])
    for section in table.sections:
        notes = safe_cell(" ".join([section.note, table.caption, *table.notes]).strip())
        for row in section.rows:
            figures = [value for cell in row.cells for value in _csv_values(cell)]
            figures += [_rounded(cell.judged) for cell in row.cells]
            about = ["yes" if row.submitted else "no", row.raters, notes]
            writer.writerow([safe_cell(row.name), row.rank, safe_cell(section.title), *figures, *about])
    return "\ufeff" + text.getvalue()


def _csv_title(column: Column, table: Table) -> str:
    """Programs find a benchmark's own average under one name, and no category takes a name that is in use."""
    if (column.kind, column.key) == ("average", AVERAGE):
        return "Average"
    taken = {"Method", "Rank", "Section", "Submitted", "Raters", "Notes", "Average"}
    taken.update(other.title for other in table.columns if other.kind == "average" and other != column)
    return f"{column.title} ({column.kind})" if column.title in taken else column.title


def _csv_values(cell: Cell) -> list[object]:
    numbers = (cell.score, cell.low, cell.high, cell.n, cell.coverage)
    state = cell.state + " unvalidated" * ("*" in cell.marks) + " provisional" * ("§" in cell.marks)
    return [*map(_rounded, numbers), state]


def _rounded(number: float | None) -> float | None:
    return None if number is None else round(number, 6)


def as_markdown(table: Table) -> str:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(cells)} |"

    heading = [line([table.corner, *(markdown_text(c.title) for c in table.columns)])]
    heading.append(line([":--", *["--:"] * len(table.columns)]))
    blocks, judged = [markdown_text(table.caption)], table.partly_judged
    for section in table.sections:
        lines = [
            line([markdown_text(row.label), *(_markdown_cell(cell, judged) for cell in row.cells)])
            for row in section.rows
        ]
        title = f"**{markdown_text(section.title)}** {markdown_text(section.note)}".strip()
        blocks += [title, "\n".join(heading + lines)]
    return "\n\n".join([*blocks, *map(markdown_text, table.notes + table.footnotes)]) + "\n"


def markdown_text(text: str) -> str:
    plain = re.sub(r"[\\`*_\[\]|~$]|:(?=//)", r"\\\g<0>", one_line(text))
    return plain.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _markdown_cell(cell: Cell, judged: bool) -> str:
    text = (f"**{cell.text}**" if cell.bold else markdown_text(cell.text)) + markdown_text(cell.marks)
    sizes = ", ".join(cell.sizes(judged))
    return " ".join(filter(None, [text, cell.brackets, sizes and f"({sizes})"]))


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
