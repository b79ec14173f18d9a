"""The observer: find the edited picture, align it, look where it changed, and measure what was kept."""

import numpy as np
from PIL import Image

from editval.imaging.change import compare
from editval.imaging.motion import find_motion
from editval.imaging.panels import find_panel
from editval.imaging.views import cut
from editval.imaging.whole_picture import has_colour_cast, lost_scene
from editval.judges.local import Embeddings, ModelInput, Observation, Observing, Picture
from editval.judges.standard import fakes, presence
from editval.judges.standard.families import Plan
from editval.judges.standard.families.setting import LEAST_EXPOSURE
from editval.judges.standard.patches import Patches
from editval.judges.standard.preservation import Places, measure
from editval.judges.standard.scene import Scene
from editval.model.boxes import WHOLE

# When even the best-kept patches are no more alike than this, the output is another picture. A new style leaves
# less to recognise, and a new background around a small subject next to nothing.
_LEAST_SURVIVAL, _LEAST_SURVIVAL_REDRAWN = 0.45, 0.35
# When the instruction is not understood and the whole picture is redrawn, this much is taken to be what was asked.
_PRESUMED_EDIT = 0.25


def observe(plan: Plan, source: Picture, edited: Picture, texts: Embeddings) -> Observing[Observation]:
    evidence = yield from presence.observe(plan, source, texts)
    box = WHOLE
    if panel := find_panel(source.image, edited.image):
        box, evidence["one_panel" if panel.pictures > 1 else "trimmed"] = panel.box, 1
        edited = Picture(f"{edited.digest}@{box}", cut(edited.image, box))
    seen = yield from _observe_picture(plan, source, edited, texts)
    marks = [mark._replace(box=mark.box.out_of(box)) if mark.image == "edited" else mark for mark in seen.marks]
    return Observation(evidence | seen.evidence, marks)


def _observe_picture(plan: Plan, source: Picture, edited: Picture, texts: Embeddings) -> Observing[Observation]:
    before, after = yield [ModelInput("dino", source), ModelInput("dino", edited)]
    change = compare(source.image, edited.image)
    evidence = {"dino": float(before["embedding"] @ after["embedding"]), "shown": change.in_source.area}
    # A slight change of exposure, or of a few small letters, is no edit unless that is what was asked for.
    kinds = {request.kind for request in plan.requests}
    is_asked = ("lighting" in kinds and abs(change.exposure) > LEAST_EXPOSURE) or (
        "lettering" in kinds and change.regions
    )
    if (
        change.is_none and not is_asked
    ) or change.is_blank:  # many of a weak editor's outputs; they need no costly model
        return Observation(evidence | {"unchanged" if change.is_none else "blank": 1})
    lost = lost_scene(source.image, edited.image)
    if lost and not (lost == "blurred" and plan.obscures):
        return Observation(evidence | {lost: 1})

    motion = find_motion(source.image, edited.image)
    if motion and motion.only:
        return Observation(evidence | {"only_reframed": 1})
    if motion and plan.keeps.rest != "reshaped":  # moves and sizes are relative to the scene, so it is put back
        edited = Picture(f"{edited.digest}@{source.digest}", motion.undone)
        (after,) = yield [ModelInput("dino", edited)]
        change = compare(source.image, edited.image)
        evidence["panned" if motion.how == "panned" else "turned"] = 1

    scene = Scene({"source": source, "edited": edited}, change, Patches(change, before, after), texts)
    evidence |= {"changed": change.share(), "survival": scene.patches.survival()}
    least = _LEAST_SURVIVAL if plan.keeps.rest == "exact" else _LEAST_SURVIVAL_REDRAWN
    if plan.keeps.rest and evidence["survival"] < least:
        return Observation(evidence | {"unrelated": 1})
    evidence |= yield from _observe_requests(plan, scene)
    return Observation(evidence, [mark for mark in scene.marks if mark.image == "source" or not motion])


def _observe_requests(plan: Plan, scene: Scene) -> Observing[dict[str, float]]:
    evidence: dict[str, float] = {}
    places: list[Places] = []
    for request, family, prefix in plan.steps:
        seen, where = yield from family.observe(scene, request)
        evidence |= {prefix + name: value for name, value in vars(seen).items()}
        places.append(where)
    if not places:
        asked = tuple(scene.regions) if scene.is_local else scene.patches.most_changed(_PRESUMED_EDIT)
        places.append(Places(None, free_if_applied=asked))
    if plan.keeps.rest == "exact":
        before, after = (Image.fromarray(one.astype(np.uint8)) for one in (scene.change.before, scene.change.after))
        evidence["colour_cast"] = any(one.spilled for one in places) or has_colour_cast(
            before, after, places[0].subject
        )
    evidence |= yield from fakes.observe(plan, scene, places)
    return evidence | measure(plan.keeps, places, scene.patches)
