"""Where an output's pixels differ from its source's, beyond compression, softening and a mild tint."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image
from scipy import ndimage

from editval.imaging.align import find_frame
from editval.imaging.likeness import excess
from editval.imaging.views import SIDE, box_mask, cut_square
from editval.model.arrays import Floats, Mask
from editval.model.boxes import WHOLE, Box

#: A difference, in 8-bit levels, that is plain to see.
VISIBLE = 14.0
_BLACK_LEVEL = 5.0
#: In pixels: the width of the window that takes in a place's surroundings, and the blurs that are tried.
_NEAR, _BLUR_RADII = 19, (3, 6, 12)
#: The levels by which compression varies one colour, and the share of its surroundings in which a colour goes on.
_EXACT, _GOES_ON = 3, 0.25


@dataclass(frozen=True)
class Change:
    """The part of the scene that both images show, on one grid.

    `in_source` and `in_edited` are that part in each image. All other boxes here are fractions of it.
    """

    in_source: Box
    in_edited: Box
    before: Floats
    after: Floats
    difference: Floats

    @cached_property
    def mask(self) -> Mask:
        return self.difference > VISIBLE

    @cached_property
    def is_blank(self) -> bool:
        """One flat colour, as safety filters and crashed editors return."""
        return bool(self.after.std(axis=(0, 1)).max() < 2)

    @cached_property
    def is_none(self) -> bool:
        return bool(self.mask.sum() < 12)

    def share(self, box: Box = WHOLE) -> float:
        """How much of `box` changed."""
        inside = self.mask[box_mask(box, SIDE)]
        return float(inside.mean()) if inside.size else 0.0

    @cached_property
    def exposure(self) -> float:
        """The logarithm of the mean brightness, after over before."""
        return float(np.log((self.after.mean() + _BLACK_LEVEL) / (self.before.mean() + _BLACK_LEVEL)))

    def glow(self, box: Box) -> tuple[float, float]:
        """The levels that the most brightened part of `box` gained, and its most darkened lost, against the rest."""
        gained = ndimage.uniform_filter((self.after - self.before).mean(axis=2), 5)
        least, most = np.percentile(gained[box_mask(box, SIDE)], (3, 97)) - np.median(gained)
        return float(most), float(-least)

    def flat_fill(self) -> float:
        """The share of the change that is one exact colour, unless that colour goes on around it as a sky's would."""
        around = ndimage.maximum_filter(self.mask, _NEAR) & (np.abs(self.after - self.before).max(axis=2) < VISIBLE / 2)
        if not self.mask.any() or not around.any():
            return 0.0
        off = np.abs(self.after - np.median(self.after[self.mask], axis=0)).max(axis=2)
        return float((off[self.mask] <= _EXACT).mean() * max(1 - (off[around] < VISIBLE).mean() / _GOES_ON, 0))

    def smoothing(self) -> float:
        """How much of the change a blur of the source explains. A blur moves light about, and adds or takes none."""
        if not self.mask.any():
            return 0.0
        step, near = self.after - self.before, ndimage.maximum_filter(self.mask, _NEAR)
        blurs = (ndimage.gaussian_filter(self.before, (radius, radius, 0), truncate=3) for radius in _BLUR_RADII)
        explained = (
            1 - min(np.abs(blur - self.after)[self.mask].mean() for blur in blurs) / np.abs(step[self.mask]).mean()
        )
        return float(explained * (1 - np.abs(step[near].sum(axis=0)).sum() / np.abs(step[near]).sum()))

    @cached_property
    def regions(self) -> list[Box]:
        """The patches that changed most, strongest first. Noise from redrawing the whole image raises the bar."""
        smooth = ndimage.uniform_filter(self.difference, 5)
        bar = max(VISIBLE / 2, min(3 * float(np.median(smooth)), 0.5 * float(smooth.max())))
        labels, count = ndimage.label(ndimage.maximum_filter(smooth > bar, 5))
        if not count:
            return []
        weights = np.bincount(labels.ravel(), smooth.ravel())[1:]
        places = ndimage.find_objects(labels)
        strongest = [places[i] for i in np.argsort(-weights) if weights[i] >= 0.2 * weights.max()]
        return [Box(x.start / SIDE, y.start / SIDE, x.stop / SIDE, y.stop / SIDE) for y, x in strongest]


def compare(source: Image.Image, edited: Image.Image) -> Change:
    frame = find_frame(source, edited)
    in_source = frame.meet(WHOLE)
    in_edited = in_source.within(frame).rounded()
    before, after = (
        np.asarray(cut_square(image, box, SIDE), dtype=np.float32)
        for image, box in ((source, in_source), (edited, in_edited))
    )
    soft_before, soft_after = (ndimage.gaussian_filter(v, (1, 1, 0), truncate=2) for v in (before, after))
    soft_before = _tinted_like(soft_before, soft_after)
    difference = np.maximum(excess(soft_after, soft_before), excess(soft_before, soft_after))
    difference[:2] = difference[-2:] = difference[:, :2] = difference[:, -2:] = 0  # resampling fringes
    return Change(in_source, in_edited, before, after, difference)


def _tinted_like(before: Floats, after: Floats) -> Floats:
    """`before` with the mild gain and offset per channel that most of the picture underwent."""
    x, y = before[::4, ::4].reshape(-1, 3), after[::4, ::4].reshape(-1, 3)
    fitted = x
    for _ in range(4):
        weight = 1 / (3 + np.abs(y - fitted).max(axis=1, keepdims=True)) ** 2
        weight /= weight.sum()
        mean_x, mean_y = (weight * x).sum(0), (weight * y).sum(0)
        spread = (weight * (x - mean_x) ** 2).sum(0)
        gain = (((weight * (x - mean_x) * (y - mean_y)).sum(0) + 10) / (spread + 10)).clip(0.8, 1.2)
        offset = (mean_y - gain * mean_x).clip(-25, 25)
        fitted = (x * gain + offset).clip(0, 255)
    return np.asarray((before * gain + offset).clip(0, 255), dtype=np.float32)
