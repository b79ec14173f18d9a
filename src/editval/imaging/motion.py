"""Whether an output shows its whole scene panned, mirrored or turned. Nothing has then moved within the scene."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import fft, ndimage

from editval.imaging.likeness import differing, edges, grey, levels, likeness, small
from editval.model.arrays import Floats, Mask

_ROUGH, _SIDE, _BLOCKS = 32, 129, 8
#: The `likeness` at which an output is plainly in its source's place.
_IN_PLACE = 0.75
#: Smaller pans and turns are the drift of an editor that redraws.
_LEAST_PAN, _LEAST_TURN = 0.05, 4
#: The share of the picture that must follow a motion, and the most that may stay behind. A subject that moves over a
#: plain or a still background meets neither.
_FOLLOWING, _STAYING = 0.5, 0.08
#: The share of the scene that may differ once the motion is undone, for nothing else to have happened.
_NOTHING_ELSE = 0.002


@dataclass(frozen=True)
class Motion:
    """`how` is "panned", "mirrored", "turned" or the like, and `only` says that nothing else changed.

    `undone` is the output put back in its source's place, with the source wherever the output shows nothing.
    """

    how: str
    only: bool
    undone: Image.Image


@dataclass(frozen=True)
class _Guess:
    """`matrix` takes a point of the source to the output, both in fractions of their sides from the centre."""

    how: str
    matrix: Floats
    shift: tuple[float, float] = (0.0, 0.0)

    def undo(self, output: Image.Image, size: tuple[int, int]) -> Image.Image:
        """In RGBA, and clear where the output shows nothing."""
        scale = self.matrix * np.array(output.size)[:, None] / size
        offset = (0.5 + np.array(self.shift) - self.matrix.sum(axis=1) / 2) * output.size
        coefficients = np.column_stack([scale, offset]).ravel().tolist()
        return output.convert("RGBA").transform(size, Image.Transform.AFFINE, coefficients, Image.Resampling.BILINEAR)


def find_motion(source: Image.Image, output: Image.Image) -> Motion | None:
    """None for an output that is in its source's place, or that no motion of the whole picture explains."""
    before, after = small(source, _SIDE), small(output, _SIDE)
    if likeness(edges(grey(before, 2 * _ROUGH)), edges(grey(after, 2 * _ROUGH))) >= _IN_PLACE:
        return None
    wanted = edges(grey(before, _SIDE))
    in_place = _block_likeness(wanted, edges(grey(after, _SIDE)))
    if (in_place > 0.5).mean() > _FOLLOWING:
        return None
    for guess in _guesses(before, after, source.width / source.height, output.width / output.height):
        undone = guess.undo(after, before.size)
        shown = _blocks(np.asarray(undone)[:-1, :-1, 3]).min(axis=(1, 3)) > 0
        moved = _block_likeness(wanted, edges(grey(undone, _SIDE)))
        follows, stays = (moved > np.maximum(0.5, in_place + 0.1))[shown], in_place > np.maximum(0.5, moved + 0.2)
        if shown.mean() >= 0.25 and follows.mean() >= _FOLLOWING and stays.mean() <= _STAYING:
            return _motion(guess, source, output)
    return None


def _motion(guess: _Guess, source: Image.Image, output: Image.Image) -> Motion:
    undone = Image.alpha_composite(source.convert("RGBA"), guess.undo(output, source.size)).convert("RGB")
    changed: Mask = ndimage.binary_erosion(differing(levels(source, _SIDE), levels(undone, _SIDE)))
    return Motion(guess.how, bool(changed.mean() < _NOTHING_ELSE), undone)


def _blocks(values: Floats) -> Floats:
    side = values.shape[-1] // _BLOCKS
    return values.reshape(*values.shape[:-2], _BLOCKS, side, _BLOCKS, side)


def _block_likeness(first: Floats, second: Floats) -> Floats:
    """Near 0 for a block without edges, which could be from anywhere."""
    shared, *own = (_blocks(a * b).mean((0, 2, 4)) for a, b in ((first, second), (first, first), (second, second)))
    return np.asarray(shared / (np.sqrt(own[0] * own[1]) + 0.005))


def _guesses(before: Image.Image, after: Image.Image, aspect: float, output_aspect: float) -> Iterator[_Guess]:
    """The cheapest first."""
    for how, signs in (("mirrored", (-1, 1)), ("flipped upside down", (1, -1)), ("turned", (-1, -1))):
        yield _Guess(how, np.diag(signs))
    for x, y in ((1, -1), (-1, 1), (1, 1), (-1, -1)):
        yield _Guess("turned" if x != y else "mirrored and turned", np.array([[0, x], [y, 0]]))
    for how, image, sign in (("panned", after, 1), ("mirrored", after.transpose(Image.Transpose.FLIP_LEFT_RIGHT), -1)):
        for across, down in _shifts(before, image):
            yield _Guess(how, np.diag((sign, 1)), (sign * across, down))
    yield _best_turn(before, after, aspect, output_aspect)


def _shifts(before: Image.Image, after: Image.Image) -> list[tuple[float, float]]:
    """The likeliest pan, by cross-correlation of edges, unless it is slight."""
    size = (2 * _SIDE - 2,) * 2
    first, second = (fft.rfft2(edges(grey(image, _SIDE)), size) for image in (before, after))
    scores = fft.fftshift(fft.irfft2((second * first.conj()).sum(axis=0), size))
    y, x = np.unravel_index(scores.argmax(), scores.shape)
    shift = (float(x + 1 - _SIDE) / _SIDE, float(y + 1 - _SIDE) / _SIDE)
    return [shift] if max(map(abs, shift)) >= _LEAST_PAN else []


def _best_turn(before: Image.Image, after: Image.Image, aspect: float, output_aspect: float) -> _Guess:
    """A turn about the centre, on the same canvas or on one grown to hold the corners."""

    def turn(degrees: float, grown: bool) -> _Guess:
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        matrix = np.array([[cos * aspect, -sin], [sin * aspect, cos]])
        canvas = (
            np.abs(matrix).sum(axis=1) if grown else np.array([output_aspect, 1.0]) * min(aspect / output_aspect, 1)
        )
        return _Guess("turned", matrix / canvas[:, None])

    def best(turns: list[tuple[float, bool]], side: int) -> tuple[float, bool]:
        steps = (np.arange(side) + 0.5) / side - 0.5
        points = np.stack([turn(*each).matrix for each in turns]) @ np.stack(np.meshgrid(steps, steps)).reshape(2, -1)
        x, y = ((points + 0.5) * _SIDE).astype(int).clip(0, _SIDE - 1).transpose(1, 0, 2)
        soft = ndimage.uniform_filter(grey(after, _SIDE), _SIDE // side)
        scores = likeness(edges(grey(before, side)), edges(soft[y, x].reshape(-1, side, side)))
        return turns[int(scores.argmax())]

    angles = range(_LEAST_TURN + 1, 360 - _LEAST_TURN, 5)
    degrees, grown = best([(angle, grown) for angle in angles for grown in (False, True)], _ROUGH)
    return turn(*best([(degrees + step / 2, grown) for step in range(-5, 6)], 2 * _ROUGH))
