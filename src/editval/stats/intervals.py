"""Means with 95% intervals that treat a photo, not an edit, as the unit of sampling. docs/statistics.md has the method.

The variance comes from leaving out one photo at a time, which needs no random numbers and one pass over the data.
"""

import math
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

#: Values, and the photo that each belongs to.
Sample = tuple[Iterable[float], Iterable[Hashable]]

ALPHA = 0.05
#: What is believed before the data, in photos. Both are set by benchmarks/interval_coverage.py.
_SCORE_PRIOR = 0.1
_DIFFERENCE_PRIOR = 0.5
#: From this many photos on, a category of an average is trusted to show its own variance. It is set by
#: benchmarks/continuous_coverage.py.
_ENOUGH_PHOTOS = 8


class Scale(NamedTuple):
    #: The least and the greatest value possible, where there are such.
    bounds: tuple[float, float] | None = None
    #: The values of a ruined and a perfect output, for a measure that often piles up at one and jumps to the other.
    extremes: tuple[float, float] | None = None
    yes_or_no: bool = False

    @property
    def jump(self) -> float:
        return self.extremes[1] - self.extremes[0] if self.extremes else 0.0


YES_OR_NO = Scale((0, 1), (0, 1), yes_or_no=True)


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


class Part(NamedTuple):
    """Edits whose mean is taken: a category's, or all those of a pooled average."""

    #: A line for each method or pair of methods and a column for each edit, with NaN where there is no value.
    values: NDArray[np.float64]
    #: Each edit's photo.
    photos: NDArray[Any]
    weight: float = 1.0


class Spread(NamedTuple):
    """The mean of some parts' means, and how much it moves when a photo is left out."""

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
    smallest: float
    largest: float
    #: From 0 to 1, how much of an average comes from parts that are too small to show their variance.
    doubt: float


@np.errstate(invalid="ignore", divide="ignore")
def spreads(parts: Sequence[Part], span: float) -> list[Spread | None]:
    """The jackknife, for every line at once. A line that has no value in some part gets None.

    A part on one photo cannot show its variance. It is given the largest within `span`, or within the line's values.
    """
    every = np.concatenate([part.values for part in parts], axis=1)
    smallest, largest = np.fmin.reduce(every, axis=1), np.fmax.reduce(every, axis=1)
    photos = np.unique(np.concatenate([part.photos for part in parts]))
    shifts, weights, moved = np.zeros((3, len(every), len(photos)))
    means, squares, variances, seen = np.zeros((4, len(parts), len(every)))
    shares = np.array([part.weight for part in parts]) / sum(part.weight for part in parts)
    for number, part in enumerate(parts):
        order = np.argsort(part.photos, kind="stable")
        own, starts = np.unique(np.searchsorted(photos, part.photos[order]), return_index=True)
        has = ~np.isnan(part.values[:, order])
        values = np.where(has, part.values[:, order], 0.0)
        sums, sizes, magnitudes = (np.add.reduceat(x, starts, axis=1) for x in (values, has * 1.0, np.abs(values)))
        size = sizes.sum(axis=1, keepdims=True)
        mean = sums.sum(axis=1, keepdims=True) / size
        shift = (sums - sizes * mean) / np.maximum(size - sizes, 1) * np.sqrt(1 - sizes / size)
        shifts[:, own] += shares[number] * shift
        weights[:, own] += shares[number] * sizes / size
        moved[:, own] += magnitudes
        means[number], squares[number] = mean[:, 0], (values**2).sum(axis=1) / size[:, 0]
        variances[number], seen[number] = (shift**2).sum(axis=1), np.count_nonzero(sizes, axis=1)
    mean = (shares[:, None] * means).sum(axis=0)
    scatter = np.maximum((shares[:, None] * squares).sum(axis=0) - mean**2, 0.0)
    # A few photos often agree by chance. So a small part is taken to vary as much as the values of all parts do.
    doubt = np.clip((_ENOUGH_PHOTOS - seen) / (_ENOUGH_PHOTOS - 2), 0, 1) * (len(parts) > 1)
    unseen = np.where(seen == 1, (span or largest - smallest) ** 2 / 4, doubt * (scatter / seen - variances).clip(0))
    variance = (shifts**2).sum(axis=1) + (shares[:, None] ** 2 * unseen).sum(axis=0)
    counts = [np.count_nonzero(x, axis=1) for x in (~np.isnan(every), weights, moved)]
    columns = (mean, variance, scatter, 1 / (weights**2).sum(axis=1), *counts, smallest, largest, shares @ doubt)
    lines = zip(*(column.tolist() for column in columns), strict=True)
    return [None if math.isnan(line[0]) else Spread(*line) for line in lines]


