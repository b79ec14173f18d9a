"""A table as LaTeX with booktabs. Users' words stay text."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby

from editval.pages.exports import one_line
from editval.pages.table import Cell, Column, Row, Table

#: Fifty rows and their rules still fit one page at a readable size.
_LINES_A_PAGE = 56
#: More columns than this stand closer together.
_FEW_COLUMNS = 8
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
    "¶": r"\P{}",
    "≈": r"\ensuremath{\approx}",
    "∘": r"\ensuremath{\circ}",
    "±": r"\ensuremath{\pm}",
    "×": r"\ensuremath{\times}",
    "’": "'",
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
    """One float, or several that continue it. The notes are for the author, so they are comments."""
    pages: list[list[str]] = [[]]
    judged = table.partly_judged
    for section in table.sections:
        title = rf"\multicolumn{{{len(table.columns) + 1}}}{{l}}{{\emph{{{latex_text(section.title)}}}}} \\"
        for row in section.rows:
            lines = list(_lines(row, judged))
            if len(pages[-1]) + len(lines) > _LINES_A_PAGE:
                pages.append([])
            pages[-1] += [r"\midrule", *[title] * bool(section.title)] * (
                row is section.rows[0] or not pages[-1]
            ) + lines
    notes = [f"{section.title}. {section.note}".removeprefix(". ") for section in table.sections if section.note]
    caption = [latex_text(" ".join([table.caption, *notes]))]
    caption += [_raised([mark]) + r"\," + latex_text(note) for mark, note in table.footnotes.items()]
    name = re.sub(r"[^a-zA-Z0-9_]+", "-", table.name)
    first = rf"\caption[{latex_text(table.name)}]{{{' '.join(caption)}}}\label{{tab:editval-{name}}}"
    captions = [first, *[r"\addtocounter{table}{-1}\caption[]{(continued)}"] * (len(pages) - 1)]
    comments = [*table.comments, *table.notes, r"Needs \usepackage{booktabs,graphicx}."]
    floats = (_float(table, own, page) for own, page in zip(captions, pages, strict=True))
    return "".join(f"% {one_line(comment)}\n" for comment in comments) + "".join(floats)


def _float(table: Table, caption: str, lines: list[str]) -> str:
    """The figures are scaled down to the page's width, and to the height that the caption leaves."""
    body = [
        r"\centering",
        rf"\setbox0\vbox{{{caption}\medskip}}",
        r"\edef\editvalroom{\the\dimexpr\textheight-\ht0-\dp0-\baselineskip\relax}\unvbox0",
        r"\resizebox*{!}{\ifdim\totalheight>\editvalroom\editvalroom\else\totalheight\fi}{%",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        *[r"\setlength{\tabcolsep}{5pt}%"] * (len(table.columns) > _FEW_COLUMNS),
        rf"\begin{{tabular}}{{l{'c' * len(table.columns)}}}",
        r"\toprule",
        *_head(table),
        *lines,
        r"\bottomrule",
        r"\end{tabular}}}",
    ]
    macros = [_CHARACTER_MACRO] * any(r"\editvalchar" in line for line in body)
    return "\n".join([r"\begin{table*}[tp]", *macros, *body, r"\end{table*}", ""])


def _head(table: Table) -> Iterator[str]:
    for level in range(max((len(column.over) for column in table.columns), default=0)):
        cells, rules, start = [""], "", 2
        for over, columns in groupby(column.over[: level + 1] for column in table.columns):
            title, span = "".join(over[level:]), len(list(columns))
            cells.append(rf"\multicolumn{{{span}}}{{c}}{{{latex_text(title)}}}")
            rules += rf"\cmidrule(lr){{{start}-{start + span - 1}}}" * bool(title)
            start += span
        yield " & ".join(cells) + rf" \\ {rules}"
    yield " & ".join([latex_text(table.corner), *map(_heading, table.columns)]) + r" \\"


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
    lines = [[row.label(latex_text, _raised), *map(_score, row.cells)]]
    lines += [["", *(t and rf"{{\scriptsize {_figures(t)}}}" for t in texts)] for texts in small if any(texts)]
    for cells in lines:
        yield " & ".join(cells) + (r" \\" if cells is lines[-1] else r" \\[-3pt]")


def _score(cell: Cell) -> str:
    """A mark takes no room, so that a column's figures stay in line."""
    text = _figures(cell.text)
    text = {1: rf"\textbf{{{text}}}", 2: rf"\underline{{{text}}}"}.get(cell.place or 0, text)
    if cell.spread is not None:
        text += rf"{{\scriptsize\,{latex_text(cell.spread_text.replace(' ', ''))}}}"
    return text + (rf"\rlap{{{_raised(cell.marks)}}}" if len(cell.marks) == 1 else _raised(cell.marks))


def _figures(text: str) -> str:
    """With minus signs, and not hyphens."""
    return re.sub(r"-(?=\d)", "$-$", latex_text(text))


def _raised(marks: list[str]) -> str:
    return rf"\textsuperscript{{{latex_text(','.join(marks))}}}" if marks else ""
