"""CSV as people and spreadsheets save it, and cells that stay text when a spreadsheet opens them."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

from editval.support.errors import InputError
from editval.support.names import first_few, fold
from editval.support.textfiles import read_text

MAX_MIB = 256
#: The header must be among this many first rows, so that titles and notes may stand above it.
MAX_TITLE_ROWS = 50
MAX_COLUMNS = 16_384

_DELIMITERS = ",;\t|"
_FORMULA = re.compile(r"'*(\s*[=+@＝＋－＠-]|[\t\r\n])")
_PINNED_TEXT = re.compile(r'="([^"]*)"')
_END = "\0"  # `read_text` refuses a file that has it

_Records = Iterator[tuple[int, list[str]]]


class MissingColumnError(InputError):
    def __init__(self, message: str, column: str) -> None:
        super().__init__(message)
        self.column = column


class Row(dict[str, str]):
    """A row's cells by column name, stripped. `line` is where it starts in the file."""

    line = 0


def safe_cell(text: str) -> str:
    """`text` with an apostrophe before it if a spreadsheet would take it for a formula. `read_table` undoes this."""
    return f"'{text}" if _FORMULA.match(text) else text


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    aliases: Mapping[str, str] | None = None,
    encoding: str | None = None,
    text: str | None = None,
    on_bad_row: Callable[[int, str], None] | None = None,
) -> list[Row]:
    """The rows under the first header that has every `required` column, without blank rows and repeated headers.

    Required and optional columns are found up to case and punctuation, or by a key of `aliases`, and are given the
    caller's spelling. Other columns keep the file's. Every row has every column of the file: short rows are padded.
    A row with too many cells is an error, unless `on_bad_row` takes its line and the reason. `text` is the file's,
    if it has been read already.
    """
    known = {fold(alias): name for alias, name in (aliases or {}).items()}
    known |= {fold(name): name for name in (*required, *optional)}
    header, records = _find_header(read_text(path, MAX_MIB, encoding) if text is None else text, path, required, known)
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{path} is over the limit of {MAX_COLUMNS} columns")
    names = [known.get(fold(cell), cell) for cell in header]
    rows = []
    for line, cells in records:
        if not any(cells) or cells[: len(header)] == header:
            continue
        row = Row()
        row.line = line
        problem = ""
        if any(cells[len(names) :]):
            problem = f"{len(cells)} cells under {len(names)} columns; put quotes round a cell that has the separator"
        for name, cell in zip(names, chain(cells, [""] * len(names)), strict=False):
            if name and row.setdefault(name, cell) != cell and fold(name) in known:
                problem = f"two columns are called {name!r} and they differ; remove one"
        if not problem:
            rows.append(row)
        elif on_bad_row is None:
            raise InputError(f"{path}, line {line}: {problem}")
        else:
            on_bad_row(line, problem)
    return rows


def _find_header(text: str, path: Path, required: Sequence[str], known: dict[str, str]) -> tuple[list[str], _Records]:
    if not text.strip():
        raise InputError(f"{path} is empty")
    best: tuple[int, int] = (-1, 0)
    closest: list[str] = []
    refusal: InputError | None = None
    for records in _readings(text, path):
        try:
            for _, cells in islice(records, MAX_TITLE_ROWS):
                found = {known.get(fold(cell[:200])) for cell in cells[: MAX_COLUMNS + 1]}
                if found.issuperset(required):
                    return cells, records
                if (rank := (len(found.intersection(required)), sum(map(bool, cells)))) > best:
                    best, closest = rank, cells
        except InputError as error:  # another separator may still read it
            refusal = refusal or error
    if refusal is not None and best[0] <= 0:
        raise refusal
    present = {known.get(fold(cell[:200])) for cell in closest[: MAX_COLUMNS + 1]}
    absent = [name for name in required if name not in present]
    shown = first_few([repr(cell[:40]) for cell in closest], 12)
    problem = f"{path} has no column called {', '.join(absent)}; the row most like a header has {shown}"
    raise MissingColumnError(problem, absent[0])


def _readings(text: str, path: Path) -> Iterator[_Records]:
    for delimiter in _DELIMITERS:
        yield _records(text, delimiter, path)
    # A spreadsheet that did not split the file on opening saves each of its lines as one quoted cell.
    if text.lstrip().startswith('"'):
        unwrapped = re.sub(r'(?m)^"(.*)"[;,]*(?=\r?$)', lambda line: line[1].replace('""', '"'), text)
        for delimiter in _DELIMITERS:
            yield _records(unwrapped, delimiter, path)


def _records(text: str, delimiter: str, path: Path) -> _Records:
    lines = chain(io.StringIO(text, newline=""), ["\n", _END])
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if cells == [_END]:
                return
            if cells and cells[-1].endswith(_END):
                raise InputError(f"{path}, line {line}: a quote is never closed; is the file cut off?")
            yield line, [_plain(cell) for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}; is a quote left open?") from error


def _plain(cell: str) -> str:
    cell = cell.strip().strip("\ufeff\u200b")
    if cell.startswith("'") and _FORMULA.match(cell, 1):
        return cell[1:]
    pinned = _PINNED_TEXT.fullmatch(cell)
    return pinned[1] if pinned else cell
