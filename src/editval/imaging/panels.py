"""The edited picture in an output that holds more: the source beside it, a prompt card, a caption bar or padding."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from editval.imaging.likeness import differing, edges, grey, ink, is_card, levels, likeness, small
from editval.model.arrays import Floats
from editval.model.boxes import Box

_COARSE, _FINE, _COLOUR, _SEARCHED = 16, 48, 96, 384
#: The `likeness` at which a whole output is plainly one picture of the scene, and at which a part shows it.
_PLAINLY_WHOLE, _SHOWS_SCENE = 0.7, 0.45
#: A part must fit the source this much better than the whole output does.
_CLEARLY_BETTER = 0.15
#: A panel that differs from the source in less than this share is taken for a copy, perhaps with a label on it.
_COPY = 0.015
_SMALLEST_SIDE = 1 / 7
_SMALLEST_OUTPUT = 32
_CLEAR_SEAM = 0.25
#: A thinner border is the drift of an editor that redraws, which alignment takes care of.
_NEARLY_ALL = 0.95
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

#: Left, top, right and bottom, in the output's pixels.
_Rect = tuple[int, int, int, int]


class Panel(NamedTuple):
    """The part of an output to judge. `pictures` is 1 when only a bar, a card or padding is cut off."""

    box: Box
    pictures: int


def find_panel(source: Image.Image, output: Image.Image) -> Panel | None:
    """None for an output that is one picture and nothing else."""
    if min(output.size) < _SMALLEST_OUTPUT:
        return None
    wanted = edges(grey(source, _FINE))
    whole = float(likeness(wanted, edges(grey(output, _FINE))))
    if whole >= _PLAINLY_WHOLE:
        return None
    sheet = _Sheet(source, output)
    matches = sheet.matches(wanted, max(_SHOWS_SCENE, whole + _CLEARLY_BETTER))
    rect, pictures = sheet.edited(matches) if matches else (sheet.within_bars(whole), 1)
    if rect is None or _area(rect) > _NEARLY_ALL * output.width * output.height:
        return None
    return Panel(Box(*(edge / side for edge, side in zip(rect, output.size * 2, strict=True))), pictures)


class _Seams:
    """The straight lines along which an output may have been put together.

    These cut the output's width (`axis` 0) or its height (1). Places are in pixels along that axis.
    """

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


class _Sheet:
    """An output that may be made of several pictures."""

    def __init__(self, source: Image.Image, output: Image.Image) -> None:
        self._source, self._output = source, output
        self._across, self._down = _Seams(output, 0), _Seams(output, 1)
        self._aspect = source.width / source.height

    def matches(self, wanted: Floats, least: float) -> list[_Rect]:
        """The rectangles that show the source's scene, none on top of another."""
        rects = self._rectangles()
        sheet = small(self._output, _SEARCHED).convert("F")
        scaled = rects * _SEARCHED / np.tile(self._output.size, 2)
        rough = likeness(edges(grey(self._source, _COARSE)), edges(_cell_means(np.asarray(sheet), scaled)))

        def fit(index: int) -> float:
            part = sheet.resize((_FINE, _FINE), Image.Resampling.BILINEAR, tuple(scaled[index]))
            return float(likeness(wanted, edges(np.asarray(part))))

        found: list[_Rect] = []
        while rough.max() >= _SHOWS_SCENE:
            rivals = np.flatnonzero((_overlap(rects, rects[rough.argmax()]) > 0.7) & (rough >= _SHOWS_SCENE))
            best = max(rivals[np.argsort(-rough[rivals])[:24]], key=fit)
            if fit(best) >= (_SHOWS_SCENE if found else least):
                found.append(tuple(rects[best].tolist()))
            elif not found:
                break
            rough[_overlap(rects, rects[best]) > 0.1] = -1
        return found

    def _rectangles(self) -> Floats:
        """Between any seams, in about the source's shape or square. One that spans the output may be squashed."""
        width, height = self._output.size
        xs = np.array(list(combinations(self._across.places(height * self._aspect), 2)))
        ys = np.array(list(combinations(self._down.places(width / self._aspect), 2)))
        xs, ys = (ends[ends[:, 1] - ends[:, 0] >= _SMALLEST_SIDE * ends.max()] for ends in (xs, ys))
        w, h = np.diff(xs), np.diff(ys).T
        shapes = np.array([self._aspect, 1.0, width / height])
        shaped = np.abs(np.log((w / h)[..., None] / shapes)).min(axis=-1) < 0.08
        x, y = np.nonzero(shaped | (w == width) | (h == height))
        return np.stack([xs[x, 0], ys[y, 0], xs[x, 1], ys[y, 1]], axis=1)

    def edited(self, matches: list[_Rect]) -> tuple[_Rect | None, int]:
        """The panel least like the source, and how many pictures there are."""
        source = levels(self._source, _COLOUR)
        change = {rect: differing(source, self._levels(rect)).mean() for rect in matches}
        changed = max(matches, key=lambda rect: (change[rect], rect[1], rect[0]))
        others = [rect for rect in self._beside(matches) if not is_card(self._levels(rect))]
        if len(matches) == 1 and others and not self._is_cut_off(changed):
            return None, 1  # the photo goes on beyond the source's frame
        panels = [rect for rect in others if _area(rect) > 0.2 * _area(changed) and _is_picture_shaped(rect)]
        if panels and change[changed] < _COPY:  # the edited panel is too unlike the source to match it
            changed = panels[-1]
        return changed, len(matches) + len(panels)

    def _beside(self, matches: list[_Rect]) -> list[_Rect]:
        """What lies around the matches, without its margins. A row of several panels gives its last."""
        width, height = self._output.size
        x1, y1 = (min(rect[at] for rect in matches) for at in (0, 1))
        x2, y2 = (max(rect[at] for rect in matches) for at in (2, 3))
        w, h = matches[0][2] - matches[0][0], matches[0][3] - matches[0][1]
        around = [(0, y1, x1, y2), (x1, 0, x2, y1), (x2, y1, width, y2), (x1, y2, x2, height), (x2, y2, width, height)]
        found = []
        for left, top, right, bottom in around:
            if right - left < 0.1 * w or bottom - top < 0.1 * h:
                continue
            left = right - w if right - left > 1.9 * w else left
            top = bottom - h if bottom - top > 1.9 * h else top
            part = self._output.crop((left, top, right, bottom))
            (a, c), (b, d) = _Seams(part, 0).between_bars(), _Seams(part, 1).between_bars()
            found.append((left + a, top + b, left + c, top + d) if a < c and b < d else (left, top, right, bottom))
        return found

    def _is_cut_off(self, rect: _Rect) -> bool:
        """Whether a seam parts it from the rest, or it is just half of the output."""
        sides = zip((self._across, self._down) * 2, rect, strict=True)
        inner = [seams.strength(at) for seams, at in sides if 0 < at < seams.length]
        return max(inner, default=0) > _CLEAR_SEAM or abs(_area(rect) / _area((0, 0, *self._output.size)) - 0.5) < 0.01

    def within_bars(self, whole: float) -> _Rect | None:
        """For a picture too changed to match its source: what bars leave, if that is square or the source's shape."""
        (x1, x2), (y1, y2) = self._across.between_bars(), self._down.between_bars()

        def is_usual(aspect: float) -> bool:
            return bool(min(abs(np.log(aspect / self._aspect)), abs(np.log(aspect))) < 0.02)

        rect = (x1, y1, x2, y2)
        if x2 <= x1 or y2 <= y1 or whole >= _SHOWS_SCENE:
            return None
        return rect if is_usual((x2 - x1) / (y2 - y1)) and ink(self._levels(rect)).mean() > 0.3 else None

    def _levels(self, rect: _Rect) -> Floats:
        return levels(self._output.crop(rect), _COLOUR)


