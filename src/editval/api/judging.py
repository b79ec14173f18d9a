"""The options about judges that `score`, `check` and `Scorer` share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from editval.api.benchmark import StrPath
from editval.judges.choose import JudgeOptions, choose_judge
from editval.scoring.panel import Panel
from editval.support.errors import InputError


def make_panel(
    protocol: str,
    judge: str | Callable[..., Any] | None = None,
    url: str | None = None,
    model: str | None = None,
    concurrency: int = 4,
    rubric: StrPath | None = None,
    preservation: bool | None = None,
) -> Panel:
    rubric_file = None if rubric is None else Path(rubric)
    return Panel(*choose_judge(JudgeOptions(protocol, judge, url, model, concurrency, rubric_file, preservation)))


def checked_device(name: object) -> str:
    """Also takes a `torch.device`."""
    if not re.fullmatch(r"auto|cpu|mps(:0)?|cuda(:\d+)?", str(name)):
        raise InputError(f"unknown device {name!r}; expected auto, cpu, cuda, cuda:N or mps")
    return str(name)
