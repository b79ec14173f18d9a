"""A study beside a scored run: how far people and the judge agree, and the human-corrected score."""

from collections.abc import Set as AbstractSet
from typing import Any

from editval.model.human import StudyRatings
from editval.store.runs import Run
from editval.study.analysis.agreement import agreement_with_judge
from editval.study.analysis.correction import corrected_scores
from editval.study.analysis.pairing import pair_with_run


def compare_with_run(ratings: StudyRatings, population: AbstractSet[str], run: Run) -> dict[str, Any]:
    """`population` has the ids of the edits that the sample was drawn from, or is empty if those are unknown."""
    pairs = pair_with_run(ratings, population, run)
    corrected = {}
    for method, own in pairs.items():
        items = [item for item in ratings.items if item.method == method]
        corrected[method] = corrected_scores(own, items, run.manifest.benchmark, ratings.lacks_raters)
    return {"agreement": agreement_with_judge(pairs, ratings), "corrected": corrected}
