"""The `standard` protocol: a local judge of typed and free-text edits, with preservation."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import resources

from pydantic import BaseModel

from editval.judges.local import Observation, Observer, Preserver, Text
from editval.judges.standard.conditions import WARNINGS, Condition, Weighed, conclude, confidence, fault
from editval.judges.standard.families import FAMILIES, Plan
from editval.judges.standard.preservation import kept_scores
from editval.judges.standard.understanding import understand, wording
from editval.model.edits import Edit
from editval.model.records import ProtocolInfo
from editval.model.verdicts import Verdict
from editval.support.fingerprint import digest_json
from editval.vision.models import CHECKPOINTS
from editval.vocabulary.prompts import PROMPTS_VERSION

#: Raise this whenever any verdict could change. Runs of different versions are not ranked together.
VERSION = 2
#: Raise this too when the change is in what is observed, so that cached observations are not used.
OBSERVER_VERSION = 3

_FITTED = resources.files(__package__).joinpath("fitted.json")
_ASKS_FOR_BLUR = re.compile(r"blur|pixel|mosaic|out of focus", re.IGNORECASE)


class Fitted(BaseModel):
    """What scripts/fit_judge.py writes to fitted.json."""

    weights: dict[str, dict[str, float]]
    #: From a verdict's margin to the probability that it is right.
    calibration: dict[str, float]
    unvalidated_types: list[str] = []


def conditions_for(plan: Plan, seen: Observation) -> list[Condition | Weighed]:
    """All that must hold for the edit to count as applied."""
    if found := fault(seen.evidence):
        return [found]
    return [c for request, family, prefix in plan.steps for c in family.load(seen.evidence, prefix).conditions(request)]


@dataclass(frozen=True)
class Standard(Preserver):
    fitted: Fitted = field(default_factory=lambda: Fitted.model_validate_json(_FITTED.read_bytes()))
    observer_version: str = f"standard/{OBSERVER_VERSION}"

    @cached_property
    def info(self) -> ProtocolInfo:
        return ProtocolInfo(
            name="standard",
            version=VERSION,
            models=dict(CHECKPOINTS[model] for model in ("owl", "siglip", "dino")),
            fingerprint=digest_json([self.fitted.weights, self.fitted.calibration, PROMPTS_VERSION, wording()])[:16],
            similarity_model=CHECKPOINTS["dino"].name,
            unvalidated_types=self.fitted.unvalidated_types,
        )

    def observer(self) -> Observer:
        from editval.judges.standard.observer import observe

        return lambda asked, *rest: observe(self.plan(asked) if isinstance(asked, Edit) else asked, *rest)

    def plan(self, edit: Edit) -> Plan:
        requests = () if self.unsupported(edit) else understand(edit).requests
        return Plan(requests, bool(_ASKS_FOR_BLUR.search(f"{edit.instruction} {edit.to}")))

    def unsupported(self, edit: Edit) -> str | None:
        understood = understand(edit)
        unknown = (f"the local judge has no rule for {r.kind}" for r in understood.requests if r.kind not in FAMILIES)
        return next(unknown, understood.refusal)

    def texts(self, edit: Edit) -> list[Text]:
        return [text for request, family, _ in self.plan(edit).steps for text in family.query(request).texts()]

    def decide(self, edit: Edit, seen: Observation) -> Verdict:
        plan = self.plan(edit)
        log_odds, why = conclude([one.under(self.fitted.weights) for one in conditions_for(plan, seen)])
        return Verdict(
            applied=log_odds > 0,
            confidence=confidence(log_odds, self.fitted.calibration),
            reason=f"{why} (understood as: {understand(edit).summary})",
            marks=tuple(seen.marks),
            evidence=seen.evidence,
            warning=next((words for name, words in WARNINGS.items() if name in seen.evidence), ""),
            unvalidated=any(request.kind in self.fitted.unvalidated_types for request in plan.requests),
        )

    def guard(self, edit: Edit, seen: Observation, verdict: Verdict) -> Verdict:
        kept = kept_scores(self.plan(edit).keeps, seen.evidence, verdict.applied is not False)
        return replace(verdict, preservation=kept)
