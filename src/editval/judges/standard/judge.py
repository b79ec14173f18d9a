"""The `standard` protocol: a local judge of typed and free-text edits, with preservation."""

import tomllib
from dataclasses import dataclass, field
from functools import cached_property
from importlib import resources

from pydantic import BaseModel

from editval.judges.local import Observation, Observer, Preserver, Text
from editval.judges.standard import whole_output
from editval.judges.standard.conditions import Condition, Weighed, conclude, confidence
from editval.judges.standard.families.family import load_evidence
from editval.judges.standard.kept import kept_scores
from editval.judges.standard.plan import plan_for
from editval.judges.standard.understanding import understand
from editval.model.edits import Edit
from editval.model.records import ProtocolInfo
from editval.model.verdicts import Preservation, Verdict
from editval.support.fingerprint import digest_json
from editval.vision.models import CHECKPOINTS
from editval.vocabulary.prompts import PROMPTS_VERSION

#: Raise this whenever any verdict could change. Runs of different versions are not ranked together.
VERSION = 2
#: Raise this too when the change is in what is observed, so that cached observations are not used.
OBSERVER_VERSION = 3

_FILES = resources.files("editval.judges.standard")


class Fitted(BaseModel):
    """What scripts/fit_judge.py writes to fitted.json."""

    weights: dict[str, dict[str, float]]
    #: From a verdict's margin to the probability that it is right.
    calibration: dict[str, float]
    unvalidated_types: list[str] = []


def _load_fitted() -> Fitted:
    return Fitted.model_validate_json(_FILES.joinpath("fitted.json").read_bytes())


def conditions_for(edit: Edit, seen: Observation) -> list[Condition | Weighed]:
    """All that must hold for the edit to count as applied."""
    if fault := whole_output.fault(seen.evidence):
        return [fault]
    return [
        condition
        for request, family, prefix in plan_for(edit).steps
        for condition in family.conditions(request, load_evidence(family.evidence, seen.evidence, prefix))
    ]


@dataclass(frozen=True)
class Standard(Preserver):
    fitted: Fitted = field(default_factory=_load_fitted)

    @cached_property
    def info(self) -> ProtocolInfo:
        return ProtocolInfo(
            name="standard",
            version=VERSION,
            models=dict(CHECKPOINTS[model] for model in ("owl", "siglip", "dino")),
            fingerprint=digest_json([self.fitted.weights, self.fitted.calibration, self._wording])[:16],
            similarity_model=CHECKPOINTS["dino"].name,
            unvalidated_types=self.fitted.unvalidated_types,
        )

    @cached_property
    def _wording(self) -> str:
        """The captions' version, and the word lists that instructions are read with."""
        words = _FILES.joinpath("understanding").joinpath("words.toml").read_text(encoding="utf-8")
        return digest_json([PROMPTS_VERSION, tomllib.loads(words)])[:16]

    @property
    def observer_version(self) -> str:
        return f"standard/{OBSERVER_VERSION}/{self._wording}"

    def observer(self) -> Observer:
        from editval.judges.standard.observer import observe

        return observe

    def unsupported(self, edit: Edit) -> str | None:
        return understand(edit).refusal

    def texts(self, edit: Edit) -> list[Text]:
        return [text for step in plan_for(edit).steps for text in step.family.question(step.request).texts()]

    def decide(self, edit: Edit, seen: Observation) -> Verdict:
        weights = self.fitted.weights
        log_odds, why = conclude(
            [c.under(weights) if isinstance(c, Weighed) else c for c in conditions_for(edit, seen)]
        )
        return Verdict(
            applied=log_odds > 0,
            confidence=confidence(log_odds, self.fitted.calibration),
            reason=f"{why} (understood as: {understand(edit).summary})",
            marks=tuple(seen.marks),
            evidence=seen.evidence,
            warning=whole_output.warning(seen.evidence),
        )

    def can_measure(self, edit: Edit) -> bool:
        return True

    def preservation(self, edit: Edit, seen: Observation, applied: bool) -> Preservation:
        return kept_scores(plan_for(edit).keeps, seen.evidence, applied)
