"""Removals: is the object gone from its place, and not simply somewhere else?"""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING

from editval.judges.local import Observing
from editval.judges.standard.conditions import Condition, Weighed, above
from editval.judges.standard.detections import ABSENT, FAINT, SURE, logit_at
from editval.judges.standard.families.family import Family, Keeps, Places, on_the_subject
from editval.judges.standard.questions import THINGS, Question, photo_of, rivals_of
from editval.judges.standard.reading import Reading
from editval.judges.standard.understanding import Request
from editval.vocabulary.phrases import bare

if TYPE_CHECKING:
    from editval.judges.standard.scene import Scene

_LEAST_DROP = 0.3
# The detector often boxes all of a picture that is about the object. The change then says better where it was.
_WHOLE_FRAME = 0.9
# A box in a new place that is found within this many logits of the original is the object, moved.
_MOST_FADING = 1.5
# Overlaps, as intersection over union.
_SAME_BOX, _SAME_PLACE = 0.5, 0.3


@dataclass(frozen=True)
class Evidence(Reading):
    subject_logit: float
    on_subject: float
    #: How far the detector's logit fell, on average over the objects meant. It is small too when one has only moved.
    drop: float
    #: How unlike the object its place now is, by DINO.
    novelty: float


def question(request: Request) -> Question:
    return Question((bare(request.target),), photo_of(request.target), rivals_of(request.target, THINGS))


def observe(scene: "Scene", request: Request) -> Observing[tuple[Evidence, Places]]:
    name = bare(request.target)
    subject = yield from scene.find_subject(request, name)
    place = scene.place_of(subject)
    reading = yield from scene.read(question(request), place)
    earlier, later = (yield from scene.find("source", name)), (yield from scene.find("edited", name))
    meant = subject.instances if request.which == "all" and subject.instances else [subject.box]
    drop = fmean(logit_at(box, earlier, _SAME_BOX) - logit_at(box, later, _SAME_PLACE) for box in meant)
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
    evidence = Evidence(
        **vars(reading),
        subject_logit=subject.logit,
        on_subject=subject.touched,
        drop=drop,
        novelty=scene.patches.subject_novelty(subject.box if is_outlined else place),
    )
    return evidence, Places(subject.found, scene.changed_instances(subject), (place,) if scene.is_local else ())


def conditions(request: Request, seen: Evidence) -> Iterator[Condition | Weighed]:
    name = bare(request.target)
    measurements = {"loss": -seen.target_match, "drop": seen.drop, "novelty": seen.novelty}
    yield Weighed("removal", measurements, f"the {name} is gone from its place", f"the {name} can still be seen")
    yield from on_the_subject(request, seen.subject_logit, seen.on_subject)
    if seen.subject_logit > SURE:
        yield Condition(above(seen.drop, _LEAST_DROP, doubt=0.33), "", f"the {name} is found as surely as before")


FAMILY = Family(("object_removal",), lambda _: Keeps(None), question, Evidence, observe, conditions)
