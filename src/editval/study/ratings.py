"""What is made of a study's answers: who is flagged, the ratings that count, and what only the owner sees."""

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from editval.model.human import Answers, Exclusion, RatedItem, SampleInfo, StudyRatings
from editval.model.records import Record
from editval.study.database import Rating, stored_ratings
from editval.study.folder import Design, Rule, read_design
from editval.support.csvfile import safe_cell
from editval.support.errors import InputError

#: One or two quick answers may be easy items.
MIN_TIMED = 3
#: Even a short sitting has this many checks, which is enough to catch any fixed answer.
EARLY_CHECKS = 3
#: How often a check comes after those.
ITEMS_PER_CHECK = 12

_WHO_COLUMNS = "check,passed,rater,origin,flags"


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
    finished: bool | None


class Progress(Record):
    """Ratings that are left out, and those beyond an item's number of raters, are no progress."""

    items: int = 0
    finished_items: int = 0
    ratings: int = 0
    needed: int = 0


class StudyProgress(Progress):
    methods: dict[str, Progress]


def rule_text(rule: Rule) -> str:
    text = "A rater is flagged for failing more than a third of the attention checks they saw"
    if rule.forgive_one_slip:
        text += " (one slip is forgiven, unless they saw two checks and gave every item the same answers)"
    if rule.min_seconds:
        text += f", or for a median under {rule.min_seconds:g} seconds an item over {MIN_TIMED} items or more"
    return f"{text}."


def assess_raters(design: Design, ratings: Iterable[Rating]) -> list[RaterQuality]:
    by_rater: dict[int, list[Rating]] = defaultdict(list)
    for rating in ratings:
        by_rater[rating.rater].append(rating)
    return sorted((_assess(own, design) for own in by_rater.values()), key=lambda rater: (rater.origin, rater.name))


def _passed(design: Design, rating: Rating) -> bool | None:
    """None if it is no check."""
    check = design.check_by_id.get(rating.item)
    return None if check is None else design.kind.passes(check.kind, check.subject, rating.answers)


def _assess(own: Sequence[Rating], design: Design) -> RaterQuality:
    rule, passed = design.rule, [_passed(design, rating) for rating in own]
    seen, failed = len(own) - passed.count(None), passed.count(False)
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
    return RaterQuality(*who[:3], len(own) - seen, seen, failed, pace, flags, who.overruled, counted, who.finished)


def _never_varies(own: Sequence[Rating]) -> bool:
    return all(len(set(given) - {None}) <= 1 for given in zip(*(rating.answers for rating in own), strict=True))


def counted_answers(design: Design, ratings: Sequence[Rating]) -> dict[str, list[Answers]]:
    """By task. They are sorted, so that a place in the list cannot be followed from task to task as one rater."""
    counted = {rater.id for rater in assess_raters(design, ratings) if rater.counted}
    answers = defaultdict(list)
    for rating in sorted(ratings, key=lambda rating: repr(rating.answers)):
        if rating.rater in counted:
            answers[rating.item].append(rating.answers)
    return answers


def read_study_ratings(study_dir: Path) -> StudyRatings:
    """The ratings that count under the study's own exclusion rule."""
    return kept_ratings(read_design(study_dir), stored_ratings(study_dir))


def kept_ratings(design: Design, ratings: Sequence[Rating]) -> StudyRatings:
    """Without their raters: what results, reports and submissions are made from."""
    raters, answers = assess_raters(design, ratings), counted_answers(design, ratings)
    return StudyRatings(
        **{name: getattr(design, name) for name in SampleInfo.model_fields if not name.startswith("format")},
        population={category: len(ids) for category, ids in design.population.items()},
        exclusion=Exclusion(
            rule=rule_text(design.rule),
            applied=design.rule.exclude,
            raters=len(raters),
            flagged=sum(bool(rater.flags) for rater in raters),
            overruled_kept=sum(rater.overruled is True for rater in raters if rater.flags),
            overruled_excluded=sum(rater.overruled is False for rater in raters if not rater.flags),
            upheld=sum(rater.overruled is False for rater in raters if rater.flags),
        ),
        items=[
            RatedItem.of(
                item.edit,
                **item.model_dump(include={"method", "variant", "missing", "sha256"}),
                answers=answers[item.id],
            )
            for item in sorted(design.items, key=lambda item: (item.method, item.edit.identity, item.variant))
        ],
        comparisons=[task.compared.model_copy(update={"answers": answers[task.id]}) for task in design.comparisons],
    )


def progress_of(design: Design, ratings: Sequence[Rating]) -> StudyProgress:
    enough, answers = design.raters_per_item or 1, counted_answers(design, ratings)
    methods: dict[str, Counter[str]] = defaultdict(Counter)
    for item in design.shown_items:
        given = min(len(answers[item.id]), enough)
        methods[item.method].update(items=1, finished_items=int(given == enough), ratings=given, needed=enough)
    return StudyProgress.model_validate({**sum(methods.values(), Counter()), "methods": dict(sorted(methods.items()))})


def ratings_csv(design: Design, ratings: Sequence[Rating]) -> bytes:
    """A row per answer, checks and flagged raters included. The byte order mark is for spreadsheets."""
    kind, items = design.kind, {item.id: item for item in design.shown_items}
    raters = {rater.id: rater for rater in assess_raters(design, ratings)}
    text = io.StringIO()
    writer = csv.writer(text)
    last = ["seconds", "id", "category", "instruction", "counted", "finished"]
    writer.writerow([*kind.columns, *_WHO_COLUMNS.split(","), *(question.key for question in kind.questions), *last])
    for rating in ratings:
        if item := items.get(rating.item):
            what, edit = [*item.cells, "", ""], [item.edit_id, item.category, item.prompt]
        else:
            check = design.check_by_id[rating.item]
            what = [*[""] * len(kind.columns), check.kind, "1" if _passed(design, rating) else "0"]
            edit = ["", "", check.prompt]
        rater = raters[rating.rater]
        who = [rater.name, rater.origin, " and ".join(rater.flags)]
        given = ["" if n is None else q.values[n] for q, n in zip(kind.questions, rating.answers, strict=True)]
        seconds = "" if rating.seconds is None else f"{rating.seconds:.1f}"
        marks = ["" if mark is None else str(int(mark)) for mark in (rater.counted, rater.finished)]
        writer.writerow(map(safe_cell, [*what, *who, *given, seconds, *edit, *marks]))
    return text.getvalue().encode("utf-8-sig")


def check_csv_replaceable(path: Path) -> None:
    """Only an earlier file of answers may be replaced."""
    if path.suffix.lower() != ".csv" or path.is_dir():
        raise InputError(f"--csv takes the name of a .csv file, not {path}")
    if path.exists() and path.stat().st_size:
        with path.open("rb") as file:
            header = file.readline(1000).decode(errors="replace")
        if f",{_WHO_COLUMNS}," not in header or not header.endswith((",seconds\r\n", ",counted\r\n", ",finished\r\n")):
            raise InputError(f"{path} was not written by `study results`, so it is left alone; choose another --csv")
