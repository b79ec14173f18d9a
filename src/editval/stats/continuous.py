"""Intervals by photo for measures that are not yes or no. They change smoothly with the data, also at a bound."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from editval.stats.intervals import ALPHA, Estimate, Sample, Spread, photos_needed, spread, t_quantile, wilson


class Scale(NamedTuple):
    #: The least and the greatest value possible, where there are such.
    bounds: tuple[float, float] | None = None
    #: The values of a ruined and a perfect output, for a measure that often piles up at one and jumps to the other.
    extremes: tuple[float, float] | None = None

    @property
    def jump(self) -> float | None:
        return self.extremes[1] - self.extremes[0] if self.extremes else None


def continuous_interval(samples: Sequence[Sample], scale: Scale) -> Estimate:
    """The plain mean of several samples' means. On one photo the interval is all that the scale allows."""
    listed = [(list(values), photos) for values, photos in samples]
    smallest, largest = (pick(pick(values) for values, _ in listed) for pick in (min, max))
    found = spread(listed, scale.jump or largest - smallest)
    least, most = scale.bounds or (-math.inf, math.inf)
    least, most, mean = min(least, smallest), max(most, largest), found.mean
    if found.photos == 1:
        return Estimate(mean, least, most, found.n, found.photos)
    half = _t(found, ALPHA) * math.sqrt(found.variance)
    low, high = mean - half, mean + half
    if scale.bounds and least < mean < most:
        # Near a bound the values are skewed away from it. Wilson's interval for this variance leans the same way.
        span = most - least
        share = (mean - least) / span
        low, high = (least + span * end for end in wilson(share, half**2 / ((mean - least) * (most - mean))))
    if scale.extremes:
        # A few photos can all miss a rare jump, so the interval reaches as far as one such photo would move the mean.
        down, up = (mean + (extreme - mean) / (found.effective_photos + 1) for extreme in scale.extremes)
        low, high = min(low, down), max(high, up)
    return Estimate(mean, max(min(low, mean), least), min(max(high, mean), most), found.n, found.photos)


def continuous_difference(found: Spread, scale: Scale, alpha: float = ALPHA) -> Estimate:
    """The mean of paired differences with Student's interval, which misses at `alpha`."""
    reach = scale.bounds[1] - scale.bounds[0] if scale.bounds else math.inf
    half = _t(found, alpha) * math.sqrt(found.variance) if found.photos > 1 else math.inf
    if scale.jump:  # half a photo's jump, as for differences of yes and no
        half = max(half, scale.jump / 2 / (found.effective_photos + 1))
    low, high = max(found.mean - half, -reach), min(found.mean + half, reach)
    if found.nonzero_photos < photos_needed(alpha):
        low, high = min(low, 0.0), max(high, 0.0)
    return Estimate(found.mean, min(low, found.mean), max(high, found.mean), found.n, found.photos)


def _t(found: Spread, alpha: float) -> float:
    freedom = found.effective_photos - 1
    # With one degree of freedom Student's t is Cauchy's distribution.
    return t_quantile(max(freedom, 2), alpha) if freedom > 1.5 else 1 / math.tan(math.pi * alpha / 2)
