"""The columns of the qualitative grid: a method each, or a setting of a sweep."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from editval.model.records import ScoreRow
from editval.pages.charts import is_sweep
from editval.pages.gallery import gallery_id
from editval.pages.paragraph import listed
from editval.stats.boards import Board, Entry
from editval.stats.notes import some
from editval.stats.settings import settings_of
from editval.support.errors import InputError

MAX_COLUMNS = 24
_CROWDED = 8


class GridColumn(NamedTuple):
    method: str
    #: "" for a whole method.
    setting: str
    board: Board
    #: One row for each edit, by its gallery id.
    rows: dict[str, ScoreRow]
    #: Whether some edit has more outputs than the one that is shown.
    first_of_several: bool

    @property
    def title(self) -> str:
        return f"{self.method}@{self.setting}" if self.setting else self.method


def choose_columns(boards: Sequence[Board], *, controls: Collection[str]) -> tuple[list[GridColumn], list[str]]:
    """In leaderboard order, with a column for each setting of a sweep where they fit. Also who is left out."""
    entries = [(board, entry) for board in boards for entry in _in_order(board)]
    editors = [
        (board, entry) for board, entry in entries if entry.name in controls or not entry.method.control
    ] or entries
    drawable = [(board, entry) for board, entry in editors if not entry.result.submitted]
    if not drawable:
        raise InputError("a submission holds no pictures, so the grid needs a run; --chart draws submissions too")
    notes = []
    if submitted := [entry.name for _, entry in editors if entry.result.submitted]:
        notes.append(f"Not shown, for lack of pictures: {listed(submitted)} (submitted).")
    columns = [column for board, entry in drawable for column in _columns_of(board, entry, by_setting=True)]
    if len(columns) > MAX_COLUMNS:
        columns = [column for board, entry in drawable for column in _columns_of(board, entry, by_setting=False)]
    return columns, notes


def fitting(columns: list[GridColumn], edits: Sequence[str]) -> tuple[list[GridColumn], list[str]]:
    """A crowded grid loses the columns that are empty in these rows, and then the last ones. The notes say so."""
    notes = []
    filled = [column for column in columns if any(key in column.rows and column.rows[key].sha256 for key in edits)]
    if len(columns) > _CROWDED and 0 < len(filled) < len(columns):
        empty = [column.title for column in columns if all(column is not other for other in filled)]
        notes.append(f"Not shown, for having no output for these edits: {some(empty)}.")
        columns = filled
    if len(columns) > MAX_COLUMNS:
        notes.append(f"Only the first {MAX_COLUMNS} of {len(columns)} methods on the leaderboard are shown.")
    return columns[:MAX_COLUMNS], notes


def _in_order(board: Board) -> list[Entry]:
    """The settings of a sweep stand together and in their own order, at the place of the best of them."""
    places = {name: place for place, name in enumerate(board.figures.methods)}
    best: dict[str, int] = {}
    for entry in sorted(board.entries, key=lambda entry: places[entry.name]):
        best.setdefault(entry.sweep or entry.name, places[entry.name])
    return sorted(board.entries, key=lambda entry: best[entry.sweep or entry.name])


def _columns_of(board: Board, entry: Entry, *, by_setting: bool) -> list[GridColumn]:
    benchmark = board.manifest.benchmark
    keys = {record.id: gallery_id(record, benchmark) for record in benchmark.edits}
    own = [row for row in board.rows if row.method == entry.name]
    settings = settings_of(row.variant for row in own)
    method = entry.sweep or entry.name
    if not (by_setting and is_sweep(entry) and entry.setting is None):
        settings = {entry.setting or "": [variant for variants in settings.values() for variant in variants]}
    columns = []
    for setting, variants in settings.items():
        order = {variant: place for place, variant in enumerate(variants)}
        rows = sorted((row for row in own if row.variant in order), key=lambda row: -order[row.variant])
        first = {keys[row.id]: row for row in rows}
        columns.append(GridColumn(method, setting, board, first, len(first) < len(rows)))
    return columns
