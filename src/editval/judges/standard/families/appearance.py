"""Edits of a property of the subject (color, texture, shape, action) or of the scene (the other three)."""

import math

from editval.imaging.colors import color_word, membership
from editval.judges.local import Observing
from editval.judges.standard.patches import Test
from editval.judges.standard.preservation import Intent
from editval.judges.standard.questions import FAINT
from editval.judges.standard.scene import Scene
from editval.model.boxes import WHOLE

# Less of the subject than this turning the colour speaks against the edit, and more speaks for it.
_SOME_PAINT = 0.1


def surface(scene: Scene) -> Observing[Intent]:
    """color and texture. The outline stays, so the source's box serves and the output needs no detector."""
    yield from scene.detect("source")
    subject = scene.edited_instance()
    yield from scene.read(scene.changed if scene.is_local or subject.logit < FAINT else subject.box)
    scene.note(subject_logit=subject.logit, on_subject=scene.touch(subject.box))
    scene.mark("source", scene.question.subject, subject.box)
    if scene.edit.edit_type == "color" and (word := color_word(scene.edit.target)):
        # SigLIP hardly sees black or white, and calls a thing blue when its surroundings are. Pixels know better.
        weights = scene.patches.pixel_weights(subject.box if subject.logit > FAINT else scene.changed)
        before, after = (membership(pixels, word) for pixels in (scene.change.before, scene.change.after))
        painted = max(float((weights * (after - before)).sum()), 0.0)
        scene.note(painted=painted, paint=math.sqrt(painted) - math.sqrt(_SOME_PAINT))
    scene.mark("edited", "changed", scene.changed if scene.is_local else subject.box)
    free = [one.box for one in scene.instances("source", 0.7)]
    return Intent(subject.box, [subject.box, *free], "layout" if scene.edit.edit_type == "color" else "outline")


def form(scene: Scene) -> Observing[Intent]:
    """shape, action and viewpoint."""
    yield from scene.detect("source", "edited")
    subject = scene.edited_instance()
    after = max(scene.instances("edited"), key=lambda one: one.logit + 3 * one.box.iou(subject.box))
    both = subject.box.join(after.box)
    yield from scene.read(scene.changed if scene.is_local or subject.logit < FAINT else both)
    scene.note(subject_logit=subject.logit, on_subject=scene.touch(both))
    scene.mark("source", scene.question.subject, subject.box)
    scene.mark("edited", scene.question.subject, after.box)
    rest_test: Test = "reshaped" if scene.edit.edit_type == "viewpoint" else "exact"
    return Intent(subject.box, [subject.box, after.box], "reshaped", rest_test, after.box)


def setting(scene: Scene) -> Observing[Intent]:
    """background and style. They are read from the whole picture: a tree pasted in a corner is no forest."""
    yield from scene.detect("source")
    subject = scene.instances("source")[0]
    yield from scene.read(WHOLE)
    outside = scene.change.share() - scene.change.share(subject.box) * subject.box.area
    scene.note(subject_logit=subject.logit, around_subject=outside / max(1 - subject.box.area, 0.05))
    scene.mark("source", scene.question.subject, subject.box)
    scene.mark("edited", "changed", scene.changed)
    if scene.edit.edit_type == "style":
        return Intent(subject.box, [], "outline", "outline")
    return Intent(subject.box, [], "cutout", None)
