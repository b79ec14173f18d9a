"""Removals: is the object gone from its place, and not simply somewhere else?"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from editval.judges.local import Observing
from editval.judges.standard.conditions import Condition, Weighed, above
from editval.judges.standard.detections import ABSENT, FAINT, SURE
from editval.judges.standard.families.family import Family, Keeps, Places, on_the_subject
from editval.judges.standard.questions import THINGS, Question, photo_of, rivals_of
from editval.judges.standard.reading import Reading
from editval.judges.standard.understanding import Request
from editval.vocabulary.phrases import bare

if TYPE_CHECKING:
    from editval.judges.standard.scene import Scene

_LEAST_DROP = 0.3


@dataclass(frozen=True)
class Evidence(Reading):
    subject_logit: float
    on_subject: float
    #: How far the detector's logit fell, at the object's place or at any place where the source had none.
    drop: float


def question(request: Request) -> Question:
    return Question((bare(request.target),), photo_of(request.target), rivals_of(request.target, THINGS))


def observe(scene: "Scene", request: Request) -> Observing[tuple[Evidence, Places]]:
    name = bare(request.target)
    subject = yield from scene.find_subject(request, name)
    place = scene.place_of(subject)
    reading = yield from scene.read(question(request), place)
    earlier, later = (yield from scene.find("source", name)), (yield from scene.find("edited", name))
    meant = subject.instances if request.which == "all" else [subject.box]
    left = [
        one
        for one in later
        if any(one.box.iou(box) > 0.3 for box in meant) or not any(one.box.iou(old.box) > 0.5 for old in earlier)
    ]
    if left and left[0].logit > FAINT:
        scene.mark("edited", name, left[0].box)
    drop = subject.logit - (left[0].logit if left else ABSENT)
    evidence = Evidence(**vars(reading), subject_logit=subject.logit, on_subject=scene.touch(subject.box), drop=drop)
    return evidence, Places(subject.box, scene.changed_instances(subject), free_if_applied=(place,) * scene.is_local)


def conditions(request: Request, seen: Evidence) -> Iterator[Condition | Weighed]:
    name = bare(request.target)
    measurements = {"loss": -seen.target_match, "drop": seen.drop}
    yield Weighed("removal", measurements, f"the {name} is gone from its place", f"the {name} can still be seen")
    yield from on_the_subject(request, seen.subject_logit, seen.on_subject)
    if seen.subject_logit > SURE:
        yield Condition(above(seen.drop, _LEAST_DROP, doubt=0.33), "", f"the {name} is found as surely as before")


FAMILY = Family({"object_removal": Keeps(None)}, question, Evidence, observe, conditions)
