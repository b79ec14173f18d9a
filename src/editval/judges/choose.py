"""From the options that `score`, `audit` and the `Scorer` share to a judge."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import Any, Self

from editval.judges.base import Judge
from editval.judges.custom import OwnJudge, own_judge
from editval.judges.legacy import Legacy
from editval.judges.local import Preserver
from editval.judges.vlm import PROTOCOLS, ModelOptions, vlm_judge
from editval.support.errors import InputError
from editval.support.names import resolve

STANDARD, LEGACY = "standard", "2023"
#: The options that mean something only to a vision-language model.
_OF_A_MODEL = ("judge_temperature", "judge_lora", "judge_precision", "judge_remote_code", "rubric")


@dataclass(frozen=True)
class JudgeOptions:
    """`Scorer` says what each means."""

    protocol: str = STANDARD
    judge: OwnJudge | None = None
    judge_url: str | None = None
    judge_model: str | None = None
    judge_concurrency: int = 4
    judge_temperature: float | None = None
    judge_lora: str | None = None
    judge_precision: str | None = None
    judge_remote_code: bool = False
    rubric: str | PathLike[str] | None = None
    preservation: bool | None = None
    device: str = "auto"
    ray: str | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"auto|cpu|mps(:0)?|cuda(:\d+)?", str(self.device)):
            raise InputError(f"unknown device {self.device!r}; expected auto, cpu, cuda, cuda:N or mps")
        object.__setattr__(self, "device", str(self.device))  # it may be a torch.device

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """Those of a function's arguments that are options of the judge."""
        return cls(**{field.name: arguments[field.name] for field in fields(cls) if field.name in arguments})


def choose_judge(options: JudgeOptions) -> tuple[Judge, Preserver | None]:
    """The judge, and the local judge that measures preservation, if that is wanted. No model is loaded."""
    name, at, version = str(options.protocol).partition("@")
    protocol = resolve(name, dict.fromkeys([STANDARD, LEGACY, *PROTOCOLS]), "protocol")
    has_model = options.judge_url is not None or options.judge_model is not None
    if protocol == LEGACY and (has_model or options.judge is not None or options.preservation):
        raise InputError(
            "the 2023 protocol has its own fixed judge, so it takes no --judge-model, --judge or --preservation"
        )
    if has_model:
        if options.judge is not None:
            raise InputError("give either --judge or --judge-url and --judge-model, not both")
        judge = vlm_judge(protocol + at + version, _model_options(options))
        preserve = protocol == STANDARD if options.preservation is None else options.preservation
        return judge, _standard() if preserve else None
    if protocol not in (STANDARD, LEGACY) or at:
        raise InputError(
            f"the {options.protocol} protocol is graded by a vision-language model: give --judge-model, "
            f"with --judge-url if a server runs it{', and no --judge' * (options.judge is not None)}"
        )
    for option in _OF_A_MODEL:
        if getattr(options, option) is not getattr(JudgeOptions, option):
            needed = "--judge-model and a graded --protocol" if option == "rubric" else "--judge-model"
            raise InputError(f"--{option.replace('_', '-')} is for a vision-language judge; add {needed}")
    if protocol == LEGACY:
        return Legacy(), None
    if options.judge is not None:
        return own_judge(options.judge), _standard() if options.preservation else None
    local = _standard()
    return local, None if options.preservation is False else local


def _standard() -> Preserver:
    from editval.judges.standard.judge import Standard

    return Standard()


def _model_options(options: JudgeOptions) -> ModelOptions:
    return ModelOptions(
        model=str(options.judge_model or ""),
        url=options.judge_url,
        concurrency=options.judge_concurrency,
        rubric=None if options.rubric is None else Path(options.rubric),
        temperature=options.judge_temperature,
        lora=options.judge_lora,
        precision=options.judge_precision,
        remote_code=options.judge_remote_code,
        device=options.device,
        ray=options.ray,
    )
