"""How well pixels fit a colour word."""

import re

import numpy as np
from PIL import Image

from editval.model.arrays import Floats

_Range = tuple[float, float]
_ANY_HUE = (-180.0, 180.0)
# Hue in degrees, saturation, value. Wide, since a thing keeps its colour's name in shade and in glare.
_WORDS: dict[str, tuple[_Range, _Range, _Range]] = {
    "red": ((-15, 10), (0.5, 1), (0.3, 1)),
    "orange": ((17, 38), (0.55, 1), (0.6, 1)),
    "yellow": ((44, 66), (0.4, 1), (0.5, 1)),
    "golden": ((34, 56), (0.4, 1), (0.45, 1)),
    "green": ((75, 165), (0.25, 1), (0.2, 1)),
    "turquoise": ((165, 195), (0.3, 1), (0.35, 1)),
    "blue": ((190, 250), (0.3, 1), (0.2, 1)),
    "purple": ((260, 300), (0.25, 1), (0.2, 1)),
    "pink": ((305, 355), (0.18, 0.7), (0.6, 1)),
    "brown": ((10, 40), (0.3, 1), (0.18, 0.6)),
    "black": (_ANY_HUE, (0, 1), (0, 0.22)),
    "white": (_ANY_HUE, (0, 0.14), (0.72, 1)),
    "gray": (_ANY_HUE, (0, 0.14), (0.3, 0.72)),
}
_SYNONYMS = {"gold": "golden", "grey": "gray", "violet": "purple", "cyan": "turquoise", "teal": "turquoise"}


def color_word(target: str) -> str | None:
    """The basic colour that `target` names. "pale green" and "rainbow" name none."""
    word = re.sub(r"^(?:bright|deep|vivid|vibrant|cool|warm|solid|pure) ", "", target.lower())
    return _SYNONYMS.get(word, word if word in _WORDS else None)


def membership(pixels: Floats, word: str) -> Floats:
    """From 0 to 1 for each RGB pixel."""
    hsv = np.asarray(Image.fromarray(pixels.astype(np.uint8)).convert("HSV")) / 255
    hues, *others = _WORDS[word]
    off_hue = np.abs((hsv[..., 0] * 360 - sum(hues) / 2 + 180) % 360 - 180) - (hues[1] - hues[0]) / 2
    fit = (1 - off_hue / 10).clip(0, 1)
    for channel, (low, high) in enumerate(others, start=1):
        fit *= (1 - np.maximum(low - hsv[..., channel], hsv[..., channel] - high) / 0.1).clip(0, 1)
    return np.asarray(fit)
