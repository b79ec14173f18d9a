"""Choosing the device, and finding out at the start whether this build of torch can compute on it."""

import shutil
from functools import cache
from typing import Any

import torch

from editval.support.errors import InputError
from editval.support.events import log


def pick_device(name: str) -> Any:
    """The torch device called `name`. "auto" is CUDA or MPS where one works, and says so when a GPU is passed over."""
    if name != "auto":
        if problem := _problem(name):
            raise InputError(f"device {name!r} cannot be used here: {problem}")
        return torch.device(name)
    return torch.device(_automatic())


@cache
def _automatic() -> str:
    name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None
    if name is None:
        if shutil.which("nvidia-smi"):
            cause = "cannot reach a GPU" if torch.version.cuda else "is built without CUDA"
            log.warning(f"running on the CPU: this machine has NVIDIA's tools, but torch {torch.__version__} {cause}")
        return "cpu"
    if problem := _problem(name):
        log.warning(f"running on the CPU, since torch {torch.__version__} cannot compute on this GPU: {problem}")
        return "cpu"
    return name


def _problem(name: str) -> str | None:
    """Memory can be had on a GPU for which the build has no kernels, so a product is computed."""
    try:
        ones = torch.ones(2, 2, device=torch.device(name))
        (ones @ ones).sum().item()
    except (RuntimeError, AssertionError) as error:
        return (str(error).splitlines() or [type(error).__name__])[0]
    return None
