"""Additions: is there a new thing, and is it where it was asked for?"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from editval.judges.local import Observing
from editval.judges.standard.conditions import Condition, Weighed, above
from editval.judges.standard.detections import FAINT, SURE, Found, instances, logit_at
from editval.judges.standard.families.family import Family, Keeps, Places, on_the_subject
from editval.judges.standard.questions import about_new_object
from editval.judges.standard.reading import Reading
from editval.judges.standard.understanding import Request
from editval.model.boxes import WHOLE, Box
from editval.vocabulary.phrases import bare

if TYPE_CHECKING:
    from editval.judges.standard.scene import Scene

_WHERE = {"left": "to the left of", "right": "to the right of", "top": "on top of", "below": "below"}
# A box in which less than this changed holds nothing new, and more than the second share is no further proof.
_LEAST_CHANGED, _FULLY_CHANGED = 0.1, 0.5
# A gain this large shows a further thing, even where the source had one.
_GAIN_OF_ANOTHER = 6.0
# In the units of `Evidence.right_of` and `under`.
_LEAST_ASIDE, _LEAST_BELOW, _MOST_ASIDE = 0.25, 0.2, 1.1
# On a bench or a table, a thing stands within the subject's box: its base is at most this far down that box.
_LOWEST_BASE = 0.85


@dataclass(frozen=True)
class Evidence(Reading):
    subject_logit: float
    #: The detector's logit for the asked thing at the same place in the source.
    thing_before: float
    on_subject: float
    #: Across the picture, and then from the subject's centre, where 1 is "the two boxes just touch".
    x: float
    right_of: float
    under: float
    #: Where the thing stands: 0 at the top of the subject's box, and 1 at its bottom.
    base: float


def new_thing(scene: "Scene", name: str) -> Observing[Found | None]:
    """The likeliest box for `name` that the source lacks, if it is more than a guess."""
    earlier = yield from scene.find("source", name, most=30)

    def promise(one: Found) -> float:
        already = max(logit_at(one.box, earlier, 0.4) - FAINT, 0.0)
        return one.logit - already + 6 * min(scene.change.share(one.box), _FULLY_CHANGED)

    best = max((yield from scene.find("edited", name)), key=promise)
    return best if best.logit > FAINT and scene.change.share(best.box) > _LEAST_CHANGED else None


def observe(scene: "Scene", request: Request) -> Observing[tuple[Evidence, Places]]:
    name = bare(request.target)
    subject = yield from scene.find_subject(request)
    thing = None if scene.is_pinpointed else (yield from new_thing(scene, name))
    if thing and (not scene.is_local or (thing.logit > SURE and thing.box.area < scene.changed.area)):
        place = thing.box
    else:
        place = subject.box if request.kind == "alter_parts" and not scene.is_local else scene.changed
    reading = yield from scene.read(about_new_object(request), place, alone=True)
    box = thing.box if thing else scene.regions[0] if scene.is_local else place
    scene.mark("edited", name if thing else "changed", box)

    anchors = subject.instances or [WHOLE]
    if request.subject and not scene.is_local:  # in a redrawn picture the subject may stand elsewhere
        anchors = [one.box for one in instances((yield from scene.find("edited", request.subject)), request.which)]
    anchor = min(anchors, key=lambda other: _gap(other, box))
    # A subject that runs out of the picture goes on below it: all that is seen of a table may be its top.
    full_height = anchor.height * (1.3 if anchor.y2 > 0.97 else 1)
    evidence = Evidence(
        **vars(reading),
        subject_logit=subject.logit,
        thing_before=logit_at(box, (yield from scene.find("source", name, most=30)), 0.4),
        on_subject=max(_overlap(box, other) for other in anchors),
        x=box.cx,
        right_of=(box.cx - anchor.cx) / max((box.width + anchor.width) / 2, 1e-3),
        under=(box.cy - anchor.cy) / max((box.height + anchor.height) / 2, 1e-3),
        base=(box.y2 - anchor.y1) / max(full_height, 1e-3),
    )
    return evidence, Places(subject.likeliest, free_if_applied=(box,) if thing or scene.is_local else ())


def conditions(request: Request, seen: Evidence) -> Iterator[Condition | Weighed]:
    name = bare(request.target)
    yield shows_new(name, seen)
    is_new = max(above(SURE, seen.thing_before, doubt=0.33), seen.gain - _GAIN_OF_ANOTHER)
    yield Condition(is_new, "", f"the source already had '{name}' there")
    if request.kind == "alter_parts":
        yield from on_the_subject(request, seen.subject_logit, seen.on_subject)
    if not request.subject and request.which in ("left", "right"):
        aside = seen.x - 0.5 if request.which == "right" else 0.5 - seen.x
        yield Condition(above(aside, 0, doubt=0.03), "", f"the new object is not on the {request.which}")
    if request.relation in _WHERE and request.subject:
        across, down = seen.right_of, seen.under
        margin = {
            "left": -across - max(_LEAST_ASIDE, abs(down) / 2),
            "right": across - max(_LEAST_ASIDE, abs(down) / 2),
            "top": min(max(-down, _LOWEST_BASE - seen.base), _MOST_ASIDE - abs(across)),
            "below": min(down - _LEAST_BELOW, _MOST_ASIDE - abs(across)),
        }[request.relation]
        where = f"{_WHERE[request.relation]} the {request.subject}"
        yield Condition(above(margin, 0, doubt=0.1), where, f"the new object is not {where}")


def shows_new(name: str, seen: Reading) -> Weighed:
    measurements = {"lead": seen.lead, "gain_over_rivals": seen.gain_over_rivals, "target_match": seen.target_match}
    return Weighed(
        "object", measurements, f"what changed now shows '{name}'", f"what changed does not show a new '{name}'"
    )


def _overlap(part: Box, whole: Box) -> float:
    """A hat sits on its wearer's outline, so the subject's box is taken a little larger."""
    roomy = whole.grown(0.1 * whole.width + 0.02, 0.15 * whole.height + 0.02)
    return max(part.share_inside(roomy), whole.share_inside(part))


def _gap(one: Box, other: Box) -> float:
    return max(one.x1 - other.x2, other.x1 - one.x2, one.y1 - other.y2, other.y1 - one.y2, 0.0)


_KINDS = ("object_addition", "positional_addition", "alter_parts")
FAMILY = Family(_KINDS, lambda _: Keeps("exact"), about_new_object, Evidence, observe, conditions)
