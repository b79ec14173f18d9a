"""DINOv2's patches of a source and an output, compared."""

from functools import cache
from importlib import resources
from typing import TYPE_CHECKING, Literal

import numpy as np

from editval.imaging.views import SIDE, box_mask, cover
from editval.model.arrays import Features, Floats
from editval.model.boxes import Box

if TYPE_CHECKING:  # deciding needs no SciPy
    from editval.imaging.change import Change

#: How a part may differ and still be the same:
#: exact: same content, place and colour. cutout: the same, for the foreground of a box whose background is new.
#: layout: same content and place, in any colour. outline: recognisable in place, in any material or style.
#: moved: same content and colour, anywhere. reshaped: recognisable, in any pose and place.
Likeness = Literal["exact", "cutout", "layout", "outline", "moved", "reshaped"]

GRID = 16
#: The weights of a small network that says whether a patch was drawn on. scripts/fit_drawn.py writes them.
DRAWN = resources.files(__package__).joinpath("drawn.npz")
# The cosines at which two patches count as wholly different, and as the same.
_RAMPS: dict[Likeness, tuple[float, float]] = {
    "exact": (0.45, 0.85),
    "cutout": (0.35, 0.7),
    "layout": (0.4, 0.75),
    "outline": (0.25, 0.6),
    "moved": (0.45, 0.8),
    "reshaped": (0.35, 0.7),
}
_COLOUR_RAMP = (70.0, 25.0)
_MOVED_COLOUR_COST = 0.25
_SURE_MATCH = 0.6
_FAINT_CHANGE = 7
FEWEST_PATCHES = 8
_ROWS, _COLUMNS = np.divmod(np.arange(GRID * GRID), GRID)
_NEIGHBOURS = (np.abs(_ROWS[:, None] - _ROWS) <= 1) & (np.abs(_COLUMNS[:, None] - _COLUMNS) <= 1)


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


@cache
def _drawn_weights() -> Features:
    with DRAWN.open("rb") as file:
        return {name: values.astype(np.float32) for name, values in np.load(file).items()}


def _looks_drawn(patches: Floats) -> Floats:
    """The probability, for each patch, that it is a word, a blur or a fill that was put on a photo."""
    weights = _drawn_weights()
    hidden = np.maximum(np.einsum("pd,dh->ph", patches, weights["hidden"]) + weights["hidden_bias"], 0)
    return np.asarray(0.5 + np.tanh((hidden @ weights["output"] + weights["output_bias"]) / 2) / 2)


