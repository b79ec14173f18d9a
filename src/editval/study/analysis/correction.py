"""A method's human-corrected scores: over all its outputs, and for each average of its benchmark."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from editval.model.human import RatedItem
from editval.model.records import Average, BenchmarkInfo
from editval.stats.corrected import Output, corrected_score
from editval.study.analysis.pairing import Pair, has_no_image

Json = dict[str, Any]

#: Stands in for the judge where it gave no verdict. Any constant does: people's ratings alone then set the level.
_NO_OPINION = 0.5


def as_output(pair: Pair) -> Output:
    judge = _NO_OPINION if pair.row.p_applied is None else pair.row.p_applied
    return Output(pair.row.category, pair.photo, judge, pair.human, missing=has_no_image(pair.row))


def corrected_scores(
    pairs: Sequence[Pair],
    items: Sequence[RatedItem],
    benchmark: BenchmarkInfo,
    lacks_raters: Callable[[RatedItem], bool],
) -> Json | None:
    """Over every category that was sampled, rated yet or not, so that those with no images weigh only their share."""
    scored = {pair.row.category for pair in pairs}
    sampled = scored & {item.category for item in items}
    rated = {pair.row.category for pair in pairs if pair.human is not None}
    waiting = sampled & {item.category for item in items if not item.missing} - rated
    unfinished = {item.category for item in items if lacks_raters(item)}

    def of_average(average: Average) -> Json | None:
        names = set(average.categories)
        tagged = None if average.tag is None else set(benchmark.tags.get(average.tag, ()))
        chosen = [pair for pair in pairs if pair.row.category in names and (tagged is None or pair.row.id in tagged)]
        found = _estimate(chosen, equal_categories=not average.pooled) if names <= sampled - waiting else None
        return found and found | {"provisional": bool(names & unfinished)}

    overall = _estimate([pair for pair in pairs if pair.row.category in sampled], equal_categories=False)
    return overall and overall | {
        "provisional": bool(unfinished),
        "types": benchmark.grouping.in_order(sampled),
        "unrated_types": benchmark.grouping.in_order(scored - sampled),
        "borrowed_types": benchmark.grouping.in_order(waiting),
        "average": None,
        **{average.key: of_average(average) for average in benchmark.grouping.averages},
    }


def _estimate(pairs: Sequence[Pair], *, equal_categories: bool) -> Json | None:
    if all(pair.human is None for pair in pairs):
        return None
    found = corrected_score(list(map(as_output, pairs)), equal_categories=equal_categories)
    verdicts: dict[str, list[bool]] = defaultdict(list)
    for pair in pairs:
        verdicts[pair.row.category if equal_categories else ""].append(bool(pair.row.applied))
    all_judged = all(pair.row.applied is not None or has_no_image(pair.row) for pair in pairs)
    return found.corrected.as_json() | {
        "outputs": len(pairs),
        "judge": fmean(map(fmean, verdicts.values())) if all_judged else None,
        "people_alone": found.people_alone.as_json(),
        "judge_weight": found.judge_weight,
    }
