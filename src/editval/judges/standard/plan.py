"""What the judge will look for in an edit's outputs, and what they must preserve."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from editval.judges.standard.families import FAMILIES
from editval.judges.standard.families.family import Family, Keeps, Likeness
from editval.judges.standard.understanding import Request, understand
from editval.model.edits import Edit

_STRICTEST_FIRST: tuple[Likeness | None, ...] = ("exact", "cutout", "layout", "outline", "moved", "reshaped", None)
# An instruction that is not understood may ask for a new style, so all that can be asked is a recognisable scene.
_WHATEVER_IS_ASKED = Keeps(None, "outline")


class Step(NamedTuple):
    request: Request
    family: Family[Any]
    #: Put before the names of its evidence: "" for the first request, then "2.", "3." and so on.
    prefix: str


@dataclass(frozen=True)
class Plan:
    """`steps` is empty when the instruction is not understood. Preservation can be measured all the same."""

    steps: tuple[Step, ...]
    keeps: Keeps


def plan_for(edit: Edit) -> Plan:
    steps = tuple(
        Step(request, FAMILIES[request.kind], f"{number}." if number > 1 else "")
        for number, request in enumerate(understand(edit).requests, start=1)
    )
    if not steps:
        return Plan(steps, _WHATEVER_IS_ASKED)
    each = [step.family.keeps(step.request) for step in steps]
    on_first_subject = [
        keeps.subject
        for keeps, step in zip(each, steps, strict=True)
        if step.request.subject in (steps[0].request.subject, "")
    ]
    loosest = (max(part, key=_STRICTEST_FIRST.index) for part in (on_first_subject, [keeps.rest for keeps in each]))
    return Plan(steps, Keeps(*loosest))
