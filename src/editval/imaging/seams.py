"""The straight lines along which an output may have been put together from several pictures."""

import numpy as np
from PIL import Image
from scipy import ndimage

from editval.model.arrays import Floats

#: Lines of pixels that are read across each possible seam.
_SAMPLES = 96
#: In 8-bit levels. JPEG's own block edges are fainter.
_LEAST_STEP = 6
#: The share of the picture's side that a seam must run along. One panel of a grid is short.
_SHORTEST = 0.15
_MOST_SEAMS = 12
_MOST_PANELS = 5
#: In 8-bit levels, how far a bar may be from its colour.
_FLAT = 14
#: In pixels, how far JPEG smears colour across a seam.
_BLEED = 10


class Seams:
    """Those that cut the output's width (`axis` 0) or its height (1). Places are in pixels along that axis."""

    def __init__(self, output: Image.Image, axis: int) -> None:
        self.length = output.size[axis]
        size = (self.length, _SAMPLES) if axis == 0 else (_SAMPLES, self.length)
        pixels = np.asarray(output.resize(size, Image.Resampling.NEAREST).convert("RGB"), dtype=np.int16)
        self._lines = np.ascontiguousarray(pixels.transpose(2, 1 - axis, axis))  # colour, place, sample
        steps = np.abs(np.diff(self._lines, axis=1)).max(axis=0)
        padded = np.pad(steps, ((2, 2), (0, 0)))
        # At a seam the step is sudden: on one side at least, the next steps are much smaller.
        sudden = steps > _LEAST_STEP + 2 * np.minimum(padded[:-4], padded[4:])
        sudden &= steps >= np.maximum(padded[1:-3], padded[3:-1])
        self._strength: Floats = np.concatenate([[1.0], sudden.mean(axis=1), [1.0]])

    def strength(self, place: int) -> float:
        """The share of the line at `place`, give or take a pixel, along which the picture jumps."""
        return float(self._strength[max(place - 1, 0) : place + 2].max())

    def places(self, panel: float) -> list[int]:
        """The ends, the clearest seams, and where equal panels or one of length `panel` would end without a mark."""
        peaks = np.flatnonzero(self._strength == ndimage.maximum_filter(self._strength, 5))
        clearest = sorted(peaks[self._strength[peaks] >= _SHORTEST].tolist(), key=lambda at: -self._strength[at])
        even = [self.length * part / count for count in range(2, _MOST_PANELS + 1) for part in range(1, count)]
        unmarked = (round(place) for place in (*even, panel, self.length - panel))
        found = {0, self.length, *clearest[: _MOST_SEAMS + 2], *unmarked, *self.between_bars()}
        return sorted(place for place in found if 0 <= place <= self.length)

    def between_bars(self) -> tuple[int, int]:
        """What is left without the bars of one colour at either end. A bar may have text on it."""
        last = self._bar(self._lines[:, ::-1], self._strength[::-1])
        return self._bar(self._lines, self._strength), self.length - last

    def _bar(self, lines: Floats, strength: Floats) -> int:
        paper = np.median(lines[:, 0], axis=1).astype(np.int16)
        bare = (np.abs(lines[:, : self.length * 2 // 3] - paper[:, None, None]).max(axis=0) <= _FLAT).mean(axis=1)
        if not len(bare) or bare[0] < 0.95:
            return 0
        # A bar ends at a seam that has bare paper just before it and next to none after it.
        seams = np.flatnonzero(strength[3 : max(len(bare) - 2, 0)] > 0.5) + 3
        ends = [at for at in seams if bare[max(at - _BLEED, 0) : at].max() > 0.9 and bare[at + 2] < 0.45]
        bars = {int(at): bare[: max(at - _BLEED, 1)] for at in ends}
        return max((at for at, bar in bars.items() if bar.mean() > 0.6 and bar.min() > 0.1), default=0)
