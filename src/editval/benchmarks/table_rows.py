"""The rows of a table of edits, under editval's names for the columns, and their cells as text or as pictures."""

import base64
import json
import math
import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from editval.store import atomic
from editval.store.location import cache_dir
from editval.support.errors import InputError
from editval.support.fingerprint import digest_bytes
from editval.support.names import did_you_mean, fold, resolve

MAX_ROWS = 200_000
MAX_TEXT = 10_000
MAX_INPUTS = 32
REQUIRED = ("image", "instruction")
MORE_IMAGES = tuple(f"image{number}" for number in range(2, MAX_INPUTS + 1))
COLUMNS = (
    *REQUIRED,
    *("id", "category", "output", "previous", "source_caption", "target_caption", "reference", "mask"),
    *("class", "edit_type", "from", "to", *MORE_IMAGES),
)
_DATA_URL = re.compile(r"data:image/[\w.+-]+;base64,")
#: As JSON, Python or NumPy writes one into a CSV cell.
_LIST_AS_TEXT = re.compile(r"""\[\s*(['"].*)?\]""", re.DOTALL)
_ESCAPED = re.compile(r"(?<!\\)(\\u[\da-f]{4})+")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]")
_INVISIBLE = str.maketrans("", "", "\ufeff\u200b")

#: Our name for a column, to the table's own: `{"instruction": "prompt"}`, or as text, `instruction=prompt,id=key`.
Columns = Mapping[str, str] | str | Iterable[str]


class RawRow(NamedTuple):
    #: As in "edits.csv, line 4".
    place: str
    #: Under the table's own names. In a damaged table it may be anything.
    cells: Any
    #: Its key in an object from id to row.
    key: str | None = None


class Picture(NamedTuple):
    #: Under the photos' folder, or absolute.
    path: str
    #: The file's name or path, as the table has it.
    name: str
    #: As in "edits.csv, line 4, column 'mask'".
    place: str


class TableRow(NamedTuple):
    place: str
    cells: Mapping[str, Any]
    #: The table's own name for each column, where it differs.
    columns: Mapping[str, str]
    #: The columns that mean nothing to editval.
    others: Mapping[str, str]
    #: What a published benchmark adds: its own name for the photo, and the subsets that the edit is in.
    photo_name: str = ""
    tags: tuple[str, ...] = ()

    def but(self, **cells: Any) -> "TableRow":
        return self._replace(cells={**self.cells, **cells})

    def at(self, column: str) -> str:
        return f"{self.place}, column {self.columns.get(column, column)!r}"

    def error(self, column: str, problem: str) -> InputError:
        return InputError(f"{self.at(column)}: {problem}")

    def text(self, column: str, longest: int = MAX_TEXT) -> str:
        """On one line, and "" for an empty or absent cell."""
        value = self.cells.get(column)
        if isinstance(value, bool) or not isinstance(value, str | int | float | None):
            raise self.error(column, f"expected text, found {value!r:.40}")
        if len(text := as_text(value)) > longest:
            raise self.error(column, f"{text[:30]!r}… is over the limit of {longest:,} characters")
        if _CONTROL.search(text):
            raise self.error(column, f"{text[:60]!r} has a control character in it")
        return " ".join(text.split())

    def filled(self, column: str) -> str:
        if not (text := self.text(column)):
            raise self.error(column, "the cell is empty")
        return text

    def one_of(self, column: str, valid: Iterable[str], what: str = "") -> str:
        return resolve(self.filled(column), valid, what or column, self.at(column))

    def pictures(self, column: str) -> list[Picture]:
        """None for an empty cell, and several for a list. An embedded picture is put in the cache."""
        value = self.cells.get(column)
        value = value.as_py() if hasattr(value, "as_py") else value  # type: ignore[union-attr]
        if isinstance(value, str) and _LIST_AS_TEXT.fullmatch(value):
            value = _ESCAPED.sub(lambda found: json.loads(f'"{found[0]}"'), value)
            value = [name for _, name in re.findall(r"""(['"])(.*?)\1""", value)]
        found = (self._picture(column, item) for item in (value if isinstance(value, list) else [value]))
        return [Picture(path, name, self.at(column)) for path, name in found if path]

    def _picture(self, column: str, value: object) -> tuple[str, str]:
        name = ""
        if isinstance(value, Mapping) and value.keys() & {"bytes", "path"}:  # as the Hub's data sets store an image
            name = str(value.get("path") or "")
            value = value.get("bytes") or name
        if isinstance(value, str) and (prefix := _DATA_URL.match(value)):
            try:
                value = base64.b64decode(value[prefix.end() :])
            except ValueError as error:
                raise self.error(column, f"the embedded picture is not valid base64: {error}") from error
        if value and isinstance(value, bytes):
            path = _cached(value)
            return str(path), name.replace("\\", "/").rpartition("/")[2] or path.stem[:12]
        text = "" if value in (None, b"") else self.but(**{column: value}).text(column)
        if re.match(r"\w{2,}://", text):
            raise self.error(column, "an address is not fetched; download the picture and give its path")
        if text and isinstance(value, str):  # a file's name keeps its double spaces
            text = posixpath.normpath(value.translate(_INVISIBLE).strip().replace("\\", "/"))
        return text, text


