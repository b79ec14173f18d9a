"""Edits that add, replace or remove an object."""

from dataclasses import dataclass
from statistics import fmean
from typing import Self

from editval.imaging.colors import color_word, membership
from editval.imaging.views import SIDE, box_mask
from editval.judges.local import Observing
from editval.judges.standard.conditions import Condition, Weighed, above
from editval.judges.standard.detections import ABSENT, FAINT, SURE, Found, instances, logit_at
from editval.judges.standard.families.family import Conditions, OnSubject
from editval.judges.standard.preservation import Keeps, Places
from editval.judges.standard.reading import (
    THINGS,
    Query,
    Reading,
    about_new_object,
    photo_of,
    rivals_of,
)
from editval.judges.standard.scene import Scene
from editval.judges.standard.understanding import Request
from editval.model.boxes import WHOLE, Box
from editval.vocabulary.phrases import bare

_WHERE = {"left": "to the left of", "right": "to the right of", "top": "on top of", "below": "below"}
# A box in which less than this changed holds nothing new, and more than the second share is no further proof.
_LEAST_CHANGED, _FULLY_CHANGED = 0.1, 0.5
# A gain this large shows a further thing, even where the source had one.
_GAIN_OF_ANOTHER = 6.0
# In the units of `Addition.right_of` and `under`.
_LEAST_ASIDE, _LEAST_BELOW, _MOST_ASIDE = 0.25, 0.2, 1.1
# On a bench or a table, a thing stands within the subject's box: its base is at most this far down that box.
_LOWEST_BASE = 0.85

# A thing that is next to, in front of or behind the subject is no further from it than this share of the picture.
_WIDEST_GAP = 0.2
# "A red car" has wheels, windows and a shadow, so little of it need be red.
_LEAST_COLORED, _PLAINLY_COLORED = 0.03, 0.2

_LEAST_DROP = 0.3
# The detector often boxes all of a picture that is about the object. The change then says better where it was.
_WHOLE_FRAME = 0.9
# A box in a new place that is found within this many logits of the original is the object, moved.
_MOST_FADING = 1.5
# Of "all", none may be left that is found within this many logits of the surest.
_SPARED_WITHIN = 1.0
# Overlaps, as intersection over union.
_SAME_BOX, _SAME_PLACE = 0.5, 0.3


