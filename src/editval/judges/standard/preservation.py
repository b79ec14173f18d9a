"""How much of the subject and of the rest survived, leaving out what the edit was meant to change."""

from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image

from editval.imaging.change import Change
from editval.imaging.views import box_mask
from editval.imaging.whole_picture import has_colour_cast
from editval.judges.standard.families.family import Keeps, Places
from editval.judges.standard.patches import FEWEST_PATCHES, GRID, Patches
from editval.model.arrays import Mask
from editval.model.boxes import Box

# A scene that was redrawn alike is mostly preserved, not perfectly. A small flaw is noticed too, so
# the cost grows with the width of what was redrawn and not with its area.
_REDRAWN_COST = 0.1
_BOX_MARGIN = 0.02
# With less of the subject than this left uncovered by a new object, only its outline can be compared.
_LEAST_UNCOVERED = 0.3


def measure(keeps: Keeps, places: Sequence[Places], patches: Patches, change: Change) -> dict[str, float]:
    """The shares that are kept if the edit is applied, and if it failed. A part that is not there is left out."""
    shares: dict[str, float] = {}
    for suffix, new in (("", [box for one in places for box in one.free_if_applied]), ("_if_failed", [])):
        found = _subject(keeps, places, new, patches) | _rest(keeps, places, new, patches)
        shares |= {name + suffix: share for name, share in found.items()}
    if keeps.rest == "exact":
        before, after = (Image.fromarray(pixels.astype(np.uint8)) for pixels in (change.before, change.after))
        shares["colour_cast"] = float(
            any(one.spilled for one in places) or has_colour_cast(before, after, places[0].subject)
        )
    return shares


def _cover(boxes: Iterable[Box], margin: float = _BOX_MARGIN) -> Mask:
    masks = [box_mask(box.grown(margin, margin), GRID) for box in boxes]
    return np.asarray(np.logical_or.reduce([np.zeros((GRID, GRID), dtype=bool), *masks]))


def _rest(keeps: Keeps, places: Sequence[Places], new: list[Box], patches: Patches) -> dict[str, float]:
    """`rest_present` is the share that is still there at all, and `rest_share` the share that is as it should be."""
    if keeps.rest is None:
        return {}
    free = [*new, *(box for one in places for box in one.free)]
    rest = ~(_cover(free) | _cover((one.subject for one in places if one.subject), margin=0))
    if rest.sum() < FEWEST_PATCHES:
        # The subject fills the picture. If it was meant to go, something must still tie the output to its source.
        best_kept = float(np.sort(patches.in_place("exact"), axis=None)[-2 * FEWEST_PATCHES :].mean())
        return {} if keeps.subject else {"rest_share": best_kept, "rest_present": 1.0}
    if keeps.rest == "reshaped":
        return {"rest_share": float(patches.anywhere("reshaped")[rest].mean()), "rest_present": 1.0}
    share = float(patches.in_place(keeps.rest)[rest].mean())
    if keeps.rest == "exact":
        share *= 1 - _REDRAWN_COST * patches.redrawn(free) ** 0.5
    return {"rest_share": share, "rest_present": float(patches.in_place("outline")[rest].mean())}


def _subject(keeps: Keeps, places: Sequence[Places], new: list[Box], patches: Patches) -> dict[str, float]:
    """The first request's subject. What the other requests change on it is left out."""
    if keeps.subject is None or places[0].subject is None:
        return {}
    subject = box_mask(places[0].subject, GRID)
    weights = patches.foreground(subject) * subject
    uncovered = weights * ~_cover([*new, *(box for other in places[1:] for box in other.free)])
    if keeps.subject in ("moved", "reshaped"):
        kept = patches.anywhere(keeps.subject)
    elif uncovered.sum() < _LEAST_UNCOVERED * weights.sum():
        kept = patches.in_place("outline")
    else:
        kept, weights = patches.in_place(keeps.subject), uncovered
    return {"subject_share": float(np.average(kept, weights=weights))}
