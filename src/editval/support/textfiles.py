"""Reading text and JSON files as editors on any system save them."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import charset_normalizer

from editval.support.errors import InputError
from editval.support.events import log

MAX_DEPTH = 32
WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
# Among all encodings, a short Windows-1252 file is often taken for another. Chinese is read as GB2312, the everyday
# part of GBK, since the rest of GBK also matches Western text such as "it’s".
_LEGACY = {"cp1252": "cp1252 (Windows-1252, Western European)", "gb2312": "gb2312 (simplified Chinese)"}
#: Almost any bytes pass for these, but only they have zero bytes.
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_ADVICE = "Save it as UTF-8, or name a table's encoding, as in --encoding cp1251"
_STRING_OR_BRACKET = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|[\[\]{}]', re.DOTALL)


def read_text(path: Path, max_mib: int, encoding: str | None = None) -> str:
    """Without an `encoding`: Unicode, or else Windows-1252 or simplified Chinese, with a warning."""
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > max_mib * 2**20
            data = b"" if too_large else file.read(max_mib * 2**20 + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if too_large or len(data) > max_mib * 2**20:
        raise InputError(f"{path} is over the limit of {max_mib} MiB")
    try:
        text = data.decode(read_as := encoding or _likeliest_encoding(data))
    except LookupError as error:
        raise InputError(f"unknown encoding {encoding!r}; give a name such as cp1251, cp1250 or shift_jis") from error
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        advice = "A workbook must be saved as CSV first" if path.suffix.lower() in WORKBOOKS else _ADVICE
        raise InputError(f"{path} is not a text file in {encoding or 'a known encoding'}. {advice}")
    if not encoding and read_as in _LEGACY:
        log.warning(f"{path} is not Unicode, and was read as {_LEGACY[read_as]}. Its text may be garbled. {_ADVICE}")
    return text.lstrip("\ufeff").rstrip("\x1a")


def _likeliest_encoding(data: bytes) -> str:
    possible = _WIDE if b"\0" in data else ["utf_8", *_LEGACY]
    matches = charset_normalizer.from_bytes(data, threshold=1, cp_isolation=possible, preemptive_behaviour=False)
    return min((match.encoding for match in matches), key=lambda name: name != "utf_8", default="utf_8")


def read_json(path: Path, max_mib: int) -> Any:
    return parse_json(read_text(path, max_mib), str(path))


def json_lines(text: str, origin: str) -> Iterator[tuple[int, Any]]:
    """Each line's number and value, without the blank lines."""
    for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1):
        if line := line.strip().lstrip("\ufeff"):
            yield number, parse_json(line, origin, first_line=number)


def parse_json(
    text: str, path: str, pairs: Callable[[list[tuple[str, Any]]], Any] | None = None, first_line: int = 1
) -> Any:
    """A key given twice is an error, unless `pairs` takes charge of objects."""
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        first = text[token.start()]
        depth += (first in "[{") - (first in "]}")
        if depth > MAX_DEPTH:
            raise InputError(f"{path} is nested more than {MAX_DEPTH} levels deep")
    try:
        return json.loads(text, object_pairs_hook=pairs or _unique_keys)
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