class Patches:
    """Every patch of the source compared with every patch of the output."""

    def __init__(self, change: "Change", source: Features, edited: Features) -> None:
        self._before, after = _on_grid(source, change.in_source), _on_grid(edited, change.in_edited)
        self._alike = np.einsum("pd,qd->pq", self._before, after)
        self._drawn, self._changed = (
            _looks_drawn(after) - _looks_drawn(self._before),
            _cells(change.difference > _FAINT_CHANGE)[:, 0],
        )
        distance = np.abs(_cells(change.before)[:, None] - _cells(change.after)[None]).max(axis=2)
        self._same_colour = _ramp(distance, _COLOUR_RAMP)
        self._untouched = 1 - _ramp(_cells(change.difference)[:, 0], (1.5, 6.0))
        self._redrawn = change.difference > 2

    def _matches(self, likeness: Likeness) -> Floats:
        if likeness == "moved":  # its patches fall on the grid in another way, and take in other surroundings
            return _ramp(self._alike * (1 - _MOVED_COLOUR_COST * (1 - self._same_colour)), _RAMPS[likeness])
        alike = _ramp(self._alike, _RAMPS[likeness])
        return alike * self._same_colour if likeness in ("exact", "cutout") else alike

    def novelty(self, box: Box) -> float:
        """How unlike the source's the output's patches in `box` are: 0 for the same, and about 0.8 for unrelated."""
        return max(1 - float((self._alike * _NEIGHBOURS).max(axis=1)[box_mask(box, GRID).ravel()].mean()), 0.0)

    def subject_novelty(self, box: Box) -> float:
        """The same for the foreground of `box`, each patch against the one at its very place."""
        return 1 - float(np.average(self._alike.diagonal(), weights=self.foreground(box).ravel()))

    def recognised(self, box: Box) -> float:
        """The mean cosine of the foreground of `box` with its best matches anywhere in the output."""
        return float(np.average(self._alike.max(axis=1), weights=self.foreground(box).ravel()))

    def new_content(self, box: Box) -> float:
        """How unlike anything in the source the newest third of the output's patches in `box` is."""
        familiar = np.sort(self._alike.max(axis=0)[box_mask(box, GRID).ravel()])
        return 1 - float(familiar[: max(len(familiar) // 3, 1)].mean())

    def drawn(self, box: Box) -> float:
        """The share of what changed in `box` that now looks drawn on, and did not before."""
        weights = (self._changed * box_mask(box, GRID).ravel()) ** 2
        return float(weights @ self._drawn / max(weights.sum(), 0.1))

    def most_changed(self, share: float) -> tuple[Box, ...]:
        """The `share` of the patches that are least like the source's."""
        cells = np.argsort(self._alike.diagonal())[: round(share * GRID * GRID)]
        corners = np.stack([_COLUMNS, _ROWS, _COLUMNS + 1, _ROWS + 1], axis=1) / GRID
        return tuple(Box(*cell) for cell in corners[cells].tolist())

    def in_place(self, likeness: Likeness) -> Floats:
        """For each patch, its best match at most one patch away.

        DINO's patches depend on the whole picture, so one whose pixels are the same is kept whatever DINO says.
        """
        kept = np.maximum((self._matches(likeness) * _NEIGHBOURS).max(axis=1), self._untouched)
        return np.asarray(kept.reshape(GRID, GRID))

    def redrawn(self, free: list[Box]) -> float:
        """The share of the pixels outside `free` that differ at all."""
        outside = ~cover(free, SIDE)
        return float(self._redrawn[outside].sum() / max(outside.sum(), 1))

    def anywhere(self, likeness: Likeness) -> Floats:
        """For each patch, its best match in the whole output."""
        return np.asarray(np.maximum(self._matches(likeness).max(axis=1), self._untouched).reshape(GRID, GRID))

    def foreground(self, box: Box) -> Floats:
        """Weights that favour the patches of a box that are unlike anything outside it, and those near its middle."""
        mask = box_mask(box, GRID)
        outside, (rows, columns) = self._before[~mask.ravel()], np.nonzero(mask)
        y, x = ((np.arange(GRID) - v.mean()) / (np.ptp(v) / 2 + 1) for v in (rows, columns))
        weights = np.exp(-1.5 * (y[:, None] ** 2 + x**2))
        if len(outside) >= FEWEST_PATCHES:
            familiar = np.einsum("pd,qd->pq", self._before, outside).max(axis=1).reshape(GRID, GRID)
            weights = weights * (0.1 + _ramp(familiar, (0.85, 0.55)))
        return np.asarray(weights * mask)

    def carried_along(self, old: Box, new: Box) -> Box:
        """Where `old` would be had it only followed the scene around it, through any pan or zoom.

        This serves a redrawn image, whose pixels are too different to align. It is `old` when too little matches.
        """
        around = ~cover((old, new), GRID).ravel()
        match = self._alike.argmax(axis=1)
        mutual = self._alike.argmax(axis=0)[match] == np.arange(GRID * GRID)
        sure = np.flatnonzero(mutual & around & around[match] & (self._alike.max(axis=1) > _SURE_MATCH))
        if len(sure) < 2 * FEWEST_PATCHES:
            return old
        start, end = ((np.stack([_COLUMNS[cells], _ROWS[cells]], axis=1) + 0.5) / GRID for cells in (sure, match[sure]))
        before, after = (np.linalg.norm(at[:, None] - at, axis=2) for at in (start, end))
        apart = before >= 1 / 3
        zoom = float(np.median(after[apart] / before[apart])) if apart.any() else 1.0
        pan = np.median(end - zoom * start, axis=0)
        return Box(*(zoom * np.array(old) + np.tile(pan, 2)).tolist())

    def survival(self) -> float:
        """How well the source's best-kept patches are found near their places. Low when the scene is lost."""
        return float(np.sort((self._alike * _NEIGHBOURS).max(axis=1))[-GRID * GRID // 8 :].mean())
