"""Replacements: does the subject's place now show the target?"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from editval.judges.local import Observing
from editval.judges.standard.conditions import Condition, Weighed
from editval.judges.standard.families.family import Family, Keeps, Places, on_the_subject
from editval.judges.standard.questions import THINGS, Question, photo_of, rivals_of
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


def question(request: Request) -> Question:
    thing = request.target
    return Question(
        (request.subject, bare(thing)), photo_of(thing), rivals_of(thing, THINGS), request.before, request.after
    )


def observe(scene: "Scene", request: Request) -> Observing[tuple[Evidence, Places]]:
    name = bare(request.target)
    subject = yield from scene.find_subject(request)
    thing = None if scene.is_local else (yield from new_thing(scene, name))
    place = scene.place_of(subject)
    reading = yield from scene.read(question(request), place.join(thing.box) if thing else place)
    scene.mark("edited", *((name, thing.box) if thing else ("changed", place)))
    evidence = Evidence(**vars(reading), subject_logit=subject.logit, on_subject=scene.touch(subject.box))
    appeared = (thing.box,) if thing else (place,) if scene.is_local else ()
    return evidence, Places(subject.box, scene.changed_instances(subject), free_if_applied=appeared)


def conditions(request: Request, seen: Evidence) -> Iterator[Condition | Weighed]:
    yield shows_new(bare(request.target), seen)
    yield from on_the_subject(request, seen.subject_logit, seen.on_subject)


FAMILY = Family({"object_replacement": Keeps(None)}, question, Evidence, observe, conditions)
