"""The owner's decisions to count a rater or leave one out, whatever the rule says."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from editval.study.database import DATABASE_FILE, Database
from editval.support.errors import InputError
from editval.support.names import did_you_mean


def overrule(db: sqlite3.Connection, rater: int, counted: bool | None) -> None:
    """None goes back to the rule."""
    db.execute("UPDATE raters SET overruled = ? WHERE id = ?", (counted, rater))


def overrule_by_name(folder: Path, decisions: Sequence[tuple[str, bool | None]]) -> None:
    """All or none. A name that two raters have is given with its origin, as in `prolific:NAME`."""
    if not (folder / DATABASE_FILE).exists():
        raise InputError(f"{folder} has no raters yet")
    with Database(folder) as database, database.transaction() as db:
        raters = db.execute("SELECT id, origin, name FROM raters").fetchall()
        decided: dict[int, bool | None] = {}
        for asked, counted in decisions:
            found = [(rater, origin) for rater, origin, name in raters if asked in (name, f"{origin}:{name}")]
            if not found:
                hint = did_you_mean(asked, (name for _, _, name in raters)) if raters else "it has none yet"
                raise InputError(f"{folder} has no rater {asked!r}; {hint}")
            if len(found) > 1:
                choices = " or ".join(repr(f"{origin}:{asked}") for _, origin in found)
                raise InputError(f"several raters are called {asked!r}; give {choices}")
            if decided.setdefault(found[0][0], counted) != counted:
                raise InputError(f"{asked!r} is given two different decisions")
            overrule(db, found[0][0], counted)
