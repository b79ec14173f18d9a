"""object_addition, positional_addition and alter_parts: is there a new thing, and where?"""

from editval.judges.local import Observing
from editval.judges.standard.preservation import Intent
from editval.judges.standard.questions import FAINT, SURE
from editval.judges.standard.scene import Found, Scene
from editval.model.boxes import Box


def new_thing(scene: Scene) -> tuple[Found, bool]:
    """The likeliest box for the asked object that the source lacks, and whether it is more than a guess."""
    name = scene.question.thing or ""
    earlier = scene.find("source", name, most=30)

    def before(one: Found) -> float:
        return max((old.logit for old in earlier if old.box.iou(one.box) > 0.4), default=-7.0)

    def promise(one: Found) -> float:
        already = max(before(one) - FAINT, 0.0)
        return one.logit - already + 6 * min(scene.change.share(one.box), 0.5)

    best = max(scene.find("edited", name), key=promise)
    scene.note(thing_logit=best.logit, thing_before=before(best))
    return best, best.logit > FAINT and scene.change.share(best.box) > 0.1


def observe(scene: Scene) -> Observing[Intent]:
    yield from scene.detect("source", "edited")
    thing, detected = new_thing(scene)
    subjects = scene.instances("source")
    is_part = scene.edit.edit_type == "alter_parts"
    if scene.is_local:
        place = thing.box if detected and thing.logit > SURE and thing.box.area < scene.changed.area else scene.changed
    else:
        place = thing.box if detected else subjects[0].box if is_part else scene.changed
    yield from scene.read(place)
    box = thing.box if detected or not scene.is_local else scene.change.regions[0] if scene.change.regions else place
    scene.note(subject_logit=subjects[0].logit)
    scene.mark("edited", (scene.question.thing or "") if detected else "changed", box)

    standing = subjects if scene.is_local else scene.instances("edited")
    anchor = standing[0].box
    if is_part:
        anchor = max((one.box for one in standing), key=lambda other: _overlap(box, other))
        scene.note(on_subject=_overlap(box, anchor))
    elif scene.edit.edit_type == "positional_addition":
        anchor = max(standing, key=lambda one: one.logit - 4 * _gap(one.box, box)).box
        scene.note(**_placement(box, anchor))
    scene.mark("edited", scene.question.subject, anchor)
    return Intent(subjects[0].box, [], "exact", earned=box)


def _overlap(part: Box, whole: Box) -> float:
    """A hat sits on its wearer's outline, so the subject's box is taken a little larger."""
    roomy = whole.grown(0.1 * whole.width + 0.02, 0.15 * whole.height + 0.02)
    return max(part.share_inside(roomy), whole.share_inside(part))


def _gap(a: Box, b: Box) -> float:
    return max(a.x1 - b.x2, b.x1 - a.x2, a.y1 - b.y2, b.y1 - a.y2, 0.0)


def _placement(thing: Box, anchor: Box) -> dict[str, float]:
    """Offsets from the subject's centre. At 1, the two boxes just touch. `foot` is where the thing stands on it."""
    return {
        "right_of": (thing.cx - anchor.cx) / max((thing.width + anchor.width) / 2, 1e-3),
        "under": (thing.cy - anchor.cy) / max((thing.height + anchor.height) / 2, 1e-3),
        # A subject that runs out of the picture goes on below it: all that is seen of a table may be its top.
        "foot": (thing.y2 - anchor.y1) / max(anchor.height * (1.3 if anchor.y2 > 0.97 else 1), 1e-3),
    }
