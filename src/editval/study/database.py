"""ratings.sqlite: the raters, their answers, and the site's options and the secrets of its links."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

from editval.model.human import Answers
from editval.support.errors import EditValError, InputError

DATABASE_FILE = "ratings.sqlite"

_VERSION_1 = (
    "CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE raters (
        id INTEGER PRIMARY KEY,
        origin TEXT NOT NULL,           -- link, invited, prolific or crowd
        name TEXT NOT NULL,
        secret TEXT UNIQUE,             -- in the rater's own address
        prolific_study TEXT,
        prolific_session TEXT,
        finished INTEGER NOT NULL DEFAULT 0,
        UNIQUE (origin, name))""",
    """CREATE TABLE assignments (
        id INTEGER PRIMARY KEY,
        ticket TEXT,                    -- random on the site, the AssignmentId in a results file
        rater INTEGER NOT NULL REFERENCES raters,
        item TEXT NOT NULL,
        shown_at REAL,
        q1 INTEGER CHECK (q1 BETWEEN 0 AND 3),  -- null until it is rated
        q2 INTEGER CHECK (q2 BETWEEN 0 AND 3),
        q3 INTEGER CHECK (q3 BETWEEN 0 AND 3),
        seconds REAL,
        UNIQUE (rater, item))""",
    "CREATE INDEX open_assignments ON assignments (shown_at) WHERE q1 IS NULL",
    "CREATE TABLE rejections (rater INTEGER, item TEXT, ticket TEXT, PRIMARY KEY (rater, item, ticket))",
)
_VERSION_2 = (
    # The owner's decision: 1 to count the rater, 0 to leave them out, and null to follow the rule.
    "ALTER TABLE raters ADD COLUMN overruled INTEGER",
    # 1 once the rater has moved on without answering. The row stays, so that a late answer is still taken.
    "ALTER TABLE assignments ADD COLUMN lapsed INTEGER NOT NULL DEFAULT 0",
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
)
#: The statements that lead to each version from the one before. A new file goes through them all.
_MIGRATIONS = (_VERSION_1, _VERSION_2)
SCHEMA_VERSION = len(_MIGRATIONS)


class Rating(NamedTuple):
    rater: int
    origin: str
    name: str
    item: str
    answers: Answers
    seconds: float | None
    #: True if the owner counts this rater whatever the rule says, and False if the owner leaves them out.
    overruled: bool | None = None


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
                for statement in chain(*_MIGRATIONS[version:]):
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
    query = """SELECT rater, origin, name, item, q1, q2, q3, seconds, overruled
        FROM assignments JOIN raters ON raters.id = rater WHERE q1 IS NOT NULL"""
    if rater is None:
        rows = db.execute(f"{query} ORDER BY rater, assignments.id")
    else:
        rows = db.execute(f"{query} AND rater = ?", (rater,))
    return [
        Rating(who, origin, name, item, (q1, q2, q3), seconds, None if overruled is None else bool(overruled))
        for who, origin, name, item, q1, q2, q3, seconds, overruled in rows
    ]


def stored_ratings(folder: Path) -> list[Rating]:
    if not (folder / DATABASE_FILE).exists():
        return []
    with Database(folder, reading=True) as database, database.transaction(write=False) as db:
        return read_ratings(db)