def spread(samples: Sequence[Sample], span: float, weights: Sequence[float] = ()) -> Spread:
    """Of the mean of the samples' means, which is the plain one without `weights`. The samples may share photos."""
    listed = [sorted(zip(map(str, photos), map(float, values), strict=True)) for values, photos in samples]
    if not listed or not all(listed):
        raise ValueError("a mean needs at least one value")
    parts = [
        Part(np.array([[value for _, value in pairs]]), np.array([photo for photo, _ in pairs]), weight)
        for pairs, weight in zip(listed, weights or [1.0] * len(listed), strict=True)
    ]
    return next(filter(None, spreads(parts, span)))


def mean_interval(values: Iterable[float], photos: Iterable[Hashable], scale: Scale = YES_OR_NO) -> Estimate:
    return average_interval([(values, photos)], scale)


def average_interval(samples: Sequence[Sample], scale: Scale = YES_OR_NO, weights: Sequence[float] = ()) -> Estimate:
    return interval(spread(samples, scale.jump, weights), scale)


def interval(found: Spread, scale: Scale) -> Estimate:
    """It holds the mean and stays within the scale."""
    low, high = _of_share(found) if scale.yes_or_no else _of_continuous(found, scale)
    return Estimate(found.mean, min(low, found.mean), max(high, found.mean), found.n, found.photos)


def _of_share(found: Spread) -> tuple[float, float]:
    # Wilson's interval for as many independent trials as would give this variance. Near 0 and 1 the variance says
    # little, so that number leans towards one trial a photo, and is just that when every value is at one bound.
    # Graded values, which lie between the bounds, show their variance sooner and lean less.
    share, photos = min(max(found.mean, 0.0), 1.0), found.effective_photos
    leaning = found.scatter / max(share * (1 - share), found.scatter) if found.scatter > 1e-14 else 1.0
    prior = leaning * _SCORE_PRIOR / photos
    trials = (share * (1 - share) + prior) / (found.variance + prior / photos)
    return wilson(share, t_quantile(photos + 1, ALPHA) ** 2 / trials)


def _of_continuous(found: Spread, scale: Scale) -> tuple[float, float]:
    """It changes smoothly with the data, also at a bound. On one photo it is all that the scale allows."""
    least, most = scale.bounds or (-math.inf, math.inf)
    least, most, mean = min(least, found.smallest), max(most, found.largest), found.mean
    if found.photos == 1:
        return least, most
    half = _students_half(found, ALPHA)
    low, high = mean - half, mean + half
    if scale.bounds and least < mean < most:
        # Near a bound the values are skewed away from it. Wilson's interval for this variance leans the same way.
        ends = wilson((mean - least) / (most - least), half**2 / ((mean - least) * (most - mean)))
        low, high = (least + (most - least) * end for end in ends)
    if scale.extremes:
        # A few photos can all miss a rare jump, so the interval reaches as far as one such photo would move the mean.
        unseen = 1 + found.doubt
        down, up = (mean + (extreme - mean) * unseen / (found.effective_photos + unseen) for extreme in scale.extremes)
        low, high = min(low, down), max(high, up)
    return max(low, least), min(high, most)


def difference(found: Spread, scale: Scale, alpha: float = ALPHA) -> Estimate:
    """The mean of paired differences, with an interval that misses at `alpha`."""
    photos, centre, prior = found.effective_photos, found.mean, _DIFFERENCE_PRIOR
    if scale.yes_or_no:
        # A fraction of a photo is added, won half by each method, as Agresti and Min do for single pairs. So two
        # methods that agree on every edit are not called equal, and a clean sweep is not called certain.
        centre = found.mean * photos / (photos + prior)
        squares = photos**2 * found.variance + photos * (found.mean - centre) ** 2 + prior * (1 + centre**2)
        half = t_quantile(photos + 1, alpha) * math.sqrt(squares) / (photos + prior)
    else:
        half = max(_students_half(found, alpha), prior * scale.jump / (photos + 1)) if found.photos > 1 else math.inf
    reach = scale.bounds[1] - scale.bounds[0] if scale.bounds else math.inf
    low, high = max(centre - half, -reach), min(centre + half, reach)
    if found.nonzero_photos < photos_needed(alpha):
        low, high = min(low, 0.0), max(high, 0.0)
    return Estimate(found.mean, min(low, found.mean), max(high, found.mean), found.n, found.photos)


def _students_half(found: Spread, alpha: float) -> float:
    freedom = found.effective_photos - 1
    return t_quantile(max(freedom, 2) if freedom > 1.5 else 1, alpha) * math.sqrt(found.variance)


def wilson(share: float, pull: float) -> tuple[float, float]:
    """Wilson's interval. `pull` is the square of the quantile, divided by the number of trials."""
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(min(centre - half, share), 0.0), min(max(centre + half, share), 1.0)


def photos_needed(alpha: float) -> int:
    """On fewer photos than this, one of two equal methods wins them all by chance more often than `alpha`."""
    return math.ceil(1 - math.log2(alpha))


@lru_cache(maxsize=4096)
def t_quantile(freedom: float, alpha: float) -> float:
    """Student's t is further from zero than this with probability `alpha`."""
    return -float(stdtrit(freedom, alpha / 2))
