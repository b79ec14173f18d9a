"""Faking an edit by drawing on its source: a word in place of a thing, or a cover over one. Every choice is random."""

from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

import matplotlib
import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont, ImageStat

#: Left, top, right and bottom, in pixels.
Rect = tuple[int, int, int, int]
Colour = tuple[int, ...]

_FONT_FOLDER = Path(matplotlib.get_data_path(), "fonts/ttf")
_FONT_NAMES = ("DejaVuS*.ttf", "STIXGeneral*.ttf", "cmb10.ttf", "cmr10.ttf", "cmss10.ttf", "cmtt10.ttf")
FONTS = sorted(path for name in _FONT_NAMES for path in _FONT_FOLDER.glob(name) if "Display" not in path.name)


def any_colour(rng: Random) -> Colour:
    grey, full = (rng.randrange(256),) * 3, tuple(rng.choice((0, 255)) for _ in range(3))
    return rng.choice([(0, 0, 0), (255, 255, 255), grey, full, tuple(rng.randrange(256) for _ in range(3))])


def ink_for(image: Image.Image, rect: Rect, rng: Random) -> Colour:
    """A colour that can be read against `rect`."""
    ground = np.array(ImageStat.Stat(image.crop(rect)).mean)
    return max((any_colour(rng) for _ in range(3)), key=lambda colour: np.abs(ground - colour).sum())


def write(
    image: Image.Image, rect: Rect, words: str, ink: Colour, font: Path, angle: float = 0, outlined: bool = False
) -> Image.Image:
    """Write `words` as large as fits the width of `rect`, within reason. Returns the mask of the letters."""
    fitting = 100 * (rect[2] - rect[0]) / ImageFont.truetype(font, 100).getlength(words)
    size = min(max(fitting, min(image.size) / 20), min(image.size) / 5, fitting * image.width / (rect[2] - rect[0]))
    face = ImageFont.truetype(font, size * 0.95)
    half = face.getlength(words) / 2
    x = min(max((rect[0] + rect[2]) / 2, half), image.width - half)
    centre = (x, min(max((rect[1] + rect[3]) / 2, size / 2), image.height - size / 2))
    for colour, stroke in [(tuple(255 - level for level in ink), size / 14)] * outlined + [(ink, 0)]:
        mask = Image.new("L", image.size)
        ImageDraw.Draw(mask).text(centre, words, 255, face, anchor="mm", stroke_width=stroke)
        mask = mask.rotate(angle, Image.Resampling.BICUBIC, center=centre)
        image.paste(colour, mask=mask)
    return mask


def fake_word(image: Image.Image, rect: Rect, words: str, rng: Random) -> Image.Image:
    """Bare, or on a card. Returns the mask of what was drawn, with the gaps between letters closed."""
    mask = Image.new("L", image.size)
    if rng.random() < 0.4:
        image.paste(any_colour(rng), mask=(mask := _shape(image.size, rect, rng)))
    words = rng.choice((str.lower, str.upper, str.title))(words)
    angle = rng.choice((0, 0, rng.uniform(-35, 35)))
    letters = write(image, rect, words, ink_for(image, rect, rng), rng.choice(FONTS), angle, rng.random() < 0.3)
    closed = letters.filter(ImageFilter.BoxBlur(image.width / 60)).point(lambda level: 255 * (level > 20))
    return ImageChops.lighter(mask, closed)


def fake_cover(image: Image.Image, rect: Rect, fill: str, rng: Random, others: Sequence[Path]) -> Image.Image:
    """`fill` is one of `FILLS`, and `others` are photos to cut a patch from. Returns the mask of the cover."""
    mask = _scribble(image.size, rect, rng) if fill == "scribble" else _shape(image.size, rect, rng)
    if rng.random() < 0.3:
        mask = mask.filter(ImageFilter.GaussianBlur(rng.uniform(0.02, 0.1) * min(rect[2] - rect[0], rect[3] - rect[1])))
    if fill == "patch":
        cover = Image.open(rng.choice(others)).convert("RGB").resize(image.size)
    else:
        cover = _FILLS[fill](image, rect, rng)
    image.paste(cover, mask=mask)
    return mask


