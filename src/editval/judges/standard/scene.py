"""A source and an output side by side, with ways to look at them. Boxes are fractions of what both images show."""

import math
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Literal, NamedTuple

from editval.imaging.colors import membership
from editval.imaging.views import ROOMY, SIDE, TIGHT, box_mask, close_up, cut
from editval.judges.local import Embeddings, ModelInput, Observing, Picture, Text
from editval.judges.standard import detections
from editval.judges.standard.detections import ABSENT, FAINT, SURE, Found
from editval.judges.standard.patches import Patches
from editval.judges.standard.preservation import Places
from editval.judges.standard.reading import Query, Reading, photo_of, read
from editval.judges.standard.understanding.requests import Which
from editval.model.arrays import Features
from editval.model.boxes import WHOLE, Box
from editval.model.verdicts import Mark
from editval.vision.lettering import Line, lines_of

if TYPE_CHECKING:  # deciding needs no SciPy
    from editval.imaging.change import Change

Side = Literal["source", "edited"]

# A change that spans more of the picture than this does not say where to look. Nor does it when more than the
# second share of the picture changed elsewhere too.
_LOCAL_AREA, _MOST_ELSEWHERE = 0.45, 0.15
# A changed region with less than this share of the strongest one's weight is a by-product.
_MINOR_REGION = 0.2
# A box with less than this share inside the part that both images show was cropped away.
_LEAST_IN_VIEW = 0.3
# Among several instances, one that took all of the change outweighs this many logits.
_CHANGE_OUTWEIGHS = 4.0
_CHANGED_INSTANCE = 0.3
_SAME_PLACE_IOU = 0.5
_NEARLY_WHOLE = 0.7


class Subject(NamedTuple):
    """The object that a request is about. `instances` are found in the source alone, and `box` is the edited one."""

    box: Box
    logit: float
    instances: list[Box]
    #: How much the change and `box` have in common. 0 when the output's framing leaves the subject out.
    touched: float

    @property
    def found(self) -> Box | None:
        """None when no subject is named, or when its box is a guess that would leave no rest to preserve."""
        is_whole_guess = self.logit < FAINT and self.box.area > _NEARLY_WHOLE
        return self.box if self.instances and not is_whole_guess else None

    @property
    def likeliest(self) -> Box | None:
        """For an edit that is not of the subject, where the change does not say which instance is meant."""
        return self.instances[0] if self.found else None


