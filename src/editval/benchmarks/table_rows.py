"""The rows of a table of edits, from CSV, JSON Lines, JSON or Parquet, under editval's names for the columns."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from editval.support.csvfile import MissingColumnError, read_table
from editval.support.errors import InputError
from editval.support.names import did_you_mean, fold, resolve
from editval.support.textfiles import read_json_lines

REQUIRED = ("image", "instruction")
COLUMNS = (
    *REQUIRED,
    *("id", "category", "output", "source_caption", "target_caption", "reference", "mask"),
    *("class", "edit_type", "from", "to"),
)
MAX_MIB = 256
MAX_ROWS = 200_000
_PARQUET_BATCH = 16  # rows may hold pictures

#: Our name for a column, to the table's own: `{"instruction": "prompt"}`, or as text, `instruction=prompt,id=key`.
Columns = Mapping[str, str] | str | Iterable[str]
#: Where a row is, in words, and its cells under the table's own names.
RawRow = tuple[str, Any]


class TableRow(NamedTuple):
    #: As in "edits.csv, line 4".
    place: str
    cells: dict[str, Any]
    #: The table's own name for each column, where it differs.
    columns: Mapping[str, str]

    def error(self, column: str, problem: str) -> InputError:
        return InputError(f"{self.place}, column {self.columns.get(column, column)!r}: {problem}")


def parse_columns(columns: Columns | None) -> dict[str, str]:
    if isinstance(columns, Mapping):
        pairs = list(columns.items())
    else:
        texts = [columns] if isinstance(columns, str) else columns or ()
        items = [item.partition("=") for text in texts for item in text.split(",") if item.strip()]
        pairs = [(ours.strip(), theirs.strip()) for ours, _, theirs in items]
    parsed: dict[str, str] = {}
    for ours, theirs in pairs:
        if not fold(theirs):
            raise InputError(f"--columns takes OURS=YOURS, as in instruction=prompt, and {ours!r} has no second name")
        try:
            name = resolve(ours, COLUMNS, "column")
        except InputError as error:
            raise InputError(f"--columns takes OURS=YOURS, as in instruction=prompt: {error}") from error
        if parsed.setdefault(name, theirs) != theirs:
            raise InputError(f"--columns gives {name} twice")
    return parsed


def file_rows(path: Path, columns: Mapping[str, str]) -> Iterator[RawRow] | None:
    """None for a file that, by its suffix, is plain JSON."""
    suffix = path.suffix.lower()
    if suffix in (".jsonl", ".ndjson"):
        return ((f"{path}, line {line}", row) for line, row in read_json_lines(path, MAX_MIB))
    if suffix in (".parquet", ".pq"):
        return _parquet_rows(path)
    return _csv_rows(path, columns) if suffix in (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".numbers") else None


def json_rows(data: Any, path: Path) -> Iterator[RawRow]:
    """From a list of rows, or an object from id to row. There a row's own `id` wins, unless --columns takes it."""
    if isinstance(data, list):
        yield from ((f"{path}, row {number}", row) for number, row in enumerate(data, start=1))
        return
    for key, row in data.items():
        yield f"{path}, row {key!r}", {_OBJECT_KEY: key, **row} if isinstance(row, dict) else row


_OBJECT_KEY = "\0key"


def named_rows(raw: Iterable[RawRow], columns: Mapping[str, str], origin: str) -> Iterator[TableRow]:
    """Columns are found up to case and punctuation. One that --columns gives another meaning loses its own."""
    taken = {fold(theirs) for theirs in columns.values()}
    wanted = {ours: fold(ours) for ours in COLUMNS if fold(ours) not in taken}
    wanted |= {ours: fold(theirs) for ours, theirs in columns.items()}
    folded: dict[str, str] = {}
    for number, (place, row) in enumerate(raw, start=1):
        if number > MAX_ROWS:
            raise InputError(f"{origin} is over the limit of {MAX_ROWS:,} rows")
        if not isinstance(row, Mapping):
            raise InputError(f"{place}: expected an object with {' and '.join(REQUIRED)}, found {row!r:.40}")
        folded |= {name: fold(name) for name in row if name not in folded and name != _OBJECT_KEY}
        given = {folded[name]: cell for name, cell in row.items() if name in folded}
        cells = {ours: given[theirs] for ours, theirs in wanted.items() if theirs in given}
        if _OBJECT_KEY in row:
            cells.setdefault("id", row[_OBJECT_KEY])
        for ours in REQUIRED:
            if ours not in cells:
                has = ", ".join(name[:40] for name in list(row)[:20] if name != _OBJECT_KEY)
                raise InputError(f"{place} has no column {columns.get(ours, ours)!r}, only {has}. {_advice(ours)}")
        yield TableRow(place, cells, columns)
    for theirs in columns.values():
        if folded and fold(theirs) not in folded.values():
            raise InputError(f"--columns names {theirs!r}, which {origin} lacks; {did_you_mean(theirs, folded)}")


def _advice(ours: str) -> str:
    return f"Name the column that has the {ours} with --columns {ours}=NAME"


def _csv_rows(path: Path, columns: Mapping[str, str]) -> Iterator[RawRow]:
    required = [columns.get(name, name) for name in REQUIRED]
    optional = [columns.get(name, name) for name in COLUMNS]
    try:
        rows = read_table(path, required, [name for name in optional if fold(name) not in map(fold, required)])
    except MissingColumnError as error:
        raise InputError(f"{error}. {_advice(REQUIRED[required.index(error.column)])}") from error
    return ((f"{path}, line {row.line}", row) for row in rows)


def _parquet_rows(path: Path) -> Iterator[RawRow]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError as error:
        advice = 'in the editval checkout, run pip install ".[datasets]"'
        raise InputError(f"Parquet needs the datasets extra: {advice}") from error
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            if file.metadata.num_rows > MAX_ROWS:
                raise InputError(f"{path} is over the limit of {MAX_ROWS:,} rows")
            rows = (row for batch in file.iter_batches(_PARQUET_BATCH) for row in batch.to_pylist())
            yield from ((f"{path}, row {number}", row) for number, row in enumerate(rows, start=1))
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"cannot read {path} as Parquet: {error}") from error
