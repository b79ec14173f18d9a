"""A user's own function as the judge."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from editval.judges.base import Workspace
from editval.model.edits import Edit
from editval.model.records import ProtocolInfo
from editval.model.verdicts import Case, Failure, Outcome, Verdict
from editval.support.errors import InputError, UnreadableImageError
from editval.support.user_code import UserFunction, as_number

_CALL = "(source, edited, instruction)"


class FunctionJudge:
    """Its verdicts are never cached, since a function may depend on anything."""

    def __init__(self, target: str | Callable[..., Any]) -> None:
        self._function = UserFunction(target, "judge")
        try:
            inspect.signature(self._function.call).bind(None, None, "")
        except (TypeError, ValueError) as error:
            raise InputError(f"the judge {self._function.name} must take {_CALL}: {error}") from error
        self.info = ProtocolInfo(
            name="custom", version=1, judge=f"function:{self._function.name}", fingerprint=self._function.digest
        )

    def unsupported(self, edit: Edit) -> None:
        return None

    def judge(self, cases: Sequence[Case], workspace: Workspace) -> Mapping[Case, Outcome]:
        outcomes = {}
        for done, case in enumerate(cases, start=1):
            outcomes[case] = self._outcome(case, workspace)
            workspace.progress(f"Asking {self._function.name}", done, len(cases))
        return outcomes

    def _outcome(self, case: Case, workspace: Workspace) -> Outcome:
        source, name = workspace.image(case.source), self._function.name
        try:
            edited = workspace.image(case.edited)
        except UnreadableImageError as error:
            return Failure(str(error), "unreadable")
        try:
            answer = self._function.call(source, edited, case.edit.instruction)
        except Exception as error:  # one output's trouble must not cost the others their verdicts
            return Failure(f"{name} raised {type(error).__name__}: {error}")
        p_applied = as_number(answer)
        if p_applied is None or not 0 <= p_applied <= 1:
            return Failure(f"{name} returned {answer!r:.80}, not True, False or a probability from 0 to 1")
        said = {0.0: "answered no", 1.0: "answered yes"}.get(p_applied, f"gave a probability of {p_applied:.2f}")
        return Verdict(p_applied >= 0.5, max(p_applied, 1 - p_applied), f"{name} {said}")
