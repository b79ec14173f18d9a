"""`intervals.spread` of paired differences, for thousands of pairs of methods at once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from editval.stats.intervals import Spread

#: How many differences are held at a time.
_CHUNK = 2**18


class Part(NamedTuple):
    """Edits whose mean is taken: a category's, or all those of a pooled average."""

    #: A row for each method and a column for each edit, with NaN where the method has no value.
    values: NDArray[np.float64]
    #: The number of each edit's photo.
    photos: NDArray[np.intp]


def paired_spreads(parts: Sequence[Part], pairs: Sequence[tuple[int, int]], span: float | None) -> Iterator[Spread]:
    """For each pair of rows, of the plain mean over `parts`. Each pair must share an edit in every part.

    `span` is the range of a difference. With None it is that of the pair's own differences.
    """
    photos = np.unique(np.concatenate([part.photos for part in parts]))
    by_photo = []
    for part in parts:
        order = np.argsort(part.photos, kind="stable")
        by_photo.append(Part(part.values[:, order], np.searchsorted(photos, part.photos[order])))
    step = max(_CHUNK // sum(len(part.photos) for part in parts), 1)
    for start in range(0, len(pairs), step):
        yield from _spreads(by_photo, np.array(pairs[start : start + step]), len(photos), span)


def _spreads(parts: Sequence[Part], pairs: NDArray[np.intp], photos: int, span: float | None) -> Iterator[Spread]:
    shifts, weights, moved = np.zeros((3, len(pairs), photos))
    means, squares, n, single_photo = np.zeros((4, len(pairs)))
    least, most = np.full(len(pairs), np.inf), np.full(len(pairs), -np.inf)
    for values, photo_of in parts:
        gaps = values[pairs[:, 0]] - values[pairs[:, 1]]
        least, most = np.fmin(least, np.nanmin(gaps, axis=1)), np.fmax(most, np.nanmax(gaps, axis=1))
        shared = ~np.isnan(gaps)
        gaps = np.where(shared, gaps, 0.0)
        own, starts = np.unique(photo_of, return_index=True)
        sums, sizes, magnitudes = (np.add.reduceat(x, starts, axis=1) for x in (gaps, shared * 1.0, np.abs(gaps)))
        size = sizes.sum(axis=1, keepdims=True)
        mean = sums.sum(axis=1, keepdims=True) / size
        shifts[:, own] += (sums - sizes * mean) / np.maximum(size - sizes, 1) * np.sqrt(1 - sizes / size)
        weights[:, own] += sizes / size
        moved[:, own] += magnitudes
        single_photo += np.count_nonzero(sizes, axis=1) == 1
        means += mean[:, 0]
        squares += (gaps**2).sum(axis=1) / size[:, 0]
        n += size[:, 0]
    count = len(parts)
    unknown = single_photo * (most - least if span is None else span) ** 2 / 4
    columns = (
        means / count,
        ((shifts**2).sum(axis=1) + unknown) / count**2,
        np.maximum(squares / count - (means / count) ** 2, 0.0),
        count**2 / (weights**2).sum(axis=1),
        n.astype(int),
        np.count_nonzero(weights, axis=1),
        np.count_nonzero(moved, axis=1),
    )
    return map(Spread._make, zip(*(column.tolist() for column in columns), strict=True))
