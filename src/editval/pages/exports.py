"""A table as CSV and Markdown. Users' words stay text in both."""

import csv
import io
import re
from itertools import chain

from editval.model.summary import AVERAGE
from editval.pages.table import Cell, Column, Table
from editval.stats.entries import unused
from editval.support.csvfile import safe_cell

#: The last heading of a plain CSV, by which a later `editval table` knows the file.
PLAIN_CSV_END = "Marks explained"
_CSV_FIELDS = ("low", "high", "n", "coverage", "state")


def as_csv(table: Table) -> str:
    """It starts with a byte order mark, without which Excel misreads names outside ASCII."""
    text = io.StringIO()
    writer = csv.writer(text)
    titles = [_csv_title(column, table) for column in table.columns]
    header = [name for title in titles for name in (title, *(f"{title} {field}" for field in _CSV_FIELDS))]
    header += [f"{title} judged" for title in titles]
    writer.writerow(["Method", "Rank", "Section", *map(safe_cell, header), "Imported", "Submitted", "Raters", "Notes"])
    for section in table.sections:
        notes = safe_cell(" ".join([section.note, table.caption, *table.notes]).strip())
        for row in section.rows:
            figures = [value for cell in row.cells for value in _csv_values(cell)]
            figures += [_rounded(cell.judged) for cell in row.cells]
            about = [*("yes" if given else "no" for given in (row.imported, row.submitted)), row.raters, notes]
            writer.writerow([safe_cell(row.name), row.rank, safe_cell(section.title), *figures, *about])
    return "\ufeff" + text.getvalue()


def _csv_title(column: Column, table: Table) -> str:
    """Programs find a benchmark's own average under one name, and no category takes a name that is in use."""
    if (column.kind, column.key) == ("average", AVERAGE):
        return "Average"
    taken = {"Method", "Rank", "Section", "Imported", "Submitted", "Raters", "Notes", "Average"}
    taken.update(other.title for other in table.columns if other.kind == "average" and other != column)
    return f"{column.title} ({column.kind})" if column.title in taken else column.title


def _csv_values(cell: Cell) -> list[object]:
    numbers = (cell.low, cell.high, cell.n, cell.coverage)
    state = cell.state + " unvalidated" * ("*" in cell.marks) + " provisional" * ("§" in cell.marks)
    return [safe_cell(cell.words) or _rounded(cell.score), *map(_rounded, numbers), state]


def _rounded(number: float | None) -> float | None:
    return None if number is None else round(number, 6)


def as_plain_csv(table: Table) -> str:
    """The figures as they are printed. A column has more beside it only for what its cells have."""
    text = io.StringIO()
    fields: dict[str, list[str]] = {table.corner: [safe_cell(row.name) for row in table.rows]}
    for column, *cells in zip(table.columns, *(row.cells for row in table.rows), strict=True):
        title = unused(column.full_title, [*fields, PLAIN_CSV_END])
        fields[title] = [cell.words or cell.text * (cell.score is not None) for cell in cells]
        beside = {
            "SD": [cell.spread_text.removeprefix("± ") for cell in cells],
            "low": ["".join(cell.interval[:1]) for cell in cells],
            "high": ["".join(cell.interval[1:]) for cell in cells],
            "marks": [" ".join(cell.marks) for cell in cells],
        }
        fields |= {f"{title} {name}": values for name, values in beside.items() if any(values)}
    notes = table.footnotes
    fields[PLAIN_CSV_END] = [
        " ".join(f"{mark} {notes[mark]}" for mark in dict.fromkeys(chain(row.marks, *(c.marks for c in row.cells))))
        for row in table.rows
    ]
    csv.writer(text).writerows([list(map(safe_cell, fields)), *zip(*fields.values(), strict=True)])
    return "\ufeff" + text.getvalue()


def as_markdown(table: Table) -> str:
    """Sections without a title are one table."""

    def line(cells: list[str]) -> str:
        return f"| {' | '.join(cells)} |"

    heading = [line([table.corner, *(markdown_text(column.full_title) for column in table.columns)])]
    heading.append(line([":--", *["--:"] * len(table.columns)]))
    comments = [f"<!-- {one_line(comment).replace('>', '&gt;')} -->" for comment in table.comments]
    blocks, judged = ["\n".join(comments), markdown_text(table.caption)], table.partly_judged
    for number, section in enumerate(table.sections):
        if section.title or not number:
            title = f"**{markdown_text(section.title)}** " * bool(section.title) + markdown_text(section.note)
            blocks += [title.strip(), "\n".join(heading)]
        for row in section.rows:
            cells = [_markdown_cell(cell, judged) for cell in row.cells]
            blocks[-1] += "\n" + line([row.label(markdown_text, _raised), *cells])
    blocks += map(markdown_text, table.notes)
    blocks += [f"{_raised([mark])} {markdown_text(note)}" for mark, note in table.footnotes.items()]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _raised(marks: list[str]) -> str:
    return "".join(f"<sup>{mark}</sup>" if mark.isalpha() else markdown_text(mark) for mark in marks)


def markdown_text(text: str) -> str:
    plain = re.sub(r"[\\`*_\[\]|~$]|:(?=//)", r"\\\g<0>", one_line(text))
    return plain.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _markdown_cell(cell: Cell, judged: bool) -> str:
    text = {1: "**{}**", 2: "<ins>{}</ins>"}.get(cell.place or 0, "{}").format(markdown_text(cell.text))
    sizes = ", ".join(cell.sizes(judged))
    return " ".join(filter(None, [text + _raised(cell.marks), cell.spread_text, cell.brackets, sizes and f"({sizes})"]))


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
