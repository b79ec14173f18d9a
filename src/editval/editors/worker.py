"""Jobs in, encoded images or failures out. A worker needs its spec and nothing else, so it can run on any machine."""

import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from editval.editors.caller import ThreadModes
from editval.editors.hosts import InProcess, OwnProcess
from editval.editors.spec import EditorSpec
from editval.editors.tasks import EditFailedError, Job, Loaded, Made, Result, Task
from editval.support.errors import EditValError

#: A preparation step may fine-tune a model, so it gets this many times an edit's time limit.
PREPARE_FACTOR = 10


class Worker:
    """The editor is loaded once, and again after a crash or a hang."""

    def __init__(self, spec: EditorSpec) -> None:
        self._spec = spec
        self._modes = ThreadModes() if spec.in_process else None  # here, since `load` may run in another thread
        self._host: InProcess | OwnProcess | None = None
        self._loaded = Loaded({})
        self._loads = 0
        self._closed = False
        self._scratch = tempfile.TemporaryDirectory(prefix="editval-", ignore_cleanup_errors=True)

    def load(self) -> Loaded:
        """Raises `InputError` for an editor that cannot be used as given."""
        if self._closed:
            raise EditValError("the run has ended")
        if self._host is None or not self._host.alive:
            self._host = InProcess(self._spec, self._modes) if self._spec.in_process else OwnProcess(self._spec)
            self._loaded = self._host.load()
            self._loads += 1
        return self._loaded

    def run(self, job: Job) -> Iterator[Result]:
        """A result for every task, each as soon as it is known."""
        needs = [name for name in self.load().prepare_needs if name not in ("image", "input", "state", "seed")]
        groups: dict[str, list[Task]] = defaultdict(list)
        for task in job.tasks:
            groups[repr([task.values.get(name) for name in needs])].append(task)
        for tasks in groups.values():
            state = Path(tempfile.mkdtemp(dir=self._scratch.name))
            try:
                yield from self._run_prepared(job, tasks, state)
            finally:
                shutil.rmtree(state, ignore_errors=True)

    def close(self) -> None:
        self._closed = True
        if self._host is not None:
            self._host.close()
        self._scratch.cleanup()

    def _run_prepared(self, job: Job, tasks: list[Task], state: Path) -> Iterator[Result]:
        timeout = self._spec.timeout
        prepared_in = 0
        for position, task in enumerate(tasks):
            self.load()
            assert self._host is not None
            started = time.perf_counter()
            preparing = 0.0
            # A function's preparation is lost with its process, while a command's is in `state`.
            if self._spec.prepare and (
                not prepared_in or (self._spec.kind == "function" and prepared_in < self._loads)
            ):
                try:
                    arguments = (job.photo, replace(task, seed=job.seed), state)
                    self._host.call("prepare", arguments, timeout and timeout * PREPARE_FACTOR)
                except EditFailedError as error:
                    for lost in tasks[position:]:
                        yield Result(lost.name, None, error=f"preparation failed: {error.cause}", detail=error.detail)
                    return
                prepared_in, preparing = self._loads, time.perf_counter() - started
            try:
                made: Made = self._host.call("edit", (job.photo, task, state), timeout)
                result = Result(task.name, made.png, seeded=made.seeded)
            except EditFailedError as error:
                result = Result(task.name, None, error=error.cause, detail=error.detail, ends_run=error.ends_run)
            yield result._replace(seconds=time.perf_counter() - started - preparing, prepare_seconds=preparing)
