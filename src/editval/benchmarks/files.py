"""A list of edits from a file, a folder or the Hub: a table, or EditVal's nested JSON."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from editval.benchmarks import arrow_files, hub
from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.editval import official
from editval.benchmarks.table import table_benchmark
from editval.benchmarks.table_rows import COLUMNS, REQUIRED, RawRow, named_rows, naming_advice
from editval.support.csvfile import WORKBOOKS, MissingColumnError, read_table
from editval.support.errors import InputError
from editval.support.names import fold
from editval.support.textfiles import read_json, read_json_lines, read_text

MAX_MIB = 256
#: `datasets` and pandas write JSON Lines to files called .json.
_OBJECT_A_LINE = re.compile(r"\{[^\r\n]*\}[ \t]*[\r\n]\s*\{")


def read_benchmark(source: str, columns: Mapping[str, str]) -> Benchmark:
    """`source` is what `--edits` was given. A table's photos are beside it, until `--images` says otherwise."""
    is_pipe = Path(source).is_fifo() and not Path(source).suffix  # it can be read only once
    if is_pipe or (_format(source) == "json" and not _is_table(Path(source), columns)):
        if columns:
            raise InputError(f"{source} is a nested edit list and not a table, so it takes no --columns")
        return official.read_benchmark(Path(source))
    name = source.removeprefix(hub.PREFIX) if hub.is_named(source) else Path(source).absolute().name
    return table_benchmark(name, named_rows(raw_rows(source, columns), columns, source), folder_of(source))


def folder_of(source: str) -> Path | None:
    if hub.is_named(source):
        return None
    path = arrow_files.with_split(source)[0].absolute()
    return path if path.is_dir() else path.parent


def raw_rows(source: str, columns: Mapping[str, str]) -> Iterator[RawRow]:
    """`columns` help to find a CSV file's header."""
    path = Path(source)
    match _format(source):
        case "hub":
            return arrow_files.rows(hub.split_files(source), source)
        case "arrow":
            return arrow_files.rows(arrow_files.split_files(source), source)
        case "csv":
            return _csv_rows(path, columns)
        case "lines":
            return (RawRow(f"{path}, line {line}", row) for line, row in read_json_lines(path, MAX_MIB))
    data = read_json(path, MAX_MIB)
    if isinstance(data, dict):
        return (RawRow(f"{path}, row {key!r}", row, key) for key, row in data.items())
    if not isinstance(data, list):
        raise InputError(f"{path}: expected a list of rows, or an object from id to row")
    return (RawRow(f"{path}, row {number}", row) for number, row in enumerate(data, start=1))


def _format(source: str) -> str:
    if hub.is_named(source):
        return "hub"
    path = Path(source)
    suffix = path.suffix.lower()
    if suffix in arrow_files.SUFFIXES or arrow_files.with_split(source)[0].is_dir():
        return "arrow"
    if suffix in (".csv", ".tsv", *WORKBOOKS):
        return "csv"
    if suffix in (".zip", ".tar", ".gz", ".tgz"):
        raise InputError(f"{path} is an archive; unpack it first")
    text = read_text(path, MAX_MIB).lstrip()
    if suffix == ".txt" and not text.startswith(("{", "[")):  # a spreadsheet's "Unicode text"
        return "csv"
    if suffix in (".jsonl", ".ndjson"):
        return "json" if text.startswith("[") else "lines"
    return "lines" if _OBJECT_A_LINE.match(text) else "json"


def _is_table(path: Path, columns: Mapping[str, str]) -> bool:
    """A row has its instruction as text, where a nested list's class has only an object for each photo."""
    data = read_json(path, MAX_MIB, dict)
    if isinstance(data, list):
        return True
    first = next(iter(data.values()), None) if isinstance(data, dict) else None
    if not isinstance(first, dict):
        return False
    names = {fold(name) for name in (*COLUMNS, *columns.values(), "prompt")}
    return any(isinstance(cell, str) and fold(name) in names for name, cell in first.items())


def _csv_rows(path: Path, columns: Mapping[str, str]) -> Iterator[RawRow]:
    required = [columns.get(name, name) for name in REQUIRED]
    optional = [columns.get(name, name) for name in COLUMNS]
    try:
        rows = read_table(path, required, [name for name in optional if fold(name) not in map(fold, required)])
    except MissingColumnError as error:
        raise InputError(f"{error}{naming_advice(REQUIRED[required.index(error.column)])}") from error
    return (RawRow(f"{path}, line {row.line}", row) for row in rows)
