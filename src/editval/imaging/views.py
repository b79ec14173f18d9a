"""Cutting parts out of images, and boxes as masks."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PIL import Image

from editval.model.arrays import Mask
from editval.model.boxes import WHOLE, Box

#: Of the square on which a source and an output are compared, in pixels.
SIDE = 224


def _in_pixels(image: Image.Image, box: Box) -> tuple[float, float, float, float]:
    """At least one pixel, inside the image."""
    box = box.meet(WHOLE)
    x, y = min(box.x1 * image.width, image.width - 1), min(box.y1 * image.height, image.height - 1)
    return x, y, max(box.x2 * image.width, x + 1), max(box.y2 * image.height, y + 1)


def cut(image: Image.Image, box: Box) -> Image.Image:
    if box == WHOLE:
        return image
    x1, y1, x2, y2 = (int(value + 0.5) for value in _in_pixels(image, box))
    return image.crop((x1, y1, x2, y2))


def cut_square(image: Image.Image, box: Box, side: int) -> Image.Image:
    """`box`, to a fraction of a pixel, squashed to a square."""
    return image.resize((side, side), Image.Resampling.BILINEAR, box=_in_pixels(image, box))


def box_mask(box: Box, side: int) -> Mask:
    """The cells of a square grid whose centre is in `box`; for a smaller box, the cell that holds its centre."""
    centres = (np.arange(side) + 0.5) / side
    mask = np.outer((centres >= box.y1) & (centres <= box.y2), (centres >= box.x1) & (centres <= box.x2))
    if 0 <= box.cx < 1 and 0 <= box.cy < 1:
        mask[int(box.cy * side), int(box.cx * side)] = True
    return mask


def cover(boxes: Iterable[Box], side: int) -> Mask:
    return np.asarray(np.logical_or.reduce([np.zeros((side, side), bool), *(box_mask(box, side) for box in boxes)]))


class Framing(NamedTuple):
    #: Added on each side, as a share of the box.
    margin: float
    #: The shortest side, as a share of the picture's shorter side and as a share of the view's longer side.
    least: float
    squareness: float


ROOMY, TIGHT = Framing(0.15, 0.2, 0.75), Framing(0.04, 0.14, 0.4)
_NEARLY_WHOLE = 0.7


def close_up(box: Box, aspect: float, framing: Framing = ROOMY) -> Box:
    """A view of `box` with some context, inside an image of the given width-to-height ratio."""
    margin, least, squareness = framing
    width, height = box.width * aspect * (1 + 2 * margin), box.height * (1 + 2 * margin)
    floor = max(least * min(aspect, 1), max(width, height) * squareness)
    width, height = min(max(width, floor) / aspect, 1), min(max(height, floor), 1)
    if width * height > _NEARLY_WHOLE:
        return WHOLE
    x, y = min(max(box.cx - width / 2, 0), 1 - width), min(max(box.cy - height / 2, 0), 1 - height)
    return Box(x, y, x + width, y + height).rounded(3)
