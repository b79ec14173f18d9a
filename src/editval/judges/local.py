"""What a judge that runs local models works with.

It observes, then decides. Observing is a generator that yields model inputs and is sent their features, so that
scoring can batch and cache them. Deciding is a pure function of the small `Observation` that results.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias, TypeVar

from PIL import Image

from editval.judges.base import BuiltInJudge, Case
from editval.model.arrays import Features, Floats
from editval.model.boxes import WHOLE, Box
from editval.model.edits import Edit
from editval.model.verdicts import Failure, Mark, Outcome, Verdict
from editval.vision.models import ModelKey

T = TypeVar("T")


class Picture(NamedTuple):
    digest: str
    image: Image.Image


class ModelInput(NamedTuple):
    """A part of a picture, and the model that should encode it."""

    model: ModelKey
    picture: Picture
    view: Box = WHOLE


class Text(NamedTuple):
    model: ModelKey
    text: str


@dataclass
class Observation:
    evidence: dict[str, float] = field(default_factory=dict)
    marks: list[Mark] = field(default_factory=list)


Observing: TypeAlias = Generator[list[ModelInput], list[Features], T]
Embeddings: TypeAlias = Mapping[Text, Floats]
#: The half of a judge that runs in a worker. It is given a plan, the source, the output and the embedded texts.
Observer: TypeAlias = Callable[[Any, Picture, Picture, Embeddings], Observing[Observation]]


class LocalJudge(BuiltInJudge, ABC):
    """Holds no model, and imports without torch or SciPy."""

    several_sources = False
    #: Changes whenever the same images could be observed differently. Part of the cache key.
    observer_version: str
    #: The models that look at pictures.
    towers: tuple[ModelKey, ...] = ("owl", "siglip", "dino")

    @abstractmethod
    def plan(self, edit: Edit) -> Any:
        """All of an edit that observing depends on. It pickles, and observations are cached by its `repr`."""

    @abstractmethod
    def observer(self) -> Observer: ...

    @abstractmethod
    def texts(self, edit: Edit) -> list[Text]: ...

    @abstractmethod
    def decide(self, edit: Edit, seen: Observation) -> Outcome: ...

    def judge(self, cases: Sequence[Case]) -> list[Outcome]:
        observed = cases[0].workspace.observe(self, cases)
        return [seen if isinstance(seen := observed[case], Failure) else self.decide(case.edit, seen) for case in cases]


class Preserver(LocalJudge):
    """A local judge that also measures what an edit damaged, whichever judge gave the verdict."""

    @abstractmethod
    def guard(self, edit: Edit, seen: Observation, verdict: Verdict) -> Verdict:
        """The verdict with its preservation. An edit that is only a written word is no longer applied."""
