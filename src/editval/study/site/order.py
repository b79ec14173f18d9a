"""A rater's own order of items and checks. It is random, and the same whenever they come back."""

import hashlib
from collections.abc import Container, Iterable, Sequence
from itertools import count

from editval.study.folder import Check
from editval.study.quality import EARLY_CHECKS, ITEMS_PER_CHECK

#: The first checks lie anywhere in so many of a rater's first screens.
EARLY_SCREENS = 8
_ITEMS_BEFORE_THE_NEXT = 6


def random_key(secret: str, text: str) -> int:
    """A number to shuffle by, which differs from rater to rater."""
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
