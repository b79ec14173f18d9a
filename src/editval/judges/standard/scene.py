"""A source and an output side by side, with ways to look at them. Boxes are fractions of what both images show."""

from dataclasses import dataclass, field
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np

from editval.imaging.change import Change
from editval.imaging.views import close_up
from editval.judges.local import Embeddings, Look, Observation, Observing, Picture, Text
from editval.judges.standard.patches import Patches
from editval.judges.standard.questions import Question, photo_of
from editval.model.arrays import Features, Floats
from editval.model.boxes import WHOLE, Box
from editval.model.edits import Edit
from editval.model.verdicts import Mark

Side = Literal["source", "edited"]

# A rival this close to the target is another word for it.
_SYNONYM = 0.95
# About how far SigLIP's embedding moves when a picture is only compressed or redrawn.
_NOISE = 0.3


class Found(NamedTuple):
    box: Box
    logit: float


@dataclass
class Scene:
    edit: Edit
    question: Question
    pictures: dict[Side, Picture]
    change: Change
    patches: Patches
    texts: Embeddings
    seen: Observation = field(default_factory=Observation)
    _owl: dict[Side, Features] = field(default_factory=dict)

    def frame(self, side: Side) -> Box:
        return self.change.in_source if side == "source" else self.change.in_edited

    def note(self, **evidence: float) -> None:
        self.seen.evidence.update(evidence)

    def mark(self, side: Side, label: str, box: Box) -> None:
        self.seen.marks.append(Mark(side, label, box.out_of(self.frame(side)).meet(WHOLE)))

    @property
    def changed(self) -> Box:
        """Around the strongest changes."""
        return reduce(Box.join, self.change.regions or [WHOLE])

    @property
    def is_local(self) -> bool:
        """Whether the change says where to look. It does not when the editor redrew most of the picture."""
        return self.changed.area < 0.45

    def detect(self, *sides: Side) -> Observing[None]:
        self._owl |= zip(sides, (yield [Look("owl", self.pictures[side]) for side in sides]), strict=True)

    def find(self, side: Side, name: str, most: int = 12) -> list[Found]:
        """The likeliest distinct boxes for `name`, best first and however faint. Never empty."""
        owl = self._owl[side]
        query = self.texts[Text("owl", photo_of(name))]
        logits = (np.einsum("pd,d->p", owl["embeds"], query) + owl["shift"]) * owl["scale"]
        found: list[Found] = []
        for i in np.argsort(-logits)[:100]:
            box = Box(*owl["boxes"][i].tolist()).meet(WHOLE).within(self.frame(side))
            if box.share_inside(WHOLE) > 0.3 and all(box.meet(WHOLE).iou(other.box) < 0.5 for other in found):
                found.append(Found(box.meet(WHOLE), float(logits[i])))
                if len(found) == most:
                    break
        return found or [Found(WHOLE, -10.0)]

    def instances(self, side: Side, spread: float = 1.5) -> list[Found]:
        """The boxes that may each be the subject."""
        found = self.find(side, self.question.subject)
        return [one for one in found if one.logit >= found[0].logit - spread]

    def edited_instance(self) -> Found:
        """The instance of the subject in the source that the edit most likely went for."""
        return max(self.instances("source"), key=lambda one: one.logit + 4 * self.touch(one.box))

    def touch(self, box: Box) -> float:
        """How much the change and `box` have in common: 1 when either lies wholly in the other."""
        share = self.change.share(box)
        return min(max(share, share * box.area / max(self.change.share(), 1e-6)), 1.0)

    def close_ups(self, box: Box) -> Observing[tuple[Floats, Floats]]:
        """SigLIP's embeddings of one place, before and after."""
        width, height = self.pictures["source"].image.size
        shown = self.change.in_source
        view = close_up(box, width * shown.width / (height * shown.height))
        looks = [
            Look("siglip", picture, view.out_of(self.frame(side)).rounded()) for side, picture in self.pictures.items()
        ]
        before, after = yield looks
        return before["embedding"], after["embedding"]

    def rivals(self) -> Floats:
        wanted = self.texts[Text("siglip", self.question.wanted)]
        rivals = np.stack([self.texts[Text("siglip", text)] for text in self.question.rivals])
        distinct = np.einsum("rd,d->r", rivals, wanted) < _SYNONYM
        return rivals[distinct] if distinct.any() and self.question.wanted != self.question.after else rivals

    def read(self, box: Box) -> Observing[None]:
        """Note how far the content of `box` moved towards the target. Cosines are times 100, about SigLIP's logits."""
        before, after = yield from self.close_ups(box)
        step, rivals = after - before, self.rivals()
        wanted = self.texts[Text("siglip", self.question.wanted)]
        led, leads = (
            100 * float(view @ wanted) - float(np.logaddexp.reduce(100 * np.einsum("rd,d->r", rivals, view)))
            for view in (before, after)
        )
        self.note(
            gain=100 * float(step @ _unit(wanted - rivals.mean(axis=0))),
            lead=leads - max(led, 0.0),  # a lead that the source already had is not the editor's doing
            lead_gain=100 * float(step @ wanted - np.einsum("rd,d->r", rivals, step).max()),
        )
        if self.question.after:
            start, end = (self.texts[Text("siglip", text)] for text in (self.question.before, self.question.after))
            # The cosine with the captions' direction, damped for small steps, whose direction is mostly noise.
            self.note(heading=100 * float(step @ _unit(end - start)) / (float(np.linalg.norm(step)) + _NOISE))


def _unit(vector: Floats) -> Floats:
    return np.asarray(vector / (np.linalg.norm(vector) + 1e-6))
