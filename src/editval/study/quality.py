"""Which raters are flagged: those who fail attention checks, and those who rush."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import median
from typing import NamedTuple

from editval.model.human import Answers
from editval.study.database import Rating
from editval.study.folder import CheckKind, Design, Rule

#: One or two quick answers may be easy items.
MIN_TIMED = 3

_LOW, _HIGH, _ANY = (0, 1), (2, 3), (0, 1, 2, 3)
#: Whatever three answers a rater repeats on every item, they fail two of the three kinds.
ACCEPTED: dict[CheckKind, tuple[tuple[int, ...], ...]] = {
    "unchanged": (_LOW, _ANY, _HIGH),
    "marked": (_HIGH, _ANY, _HIGH),
    "ruined": (_ANY, _LOW, _LOW),
}


class RaterQuality(NamedTuple):
    id: int
    origin: str
    name: str
    ratings: int
    checks: int
    checks_failed: int
    median_seconds: float | None
    #: "failed checks", "rushed", both or neither.
    flags: list[str]


def rule_text(rule: Rule) -> str:
    text = "A rater is flagged for failing more than a third of the attention checks they saw"
    if rule.min_seconds:
        text += f", or for a median under {rule.min_seconds:g} seconds an item over {MIN_TIMED} items or more"
    return f"{text}."


def passes(kind: CheckKind, answers: Answers) -> bool:
    return all(answer is None or answer in good for answer, good in zip(answers, ACCEPTED[kind], strict=True))


def assess_raters(design: Design, ratings: Iterable[Rating]) -> list[RaterQuality]:
    kinds = {check.id: check.kind for check in design.checks}
    by_rater: dict[int, list[Rating]] = defaultdict(list)
    for rating in ratings:
        by_rater[rating.rater].append(rating)
    raters = []
    for rater, own in by_rater.items():
        passed = [passes(kinds[rating.item], rating.answers) for rating in own if rating.item in kinds]
        times = [rating.seconds for rating in own if rating.seconds is not None]
        pace = median(times) if times else None
        failed = passed.count(False)
        flags = ["failed checks"] if 3 * failed > len(passed) else []
        if pace is not None and len(times) >= MIN_TIMED and pace < design.rule.min_seconds:
            flags.append("rushed")
        origin, name = own[0].origin, own[0].name
        raters.append(RaterQuality(rater, origin, name, len(own) - len(passed), len(passed), failed, pace, flags))
    return raters
