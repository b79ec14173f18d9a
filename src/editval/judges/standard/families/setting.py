"""A new background, style or weather. Enough of the picture must change: a tree in a corner is no forest."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from editval.judges.local import Observing
from editval.judges.standard.conditions import Condition, Weighed, above
from editval.judges.standard.families.family import Family, Keeps, Places, became
from editval.judges.standard.questions import Question, between_captions, photo_of, rivals_of
from editval.judges.standard.reading import Reading
from editval.judges.standard.understanding import Request
from editval.model.boxes import WHOLE

if TYPE_CHECKING:
    from editval.judges.standard.scene import Scene

_PLACES = (
    *("forest", "desert", "beach", "ocean", "mountain", "snowy landscape", "grass field", "sky"),
    *("street", "building", "kitchen", "living room", "plain wall"),
)
_LEAST_CHANGED = 0.1


@dataclass(frozen=True)
class Evidence(Reading):
    #: The share of the picture that changed; for a background, of what lies around the subject.
    setting_changed: float


def question(request: Request) -> Question:
    if request.kind != "background":
        return between_captions(request)
    return Question((request.subject,), photo_of(request.target), rivals_of(request.target, _PLACES))


def observe(scene: "Scene", request: Request) -> Observing[tuple[Evidence, Places]]:
    subject = (yield from scene.find_subject(request)).likeliest
    reading = yield from scene.read(
        question(request), scene.changed if request.kind == "background" and scene.is_local else WHOLE
    )
    changed = scene.change.share()
    if subject and request.kind == "background":
        changed = (changed - scene.change.share(subject) * subject.area) / max(1 - subject.area, 0.05)
    scene.mark("edited", "changed", scene.changed)
    return Evidence(**vars(reading), setting_changed=changed), Places(subject)


def setting_measurements(seen: Reading) -> dict[str, float]:
    return {"gain": seen.gain, "lead": seen.lead, "target_match": seen.target_match}


def conditions(request: Request, seen: Evidence) -> Iterator[Condition | Weighed]:
    yield Weighed("setting", setting_measurements(seen), *became(request))
    part = "background" if request.kind == "background" else "picture"
    yield Condition(above(seen.setting_changed, _LEAST_CHANGED, doubt=0.025), "", f"most of the {part} is as it was")


_KEEPS = {
    "background": Keeps("cutout", None),
    "style": Keeps("outline", "outline"),
    "weather": Keeps("outline", "outline"),
}
FAMILY = Family(tuple(_KEEPS), lambda request: _KEEPS[request.kind], question, Evidence, observe, conditions)
