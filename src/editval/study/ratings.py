"""A study's answers without its raters: what results, reports and submissions are made from."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from editval.model.human import Answers, Exclusion, RatedItem, StudyRatings
from editval.study.database import Rating, stored_ratings
from editval.study.folder import Design, read_design
from editval.study.quality import assess_raters, rule_text
from editval.vocabulary.edit_types import BY_EDIT_TYPE


def read_study_ratings(study_dir: Path) -> StudyRatings:
    """The ratings that count under the study's own exclusion rule."""
    return kept_ratings(read_design(study_dir), stored_ratings(study_dir))


def kept_ratings(design: Design, ratings: Sequence[Rating]) -> StudyRatings:
    raters = assess_raters(design, ratings)
    flagged = {rater.id for rater in raters if rater.flags}
    answers: dict[str, list[Answers]] = defaultdict(list)
    for rating in ratings:
        if not (design.rule.exclude and rating.rater in flagged):
            answers[rating.item].append(rating.answers)
    # Sorted, so that a place in the list cannot be followed from item to item as one rater.
    items = [
        RatedItem(**item.model_dump(exclude={"id"}), answers=sorted(answers[item.id], key=repr))
        for item in sorted(design.items, key=lambda item: (item.method, item.edit.key, item.variant))
    ]
    return StudyRatings(
        benchmark_name=design.benchmark_name,
        benchmark_sha256=design.benchmark_sha256,
        photos=design.photos,
        grouping=BY_EDIT_TYPE,
        population=dict(Counter(edit_type for _, edit_type, _, _ in design.population)),
        raters_per_item=design.raters_per_item,
        exclusion=Exclusion(
            rule=rule_text(design.rule), applied=design.rule.exclude, raters=len(raters), flagged=len(flagged)
        ),
        items=items,
    )
