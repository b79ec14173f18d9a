"""Changes of color: SigLIP and the pixels themselves say whether the subject took it on."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from editval.imaging.colors import color_word, membership
from editval.imaging.views import box_mask
from editval.judges.local import Observing
from editval.judges.standard.conditions import Condition, Weighed
from editval.judges.standard.detections import FAINT
from editval.judges.standard.families.family import Family, Keeps, Places, became, on_the_subject
from editval.judges.standard.questions import Question, photo_of, rivals_of
from editval.judges.standard.reading import Reading
from editval.judges.standard.understanding import Request

if TYPE_CHECKING:
    from editval.judges.standard.scene import Scene

_COLORS = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "white", "gray")
_LIGHT_SOURCE = re.compile(r"\bneon\b|(?<!traffic )\b(?:lamp|light|lantern|bulb|flame|glow)s?$", re.IGNORECASE)
# Less of the subject than this turning the color speaks against the edit, and more speaks for it.
_SOME_PAINT = 0.1
# More of the surroundings than this turning the color is damage.
_MOST_SPILL = 0.2


@dataclass(frozen=True)
class Evidence(Reading):
    subject_logit: float
    on_subject: float
    #: The share of the subject's pixels that took on the color. `_SOME_PAINT` for a target that is no plain color.
    painted: float


def question(request: Request) -> Question:
    wanted, others = f"{request.target} object", tuple(f"{color} object" for color in _COLORS)
    return Question((request.subject,), photo_of(wanted), rivals_of(wanted, others))


def observe(scene: "Scene", request: Request) -> Observing[tuple[Evidence, Places]]:
    subject = yield from scene.find_subject(request)
    place = scene.place_of(subject)
    reading = yield from scene.read(question(request), place)
    scene.mark("edited", "changed", place)
    painted, places = _SOME_PAINT, scene.places_for(subject, place)
    if word := color_word(request.target):
        # SigLIP hardly sees black or white, and calls a thing blue when its surroundings are. Pixels know better.
        weights = scene.patches.pixel_weights(subject.box if subject.logit > FAINT else place)
        before, after = (membership(pixels, word) for pixels in (scene.change.before, scene.change.after))
        painted = max(float((weights * (after - before)).sum()), 0.0)
        around = np.ones_like(after, dtype=bool)
        for box in (*places.free, *places.free_if_applied):
            around &= ~box_mask(box, len(after))
        places = places._replace(spilled=float((after - before)[around].sum()) > _MOST_SPILL * max(around.sum(), 1))
    evidence = Evidence(**vars(reading), subject_logit=subject.logit, on_subject=subject.touched, painted=painted)
    return evidence, places


def conditions(request: Request, seen: Evidence) -> Iterator[Condition | Weighed]:
    measurements = {"gain": seen.gain, "lead": seen.lead, "paint": math.sqrt(seen.painted)}
    yield Weighed("color", measurements, *became(request))
    yield from on_the_subject(request, seen.subject_logit, seen.on_subject)


def keeps(request: Request) -> Keeps:
    """A color that spreads beyond its subject is damage, unless the subject is what lights the scene."""
    return Keeps("layout", "layout" if _LIGHT_SOURCE.search(request.subject) else "exact")


FAMILY = Family(("color",), keeps, question, Evidence, observe, conditions)
