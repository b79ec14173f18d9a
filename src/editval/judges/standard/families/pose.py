"""A new action, shape or viewpoint: the subject stays itself and its outline changes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from editval.judges.local import Observing
from editval.judges.standard.conditions import Condition, Weighed
from editval.judges.standard.detections import instances
from editval.judges.standard.families.family import Family, Keeps, Places, became, on_the_subject
from editval.judges.standard.questions import between_captions
from editval.judges.standard.reading import Reading
from editval.judges.standard.understanding import Request

if TYPE_CHECKING:
    from editval.judges.standard.scene import Scene


@dataclass(frozen=True)
class Evidence(Reading):
    subject_logit: float
    on_subject: float
    #: How unlike anything in the source the newest parts of the place are. Limbs in a new position are.
    new_content: float


def observe(scene: "Scene", request: Request) -> Observing[tuple[Evidence, Places]]:
    subject = yield from scene.find_subject(request)
    place = scene.place_of(subject)
    after = subject.box.join(place)
    if request.subject and not scene.is_local:
        later = instances((yield from scene.find("edited", request.subject)))
        after = max(later, key=lambda one: one.logit + 3 * one.box.iou(subject.box)).box
        place = place.join(after)
    reading = yield from scene.read(between_captions(request), place)
    scene.mark("edited", "changed", place)
    evidence = Evidence(
        **vars(reading),
        subject_logit=subject.logit,
        on_subject=max(subject.touched, scene.touch(subject.box.join(after))),
        new_content=scene.patches.new_content(place),
    )
    return evidence, Places(subject.box, (subject.box, after))


def conditions(request: Request, seen: Evidence) -> Iterator[Condition | Weighed]:
    measurements = {"lead": seen.lead, "target_match": seen.target_match, "new_content": seen.new_content}
    yield Weighed("pose", measurements, *became(request))
    yield from on_the_subject(request, seen.subject_logit, seen.on_subject)


_KEEPS = {"action": Keeps("reshaped"), "shape": Keeps("reshaped"), "viewpoint": Keeps("reshaped", "reshaped")}
FAMILY = Family(tuple(_KEEPS), lambda request: _KEEPS[request.kind], between_captions, Evidence, observe, conditions)
