"""What the models are asked about a request, and the rival descriptions that families of edits share."""

from dataclasses import dataclass

from editval.judges.local import Text
from editval.judges.standard.understanding import Request
from editval.support.names import fold
from editval.vocabulary.phrases import a

#: What else a changed place could show. A target must stand out from these, not merely gain on the source.
THINGS = (
    *("person", "face", "hand", "dog", "cat", "bird", "horse", "cow", "wild animal", "fish", "insect", "toy"),
    *("car", "truck", "bus", "train", "airplane", "boat", "bicycle", "motorcycle", "sign", "pole", "fence"),
    *("chair", "table", "couch", "bed", "cabinet", "lamp", "window", "door", "screen", "machine", "book", "picture"),
    *("cup", "bottle", "bowl", "plate", "box", "bag", "hat", "shirt", "shoe", "ball", "tool"),
    *("fruit", "vegetable", "meat", "bread", "cake", "flower", "tree", "rock"),
    *("wall", "floor", "road", "grass", "water", "sky", "blurry smudge"),
)


@dataclass(frozen=True)
class Question:
    """The detector looks for `objects`. SigLIP is asked whether a place shows `wanted` rather than one of `rivals`,
    and whether it went from `before` to `after`.
    """

    objects: tuple[str, ...] = ()
    wanted: str = ""
    rivals: tuple[str, ...] = ()
    before: str = ""
    after: str = ""

    def texts(self) -> list[Text]:
        names = [Text("owl", photo_of(name)) for name in self.objects if name]
        return names + [Text("siglip", text) for text in (self.wanted, *self.rivals, self.before, self.after) if text]


def between_captions(request: Request) -> Question:
    """For a change that only its two captions describe."""
    return Question((request.subject,), request.after, (request.before,), request.before, request.after)


def photo_of(name: str) -> str:
    return f"a photo of {a(name)}"


def rivals_of(target: str, names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(photo_of(name) for name in names if fold(name) != fold(target))
