"""Where a list of edits is, and its rows in each format: CSV, JSON, JSON Lines, Parquet, Arrow or on the Hub."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from editval.benchmarks import arrow_files, hub
from editval.benchmarks.table_rows import COLUMNS, REQUIRED, RawRow, TableRow, named_rows, naming_advice
from editval.support.csvfile import MAX_MIB, MissingColumnError, read_table
from editval.support.errors import InputError
from editval.support.names import first_few, fold
from editval.support.textfiles import json_lines, parse_json, read_text

#: `datasets` and pandas write JSON Lines to files called .json.
_OBJECT_A_LINE = re.compile(r"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{")
_HAS_INSTRUCTION = re.compile(r'"instruction"\s*:\s*"')


@dataclass(frozen=True)
class Files:
    """What `--edits`, `--images`, `--columns` and `--encoding` say."""

    edits: str = ""
    images: Path | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None

    @property
    def name(self) -> str:
        return self.edits.removeprefix(hub.PREFIX) if hub.is_named(self.edits) else Path(self.edits).absolute().name

    @property
    def folder(self) -> Path | None:
        """That of the list, where a table's photos are until `--images` says otherwise."""
        path = arrow_files.with_split(self.edits)[0].absolute()
        return None if hub.is_named(self.edits) else path if path.is_dir() else path.parent

    @cached_property
    def text(self) -> str:
        """Kept, since a pipe can be read only once."""
        return read_text(Path(self.edits), MAX_MIB, self.encoding)

    @cached_property
    def is_table(self) -> bool:
        """Or else a nested list."""
        if self._format != "json" or self._json_rows(parse_json(self.text, self.edits, dict)) is not None:
            return True
        return bool(_HAS_INSTRUCTION.search(self.text))  # in a shape that `raw_rows` refuses

    def rows(self, own: Mapping[str, str] = {}, required: Sequence[str] = REQUIRED) -> Iterator[TableRow]:
        """`own` are a published list's names for the columns."""
        columns = {**own, **self.columns}
        return named_rows(self.raw_rows(columns), columns, self.edits, required)

    def raw_rows(self, columns: Mapping[str, str]) -> Iterable[RawRow]:
        """`columns` help to find a CSV file's header."""
        source = self.edits
        match self._format:
            case "arrow":
                shards = hub.split_files(source) if hub.is_named(source) else arrow_files.split_files(source)
                return arrow_files.rows(shards, source)
            case "csv":
                return self._csv_rows(columns)
            case "lines":
                return (RawRow(f"{source}, line {line}", row) for line, row in json_lines(self.text, source))
        if (rows := self._json_rows(parse_json(self.text, source))) is None:
            raise InputError(f"{source}: expected a list of rows, or an object from id to row, under one key at most")
        return rows

    def _json_rows(self, data: object, *, unwrap: bool = True) -> Iterable[RawRow] | None:
        """A list of rows or an object from id to row, maybe under a key, or any of the forms that pandas writes."""
        if isinstance(data, list):
            return (RawRow(f"{self.edits}, row {number}", row) for number, row in enumerate(data, start=1))
        if not (data and isinstance(data, dict)):
            return None
        first, lists = next(iter(data.values())), [value for value in data.values() if isinstance(value, list)]
        if isinstance(data.get("columns"), list) and isinstance(data.get("data"), list):
            names = list(map(str, data["columns"]))
            return self._json_rows(
                [dict(zip(names, r, strict=False)) if isinstance(r, list) else r for r in data["data"]]
            )
        if self._is_by_column(data):
            columns = {name: dict(enumerate(c)) if isinstance(c, list) else c for name, c in data.items()}
            keys = dict.fromkeys(key for column in columns.values() for key in column)
            rows = {key: {name: column.get(key) for name, column in columns.items()} for key in keys}
            is_numbered = all(str(key).isdigit() for key in keys)  # or else pandas' index holds the ids
            return self._json_rows(list(rows.values())) if is_numbered else self._keyed(rows)
        if len(tables := [rows for rows in lists if rows and isinstance(rows[0], dict)]) > 1:
            raise InputError(f"{self.edits} has several lists of rows, under {first_few(list(data))}; keep one")
        if tables:
            return self._json_rows(tables[0])
        # A row has its instruction as text, where a nested list's class has only an object for each photo.
        if isinstance(first, dict) and any(isinstance(cell, str) for cell in first.values()):
            return self._keyed(data)
        inner = [value for value in data.values() if isinstance(value, dict)]
        if unwrap and not inner and isinstance(first, str):  # JSON Lines of one row
            return self._json_rows([data])
        return self._json_rows(inner[0], unwrap=False) if unwrap and len(inner) == 1 else None

    def _keyed(self, rows: Mapping[Any, object]) -> Iterable[RawRow]:
        return (RawRow(f"{self.edits}, row {key!r}", row, key) for key, row in rows.items())

    def _is_by_column(self, data: dict[str, Any]) -> bool:
        """Its keys are the columns' names, and one of them has an instruction for each row."""
        names = {fold(name) for name in (self.columns.get("instruction", "instruction"), "prompt")}
        if not all(isinstance(column, dict | list) for column in data.values()):
            return False
        return any(
            (fold(name) in names or (isinstance(column, dict) and "0" in column))
            and any(isinstance(cell, str) for cell in (column.values() if isinstance(column, dict) else column))
            for name, column in data.items()
        )

    @cached_property
    def _format(self) -> str:
        suffix = Path(self.edits).suffix.lower()
        if hub.is_named(self.edits) or suffix in arrow_files.SUFFIXES or arrow_files.with_split(self.edits)[0].is_dir():
            return "arrow"
        if suffix in (".zip", ".tar", ".gz", ".tgz"):
            raise InputError(f"{self.edits} is an archive; unpack it first")
        if suffix in (".csv", ".tsv") or not (suffix.endswith(("json", "jsonl")) or re.match(r"\s*[{[]", self.text)):
            return "csv"
        if suffix in (".jsonl", ".ndjson"):
            return "json" if re.match(r"\s*\[", self.text) else "lines"
        return "lines" if _OBJECT_A_LINE.match(self.text) else "json"

    def _csv_rows(self, columns: Mapping[str, str]) -> Iterable[RawRow]:
        required = [columns.get(name, name) for name in REQUIRED]
        optional = [theirs for name in COLUMNS if fold(theirs := columns.get(name, name)) not in map(fold, required)]
        try:
            rows = read_table(Path(self.edits), required, optional, text=self.text)
        except MissingColumnError as error:
            raise InputError(f"{error}{naming_advice(REQUIRED[required.index(error.column)])}") from error
        return (RawRow(f"{self.edits}, line {row.line}", row) for row in rows)
