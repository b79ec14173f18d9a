"""What a judge is asked, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from editval.model.boxes import Box


class Digests(NamedTuple):
    """Of the pictures that one output is judged with. "" is a picture that the edit does not have."""

    source: str
    edited: str
    #: The input pictures after the first.
    more: tuple[str, ...] = ()
    mask: str = ""
    reference: str = ""
    original: str = ""

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.source, *self.more)


class Mark(NamedTuple):
    """A box that a verdict rests on."""

    image: Literal["source", "edited"]
    label: str
    box: Box


@dataclass(frozen=True)
class Preservation:
    """What the edit kept of the parts that it was not meant to change. None is "does not apply"."""

    subject_kept: float | None
    rest_kept: float | None
    preserved: bool
    dino_similarity: float


@dataclass(frozen=True)
class Verdict:
    #: None from a judge that gives only grades.
    applied: bool | None
    #: The judge's probability that `applied` is right: 0.5 is a toss-up.
    confidence: float | None
    reason: str
    marks: tuple[Mark, ...] = ()
    #: The measurements behind the verdict.
    evidence: Mapping[str, float] = field(default_factory=dict)
    #: The grades of a judge that gives them.
    metrics: Mapping[str, float] = field(default_factory=dict)
    #: How a hosted judge was asked, and which snapshot of its model answered.
    asked: Mapping[str, str] = field(default_factory=dict)
    #: What the user should be told about this output, such as that only one of its panels was judged.
    warning: str = ""
    preservation: Preservation | None = None
    #: Whether the judge's accuracy on this kind of edit is unknown.
    unvalidated: bool = False


class Failure(NamedTuple):
    """No verdict. An unreadable image is the editor's failure; an error is the judge's, and is tried again next run."""

    reason: str
    status: Literal["error", "unreadable", "unsupported"] = "error"


Outcome = Verdict | Failure
