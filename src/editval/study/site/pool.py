"""Who rates what on the site. Each call is one transaction, so what it returns is already on disk."""

import hashlib
import secrets
import sqlite3
import time
from collections.abc import Callable
from itertools import count, takewhile
from typing import NamedTuple

from editval.model.human import Answers
from editval.study.database import Database, Rating, read_ratings
from editval.study.design.checks import ITEMS_PER_CHECK, KINDS
from editval.study.folder import Design, Task
from editval.study.quality import assess_raters

#: An item that is not answered in this time is offered to other raters.
HOLD_SECONDS = 600
MAX_RATERS = 100_000


class Rater(NamedTuple):
    id: int
    origin: str
    name: str
    secret: str
    prolific_session: str | None
    finished: bool


class Turn(NamedTuple):
    """One screen of a rater's sequence. `task` is None at the end, where `position` is one past their last."""

    position: int
    total: int
    task: Task | None = None
    ticket: str = ""
    answers: Answers | None = None
    #: What will probably follow, for the browser to load ahead.
    upcoming: Task | None = None


class Pool:
    def __init__(
        self, design: Design, database: Database, per_rater: int | None = None, clock: Callable[[], float] = time.time
    ) -> None:
        self.design = design
        self.per_rater = per_rater
        self._database = database
        self._clock = clock
        self._tasks = {task.id: task for task in design.tasks}
        self._items = {item.id for item in design.shown_items}
        self._excluded: set[int] = set()
        self._data_version = None

    def secret(self, name: str) -> str:
        """Made on first use and then kept, so that links outlive a restart."""
        with self._database.transaction() as db:
            db.execute("INSERT OR IGNORE INTO secrets VALUES (?, ?)", (name, secrets.token_hex(16)))
            return str(db.execute("SELECT value FROM secrets WHERE name = ?", (name,)).fetchone()[0])

    def admit(self, origin: str, name: str = "", study: str | None = None, session: str | None = None) -> Rater | None:
        """The rater of that name, made if new; with no name, always a new one. None past `MAX_RATERS`."""
        with self._database.transaction() as db:
            known = _raters(db, "origin = ? AND name = ?", origin, name)
            number = db.execute("SELECT coalesce(max(id), 0) + 1 FROM raters").fetchone()[0]
            if not known and number <= MAX_RATERS:
                db.execute(
                    """INSERT INTO raters (id, origin, name, secret, prolific_study, prolific_session)
                    VALUES (?, ?, ?, ?, ?, ?)""",
                    (number, origin, name or f"rater {number}", secrets.token_hex(16), study, session),
                )
                known = _raters(db, "id = ?", number)
            return known[0] if known else None

    def rater(self, secret: str) -> Rater | None:
        with self._database.transaction(write=False) as db:
            return next(iter(_raters(db, "secret = ?", secret)), None)

    def invited(self) -> list[Rater]:
        with self._database.transaction(write=False) as db:
            return _raters(db, "origin = ?", "invited")

    def ratings(self) -> list[Rating]:
        with self._database.transaction(write=False) as db:
            return read_ratings(db)

    def next_turn(self, rater: Rater) -> Turn:
        """The rater's unanswered item if they have one, else a new one, which is then held for them."""
        with self._database.transaction() as db:
            rated = _rated(db, rater)
            wanted = [] if rater.finished else self._wanted(db, rater, rated)
            plan = [] if rater.finished else self._plan(rater, rated, wanted)
            position, now = len(rated) + 1, self._clock()
            held = db.execute(
                "SELECT ticket, item, shown_at FROM assignments WHERE rater = ? AND q1 IS NULL", (rater.id,)
            ).fetchone()
            if held and held[2] <= now - HOLD_SECONDS:
                if held[1] in wanted or held[1] in plan:
                    db.execute("UPDATE assignments SET shown_at = ? WHERE rater = ? AND q1 IS NULL", (now, rater.id))
                else:
                    db.execute("DELETE FROM assignments WHERE rater = ? AND q1 IS NULL", (rater.id,))
                    held = None
            if not held and not plan:
                if rated and rater.origin == "prolific":  # paid for one sitting
                    db.execute("UPDATE raters SET finished = 1 WHERE id = ?", (rater.id,))
                return Turn(position, len(rated))
            ticket, item = held[:2] if held else (secrets.token_hex(8), plan[0])
            if not held:
                db.execute(
                    "INSERT INTO assignments (ticket, rater, item, shown_at) VALUES (?, ?, ?, ?)",
                    (ticket, rater.id, item, now),
                )
            upcoming = next((self._tasks[other] for other in plan if other != item), None)
            return Turn(position, len(rated) + max(len(plan), 1), self._tasks[item], ticket, upcoming=upcoming)

    def past_turn(self, rater: Rater, position: int) -> Turn | None:
        with self._database.transaction(write=False) as db:
            rows = db.execute(
                "SELECT ticket, item, q1, q2, q3 FROM assignments WHERE rater = ? AND q1 IS NOT NULL ORDER BY id",
                (rater.id,),
            ).fetchall()
        if not 1 <= position <= len(rows):
            return None
        ticket, item, q1, q2, q3 = rows[position - 1]
        return Turn(position, len(rows), self._tasks[item], ticket, (q1, q2, q3))

    def rate(self, rater: Rater, ticket: str, answers: Answers) -> bool:
        """Store the answers, in place of any earlier ones. False when the ticket is not this rater's.

        A late answer is taken even if the item has gone to someone else, which gives that item one rater more.
        """
        with self._database.transaction() as db:
            stored = db.execute(
                """UPDATE assignments SET q1 = ?, q2 = ?, q3 = ?, seconds = coalesce(seconds, max(? - shown_at, 0))
                WHERE rater = ? AND ticket = ?""",
                (*answers, self._clock(), rater.id, ticket),
            ).rowcount
            self._excluded = (self._excluded - {rater.id}) | self._excluded_among(read_ratings(db, rater.id))
            return stored > 0

    def _excluded_among(self, ratings: list[Rating]) -> set[int]:
        return {rater.id for rater in assess_raters(self.design, ratings) if not rater.counted}

    def _wanted(self, db: sqlite3.Connection, rater: Rater, rated: list[str]) -> list[str]:
        """The items that need this rater: the least rated first, and otherwise in the rater's own shuffled order."""
        version = db.execute("PRAGMA data_version").fetchone()[0]
        if version != self._data_version:  # at the start, and after another process has imported results
            self._data_version, self._excluded = version, self._excluded_among(read_ratings(db))
        left_out = ",".join(map(str, self._excluded | {rater.id}))
        taken = dict(
            db.execute(
                f"""SELECT item, count(*) FROM assignments
                WHERE (q1 IS NOT NULL OR shown_at > ?) AND rater NOT IN ({left_out}) GROUP BY item""",
                (self._clock() - HOLD_SECONDS,),
            )
        )
        enough = self.design.raters_per_item or 1
        wanted = [item for item in self._items.difference(rated) if taken.get(item, 0) < enough]
        return sorted(wanted, key=lambda item: (taken.get(item, 0), _lot(rater, item)))

    def _plan(self, rater: Rater, rated: list[str], wanted: list[str]) -> list[str]:
        """All that the rater has still to do if nobody else takes any of it, with checks among the items."""
        done = sum(item in self._items for item in rated)
        plan = wanted if self.per_rater is None else wanted[: max(self.per_rater - done, 0)]
        if not self.design.checks or done + len(plan) == 0:
            return plan
        plan = list(plan)
        total, seen = done + len(plan), set(rated)
        start = len(KINDS) * (_lot(rater, "checks") % max(len(self.design.checks) // len(KINDS), 1))
        checks = self.design.checks[start:] + self.design.checks[:start]
        # Even a short sitting has one check of each kind.
        places = list(takewhile(lambda n: n < len(KINDS) or _check_place(rater, n) < total, count()))
        for number, check in reversed(list(zip(places, checks, strict=False))):
            if check.id not in seen:
                plan.insert(max(_check_place(rater, number) - done, 0), check.id)
        return plan


def _check_place(rater: Rater, number: int) -> int:
    """How many items come before a rater's check. The first three come early, and no place can be foreseen."""
    early = min(number, len(KINDS))
    width = 5 if number < len(KINDS) else ITEMS_PER_CHECK
    return 1 + 5 * early + ITEMS_PER_CHECK * (number - early) + _lot(rater, str(number)) % width


def _lot(rater: Rater, text: str) -> int:
    return int.from_bytes(hashlib.blake2b(f"{rater.secret}{text}".encode(), digest_size=8).digest())


def _rated(db: sqlite3.Connection, rater: Rater) -> list[str]:
    return [
        item for (item,) in db.execute("SELECT item FROM assignments WHERE rater = ? AND q1 IS NOT NULL", (rater.id,))
    ]


def _raters(db: sqlite3.Connection, where: str, *values: object) -> list[Rater]:
    query = f"SELECT id, origin, name, secret, prolific_session, finished FROM raters WHERE {where} ORDER BY id"
    return [Rater(*row) for row in db.execute(query, values)]
