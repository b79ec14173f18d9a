"""Tables and sentences for the terminal, in which a long name folds and a figure never does."""

from collections.abc import Sequence
from typing import NamedTuple

import rich.table
from rich import box
from rich.cells import cell_len

from editval.cli.console import stdout
from editval.pages.table import Table, plain_marks

#: How narrow a method's name, and other words, may be folded to leave room for figures.
_NAME, _WORDS = 12, 24
_PADDING = 2


class _Column(NamedTuple):
    heading: str
    cells: Sequence[str]
    #: None for figures, which never fold.
    fold_to: int | None = None

    @property
    def least_width(self) -> int:
        if self.fold_to:
            return min(self.full_width, self.fold_to)
        return max(*map(cell_len, self.cells), min(max(map(cell_len, self.heading.split()), default=0), _WORDS))

    @property
    def full_width(self) -> int:
        return max(cell_len(printable(text)) for text in (self.heading, *self.cells))


def printable(text: str) -> str:
    """A user's name, without the characters that would steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def say(*lines: str) -> None:
    """A terminal gets them wrapped between words, and a log a line each."""
    console = stdout()
    for line in lines:
        console.print(printable(line), soft_wrap=not console.is_terminal)


def print_tables(*tables: Table) -> None:
    """Each section that has rows, and after the last table the footnotes and notes of them all, each once."""
    for table in tables:
        for section in (section for section in table.sections if section.rows):
            names = [row.label() for row in section.rows]
            labels = [_Column(table.corner, names, _NAME if table.corner == "Method" else _WORDS)]
            if any(row.rank for row in section.rows):
                labels.insert(0, _Column("#", [str(row.rank or "–") for row in section.rows]))
            columns = []
            for column, *cells in zip(table.columns, *(row.cells for row in section.rows), strict=True):
                heading = column.title + " (lower is better)" * (not column.higher_is_better)
                in_words = all(cell.score is None for cell in cells)
                columns.append(_Column(heading, list(map(str, cells)), _WORDS if in_words else None))
            _print(": ".join(filter(None, [table.label, section.title])), labels, columns)
            say(*filter(None, [section.note]))
    notes = [f"{plain_marks([mark])} {note}" for table in tables for mark, note in table.footnotes.items()]
    notes += [note for table in tables for note in table.notes]
    say(*[""] * bool(notes), *dict.fromkeys(notes))


def _print(title: str, labels: Sequence[_Column], columns: Sequence[_Column]) -> None:
    """As many of `columns` at a time as fit the terminal, each time beside the `labels`."""
    console, blocks = stdout(), [list(labels)]
    for column in columns:
        if len(blocks[-1]) > len(labels) and _width([*blocks[-1], column]) > console.width:
            blocks.append(list(labels))
        blocks[-1].append(column)
    for block in blocks:
        widths, room = [column.least_width for column in block], max(console.width - _width(block), 0)
        # The room that is left unfolds what it can, starting with the column that needs the least.
        for lacking, number in sorted((c.full_width - c.least_width, number) for number, c in enumerate(block)):
            widths[number] += min(lacking, room)
            room -= min(lacking, room)
        drawn = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        fits = _width(block) <= console.width
        for column, width in zip(block, widths, strict=True):
            drawn.add_column(printable(column.heading), overflow="fold", width=width if fits else None)
        for row in zip(*(column.cells for column in block), strict=True):
            drawn.add_row(*map(printable, row))
        console.print()
        console.print(printable(title), style="bold")
        console.print(drawn)


def _width(columns: Sequence[_Column]) -> int:
    return sum(column.least_width + _PADDING for column in columns) - _PADDING
