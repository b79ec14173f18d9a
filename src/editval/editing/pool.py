"""Workers on this machine. Another kind of pool, such as one on Ray, needs only to be an `EditPool`."""

import queue
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from editval.editors.spec import EditorSpec
from editval.editors.tasks import Job, Loaded, Result
from editval.editors.worker import Worker


class EditPool(Protocol):
    def load(self) -> Loaded:
        """Load the editor, raising `InputError` if it cannot be used. The output folder is not yet touched."""

    def run(self, jobs: Iterator[Job]) -> Iterator[Result]:
        """Draw jobs as there is room, and yield results in any order. The caller may stop at any point."""

    def close(self) -> None:
        """End the workers, busy or not."""


class LocalPool:
    def __init__(self, spec: EditorSpec, workers: int) -> None:
        self._workers = [Worker(spec) for _ in range(workers)]
        self._closed = threading.Event()

    def load(self) -> Loaded:
        # One goes first, so that a model is downloaded once and a mistake is met once.
        loaded = self._workers[0].load()
        threads = ThreadPoolExecutor(len(self._workers))
        try:
            list(threads.map(Worker.load, self._workers[1:]))
        finally:
            threads.shutdown(wait=False)
        return loaded

    def run(self, jobs: Iterator[Job]) -> Iterator[Result]:
        if len(self._workers) == 1:
            for job in jobs:
                yield from self._workers[0].run(job)
            return
        drawing = threading.Lock()
        replies: queue.Queue[tuple[Result | BaseException | None, threading.Semaphore]] = queue.Queue()

        def work(worker: Worker) -> None:
            go_on = threading.Semaphore(0)
            try:
                while True:
                    with drawing:
                        job = next(jobs, None)
                    if job is None:
                        return replies.put((None, go_on))
                    for result in worker.run(job):
                        replies.put((result, go_on))
                        while not go_on.acquire(timeout=0.2):  # no new edit is paid for until this one is stored
                            if self._closed.is_set():
                                return None
            except BaseException as error:
                replies.put((error, go_on))

        for worker in self._workers:
            threading.Thread(target=work, args=(worker,), daemon=True).start()
        working = len(self._workers)
        while working:
            reply, go_on = replies.get()
            if isinstance(reply, BaseException):
                raise reply
            if reply is None:
                working -= 1
            else:
                yield reply
                go_on.release()

    def close(self) -> None:
        self._closed.set()
        for worker in self._workers:
            worker.close()
