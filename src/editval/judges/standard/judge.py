"""The `standard` protocol: a local judge of every edit type, with preservation."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import resources
from typing import Any

from editval.judges.base import Workspace
from editval.judges.local import Observation, Observer, Text, decide_all
from editval.judges.standard import rules
from editval.judges.standard.questions import question_for
from editval.model.edits import Edit
from editval.model.records import ProtocolInfo
from editval.model.verdicts import Case, Outcome, Preservation, Verdict
from editval.support.fingerprint import digest_json
from editval.vision.models import CHECKPOINTS
from editval.vocabulary.english import picture_side, size_sign, split_placement
from editval.vocabulary.prompts import PROMPTS_VERSION

#: Raise this whenever any verdict could change. Runs of different versions are not ranked together.
VERSION = 1
#: Raise this too when the change is in what is observed, so that cached observations are not used.
OBSERVER_VERSION = 1

# The share of a part that must be kept for "mostly preserved", which is reported as 0.5.
_MOSTLY = {"subject": 0.6, "rest": 0.65}
# A centre crop of a wide photo shows about this much. A tighter one loses the rest.
_LEAST_SHOWN = 0.5
_NOT_APPLICABLE = {"object_replacement": "subject", "object_removal": "subject", "background": "rest"}


def _fitted() -> dict[str, Any]:
    """Written by scripts/fit_judge.py."""
    fitted: dict[str, Any] = json.loads(resources.files("editval.judges.standard").joinpath("fitted.json").read_text())
    return fitted


@dataclass(frozen=True)
class Standard:
    fitted: dict[str, Any] = field(default_factory=_fitted)
    observer_version = f"standard/{OBSERVER_VERSION}/{PROMPTS_VERSION}"

    @cached_property
    def info(self) -> ProtocolInfo:
        return ProtocolInfo(
            name="standard",
            version=VERSION,
            models=dict(CHECKPOINTS[model] for model in ("owl", "siglip", "dino")),
            fingerprint=digest_json([self.fitted["weights"], PROMPTS_VERSION])[:16],
            similarity_model=CHECKPOINTS["dino"].name,
            unvalidated_types=self.fitted["unvalidated_types"],
        )

    def observer(self) -> Observer:
        from editval.judges.standard.observer import observe

        return observe

    def unsupported(self, edit: Edit) -> str | None:
        if not edit.edit_type:
            return "the local judge needs a class, an edit type and a target"
        if edit.edit_type == "size" and size_sign(edit.target) is None:
            return f"the size {edit.to!r} is neither small nor large"
        if edit.edit_type == "position_replacement" and picture_side(edit.target) is None:
            return f"the position {edit.to!r} is not left, center or right"
        if edit.edit_type == "positional_addition" and split_placement(edit.target)[1] is None:
            return f"{edit.to!r} does not end in to left, to right, on top or below"
        return None

    def judge(self, cases: Sequence[Case], workspace: Workspace) -> Mapping[Case, Outcome]:
        return decide_all(self, workspace.observe(self, cases))

    def texts(self, edit: Edit) -> list[Text]:
        return question_for(edit).texts()

    def decide(self, edit: Edit, seen: Observation) -> Verdict:
        applied, confidence, reason = rules.conclude(rules.conditions(edit, seen.evidence, self.fitted["weights"]))
        return Verdict(applied, confidence, reason, tuple(seen.marks), seen.evidence)

    def can_measure(self, edit: Edit) -> bool:
        return self.unsupported(edit) is None

    def preservation(self, edit: Edit, seen: Observation, applied: bool) -> Preservation:
        subject, rest = (_kept(part, edit, seen.evidence, applied) for part in ("subject", "rest"))
        preserved = all(kept is None or kept >= 0.5 for kept in (subject, rest))
        return Preservation(subject, rest, preserved, seen.evidence["dino"])


def _kept(part: str, edit: Edit, evidence: rules.Evidence, applied: bool) -> float | None:
    if _NOT_APPLICABLE.get(edit.edit_type) == part:
        return None
    share = 1.0 if "unchanged" in evidence else 0.0 if "blank" in evidence else evidence.get(f"{part}_share")
    share = share if applied else evidence.get(f"{part}_share_if_failed", share)
    if share is None:
        return None
    if part == "rest":
        share *= min(evidence["shown"] / _LEAST_SHOWN, 1.0)
    mostly = _MOSTLY[part]
    return round(share / mostly / 2 if share < mostly else 0.5 + (share - mostly) / (1 - mostly) / 2, 4)
