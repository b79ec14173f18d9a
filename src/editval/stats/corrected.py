"""The score that people would give to all of a method's outputs, from the judge on all and people on a sample.

This is prediction-powered inference with a tuned weight on the judge (Angelopoulos, Duchi and Zrnic, "PPI++", 2023),
stratified by category and clustered by photo. docs/human-corrected-score.md has the method and its simulation.
A sample's size is chosen by simulating studies from the judge's verdicts, with people who overturn some of them.
"""

import math
import random
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from editval.stats.intervals import ALPHA, Estimate, t_quantile, wilson

#: Photos at the very ends of their range that the variance allows for, so that a lucky sample is not taken as proof.
_SURPRISES = 2
#: How often people are assumed to agree with a verdict. The study is what will measure it.
ASSUMED_AGREEMENT = 0.85
#: Two ratings are the fewest that show a category's spread.
FEWEST_A_CATEGORY = 2
#: A width that the list is too short for is given up at this multiple of what rating everything would give.
_NEAR_ENOUGH = 1.1
#: A method with images for less than this share of a category gets a larger draw from it.
_SPARSE = 0.5
_TRIALS = 16


class Output(NamedTuple):
    """`human` is None unless people rated it. A `missing` output is a known failure and needs no rating."""

    category: str
    photo: Hashable
    judge: float
    human: float | None = None
    missing: bool = False


class Corrected(NamedTuple):
    corrected: Estimate
    #: The same estimate with no weight on the judge.
    people_alone: Estimate
    judge_weight: float


def corrected_score(outputs: Sequence[Output], *, equal_categories: bool = False) -> Corrected:
    """The mean over all outputs or, with `equal_categories`, the plain mean of the categories' means.

    The rated outputs of each category must be a random sample of it, and there must be at least one in all. A
    category with none borrows the others' mean, and is given the largest variance there is.
    """
    terms = _Terms(outputs, equal_categories)
    weight = terms.best_weight()
    alone, corrected = terms.estimate(0.0), terms.estimate(weight)
    # Less variance can still be a wider interval, since the width also depends on how near the score is to 0 or 1.
    if corrected.high - corrected.low > alone.high - alone.low:
        return Corrected(alone, alone, 0.0)
    return Corrected(corrected, alone, weight)


def _means(rated: Sequence[tuple[float, float, Hashable]]) -> tuple[float, float]:
    return fmean(human for human, _, _ in rated), fmean(judge for _, judge, _ in rated)


class _Terms:
    """The estimate is `people + weight * gap`, and a photo moves it by `by_people[photo] + weight * by_gap[photo]`."""

    def __init__(self, outputs: Sequence[Output], equal_categories: bool) -> None:
        strata: dict[str, list[Output]] = defaultdict(list)
        for output in outputs:
            strata[output.category].append(output)
        rated = [(o.human, o.judge, o.photo) for o in outputs if o.human is not None and not o.missing]
        self.n, self.photos = len(rated), len({photo for _, _, photo in rated})
        #: Ratings of one photo in one category tell little more than one of them does.
        self.units = len({(o.category, o.photo) for o in outputs if o.human is not None and not o.missing})
        self.pooled = _means(rated)
        self.people = self.gap = self.squared_weights = self.unknown = 0.0
        self.by_people: dict[Hashable, float] = defaultdict(float)
        self.by_gap: dict[Hashable, float] = defaultdict(float)
        self.shares: dict[Hashable, float] = defaultdict(float)
        for stratum in strata.values():
            self._add(stratum, 1 / len(strata) if equal_categories else len(stratum) / len(outputs))
        self.surprise = _SURPRISES * self.squared_weights / self.units / 4

    def _add(self, stratum: list[Output], share: float) -> None:
        present = [output for output in stratum if not output.missing]
        if not present:
            return
        rated = [(o.human, o.judge, o.photo) for o in present if o.human is not None]
        n, each, coverage = len(rated), share / len(stratum), len(present) / len(stratum)
        people, judge_there = _means(rated) if rated else self.pooled
        judge = fmean(output.judge for output in present)
        self.people += share * coverage * people
        self.gap += share * coverage * (judge - judge_there)
        weight = share * coverage / max(n, 1)
        sizes = Counter(photo for _, _, photo in rated).values()
        self.squared_weights += sum((size * weight) ** 2 for size in sizes)
        self.unknown += 0.0 if rated else weight**2 / 4
        for output in stratum:
            self.by_people[output.photo] += each * people * ((not output.missing) - coverage)
            self.by_gap[output.photo] += 0.0 if output.missing else each * (output.judge - judge)
        # One photo shows no spread about its own mean, so it is measured from the mean of all categories.
        photos = len(sizes)
        centres, scale = ((people, judge_there), math.sqrt(photos / (photos - 1))) if photos > 1 else (self.pooled, 1.0)
        for human, verdict, photo in rated:
            self.shares[photo] += weight
            self.by_people[photo] += weight * scale * (human - centres[0])
            self.by_gap[photo] -= weight * scale * (verdict - centres[1])

    def best_weight(self) -> float:
        """The weight from 0 to 1 with the least variance."""
        slope = sum(self.by_people[photo] * shift for photo, shift in self.by_gap.items()) + self.surprise
        curve = sum(shift**2 for shift in self.by_gap.values()) + self.surprise
        return min(max(-slope / curve, 0.0), 1.0)

    def estimate(self, weight: float) -> Estimate:
        """Wilson's interval for as many independent trials as would give this variance."""
        value = min(max(self.people + weight * self.gap, 0.0), 1.0)
        variance = sum((self.by_people[photo] + weight * shift) ** 2 for photo, shift in self.by_gap.items())
        variance += self.surprise * (1 + weight) ** 2 + self.unknown
        inside = (value * self.units + 0.5) / (self.units + 1)
        trials = inside * (1 - inside) / variance
        if self.photos < 2:  # one photo shows nothing of how photos differ
            trials = min(trials, 1.0)
        effective_photos = sum(self.shares.values()) ** 2 / sum(share**2 for share in self.shares.values())  # Kish
        pull = t_quantile(max(effective_photos - 1, 1), ALPHA) ** 2 / trials
        return Estimate(value, *wilson(value, pull), self.n, self.photos)


