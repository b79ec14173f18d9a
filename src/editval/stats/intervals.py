"""Means with 95% intervals that treat a photo, not an edit, as the unit of sampling. docs/statistics.md has the method.

The variance comes from leaving out one photo at a time, which needs no random numbers and one pass over the data.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from statistics import NormalDist
from typing import Any, NamedTuple

#: Values, and the photo that each belongs to.
Sample = tuple[Iterable[float], Iterable[Hashable]]

ALPHA = 0.05
#: What is believed before the data, in photos. Both are set by benchmarks/interval_coverage.py.
_SCORE_PRIOR = 0.1
_DIFFERENCE_PRIOR = 0.5


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    #: How many values, and on how many distinct photos.
    n: int
    photos: int

    def as_json(self) -> dict[str, Any]:
        value, low, high = map(rounded, self[:3])
        return {"score": value, "low": low, "high": high, "n": self.n, "photos": self.photos}


def rounded(number: float) -> float | None:
    """Without the noise of arithmetic, so that equal scores tie. JSON has no infinity."""
    return round(number, 12) + 0.0 if math.isfinite(number) else None


class Spread(NamedTuple):
    """The plain mean of some samples' means, and how much it moves when a photo is left out."""

    mean: float
    variance: float
    #: The variance of one value.
    scatter: float
    #: As many photos of equal weight as would tell as much as these unequal ones (Kish).
    effective_photos: float
    n: int
    photos: int
    #: The photos with a value other than zero.
    nonzero_photos: int


def mean_interval(
    values: Iterable[float], photos: Iterable[Hashable], bounds: tuple[float, float] = (0, 1)
) -> Estimate:
    """The mean of at least one value within `bounds`. The interval stays within them and always has width."""
    return average_interval([(values, photos)], bounds)


def average_interval(samples: Sequence[Sample], bounds: tuple[float, float] = (0, 1)) -> Estimate:
    """The plain mean of several samples' means. The samples may share photos."""
    least, span = bounds[0], bounds[1] - bounds[0]
    found = spread(samples, span)
    share = min(max((found.mean - least) / span, 0.0), 1.0)
    # Wilson's interval for as many independent trials as would give this variance. Near 0 and 1 the variance says
    # little, so that number leans towards one trial a photo, and is just that when every value is at one bound.
    # Graded values, which lie between the bounds, show their variance sooner and lean less.
    scatter = found.scatter / span**2
    prior = (
        (scatter / max(share * (1 - share), scatter) if scatter > 1e-14 else 1.0)
        * _SCORE_PRIOR
        / found.effective_photos
    )
    trials = (share * (1 - share) + prior) / (found.variance / span**2 + prior / found.effective_photos)
    low, high = wilson(share, t_quantile(found.effective_photos + 1, ALPHA) ** 2 / trials)
    return Estimate(least + span * share, least + span * low, least + span * high, found.n, found.photos)


def wilson(share: float, pull: float) -> tuple[float, float]:
    """Wilson's interval. `pull` is the square of the quantile, divided by the number of trials."""
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(min(centre - half, share), 0.0), min(max(centre + half, share), 1.0)


def difference_interval(samples: Sequence[Sample], alpha: float = ALPHA) -> Estimate:
    """The plain mean of samples of paired differences, each from -1 to 1, with an interval that misses at `alpha`."""
    return share_difference(spread(samples, 2), alpha)


def share_difference(found: Spread, alpha: float = ALPHA) -> Estimate:
    # A fraction of a photo is added, won half by each method, as Agresti and Min do for single pairs. So two methods
    # that agree on every edit are not called equal, and a clean sweep is not called certain.
    photos, prior = found.effective_photos, _DIFFERENCE_PRIOR
    centre = found.mean * photos / (photos + prior)
    squares = photos**2 * found.variance + photos * (found.mean - centre) ** 2 + prior * (1 + centre**2)
    half = t_quantile(photos + 1, alpha) * math.sqrt(squares) / (photos + prior)
    low, high = max(centre - half, -1.0), min(centre + half, 1.0)
    if found.nonzero_photos < photos_needed(alpha):
        low, high = min(low, 0.0), max(high, 0.0)
    return Estimate(found.mean, min(low, found.mean), max(high, found.mean), found.n, found.photos)


def photos_needed(alpha: float) -> int:
    """On fewer photos than this, one of two equal methods wins them all by chance more often than `alpha`."""
    return math.ceil(1 - math.log2(alpha))


def spread(samples: Sequence[Sample], span: float) -> Spread:
    """`span` is the range of a value. A sample on one photo cannot show its variance, and is given the largest."""
    means, squares, unknown, n = [], [], 0.0, 0
    shifts: dict[Hashable, float] = defaultdict(float)
    weights: dict[Hashable, float] = defaultdict(float)
    nonzero: set[Hashable] = set()
    for values, photos in samples:
        clusters: dict[Hashable, list[float]] = defaultdict(list)
        for value, photo in zip(values, photos, strict=True):
            clusters[photo].append(value)
        size = sum(map(len, clusters.values()))
        if not size:
            raise ValueError("a mean needs at least one value")
        sums = [math.fsum(cluster) for cluster in clusters.values()]
        mean = math.fsum(sums) / size
        for (photo, cluster), total in zip(clusters.items(), sums, strict=True):
            weights[photo] += len(cluster) / size
            if len(clusters) > 1:
                shift = (total - len(cluster) * mean) / (size - len(cluster))
                shifts[photo] += shift * math.sqrt(1 - len(cluster) / size)
        unknown += span**2 / 4 if len(clusters) == 1 else 0.0
        nonzero.update(photo for photo, cluster in clusters.items() if any(cluster))
        means.append(mean)
        squares.append(math.fsum(value * value for cluster in clusters.values() for value in cluster) / size)
        n += size
    count = len(means)
    variance = (math.fsum(shift**2 for shift in shifts.values()) + unknown) / count**2
    effective = count**2 / math.fsum(weight**2 for weight in weights.values())
    mean = math.fsum(means) / count
    return Spread(
        mean, variance, max(math.fsum(squares) / count - mean**2, 0.0), effective, n, len(weights), len(nonzero)
    )


@lru_cache(maxsize=4096)
def t_quantile(freedom: float, alpha: float) -> float:
    """Student's t is further from zero than this with probability `alpha`, for 2 or more degrees of freedom.

    Hill's expansions (Algorithm 396, 1970). Importing SciPy for this would take longer than a cached run does.
    """
    a = 1 / (freedom - 0.5)
    b = 48 / a**2
    c = ((20700 * a / b - 98) * a - 16) * a + 96.36
    d = ((94.5 / (b + c) - 3) / b + 1) * math.sqrt(a * math.pi / 2) * freedom
    y = (d * alpha) ** (2 / freedom)
    if y > 0.05 + a:
        z = NormalDist().inv_cdf(alpha / 2)
        c += 0.3 * (freedom - 4.5) * (z + 0.6) if freedom < 5 else 0.0
        c += (((0.05 * d * z - 5) * z - 7) * z - 2) * z + b
        y = z * z
        y = math.expm1(a * ((((((0.4 * y + 6.3) * y + 36) * y + 94.5) / c - y - 3) / b + 1) * z) ** 2)
    else:
        tail = 1 / (((freedom + 6) / (freedom * y) - 0.089 * d - 0.822) * (freedom + 2) * 3) + 0.5 / (freedom + 4)
        y = (tail * y - 1) * (freedom + 1) / (freedom + 2) + 1 / y
    return math.sqrt(freedom * y)
