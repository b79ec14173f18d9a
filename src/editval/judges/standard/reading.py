"""What the models are asked about a request, and what SigLIP reads in one place, before and after."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from editval.judges.local import Embeddings, Text
from editval.judges.standard.understanding import Request
from editval.model.arrays import Floats
from editval.support.names import fold
from editval.vocabulary.phrases import bare, with_article

#: What else a changed place could show. A target must stand out from these, not merely gain on the source.
THINGS = (
    *("person", "dog", "cat", "bird", "horse", "toy", "car", "bus", "boat", "bicycle", "sign", "chair", "table"),
    *("lamp", "screen", "book", "cup", "bottle", "bowl", "bag", "hat", "ball", "fruit", "cake", "tree", "wall"),
    *("grass", "blurry smudge"),
)
# About how far an embedding moves when a picture is only compressed or redrawn.
_NOISE = 0.3


class Query(NamedTuple):
    """The detector looks for `objects`. SigLIP is asked whether a place shows `wanted` rather than one of `rivals`."""

    objects: tuple[str, ...] = ()
    wanted: str = ""
    rivals: tuple[str, ...] = ()
    #: A rival with this cosine to `wanted` is another word for it.
    synonym: float = 0.93

    def texts(self) -> list[Text]:
        names = [Text("owl", photo_of(name)) for name in self.objects if name]
        return names + [Text("siglip", text) for text in (self.wanted, *self.rivals) if text]


def between_captions(request: Request) -> Query:
    """For a change that only its two captions describe. Words that they share would only dilute the difference."""
    before, after = (caption.removeprefix("a photo of ") for caption in (request.before, request.after))
    return Query((request.subject,), after, (before,))


def about_new_object(request: Request) -> Query:
    """The subject is a rival too: it is what the place most likely shows when nothing was done."""
    thing = request.target
    return Query((request.subject, bare(thing)), photo_of(thing), rivals_of(thing, (*THINGS, request.subject)))


def photo_of(name: str) -> str:
    return f"a photo of {with_article(name)}"


def rivals_of(target: str, names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(photo_of(name) for name in dict.fromkeys(names) if name and fold(name) != fold(target))


@dataclass(frozen=True)
class Reading:
    """Cosines are times 100, which is about SigLIP's own logits."""

    #: How far the place moved towards the target, and away from the rivals' mean.
    gain: float
    #: How far the target leads all rivals together, less any lead that it had in the source.
    lead: float
    #: How much more the target gained than the rival that gained most.
    gain_over_rivals: float
    #: How closely the change follows the direction from the rivals to the target.
    target_match: float


def read(before: Floats, after: Floats, query: Query, texts: Embeddings) -> Reading:
    wanted = texts[Text("siglip", query.wanted)]
    rivals = np.stack([texts[Text("siglip", text)] for text in query.rivals])
    if (distinct := rivals @ wanted < query.synonym).any():
        rivals = rivals[distinct]
    step = after - before
    led, leads = (
        100 * float(view @ wanted) - float(np.logaddexp.reduce(100 * rivals @ view)) for view in (before, after)
    )
    towards_target = wanted - rivals.mean(axis=0)
    towards_target /= np.linalg.norm(towards_target) + 1e-6
    damped = step / (float(np.linalg.norm(step)) + _NOISE)
    return Reading(
        gain=100 * float(step @ towards_target),
        lead=leads - max(led, 0.0),
        gain_over_rivals=100 * float(step @ wanted - (rivals @ step).max()),
        target_match=100 * float(damped @ towards_target),
    )
