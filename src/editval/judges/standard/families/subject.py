"""object_replacement and object_removal: is the subject gone, and what is in its place?"""

from editval.judges.local import Observing
from editval.judges.standard.families.addition import new_thing
from editval.judges.standard.preservation import Intent
from editval.judges.standard.questions import FAINT
from editval.judges.standard.scene import Found, Scene
from editval.model.boxes import Box


def replacement(scene: Scene) -> Observing[Intent]:
    subject = yield from _subject(scene)
    thing, detected = new_thing(scene)
    both = subject.box.join(thing.box) if detected else subject.box
    yield from scene.read(scene.changed if scene.is_local or subject.logit < FAINT else both)
    scene.mark("edited", *((scene.question.thing or "", thing.box) if detected else ("changed", scene.changed)))
    return Intent(subject.box, _changed_instances(scene, subject), None, earned=thing.box if detected else None)


def removal(scene: Scene) -> Observing[Intent]:
    subject = yield from _subject(scene)
    yield from scene.read(scene.changed if scene.is_local or subject.logit < FAINT else subject.box)
    # An instance where the source had none is the subject moved, not removed.
    earlier = scene.find("source", scene.question.subject)
    left = [
        one
        for one in scene.find("edited", scene.question.subject)
        if one.box.iou(subject.box) > 0.3 or not any(one.box.iou(old.box) > 0.5 for old in earlier)
    ]
    scene.note(drop=subject.logit - max((one.logit for one in left), default=-7.0))
    if left and left[0].logit > FAINT:
        scene.mark("edited", scene.question.subject, left[0].box)
    return Intent(subject.box, _changed_instances(scene, subject), subject_test=None)


def _subject(scene: Scene) -> Observing[Found]:
    yield from scene.detect("source", "edited")
    subject = scene.edited_instance()
    scene.note(subject_logit=subject.logit, on_subject=scene.touch(subject.box))
    scene.mark("source", scene.question.subject, subject.box)
    return subject


def _changed_instances(scene: Scene, subject: Found) -> list[Box]:
    """An editor may take "the apple" to mean all of them."""
    return [subject.box, *(one.box for one in scene.instances("source", 0.7) if scene.change.share(one.box) > 0.3)]
