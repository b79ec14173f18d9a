"""The human leaderboard: the share of items that most raters call applied, and the mean answers."""

import math
from collections import ChainMap, defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from editval.model.human import QUESTIONS, HumanCell, HumanSummary, MeanAnswer, RatedItem, Standing, StudyRatings
from editval.model.records import Average
from editval.model.summary import AVERAGE, OVERALL
from editval.stats.averages import overall
from editval.stats.continuous import Scale, continuous_interval
from editval.stats.intervals import Estimate, Sample, average_interval
from editval.stats.ranking import rank
from editval.stats.reliability import krippendorff_alpha

_BEST_ANSWER = 3.0


class _Stratum(NamedTuple):
    """One method's sampled items of one category, and the category's weight in a mean."""

    items: list[RatedItem]
    weight: float = 1.0

    @property
    def coverage(self) -> float:
        """The share of the items that have an image."""
        return fmean(not item.missing for item in self.items)


def human_summary(ratings: StudyRatings) -> HumanSummary:
    grouped: dict[str, dict[str, list[RatedItem]]] = defaultdict(lambda: defaultdict(list))
    for item in ratings.items:
        grouped[item.method][item.category].append(item)
    categories = ratings.grouping.in_order(item.category for item in ratings.items)
    of_all = overall(ratings.grouping, categories)
    has_headline = any(a.key == AVERAGE and set(a.categories) <= set(categories) for a in ratings.grouping.averages)
    ranked_by = AVERAGE if has_headline else OVERALL
    standings = {
        method: Standing(
            averages={average.key: _average(own, average, ratings) for average in ratings.grouping.averages},
            overall=_average(own, of_all, ratings),
        )
        for method, own in grouped.items()
    }
    scores = {m: cell.score for m, row in standings.items() if (cell := row.cell(ranked_by)) and cell.score is not None}
    for method, place in rank(scores).items():
        standings[method].rank = place
    order = sorted(standings, key=lambda method: (standings[method].rank or math.inf, method))
    return HumanSummary(
        methods={
            method: {name: _cell([_Stratum(own)], ratings) for name in categories if (own := grouped[method].get(name))}
            for method in order
        },
        standings={method: standings[method] for method in order},
        types=categories,
        grouping=ratings.grouping,
        ranked_by=ranked_by,
        items=len(ratings.items),
        ratings=sum(len(item.answers) for item in ratings.items),
        raters_per_item=ratings.raters_per_item,
        provisional=any(map(ratings.lacks_raters, ratings.items)),
        exclusion=ratings.exclusion,
        alpha={
            question.key: krippendorff_alpha([_answers(item, index) for item in ratings.items], "ordinal")
            for index, question in enumerate(QUESTIONS)
        },
    )


def _answers(item: RatedItem, index: int) -> list[int]:
    return [answer for answers in item.answers if (answer := answers[index]) is not None]


def _average(by_category: Mapping[str, list[RatedItem]], average: Average, ratings: StudyRatings) -> HumanCell | None:
    """In a pooled average a category weighs as many edits as its sample stands for."""
    tagged = None if average.tag is None else set(ratings.tags.get(average.tag, ()))
    strata = []
    for name in average.categories:
        drawn = by_category.get(name, [])
        items = [item for item in drawn if tagged is None or item.id in tagged]
        if items:
            stands_for = ratings.population.get(name, len(drawn)) * len(items) / len(drawn)
            strata.append(_Stratum(items, stands_for if average.pooled else 1.0))
        elif not (drawn and average.pooled):
            return None
    cell = _cell(strata, ratings) if strata else None
    return None if cell is None or cell.score is None else cell


def _cell(strata: Sequence[_Stratum], ratings: StudyRatings) -> HumanCell:
    items = [item for stratum in strata for item in stratum.items]
    photos = ChainMap(ratings.scenes, ratings.photos)
    score = _score(strata, photos)
    return HumanCell(
        **(score.as_json() if score else {}),
        ratings=sum(len(item.answers) for item in items),
        missing=sum(item.missing for item in items),
        unrated=sum(item.score is None for item in items),
        provisional=any(map(ratings.lacks_raters, items)),
        q1=_mean_answer(strata, 0, photos),
        q2=_mean_answer(strata, 1, photos),
        q3=_mean_answer(strata, 2, photos),
    )


def _score(strata: Sequence[_Stratum], photos: Mapping[str, str]) -> Estimate | None:
    """The rated items stand for all that have an image, so missing images weigh what they do in the sample."""
    if any(stratum.coverage and not any(item.answers for item in stratum.items) for stratum in strata):
        return None
    plain = average_interval(_samples(strata, lambda item: item.score, photos))
    if not any(stratum.coverage < 1 and any(item.score is None for item in stratum.items) for stratum in strata):
        return plain
    coverage = average_interval(_samples(strata, lambda item: float(not item.missing), photos))
    with_images = [_Stratum(stratum.items, stratum.weight * stratum.coverage) for stratum in strata]
    rated = average_interval(_samples(with_images, lambda item: None if item.missing else item.score, photos))
    # The score is the product of the two, and their distances to each bound add in quadrature.
    value = coverage.value * rated.value
    below = math.hypot(coverage.value * (rated.value - rated.low), rated.value * (coverage.value - coverage.low))
    above = math.hypot(coverage.value * (rated.high - rated.value), rated.value * (coverage.high - coverage.value))
    return plain._replace(value=value, low=max(value - below, 0.0), high=min(value + above, 1.0))


def _mean_answer(strata: Sequence[_Stratum], index: int, photos: Mapping[str, str]) -> MeanAnswer:
    samples = _samples(strata, lambda item: fmean(given) if (given := _answers(item, index)) else None, photos)
    if not samples:
        return MeanAnswer()
    found = continuous_interval(samples, Scale((0, _BEST_ANSWER), (0, _BEST_ANSWER)))
    figures = found._replace(high=min(found.high, _BEST_ANSWER)).as_json()
    return MeanAnswer(mean=figures.pop("score"), **figures)


def _samples(
    strata: Sequence[_Stratum], measure: Callable[[RatedItem], float | None], photos: Mapping[str, str]
) -> list[Sample]:
    """Of the strata that have values, scaled so that the plain mean of their means is the weighted one."""
    measured = [
        (stratum.weight, pairs)
        for stratum in strata
        if (pairs := [(value, item.image_id) for item in stratum.items if (value := measure(item)) is not None])
    ]
    usual_weight = fmean([weight for weight, _ in measured] or [1])
    return [
        ([value * weight / usual_weight for value, _ in pairs], [photos.get(photo, photo) for _, photo in pairs])
        for weight, pairs in measured
    ]
