"""The score that people would give to all of a method's outputs, from the judge on all and people on a sample.

This is prediction-powered inference with a tuned weight on the judge (Angelopoulos, Duchi and Zrnic, "PPI++", 2023),
stratified by category and clustered by photo. docs/human-corrected-score.md has the method and its simulation.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from statistics import fmean
from typing import NamedTuple

from editval.stats.intervals import ALPHA, Estimate, t_quantile

#: Ratings at the very ends of their range that the variance allows for, so that a lucky sample is not taken as proof.
_SURPRISES = 2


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
        self.pooled = _means(rated)
        self.people = self.gap = self.squared_weights = self.unknown = 0.0
        self.by_people: dict[Hashable, float] = defaultdict(float)
        self.by_gap: dict[Hashable, float] = defaultdict(float)
        self.shares: dict[Hashable, float] = defaultdict(float)
        for stratum in strata.values():
            self._add(stratum, 1 / len(strata) if equal_categories else len(stratum) / len(outputs))
        self.surprise = _SURPRISES * self.squared_weights / self.n / 4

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
        self.squared_weights += n * weight**2
        self.unknown += 0.0 if rated else weight**2 / 4
        for output in stratum:
            self.by_people[output.photo] += each * people * ((not output.missing) - coverage)
            self.by_gap[output.photo] += 0.0 if output.missing else each * (output.judge - judge)
        # One rating shows no spread about its own mean, so it is measured from the mean of all categories.
        centres, scale = ((people, judge_there), math.sqrt(n / (n - 1))) if n > 1 else (self.pooled, 1.0)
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
        inside = (value * self.n + 0.5) / (self.n + 1)
        trials = inside * (1 - inside) / variance
        if self.photos < 2:  # one photo shows nothing of how photos differ
            trials = min(trials, 1.0)
        effective_photos = sum(self.shares.values()) ** 2 / sum(share**2 for share in self.shares.values())  # Kish
        pull = t_quantile(max(effective_photos - 1, 1), ALPHA) ** 2 / trials
        centre = (value + pull / 2) / (1 + pull)
        half = math.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
        return Estimate(
            value, max(min(centre - half, value), 0.0), min(max(centre + half, value), 1.0), self.n, self.photos
        )