def embedded_folder() -> Path:
    return cache_dir() / "pictures"


def _cached(picture: bytes) -> Path:
    # The suffix is for programs that go by it. editval reads every picture by its content.
    path = embedded_folder() / (digest_bytes(picture) + (".jpg" if picture.startswith(b"\xff\xd8") else ".png"))
    if not path.is_file() or path.stat().st_size != len(picture):
        atomic.write_bytes(path, picture)
    return path


def as_text(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():  # pandas makes floats of a column of ids with a gap
        value = int(value)
    text = json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list | dict) else str(value)
    return unicodedata.normalize("NFC", text).translate(_INVISIBLE)


def _other_cells(cells: Iterable[tuple[str, object]]) -> Iterator[tuple[str, str]]:
    """As text. Pictures and very long texts are left out, since every row of a run repeats these."""
    for name, value in cells:
        if not hasattr(value, "as_py") and len(text := as_text(value)) <= MAX_TEXT and not _DATA_URL.match(text):
            yield _CONTROL.sub(" ", name).strip(), _CONTROL.sub(" ", text).strip()


def parse_columns(columns: Columns | None) -> dict[str, str]:
    if isinstance(columns, Mapping):
        pairs = list(columns.items())
    else:
        texts = [columns] if isinstance(columns, str) else columns or ()
        items = [item.partition("=") for text in texts for item in text.split(",") if item.strip()]
        pairs = [(ours.strip(), theirs.strip()) for ours, _, theirs in items]
    usage = "--columns takes OURS=YOURS, as in instruction=prompt"
    parsed: dict[str, str] = {}
    for ours, theirs in pairs:
        if not fold(theirs):
            raise InputError(f"{usage}, and {ours!r} has no second name")
        if parsed.setdefault(name := resolve(ours, COLUMNS, "column", usage), theirs) != theirs:
            raise InputError(f"--columns gives {name} twice")
    return parsed


def named_rows(
    raw: Iterable[RawRow], columns: Mapping[str, str], origin: str, required: Sequence[str] = REQUIRED
) -> Iterator[TableRow]:
    """Columns are found up to case and punctuation. One that `columns` gives another meaning loses its own."""
    taken = {fold(theirs) for theirs in columns.values()}
    wanted = {ours: fold(ours) for ours in COLUMNS if fold(ours) not in taken}
    wanted |= {ours: fold(theirs) for ours, theirs in columns.items()}
    meaningful = {"", *(theirs for ours, theirs in wanted.items() if ours in (*COLUMNS, "original"))}
    folded, seen = cache(fold), dict[str, str]()
    for number, (place, row, key) in enumerate(raw, start=1):
        if number > MAX_ROWS:
            raise InputError(f"{origin} is over the limit of {MAX_ROWS:,} rows")
        if not isinstance(row, Mapping):
            raise InputError(f"{place}: expected an object with {' and '.join(REQUIRED)}, found {row!r:.40}")
        seen |= (given := {folded(name): name for name in row})
        cells = {ours: row[given[theirs]] for ours, theirs in wanted.items() if theirs in given}
        if key is not None and cells.get("id") is None:
            cells["id"] = key
        for ours in required:
            if ours not in cells and not (ours == "image" and "previous" in cells):
                has = ", ".join(repr(name[:40]) for name in list(row)[:20]) or "none"
                advice = naming_advice(ours) + ("" if columns else ", or give --benchmark if it is a published list")
                raise InputError(f"{place} has no column {columns.get(ours, ours)!r}; it has {has}{advice}")
        if required and all(isinstance(c := cells.get(n), str) and fold(c[:200]) == wanted[n] for n in required):
            continue  # the header of a second file, in a table that was made by joining them
        others = _other_cells(cell for cell in row.items() if folded(cell[0]) not in meaningful)
        yield TableRow(place, cells, columns, dict(others))
    for ours, theirs in columns.items():
        if seen and ours in COLUMNS and fold(theirs) not in seen:
            raise InputError(f"{origin} has no column {theirs!r}; {did_you_mean(theirs, seen.values())}")


def naming_advice(ours: str) -> str:
    """The end of a message about a column that is not there."""
    return f". Name the column that has the {ours} with --columns {ours}=NAME" if ours in COLUMNS else ""
