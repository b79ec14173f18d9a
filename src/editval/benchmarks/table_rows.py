"""The rows of a table of edits, under editval's names for the columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from editval.support.errors import InputError
from editval.support.names import did_you_mean, fold, resolve

REQUIRED = ("image", "instruction")
COLUMNS = (
    *REQUIRED,
    *("id", "category", "output", "source_caption", "target_caption", "reference", "mask"),
    *("class", "edit_type", "from", "to"),
)
MAX_ROWS = 200_000

#: Our name for a column, to the table's own: `{"instruction": "prompt"}`, or as text, `instruction=prompt,id=key`.
Columns = Mapping[str, str] | str | Iterable[str]


class RawRow(NamedTuple):
    #: As in "edits.csv, line 4".
    place: str
    #: Under the table's own names. In a damaged table it may be anything.
    cells: Any
    #: Its key in an object from id to row.
    key: str | None = None


class TableRow(NamedTuple):
    place: str
    cells: dict[str, Any]
    #: The table's own name for each column, where it differs.
    columns: Mapping[str, str]
    #: What a published benchmark adds: its own name for the photo, and the subsets that the edit is in.
    photo_name: str = ""
    tags: tuple[str, ...] = ()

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


def named_rows(
    raw: Iterable[RawRow], columns: Mapping[str, str], origin: str, required: Sequence[str] = REQUIRED
) -> Iterator[TableRow]:
    """Columns are found up to case and punctuation. One that `columns` gives another meaning loses its own."""
    taken = {fold(theirs) for theirs in columns.values()}
    wanted = {ours: fold(ours) for ours in COLUMNS if fold(ours) not in taken}
    wanted |= {ours: fold(theirs) for ours, theirs in columns.items()}
    folded: dict[str, str] = {}
    for number, (place, row, key) in enumerate(raw, start=1):
        if number > MAX_ROWS:
            raise InputError(f"{origin} is over the limit of {MAX_ROWS:,} rows")
        if not isinstance(row, Mapping):
            raise InputError(f"{place}: expected an object with {' and '.join(REQUIRED)}, found {row!r:.40}")
        folded |= {name: fold(name) for name in row if name not in folded}
        given = {folded[name]: name for name in row}
        cells = {ours: row[given[theirs]] for ours, theirs in wanted.items() if theirs in given}
        if key is not None and cells.get("id") is None:
            cells["id"] = key
        for ours in required:
            if ours not in cells:
                has = ", ".join(repr(name[:40]) for name in list(row)[:20]) or "none"
                advice = naming_advice(ours) + ("" if columns else ", or give --benchmark if it is a published list")
                raise InputError(f"{place} has no column {columns.get(ours, ours)!r}; it has {has}{advice}")
        yield TableRow(place, cells, columns)
    for theirs in columns.values():
        if folded and fold(theirs) not in folded.values():
            raise InputError(f"{origin} has no column {theirs!r}; {did_you_mean(theirs, folded)}")


def naming_advice(ours: str) -> str:
    """The end of a message about a column that is not there."""
    return f". Name the column that has the {ours} with --columns {ours}=NAME" if ours in COLUMNS else ""
