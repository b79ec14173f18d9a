"""Moves and changes of size: where is the subject before and after, measured against the scene around it?"""

import math
from dataclasses import dataclass
from typing import Self

from editval.judges.local import Observing
from editval.judges.standard.conditions import Condition, above
from editval.judges.standard.detections import SURE, Found, logit_at, nesting
from editval.judges.standard.families.family import Conditions, Family
from editval.judges.standard.preservation import Keeps, Places
from editval.judges.standard.reading import (
    Query,
)
from editval.judges.standard.scene import Scene
from editval.judges.standard.understanding import Request

_LEAST_GROWTH = math.log(1.25)
# In fractions of the picture: the shortest move, how far past the middle a side begins, and how wide the middle is.
_LEAST_SHIFT, _SIDE_BEGINS, _MIDDLE = 0.08, 0.05, 0.14
# A move this long counts wherever it ends.
_LONG_SHIFT = 0.2
# The subject may be found this many logits less surely than before. What stays behind must fall by the second figure.
_MOST_FADING, _LEAST_LEAVING = 2.0, 0.7
_LEAST_OLD_PLACE_CHANGED = 0.08


@dataclass(frozen=True)
class Placement(Family):
    subject_logit: float
    found_logit: float
    #: The logit of another box that is still in the subject's old place.
    left_behind: float
    old_place_changed: float
    #: The logarithm of the new area over the old.
    growth: float
    x: float
    y: float
    shift_x: float
    shift_y: float

    @staticmethod
    def query(request: Request) -> Query:
        return Query((request.subject,))

    @staticmethod
    def keeps(request: Request) -> Keeps:
        return Keeps("moved")

    @classmethod
    def observe(cls, scene: Scene, request: Request) -> Observing[tuple[Self, Places]]:
        subject = yield from scene.find_subject(request.subject, request.which)
        earlier = yield from scene.find("source", request.subject)
        later = yield from scene.find("edited", request.subject)

        def promise(one: Found, others: list[Found]) -> float:
            """A sure box, where pixels changed, that the other image lacks."""
            stays = min(max(logit_at(one.box, others, 0.8) - one.logit + 1.5, 0.0), 1.5)
            return one.logit + 8 * min(scene.change.share(one.box), 0.3) - stays

        meant = [one for one in earlier if one.box in subject.instances] or [Found(subject.box, subject.logit)]
        old = max(meant, key=lambda one: promise(one, later))
        if request.kind == "size":
            new = max(later, key=lambda one: promise(one, earlier) + 2 * nesting(one.box, old.box))
        else:
            new = max(later, key=lambda one: promise(one, earlier) - abs(math.log(one.box.area / old.box.area)))
        scene.mark("edited", request.subject, new.box)
        carried = old.box if scene.is_local else scene.patches.carried_along(old.box, new.box)
        start, end = (box.out_of(scene.frame("edited")) for box in (carried, new.box))
        evidence = cls(
            subject_logit=old.logit,
            found_logit=new.logit,
            left_behind=logit_at(old.box, [one for one in later if one != new], 0.6),
            old_place_changed=scene.change.share(old.box),
            growth=math.log(end.area / start.area),
            x=end.cx,
            y=end.cy,
            shift_x=end.cx - start.cx,
            shift_y=end.cy - start.cy,
        )
        return evidence, Places(old.box, (old.box, new.box))

    def conditions(self, request: Request) -> Conditions:
        name = request.subject
        expected = min(self.subject_logit - _MOST_FADING, SURE)
        yield Condition(above(self.found_logit, expected, doubt=0.33), "", f"the {name} is no longer found")
        yield self._resized(request) if request.kind == "size" else self._moved(request)
        has_left = min(
            above(self.old_place_changed, _LEAST_OLD_PLACE_CHANGED, doubt=0.025),
            above(self.subject_logit - self.left_behind, _LEAST_LEAVING, doubt=0.33),
        )
        yield Condition(has_left, "", f"the original {name} is still in its place")

    def _resized(self, request: Request) -> Condition:
        said = f"the {request.subject} covers {math.exp(self.growth):.2f} times its earlier area"
        growth = self.growth if request.target == "larger" else -self.growth
        return Condition(above(growth, _LEAST_GROWTH, doubt=0.08), said, said)

    def _moved(self, request: Request) -> Condition:
        upright = request.target in ("up", "down")
        end, shift = (self.y, self.shift_y) if upright else (self.x, self.shift_x)
        extent = "height, from the top" if upright else "width"
        said = f"the {request.subject} went from {end - shift:.0%} to {end:.0%} of the picture's {extent}"
        if request.target == "center":
            margin = min(abs(end - shift - 0.5) - abs(end - 0.5) - _LEAST_SHIFT, _MIDDLE - abs(end - 0.5))
        else:
            sign = 1 if request.target in ("right", "down") else -1
            arrives = min(sign * shift - _LEAST_SHIFT, sign * (end - 0.5) - _SIDE_BEGINS)
            margin = max(arrives, sign * shift - _LONG_SHIFT)
        return Condition(above(margin, 0, doubt=0.025), said, said)
