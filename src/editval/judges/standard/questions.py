"""What the standard judge asks the models about an edit."""

from dataclasses import dataclass, replace
from functools import lru_cache

from editval.judges.local import Text
from editval.model.edits import Edit
from editval.support.names import fold
from editval.vocabulary.english import part_name, split_placement
from editval.vocabulary.phrases import a, bare, spelt
from editval.vocabulary.prompts import prompts_for

# What else a changed region could show. A target must stand out from these, not merely gain on the source.
_THINGS = (
    *("person", "face", "hand", "dog", "cat", "bird", "horse", "cow", "wild animal", "fish", "insect", "toy"),
    *("car", "truck", "bus", "train", "airplane", "boat", "bicycle", "motorcycle", "sign", "pole", "fence"),
    *("chair", "table", "couch", "bed", "cabinet", "lamp", "window", "door", "screen", "machine", "book", "picture"),
    *("cup", "bottle", "bowl", "plate", "box", "bag", "hat", "shirt", "shoe", "ball", "tool"),
    *("fruit", "vegetable", "meat", "bread", "cake", "flower", "tree", "rock"),
    *("wall", "floor", "road", "grass", "water", "sky", "blurry smudge"),
)
_PLACES = (
    *("forest", "desert", "beach", "ocean", "mountain", "snowy landscape", "grass field", "garden", "lake", "sky"),
    *("street", "building", "store", "kitchen", "bathroom", "living room", "office", "stadium", "plain wall"),
)
_COLORS = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "white", "gray")
# These are worded for each class, so they are few.
_OTHER_TARGETS = {
    "action": ("stand", "sit", "lie down", "walk", "jump"),
    "shape": ("round", "square", "long", "flat"),
    "style": ("oil painting", "pencil sketch", "cartoon", "3d render"),
    "texture": ("wood", "metal", "plastic", "fabric", "stone"),
    "viewpoint": ("front", "side", "rear", "top"),
}

GEOMETRIC_TYPES = ("size", "position_replacement")
#: OWL-ViT's logits. Below FAINT its best box is a guess; above SURE the box may overrule what SigLIP reads.
FAINT = -3.5
SURE = -2.5


@dataclass(frozen=True)
class Question:
    """Is it `wanted`, and none of `rivals`? Did it go from `before` to `after`? `thing` is an object to find."""

    subject: str
    thing: str | None = None
    before: str = ""
    after: str = ""
    wanted: str = ""
    rivals: tuple[str, ...] = ()

    def texts(self) -> list[Text]:
        names = [Text("owl", photo_of(name)) for name in (self.subject, self.thing) if name]
        return names + [Text("siglip", text) for text in (self.before, self.after, self.wanted, *self.rivals) if text]


def photo_of(name: str) -> str:
    return f"a photo of {a(name)}"


def question_for(edit: Edit) -> Question:
    return _question(Edit(edit.class_name, edit.edit_type, "", edit.to, edit.from_state))


@lru_cache(maxsize=4096)
def _question(edit: Edit) -> Question:
    kind, target = edit.edit_type, spelt(edit.target)
    if kind in GEOMETRIC_TYPES:
        return Question(edit.subject)
    if kind == "object_removal":
        return Question(bare(target), wanted=photo_of(target), rivals=_others(target, _THINGS))
    _, before, after = prompts_for(edit)
    if kind in _OTHER_TARGETS:
        others = (prompts_for(replace(edit, to=other)).target_caption for other in _OTHER_TARGETS[kind])
        rivals = tuple(dict.fromkeys(caption for caption in (before, *others) if caption != after))
        return Question(edit.subject, None, before, after, after, rivals)
    if kind == "color":
        rivals = _others(f"{target} object", tuple(f"{color} object" for color in _COLORS))
        return Question(edit.subject, None, before, after, photo_of(f"{target} object"), rivals)
    if kind == "background":
        return Question(edit.subject, None, before, after, photo_of(target), _others(target, _PLACES))
    thing = part_name(split_placement(target)[0] if kind == "positional_addition" else target)
    return Question(edit.subject, bare(thing), before, after, photo_of(thing), _others(thing, _THINGS))


def _others(target: str, names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(photo_of(name) for name in names if fold(name) != fold(target))