@dataclass(frozen=True)
class Addition(OnSubject):
    """Additions: is there a new thing, and is it where it was asked for?"""

    #: The detector's logit for the asked thing at the same place in the source.
    thing_before: float
    #: The share of the thing that has the color it was asked to have. 1 when none is asked for.
    colored: float
    #: The gap between its box and the subject's, as a share of the picture.
    gap: float
    #: Across and down the picture, and then from the subject's centre, where 1 is "the two boxes just touch".
    x: float
    y: float
    right_of: float
    under: float
    #: Where the thing stands: 0 at the top of the subject's box, and 1 at its bottom.
    base: float

    @staticmethod
    def query(request: Request) -> Query:
        return about_new_object(request)

    @staticmethod
    def keeps(request: Request) -> Keeps:
        return Keeps("exact")

    @classmethod
    def observe(cls, scene: Scene, request: Request) -> Observing[tuple[Self, Places]]:
        name = bare(request.target)
        subject = yield from scene.find_subject(request.subject, request.which)
        thing = None if scene.is_pinpointed else (yield from new_thing(scene, name))
        if thing and (not scene.is_local or (thing.logit > SURE and thing.box.area < scene.changed.area)):
            place = thing.box
        else:
            place = subject.box if request.kind == "alter_parts" and not scene.is_local else scene.changed
        seen = yield from cls.look(scene, request, subject, place, alone=True)
        box = thing.box if thing else scene.regions[0] if scene.is_local else place
        scene.mark("edited", name if thing else "changed", box)

        anchors = subject.instances or [WHOLE]
        if request.subject and not scene.is_local:  # in a redrawn picture the subject may stand elsewhere
            anchors = [one.box for one in instances((yield from scene.find("edited", request.subject)), request.which)]
        anchor = min(anchors, key=lambda other: _gap(other, box))
        # A subject that runs out of the picture goes on below it: all that is seen of a table may be its top.
        full_height = anchor.height * (1.3 if anchor.y2 > 0.97 else 1)
        evidence = cls(
            **seen | {"on_subject": max(_overlap(box, other) for other in anchors)},
            thing_before=logit_at(box, (yield from scene.find("source", name, most=30)), 0.4),
            colored=_colored(scene, name, box),
            gap=_gap(anchor, box),
            x=box.cx,
            y=box.cy,
            right_of=(box.cx - anchor.cx) / max((box.width + anchor.width) / 2, 1e-3),
            under=(box.cy - anchor.cy) / max((box.height + anchor.height) / 2, 1e-3),
            base=(box.y2 - anchor.y1) / max(full_height, 1e-3),
        )
        return evidence, Places(subject.likeliest, free_if_applied=(box,) if thing or scene.is_local else ())

    def conditions(self, request: Request) -> Conditions:
        name = bare(request.target)
        yield shows_new(name, self)
        is_new = max(above(SURE, self.thing_before, doubt=0.33), self.gain - _GAIN_OF_ANOTHER)
        yield Condition(is_new, "", f"the source already had '{name}' there")
        if request.kind == "alter_parts":
            yield from self.on_the_subject(request)
        yield _has_color(name, self.colored)
        sides = {"left": 0.5 - self.x, "right": self.x - 0.5, "top": 0.5 - self.y, "bottom": self.y - 0.5}
        if not request.subject and request.which in sides:
            yield Condition(
                above(sides[request.which], 0, doubt=0.03), "", f"the new object is not at the {request.which}"
            )
        if request.relation in ("near", "front", "behind") and self.subject_logit > SURE:
            yield Condition(
                above(_WIDEST_GAP, self.gap, doubt=0.03), "", f"the new object is far from the {request.subject}"
            )
        if request.relation in _WHERE and request.subject:
            across, down = self.right_of, self.under
            margin = {
                "left": -across - max(_LEAST_ASIDE, abs(down) / 2),
                "right": across - max(_LEAST_ASIDE, abs(down) / 2),
                "top": min(max(-down, _LOWEST_BASE - self.base), _MOST_ASIDE - abs(across)),
                "below": min(down - _LEAST_BELOW, _MOST_ASIDE - abs(across)),
            }[request.relation]
            where = f"{_WHERE[request.relation]} the {request.subject}"
            yield Condition(above(margin, 0, doubt=0.1), where, f"the new object is not {where}")


@dataclass(frozen=True)
class Replacement(OnSubject):
    """Replacements: does the subject's place now show the target?"""

    colored: float

    @staticmethod
    def query(request: Request) -> Query:
        return about_new_object(request)

    @staticmethod
    def keeps(request: Request) -> Keeps:
        return Keeps(None)

    @classmethod
    def observe(cls, scene: Scene, request: Request) -> Observing[tuple[Self, Places]]:
        name = bare(request.target)
        subject = yield from scene.find_subject(request.subject, request.which)
        thing = None if scene.is_local else (yield from new_thing(scene, name))
        place = scene.place_of(subject)
        seen = yield from cls.look(scene, request, subject, place.join(thing.box) if thing else place, alone=True)
        scene.mark("edited", *((name, thing.box) if thing else ("changed", place)))
        appeared = (thing.box,) if thing else (place,) if scene.is_local else ()
        evidence = cls(**seen, colored=_colored(scene, name, thing.box if thing else place))
        return evidence, Places(subject.found, scene.changed_instances(subject), free_if_applied=appeared)

    def conditions(self, request: Request) -> Conditions:
        yield shows_new(bare(request.target), self)
        yield _has_color(bare(request.target), self.colored)
        yield from self.on_the_subject(request)


