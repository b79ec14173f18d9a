"""A `Pool` on Ray actors, one per GPU or slice of CPUs. Jobs and results travel through Ray, so no disk is shared."""

import logging
import os
import re
import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import metadata
from importlib.util import find_spec
from itertools import islice
from typing import Any

from editval.support.errors import EditValError, InputError
from editval.support.events import log
from editval.support.names import counted
from editval.support.pools import Pool

try:
    import ray
except ImportError as error:
    raise InputError('--ray needs the Ray extra: in the editval checkout, run pip install ".[ray]"') from error

_CPUS_PER_WORKER = 4
#: A job that was on this many workers when they died is taken to be the cause.
_MOST_DEATHS = 4
_SECONDS_BEFORE_WARNING = 60


@contextmanager
def ray_pool(address: str, make_worker: Callable[[], Any], device: str, jobs: int) -> Iterator[Pool]:
    """An empty `address` is Ray's default: RAY_ADDRESS, a cluster running here, or else a new local one.

    `make_worker` is called once in each actor. The worker is called with jobs, from `worker.lanes` threads at once,
    and closed at the end.
    """
    started_here = not ray.is_initialized()
    if started_here:
        _check_address(address or os.environ.get("RAY_ADDRESS", ""))
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            ray.init(address or None, logging_level=logging.ERROR, log_to_driver=False, include_dashboard=False)
        except (ConnectionError, ValueError, RuntimeError) as error:
            raise InputError(f"cannot reach Ray at {address or 'its default address'}: {error}") from error
    actors = _ActorPool(make_worker)
    try:
        actors.start(device, jobs)
        yield actors.run
    finally:
        actors.stop()
        if started_here:
            ray.shutdown()


def _check_address(address: str) -> None:
    """Ray itself retries a mistyped address for many minutes."""
    if address.startswith("ray://") and not find_spec("grpc"):
        raise InputError(f'{address} needs Ray\'s client: pip install "ray[client]=={ray.__version__}"')
    if found := re.fullmatch(r"(?:ray://)?\[?([\w.:-]+)\]?:(\d+)", address):
        try:
            socket.create_connection((found[1], int(found[2])), timeout=10).close()
        except (OSError, OverflowError, UnicodeError) as error:
            raise InputError(f"cannot reach Ray at {address}: {error}") from error


class _Actor:
    def start(self, make_worker: Callable[[], Any], version: str) -> int:
        if (own := metadata.version("editval")) != version:
            raise InputError(f"a Ray worker has editval {own} and this machine {version}; install the same everywhere")
        self._worker = make_worker()
        return int(self._worker.lanes)

    def work(self, job: Any) -> Any:
        return self._worker(job)

    def close(self) -> None:
        self._worker.close()


@dataclass(eq=False)
class _WorkerState:
    handle: Any
    #: How many more jobs it can take: none until it has started.
    free_lanes: int = 0
    started: bool = False


@dataclass(eq=False)
class _QueuedJob:
    job: Any
    deaths: int = 0


class _ActorPool:
    def __init__(self, make_worker: Callable[[], Any]) -> None:
        self._make_worker = make_worker
        self._resources: dict[str, int] = {}
        self._workers: list[_WorkerState] = []
        #: What each awaited reference is for. No job means that the worker is starting.
        self._awaited: dict[Any, tuple[_WorkerState, _QueuedJob | None]] = {}
        self._failed_starts = 0

    def start(self, device: str, jobs: int) -> None:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        gpu_nodes = [node for node in nodes if node.get("GPU", 0) >= 1 and device != "cpu"]
        if device.startswith("cuda") and (not gpu_nodes or device != "cuda"):
            raise InputError("with --ray, --device cuda needs GPUs in the cluster, and Ray chooses among them")
        if gpu_nodes:
            cpus = min(_CPUS_PER_WORKER, *(int(node.get("CPU", 0) // node["GPU"]) for node in gpu_nodes))
            self._resources = {"num_gpus": 1, "num_cpus": cpus}
            count = sum(int(node["GPU"]) for node in gpu_nodes)
        else:
            sizes = [int(node["CPU"]) for node in nodes if node.get("CPU", 0) >= 1] or [1]
            self._resources = {"num_cpus": min(_CPUS_PER_WORKER, *sizes)}
            count = sum(size // self._resources["num_cpus"] for size in sizes)
        for _ in range(max(min(count, jobs), 1)):
            self._start_worker()
        log.info("Ray: %s on a cluster of %s", counted(len(self._workers), "worker"), counted(len(nodes), "node"))

    def stop(self) -> None:
        closing = [worker.handle.close.remote() for worker in self._workers if worker.started]
        if closing:
            ray.wait(closing, num_returns=len(closing), timeout=10)
        for worker in self._workers:
            ray.kill(worker.handle)

    def run(self, jobs: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
        """Each job's result is yielded once. The jobs of a worker that dies go to the others and its replacement."""
        fresh = map(_QueuedJob, jobs)
        waiting: deque[_QueuedJob] = deque()
        while True:
            while True:
                waiting.extend(islice(fresh, 0 if waiting else 1))
                worker = max(self._workers, key=lambda worker: worker.free_lanes)
                if not waiting or not worker.free_lanes:
                    break
                worker.free_lanes -= 1
                queued = waiting.popleft()
                self._awaited[worker.handle.work.remote(queued.job)] = (worker, queued)
            working = any(queued for _, queued in self._awaited.values())
            if not waiting and not working:
                return
            ready, _ = ray.wait(list(self._awaited), timeout=_SECONDS_BEFORE_WARNING)
            if not ready and not working:
                log.warning("no Ray worker has started yet; each needs %s to be free", self._resources)
            for reference in ready:
                yield from self._collect(reference, waiting)

    def _collect(self, reference: Any, waiting: deque[_QueuedJob]) -> Iterator[tuple[Any, Any]]:
        worker, queued = self._awaited.pop(reference)
        try:
            result = ray.get(reference)
        except ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, EditValError):
                raise error.cause from None
            raise EditValError(f"a Ray worker failed: {error}") from error
        except ray.exceptions.RayError as error:
            self._replace_dead_worker(worker, queued, error)
            if queued is not None:
                waiting.append(queued)
        else:
            if queued is None:
                worker.free_lanes, worker.started, self._failed_starts = result, True, 0
            else:
                worker.free_lanes += 1
                yield queued.job, result

    def _replace_dead_worker(self, worker: _WorkerState, queued: _QueuedJob | None, error: Exception) -> None:
        if queued is None:
            self._failed_starts += 1
        else:
            queued.deaths += 1
        if (queued and queued.deaths >= _MOST_DEATHS) or self._failed_starts >= _MOST_DEATHS * len(self._workers):
            raise EditValError(
                f"Ray workers keep dying. Is editval installed on every node, with enough memory? "
                f"Finished work is kept.\n{error}"
            ) from error
        if worker in self._workers:
            log.warning("a Ray worker died; its jobs are run again")
            self._workers.remove(worker)
            ray.kill(worker.handle)
            self._start_worker()

    def _start_worker(self) -> None:
        options = {"max_concurrency": 64, "scheduling_strategy": "SPREAD", **self._resources}
        handle = ray.remote(_Actor).options(**options).remote()
        self._workers.append(worker := _WorkerState(handle))
        self._awaited[handle.start.remote(self._make_worker, metadata.version("editval"))] = (worker, None)
