"""The standard judge's observer: align the pair, look where it changed, and measure what was kept."""

from collections.abc import Callable

from editval.imaging.change import compare
from editval.judges.local import Embeddings, Look, Observation, Observing, Picture
from editval.judges.standard import preservation
from editval.judges.standard.families import addition, appearance, geometry, subject
from editval.judges.standard.patches import Patches
from editval.judges.standard.questions import question_for
from editval.judges.standard.scene import Scene
from editval.model.edits import Edit

_KINDS: dict[str, Callable[[Scene], Observing[preservation.Intent]]] = {
    "object_addition": addition.observe,
    "positional_addition": addition.observe,
    "alter_parts": addition.observe,
    "object_replacement": subject.replacement,
    "object_removal": subject.removal,
    "size": geometry.observe,
    "position_replacement": geometry.observe,
    "color": appearance.surface,
    "texture": appearance.surface,
    "shape": appearance.form,
    "action": appearance.form,
    "viewpoint": appearance.form,
    "background": appearance.setting,
    "style": appearance.setting,
}


def observe(edit: Edit, source: Picture, edited: Picture, texts: Embeddings) -> Observing[Observation]:
    change = compare(source.image, edited.image)
    before, after = yield [Look("dino", source), Look("dino", edited)]
    whole = {"dino": float(before["embedding"] @ after["embedding"]), "shown": change.in_source.area}
    if change.is_none or change.is_blank:  # many of a weak editor's outputs, and they need no costly model
        return Observation(whole | {"unchanged" if change.is_none else "blank": 1})
    patches = Patches(change, before, after)
    scene = Scene(edit, question_for(edit), {"source": source, "edited": edited}, change, patches, texts)
    intent = yield from _KINDS[edit.edit_type](scene)
    scene.note(**whole, changed=change.share(), **preservation.measure(intent, patches))
    return scene.seen
