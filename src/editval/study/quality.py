"""Which raters are flagged: those who fail attention checks, and those who rush."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import median
from typing import NamedTuple

from editval.model.human import Answers
from editval.study.database import Rating
from editval.study.folder import Check, CheckKind, Design, Rule

#: One or two quick answers may be easy items.
MIN_TIMED = 3
#: Even a short sitting has this many checks, which is enough to catch any fixed answer.
EARLY_CHECKS = 3
#: How often a check comes after those.
ITEMS_PER_CHECK = 12

_LOW, _HIGH, _ANY = (0, 1), (2, 3), (0, 1, 2, 3)
#: The answers to q1, q2 and q3 that pass. No three answers pass two kinds.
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
    #: Any of "failed checks", "same answers" and "rushed".
    flags: list[str]
    #: The owner's decision to count them (True) or leave them out (False), if there is one.
    overruled: bool | None
    #: Whether their answers count, by the rule and that decision.
    counted: bool


def rule_text(rule: Rule) -> str:
    text = "A rater is flagged for failing more than a third of the attention checks they saw"
    if rule.forgive_one_slip:
        text += " (one slip is forgiven, unless they saw two checks and gave every item the same answers)"
    if rule.min_seconds:
        text += f", or for a median under {rule.min_seconds:g} seconds an item over {MIN_TIMED} items or more"
    return f"{text}."


def passes(check: Check, answers: Answers) -> bool:
    asked = (answers[0], answers[1] if check.subject else None, answers[2])
    return all(answer is None or answer in good for answer, good in zip(asked, ACCEPTED[check.kind], strict=True))


def assess_raters(design: Design, ratings: Iterable[Rating]) -> list[RaterQuality]:
    checks = {check.id: check for check in design.checks}
    by_rater: dict[int, list[Rating]] = defaultdict(list)
    for rating in ratings:
        by_rater[rating.rater].append(rating)
    return [_assess(own, checks, design.rule) for own in by_rater.values()]


def _assess(own: Sequence[Rating], checks: dict[str, Check], rule: Rule) -> RaterQuality:
    passed = [passes(checks[rating.item], rating.answers) for rating in own if rating.item in checks]
    seen, failed = len(passed), passed.count(False)
    times = [rating.seconds for rating in own if rating.seconds is not None]
    pace = median(times) if times else None
    flags = []
    if 3 * failed > seen and not (failed == 1 and rule.forgive_one_slip):
        flags.append("failed checks")
    elif rule.forgive_one_slip and failed and seen >= 2 and _never_varies(own):
        flags.append("same answers")
    if pace is not None and len(times) >= MIN_TIMED and pace < rule.min_seconds:
        flags.append("rushed")
    who = own[0]
    counted = not (flags and rule.exclude) if who.overruled is None else who.overruled
    return RaterQuality(
        who.rater, who.origin, who.name, len(own) - seen, seen, failed, pace, flags, who.overruled, counted
    )


def _never_varies(own: Sequence[Rating]) -> bool:
    return all(len(set(given) - {None}) <= 1 for given in zip(*(rating.answers for rating in own), strict=True))
