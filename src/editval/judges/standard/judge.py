"""The `standard` protocol: a local judge of typed and free-text edits, with preservation."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import resources

from pydantic import BaseModel

from editval.judges.local import Observation, Observer, Preserver, Text
from editval.judges.standard import fakes, presence
from editval.judges.standard.conditions import CERTAIN, WARNINGS, Condition, Weighed, conclude, confidence, fault
from editval.judges.standard.families import Plan
from editval.judges.standard.patches import DRAWN
from editval.judges.standard.preservation import kept_scores
from editval.judges.standard.understanding import understand, wording
from editval.model.edits import Edit
from editval.model.records import ProtocolInfo
from editval.model.verdicts import Failure, Outcome, Verdict
from editval.support.fingerprint import digest_bytes, digest_json
from editval.vision.models import CHECKPOINTS
from editval.vocabulary.prompts import PROMPTS_VERSION

#: Raise this whenever any verdict could change. Runs of different versions are not ranked together.
VERSION = 3
#: Raise this too when the change is in what is observed, so that cached observations are not used.
OBSERVER_VERSION = 9

_FITTED = resources.files(__package__).joinpath("fitted.json")


class Fitted(BaseModel):
    """What scripts/fit_judge.py writes to fitted.json."""

    weights: dict[str, dict[str, float]]
    #: From a verdict's margin to the probability that it is right.
    calibration: dict[str, float]
    unvalidated_types: list[str] = []


def conditions_for(plan: Plan, seen: Observation) -> list[Condition | Weighed]:
    """All that must hold for the edit to count as applied."""
    conditions: list[Condition | Weighed] = [*presence.conditions(plan, seen.evidence)]
    if found := fault(seen.evidence):
        return [found, *conditions]
    if "written" in seen.evidence:
        return [Condition(-CERTAIN, "", fakes.WRITTEN), *conditions]
    for request, family, prefix in plan.steps:
        conditions += family.load(seen.evidence, prefix).conditions(request)
    return conditions


@dataclass(frozen=True)
class Standard(Preserver):
    fitted: Fitted = field(default_factory=lambda: Fitted.model_validate_json(_FITTED.read_bytes()))
    observer_version: str = f"standard/{OBSERVER_VERSION}/{digest_bytes(DRAWN.read_bytes())[:16]}"

    @cached_property
    def info(self) -> ProtocolInfo:
        return ProtocolInfo(
            name="standard",
            version=VERSION,
            models=dict(CHECKPOINTS[model] for model in ("owl", "siglip", "dino", "ocr", "minilm")),
            fingerprint=digest_json(
                [self.observer_version, self.fitted.weights, self.fitted.calibration, PROMPTS_VERSION, wording()]
            )[:16],
            similarity_model=CHECKPOINTS["dino"].name,
            unvalidated_types=self.fitted.unvalidated_types,
        )

    def observer(self) -> Observer:
        from editval.judges.standard.observer import observe

        return observe

    def plan(self, edit: Edit) -> Plan:
        understood = understand(edit)
        return Plan(understood.requests, understood.obscures, understood.mentions_text)

    def unsupported(self, edit: Edit) -> str | None:
        return understand(edit).refusal

    def texts(self, edit: Edit) -> list[Text]:
        plan = self.plan(edit)
        return presence.texts(plan) + [text for one, family, _ in plan.steps for text in family.query(one).texts()]

    def _conditions(self, plan: Plan, seen: Observation) -> list[Condition]:
        return [one.under(self.fitted.weights) for one in conditions_for(plan, seen)]

    def decide(self, edit: Edit, seen: Observation) -> Outcome:
        plan, understood = self.plan(edit), f"(understood as: {understand(edit).summary})"
        conditions = self._conditions(plan, seen)
        if missing := [one.if_not for one in conditions if one.of_source and one.log_odds <= 0]:
            return Failure(f"{missing[0]}, so the local judge gives no verdict {understood}", "unsupported")
        log_odds, why = conclude(conditions)
        return Verdict(
            applied=log_odds > 0,
            confidence=confidence(log_odds, self.fitted.calibration),
            reason=f"{why} {understood}",
            marks=tuple(seen.marks),
            evidence=seen.evidence,
            warning=next((words for name, words in WARNINGS.items() if name in seen.evidence), ""),
            unvalidated=any(request.kind in self.fitted.unvalidated_types for request in plan.requests),
        )

    def guard(self, edit: Edit, seen: Observation, verdict: Verdict) -> Verdict:
        plan = self.plan(edit)
        kept = kept_scores(plan.keeps, seen.evidence, verdict.applied is not False)
        real, why = fakes.uncovered(plan, seen.evidence), fakes.COVERED
        if "written" in seen.evidence:
            real, why = 0.0, fakes.WRITTEN
        elif fakes.is_flat_addition(plan, seen.evidence) and conclude(self._conditions(plan, seen))[0] > 0:
            real = 1.0
        if real < (1.0 if kept.rest_kept is None else kept.rest_kept):
            kept = replace(kept, rest_kept=real, preserved=kept.preserved and real >= 0.5)
        if real < 0.5 and why not in verdict.reason:
            verdict = replace(verdict, reason=f"{verdict.reason}; but {why}".removeprefix("; but "))
        if verdict.applied and why == fakes.WRITTEN:
            verdict = replace(verdict, applied=False, confidence=confidence(CERTAIN, self.fitted.calibration))
        return replace(verdict, preservation=kept)
