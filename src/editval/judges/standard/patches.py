"""DINOv2's patches of a source and an output, compared."""

from typing import Literal

import numpy as np

from editval.imaging.change import SIDE, Change
from editval.imaging.views import box_mask
from editval.model.arrays import Features, Floats, Mask
from editval.model.boxes import Box

#: How a part may differ and still be the same:
#: exact: same content, place and colour. cutout: the same, for the foreground of a box whose background is new.
#: layout: same content and place, in any colour. outline: recognisable in place, in any material or style.
#: moved: same content and colour, anywhere. reshaped: recognisable, in any pose and place.
Test = Literal["exact", "cutout", "layout", "outline", "moved", "reshaped"]

GRID = 16
# The cosines at which two patches count as wholly different, and as the same.
_RAMPS: dict[Test, tuple[float, float]] = {
    "exact": (0.45, 0.85),
    "cutout": (0.35, 0.7),
    "layout": (0.4, 0.75),
    "outline": (0.25, 0.6),
    "moved": (0.35, 0.7),
    "reshaped": (0.35, 0.7),
}
_COLOUR_RAMP = (70.0, 25.0)
FEWEST_PATCHES = 8


def _ramp(values: Floats, ends: tuple[float, float]) -> Floats:
    return np.asarray(((values - ends[0]) / (ends[1] - ends[0])).clip(0, 1))


def _cells(values: Floats) -> Floats:
    cells = values.reshape(GRID, SIDE // GRID, GRID, SIDE // GRID, -1).mean(axis=(1, 3))
    return np.asarray(cells.reshape(GRID * GRID, -1))


def _on_grid(features: Features, frame: Box) -> Floats:
    """An image's patches, resampled to the part of the scene that both images show."""
    steps = (np.arange(GRID) + 0.5) / GRID
    columns, rows = (
        ((start + steps * extent) * GRID).astype(int).clip(0, GRID - 1)
        for start, extent in ((frame.x1, frame.width), (frame.y1, frame.height))
    )
    return np.asarray(features["patches"][(rows[:, None] * GRID + columns).ravel()])


class Patches:
    """Every patch of the source compared with every patch of the output."""

    def __init__(self, change: Change, source: Features, edited: Features) -> None:
        self._before = _on_grid(source, change.in_source)
        self._alike = np.einsum("pd,qd->pq", self._before, _on_grid(edited, change.in_edited))
        distance = np.abs(_cells(change.before)[:, None] - _cells(change.after)[None]).max(axis=2)
        self._same_colour = _ramp(distance, _COLOUR_RAMP)
        self._untouched = 1 - _ramp(_cells(change.difference)[:, 0], (1.5, 6.0))
        self._redrawn = change.difference > 2

    def _matches(self, test: Test) -> Floats:
        alike = _ramp(self._alike, _RAMPS[test])
        return alike * self._same_colour if test in ("exact", "cutout", "moved") else alike

    def in_place(self, test: Test) -> Floats:
        """For each patch, its best match at most one patch away.

        DINO's patches depend on the whole picture, so one whose pixels are the same is kept whatever DINO says.
        """
        rows, columns = np.divmod(np.arange(GRID * GRID), GRID)
        near = (np.abs(rows[:, None] - rows) <= 1) & (np.abs(columns[:, None] - columns) <= 1)
        kept = np.maximum((self._matches(test) * near).max(axis=1), self._untouched)
        return np.asarray(kept.reshape(GRID, GRID))

    def redrawn(self, free: list[Box]) -> float:
        """The share of the pixels outside `free` that differ at all."""
        outside = ~np.logical_or.reduce([np.zeros_like(self._redrawn), *(box_mask(box, SIDE) for box in free)])
        return float(self._redrawn[outside].sum() / max(outside.sum(), 1))

    def anywhere(self, test: Test, before: Mask, after: Mask) -> Floats:
        """For each patch of `before`, its best match in `after`."""
        return np.asarray(self._matches(test)[before.ravel()][:, after.ravel()].max(axis=1))

    def pixel_weights(self, box: Box) -> Floats:
        """`foreground` on the grid of `Change`, summing to 1."""
        mask = box_mask(box, GRID)
        weights = np.kron(self.foreground(mask) * mask, np.ones((SIDE // GRID,) * 2)) * box_mask(box, SIDE)
        return np.asarray(weights / max(weights.sum(), 1e-9))

    def foreground(self, box: Mask) -> Floats:
        """Weights that favour the patches of a box that are unlike anything outside it, and those near its middle."""
        outside = self._before[~box.ravel()]
        rows, columns = np.nonzero(box)
        y, x = ((np.arange(GRID) - v.mean()) / (np.ptp(v) / 2 + 1) for v in (rows, columns))
        weights = np.exp(-1.5 * (y[:, None] ** 2 + x**2))
        if len(outside) >= FEWEST_PATCHES:
            familiar = np.einsum("pd,qd->pq", self._before, outside).max(axis=1).reshape(GRID, GRID)
            weights = weights * (0.1 + _ramp(familiar, (0.85, 0.55)))
        return np.asarray(weights)

    def zoom(self, *subjects: Box) -> float:
        """How much larger the scene around the subject is drawn, by length. 1 when too little of it can be matched.

        This finds a zoom in a redrawn image, whose pixels are too different to align.
        """
        around = ~np.logical_or.reduce([box_mask(box, GRID) for box in subjects]).ravel()
        match = self._alike.argmax(axis=1)
        mutual = self._alike.argmax(axis=0)[match] == np.arange(GRID * GRID)
        sure = np.flatnonzero(mutual & around & around[match] & (self._alike.max(axis=1) > 0.6))
        if len(sure) < 2 * FEWEST_PATCHES:
            return 1.0
        places = (np.array(np.divmod(cells, GRID)).T for cells in (sure, match[sure]))
        before, after = (np.linalg.norm(at[:, None] - at, axis=2) for at in places)
        apart = before >= GRID / 3
        return float(np.median(after[apart] / before[apart])) if apart.any() else 1.0
