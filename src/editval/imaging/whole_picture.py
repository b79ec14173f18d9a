"""Faults of a whole output: the scene is lost, or one change of colour covers everything."""

import numpy as np
from PIL import Image
from scipy import ndimage

from editval.imaging.likeness import differing, edges, grey, ink, is_card, levels, likeness, small
from editval.imaging.views import box_mask
from editval.model.arrays import Floats
from editval.model.boxes import Box

_SIDE, _COARSE, _COLOUR = 128, 16, 64
#: An output is blurred when its sharpest edges, for its contrast, are below this share of its source's.
_BLURRED = 0.3
#: An output is washed out when it has less than this share of its source's contrast.
_WASHED_OUT = 0.08
#: In a photo the three colours have their edges in the same places. In noise their correlation is below this.
_COLOUR_NOISE = 0.3
#: Noise averages out: a coarse copy keeps less than this share of its contrast.
_GREY_NOISE = 0.3
#: A step between neighbouring pixels, in 8-bit levels, that drowns a picture when it is usual all over.
_DROWNING_GRAIN = 25
#: A shift of hue, in 8-bit levels, that is plain to see, and the share of the picture that a cast gives one.
_PLAIN_SHIFT, _CAST_SHARE = 20, 0.3
#: A channel swap leaves grey as it is, so it shows in less of the picture. It is known by fitting exactly.
_EXACT_SHIFT, _EXACT_SHARE, _EXACT_ERROR = 10, 0.04, 2.5


def lost_scene(source: Image.Image, output: Image.Image) -> str | None:
    """What stands in place of the scene: "blurred", "noise", "text_card" or "blank". None if it is a picture."""
    if _grain(output) > max(_DROWNING_GRAIN, 3 * _grain(source)):
        return "noise"
    before, after = small(source, _SIDE), small(output, _SIDE)
    old, new = grey(before, _SIDE), grey(after, _SIDE)
    if likeness(edges(old), edges(new)) > 0.7:
        return None
    colours = levels(after, _SIDE)
    same_layout = likeness(edges(grey(before, _COARSE)), edges(grey(after, _COARSE))) > 0.6
    # Taking the one bird out of a plain sky leaves a flat, soft picture too, but most of it is as it was.
    replaced = differing(levels(before, _COLOUR), levels(after, _COLOUR)).mean() > 0.3
    if _is_noise(colours, new, old):
        return "noise"
    if replaced and new.std() < _WASHED_OUT * old.std() and not ink(colours).any():
        return "blank"
    if replaced and not same_layout and is_card(colours) and not _is_cut_out(levels(before, _SIDE), colours):
        return "text_card"
    sharpness = _sharpness(new) / _sharpness(old)
    if ((replaced or same_layout) and sharpness.max() < _BLURRED) or (same_layout and _is_mosaic(output)):
        return "blurred"
    return "blurred" if sharpness.min() < _BLURRED and _is_smeared(old, new, int(sharpness.argmin())) else None


def _grain(image: Image.Image) -> float:
    """The usual step between neighbouring pixels, in the smoothest corner."""
    side = min(_COLOUR, *image.size)
    corners = [(x, y, x + side, y + side) for x in (0, image.width - side) for y in (0, image.height - side)]
    patches = (np.asarray(image.crop(corner).convert("F")) for corner in corners)
    return min(float(np.median(np.abs(np.diff(patch)))) for patch in patches) if side > 1 else 0.0


def _is_cut_out(source: Floats, output: Floats) -> bool:
    """Whether what stands on the plain ground is a solid piece of the source."""
    solid = ndimage.binary_erosion(ink(output))
    return bool(solid.mean() > 0.003 and differing(source, output)[solid].mean() < 0.5)


def _is_smeared(old: Floats, new: Floats, axis: int) -> bool:
    """Whether the output is its source under a motion blur. Taking the trees off a horizon only looks like one."""
    errors = [np.abs(ndimage.uniform_filter1d(old, length, axis) - new).mean() for length in (1, 5, 9, 15, 25, 41)]
    return bool(min(errors) < errors[0] / 2)


def _sharpness(picture: Floats) -> Floats:
    """Down and across, since a motion blur spares one. A sharp subject before a soft background is sharp."""
    bends = [np.percentile(np.abs(np.diff(picture, 2, axis)), 99.7) for axis in (0, 1)]
    return np.asarray((np.array(bends) + 0.1) / (picture.std() + 1))


def _is_mosaic(output: Image.Image) -> bool:
    """Whether it is a few large squares, each of one colour."""
    pixels = np.asarray(output.resize((_SIDE, _SIDE), Image.Resampling.NEAREST).convert("F"))
    steps = [np.abs(np.diff(pixels, axis=axis)).mean(axis=1 - axis) for axis in (0, 1)]
    on_a_grid = all(np.sort(step)[-_SIDE // 4 :].sum() > 0.75 * step.sum() > 0 for step in steps)
    return bool(on_a_grid and ink(pixels[..., None]).mean() > 0.4)


def _is_noise(colours: Floats, new: Floats, old: Floats) -> bool:
    steps = np.diff(colours, axis=1).reshape(-1, 3)
    products = steps.T @ steps / len(steps)
    spread = np.sqrt(products.diagonal())
    if spread.min() > 3 and (products / np.outer(spread, spread))[np.triu_indices(3, 1)].max() < _COLOUR_NOISE:
        return True

    def kept(picture: Floats) -> float:
        return float(ndimage.uniform_filter(picture, _SIDE // _COARSE).std() / (picture.std() + 1e-3))

    return bool(new.std() > 3 and kept(new) < min(_GREY_NOISE, kept(old) / 2) and not is_card(colours))


def has_colour_cast(source: Image.Image, output: Image.Image, subject: Box | None = None) -> bool:
    """Whether one change of colours, such as a tint or a channel swap, plainly covers the picture outside `subject`.

    The two pictures must show the same frame.
    """
    rest = np.ones((_COLOUR, _COLOUR), bool) if subject is None else ~box_mask(subject, _COLOUR)
    if rest.mean() < 0.05:
        return False
    old, new = (levels(image, _COLOUR)[rest] for image in (source, output))
    shift = np.linalg.norm(_hue(new) - _hue(old), axis=1)
    if (shift > _EXACT_SHIFT).mean() < _EXACT_SHARE:
        return False
    inputs = np.column_stack([old, np.ones(len(old))])
    error = np.linalg.norm(inputs @ np.linalg.lstsq(inputs, _hue(new))[0] - _hue(new), axis=1)
    if np.sqrt(np.mean(error**2)) < max(_EXACT_ERROR, 0.15 * np.sqrt(np.mean(shift**2))) and _keeps_grey(old, shift):
        return True
    return bool(((shift > _PLAIN_SHIFT) & (error < shift / 2)).mean() > _CAST_SHARE)


def _hue(colours: Floats) -> Floats:
    """Colours without their brightness."""
    return np.asarray(colours - colours.mean(axis=1, keepdims=True))


def _keeps_grey(old: Floats, shift: Floats) -> bool:
    """Whether the more colourful pixels shift more, as under a swap and unlike under a mild tint."""
    colourful = np.linalg.norm(_hue(old), axis=1)
    greyest = colourful <= np.percentile(colourful, 5)
    return bool(shift.sum() > colourful.sum() / 2 and shift[greyest].mean() < shift.mean() / 2)