@dataclass
class Scene:
    pictures: dict[Side, Picture]
    change: "Change"
    patches: Patches
    texts: Embeddings
    marks: list[Mark] = field(default_factory=list)
    _owl: dict[Side, Features] = field(default_factory=dict)

    def frame(self, side: Side) -> Box:
        return self.change.in_source if side == "source" else self.change.in_edited

    @property
    def aspect(self) -> float:
        width, height = self.pictures["source"].image.size
        return width * self.change.in_source.width / (height * self.change.in_source.height)

    def mark(self, side: Side, label: str, box: Box) -> None:
        self.marks.append(Mark(side, label, box.out_of(self.frame(side)).meet(WHOLE)))

    @cached_property
    def regions(self) -> list[Box]:
        """Where pixels changed and the content changed with them, strongest first. Never empty."""
        weights = {
            box: float(self.change.difference[box_mask(box, SIDE)].sum()) * self.patches.novelty(box)
            for box in self.change.regions
        }
        ordered = sorted(weights, key=lambda box: -weights[box])
        return [box for box in ordered if weights[box] >= _MINOR_REGION * weights[ordered[0]]] or [WHOLE]

    @property
    def changed(self) -> Box:
        return reduce(Box.join, self.regions)

    @cached_property
    def is_local(self) -> bool:
        """Whether the change says where to look. It does not when the editor redrew most of the picture."""
        elsewhere = self.change.share() - self.change.share(self.changed) * self.changed.area
        return self.changed.area < _LOCAL_AREA and elsewhere < _MOST_ELSEWHERE

    @property
    def is_pinpointed(self) -> bool:
        """Whether the change is in one place, so that a new object needs no detector to find it."""
        return self.is_local and len(self.regions) == 1

    def touch(self, box: Box) -> float:
        """How much the change and `box` have in common: 1 when either lies wholly in the other."""
        share = self.change.share(box)
        return min(max(share, share * box.area / max(self.change.share(), 1e-6)), 1.0)

    def recolored(self, color: str, box: Box) -> float:
        """Of the pixels in `box` that changed, the share that took on `color`, one of `imaging.colors`' words."""
        changed = self.change.mask & box_mask(box, SIDE)
        gained = membership(self.change.after, color) - membership(self.change.before, color)
        return float(gained[changed].clip(0).sum() / max(changed.sum(), 1))

    def find(self, side: Side, name: str, most: int = 12) -> Observing[list[Found]]:
        """The likeliest distinct boxes for `name` that are in view, best first and however faint. Never empty."""
        return self._in_view(side, (yield from self._detect(side, name, most))) or [Found(WHOLE, ABSENT)]

    def find_subject(self, name: str, which: Which) -> Observing[Subject]:
        if not name:
            return Subject(WHOLE, ABSENT, [], touched=1.0)
        meant = detections.instances((yield from self._detect("source", name, 12)), which)
        self.marks += [Mark("source", name, one.box) for one in meant if one.logit > FAINT or one is meant[0]]
        if not (shown := self._in_view("source", meant)):
            return Subject(WHOLE, meant[0].logit, [], touched=0.0)
        edited = max(shown, key=lambda one: one.logit + _CHANGE_OUTWEIGHS * self.touch(one.box))
        return Subject(edited.box, edited.logit, [one.box for one in shown], self.touch(edited.box))

    def changed_instances(self, subject: Subject) -> tuple[Box, ...]:
        """An editor may take "the apple" to mean all of them."""
        if subject.found is None:
            return ()
        return (subject.box, *(box for box in subject.instances if self.change.share(box) > _CHANGED_INSTANCE))

    def places_for(self, subject: Subject, place: Box) -> Places:
        """For an edit that keeps the subject's outline. A local change shows where an unsure subject really is."""
        really = (place,) if self.is_local and subject.logit < SURE else ()
        return Places(subject.found, self.changed_instances(subject), really)

    def place_of(self, subject: Subject) -> Box:
        """Where to read an edit of the subject: the part of it that changed, or all of it in a redrawn picture."""
        if not self.is_local:
            return subject.box if subject.logit > FAINT else self.changed
        on_it = [box for box in self.regions if subject.logit > SURE and box.meet(subject.box).area > 0]
        place = reduce(Box.join, on_it or self.regions)
        return subject.box if place.iou(subject.box) > _SAME_PLACE_IOU else place

    def read(self, query: Query, box: Box, *, alone: bool = False) -> Observing[Reading]:
        """`alone` leaves out the surroundings of a local change, which would otherwise be taken for the new object."""
        view = close_up(box, self.aspect, TIGHT if alone and self.is_local else ROOMY)
        before, after = yield [
            ModelInput("siglip", picture, view.out_of(self.frame(side)).rounded())
            for side, picture in self.pictures.items()
        ]
        return read(before["embedding"], after["embedding"], query, self.texts)

    def text(self, side: Side, view: Box = WHOLE, size: int | None = None) -> Observing[list[Line]]:
        """The lines of text in `view`. With a `size`, they are read in a copy about that many pixels wide and high."""
        picture, part = self.pictures[side], view.out_of(self.frame(side)).rounded()
        if size is None:
            (features,) = yield [ModelInput("ocr", picture, part)]
        else:
            shape = math.sqrt(self.aspect * view.width / view.height)
            copy = cut(picture.image, part).resize((math.ceil(size * shape), math.ceil(size / shape)))
            (features,) = yield [ModelInput("ocr", Picture(f"{picture.digest}@{part}@{copy.size}", copy))]
        return [line._replace(box=line.box.out_of(view)) for line in lines_of(features)]

    def _detect(self, side: Side, name: str, most: int) -> Observing[list[Found]]:
        if side not in self._owl:
            (self._owl[side],) = yield [ModelInput("owl", self.pictures[side])]
        return detections.detect(self._owl[side], self.texts[Text("owl", photo_of(name))], most)

    def _in_view(self, side: Side, found: list[Found]) -> list[Found]:
        placed = [(one.box.within(self.frame(side)), one.logit) for one in found]
        return [Found(box.meet(WHOLE), logit) for box, logit in placed if box.share_inside(WHOLE) > _LEAST_IN_VIEW]
