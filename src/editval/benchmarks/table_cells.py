"""One cell of a table of edits as text, or as the name of a picture's file."""

import base64
import math
import posixpath
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from editval.benchmarks.table_rows import TableRow
from editval.store import atomic
from editval.store.location import cache_dir
from editval.support.fingerprint import digest_bytes

MAX_TEXT = 10_000
_DATA_URL = re.compile(r"data:image/[\w.+-]+;base64,")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]")
_INVISIBLE = str.maketrans("", "", "\ufeff\u200b")


class Picture(NamedTuple):
    #: Under the photos' folder, or absolute. "" for an empty cell.
    path: str
    #: The file's name or path, as the table has it.
    name: str


def text_cell(row: TableRow, column: str, longest: int = MAX_TEXT) -> str:
    """On one line, and "" for an empty or absent cell."""
    value = row.cells.get(column)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():  # pandas makes floats of a column of ids with a gap
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise row.error(column, f"expected text, found {value!r:.40}")
    if len(text := str(value)) > longest:
        raise row.error(column, f"{text[:30]!r}… is over the limit of {longest:,} characters")
    if _CONTROL.search(text):
        raise row.error(column, f"{text[:60]!r} has a control character in it")
    return " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())


def filled_cell(row: TableRow, column: str, longest: int = MAX_TEXT) -> str:
    if not (text := text_cell(row, column, longest)):
        raise row.error(column, "the cell is empty")
    return text


def embedded_folder() -> Path:
    return cache_dir() / "pictures"


def picture_cell(row: TableRow, column: str) -> Picture:
    """An embedded picture is put in the cache, and its path is absolute."""
    value, name = row.cells.get(column), ""
    if isinstance(value, Mapping) and value.keys() & {"bytes", "path"}:  # as the Hub's data sets store an image
        name = str(value.get("path") or "")
        value = value.get("bytes") or name
    if isinstance(value, str) and (prefix := _DATA_URL.match(value)):
        try:
            value = base64.b64decode(value[prefix.end() :])
        except ValueError as error:
            raise row.error(column, f"the embedded picture is not valid base64: {error}") from error
    if isinstance(value, bytes):
        if not value:
            return Picture("", "")
        path = _cached(value)
        return Picture(str(path), name.replace("\\", "/").rpartition("/")[2] or path.stem[:12])
    text = text_cell(row._replace(cells={column: value}), column)
    if re.match(r"\w{2,}://", text):
        raise row.error(column, "an address is not fetched; download the picture and give its path")
    if text and isinstance(value, str):  # a file's name keeps its double spaces
        text = posixpath.normpath(value.translate(_INVISIBLE).strip().replace("\\", "/"))
    return Picture(text, text)


def _cached(picture: bytes) -> Path:
    # The suffix is for programs that go by it. editval reads every picture by its content.
    path = embedded_folder() / (digest_bytes(picture) + (".jpg" if picture.startswith(b"\xff\xd8") else ".png"))
    if not path.is_file() or path.stat().st_size != len(picture):
        atomic.write_bytes(path, picture)
    return path