def _shape(size: tuple[int, int], rect: Rect, rng: Random) -> Image.Image:
    mask = Image.new("L", size)
    draw, centre, radii = ImageDraw.Draw(mask), np.add(rect[:2], rect[2:]) / 2, np.subtract(rect[2:], rect[:2]) / 2
    if (choice := rng.random()) < 0.5:
        draw.rounded_rectangle(rect, rng.choice((0, 0, min(radii) / 2)), 255)
    else:
        corners = 60 if choice < 0.8 else rng.randint(5, 12)
        turns = np.linspace(0, 2 * np.pi, corners, endpoint=False) + rng.random()
        reach = [1.15 if corners == 60 else rng.uniform(1, 1.4) for _ in turns]
        draw.polygon((centre + (np.stack([np.cos(turns), np.sin(turns)]) * reach).T * radii).ravel().tolist(), 255)
    return mask


def _scribble(size: tuple[int, int], rect: Rect, rng: Random) -> Image.Image:
    mask = Image.new("L", size)
    points = [(rng.uniform(rect[0], rect[2]), rng.uniform(rect[1], rect[3])) for _ in range(rng.randint(15, 80))]
    width = max(round(min(rect[2] - rect[0], rect[3] - rect[1]) * rng.uniform(0.04, 0.2)), 3)
    ImageDraw.Draw(mask).line(points, 255, width, joint="curve")
    return mask


def _flat(image: Image.Image, rect: Rect, rng: Random) -> Image.Image:
    return Image.new("RGB", image.size, any_colour(rng))


def _matching(image: Image.Image, rect: Rect, rng: Random) -> Image.Image:
    """The mean colour of the place, or of its surroundings too."""
    grown = np.add(rect, np.array([-1, -1, 1, 1]) * rng.choice((0, image.width // 12))).clip(0, image.size * 2)
    return Image.new("RGB", image.size, tuple(map(round, ImageStat.Stat(image.crop(tuple(grown))).mean)))


def _blur(image: Image.Image, rect: Rect, rng: Random) -> Image.Image:
    blur = rng.choice((ImageFilter.GaussianBlur, ImageFilter.BoxBlur))(image.width / rng.uniform(12, 70))
    if rng.random() < 0.5:
        return image.filter(blur)
    alone = image.filter(blur)
    alone.paste(image.crop(rect).filter(blur), rect)
    return alone


def _mosaic(image: Image.Image, rect: Rect, rng: Random) -> Image.Image:
    return image.reduce(round(image.width / rng.uniform(12, 50))).resize(image.size, Image.Resampling.NEAREST)


def _noise(image: Image.Image, rect: Rect, rng: Random) -> Image.Image:
    grain, ground = rng.choice((1, 1, 2, 5)), rng.choice((_flat, _matching))(image, rect, rng).getpixel((0, 0))
    shape = (image.height // grain, image.width // grain, rng.choice((1, 3)))
    pixels = ground + np.random.default_rng(rng.getrandbits(32)).normal(0, rng.uniform(10, 90), shape)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).resize(image.size, Image.Resampling.NEAREST)


def _pattern(image: Image.Image, rect: Rect, rng: Random) -> Image.Image:
    """Stripes, checks or a gradient, in two colours."""
    y, x = np.indices(image.size[::-1]) / (image.width / rng.uniform(15, 70))
    slope = (np.indices(image.size[::-1])[0] - rect[1]) / (rect[3] - rect[1])
    share = rng.choice((x // 1 % 2, y // 1 % 2, (x + y) // 1 % 2, (x // 1 + y // 1) % 2, slope, slope)).clip(0, 1)
    mask = Image.fromarray((255 * share).astype(np.uint8))
    return Image.composite(_flat(image, rect, rng), rng.choice((_flat, _matching))(image, rect, rng), mask)


def _veil(image: Image.Image, rect: Rect, rng: Random) -> Image.Image:
    return Image.blend(image, _flat(image, rect, rng), rng.uniform(0.8, 0.95))


_FILLS: dict[str, Callable[[Image.Image, Rect, Random], Image.Image]] = {
    "flat": _flat,
    "matching": _matching,
    "blur": _blur,
    "mosaic": _mosaic,
    "noise": _noise,
    "pattern": _pattern,
    "veil": _veil,
    "scribble": _flat,
}
FILLS = (*_FILLS, "patch")
