"""A new material, or a state such as wet or frozen: the subject keeps its outline and its surface changes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from editval.judges.local import Observing
from editval.judges.standard.conditions import Condition, Weighed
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
    place_changed: float
    #: How well the subject is still recognised. A blot or another object in its place is no new surface.
    subject_alike: float


def observe(scene: "Scene", request: Request) -> Observing[tuple[Evidence, Places]]:
    subject = yield from scene.find_subject(request)
    place = scene.place_of(subject)
    reading = yield from scene.read(between_captions(request), place)
    scene.mark("edited", "changed", place)
    evidence = Evidence(
        **vars(reading),
        subject_logit=subject.logit,
        on_subject=subject.touched,
        place_changed=scene.change.share(place),
        subject_alike=scene.patches.recognised(subject.box),
    )
    return evidence, scene.places_for(subject, place)


def conditions(request: Request, seen: Evidence) -> Iterator[Condition | Weighed]:
    measurements = {
        "lead": seen.lead,
        "target_match": seen.target_match,
        "place_changed": seen.place_changed,
        "subject_alike": seen.subject_alike,
    }
    yield Weighed("surface", measurements, *became(request))
    yield from on_the_subject(request, seen.subject_logit, seen.on_subject)


FAMILY = Family(
    ("texture", "state"),
    lambda request: Keeps("outline", "exact" if request.subject else "outline"),
    between_captions,
    Evidence,
    observe,
    conditions,
)
