"""A table as LaTeX with booktabs. Users' words stay text."""

import re
import unicodedata
from collections.abc import Iterator

from editval.pages.exports import one_line
from editval.pages.table import Cell, Column, Row, Table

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
    """It is scaled down if it is wider than the page. The notes are for the author, so they are comments."""
    width, judged = len(table.columns) + 1, table.partly_judged
    lines = [r"\toprule", " & ".join([table.corner, *map(_heading, table.columns)]) + r" \\"]
    for section in table.sections:
        title = rf"\multicolumn{{{width}}}{{l}}{{\emph{{{latex_text(section.title)}}}}} \\"
        lines += [r"\midrule", *[title] * bool(section.title)]
        lines += [line for row in section.rows for line in _lines(row, judged)]
    notes = [f"{section.title}. {section.note}" for section in table.sections if section.note]
    body = [
        r"\centering",
        rf"\caption[{latex_text(table.name)}]{{{latex_text(' '.join([table.caption, *notes, *table.footnotes]))}}}",
        rf"\label{{tab:editval-{table.name}}}",
        r"\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'c' * len(table.columns)}}}",
        *lines,
        r"\bottomrule",
        r"\end{tabular}}",
    ]
    macros = [_CHARACTER_MACRO] * any(r"\editvalchar" in line for line in body)
    comments = [f"% {one_line(note)}" for note in (*table.notes, r"Needs \usepackage{booktabs,graphicx}.")]
    return "\n".join([*comments, r"\begin{table*}[t]", *macros, *body, r"\end{table*}", ""])


def latex_text(text: str) -> str:
    def escaped(c: str) -> str:
        return _ESCAPES.get(c) or (c if c.isascii() else rf"\editvalchar{{{c}}}{{{ord(c):04X}}}")

    # Every LaTeX has the Latin letters with one accent that western European languages use.
    plain = one_line(unicodedata.normalize("NFC", text))
    return re.sub(r"-(?=-)|[^-À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]", lambda found: escaped(found[0]), plain)


def _heading(column: Column) -> str:
    words = column.title.split()
    half = (len(words) + 1) // 2
    lines = [latex_text(" ".join(part)) for part in (words[:half], words[half:]) if part]
    arrow = r"\,$\uparrow$" if column.higher_is_better else r"\,$\downarrow$"
    text = r"\\".join(lines) + arrow * (column.kind == "measure")
    return rf"\shortstack{{{text}}}" if len(lines) > 1 else text


def _lines(row: Row, judged: bool) -> Iterator[str]:
    """Scores over their intervals and sizes, where they have them."""
    small = [[cell.brackets for cell in row.cells], [", ".join(cell.sizes(judged)) for cell in row.cells]]
    lines = [[latex_text(row.label), *map(_score, row.cells)]]
    lines += [["", *(t and rf"{{\scriptsize {latex_text(t)}}}" for t in texts)] for texts in small if any(texts)]
    for cells in lines:
        yield " & ".join(cells) + (r" \\" if cells is lines[-1] else r" \\[-3pt]")


def _score(cell: Cell) -> str:
    text = latex_text(cell.text)
    return (rf"\textbf{{{text}}}" if cell.bold else text) + latex_text(cell.marks)
