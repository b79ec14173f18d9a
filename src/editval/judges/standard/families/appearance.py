"""Edits after which the subject is still itself, and looks different."""

import math
import re
from dataclasses import dataclass
from typing import Self

from editval.imaging.colors import color_word, membership
from editval.imaging.views import SIDE, cover
from editval.judges.local import Observing
from editval.judges.standard.conditions import Condition, Weighed, above
from editval.judges.standard.detections import instances
from editval.judges.standard.families.family import Conditions, OnSubject, became
from editval.judges.standard.preservation import Keeps, Places
from editval.judges.standard.reading import (
    Query,
    photo_of,
    rivals_of,
)
from editval.judges.standard.scene import Scene
from editval.judges.standard.understanding import Request

_COLORS = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "white", "gray")
_LIGHT_SOURCE = re.compile(r"\bneon\b|(?<!traffic )\b(?:lamp|light|lantern|bulb|flame|glow)s?$", re.IGNORECASE)
# Fewer of the changed pixels than this turning the color speaks against the edit, and more speaks for it.
_SOME_TURNING = 0.3
# More of the surroundings than this turning the color is damage.
_MOST_SPILL = 0.2
_BLURS, _PLAINLY_BLURRED = ("blurred", "blurry", "pixelated"), 0.45


@dataclass(frozen=True)
class Color(OnSubject):
    """Changes of color: SigLIP and the pixels themselves say whether the subject took it on."""

    #: The share of the changed pixels that took on the color. `_SOME_TURNING` for a target that is no plain color.
    recolored: float

    @staticmethod
    def query(request: Request) -> Query:
        wanted, others = f"{request.target} object", tuple(f"{color} object" for color in _COLORS)
        return Query((request.subject,), photo_of(wanted), rivals_of(wanted, others))

    @staticmethod
    def keeps(request: Request) -> Keeps:
        """A color that spreads beyond its subject is damage, unless the subject is what lights the scene."""
        return Keeps("layout", "layout" if _LIGHT_SOURCE.search(request.subject) else "exact")

    @classmethod
    def observe(cls, scene: Scene, request: Request) -> Observing[tuple[Self, Places]]:
        subject = yield from scene.find_subject(request.subject, request.which)
        place = scene.place_of(subject)
        seen = yield from cls.look(scene, request, subject, place)
        scene.mark("edited", "changed", place)
        recolored, places = _SOME_TURNING, scene.places_for(subject, place)
        if word := color_word(request.target):
            # SigLIP hardly sees black or white, and calls a thing blue when its surroundings are. Pixels know better.
            recolored = scene.recolored(word, place)
            before, after = (membership(pixels, word) for pixels in (scene.change.before, scene.change.after))
            around = ~cover((*places.free, *places.free_if_applied), SIDE)
            places = places._replace(spilled=float((after - before)[around].sum()) > _MOST_SPILL * max(around.sum(), 1))
        return cls(**seen, recolored=recolored), places

    def conditions(self, request: Request) -> Conditions:
        measurements = {"lead": self.lead, "recolored": math.sqrt(self.recolored)}
        yield Weighed("color", measurements, *became(request))
        yield from self.on_the_subject(request)


@dataclass(frozen=True)
class Surface(OnSubject):
    """A new material, or a state such as wet or frozen: the subject keeps its outline and its surface changes."""

    place_changed: float
    #: How well the subject is still recognised. A blot or another object in its place is no new surface.
    subject_alike: float
    #: How much of the change a blur explains, if one was asked for. SigLIP hardly sees that.
    smoothed: float

    @staticmethod
    def keeps(request: Request) -> Keeps:
        return Keeps("outline", "exact" if request.subject else "outline")

    @classmethod
    def observe(cls, scene: Scene, request: Request) -> Observing[tuple[Self, Places]]:
        subject = yield from scene.find_subject(request.subject, request.which)
        place = scene.place_of(subject)
        seen = yield from cls.look(scene, request, subject, place)
        scene.mark("edited", "changed", place)
        smoothed = scene.change.smoothing() if request.target in _BLURS else 0.0
        evidence = cls(
            **seen,
            place_changed=scene.change.share(place),
            subject_alike=scene.patches.recognised(subject.box),
            smoothed=smoothed,
        )
        return evidence, scene.places_for(subject, place)

    def conditions(self, request: Request) -> Conditions:
        measurements = {
            "target_match": self.target_match,
            "place_changed": self.place_changed,
            "subject_alike": self.subject_alike,
        }
        if self.smoothed > _PLAINLY_BLURRED:
            yield Condition(above(self.smoothed, _PLAINLY_BLURRED, doubt=0.1), *became(request))
        else:
            yield Weighed("surface", measurements, *became(request))
        yield from self.on_the_subject(request)


@dataclass(frozen=True)
class Pose(OnSubject):
    """A new action, shape or viewpoint: the subject stays itself and its outline changes."""

    #: How unlike anything in the source the newest parts of the place are. Limbs in a new position are.
    new_content: float

    @staticmethod
    def keeps(request: Request) -> Keeps:
        return Keeps("reshaped", "reshaped" if request.kind == "viewpoint" else "exact")

    @classmethod
    def observe(cls, scene: Scene, request: Request) -> Observing[tuple[Self, Places]]:
        subject = yield from scene.find_subject(request.subject, request.which)
        place = scene.place_of(subject)
        after = subject.box.join(place)
        if request.subject and not scene.is_local:
            later = instances((yield from scene.find("edited", request.subject)))
            after = max(later, key=lambda one: one.logit + 3 * one.box.iou(subject.box)).box
            place = place.join(after)
        seen = yield from cls.look(scene, request, subject, place)
        scene.mark("edited", "changed", place)
        seen["on_subject"] = max(subject.touched, scene.touch(subject.box.join(after)))
        return cls(**seen, new_content=scene.patches.new_content(place)), Places(subject.box, (subject.box, after))

    def conditions(self, request: Request) -> Conditions:
        measurements = {"lead": self.lead, "new_content": self.new_content}
        yield Weighed("pose", measurements, *became(request))
        yield from self.on_the_subject(request)
