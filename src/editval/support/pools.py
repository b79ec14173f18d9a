"""Running jobs through a worker, a bounded number at a time."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any, TypeVar

J = TypeVar("J")
R = TypeVar("R")

#: Takes jobs, and yields each with its result as it finishes. It draws a job only when there is room for it.
Pool = Callable[[Iterable[Any]], Iterator[tuple[Any, Any]]]


def on_threads(work: Callable[[J], R], jobs: Iterable[J], lanes: int) -> Iterator[tuple[J, R]]:
    """One job more than there are lanes is kept ready, so that no lane waits while the caller stores a result."""
    waiting = iter(jobs)
    running: dict[Future[R], J] = {}
    executor = ThreadPoolExecutor(lanes)
    try:
        while True:
            for job in islice(waiting, lanes + 1 - len(running)):
                running[executor.submit(work, job)] = job
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
