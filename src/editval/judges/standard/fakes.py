"""Edits that are faked: a word is written in place of a thing, or a thing is covered and not removed."""

from collections.abc import Mapping, Sequence

import numpy as np

from editval.imaging.views import SIDE, box_mask, close_up, cover
from editval.judges.local import Observing
from editval.judges.standard.families import Plan
from editval.judges.standard.families.objects import Addition
from editval.judges.standard.preservation import Places
from editval.judges.standard.scene import Scene
from editval.model.arrays import Floats
from editval.model.boxes import WHOLE, Box
from editval.vision.lettering import SAME_WORDS, Line, best_match
from editval.vocabulary.phrases import bare

WRITTEN = "words were written on the picture in place of the edit"
COVERED = "the changed place is painted over or blurred, and does not look like a part of the photo"

# After these a plain or a drawn picture is right.
_MAY_LOOK_DRAWN = {"background", "style", "weather", "lighting"}
# No word can stand for these, so text is sought only if something looks drawn.
_NAMES_NO_RESULT = {"object_removal", "size", "position_replacement"}
# The share of a changed place that looks drawn on, from which it is a cover. A new thing, unlike an emptied place, has
# to look like what was asked for anyway. This much more, or less, leaves no doubt.
_COVER_OVER_REMOVAL, _COVER_ELSEWHERE, _DOUBT = 0.35, 0.6, 0.15
# The share of a change that a flat fill or a blur explains, from which it is a cover.
_FILLED = 0.52
# New text is the whole edit when this share of the change is letters, or a card whose colour varies this little.
_MOSTLY_TEXT, _CARD_LEVELS = 0.75, 12
# Text is new only where this share of its box changed.
_LEAST_CHANGED = 0.1
# The size in pixels at which a changed place is searched for text, from a tiny place to the whole picture.
_GLANCE = (128, 288)


def observe(plan: Plan, scene: Scene, places: Sequence[Places]) -> Observing[dict[str, float]]:
    if any(request.kind == "lettering" and request.target for request in plan.requests):
        return {}
    kinds = {request.kind for request in plan.requests}
    boxes = [*scene.regions, *(box for one in places for box in one.free)]
    if "lettering" in kinds:  # a sign without its words is rightly blank
        boxes = [box for box in boxes if _ground_shift(scene, box) > _CARD_LEVELS]
    evidence = {"drawn": max(map(scene.patches.drawn, boxes), default=0.0)}
    if scene.is_local:  # the plainest covers can pass for a wall or a soft background, but not pixel by pixel
        evidence["filled"] = max(scene.change.flat_fill(), scene.change.smoothing() if _removes(plan) else 0)
    is_worth_reading = not kinds or not kinds <= _NAMES_NO_RESULT or evidence["drawn"] > _DOUBT
    lines = (yield from _new_text(scene)) if is_worth_reading else []
    if lines and _is_written(plan, scene, lines):
        for line in lines:
            scene.mark("edited", line.text, line.box)
        return evidence | {"written": 1}
    if not kinds:  # all that is known of the instruction is these flags
        return {} if plan.obscures or plan.mentions_text or not scene.is_local else evidence
    # A sign or a logo may look drawn, but it is more than its letters.
    is_sign = plan.mentions_text and not _removes(plan) and lines and len(_beside(scene, lines)) > _most_beside(scene)
    return {} if plan.obscures or kinds & _MAY_LOOK_DRAWN or is_sign else evidence


def _is_written(plan: Plan, scene: Scene, lines: list[Line]) -> bool:
    """A real taxi says TAXI, so it takes two of three signs."""
    names = {name for one in plan.requests if one.target for name in (bare(one.target), one.target.split()[-1])}
    is_named = any(best_match(name, lines).likeness >= SAME_WORDS for name in names)
    is_drawn = max(scene.patches.drawn(line.box) for line in lines) > _COVER_OVER_REMOVAL
    return is_named + is_drawn + _is_all_text(scene, lines) >= 2 and (is_named or not plan.mentions_text)


def uncovered(plan: Plan, evidence: Mapping[str, float]) -> float:
    """From 0 to 1, as preservation is: below 0.5 the changed place is a cover."""
    least = _COVER_OVER_REMOVAL if _removes(plan) else _COVER_ELSEWHERE
    margin = min(least - evidence.get("drawn", 0), _FILLED - evidence.get("filled", 0))
    return round(min(max(0.5 + margin / _DOUBT / 2, 0.0), 1.0), 4)


def is_flat_addition(plan: Plan, evidence: Mapping[str, float]) -> bool:
    """Dark glasses or a ball may be a flat shape. Unlike a word that the OCR missed, it is solid."""
    only_adds = {family for _, family, _ in plan.steps} == {Addition}
    return only_adds and evidence.get("filled", 0) > _FILLED - _DOUBT


def _removes(plan: Plan) -> bool:
    return any(request.kind == "object_removal" or request.operation == "remove" for request in plan.requests)


def _ground_shift(scene: Scene, box: Box) -> float:
    before, after = (np.median(one[box_mask(box, SIDE)], axis=0) for one in (scene.change.before, scene.change.after))
    return float(np.abs(after - before).max())


def _new_text(scene: Scene) -> Observing[list[Line]]:
    view = close_up(scene.changed, scene.aspect) if scene.is_local else WHOLE
    size = round(np.interp(view.area**0.5, (0, 1), _GLANCE))
    after = yield from scene.text("edited", view, size)
    if not (after := [line for line in after if len(line.text) > 1 and scene.change.share(line.box) > _LEAST_CHANGED]):
        return []
    before = yield from scene.text("source", view, size)
    return [line for line in after if best_match(line.text, before).likeness < SAME_WORDS]


def _beside(scene: Scene, lines: list[Line]) -> Floats:
    """The colours of the changed pixels outside the lines."""
    return scene.change.after[scene.change.mask & ~cover((line.box.grown(0.02, 0.02) for line in lines), SIDE)]


def _most_beside(scene: Scene) -> float:
    return float((1 - _MOSTLY_TEXT) * scene.change.mask.sum())


def _is_all_text(scene: Scene, lines: list[Line]) -> bool:
    others = _beside(scene, lines)
    off_card = (np.abs(others - np.median(others, axis=0)).max(axis=1) > _CARD_LEVELS).sum() if len(others) else 0
    return bool(off_card < _most_beside(scene))
