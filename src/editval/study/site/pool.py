"""Who rates what on the site. Each call is one transaction, so what it returns is already on disk."""

import hashlib
import json
import secrets
import sqlite3
import time
import unicodedata
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from collections.abc import Set as AbstractSet
from itertools import count
from typing import NamedTuple

from editval.model.human import Answers
from editval.study.database import OVERRULE, Database, Rating, read_ratings
from editval.study.folder import Check, Design, Task
from editval.study.ratings import EARLY_CHECKS, ITEMS_PER_CHECK, assess_raters

#: An item that is not answered in this time is offered to other raters.
HOLD_SECONDS = 600
MAX_RATERS = 100_000
#: The first checks lie anywhere in so many of a rater's first screens.
EARLY_SCREENS = 8
_ITEMS_BEFORE_THE_NEXT = 6
_RATED = "SELECT ticket, item, answers FROM assignments WHERE rater = ? AND answers IS NOT NULL ORDER BY id"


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
        self._items = {item.id: item for item in design.shown_items}
        self._tasks: dict[str, Task] = {**self._items, **design.check_by_id}
        self._key = self.secret("order")
        self._excluded: set[int] = set()
        self._data_version = None

    def secret(self, name: str) -> str:
        """Made on first use and then kept, so that links outlive a restart."""
        self._database.rows("INSERT OR IGNORE INTO secrets VALUES (?, ?)", name, secrets.token_hex(16))
        return str(self._database.rows("SELECT value FROM secrets WHERE name = ?", name)[0][0])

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
            db.execute(OVERRULE, (counted, rater))
            self._data_version = None

    def ratings(self) -> list[Rating]:
        with self._database.transaction(write=False) as db:
            return read_ratings(db)

    def rated_count(self, rater: Rater) -> int:
        return len(self._database.rows(_RATED, rater.id))

    def alias(self, rater: Rater, task: Task) -> str:
        """What this rater alone knows the task by, so that no name comes up for two raters."""
        return f"{random_key(self._key + rater.secret, f'name {task.id}'):016x}"

    def task_called(self, rater: Rater, alias: str) -> Task | None:
        tasks = (*self._items.values(), *self.design.checks_of(rater.id))
        return next((task for task in tasks if self.alias(rater, task) == alias), None)

    def task_of(self, rater: Rater, ticket: str) -> Task | None:
        rows = self._database.rows("SELECT item FROM assignments WHERE rater = ? AND ticket = ?", rater.id, ticket)
        return self._tasks[rows[0][0]] if rows else None

    def next_turn(self, rater: Rater, lost_images: AbstractSet[str] = frozenset()) -> Turn:
        """The rater's unanswered item if they have one, else a new one, which is then held for them."""
        withheld = {key for key, task in self._tasks.items() if lost_images and lost_images & {*task.pictures.values()}}
        with self._database.transaction() as db:
            rated, now = [item for _, item, _ in db.execute(_RATED, (rater.id,))], self._clock()
            wanted = [] if rater.finished else [item for item in self._wanted(db, rater, rated) if item not in withheld]
            plan = [] if rater.finished else self._plan(rater, rated, wanted, withheld)
            unanswered = "assignments WHERE rater = ? AND answers IS NULL AND NOT lapsed"
            held = db.execute(f"SELECT ticket, item, shown_at, id FROM {unanswered}", (rater.id,)).fetchone()
            if held and (held[2] <= now - HOLD_SECONDS or held[1] in withheld):
                if held[1] in wanted or held[1] in plan:
                    db.execute("UPDATE assignments SET shown_at = ? WHERE id = ?", (now, held[3]))
                else:
                    db.execute("UPDATE assignments SET lapsed = 1 WHERE id = ?", (held[3],))
                    held = None
            if not held and not plan:
                if rated and rater.origin == "prolific":  # paid for one sitting
                    db.execute("UPDATE raters SET finished = 1 WHERE id = ?", (rater.id,))
                return Turn(len(rated) + 1, len(rated))
            ticket, item = held[:2] if held else (_hold(db, rater, plan[0], now), plan[0])
            upcoming = next((self._tasks[other] for other in plan if other != item), None)
            return Turn(len(rated) + 1, len(rated) + max(len(plan), 1), self._tasks[item], ticket, upcoming=upcoming)

    def past_turn(self, rater: Rater, position: int) -> Turn | None:
        rows = self._database.rows(_RATED, rater.id)
        if not 1 <= position <= len(rows):
            return None
        ticket, item, answers = rows[position - 1]
        return Turn(position, len(rows), self._tasks[item], ticket, tuple(json.loads(answers)))

    def rate(
        self, rater: Rater, ticket: str, answers: Answers, only_over: Collection[Answers | None] | None = None
    ) -> bool:
        """Store the answers. False when the ticket is not this rater's, or what is stored is not in `only_over`.

        A late answer is taken even if the item has gone to someone else, which gives that item one rater more.
        """
        own, key = "rater = ? AND ticket = ?", (rater.id, ticket)
        with self._database.transaction() as db:
            row = db.execute(f"SELECT answers FROM assignments WHERE {own}", key).fetchone()
            stored = tuple(json.loads(row[0])) if row and row[0] else None
            if row is None or not (only_over is None or stored in (*only_over, answers)):
                return False
            db.execute(
                f"UPDATE assignments SET answers = ?, seconds = coalesce(seconds, max(? - shown_at, 0)) WHERE {own}",
                (json.dumps(answers), self._clock(), *key),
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
        held_or_rated = f"rater NOT IN ({left_out}) AND (answers IS NOT NULL OR (shown_at > ? AND NOT lapsed))"
        counting = f"SELECT item, count(*) FROM assignments WHERE {held_or_rated} GROUP BY item"
        taken = dict(db.execute(counting, (self._clock() - HOLD_SECONDS,)))
        enough = self.design.raters_per_item or 1
        wanted = [item for item in self._items.keys() - rated if taken.get(item, 0) < enough]
        return sorted(wanted, key=lambda item: (taken.get(item, 0), random_key(self._key + rater.secret, item)))

    def _plan(self, rater: Rater, rated: list[str], wanted: list[str], withheld: set[str]) -> list[str]:
        """All that the rater has still to do if nobody else takes any of it, with checks among the items."""
        done = sum(item in self._items for item in rated)
        items = wanted if self.per_rater is None else wanted[: max(self.per_rater - done, 0)]
        if not (done or items):
            return []
        seen = set(rated)
        checks = [check for check in self.design.checks_of(rater.id) if check.id in seen or check.id not in withheld]
        sitting = min(self.per_rater or len(self._items), len(self._items))
        return with_checks(self._key + rater.secret, items, checks, sitting, done, seen)


def _hold(db: sqlite3.Connection, rater: Rater, item: str, now: float) -> str:
    """Returns the ticket. An item that once lapsed keeps its ticket, which an open page may still have."""
    earlier = db.execute("SELECT ticket FROM assignments WHERE rater = ? AND item = ?", (rater.id, item)).fetchone()
    ticket: str = earlier[0] if earlier else secrets.token_hex(8)
    adding = "INSERT OR REPLACE INTO assignments (ticket, rater, item, shown_at) VALUES (?, ?, ?, ?)"
    db.execute(adding, (ticket, rater.id, item, now))
    return ticket


def _raters(db: sqlite3.Connection, where: str, *values: object) -> list[Rater]:
    query = f"SELECT id, origin, name, secret, prolific_session, finished FROM raters WHERE {where} ORDER BY id"
    return [Rater(*row) for row in db.execute(query, values)]


def random_key(secret: str, text: str) -> int:
    """A number to shuffle by. A rater must not know the whole of `secret`, or they could work out their order."""
    return int.from_bytes(hashlib.blake2b(f"{secret}{text}".encode(), digest_size=8).digest())


def with_checks(
    secret: str, items: Sequence[str], checks: Sequence[Check], sitting: int, done: int, seen: Container[str]
) -> list[str]:
    """`items` with the rater's unseen checks among them. The rater has `done` items, of at most `sitting`."""
    placed = zip(_check_order(secret, checks), _check_places(secret, sitting), strict=False)
    plan = list(items)
    for number, (check, place) in reversed(list(enumerate(placed))):
        if check.id not in seen and (number < EARLY_CHECKS or place < done + len(items)):
            plan.insert(min(max(place - done, 0), len(items)), check.id)
    return plan


def _check_order(secret: str, checks: Sequence[Check]) -> list[Check]:
    """Rounds of one check of each kind. The checks, and the kinds within each round, are shuffled."""
    shuffled = sorted(checks, key=lambda check: random_key(secret, check.id))
    kinds = {check.kind for check in checks}
    rounds = {check.id: number for kind in kinds for number, check in enumerate(c for c in shuffled if c.kind == kind)}
    return sorted(shuffled, key=lambda c: (rounds[c.id], random_key(secret, f"round {rounds[c.id]} {c.kind}")))


def _check_places(secret: str, most_items: int) -> Iterable[int]:
    """For each of a rater's checks in turn, how many items come before it. A sitting has at most `most_items`."""
    screens = range(min(EARLY_SCREENS, most_items + EARLY_CHECKS))
    early = sorted(sorted(screens, key=lambda screen: random_key(secret, f"screen {screen}"))[:EARLY_CHECKS])
    yield from (screen - checks_before for checks_before, screen in enumerate(early))
    start = EARLY_SCREENS - EARLY_CHECKS
    width = max(min(_ITEMS_BEFORE_THE_NEXT, most_items - start), 1)  # so that it still falls within a short sitting
    for number in count():
        yield start + random_key(secret, f"check {number}") % width
        start, width = start + width, ITEMS_PER_CHECK
