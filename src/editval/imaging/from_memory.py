"""Pictures as programs hold them: Pillow images, and arrays or tensors as diffusers and torchvision make them."""

from typing import Any

import numpy as np
from PIL import Image

from editval.imaging.decode import MAX_PIXELS, to_rgb
from editval.model.arrays import Floats
from editval.support.errors import InputError
from editval.support.user_code import as_number

#: Resizing and half precision overshoot 0 to 1 by a little. More than this is another range.
_OVERSHOOT = 0.02
_CHANNELS = (1, 3, 4)
#: The values of black and of white.
ValueRange = tuple[float, float]


def checked_range(given: Any) -> ValueRange | None:
    if given is None:
        return None
    ends = [end for end in map(as_number, given) if end is not None] if isinstance(given, tuple | list) else []
    if len(ends) != 2 or len(given) != 2 or ends[0] >= ends[1]:
        raise InputError(f"value_range must be the values of black and of white, as in (-1, 1), not {given!r:.60}")
    return ends[0], ends[1]


def as_image(value: Any, value_range: ValueRange | None = None) -> Image.Image:
    """An RGB image. Floats run from 0 to 1 and `uint8` from 0 to 255, with the channels first or last.

    A batch of one is unwrapped. A range or a shape that could be read in two ways raises `InputError`.
    With a `value_range`, floats are clamped to it.
    """
    if isinstance(value, list | tuple) and len(value) == 1:
        (value,) = value
    if isinstance(value, Image.Image):
        if value.mode in ("F", "I"):
            raise InputError(f"an image of mode {value.mode}, whose range is not known; convert it to RGB")
        _check_size(*value.size)
        return to_rgb(value)
    pixels = _channels_last(_as_array(value))
    _check_size(pixels.shape[1], pixels.shape[0])
    return to_rgb(Image.fromarray(_as_bytes(pixels[..., 0] if pixels.shape[2] == 1 else pixels, value_range)))


def _as_array(value: Any) -> Floats:
    if hasattr(value, "detach"):  # a torch tensor, on any device; NumPy has no bfloat16
        value = value.detach().cpu()
        return np.asarray((value.float() if value.is_floating_point() else value).numpy())
    if not hasattr(value, "__array__"):
        what = "None" if value is None else f"a value of type {type(value).__name__}"
        raise InputError(f"{what}, not a Pillow image, an array or a tensor")
    return np.asarray(value)


def _channels_last(array: Floats) -> Floats:
    shape = tuple(array.shape)
    if array.ndim == 4:
        if len(array) != 1:
            raise InputError(f"a batch of {len(array)} images (shape {shape}) where one is expected")
        array = array[0]
    if array.ndim == 2:
        return array[..., None]
    first, last = (array.ndim == 3 and array.shape[axis] in _CHANNELS for axis in (0, -1))
    if first and last:
        raise InputError(f"the shape {shape}, in which the channels may be first or last; give a Pillow image")
    if not first and not last:
        raise InputError(f"the shape {shape}, which is not (height, width, channels) or (channels, height, width)")
    return np.moveaxis(array, 0, -1) if first else array


def _as_bytes(pixels: Floats, value_range: ValueRange | None) -> Floats:
    if pixels.dtype == np.uint8:
        return np.ascontiguousarray(pixels)
    if pixels.dtype.kind != "f":
        raise InputError(f"values of type {pixels.dtype}, whose range is not known; give uint8, or floats from 0 to 1")
    low, high = float(pixels.min()), float(pixels.max())
    if not np.isfinite([low, high]).all():
        raise InputError("pixels that are NaN or infinite")
    if value_range:
        pixels = (pixels.astype(np.float32) - value_range[0]) / (value_range[1] - value_range[0])
    elif low < -_OVERSHOOT or high > 1 + _OVERSHOOT:
        advice = "for -1 to 1, give (x / 2 + 0.5).clamp(0, 1)" if low < -_OVERSHOOT else "for 0 to 255, give x / 255"
        raise InputError(
            f"values from {low:.3g} to {high:.3g}, where floats must be in the range 0 to 1; {advice}. "
            "A Scorer with value_range=(0, 1) or (-1, 1) clamps a decoder's values itself"
        )
    return np.ascontiguousarray((pixels.astype(np.float32).clip(0, 1) * 255).round().astype(np.uint8))


def _check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise InputError(f"an image of {width}×{height} pixels; the limit is {MAX_PIXELS // 10**6} megapixels")
