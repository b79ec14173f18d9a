"""Who rates what on the site. Each call is one transaction, so what it returns is already on disk."""

import secrets
import sqlite3
import time
import unicodedata
from collections.abc import Callable, Collection
from collections.abc import Set as AbstractSet
from typing import NamedTuple

from editval.model.human import Answers
from editval.study.database import Database, Rating, read_ratings
from editval.study.folder import Design, Task
from editval.study.overruling import overrule
from editval.study.quality import assess_raters
from editval.study.site.order import random_key, with_checks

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

    def invite(self, name: str) -> tuple[Rater, bool] | None:
        """The rater with a personal link for that name, whatever its case and spacing, and whether they are new."""
        name = " ".join(unicodedata.normalize("NFC", name).split())
        invited = sorted(self.with_origin("invited"), key=lambda rater: rater.name != name)
        known = next((rater for rater in invited if rater.name.casefold() == name.casefold()), None)
        rater = known or self.admit("invited", name)
        return rater and (rater, known is None)

    def with_origin(self, origin: str) -> list[Rater]:
        with self._database.transaction(write=False) as db:
            return _raters(db, "origin = ?", origin)

    def overrule(self, rater: int, counted: bool | None) -> None:
        with self._database.transaction() as db:
            overrule(db, rater, counted)
            self._data_version = None

    def ratings(self) -> list[Rating]:
        with self._database.transaction(write=False) as db:
            return read_ratings(db)

    def rated_count(self, rater: Rater) -> int:
        with self._database.transaction(write=False) as db:
            return len(_rated(db, rater))

    def task_of(self, rater: Rater, ticket: str) -> Task | None:
        with self._database.transaction(write=False) as db:
            row = db.execute(
                "SELECT item FROM assignments WHERE rater = ? AND ticket = ?", (rater.id, ticket)
            ).fetchone()
        return self._tasks[row[0]] if row else None

    def next_turn(self, rater: Rater, lost_images: AbstractSet[str] = frozenset()) -> Turn:
        """The rater's unanswered item if they have one, else a new one, which is then held for them."""
        withheld = {key for key, task in self._tasks.items() if key in lost_images or task.source in lost_images}
        with self._database.transaction() as db:
            rated, now = _rated(db, rater), self._clock()
            wanted = [] if rater.finished else [item for item in self._wanted(db, rater, rated) if item not in withheld]
            plan = [] if rater.finished else self._plan(rater, rated, wanted, withheld)
            unanswered = "rater = ? AND q1 IS NULL AND NOT lapsed"
            held = db.execute(
                f"SELECT ticket, item, shown_at FROM assignments WHERE {unanswered}", (rater.id,)
            ).fetchone()
            if held and (held[2] <= now - HOLD_SECONDS or held[1] in withheld):
                if held[1] in wanted or held[1] in plan:
                    db.execute(f"UPDATE assignments SET shown_at = ? WHERE {unanswered}", (now, rater.id))
                else:
                    db.execute(f"UPDATE assignments SET lapsed = 1 WHERE {unanswered}", (rater.id,))
                    held = None
            if not held and not plan:
                if rated and rater.origin == "prolific":  # paid for one sitting
                    db.execute("UPDATE raters SET finished = 1 WHERE id = ?", (rater.id,))
                return Turn(len(rated) + 1, len(rated))
            ticket, item = held[:2] if held else (_hold(db, rater, plan[0], now), plan[0])
            upcoming = next((self._tasks[other] for other in plan if other != item), None)
            return Turn(len(rated) + 1, len(rated) + max(len(plan), 1), self._tasks[item], ticket, upcoming=upcoming)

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

    def rate(
        self, rater: Rater, ticket: str, answers: Answers, only_over: Collection[Answers | None] | None = None
    ) -> bool:
        """Store the answers. False when the ticket is not this rater's, or what is stored is not in `only_over`.

        A late answer is taken even if the item has gone to someone else, which gives that item one rater more.
        """
        own, key = "rater = ? AND ticket = ?", (rater.id, ticket)
        with self._database.transaction() as db:
            row = db.execute(f"SELECT q1, q2, q3 FROM assignments WHERE {own}", key).fetchone()
            if row is None or not (only_over is None or (None if row[0] is None else row) in (*only_over, answers)):
                return False
            db.execute(
                f"""UPDATE assignments SET q1 = ?, q2 = ?, q3 = ?, seconds = coalesce(seconds, max(? - shown_at, 0))
                WHERE {own}""",
                (*answers, self._clock(), *key),
            )
            self._excluded = (self._excluded - {rater.id}) | self._excluded_among(read_ratings(db, rater.id))
            return True

    def _excluded_among(self, ratings: list[Rating]) -> set[int]:
        return {rater.id for rater in assess_raters(self.design, ratings) if not rater.counted}

    def _wanted(self, db: sqlite3.Connection, rater: Rater, rated: list[str]) -> list[str]:
        """The items that need this rater: the least rated first, and otherwise in the rater's own shuffled order."""
        version = db.execute("PRAGMA data_version").fetchone()[0]
        if version != self._data_version:  # at the start, and after an import or an overruling
            self._data_version, self._excluded = version, self._excluded_among(read_ratings(db))
        left_out = ",".join(map(str, self._excluded | {rater.id}))
        taken = dict(
            db.execute(
                f"""SELECT item, count(*) FROM assignments
                WHERE (q1 IS NOT NULL OR (shown_at > ? AND NOT lapsed)) AND rater NOT IN ({left_out}) GROUP BY item""",
                (self._clock() - HOLD_SECONDS,),
            )
        )
        enough = self.design.raters_per_item or 1
        wanted = [item for item in self._items.difference(rated) if taken.get(item, 0) < enough]
        return sorted(wanted, key=lambda item: (taken.get(item, 0), random_key(rater.secret, item)))

    def _plan(self, rater: Rater, rated: list[str], wanted: list[str], withheld: set[str]) -> list[str]:
        """All that the rater has still to do if nobody else takes any of it, with checks among the items."""
        done = sum(item in self._items for item in rated)
        items = wanted if self.per_rater is None else wanted[: max(self.per_rater - done, 0)]
        if not (done or items):
            return []
        seen = set(rated)
        checks = [check for check in self.design.checks if check.id in seen or check.id not in withheld]
        sitting = min(self.per_rater or len(self._items), len(self._items))
        return with_checks(rater.secret, items, checks, sitting, done, seen)


def _hold(db: sqlite3.Connection, rater: Rater, item: str, now: float) -> str:
    """Returns the ticket. An item that once lapsed keeps its ticket, which an open page may still have."""
    earlier = db.execute("SELECT ticket FROM assignments WHERE rater = ? AND item = ?", (rater.id, item)).fetchone()
    ticket: str = earlier[0] if earlier else secrets.token_hex(8)
    db.execute(
        "INSERT OR REPLACE INTO assignments (ticket, rater, item, shown_at) VALUES (?, ?, ?, ?)",
        (ticket, rater.id, item, now),
    )
    return ticket


def _rated(db: sqlite3.Connection, rater: Rater) -> list[str]:
    return [
        item for (item,) in db.execute("SELECT item FROM assignments WHERE rater = ? AND q1 IS NOT NULL", (rater.id,))
    ]


def _raters(db: sqlite3.Connection, where: str, *values: object) -> list[Rater]:
    query = f"SELECT id, origin, name, secret, prolific_session, finished FROM raters WHERE {where} ORDER BY id"
    return [Rater(*row) for row in db.execute(query, values)]