def _cell_means(picture: Floats, rects: Floats) -> Floats:
    """Each rectangle of a grey picture, shrunk to a coarse square, by way of a summed-area table."""
    table = np.pad(picture.cumsum(0, dtype=np.float64).cumsum(1), ((1, 0), (1, 0)))
    x, y = (np.linspace(rects[:, at], rects[:, at + 2], _COARSE + 1, axis=1).round().astype(int) for at in (0, 1))
    sums = np.diff(np.diff(table[y[:, :, None], x[:, None, :]], axis=1), axis=2)
    return np.asarray(sums / (np.diff(y)[:, :, None] * np.diff(x)[:, None, :]), dtype=np.float32)


def _overlap(rects: Floats, rect: Floats) -> Floats:
    """The shared area, as a share of the smaller of the two."""
    sides = (np.minimum(rects[:, 2:], rect[2:]) - np.maximum(rects[:, :2], rect[:2])).clip(0)
    return np.asarray(sides.prod(1) / np.minimum((rects[:, 2:] - rects[:, :2]).prod(1), (rect[2:] - rect[:2]).prod()))


def _area(rect: _Rect) -> int:
    return (rect[2] - rect[0]) * (rect[3] - rect[1])


def _is_picture_shaped(rect: _Rect) -> bool:
    return 1 / 2.5 < (rect[2] - rect[0]) / (rect[3] - rect[1]) < 2.5
