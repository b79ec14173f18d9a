"""Replacements: does the subject's place now show the target?"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from editval.judges.local import Observing
from editval.judges.standard.conditions import Condition, Weighed
from editval.judges.standard.families.family import Family, Keeps, Places, on_the_subject
from editval.judges.standard.questions import about_new_object
from editval.judges.standard.reading import Reading
from editval.judges.standard.understanding import Request
from editval.vocabulary.phrases import bare

if TYPE_CHECKING:
    from editval.judges.standard.scene import Scene


from editval.judges.standard.families.addition import new_thing, shows_new


@dataclass(frozen=True)
class Evidence(Reading):
    subject_logit: float
    on_subject: float


def observe(scene: "Scene", request: Request) -> Observing[tuple[Evidence, Places]]:
    name = bare(request.target)
    subject = yield from scene.find_subject(request)
    thing = None if scene.is_local else (yield from new_thing(scene, name))
    place = scene.place_of(subject)
    reading = yield from scene.read(about_new_object(request), place.join(thing.box) if thing else place, alone=True)
    scene.mark("edited", *((name, thing.box) if thing else ("changed", place)))
    evidence = Evidence(**vars(reading), subject_logit=subject.logit, on_subject=subject.touched)
    appeared = (thing.box,) if thing else (place,) if scene.is_local else ()
    return evidence, Places(subject.found, scene.changed_instances(subject), free_if_applied=appeared)


def conditions(request: Request, seen: Evidence) -> Iterator[Condition | Weighed]:
    yield shows_new(bare(request.target), seen)
    yield from on_the_subject(request, seen.subject_logit, seen.on_subject)


FAMILY = Family(("object_replacement",), lambda _: Keeps(None), about_new_object, Evidence, observe, conditions)
