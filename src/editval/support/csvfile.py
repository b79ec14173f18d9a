"""CSV as people and spreadsheets save it, and cells that stay text when a spreadsheet opens them."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from editval.support.errors import InputError
from editval.support.events import log
from editval.support.names import first_few, fold
from editval.support.textfiles import read_text

MAX_MIB = 256
#: The header must be among this many first rows, so that titles and notes may stand above it.
MAX_TITLE_ROWS = 50
MAX_COLUMNS = 16_384

_LONGEST_NAME = 200
_DELIMITERS = ",;\t|"
_FORMULA = re.compile(r"'*(\s*[=+@＝＋－＠-]|[\t\r\n])")
_PINNED_TEXT = re.compile(r'="([^"]*)"')
_RULE = re.compile(r"[-:=+]*")
_DOUBLED = 'doubled, as in "Write ""OPEN"" on it"'
_LINE_END = re.compile(r"\r\n?|\n")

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


def cell_number(text: str) -> float:
    """Also with a decimal comma or full-width digits. NaN for any other text."""
    try:
        return float(unicodedata.normalize("NFKC", text).replace(",", "."))
    except ValueError:
        return math.nan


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
    """The rows under the first header that has every `required` column, without blank rows, rules and later headers.

    Required and optional columns are found up to case and punctuation, or by a key of `aliases`, and are given the
    caller's spelling. Other columns keep the file's. Every row has every column of the file: short rows are padded.
    A row with too many cells is an error, unless `on_bad_row` takes its line and the reason. `text` is the file's,
    if it has been read already.
    """
    known = {fold(alias): name for alias, name in (aliases or {}).items()}
    known |= {fold(name): name for name in (*required, *optional)}
    header, records = _find_header(read_text(path, MAX_MIB, encoding) if text is None else text, path, required, known)
    names = [known.get(fold(cell), cell) for cell in header]
    rows, order, unheaded = [], names, []
    for line, cells in records:
        if all(map(_RULE.fullmatch, cells)):
            continue
        if required and _is_header(cells, required, known):  # joined files may have their columns in other orders
            again = [known.get(fold(cell), cell) for cell in cells]
            if not set(filter(None, map(fold, again))) <= set(map(fold, names)):
                raise InputError(f"{path}, line {line}: a second header has other columns; give one table a file")
            spelling = {fold(name): name for name in names}
            order = [spelling.get(fold(name), "") for name in again]
            continue
        row = Row()
        row.line = line
        problem = ""
        named = max(number for number, name in enumerate(order, start=1) if name)
        if len(cells) > len(order) and any(cells[named:]):
            problem = f"{len(cells)} cells under {len(order)} columns; put quotes round a cell that has the separator"
        elif any(cells[named : named + 1]):
            unheaded.append(line)
        for name, cell in zip(order, cells, strict=False):
            if name and row.setdefault(name, cell) != cell and fold(name) in known:
                problem = f"two columns are called {name!r} and they differ; remove one"
        if not problem:
            row.update({name: "" for name in names if name and name not in row})
            rows.append(row)
        elif on_bad_row is None:
            raise InputError(f"{path}, line {line}: {problem}")
        else:
            on_bad_row(line, problem)
    if unheaded:
        log.warning(
            f"{path}, line {unheaded[0]}: text in a column with no heading is left out. "
            "If it is the rest of the cell before it, put quotes round that cell"
        )
    return rows


def _is_header(cells: Sequence[str], required: Sequence[str], known: Mapping[str, str]) -> bool:
    return {known.get(fold(cell)) for cell in cells if len(cell) <= _LONGEST_NAME}.issuperset(required)


def _find_header(text: str, path: Path, required: Sequence[str], known: dict[str, str]) -> tuple[list[str], _Records]:
    if not text.strip():
        raise InputError(f"{path} is empty")
    best: tuple[int, int] = (-1, 0)
    closest: list[str] = []
    refusal: InputError | None = None
    for records in _readings(text, path):
        try:
            for _, cells in islice(records, MAX_TITLE_ROWS):
                found = {known.get(fold(cell[:_LONGEST_NAME])) for cell in cells}
                if found.issuperset(required):
                    return cells, records
                if (rank := (len(found.intersection(required)), sum(map(bool, cells)))) > best:
                    best, closest = rank, cells
        except InputError as error:  # another separator may still read it
            refusal = refusal or error
    if refusal is not None and best <= (0, 1):
        raise refusal
    present = {known.get(fold(cell[:_LONGEST_NAME])) for cell in closest}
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
    """The `csv` module drops or moves a quote that is out of place, and reads on through the rows after an open one."""
    sep, space = re.escape(delimiter), "[ \ufeff]*+" if delimiter == "\t" else "[ \t\ufeff]*+"
    ending = rf"(?P<end>{sep}|\r\n?|\n|\Z)"
    pattern = re.compile(rf'{space}(?:"(?P<quoted>(?:[^"]++|"")*+)"{space}|(?P<bare>[^{sep}\r\n]*+)){ending}')
    start = line = 1
    cells: list[str] = []
    left_open = False
    for match in pattern.finditer(text):
        quoted, bare, end = match.groups()
        if quoted is not None:
            _, *below = _LINE_END.split(quoted)
            if below and below[-1] and all(part.count(delimiter) >= max(len(cells), 1) for part in below if part):
                log.warning(
                    f"{path}, line {line}: a quoted cell runs on to line {line + len(below)}, over what look like "
                    "rows. If they are, close the quote"
                )
            line += len(below)
        elif bare.startswith('"') and bare.count('"') % 2:
            raise InputError(f"{path}, line {line}: a quote is never closed, or one inside it is not doubled")
        elif bare.startswith('"') and bare.rstrip().endswith('"'):
            raise InputError(f"{path}, line {line}: quotes inside a quoted cell must be {_DOUBLED}")
        elif left_open and bare.count('"') % 2:
            raise InputError(f"{path}, line {line}: a cell with {delimiter!r} needs quotes, and its own {_DOUBLED}")
        left_open = end == delimiter and bool(bare) and ' "' in bare and bare.count('"') % 2 == 1
        cells.append(_plain(bare if quoted is None else quoted.replace('""', '"')))
        if len(cells) > MAX_COLUMNS:
            raise InputError(f"{path} is over the limit of {MAX_COLUMNS} columns")
        if end != delimiter:
            yield start, cells
            cells, start, line = [], line + 1, line + 1


def _plain(cell: str) -> str:
    cell = cell.strip().strip("\ufeff\u200b")
    if cell.startswith("'") and _FORMULA.match(cell, 1):
        return cell[1:]
    pinned = _PINNED_TEXT.fullmatch(cell)
    return pinned[1] if pinned else cell
