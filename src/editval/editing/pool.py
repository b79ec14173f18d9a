"""Workers on this machine or on Ray. A pool yields results in any order, and may be closed at any point."""

import queue
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from editval.editors.spec import EditorSpec, source_files
from editval.editors.tasks import Job, Loaded, Result
from editval.editors.worker import Worker


class LocalPool:
    def __init__(self, spec: EditorSpec, workers: int) -> None:
        self._workers = [Worker(spec) for _ in range(workers)]
        self._replies: queue.Queue[tuple[Worker, Any]] = queue.Queue()

    def load(self) -> Loaded:
        # One goes first, so that a model is downloaded once and a mistake is met once.
        loaded = self._workers[0].load()
        for worker in self._workers[1:]:
            self._start(worker, worker.load)
        for _ in self._workers[1:]:
            self._reply()
        return loaded

    def run(self, jobs: Iterator[Job]) -> Iterator[Result]:
        """A worker begins no new edit, which may be paid for, until the caller has stored its last."""
        if len(self._workers) == 1:
            yield from (result for job in jobs for result in self._workers[0].run(job))
            return
        busy = {worker: worker.run(job) for worker, job in zip(self._workers, jobs, strict=False)}
        for worker, results in busy.items():
            self._start(worker, partial(next, results, None))
        while busy:
            worker, result = self._reply()
            if result is not None:
                yield result
            elif job := next(jobs, None):
                busy[worker] = worker.run(job)
            else:
                del busy[worker]
                continue
            self._start(worker, partial(next, busy[worker], None))

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    def _start(self, worker: Worker, step: Callable[[], object]) -> None:
        def work() -> None:
            try:
                self._replies.put((worker, step()))
            except BaseException as error:
                self._replies.put((worker, error))

        threading.Thread(target=work, daemon=True).start()  # so that Ctrl-C waits for no request

    def _reply(self) -> tuple[Worker, Any]:
        worker, reply = self._replies.get()
        if isinstance(reply, BaseException):
            raise reply
        return worker, reply


class RayPool:
    """Each actor holds the same worker as a local run, and the editor's own file travels to it."""

    def __init__(self, spec: EditorSpec, address: str, most_workers: int) -> None:
        from editval.support.ray_pool import ray_pool

        self._spec = spec
        self._stack = ExitStack()
        code = {path: path.read_bytes() for path in source_files(spec)}
        device = "cpu" if spec.kind == "endpoint" else spec.device
        self._pool = self._stack.enter_context(ray_pool(address, partial(_Remote, spec, code), device, most_workers))

    def load(self) -> Loaded:
        ((_, loaded),) = self._pool([None])
        assert isinstance(loaded, Loaded)
        return loaded

    def run(self, jobs: Iterator[Job]) -> Iterator[Result]:
        if not self._spec.prepare:  # with nothing shared between a photo's edits, each is stored as soon as it is made
            jobs = (job._replace(tasks=(task,)) for job in jobs for task in job.tasks)
        for _, results in self._pool(jobs):
            yield from results

    def close(self) -> None:
        self._stack.close()


class _Remote:
    lanes = 1

    def __init__(self, spec: EditorSpec, code: dict[Path, bytes]) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="editval-", ignore_cleanup_errors=True)
        here = Path(spec.folder).is_dir() and all(p.is_file() and p.read_bytes() == data for p, data in code.items())
        self._worker = Worker(spec if here else _moved(spec, code, Path(self._scratch.name)))
        self._worker.load()

    def __call__(self, job: Job | None) -> Loaded | list[Result]:
        return self._worker.load() if job is None else list(self._worker.run(job))

    def close(self) -> None:
        self._worker.close()
        self._scratch.cleanup()


def _moved(spec: EditorSpec, code: dict[Path, bytes], folder: Path) -> EditorSpec:
    """The spec, working from copies in `folder`. A module that is installed on the node is left to be found there."""
    for path, data in code.items():
        inside = path.is_relative_to(spec.folder) and ".." not in path.parts
        copy = folder / (path.relative_to(spec.folder) if inside else Path("elsewhere", path.name))
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(data)
        copy.chmod(0o755)
        both = (spec.target, spec.prepare)
        written = str(path).removeprefix("" if str(path) in " ".join(map(str, both)) else f"{spec.folder}/")
        target, prepare = (t.replace(written, str(copy)) if isinstance(t, str) else t for t in both)
        spec = replace(spec, target=target or "", prepare=prepare)
    return replace(spec, folder=str(folder))
