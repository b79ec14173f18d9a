"""How much of the subject and of the rest survived, leaving out what the edit was meant to change."""

from typing import NamedTuple

import numpy as np

from editval.imaging.views import box_mask
from editval.judges.standard.patches import FEWEST_PATCHES, GRID, Patches, Test
from editval.model.arrays import Mask
from editval.model.boxes import Box

# A scene that was redrawn alike is mostly preserved, not perfectly. A small flaw is noticed too, so
# the cost grows with the width of what was redrawn and not with its area.
_REDRAWN_COST = 0.1


class Intent(NamedTuple):
    """Where the subject is, what the edit was `free` to change, and the tests. None is "not applicable"."""

    subject: Box
    free: list[Box]
    subject_test: Test | None
    rest_test: Test | None = "exact"
    subject_after: Box | None = None
    #: Where the asked thing appeared. It is free only if the edit is judged applied: a shapeless blot is damage.
    earned: Box | None = None


def measure(intent: Intent, patches: Patches) -> dict[str, float]:
    """`subject_share` and `rest_share`, the part of each that is kept, and with `_if_failed` where that differs."""
    shares = _shares(intent, patches)
    if intent.earned:
        failed = _shares(intent._replace(earned=None), patches)
        shares |= {f"{name}_if_failed": share for name, share in failed.items()}
    return shares


def _shares(intent: Intent, patches: Patches) -> dict[str, float]:
    def cover(boxes: list[Box]) -> Mask:
        masks = [box_mask(box.grown(0.02, 0.02), GRID) for box in boxes]
        return np.asarray(np.logical_or.reduce([np.zeros((GRID, GRID), dtype=bool), *masks]))

    earned_boxes = [intent.earned] if intent.earned else []
    subject, earned = box_mask(intent.subject, GRID), cover(earned_boxes)
    shares = {}
    if intent.rest_test and (rest := ~(cover(intent.free) | earned | subject)).sum() >= FEWEST_PATCHES:
        in_place = intent.rest_test != "reshaped"
        kept = patches.in_place(intent.rest_test)[rest] if in_place else patches.anywhere("reshaped", rest, rest)
        shares["rest_share"] = float(kept.mean())
        if intent.rest_test == "exact":
            shares["rest_share"] *= 1 - _REDRAWN_COST * patches.redrawn([*intent.free, *earned_boxes]) ** 0.5
    elif intent.subject_test is None:
        # The subject fills the picture and was meant to go. Something must still tie the output to its source.
        shares["rest_share"] = float(np.sort(patches.in_place("exact"), axis=None)[-2 * FEWEST_PATCHES :].mean())
    weights = patches.foreground(subject) * subject
    if intent.subject_test in ("moved", "reshaped"):
        kept = patches.anywhere(intent.subject_test, subject, box_mask(intent.subject_after or intent.subject, GRID))
        shares["subject_share"] = float(np.average(kept, weights=weights[subject]))
    elif intent.subject_test and (weights * ~earned).sum() >= 0.3 * weights.sum():
        shares["subject_share"] = float(np.average(patches.in_place(intent.subject_test), weights=weights * ~earned))
    elif intent.subject_test:  # a sweater or a topping covers most of it
        shares["subject_share"] = float(np.average(patches.in_place("outline"), weights=weights))
    return shares
