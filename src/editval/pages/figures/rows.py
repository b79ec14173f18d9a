"""The rows of the qualitative grid, and the sentence of its caption that says how they were chosen."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import pvariance
from typing import NamedTuple

from editval.model.records import FAILURES
from editval.pages.figures.columns import GridColumn
from editval.stats.measures import reader
from editval.support.errors import InputError
from editval.support.fingerprint import digest_json
from editval.support.names import counted, did_you_mean

MAX_ROWS = 40


@dataclass(frozen=True)
class RowChoice:
    """The edits with these `ids`, or else `count` of them: a seeded sample, or those where the methods `disagree`."""

    ids: Sequence[str]
    count: int
    seed: int
    disagree: bool


class Shown(NamedTuple):
    """One edit, of whichever board."""

    id: str
    instruction: str
    source: str


def choose_rows(edits: dict[str, Shown], columns: Sequence[GridColumn], choice: RowChoice) -> tuple[list[str], str]:
    """Their gallery ids, and the sentence that says how they were chosen."""
    if choice.ids:
        chosen = list(dict.fromkeys(key for text in choice.ids for key in _with_id(text, edits)))
        if len(chosen) > MAX_ROWS:
            raise InputError(f"a grid has {MAX_ROWS} rows at most, not {len(chosen)}")
        return chosen, f"The {'edit was' if len(chosen) == 1 else 'edits were'} chosen by hand, not at random."
    # An edit that a method failed to make stays in the draw. One that it was never given does not.
    runs = {key: sum(key in column.rows for column in columns) for key in edits}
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
    else:
        chosen, how = pool[: choice.count], f"The rows are a random sample (seed {choice.seed}) of the {among}."
    reasons = ["no method has an output for"] * (len(made) < len(edits))
    reasons += ["fewer of the methods were scored on"] * (len(pool) < len(made))
    if reasons:
        how += f" That leaves out the {len(edits) - len(pool)} that {' or that '.join(reasons)}."
    return chosen, how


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
