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

_MATERIALS = ("wood", "metal", "plastic", "fabric", "stone")


@dataclass(frozen=True)
class Evidence(Reading):
    subject_logit: float
    on_subject: float


def observe(scene: "Scene", request: Request) -> Observing[tuple[Evidence, Places]]:
    subject = yield from scene.find_subject(request)
    place = scene.place_of(subject)
    reading = yield from scene.read(between_captions(request), place)
    scene.mark("edited", "changed", place)
    evidence = Evidence(**vars(reading), subject_logit=subject.logit, on_subject=scene.touch(subject.box))
    return evidence, Places(subject.box, scene.changed_instances(subject))


def conditions(request: Request, seen: Evidence) -> Iterator[Condition | Weighed]:
    yield Weighed("surface", {"lead": seen.lead, "caption_match": seen.caption_match}, *became(request))
    yield from on_the_subject(request, seen.subject_logit, seen.on_subject)


FAMILY = Family(dict.fromkeys(("texture", "state"), Keeps("outline")), between_captions, Evidence, observe, conditions)
