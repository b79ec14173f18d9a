"""Which part of its source an output shows: editors squash, crop, pad, zoom and shift."""

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.feature import match_template

from editval.model.arrays import Floats
from editval.model.boxes import WHOLE, Box

_LEVELS = (32, 64, 128)
_BLOCKS = 8
_ZOOMS = tuple(1.07**step for step in range(1, 14))
# A frame may overhang by this much. More would let a shift of the whole picture explain away a moved object.
_OVERHANG = 0.07


def find_frame(source: Image.Image, edited: Image.Image) -> Box:
    """The edited image's outline in source coordinates. `WHOLE` when it is the full photo, squashed or not.

    A frame is replaced only by one that fits clearly better and nowhere much worse. So a still background holds the
    frame when the subject grows or moves, and a redrawn image that fits nothing keeps the plainest frame.
    """
    fit = _Fit(source, edited)
    bases = _plain_frames(source.width / source.height, edited.width / edited.height)
    best = WHOLE
    for base in bases[1:]:
        if fit.correlation(base) > max(fit.correlation(best) + 0.1, 0.5):
            best = base
    for base in sorted(bases, key=lambda base: base != best):
        if fit.is_exact(best):
            return best
        for frame in (base, fit.refined(base)):
            if _is_allowed(frame, base) and fit.beats(frame, best, 0.06 if frame == base else 0.25):
                best = frame
    # A zoom on the middle is so common that it needs less proof. A plain, noisy scene has little to give.
    middles = (_centred(base.width / zoom, base.height / zoom) for base in bases[:2] for zoom in _ZOOMS)
    if fit.correlation(middle := max(middles, key=fit.correlation)) > max(fit.correlation(best) + 0.05, 0.7):
        frame = fit.refined(middle)
        if _is_allowed(frame, WHOLE) and fit.beats(frame, best, 0.12):
            best = frame
    if not fit.is_exact(best):
        frame = fit.refined(fit.best_zoom(bases[:2]))
        if _is_allowed(frame, WHOLE) and fit.beats(frame, best, 0.25):
            best = frame
    return best.rounded()


def _plain_frames(source_aspect: float, edited_aspect: float) -> list[Box]:
    """Squashed, centre-cropped, padded."""
    ratio = edited_aspect / source_aspect
    if abs(np.log(ratio)) > 0.02:
        return [WHOLE, _centred(min(ratio, 1), min(1 / ratio, 1)), _centred(max(ratio, 1), max(1 / ratio, 1))]
    if abs(np.log(source_aspect)) > 0.02:  # cropped to a square, then stretched back to the source's size
        return [WHOLE, _centred(min(1 / source_aspect, 1), min(source_aspect, 1))]
    return [WHOLE]


def _centred(width: float, height: float) -> Box:
    return Box(0.5 - width / 2, 0.5 - height / 2, 0.5 + width / 2, 0.5 + height / 2)


def _is_allowed(frame: Box, base: Box) -> bool:
    return frame.area > 0.08 and frame.share_inside(base.join(WHOLE).grown(_OVERHANG, _OVERHANG)) > 0.9999


def _detail(grey: Floats) -> Floats:
    """Structure without brightness or contrast, which a tint would change."""
    band = ndimage.gaussian_filter(grey, 0.8, truncate=2.5) - ndimage.uniform_filter(grey, 9)
    return np.asarray(band / np.sqrt(np.maximum(ndimage.uniform_filter(band * band, 9), 0) + 4))


