"""A user's own judge: a function or a subclass of `Judge`, and what its answers mean."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from editval.judges.base import Case, Judge
from editval.model.records import ProtocolInfo, check_measure_names
from editval.model.verdicts import Failure, Outcome, Verdict
from editval.support.errors import InputError
from editval.support.user_code import UserFunction, as_number, import_function

#: "file.py:name", or what such a name stands for: a function, a subclass of `Judge` or an instance of one.
OwnJudge = str | Callable[..., Any] | Judge
_CALL = "(source, edited, instruction)"


def own_judge(target: OwnJudge) -> Judge:
    found: Any = import_function(target, Path.cwd(), "judge", also=Judge) if isinstance(target, str) else target
    if isinstance(found, type) and issubclass(found, Judge):
        try:
            found = found()
        except Exception as error:
            raise InputError(f"the judge {found.__name__}() raised {type(error).__name__}: {error}") from error
    if isinstance(found, Judge):
        return _checked(found)
    if isinstance(found, type) or not callable(found):
        raise InputError(f"the judge {found!r:.80} is neither a function nor a subclass of editval.Judge")
    return FunctionJudge(UserFunction(target if isinstance(target, str) else found, "judge"))


def _checked(judge: Judge) -> Judge:
    name = f"the judge {type(judge).__name__}"
    if type(judge).judge is Judge.judge:
        raise InputError(f"{name} needs a method judge(self, cases)")
    if not isinstance(judge.identity, str) or not judge.identity.strip():
        raise InputError(f'{name} needs an identity that changes when its answers could: identity = "mine, step 4000"')
    if not isinstance(judge.grades, Mapping) or not all(map(_is_scale, judge.grades.items())):
        raise InputError(f'{name} must give each grade its least and greatest value: grades = {{"overall": (0, 10)}}')
    if judge.batch_size is not None and not (isinstance(judge.batch_size, int) and judge.batch_size > 0):
        raise InputError(f"{name} has a batch_size of {judge.batch_size!r}, not a whole number from 1")
    check_measure_names(judge.grades)
    return judge


def _is_scale(grade: tuple[Any, Any]) -> bool:
    name, bounds = grade
    ends = [as_number(end) for end in bounds] if isinstance(bounds, tuple | list) else []
    numbers = [end for end in ends if end is not None]
    return isinstance(name, str) and bool(name) and len(ends) == len(numbers) == 2 and numbers[0] < numbers[1]


class FunctionJudge(Judge):
    batch_size = 1
    cached = False  # a function may depend on anything
    several_sources = False

    def __init__(self, function: UserFunction) -> None:
        self._function, self.identity = function, function.name
        try:
            inspect.signature(function.call).bind(None, None, "")
        except (TypeError, ValueError) as error:
            raise InputError(f"the judge {function.name} must take {_CALL}: {error}") from error
        self.info = ProtocolInfo(
            name="custom", version=1, judge=f"function:{function.name}", fingerprint=function.digest
        )

    def judge(self, cases: Sequence[Case]) -> list[Any]:
        return [self._function.call(case.source, case.edited, case.instruction) for case in cases]


def outcome_of(answer: Any, judge: Judge) -> Outcome:
    """An answer off the judge's own scale is its error, and is never clipped."""
    if isinstance(answer, Verdict | Failure):
        return answer
    name = judge.identity
    if not judge.grades:
        p_applied = as_number(answer)
        if p_applied is None or not 0 <= p_applied <= 1:
            return Failure(f"{name} returned {answer!r:.80}, not True, False or a probability from 0 to 1")
        said = {0.0: "answered no", 1.0: "answered yes"}.get(p_applied, f"gave a probability of {p_applied:.2f}")
        return Verdict(p_applied >= 0.5, max(p_applied, 1 - p_applied), f"{name} {said}")
    if len(judge.grades) == 1 and not isinstance(answer, Mapping | bool):
        answer = dict.fromkeys(judge.grades, answer)
    if not isinstance(answer, Mapping) or answer.keys() - {"reason"} != judge.grades.keys():
        return Failure(f"{name} returned {answer!r:.80}, not a dictionary of its grades: {', '.join(judge.grades)}")
    grades = {}
    for grade, (least, most) in judge.grades.items():
        if (value := as_number(answer[grade])) is None or not least <= value <= most:
            return Failure(f"{name} gave {grade} {answer[grade]!r:.40}, not a number from {least:g} to {most:g}")
        grades[grade] = value
    reason = answer.get("reason") or ", ".join(f"{grade} {value:.4g}" for grade, value in grades.items())
    return Verdict(None, None, " ".join(str(reason).split()), metrics=grades)
