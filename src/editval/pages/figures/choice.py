"""The grid's columns and rows, and the sentences of its caption that say how they were chosen."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import pvariance
from typing import NamedTuple

from editval.model.records import FAILURES, ScoreRow
from editval.pages.charts import is_sweep
from editval.pages.gallery import gallery_id
from editval.pages.table import listed
from editval.stats.boards import Board, Entry
from editval.stats.measures import reader
from editval.stats.notes import some
from editval.support.errors import InputError
from editval.support.fingerprint import digest_json
from editval.support.names import counted, did_you_mean

MAX_COLUMNS = 24
_CROWDED = 8
MAX_ROWS = 40
#: In the order of `Pair.outcomes`.
OUTCOMES = {
    "won": "{} beats {}",
    "tied": "{} ties with {}",
    "lost": "{} loses to {}",
    "both-fail": "{} and {} both fail",
}


class GridColumn(NamedTuple):
    method: str
    #: "" for a whole method.
    setting: str
    board: Board
    #: Its name on that board.
    entry: str
    #: One row for each edit, by its gallery id.
    rows: dict[str, ScoreRow]
    #: Whether some edit has more outputs than the one that is shown.
    first_of_several: bool

    @property
    def title(self) -> str:
        return f"{self.method}@{self.setting}" if self.setting else self.method


def choose_columns(
    boards: Sequence[Board], *, controls: Collection[str], by_setting: bool
) -> tuple[list[GridColumn], list[str]]:
    """In leaderboard order, with a column for each setting of a sweep where they fit. Also who is left out."""
    entries = [(board, entry) for board in boards for entry in _in_order(board)]
    editors = [(board, e) for board, e in entries if e.name in controls or not e.method.control] or entries
    drawable = [(board, entry) for board, entry in editors if not entry.result.submitted]
    if not drawable:
        raise InputError("a submission holds no pictures, so the grid needs a run; --chart draws submissions too")
    notes = []
    if submitted := [entry.name for _, entry in editors if entry.result.submitted]:
        notes.append(f"Not shown, for lack of pictures: {listed(submitted)} (submitted).")
    columns = [column for board, entry in drawable for column in _columns_of(board, entry, by_setting=by_setting)]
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
    if board.fixed_order:
        return board.entries
    places = {name: place for place, name in enumerate(board.figures.methods)}
    best: dict[str, int] = {}
    for entry in sorted(board.entries, key=lambda entry: places[entry.name]):
        best.setdefault(entry.sweep or entry.name, places[entry.name])
    return sorted(board.entries, key=lambda entry: best[entry.sweep or entry.name])


def _columns_of(board: Board, entry: Entry, *, by_setting: bool) -> list[GridColumn]:
    benchmark = board.manifest.benchmark
    keys = {record.id: gallery_id(record, benchmark) for record in benchmark.edits}
    own = [row for row in board.rows if row.method == entry.name]
    settings = entry.settings
    method = entry.sweep or entry.name
    if not (by_setting and is_sweep(entry) and entry.setting is None):
        settings = {entry.setting or "": [variant for variants in settings.values() for variant in variants]}
    columns = []
    for setting, variants in settings.items():
        order = {variant: place for place, variant in enumerate(variants)}
        rows = sorted((row for row in own if row.variant in order), key=lambda row: -order[row.variant])
        first = {keys[row.id]: row for row in rows}
        columns.append(GridColumn(method, setting, board, entry.name, first, len(first) < len(rows)))
    return columns


@dataclass(frozen=True)
class RowChoice:
    """The edits with these `ids`, or else `count` of them: a seeded sample, or those where the methods `disagree`."""

    ids: Sequence[str]
    count: int
    seed: int
    disagree: bool
    #: One of `OUTCOMES`: the edits that ended so for the first of two methods.
    outcome: str | None
    #: The column that the categories come from. A sample then takes them in turn.
    by: str | None


class Shown(NamedTuple):
    """One edit, of whichever board."""

    id: str
    instruction: str
    category: str
    #: The digests of its input pictures, and the gallery id of the turn before it.
    inputs: list[str]
    previous: str | None


def edits_of(boards: Sequence[Board]) -> dict[str, Shown]:
    """By gallery id."""
    edits = {}
    for listed_in in (board.manifest.benchmark for board in boards):
        keys = {edit.id: gallery_id(edit, listed_in) for edit in listed_in.edits}
        for edit in listed_in.edits:
            inputs = [listed_in.photos[picture].sha256 for picture in (edit.image_id, *edit.more_images)]
            edits[keys[edit.id]] = Shown(edit.id, edit.instruction, edit.category, inputs, keys.get(edit.previous))
    return edits


def choose_rows(edits: dict[str, Shown], columns: Sequence[GridColumn], choice: RowChoice) -> tuple[list[str], str]:
    """Their gallery ids, and the sentence that says how they were chosen."""
    if choice.ids:
        chosen = list(dict.fromkeys(key for text in choice.ids for key in _with_id(text, edits)))
        if len(chosen) > MAX_ROWS:
            raise InputError(f"a grid has {MAX_ROWS} rows at most, not {len(chosen)}")
        return chosen, f"The {'edit was' if len(chosen) == 1 else 'edits were'} chosen by hand, not at random."
    if choice.outcome:
        return _head_to_head(edits, columns, choice.outcome, choice.count)
    # An edit that a method failed to make stays in the draw. One that it was never given does not.
    runs = Counter(key for column in columns for key in _given(column))
    made = [key for key in edits if any(c.rows[key].sha256 for c in columns if key in c.rows)]
    if not made:
        raise InputError("no method has a picture of an output to show")
    most = max(runs[key] for key in made)
    pool = [key for key in made if runs[key] == most]
    pool.sort(key=lambda key: digest_json([choice.seed, edits[key].id]))
    among = counted(len(pool), "edit")
    if choice.disagree:
        chosen, how = _disagreements(pool, columns, choice, among)
    elif len(pool) <= choice.count:
        chosen, how = [key for key in edits if key in pool], f"The rows are all of the {among}."
    elif choice.by:
        groups = [[key for key in pool if edits[key].category == name] for name in columns[0].board.figures.types]
        drawn = [key for turn in zip_longest(*groups) for key in turn if key][: choice.count]
        chosen = [key for group in groups for key in group if key in drawn]
        how = f"The rows are a random sample (seed {choice.seed}) of the {among}, from each {choice.by} in turn."
    else:
        chosen, how = pool[: choice.count], f"The rows are a random sample (seed {choice.seed}) of the {among}."
    reasons = ["no method has an output for"] * (len(made) < len(edits))
    reasons += ["fewer of the methods were scored on"] * (len(pool) < len(made))
    if reasons:
        how += f" That leaves out the {len(edits) - len(pool)} that {' or that '.join(reasons)}."
    return chosen, how


def _given(column: GridColumn) -> list[str]:
    """Where methods were run on different parts of a list, the edits that its group is ranked on."""
    figures = column.board.figures
    shared = figures.groups[figures.methods[column.entry].group].shared
    ids = set(shared.edits) if shared else None
    return [key for key, row in column.rows.items() if ids is None or row.id in ids]


def _head_to_head(
    edits: dict[str, Shown], columns: Sequence[GridColumn], outcome: str, count: int
) -> tuple[list[str], str]:
    board, names = columns[0].board, [column.entry for column in columns]
    if len(columns) != 2 or columns[1].board is not board:
        raise InputError(
            "--head-to-head needs two methods that are ranked together, as in --method ours --method theirs"
        )
    measure = board.figures.measures[board.figures.measure]
    (pair,) = board.compare(names, measure.name).pairs
    ids, words = dict(zip(OUTCOMES, pair.outcomes(), strict=True))[outcome], OUTCOMES[outcome].format(*names)
    tally = f"{names[0]} wins {pair.wins}, ties {pair.ties} and loses {pair.losses}"
    if not ids:
        raise InputError(f"there is no edit on which {words} in “{measure.title}”: {tally}")
    keys = {edits[key].id: key for key in columns[0].rows}
    chosen = [keys[edit] for edit in ids[:count]]
    order = ", largest gap first" * (outcome in ("won", "lost"))
    return chosen, (
        f"The rows are not typical: they are {len(chosen)} of the {counted(len(ids), 'edit')} on which {words} in "
        f"“{measure.title}”{order}. In all, {tally}."
    )


def _disagreements(
    pool: list[str], columns: Sequence[GridColumn], choice: RowChoice, among: str
) -> tuple[list[str], str]:
    """By the variance of the measure that ranks, among the outputs that exist."""
    board = columns[0].board
    if any(column.board is not board for column in columns):
        raise InputError("--disagree needs runs that can be ranked together: of one list, with one protocol and judge")
    measure = board.figures.measures[board.figures.measure]
    read = reader(measure)

    def spread(key: str) -> float:
        rows = [column.rows[key] for column in columns if key in column.rows]
        values = [float(v) for row in rows if row.status not in FAILURES and (v := read(row)) is not None]
        return pvariance(values) if values else 0

    differing = sorted(filter(spread, pool), key=spread, reverse=True)
    if not differing:
        raise InputError(f"the methods' outputs differ in “{measure.title}” on no edit; leave out --disagree")
    chosen = differing[: choice.count]
    return chosen, (
        f"The rows are not typical: they are the {len(chosen)} of the {among} on which the methods' outputs "
        f"disagree most in “{measure.title}”, with ties drawn at random (seed {choice.seed})."
    )


def _with_id(text: str, edits: dict[str, Shown]) -> list[str]:
    """An edit's own id, or the one in its gallery link. Ids may be joined with commas."""
    by_id = {edit.id: key for key, edit in reversed(edits.items())} | {key: key for key in edits}
    parts = [text] if text in by_id else [part.strip() for part in text.split(",")]
    for part in parts:
        if part not in by_id:
            raise InputError(f"no edit has the id {part!r}; {did_you_mean(part, (e.id for e in edits.values()))}")
    return [by_id[part] for part in parts]
