"""Reading text and JSON files as editors on any system save them."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import charset_normalizer

from editval.support.errors import InputError

MAX_DEPTH = 32
# Among all encodings, a short Windows-1252 file is often taken for another. Chinese is read as GB2312, the everyday
# part of GBK, since the rest of GBK also matches Western text such as "it’s".
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "gb2312"]
_STRING_OR_BRACKET = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|[\[\]{}]', re.DOTALL)


def read_text(path: Path, max_mib: int) -> str:
    """Unicode with or without a byte order mark, Windows-1252 or simplified Chinese."""
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > max_mib * 2**20
            data = b"" if too_large else file.read(max_mib * 2**20 + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if too_large or len(data) > max_mib * 2**20:
        raise InputError(f"{path} is over the limit of {max_mib} MiB")
    matches = charset_normalizer.from_bytes(data, threshold=1, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    match = min(matches, key=lambda found: found.encoding != "utf_8", default=None)  # UTF-8, or else the likeliest
    if match is None or "\0" in str(match):
        raise InputError(f"{path} is not a text file; save it as UTF-8")
    return str(match).lstrip("\ufeff").rstrip("\x1a")


def read_json(path: Path, max_mib: int, pairs: Callable[[list[tuple[str, Any]]], Any] | None = None) -> Any:
    """Parse a JSON file. A key given twice is an error, unless `pairs` takes charge of objects."""
    return _parse(read_text(path, max_mib), path, pairs or _unique_keys, first_line=1)


def read_json_lines(path: Path, max_mib: int) -> Iterator[tuple[int, Any]]:
    """Each line's number and value, without the blank lines."""
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(path, max_mib)), start=1):
        if line := line.strip().lstrip("\ufeff"):
            yield number, _parse(line, path, _unique_keys, first_line=number)


def _parse(text: str, path: Path, pairs: Callable[[list[tuple[str, Any]]], Any], first_line: int) -> Any:
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        first = text[token.start()]
        depth += (first in "[{") - (first in "]}")
        if depth > MAX_DEPTH:
            raise InputError(f"{path} is nested more than {MAX_DEPTH} levels deep")
    try:
        return json.loads(text, object_pairs_hook=pairs)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        problem = f"{place}: {error.msg}" if text.strip() else "the file is empty"
        raise InputError(f"{path} is not valid JSON: {problem}") from error
    except ValueError as error:
        raise InputError(f"{path}{f', line {first_line}' if first_line > 1 else ''}: {error}") from error


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise ValueError(f"the key {key!r} is given twice")
        result[key] = value
    return result
