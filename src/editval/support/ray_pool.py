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

_SLICE_CPUS = 4
#: A job that was on this many workers when they died is taken to be the cause.
_MOST_DEATHS = 4
_PATIENCE = 60


@contextmanager
def ray_pool(address: str, make_worker: Callable[[], Any], device: str, jobs: int) -> Iterator[Pool]:
    """An empty `address` is Ray's default: RAY_ADDRESS, a cluster running here, or else a new local one.

    `make_worker` is called once in each actor. The worker is called with jobs, from `worker.lanes` threads at once,
    and closed at the end.
    """
    ours = not ray.is_initialized()
    if ours:
        _check_listening(address or os.environ.get("RAY_ADDRESS", ""))
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            ray.init(address or None, logging_level=logging.ERROR, log_to_driver=False, include_dashboard=False)
        except (ConnectionError, ValueError, RuntimeError) as error:
            raise InputError(f"cannot reach Ray at {address or 'its default address'}: {error}") from error
    crew = _Crew(make_worker)
    try:
        crew.hire(device, jobs)
        yield crew.run
    finally:
        crew.dismiss()
        if ours:
            ray.shutdown()


def _check_listening(address: str) -> None:
    """Ray itself retries a mistyped address for many minutes."""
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
class _Member:
    handle: Any
    #: How many more jobs it can take: none until it has started.
    room: int = 0
    started: bool = False


@dataclass(eq=False)
class _Ticket:
    job: Any
    deaths: int = 0


class _Crew:
    def __init__(self, make_worker: Callable[[], Any]) -> None:
        self._make_worker = make_worker
        self._resources: dict[str, int] = {}
        self._members: list[_Member] = []
        #: What each awaited reference is for. No ticket means that the member is starting.
        self._awaited: dict[Any, tuple[_Member, _Ticket | None]] = {}
        self._failed_starts = 0

    def hire(self, device: str, jobs: int) -> None:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        gpu_nodes = [node for node in nodes if node.get("GPU", 0) >= 1 and device != "cpu"]
        if device.startswith("cuda") and (not gpu_nodes or device != "cuda"):
            raise InputError("with --ray, --device cuda needs GPUs in the cluster, and Ray chooses among them")
        if gpu_nodes:
            cpus = min(_SLICE_CPUS, *(int(node.get("CPU", 0) // node["GPU"]) for node in gpu_nodes))
            self._resources = {"num_gpus": 1, "num_cpus": cpus}
            count = sum(int(node["GPU"]) for node in gpu_nodes)
        else:
            sizes = [int(node["CPU"]) for node in nodes if node.get("CPU", 0) >= 1] or [1]
            self._resources = {"num_cpus": min(_SLICE_CPUS, *sizes)}
            count = sum(size // self._resources["num_cpus"] for size in sizes)
        for _ in range(max(min(count, jobs), 1)):
            self._start_one()
        log.info("Ray: %s on a cluster of %s", counted(len(self._members), "worker"), counted(len(nodes), "node"))

    def dismiss(self) -> None:
        closing = [member.handle.close.remote() for member in self._members if member.started]
        ray.wait(closing, num_returns=len(closing), timeout=10)
        for member in self._members:
            ray.kill(member.handle)

    def run(self, jobs: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
        """Each job's result is yielded once. The jobs of a worker that dies go to the others and its replacement."""
        fresh = map(_Ticket, jobs)
        due: deque[_Ticket] = deque()
        while True:
            while True:
                due.extend(islice(fresh, 0 if due else 1))
                member = max(self._members, key=lambda member: member.room)
                if not due or not member.room:
                    break
                member.room -= 1
                ticket = due.popleft()
                self._awaited[member.handle.work.remote(ticket.job)] = (member, ticket)
            working = any(ticket for _, ticket in self._awaited.values())
            if not due and not working:
                return
            ready, _ = ray.wait(list(self._awaited), timeout=_PATIENCE)
            if not ready and not working:
                log.warning("no Ray worker has started yet; each needs %s to be free", self._resources)
            for reference in ready:
                yield from self._collect(reference, due)

    def _collect(self, reference: Any, due: deque[_Ticket]) -> Iterator[tuple[Any, Any]]:
        member, ticket = self._awaited.pop(reference)
        try:
            result = ray.get(reference)
        except ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, EditValError):
                raise error.cause from None
            raise EditValError(f"a Ray worker failed: {error}") from error
        except ray.exceptions.RayError as error:
            self._replace(member, ticket, error)
            if ticket is not None:
                due.append(ticket)
        else:
            if ticket is None:
                member.room, member.started, self._failed_starts = result, True, 0
            else:
                member.room += 1
                yield ticket.job, result

    def _replace(self, member: _Member, ticket: _Ticket | None, error: Exception) -> None:
        if ticket is None:
            self._failed_starts += 1
        else:
            ticket.deaths += 1
        if (ticket and ticket.deaths >= _MOST_DEATHS) or self._failed_starts >= _MOST_DEATHS * len(self._members):
            raise EditValError(
                f"Ray workers keep dying. Is editval installed on every node, with enough memory? "
                f"Finished work is kept.\n{error}"
            ) from error
        if member in self._members:
            log.warning("a Ray worker died; its jobs are run again")
            self._members.remove(member)
            ray.kill(member.handle)
            self._start_one()

    def _start_one(self) -> None:
        handle = (
            ray.remote(_Actor).options(max_concurrency=64, scheduling_strategy="SPREAD", **self._resources).remote()
        )
        self._members.append(member := _Member(handle))
        self._awaited[handle.start.remote(self._make_worker, metadata.version("editval"))] = (member, None)
