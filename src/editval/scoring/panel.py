"""A judge, and the local judge that measures preservation once the verdict is final."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

from editval.judges.base import Judge, Workspace
from editval.judges.local import LocalJudge, Preserver
from editval.model.records import ProtocolInfo
from editval.model.verdicts import Case, Failure, Outcome, Verdict


@dataclass(frozen=True)
class Panel:
    judge: Judge
    preserver: Preserver | None = None

    @property
    def protocol(self) -> ProtocolInfo:
        info = self.judge.info
        if self.preserver is None:
            return info.model_copy(update={"similarity_model": None})
        local = self.preserver.info
        measured_by = None if local == info else f"{local.name} {local.version}"
        return info.model_copy(update={"similarity_model": local.similarity_model, "preservation_by": measured_by})

    @property
    def local_judge(self) -> LocalJudge | None:
        """The one that runs local models, if either does."""
        return self.preserver or (cast(LocalJudge, self.judge) if self.judge.info.judge == "local" else None)

    def outcomes(self, cases: Sequence[Case], workspace: Workspace) -> dict[Case, Outcome]:
        """What an edit was meant to change is damage only where the edit is not applied, so the verdict comes first."""
        outcomes = dict(self.judge.judge(cases, workspace))
        if self.preserver is None:
            return outcomes
        verdicts = {
            case: outcome
            for case, outcome in outcomes.items()
            if isinstance(outcome, Verdict) and self.preserver.can_measure(case.edit)
        }
        for case, seen in workspace.observe(self.preserver, list(verdicts)).items():
            if isinstance(seen, Failure):
                outcomes[case] = seen
            else:
                kept = self.preserver.preservation(case.edit, seen, verdicts[case].applied)
                outcomes[case] = replace(verdicts[case], preservation=kept)
        return outcomes