def smallest_quotas(
    methods: Mapping[str, Sequence[Output]], edits: Mapping[str, int], width: float
) -> dict[str, dict[str, int]]:
    """By method, how many of each category's `edits` to draw for an expected interval of at most `width`.

    The methods get equal quotas, so that they can be ranked. One with mostly missing images gets its own.
    """
    sparse = [name for name, outputs in methods.items() if any(map(_is_sparse, _coverage(outputs).values()))]
    shared = _shared_quotas([outputs for name, outputs in methods.items() if name not in sparse], edits, width)
    return {name: _shared_quotas([own], edits, width) if name in sparse else shared for name, own in methods.items()}


def _shared_quotas(methods: Collection[Sequence[Output]], edits: Mapping[str, int], width: float) -> dict[str, int]:
    # Each further edit goes to the category that is furthest below its share (the Sainte-Laguë method).
    turns = sorted(
        (0 if number < FEWEST_A_CATEGORY else (number + 0.5) / count, category)
        for category, count in edits.items()
        for number in range(count)
    )

    def quotas(total: int) -> dict[str, int]:
        return dict(Counter(category for _, category in turns[:total]))

    def needed(outputs: Sequence[Output], at_least: int) -> int:
        if (first := expected_width(outputs, quotas(at_least), edits)) <= width:
            return at_least
        target = max(width, _NEAR_ENOUGH * expected_width(outputs, edits, edits))
        if first <= target:
            return at_least
        totals = range(at_least + 1, len(turns))
        return totals.start + bisect_left(
            totals, True, key=lambda n: expected_width(outputs, quotas(n), edits) <= target
        )

    total = sum(min(count, FEWEST_A_CATEGORY) for count in edits.values())
    for outputs in methods:
        total = needed(outputs, total)
    return quotas(total)


def draws(outputs: Sequence[Output], quotas: Mapping[str, int], edits: Mapping[str, int]) -> dict[str, int]:
    """The edits to draw for one method: the quotas, raised where most of the drawn images would be missing."""
    return {
        name: min(round(quotas[name] / share) if _is_sparse(share) else quotas[name], edits[name])
        for name, share in _coverage(outputs).items()
    }


def expected_width(outputs: Sequence[Output], quotas: Mapping[str, int], edits: Mapping[str, int]) -> float:
    """The mean width of one method's corrected interval over simulated studies."""
    places = defaultdict(list)
    for place, output in enumerate(outputs):
        places[output.category].append(place)
    drawn = draws(outputs, quotas, edits)
    widths = []
    for trial in range(_TRIALS):
        dice = random.Random(trial)
        rated = list(outputs)
        for category, own in places.items():
            # The same dice at every size, so that a larger sample contains the smaller one.
            lots = [(place, dice.random()) for place in dice.sample(own, len(own))]
            for place, lot in lots[: drawn[category]]:
                chance = min(max(outputs[place].judge, 1 - ASSUMED_AGREEMENT), ASSUMED_AGREEMENT)
                rated[place] = outputs[place]._replace(human=None if outputs[place].missing else float(lot < chance))
        if any(output.human is not None for output in rated):
            found = corrected_score(rated).corrected
            widths.append(found.high - found.low)
    return fmean(widths) if widths else 1.0


def _coverage(outputs: Sequence[Output]) -> dict[str, float]:
    expected = Counter(output.category for output in outputs)
    present = Counter(output.category for output in outputs if not output.missing)
    return {name: present[name] / count for name, count in expected.items()}


def _is_sparse(coverage: float) -> bool:
    return 0 < coverage < _SPARSE
