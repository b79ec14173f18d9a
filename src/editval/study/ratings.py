"""A study's answers without its raters: what results, reports and submissions are made from."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from editval.model.human import Answers, Exclusion, RatedItem, StudyRatings
from editval.study.database import Rating, stored_ratings
from editval.study.folder import Design, read_design
from editval.study.quality import assess_raters, rule_text


def read_study_ratings(study_dir: Path) -> StudyRatings:
    """The ratings that count under the study's own exclusion rule."""
    return kept_ratings(read_design(study_dir), stored_ratings(study_dir))


def kept_ratings(design: Design, ratings: Sequence[Rating]) -> StudyRatings:
    raters = assess_raters(design, ratings)
    counted = {rater.id for rater in raters if rater.counted}
    answers: dict[str, list[Answers]] = defaultdict(list)
    for rating in ratings:
        if rating.rater in counted:
            answers[rating.item].append(rating.answers)
    # Sorted, so that a place in the list cannot be followed from item to item as one rater.
    items = [
        RatedItem.of(
            item.edit,
            method=item.method,
            variant=item.variant,
            missing=item.missing,
            sha256=item.sha256,
            answers=sorted(answers[item.id], key=repr),
        )
        for item in sorted(design.items, key=lambda item: (item.method, item.edit.identity, item.variant))
    ]
    return StudyRatings(
        benchmark_name=design.benchmark_name,
        benchmark_sha256=design.benchmark_sha256,
        photos=design.photos,
        scenes=design.scenes,
        grouping=design.grouping,
        population={category: len(ids) for category, ids in design.population.items()},
        tags=design.tags,
        raters_per_item=design.raters_per_item,
        exclusion=Exclusion(
            rule=rule_text(design.rule),
            applied=design.rule.exclude,
            raters=len(raters),
            flagged=sum(bool(rater.flags) for rater in raters),
            overruled_kept=sum(rater.overruled is True for rater in raters if rater.flags),
            overruled_excluded=sum(rater.overruled is False for rater in raters if not rater.flags),
            upheld=sum(rater.overruled is False for rater in raters if rater.flags),
        ),
        items=items,
    )
