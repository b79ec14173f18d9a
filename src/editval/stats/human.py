"""The human leaderboard: the share of items that most raters call applied, and the mean answers."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from editval.model.human import (
    QUESTIONS,
    HumanCell,
    HumanSummary,
    MeanAnswer,
    Means,
    RankedGroup,
    RatedItem,
    Standing,
    StudyRatings,
)
from editval.model.records import Average
from editval.model.summary import AVERAGE, OVERALL
from editval.stats.averages import overall
from editval.stats.intervals import YES_OR_NO, Estimate, Scale, average_interval
from editval.stats.ranking import left_out, rank, shared_edits
from editval.stats.reliability import krippendorff_alpha
from editval.stats.sheet import split

_ANSWERS = Scale((0, 3), (0, 3))


class _Stratum(NamedTuple):
    """One method's sampled items of one category, and the category's weight in a mean."""

    items: list[RatedItem]
    weight: float = 1.0
    #: The weight is a number of edits.
    pooled: bool = False

    @property
    def coverage(self) -> float:
        """The share of the items that have an image."""
        return fmean(not item.missing for item in self.items)


def human_summary(ratings: StudyRatings) -> HumanSummary:
    by_method = split(ratings.items, "method")
    category_of = {item.id: item.category for item in ratings.items}
    categories = ratings.grouping.in_order(category_of.values())
    have = {method: {item.id for item in own} for method, own in by_method.items()}
    groups: list[RankedGroup] = []
    standings: dict[str, Standing] = {}
    for members, shared in shared_edits(have):
        common = ratings.grouping.in_order(category_of[edit] for edit in shared)
        has_headline = any(a.key == AVERAGE and set(a.categories) <= set(common) for a in ratings.grouping.averages)
        group = RankedGroup(methods=sorted(members), ranked_by=AVERAGE if has_headline else OVERALL, categories=common)
        own = {method: Standing(**dict(_means(by_method[method], categories, ratings))) for method in group.methods}
        if len(shared) < len(category_of):
            group.note = left_out(ratings.grouping, category_of, shared, {m: have[m] for m in group.methods}).words
            for method, standing in own.items():
                standing.shared = _means([item for item in by_method[method] if item.id in shared], common, ratings)
        cells = {method: (standing.shared or standing).cell(group.ranked_by) for method, standing in own.items()}
        if all(cells.values()):  # or the first to be rated would be crowned
            for method, place in rank({method: cell.score for method, cell in cells.items() if cell}).items():
                own[method].rank = place
        group.methods.sort(key=lambda method: own[method].rank or 0)
        standings |= {method: own[method] for method in group.methods}
        groups.append(group)
    sampled = {method: split(by_method[method], "category") for method in standings}
    return HumanSummary(
        methods={
            method: {name: _cell([_Stratum(own[name])], ratings) for name in categories if name in own}
            for method, own in sampled.items()
        },
        standings=standings,
        types=categories,
        grouping=ratings.grouping,
        groups=groups,
        ranked_by=groups[0].ranked_by if groups else OVERALL,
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


def _means(items: Iterable[RatedItem], categories: Sequence[str], ratings: StudyRatings) -> Means:
    own, of_all = split(items, "category"), overall(ratings.grouping, categories)
    return Means(
        averages={average.key: _average(own, average, ratings) for average in ratings.grouping.averages},
        overall=_average(own, of_all, ratings),
        all_edits=_average(own, of_all.model_copy(update={"pooled": True}), ratings),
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
            strata.append(_Stratum(items, stands_for, pooled=True) if average.pooled else _Stratum(items))
        elif not (drawn and average.pooled):
            return None
    cell = _cell(strata, ratings) if strata else None
    return None if cell is None or cell.score is None else cell


def _cell(strata: Sequence[_Stratum], ratings: StudyRatings) -> HumanCell:
    items = [item for stratum in strata for item in stratum.items]
    photos = ratings.cluster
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


def _score(strata: Sequence[_Stratum], photos: Callable[[str], str]) -> Estimate | None:
    """The rated items stand for all that have an image, so missing images weigh what they do in the sample."""
    if any(stratum.coverage and not any(item.answers for item in stratum.items) for stratum in strata):
        return None
    plain = _estimate(strata, lambda item: item.score, photos)
    if not any(stratum.coverage < 1 and any(item.score is None for item in stratum.items) for stratum in strata):
        return plain
    coverage = _estimate(strata, lambda item: float(not item.missing), photos)
    with_images = [_Stratum(stratum.items, stratum.weight * stratum.coverage) for stratum in strata]
    rated = _estimate(with_images, lambda item: None if item.missing else item.score, photos)
    # The score is the product of the two, and their distances to each bound add in quadrature.
    value = coverage.value * rated.value
    below = math.hypot(coverage.value * (rated.value - rated.low), rated.value * (coverage.value - coverage.low))
    above = math.hypot(coverage.value * (rated.high - rated.value), rated.value * (coverage.high - coverage.value))
    return plain._replace(value=value, low=max(value - below, 0.0), high=min(value + above, 1.0))


def _mean_answer(strata: Sequence[_Stratum], index: int, photos: Callable[[str], str]) -> MeanAnswer:
    answered = []
    for stratum in strata:
        if items := [item for item in stratum.items if _answers(item, index)]:
            # Only edits that have an image, and are asked this question, have an answer to pool.
            asked = stratum.coverage * len(items) / sum(bool(item.answers) for item in stratum.items)
            answered.append(_Stratum(items, stratum.weight * asked if stratum.pooled else 1.0))
    if not answered:
        return MeanAnswer()
    found = _estimate(answered, lambda item: fmean(_answers(item, index)), photos, _ANSWERS)
    figures = found.as_json()
    return MeanAnswer(mean=figures.pop("score"), **figures)


def _estimate(
    strata: Sequence[_Stratum],
    measure: Callable[[RatedItem], float | None],
    photos: Callable[[str], str],
    scale: Scale = YES_OR_NO,
) -> Estimate:
    """The weighted mean of the strata that have values."""
    samples, weights = [], []
    for stratum in strata:
        if pairs := [(value, item.image_id) for item in stratum.items if (value := measure(item)) is not None]:
            samples.append(([value for value, _ in pairs], [photos(photo) for _, photo in pairs]))
            weights.append(stratum.weight)
    return average_interval(samples, scale, weights)
