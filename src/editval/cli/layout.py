"""Tables for the terminal, in which a long name folds and a figure never does."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

from editval.cli.terminal import printable as printable

#: How narrow a column of names may be folded to leave room for figures: a method's, and a category's or an average's.
NAME, LABEL = 12, 24
_PADDING = 2


class Column(NamedTuple):
    heading: str
    cells: Sequence[str]
    #: None for figures, which never fold.
    fold_to: int | None = None

    @property
    def least_width(self) -> int:
        widest = max(map(cell_len, self.cells), default=0)
        if self.fold_to:
            return min(self.full_width, self.fold_to)
        return max(widest, min(max(map(cell_len, self.heading.split()), default=0), LABEL))

    @property
    def full_width(self) -> int:
        return max(cell_len(printable(text)) for text in (self.heading, *self.cells))


def print_table(
    console: Console, title: str, header: Sequence[str], rows: Iterable[Sequence[str]], widths: Sequence[int] = ()
) -> None:
    """A row with no cells is a gap."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for number, name in enumerate(header):
        table.add_column(printable(name), overflow="fold", width=widths[number] if widths else None)
    for row in rows:
        table.add_row(*map(printable, row))
    console.print()
    console.print(printable(title), style="bold")
    console.print(table)


def print_columns(console: Console, title: str, labels: Sequence[Column], columns: Sequence[Column]) -> None:
    """As many of `columns` at a time as fit the terminal, each time beside the `labels`."""
    blocks = [list(labels)]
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
        rows = zip(*(column.cells for column in block), strict=True)
        fits = _width(block) <= console.width
        print_table(console, title, [column.heading for column in block], rows, widths if fits else ())


def _width(columns: Sequence[Column]) -> int:
    return sum(column.least_width + _PADDING for column in columns) - _PADDING
