"""size and position_replacement: where is the subject, before and after?"""

import math

from editval.judges.local import Observing
from editval.judges.standard.preservation import Intent
from editval.judges.standard.scene import Found, Scene


def observe(scene: Scene) -> Observing[Intent]:
    yield from scene.detect("source", "edited")
    name = scene.question.subject
    earlier, later = scene.find("source", name), scene.find("edited", name)

    def twin(one: Found, others: list[Found]) -> float:
        """The logit of the same box in the other image."""
        return max((other.logit for other in others if other.box.iou(one.box) > 0.8), default=-7.0)

    def promise(one: Found, others: list[Found]) -> float:
        """A sure box, where pixels changed, that the other image lacks."""
        stays = min(max(twin(one, others) - one.logit + 1.5, 0.0), 1.5)
        return one.logit + 8 * min(scene.change.share(one.box), 0.3) - stays

    old = max(scene.instances("source", 2.5), key=lambda one: promise(one, later))
    if scene.edit.edit_type == "size":
        new = max(later, key=lambda one: promise(one, earlier) + 2 * _nested(one, old))
    else:
        new = max(later, key=lambda one: promise(one, earlier) - abs(math.log(one.box.area / old.box.area)))
    placed = new.box.out_of(scene.frame("edited"))
    zoom = scene.patches.zoom(old.box, new.box) if not scene.is_local else 1.0
    scene.note(
        subject_logit=old.logit,
        found_logit=new.logit,
        left_behind=twin(old, [one for one in later if one != new]),
        old_changed=scene.change.share(old.box),
        new_changed=scene.change.share(new.box),
        zoom=zoom,
        growth=math.log(new.box.area / old.box.area / zoom**2),
        shift=placed.cx - old.box.out_of(scene.frame("edited")).cx,
        x=placed.cx,
        margin=min(placed.x1, 1 - placed.x2),
    )
    scene.mark("source", name, old.box)
    scene.mark("edited", name, new.box)
    return Intent(old.box, [old.box, new.box], subject_test="moved", subject_after=new.box)


def _nested(a: Found, b: Found) -> float:
    return max(a.box.share_inside(b.box), b.box.share_inside(a.box))
