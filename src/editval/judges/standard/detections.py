"""Boxes from OWL-ViT, and which of them an instruction means."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from editval.judges.standard.understanding.requests import Which
from editval.model.arrays import Features, Floats
from editval.model.boxes import WHOLE, Box

#: OWL-ViT's logits. Below FAINT its best box is a guess; above SURE the box may overrule what SigLIP reads.
FAINT = -3.5
SURE = -2.5
#: The logit that stands for "no box at all".
ABSENT = -7.0

_CANDIDATES = 100
_SAME_BOX_IOU = 0.5
_NESTED_SHARE = 0.8
# A further instance is at most this far below the best box's logit. An instruction that says which implies several.
_INSTANCE_SPREAD = 1.5
_NAMED_INSTANCE_SPREAD = 3.0
_FIRST_BY: dict[Which, Callable[[Box], float]] = {
    "left": lambda box: box.cx,
    "right": lambda box: -box.cx,
    "top": lambda box: box.cy,
    "bottom": lambda box: -box.cy,
    "middle": lambda box: abs(box.cx - 0.5),
    "front": lambda box: -box.y2,
    "back": lambda box: box.y2,
}


class Found(NamedTuple):
    box: Box
    logit: float


def detect(owl: Features, query: Floats, most: int) -> list[Found]:
    """The likeliest distinct boxes, best first and however faint. Never empty."""
    logits = (np.einsum("pd,d->p", owl["embeds"], query) + owl["shift"]) * owl["scale"]
    found: list[Found] = []
    for i in np.argsort(-logits)[:_CANDIDATES]:
        box = Box(*owl["boxes"][i].tolist()).meet(WHOLE)
        if box.area > 0 and all(box.iou(other.box) < _SAME_BOX_IOU for other in found):
            found.append(Found(box, float(logits[i])))
            if len(found) == most:
                break
    return found or [Found(WHOLE, ABSENT)]


def instances(found: list[Found], which: Which = "") -> list[Found]:
    """The separate objects that an instruction may mean, likeliest first. One, if it says which."""
    spread = _NAMED_INSTANCE_SPREAD if which in _FIRST_BY else _INSTANCE_SPREAD
    likely = [one for one in found if one.logit >= found[0].logit - spread]
    if which in _FIRST_BY:
        likely = [one for one in likely if one.logit > FAINT or one.logit >= found[0].logit - _INSTANCE_SPREAD]
        likely = [one for one in likely if not _is_group(one, likely)] or likely
    separate: list[Found] = []
    for one in likely:
        if all(nesting(one.box, other.box) < _NESTED_SHARE for other in separate):
            separate.append(one)
    return [min(separate, key=lambda one: _FIRST_BY[which](one.box))] if which in _FIRST_BY else separate


def nesting(one: Box, other: Box) -> float:
    """1 when either box lies wholly in the other."""
    return max(one.share_inside(other), other.share_inside(one))


def logit_at(box: Box, found: list[Found], least_iou: float) -> float:
    return max((one.logit for one in found if one.box.iou(box) > least_iou), default=ABSENT)


def _is_group(one: Found, others: list[Found]) -> bool:
    members = [other.box for other in others if other != one and other.box.share_inside(one.box) > _NESTED_SHARE]
    return any(nesting(first, second) < _SAME_BOX_IOU for first in members for second in members)
