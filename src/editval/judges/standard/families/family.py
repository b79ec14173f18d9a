"""What a family of edits defines, and the conditions that several share."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeVar

from editval.judges.local import Observing
from editval.judges.standard.conditions import Condition, Weighed, above
from editval.judges.standard.detections import SURE
from editval.judges.standard.questions import Question
from editval.judges.standard.understanding import Request
from editval.model.boxes import Box

if TYPE_CHECKING:
    from editval.judges.standard.scene import Scene

E = TypeVar("E")

#: How a part may differ and still be the same:
#: exact: same content, place and colour. cutout: the same, for the foreground of a box whose background is new.
#: layout: same content and place, in any colour. outline: recognisable in place, in any material or style.
#: moved: same content and colour, anywhere. reshaped: recognisable, in any pose and place.
Likeness = Literal["exact", "cutout", "layout", "outline", "moved", "reshaped"]

_LEAST_ON_SUBJECT = 0.15


class Keeps(NamedTuple):
    """What an edit must leave of its subject and of the rest. None is "nothing: it is meant to go"."""

    subject: Likeness | None
    rest: Likeness | None = "exact"


class Places(NamedTuple):
    """Where a request's subject is, and what the edit was `free` to change."""

    subject: Box | None
    free: tuple[Box, ...] = ()
    #: Where the asked thing appeared. If the edit is not applied, what is there is damage.
    free_if_applied: tuple[Box, ...] = ()
    #: Whether what was asked for the subject covers its surroundings too.
    spilled: bool = False


@dataclass(frozen=True)
class Family(Generic[E]):
    """Kinds of edit that are judged alike. `evidence` is a dataclass of numbers."""

    kinds: tuple[str, ...]
    keeps: Callable[[Request], Keeps]
    question: Callable[[Request], Question]
    evidence: type[E]
    observe: Callable[["Scene", Request], Observing[tuple[E, Places]]]
    conditions: Callable[[Request, E], Iterator[Condition | Weighed]]


def load_evidence(kind: type[E], stored: Mapping[str, float], prefix: str = "") -> E:
    """A dataclass from an observation's flat numbers. One that is missing is an error, never a zero."""
    declared: Any = kind
    names = [field.name for field in fields(declared)]
    if missing := [prefix + name for name in names if prefix + name not in stored]:
        raise KeyError(f"the observation lacks {', '.join(missing)}")
    return kind(**{name: stored[prefix + name] for name in names})


def on_the_subject(request: Request, subject_logit: float, overlap: float) -> Iterator[Condition]:
    """Only a subject that is surely found can show that the change is somewhere else."""
    if subject_logit > SURE:
        yield Condition(
            above(overlap, _LEAST_ON_SUBJECT, doubt=0.025), "", f"the change is not on the {request.subject}"
        )


def became(request: Request) -> tuple[str, str]:
    """The reasons for a condition on the captions."""
    shown = request.after.removeprefix("a photo of ")
    return f"it became {shown}", f"it did not become {shown}"