class _Fit:
    def __init__(self, source: Image.Image, edited: Image.Image) -> None:
        greys = [
            image.convert("L").resize((256, 256), Image.Resampling.BILINEAR).convert("F") for image in (source, edited)
        ]
        self._source = {side: greys[0].resize((side, side), Image.Resampling.BILINEAR) for side in _LEVELS}
        self._edited = {side: greys[1].resize((side, side), Image.Resampling.BILINEAR) for side in _LEVELS}
        self._target = {side: _detail(np.asarray(image)) for side, image in self._edited.items()}
        self._errors: dict[tuple[Box, int], Floats] = {}

    def _warped(self, frame: Box, side: int) -> tuple[Floats, Floats]:
        """The source seen through `frame`, and where that is inside the source."""
        steps = (np.arange(side) + 0.5) / side
        x, y = frame.x1 + steps * frame.width, frame.y1 + steps * frame.height
        scale = (frame.height, frame.width)
        offset = (y[0] * side - 0.5, x[0] * side - 0.5)
        grey = ndimage.affine_transform(np.asarray(self._source[side]), scale, offset, order=1, mode="nearest")
        return grey, np.outer((y > 0) & (y < 1), (x > 0) & (x < 1))

    def correlation(self, frame: Box) -> float:
        grey, inside = self._warped(frame, 32)
        a, b = (v[inside] - v[inside].mean() for v in (grey, np.asarray(self._edited[32]))) if inside.any() else (0, 0)
        return float(np.sum(a * b) / (np.sqrt(np.sum(a * a) * np.sum(b * b)) + 1e-6))

    def _block_errors(self, frame: Box, side: int) -> Floats:
        """0 where a block's structure is the same, about 1 where it is unrelated, NaN where there is none."""
        if (frame, side) not in self._errors:
            grey, inside = self._warped(frame, side)
            a, b = _detail(grey) * inside, self._target[side] * inside
            error, energy = (
                v.reshape(_BLOCKS, -1, _BLOCKS, side // _BLOCKS).mean((1, 3)) for v in ((a - b) ** 2, a * a + b * b)
            )
            self._errors[frame, side] = np.where(energy > 0.05, error / (energy + 1e-6), np.nan).ravel()
        return self._errors[frame, side]

    def is_exact(self, frame: Box) -> bool:
        errors = self._block_errors(frame, _LEVELS[-1])
        return bool((errors < 0.004).sum() >= 0.5 * np.isfinite(errors).sum())

    def beats(self, challenger: Box, holder: Box, share: float) -> bool:
        """Whether the challenger fits clearly better on `share` of the blocks, and worse on hardly any.

        Blocks are compared at two scales, since a redrawn image keeps only the coarser structure.
        """
        wins, losses, needed = 0, 0, 4.0
        for side in _LEVELS[1:]:
            new, old = self._block_errors(challenger, side), self._block_errors(holder, side)
            wins = max(wins, int(((new < 0.45) & (new < 0.6 * old - 0.003)).sum()))
            losses = max(losses, int(((old < 0.3) & (old < 0.5 * new - 0.02)).sum()))
            needed = max(needed, share * np.isfinite(new).sum())
        return wins >= needed and losses <= 0.12 * wins

    def refined(self, frame: Box) -> Box:
        """Gauss-Newton on scale and offset, coarse to fine, discounting the parts that were edited."""
        for side in _LEVELS:
            target = self._target[side]
            dy, dx = np.gradient(target)
            steps = (np.arange(side) + 0.5) / side
            columns = [dx * (1 - steps), dy * (1 - steps[:, None]), dx * steps, dy * steps[:, None]]
            jacobian = np.stack([column.ravel() * side for column in columns], axis=1)
            for _ in range(8):
                grey, inside = self._warped(frame, side)
                residual = target - _detail(grey)
                weight = (inside / (0.1 + np.abs(ndimage.uniform_filter(residual**2, 5))) ** 2).ravel()
                weighted = jacobian * weight[:, None]
                normal = np.einsum("ni,nj->ij", weighted, jacobian) + 1e-3 * np.eye(4)
                step = np.linalg.solve(normal, np.einsum("ni,n->i", weighted, residual.ravel())).clip(-0.04, 0.04)
                frame = Box(*(np.array(frame) + step * np.tile([frame.width, frame.height], 2)).tolist())
                if np.abs(step).max() < 0.02 / side:
                    break
        return frame

    def best_zoom(self, bases: list[Box]) -> Box:
        """The likeliest closer crop, anywhere in the source, up to about 2.4 times."""
        side = 64
        source = _detail(np.asarray(self._source[side]))
        best, best_score = WHOLE, -1.0
        for base in bases:
            for zoom in _ZOOMS:
                width, height = (max(round(side * extent / zoom), 8) for extent in (base.width, base.height))
                patch = _detail(np.asarray(self._edited[128].resize((width, height), Image.Resampling.BILINEAR)))
                scores = match_template(source, patch)
                y, x = (int(i) for i in np.unravel_index(scores.argmax(), scores.shape))
                if scores[y, x] > best_score:
                    best, best_score = Box(x / side, y / side, (x + width) / side, (y + height) / side), scores[y, x]
        return best
