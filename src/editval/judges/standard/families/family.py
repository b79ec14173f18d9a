"""What a family of edits defines, and what the families that read a subject's place share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Self, TypeAlias

from editval.judges.local import Observing
from editval.judges.standard.conditions import Condition, Weighed, above
from editval.judges.standard.detections import SURE
from editval.judges.standard.preservation import Keeps, Places
from editval.judges.standard.reading import Query, Reading, between_captions
from editval.judges.standard.scene import Scene, Subject
from editval.judges.standard.understanding import Request
from editval.model.boxes import Box

Conditions: TypeAlias = Iterator[Condition | Weighed]

_LEAST_ON_SUBJECT = 0.15


@dataclass(frozen=True)
class Family(ABC):
    """Kinds of edit that are judged alike. An instance is the evidence about one output, and its fields are numbers."""

    @staticmethod
    def query(request: Request) -> Query:
        return between_captions(request)

    @staticmethod
    @abstractmethod
    def keeps(request: Request) -> Keeps: ...

    @classmethod
    @abstractmethod
    def observe(cls, scene: Scene, request: Request) -> Observing[tuple[Self, Places]]: ...

    @abstractmethod
    def conditions(self, request: Request) -> Conditions: ...

    @classmethod
    def load(cls, stored: Mapping[str, float], prefix: str) -> Self:
        """From an observation's flat numbers. One that is missing is an error, never a zero."""
        return cls(**{field.name: stored[prefix + field.name] for field in fields(cls)})


@dataclass(frozen=True)
class OnSubject(Reading, Family):
    """An edit that must happen at the place of its subject."""

    subject_logit: float
    on_subject: float

    @classmethod
    def look(
        cls, scene: Scene, request: Request, subject: Subject, place: Box, alone: bool = False
    ) -> Observing[dict[str, float]]:
        """The values of the fields above."""
        reading = yield from scene.read(cls.query(request), place, alone=alone)
        return vars(reading) | {"subject_logit": subject.logit, "on_subject": subject.touched}

    def on_the_subject(self, request: Request) -> Conditions:
        """Only a subject that is surely found can show that the change is somewhere else."""
        if self.subject_logit > SURE:
            log_odds = above(self.on_subject, _LEAST_ON_SUBJECT, doubt=0.025)
            yield Condition(log_odds, "", f"the change is not on the {request.subject}")


def became(request: Request) -> tuple[str, str]:
    """The reasons for a condition on the captions."""
    shown = request.after.removeprefix("a photo of ")
    return f"it became {shown}", f"it did not become {shown}"
