"""An editor that runs in the caller's process sees the caller's torch modes, and leaves its generators as they were.

torch is used only where the caller has imported it.
"""

import contextvars
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np

#: The kinds of device, besides the CPU, that `torch.manual_seed` seeds and that have an autocast mode.
_ACCELERATORS = ("cuda", "mps", "xpu")


def seed_everything(seed: int) -> None:
    """Seed the global generators, so that an editor that ignores its seed still repeats itself."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


@contextmanager
def generators_restored() -> Iterator[None]:
    """Undo `seed_everything`, and whatever is drawn, on the way out."""
    with ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state(legacy=False))
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_rng_state, torch.get_rng_state())
            for backend in (getattr(torch, name) for name in _ACCELERATORS):
                if getattr(backend, "is_initialized", backend.is_available)():
                    for device in range(backend.device_count()):
                        restore.callback(backend.set_rng_state, backend.get_rng_state(device), device)
                elif hasattr(backend, "manual_seed_all"):
                    # Reading its state would start the GPU. It has drawn nothing, and waits with the caller's seed.
                    restore.callback(backend.manual_seed_all, torch.initial_seed())
        else:
            restore.callback(_unseed_torch)
        yield


def _unseed_torch() -> None:
    """If the editor was the first to import torch, it is left with a random seed, as after any import."""
    if torch := sys.modules.get("torch"):
        torch.seed()


class ThreadModes:
    """What the thread that makes this has set for itself alone, so that another thread can work under the same.

    That is its context variables and torch's gradient mode, inference mode, autocast, default device and CUDA stream.
    """

    def __init__(self) -> None:
        self._variables = contextvars.copy_context()
        torch = sys.modules.get("torch")
        self._modes = _torch_modes(torch) if torch else []

    def run(self, work: Callable[[], Any]) -> Any:
        with ExitStack() as entered:
            for mode in self._modes:
                entered.enter_context(mode())
            return self._variables.copy().run(work)


def _torch_modes(torch: Any) -> list[Callable[[], AbstractContextManager[Any]]]:
    # Inference mode sets the gradient mode too, so it goes first.
    modes: list[Callable[[], AbstractContextManager[Any]]] = [
        partial(torch.inference_mode, torch.is_inference_mode_enabled()),
        partial(torch.set_grad_enabled, torch.is_grad_enabled()),
    ]
    cached = torch.is_autocast_cache_enabled()
    for kind in ("cpu", *_ACCELERATORS):
        if torch.is_autocast_enabled(kind):
            modes.append(partial(torch.autocast, kind, torch.get_autocast_dtype(kind), cache_enabled=cached))
    if torch.cuda.is_initialized():  # in distributed training each process has chosen a GPU of its own
        modes.append(partial(torch.cuda.device, torch.cuda.current_device()))
        modes.append(partial(torch.cuda.stream, torch.cuda.current_stream()))
    if (device := torch.get_default_device()).type != "cpu":
        modes.append(partial(torch.device, device))
    return modes
