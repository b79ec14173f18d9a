"""Edits of the whole scene: its background, style, weather and light."""

import math
from dataclasses import dataclass
from typing import Self

from editval.judges.local import Observing
from editval.judges.standard.conditions import Condition, Weighed, above
from editval.judges.standard.detections import FAINT, SURE, logit_at
from editval.judges.standard.families.family import Conditions, Family, became
from editval.judges.standard.preservation import Keeps, Places
from editval.judges.standard.reading import (
    Query,
    Reading,
    between_captions,
    photo_of,
    rivals_of,
)
from editval.judges.standard.scene import Scene
from editval.judges.standard.understanding import Request
from editval.model.boxes import WHOLE

_PLACES = (
    *("forest", "desert", "beach", "ocean", "mountain", "snowy landscape", "grass field", "sky"),
    *("street", "building", "kitchen", "living room", "plain wall"),
)
_WEATHERS = (
    *("in spring", "in summer", "in autumn", "in winter", "in daytime", "at sunset", "at night"),
    *("in fog", "in rain", "in snow", "on a cloudy day", "on a sunny day"),
)
# These captions differ in a word, so all of them are closer than two names of things are.
_SAME_WEATHER = 0.97
_LEAST_CHANGED = 0.1
_MORE_LIGHT, _LESS_LIGHT = ("lit", "brighter"), ("unlit", "darker")
# In 8-bit levels: how much a light's own place must gain or lose against the rest of the picture.
_LEAST_GLOW = 35.0
# Taking a lamp away darkens its place too. A lamp that is only switched is still found, within this many logits.
_MOST_FADING = 2.5
_SAME_PLACE = 0.2
LEAST_EXPOSURE = math.log(1.12)


@dataclass(frozen=True)
class Setting(Reading, Family):
    """A new background, style or weather. Enough of the picture must change: a tree in a corner is no forest."""

    #: The share of the picture that changed; for a background, of what lies around the subject.
    setting_changed: float

    @staticmethod
    def query(request: Request) -> Query:
        if request.kind == "weather":
            return between_captions(request)._replace(
                rivals=tuple(f"a scene {one}" for one in _WEATHERS), synonym=_SAME_WEATHER
            )
        if request.kind != "background":
            return between_captions(request)
        return Query((request.subject,), photo_of(request.target), rivals_of(request.target, _PLACES))

    @staticmethod
    def keeps(request: Request) -> Keeps:
        return Keeps("cutout", None) if request.kind == "background" else Keeps("outline", "outline")

    @classmethod
    def observe(cls, scene: Scene, request: Request) -> Observing[tuple[Self, Places]]:
        subject = (yield from scene.find_subject(request.subject, request.which)).likeliest
        place = scene.changed if request.kind == "background" and scene.is_local else WHOLE
        reading = yield from scene.read(cls.query(request), place)
        changed = scene.change.share()
        if subject and request.kind == "background":
            changed = (changed - scene.change.share(subject) * subject.area) / max(1 - subject.area, 0.05)
        scene.mark("edited", "changed", scene.changed)
        return cls(**vars(reading), setting_changed=changed), Places(subject)

    def conditions(self, request: Request) -> Conditions:
        if request.kind == "weather":
            yield Weighed("weather", {"gain": self.gain, "changed": self.setting_changed}, *became(request))
        else:
            yield Weighed("setting", setting_measurements(self), *became(request))
        part = "background" if request.kind == "background" else "picture"
        log_odds = above(self.setting_changed, _LEAST_CHANGED, doubt=0.025)
        yield Condition(log_odds, "", f"most of the {part} is as it was")


@dataclass(frozen=True)
class Lighting(Reading, Family):
    """Pixels say whether a lamp went on or off, which SigLIP hardly sees. It reads any other kind of light."""

    #: How much the most brightened part of the subject gained, and the most darkened part lost, in 8-bit levels.
    brightened: float
    darkened: float
    #: The logarithm of the whole picture's brightness, after over before.
    exposure: float
    #: How far the detector's logit fell at the subject's place. 0 when no subject is surely found.
    drop: float

    @staticmethod
    def keeps(request: Request) -> Keeps:
        return Keeps("layout", "layout")

    @classmethod
    def observe(cls, scene: Scene, request: Request) -> Observing[tuple[Self, Places]]:
        subject = yield from scene.find_subject(request.subject, request.which)
        place = scene.place_of(subject) if request.subject else WHOLE
        reading = yield from scene.read(between_captions(request), place)
        scene.mark("edited", "changed", place)
        brightened, darkened = scene.change.glow(subject.box if subject.logit > FAINT else place)
        drop = 0.0
        if subject.logit > SURE:
            drop = subject.logit - logit_at(
                subject.box, (yield from scene.find("edited", request.subject)), _SAME_PLACE
            )
        evidence = cls(
            **vars(reading), brightened=brightened, darkened=darkened, exposure=scene.change.exposure, drop=drop
        )
        return evidence, Places(subject.box if subject.logit > FAINT else None)

    def conditions(self, request: Request) -> Conditions:
        asked = request.target.partition(" ")[0]
        if asked not in (*_MORE_LIGHT, *_LESS_LIGHT):
            yield Weighed("setting", setting_measurements(self), *became(request))
            return
        more = asked in _MORE_LIGHT
        if request.subject:
            log_odds = above(self.brightened if more else self.darkened, _LEAST_GLOW, doubt=25)
        else:
            log_odds = above(self.exposure if more else -self.exposure, LEAST_EXPOSURE, doubt=0.05)
        name, result = request.subject or "picture", "brighter" if more else "darker"
        yield Condition(log_odds, f"the {name} became {result}", f"the {name} did not become {result}")
        if self.drop:
            yield Condition(above(_MOST_FADING, self.drop, doubt=0.5), "", f"the {name} is no longer there")


def setting_measurements(seen: Reading) -> dict[str, float]:
    return {"lead": seen.lead, "target_match": seen.target_match}
