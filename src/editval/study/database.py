"""ratings.sqlite: the raters, their answers, and the site's options and the secrets of its links."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

from editval.model.human import Answers
from editval.support.errors import EditValError, InputError
from editval.support.names import did_you_mean

DATABASE_FILE = "ratings.sqlite"

SCHEMA_VERSION = 3
OVERRULE = "UPDATE raters SET overruled = ? WHERE id = ?"

_SETTINGS = "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)"
_ASSIGNMENTS = """CREATE TABLE assignments (
    id INTEGER PRIMARY KEY,
    ticket TEXT,                        -- random on the site, the AssignmentId in a results file
    rater INTEGER NOT NULL REFERENCES raters,
    item TEXT NOT NULL,
    shown_at REAL,
    answers TEXT,                       -- a JSON list, null until it is rated
    seconds REAL,
    lapsed INTEGER NOT NULL DEFAULT 0,  -- the rater has moved on, though a late answer is still taken
    UNIQUE (rater, item))"""
_NEW_FILE = (
    "CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE raters (
        id INTEGER PRIMARY KEY,
        origin TEXT NOT NULL,           -- link, invited, prolific or crowd
        name TEXT NOT NULL,
        secret TEXT UNIQUE,             -- in the rater's own address
        prolific_study TEXT,
        prolific_session TEXT,
        finished INTEGER NOT NULL DEFAULT 0,
        overruled INTEGER,              -- the owner's decision: 1 to count them, 0 to leave them out
        UNIQUE (origin, name))""",
    "CREATE TABLE rejections (rater INTEGER, item TEXT, ticket TEXT, PRIMARY KEY (rater, item, ticket))",
    _ASSIGNMENTS,
    _SETTINGS,
)
_FROM_VERSION_2 = (
    "ALTER TABLE assignments RENAME TO older",
    _ASSIGNMENTS,
    """INSERT INTO assignments SELECT id, ticket, rater, item, shown_at,
    '[' || q1 || ', ' || coalesce(q2, 'null') || ', ' || coalesce(q3, 'null') || ']', seconds, lapsed FROM older""",
    "DROP TABLE older",
)
_FROM_VERSION_1 = (
    "ALTER TABLE raters ADD overruled INT",
    "ALTER TABLE assignments ADD lapsed DEFAULT 0",
    _SETTINGS,
)
#: By a file's version, the statements that bring it up to date.
_UPGRADES = (_NEW_FILE, _FROM_VERSION_1 + _FROM_VERSION_2, _FROM_VERSION_2, ())


class Rating(NamedTuple):
    rater: int
    origin: str
    name: str
    item: str
    answers: Answers
    seconds: float | None
    #: True if the owner counts this rater whatever the rule says, and False if the owner leaves them out.
    overruled: bool | None = None
    #: Whether a Prolific participant has reached the end. None for other raters, who may always come back.
    finished: bool | None = None


class Database:
    """One connection that threads take turns on. Other processes may have the file open too.

    An older file is migrated when it is opened. With `reading` a copy in memory is migrated instead.
    """

    def __init__(self, folder: Path, *, reading: bool = False) -> None:
        self._path = folder / DATABASE_FILE
        self._turn = threading.Lock()
        if not self._path.exists():
            self._path.touch(mode=0o600)
        with self._errors():
            self._connection = sqlite3.connect(self._path, timeout=30, isolation_level=None, check_same_thread=False)
            # The rollback journal, unlike a write-ahead log, leaves every committed answer in the one file to copy.
            self._connection.execute("PRAGMA synchronous = EXTRA")
            version = self._connection.execute("PRAGMA user_version").fetchone()[0]
            if reading and version < SCHEMA_VERSION:
                with closing(self._connection) as file:
                    self._connection = sqlite3.connect(":memory:", isolation_level=None)
                    file.backup(self._connection)
        if not 0 <= version <= SCHEMA_VERSION:
            self._connection.close()
            raise InputError(
                f"{self._path} has format version {version} and this editval reads versions up to {SCHEMA_VERSION}; "
                "upgrade editval"
            )
        if version < SCHEMA_VERSION:
            with self.transaction() as db:
                version = db.execute("PRAGMA user_version").fetchone()[0]  # another process may have been quicker
                for statement in _UPGRADES[version]:
                    db.execute(statement)
                db.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._turn:
            self._connection.close()

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[sqlite3.Connection]:
        """All or nothing, and on disk by the time the block is left."""
        with self._turn, self._errors():
            self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                yield self._connection
                self._connection.commit()
            except BaseException:
                self._connection.rollback()
                raise

    def rows(self, query: str, *values: object) -> list[Any]:
        """One statement, as a transaction of its own."""
        with self.transaction(write=not query.startswith("SELECT")) as db:
            return db.execute(query, values).fetchall()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise EditValError(f"cannot use {self._path}: {error}") from error
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self._path} is damaged: {error}") from error


def read_ratings(db: sqlite3.Connection, rater: int | None = None) -> list[Rating]:
    """Every rater's, or one's."""
    query = f"""SELECT rater, origin, name, item, answers, seconds, overruled, finished
        FROM assignments JOIN raters ON raters.id = rater
        WHERE answers IS NOT NULL {"" if rater is None else "AND rater = :rater"} ORDER BY rater, assignments.id"""
    ratings = []
    for who, origin, name, item, answers, seconds, overruled, finished in db.execute(query, {"rater": rater}):
        standing = None if overruled is None else bool(overruled), bool(finished) if origin == "prolific" else None
        ratings.append(Rating(who, origin, name, item, tuple(json.loads(answers)), seconds, *standing))
    return ratings


def stored_ratings(folder: Path) -> list[Rating]:
    if not (folder / DATABASE_FILE).exists():
        return []
    with Database(folder, reading=True) as database, database.transaction(write=False) as db:
        return read_ratings(db)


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
            db.execute(OVERRULE, (counted, found[0][0]))
