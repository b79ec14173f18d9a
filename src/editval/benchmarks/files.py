"""A list of edits from a file: a table, or EditVal's nested JSON."""

from pathlib import Path
from typing import Any

from editval.benchmarks import table_rows
from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.editval import official
from editval.benchmarks.table import table_benchmark
from editval.support.errors import InputError
from editval.support.names import fold
from editval.support.textfiles import read_json


def read_benchmark(path: Path, columns: table_rows.Columns | None = None) -> Benchmark:
    """A table's photos are beside it, until `--images` says otherwise."""
    mapping = table_rows.parse_columns(columns)
    raw = table_rows.file_rows(path, mapping)
    if raw is None:
        if not _is_table(read_json(path, table_rows.MAX_MIB, dict), mapping):
            if mapping:
                raise InputError(f"{path} is a nested edit list and not a table, so it takes no --columns")
            return official.read_benchmark(path)
        raw = table_rows.json_rows(read_json(path, table_rows.MAX_MIB), path)
    return table_benchmark(path.name, table_rows.named_rows(raw, mapping, str(path)), path.absolute().parent)


def _is_table(data: Any, columns: dict[str, str]) -> bool:
    """A row has its instruction as text, where a nested list's class has only an object for each photo."""
    if isinstance(data, list):
        return True
    first = next(iter(data.values()), None) if isinstance(data, dict) else None
    if not isinstance(first, dict):
        return False
    names = {fold(name) for name in (*table_rows.COLUMNS, *columns.values(), "prompt")}
    return any(isinstance(cell, str) and fold(name) in names for name, cell in first.items())
