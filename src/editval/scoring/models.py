"""Where models run: in this process or on Ray, loaded for one call or kept."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from editval.support.pools import Pool, on_threads


@dataclass
class Models:
    device: str = "auto"
    ray: str | None = None
    #: Whether workers stay loaded, for a caller that judges a few images at a time, again and again.
    resident: bool = False
    #: The device that they ran on. None while everything was cached.
    used_device: str | None = None
    _loaded: dict[str, Any] = field(default_factory=dict)
    _turns: dict[int, threading.RLock] = field(default_factory=dict)

    @property
    def turn(self) -> threading.RLock:
        """Held while a model runs. Each process has its own, since a fork leaves behind the thread that holds it."""
        return self._turns.setdefault(os.getpid(), threading.RLock())

    def load(self, key: str, make: Callable[[str], Any]) -> Any:
        with self.turn:
            worker = self._loaded.get(key) or make(self.device)
            if self.resident:
                self._loaded[key] = worker
            return worker

    @contextmanager
    def pool(self, key: str, make: Callable[[str], Any], jobs: int) -> Iterator[Pool]:
        """See `Workspace.workers`."""
        if self.ray is not None:
            from editval.support.ray_pool import ray_pool

            self.used_device = "ray"  # a worker may say more
            with ray_pool(self.ray, partial(_opened, make, self.device, jobs), self.device, jobs) as pool:
                yield pool
            return
        with self.turn:
            worker = self.load(key, make)
            worker.open(jobs)
            try:
                yield partial(on_threads, worker, lanes=worker.lanes)
            finally:
                worker.close()
            self.used_device = getattr(worker, "device", self.used_device)


def _opened(make: Callable[[str], Any], device: str, jobs: int) -> Any:
    worker = make(device)
    worker.open(jobs)
    return worker