@dataclass(frozen=True)
class Removal(OnSubject):
    """Removals: is the object gone from its place, and not simply somewhere else?"""

    #: How far the detector's logit fell, on average over the objects meant. It is small too when one has only moved.
    drop: float
    #: How unlike the object its place now is, by DINO.
    novelty: float
    #: The logit of the surest object meant that was left as it was.
    spared: float

    @staticmethod
    def query(request: Request) -> Query:
        return Query((bare(request.target),), photo_of(request.target), rivals_of(request.target, THINGS))

    @staticmethod
    def keeps(request: Request) -> Keeps:
        return Keeps(None)

    @classmethod
    def observe(cls, scene: Scene, request: Request) -> Observing[tuple[Self, Places]]:
        name = bare(request.target)
        subject = yield from scene.find_subject(name, request.which)
        place = scene.place_of(subject)
        seen = yield from cls.look(scene, request, subject, place)
        earlier, later = (yield from scene.find("source", name)), (yield from scene.find("edited", name))
        meant = subject.instances if request.which == "all" and subject.instances else [subject.box]
        drop = fmean(logit_at(box, earlier, _SAME_BOX) - logit_at(box, later, _SAME_PLACE) for box in meant)
        untouched = [
            logit_at(box, later, _SAME_BOX)
            for box in meant
            if scene.change.share(box) < _LEAST_CHANGED and _fits(scene, name, box)
        ]
        moved = [
            one
            for one in later
            if one.logit > subject.logit - _MOST_FADING and logit_at(one.box, earlier, _SAME_BOX) == ABSENT
        ]
        drop = min([drop, *(subject.logit - one.logit for one in moved)])
        if remains := [
            one for one in later if one.logit > FAINT and (one in moved or one.box.iou(subject.box) > _SAME_PLACE)
        ]:
            scene.mark("edited", name, remains[0].box)
        is_outlined = subject.logit > FAINT and subject.box.area < _WHOLE_FRAME
        evidence = cls(
            **seen,
            drop=drop,
            spared=max(untouched, default=ABSENT),
            novelty=scene.patches.subject_novelty(subject.box if is_outlined else place),
        )
        return evidence, Places(subject.found, scene.changed_instances(subject), (place,) if scene.is_local else ())

    def conditions(self, request: Request) -> Conditions:
        name = bare(request.target)
        measurements = {"loss": -self.target_match, "drop": self.drop, "novelty": self.novelty}
        yield Weighed("removal", measurements, f"the {name} can no longer be seen", f"the {name} can still be seen")
        yield from self.on_the_subject(request)
        if self.subject_logit > SURE:
            yield Condition(
                above(self.drop, _LEAST_DROP, doubt=0.33), "", f"the {name} can be found as surely as before"
            )
        if request.which == "all":
            yield Condition(
                above(max(SURE, self.subject_logit - _SPARED_WITHIN), self.spared, doubt=0.33),
                "",
                f"not all of the {name} are gone",
            )


def new_thing(scene: Scene, name: str) -> Observing[Found | None]:
    """The likeliest box for `name` that the source lacks, if it is more than a guess."""
    earlier = yield from scene.find("source", name, most=30)

    def promise(one: Found) -> float:
        already = max(logit_at(one.box, earlier, 0.4) - FAINT, 0.0)
        return one.logit - already + 6 * min(scene.change.share(one.box), _FULLY_CHANGED)

    best = max((yield from scene.find("edited", name)), key=promise)
    return best if best.logit > FAINT and scene.change.share(best.box) > _LEAST_CHANGED else None


def shows_new(name: str, seen: Reading) -> Weighed:
    measurements = {"lead": seen.lead, "gain_over_rivals": seen.gain_over_rivals, "target_match": seen.target_match}
    return Weighed(
        "object", measurements, f"what changed now shows '{name}'", f"what changed does not show a new '{name}'"
    )


def _color_of(name: str) -> str | None:
    """Both models are content with a boat of any color for "a blue boat". A lone "orange" is no color."""
    first, _, rest = name.partition(" ")
    return color_word(first) if rest else None


def _colored(scene: Scene, name: str, box: Box) -> float:
    return scene.recolored(color, box) if (color := _color_of(name)) else 1.0


def _fits(scene: Scene, name: str, box: Box) -> bool:
    """Whether a thing of the source has the color that `name` gives it."""
    color = _color_of(name)
    return not color or membership(scene.change.before, color)[box_mask(box, SIDE)].mean() > _PLAINLY_COLORED


def _has_color(name: str, share: float) -> Condition:
    return Condition(above(share, _LEAST_COLORED, doubt=0.02), "", f"the new object is not {name.partition(' ')[0]}")


def _overlap(part: Box, whole: Box) -> float:
    """A hat sits on its wearer's outline, so the subject's box is taken a little larger."""
    roomy = whole.grown(0.1 * whole.width + 0.02, 0.15 * whole.height + 0.02)
    return max(part.share_inside(roomy), whole.share_inside(part))


def _gap(one: Box, other: Box) -> float:
    return max(one.x1 - other.x2, other.x1 - one.x2, one.y1 - other.y2, other.y1 - one.y2, 0.0)
