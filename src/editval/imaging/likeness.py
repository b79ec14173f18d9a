"""Quick comparisons of small copies of two pictures."""

import numpy as np
from PIL import Image
from scipy import ndimage

from editval.model.arrays import Floats, Mask

#: A step between neighbouring pixels, in 8-bit levels, beyond which a stronger edge counts for little more.
_FULL_EDGE = 4.0
_PLAIN_DIFFERENCE = 20
_PAPER_TOLERANCE = 14
_LEAST_PAPER = 0.6
#: Lines of text, or an icon above them, are no taller than this share of a card. A line drawing is.
_TALLEST_INK = 0.35


def small(image: Image.Image, side: int) -> Image.Image:
    return image.resize((side, side), Image.Resampling.BILINEAR, reducing_gap=2.0).convert("RGB")


def levels(image: Image.Image, side: int) -> Floats:
    return np.asarray(small(image, side), dtype=np.float32)


def grey(image: Image.Image, side: int) -> Floats:
    return np.asarray(small(image, side).convert("F"))


def edges(greys: Floats) -> Floats:
    """The steps across and down in (..., rows, columns), as (..., 2, rows, columns). A tint hardly changes them."""
    corner = greys[..., :-1, :-1]
    steps = np.stack([greys[..., :-1, 1:] - corner, greys[..., 1:, :-1] - corner], axis=-3)
    return np.asarray(steps / (np.abs(steps) + _FULL_EDGE))


def likeness(first: Floats, second: Floats) -> Floats:
    """Of two sets of `edges`: 1 for one picture and about 0 for unrelated ones.

    It is the lower of the two directions' cosines, since a horizon matches itself however it is stretched or panned.
    """
    shared, *own = ((a * b).sum((-2, -1)) for a, b in ((first, second), (first, first), (second, second)))
    return np.asarray((shared / (np.sqrt(own[0] * own[1]) + 1e-3)).min(-1))


def excess(image: Floats, other: Floats) -> Floats:
    """How far each pixel lies outside the range of the other image's 3 by 3 neighbourhood."""
    low, high = ndimage.minimum_filter(other, (3, 3, 1)), ndimage.maximum_filter(other, (3, 3, 1))
    return np.asarray(np.maximum(np.maximum(low - image, image - high), 0).max(axis=2))


def differing(before: Floats, after: Floats) -> Mask:
    """Where two pictures' `levels` plainly differ, even if one is a pixel out of place."""
    return excess(after, before) > _PLAIN_DIFFERENCE


def ink(picture: Floats) -> Mask:
    """Where a picture's `levels` are not its usual colour."""
    paper = np.median(picture[::2, ::2], axis=(0, 1))
    return np.asarray(np.abs(picture - paper).max(axis=2) > _PAPER_TOLERANCE)


def is_card(picture: Floats) -> bool:
    """Whether it is one flat colour, with at most some lines of text on it."""
    margin = len(picture) // 12  # a card may have a frame
    marks = ink(picture)[margin:-margin, margin:-margin]
    if marks.mean() > 1 - _LEAST_PAPER:
        return False
    bands, _ = ndimage.label(marks.mean(axis=1) > 0.03)
    return bool(np.bincount(bands)[1:].max(initial=0) <= _TALLEST_INK * len(picture))
