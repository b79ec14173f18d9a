"""Lighting. Pixels say whether a lamp went on or off, which SigLIP hardly sees. It reads any other kind of light."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from editval.judges.local import Observing
from editval.judges.standard.conditions import Condition, Weighed, above
from editval.judges.standard.detections import FAINT, SURE, logit_at
from editval.judges.standard.families.family import Family, Keeps, Places, became
from editval.judges.standard.families.setting import setting_measurements
from editval.judges.standard.questions import between_captions
from editval.judges.standard.reading import Reading
from editval.judges.standard.understanding import Request
from editval.model.boxes import WHOLE

if TYPE_CHECKING:
    from editval.judges.standard.scene import Scene

_MORE_LIGHT, _LESS_LIGHT = ("lit", "brighter"), ("unlit", "darker")
# In 8-bit levels: how much a light's own place must gain or lose against the rest of the picture.
_LEAST_GLOW = 35.0
# Taking a lamp away darkens its place too. A lamp that is only switched is still found, within this many logits.
_MOST_FADING = 2.5
_SAME_PLACE = 0.2
LEAST_EXPOSURE = math.log(1.12)


@dataclass(frozen=True)
class Evidence(Reading):
    #: How much the most brightened part of the subject gained, and the most darkened part lost, in 8-bit levels.
    brightened: float
    darkened: float
    #: The logarithm of the whole picture's brightness, after over before.
    exposure: float
    #: How far the detector's logit fell at the subject's place. 0 when no subject is surely found.
    drop: float


def observe(scene: "Scene", request: Request) -> Observing[tuple[Evidence, Places]]:
    subject = yield from scene.find_subject(request)
    place = scene.place_of(subject) if request.subject else WHOLE
    reading = yield from scene.read(between_captions(request), place)
    scene.mark("edited", "changed", place)
    brightened, darkened = scene.change.glow(subject.box if subject.logit > FAINT else place)
    drop = 0.0
    if subject.logit > SURE:
        drop = subject.logit - logit_at(subject.box, (yield from scene.find("edited", request.subject)), _SAME_PLACE)
    evidence = Evidence(
        **vars(reading), brightened=brightened, darkened=darkened, exposure=scene.change.exposure, drop=drop
    )
    return evidence, Places(subject.box if subject.logit > FAINT else None)


def conditions(request: Request, seen: Evidence) -> Iterator[Condition | Weighed]:
    asked = request.target.partition(" ")[0]
    if asked not in (*_MORE_LIGHT, *_LESS_LIGHT):
        yield Weighed("setting", setting_measurements(seen), *became(request))
        return
    more = asked in _MORE_LIGHT
    if request.subject:
        log_odds = above(seen.brightened if more else seen.darkened, _LEAST_GLOW, doubt=25)
    else:
        log_odds = above(seen.exposure if more else -seen.exposure, LEAST_EXPOSURE, doubt=0.05)
    name, result = request.subject or "picture", "brighter" if more else "darker"
    yield Condition(log_odds, f"the {name} became {result}", f"the {name} did not become {result}")
    if seen.drop:
        yield Condition(above(_MOST_FADING, seen.drop, doubt=0.5), "", f"the {name} is no longer there")


FAMILY = Family(("lighting",), lambda _: Keeps("layout", "layout"), between_captions, Evidence, observe, conditions)
