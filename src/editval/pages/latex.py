"""Tables as LaTeX: any leaderboard in full, and the compact one for a paper. Users' words stay text."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from editval.pages.exports import one_line, row_name
from editval.pages.table import Cell, Column, Row, Section, Table
from editval.stats.notes import percent

_ESCAPES = {c: f"\\{c}" for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "§": r"\S{}",
    "…": r"\dots{}",
    "–": "--",
    "-": "-{}",  # before another, with which it would make a dash
    "“": "``",
    "”": "''",
    # After the line break that ends a row, these would be read as its options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
_ESCAPES |= {
    unicodedata.lookup(f"GREEK SMALL LETTER {name.replace('lambda', 'lamda')}"): rf"\ensuremath{{\{name}}}"
    for name in _GREEK.split()
}
#: pdfLaTeX stops at a character that the document has no font for. This prints its code point there instead.
_CHARACTER_MACRO = (
    r"\protected\def\editvalchar#1#2{\ifdefined\Umathchar#1\else\ifcsname u8:\detokenize{#1}\endcsname#1"
    r"\else{[}U+#2{]}\fi\fi}"
)


def as_latex(table: Table) -> str:
    """Scores over their intervals and counts."""
    judged = table.partly_judged
    blocks = [(s.title, [line for row in s.rows for line in _full_row(row, judged)]) for s in table.sections]
    notes = [f"{section.title}. {section.note}" for section in table.sections if section.note]
    caption = [table.caption, *notes, *table.notes, *table.footnotes]
    return _float(table.name, [_heading(column.title) for column in table.columns], blocks, caption, titled=True)


def as_paper_table(overview: Table, *, intervals: bool) -> str:
    """One line for each method, with each column's best in bold. Controls are left out.

    The notes tell the author what to do, so they are comments above the table and not part of its caption.
    """
    table = replace(overview, sections=[s for s in overview.sections if s.kind == "ranked"] or overview.sections)
    headings = [_heading(c.title, r"\,$\uparrow$" if c.higher_is_better else r"\,$\downarrow$") for c in table.columns]
    caption = [f"{section.title}. {section.note}" for section in table.sections]
    caption += [table.caption, "The best figure of each column is in bold."]
    caption += ["Brackets hold 95% intervals, clustered by photo."] * intervals
    shares = {}
    for title, field, meaning in (
        ("Judged", "judged", "Judged is the share of the outputs that the judge ruled on."),
        ("Outputs", "coverage", "Outputs is the share of the expected outputs that are usable images."),
    ):
        if any(_share(row, field) not in (None, 1) for row in table.rows):
            shares[title] = field
            caption.append(meaning)
    blocks = []
    for section in table.sections:
        best = [_best(section, index, column) for index, column in enumerate(table.columns)]
        lines = []
        for row in section.rows:
            cells = [_paper_cell(cell, top, intervals) for cell, top in zip(row.cells, best, strict=True)]
            cells += [latex_text(percent(_share(row, field))) for field in shares.values()]
            lines.append(" & ".join([latex_text(row_name(row)), *cells]) + r" \\")
        blocks.append((section.title, lines))
    name = table.name.replace("overview", "paper") + "-intervals" * intervals
    text = _float(name, [*headings, *shares], blocks, caption + table.footnotes, titled=len(blocks) > 1)
    return "".join(f"% {one_line(note)}\n" for note in table.notes) + text


def latex_text(text: str) -> str:
    def escaped(c: str) -> str:
        return _ESCAPES.get(c) or (c if c.isascii() else rf"\editvalchar{{{c}}}{{{ord(c):04X}}}")

    # Every LaTeX has the Latin letters with one accent that western European languages use.
    plain = one_line(unicodedata.normalize("NFC", text))
    return re.sub(r"-(?=-)|[^-À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]", lambda found: escaped(found[0]), plain)


def _float(
    name: str, headings: list[str], blocks: list[tuple[str, list[str]]], caption: list[str], titled: bool
) -> str:
    """It is scaled down if it is wider than the page."""
    lines = [r"\toprule", " & ".join(["Method", *headings]) + r" \\"]
    for title, rows in blocks:
        lines.append(r"\midrule")
        lines += [rf"\multicolumn{{{len(headings) + 1}}}{{l}}{{\emph{{{latex_text(title)}}}}} \\"] * titled + rows
    body = [
        r"\centering",
        rf"\caption[{latex_text(name)}]{{{latex_text(' '.join(caption))}}}",
        rf"\label{{tab:editval-{name}}}",
        r"\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'c' * len(headings)}}}",
        *lines,
        r"\bottomrule",
        r"\end{tabular}}",
    ]
    macros = [_CHARACTER_MACRO] * any(r"\editvalchar" in line for line in body)
    return "\n".join(
        [r"% Needs \usepackage{booktabs,graphicx}.", r"\begin{table*}[t]", *macros, *body, r"\end{table*}", ""]
    )


def _heading(title: str, mark: str = "") -> str:
    words = title.split()
    half = (len(words) + 1) // 2
    lines = [latex_text(" ".join(part)) for part in (words[:half], words[half:]) if part]
    return r"\shortstack{" + r"\\".join(lines) + mark + "}" if len(lines) > 1 else "".join(lines) + mark


def _full_row(row: Row, judged: bool) -> Iterator[str]:
    counts = [", ".join(filter(None, [str(c.n), c.coverage_text])) if c.n else "" for c in row.cells]
    small = [list(map(_brackets, row.cells)), counts, [c.judged_text * (judged and bool(c.n)) for c in row.cells]]
    lines = [[latex_text(row_name(row)), *(latex_text(cell.text + cell.marks) for cell in row.cells)]]
    lines += [["", *(t and rf"{{\scriptsize {latex_text(t)}}}" for t in texts)] for texts in small if any(texts)]
    for cells in lines:
        yield " & ".join(cells) + (r" \\" if cells is lines[-1] else r" \\[-3pt]")


def _brackets(cell: Cell) -> str:
    return f"[{', '.join(cell.interval)}]" if cell.interval else ""


def _share(row: Row, field: str) -> float | None:
    """The least of a row's figures."""
    return min((share for cell in row.cells if (share := getattr(cell, field)) is not None), default=None)


def _best(section: Section, index: int, column: Column) -> str | None:
    """As it is printed, so that figures which look equal are all in bold."""
    cells = [row.cells[index] for row in section.rows if row.cells[index].comparable is not None]
    pick = max if column.higher_is_better else min
    return pick(cells, key=lambda cell: cell.comparable or 0).text if len(cells) > 1 else None


def _paper_cell(cell: Cell, best: str | None, intervals: bool) -> str:
    text = latex_text(cell.text)
    text = (rf"\textbf{{{text}}}" if cell.comparable is not None and cell.text == best else text) + latex_text(
        cell.marks
    )
    return text + (rf"\,{{\scriptsize {latex_text(_brackets(cell))}}}" if intervals and cell.interval else "")
