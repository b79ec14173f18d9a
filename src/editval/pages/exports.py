"""A table as CSV, Markdown and LaTeX. A name stays text in each."""

import csv
import io
import re

from editval.pages.table import Cell, Row, Table
from editval.support.csvfile import safe_cell

_CSV_FIELDS = ("low", "high", "n", "coverage", "state")
_LATEX = {c: f"\\{c}" for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "†": r"\dag{}",
    "…": r"\dots{}",
    "–": "--",
    # After the line break that ends a row, these would be read as its options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}


def as_csv(table: Table) -> str:
    """It starts with a byte order mark, without which Excel misreads names outside ASCII."""
    text = io.StringIO()
    writer = csv.writer(text)
    header = [name for c in table.columns for name in (c.title, *(f"{c.title} {field}" for field in _CSV_FIELDS))]
    writer.writerow(["Method", "Rank", "Section", *header])
    for section in table.sections:
        for row in section.rows:
            figures = [value for cell in row.cells for value in _csv_values(cell)]
            writer.writerow([safe_cell(row.name), row.rank, safe_cell(section.title), *figures])
    return "\ufeff" + text.getvalue()


def _csv_values(cell: Cell) -> list[object]:
    numbers = (cell.score, cell.low, cell.high, cell.n, cell.coverage)
    state = cell.state + " unvalidated" * ("*" in cell.marks)
    return [*(None if number is None else round(number, 6) for number in numbers), state]


def as_markdown(table: Table) -> str:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(cells)} |"

    blocks = [markdown_text(table.caption)]
    for section in table.sections:
        lines = [line(["Method", *(c.title for c in table.columns)]), line([":--", *["--:"] * len(table.columns)])]
        lines += [line([markdown_text(row.name), *map(_markdown_cell, row.cells)]) for row in section.rows]
        blocks += [f"**{markdown_text(section.title)}** {markdown_text(section.note)}".strip(), "\n".join(lines)]
    return "\n\n".join([*blocks, *map(markdown_text, table.footnotes)]) + "\n"


def markdown_text(text: str) -> str:
    plain = re.sub(r"[\\`*_\[\]|~$]|:(?=//)", r"\\\g<0>", _one_line(text))
    return plain.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _markdown_cell(cell: Cell) -> str:
    text = cell.text + markdown_text(cell.marks)
    if cell.low is None:
        return text
    return f"{text} [{cell.low:.2f}, {cell.high:.2f}] ({', '.join(filter(None, [f'n={cell.n}', cell.percent]))})"


def as_latex(table: Table) -> str:
    """Scores over their intervals, scaled down if wider than the page."""
    width = len(table.columns) + 1
    heads = [r"\shortstack{" + r"\\".join(_in_two(column.title)) + "}" for column in table.columns]
    lines = [r"\toprule", " & ".join(["Method", *heads]) + r" \\"]
    for section in table.sections:
        lines += [r"\midrule", rf"\multicolumn{{{width}}}{{l}}{{\emph{{{latex_text(section.title)}}}}} \\"]
        lines += [line for row in section.rows for line in _latex_row(row)]
    notes = [f"{section.title}. {section.note}" for section in table.sections if section.note]
    caption = " ".join([table.caption, *notes, *table.footnotes])
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs,graphicx}.",
            r"\begin{table*}[t]",
            r"\centering",
            rf"\caption{{{latex_text(caption)}}}",
            rf"\label{{tab:editval-{table.name}}}",
            r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'c' * (width - 1)}}}",
            *lines,
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table*}",
            "",
        ]
    )


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(c, c) for c in _one_line(text))


def _latex_row(row: Row) -> list[str]:
    lines = [[latex_text(row.name), *(latex_text(cell.text + cell.marks) for cell in row.cells)]]
    if any(cell.low is not None for cell in row.cells):
        intervals = ["" if c.low is None else f"[{c.low:.2f}, {c.high:.2f}]" for c in row.cells]
        counts = ["" if c.low is None else ", ".join(filter(None, [str(c.n), c.percent])) for c in row.cells]
        lines += [["", *(t and rf"{{\scriptsize {latex_text(t)}}}" for t in texts)] for texts in (intervals, counts)]
    return [" & ".join(cells) + (r" \\" if cells is lines[-1] else r" \\[-3pt]") for cells in lines]


def _in_two(title: str) -> list[str]:
    words = title.split()
    half = (len(words) + 1) // 2
    return [" ".join(part) for part in (words[:half], words[half:]) if part]


def _one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
