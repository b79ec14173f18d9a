"""Asking a judge, and then the local judge that measures preservation."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from editval.judges.base import Case, Judge
from editval.judges.custom import outcome_of
from editval.judges.local import LocalJudge, Preserver
from editval.model.edits import Edit
from editval.model.records import EditRecord, ProtocolInfo
from editval.model.verdicts import Failure, Outcome, Verdict
from editval.scoring.workspace import ScoringWorkspace
from editval.support.errors import ModelError, UnreadableImageError
from editval.support.fingerprint import digest_json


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
    def local_judges(self) -> list[LocalJudge]:
        return [member for member in (self.judge, self.preserver) if isinstance(member, LocalJudge)]

    def unsupported(self, edit: Edit) -> str | None:
        if edit.more_images and not self.judge.several_sources:
            return f"this judge looks at one input picture, and the edit has {1 + len(edit.more_images)}"
        return self.judge.unsupported(edit)

    def outcomes(self, cases: Sequence[Case], workspace: ScoringWorkspace) -> dict[Case, Outcome]:
        """What an edit was meant to change is damage only where the edit is not applied, so the verdict comes first."""
        outcomes = ask(self.judge, cases, workspace)
        if self.preserver is None:
            return outcomes
        verdicts = {case: outcome for case, outcome in outcomes.items() if isinstance(outcome, Verdict)}
        for case, seen in workspace.observe(self.preserver, list(verdicts)).items():
            outcomes[case] = (
                seen if isinstance(seen, Failure) else self.preserver.guard(case.edit, seen, verdicts[case])
            )
        return outcomes


def ask(judge: Judge, cases: Sequence[Case], workspace: ScoringWorkspace) -> dict[Case, Outcome]:
    """Each batch's verdicts are stored as they come, so a run that is killed resumes."""
    keys = {case: _key(judge, case) for case in cases if judge.cached}
    stored = workspace.cache.get("verdicts", keys.values())
    outcomes: dict[Case, Outcome] = {case: _load(stored[key]) for case, key in keys.items() if key in stored}
    pending = [case for case in cases if case not in outcomes]
    size = judge.batch_size or len(pending) or 1
    for start in range(0, len(pending), size):
        batch = pending[start : start + size]
        if judge.batch_size is None:
            new = {case: outcome_of(answer, judge) for case, answer in zip(batch, judge.judge(batch), strict=True)}
        else:
            with workspace.models.turn:
                new = _guarded(judge, batch)
            workspace.progress(f"Asking {judge.identity}", len(outcomes) + len(new), len(cases))
        kept = {keys[case]: _dump(said) for case, said in new.items() if case in keys and isinstance(said, Verdict)}
        workspace.cache.put({"verdicts": kept})
        outcomes |= new
    return outcomes


def _guarded(judge: Judge, batch: Sequence[Case]) -> dict[Case, Outcome]:
    """One output's trouble must not cost the others their verdicts, so a batch that raises is asked one by one."""
    outcomes: dict[Case, Outcome] = {}
    readable = []
    for case in batch:
        try:
            readable.append(case.opened(judge.info.uses))
        except UnreadableImageError as error:
            outcomes[case] = Failure(str(error), "unreadable")
    asked = [case for case in batch if case not in outcomes]
    try:
        answers = list(judge.judge(readable)) if readable else []
    except ModelError:
        raise
    except Exception as error:
        if len(asked) > 1:
            return outcomes | {case: _guarded(judge, [case])[case] for case in asked}
        return outcomes | dict.fromkeys(asked, Failure(f"{judge.identity} raised {type(error).__name__}: {error}"))
    if len(answers) != len(asked):
        return outcomes | dict.fromkeys(
            asked, Failure(f"{judge.identity} gave {len(answers)} answers for {len(asked)} cases")
        )
    return outcomes | {case: outcome_of(answer, judge) for case, answer in zip(asked, answers, strict=True)}


def _key(judge: Judge, case: Case) -> str:
    return digest_json([judge.info.identity, EditRecord.of(case.edit).model_dump(), case.digests])


def _dump(verdict: Verdict) -> bytes:
    return json.dumps([verdict.applied, verdict.confidence, verdict.reason, dict(verdict.metrics)]).encode()


def _load(data: bytes) -> Verdict:
    applied, confidence, reason, grades = json.loads(data)
    return Verdict(applied, confidence, reason, metrics=grades)
