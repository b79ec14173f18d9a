"""What the models are asked about a request, and the rival descriptions that families of edits share."""

from dataclasses import dataclass

from editval.judges.local import Text
from editval.judges.standard.understanding import Request
from editval.support.names import fold
from editval.vocabulary.phrases import bare, with_article

#: What else a changed place could show. A target must stand out from these, not merely gain on the source.
THINGS = (
    *(
        "person",
        "dog",
        "cat",
        "bird",
        "horse",
        "toy",
        "car",
        "bus",
        "boat",
        "bicycle",
        "sign",
        "chair",
        "table",
        "lamp",
    ),
    *("screen", "book", "cup", "bottle", "bowl", "bag", "hat", "ball", "fruit", "cake", "tree", "wall", "grass"),
    "blurry smudge",
)


@dataclass(frozen=True)
class Question:
    """The detector looks for `objects`. SigLIP is asked whether a place shows `wanted` rather than one of `rivals`."""

    objects: tuple[str, ...] = ()
    wanted: str = ""
    rivals: tuple[str, ...] = ()

    def texts(self) -> list[Text]:
        names = [Text("owl", photo_of(name)) for name in self.objects if name]
        return names + [Text("siglip", text) for text in (self.wanted, *self.rivals) if text]


def between_captions(request: Request) -> Question:
    """For a change that only its two captions describe. Words that they share would only dilute the difference."""
    before, after = (caption.removeprefix("a photo of ") for caption in (request.before, request.after))
    return Question((request.subject,), after, (before,))


def about_new_object(request: Request) -> Question:
    """The subject is a rival too: it is what the place most likely shows when nothing was done."""
    thing = request.target
    return Question((request.subject, bare(thing)), photo_of(thing), rivals_of(thing, (*THINGS, request.subject)))


def photo_of(name: str) -> str:
    return f"a photo of {with_article(name)}"


def rivals_of(target: str, names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(photo_of(name) for name in dict.fromkeys(names) if name and fold(name) != fold(target))
