"""Jobs in, images or failures out. The editor lives in a process of its own, which may crash, or in this one."""

import contextlib
import ctypes
import json
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

from editval.editors.caller import ThreadModes
from editval.editors.command import CommandEditor, ending
from editval.editors.diffusion import DiffusersEditor
from editval.editors.function import FunctionEditor
from editval.editors.spec import EditorSpec
from editval.editors.tasks import EditFailedError, Editor, Job, Loaded, Result, Task
from editval.support.errors import EditValError, InputError

#: A preparation step may fine-tune a model, so it gets this many times an edit's time limit.
PREPARE_FACTOR = 10
_START = "import json, sys; sys.path[:] = json.loads(sys.argv.pop()); import editval.editors.worker as w; w.serve()"
_SECONDS_TO_EXIT = 5
_SECONDS_TO_STOP = 1
_ENDED = object()


class Worker:
    """It needs only its spec, so it can run on any machine. The editor is loaded again after a crash or a hang."""

    def __init__(self, spec: EditorSpec) -> None:
        self._spec = spec
        self._modes = ThreadModes() if spec.in_process else None  # here, since `load` may run in another thread
        self._host: InProcess | OwnProcess | None = None
        self._loaded = Loaded({})
        self._closed = False
        self._scratch = tempfile.TemporaryDirectory(prefix="editval-", ignore_cleanup_errors=True)

    def load(self) -> Loaded:
        """Raises `InputError` for an editor that cannot be used as given."""
        if self._closed:
            raise EditValError("the run has ended")
        if self._host is None or not self._host.alive:
            self._host = InProcess(self._spec, self._modes) if self._spec.in_process else OwnProcess(self._spec)
            self._loaded = self._host.load()
        return self._loaded

    def run(self, job: Job) -> Iterator[Result]:
        """A result for every task, each as soon as it is known."""
        needs = [name for name in self.load().prepare_needs if name not in ("image", "input", "state", "seed")]
        groups: dict[str, list[Task]] = defaultdict(list)
        for task in job.tasks:
            groups[repr([task.values.get(name) for name in needs])].append(task)
        for tasks in groups.values():
            with tempfile.TemporaryDirectory(dir=self._scratch.name, ignore_cleanup_errors=True) as state:
                yield from self._run_prepared(job, tasks, Path(state))

    def close(self) -> None:
        self._closed = True
        if self._host is not None:
            self._host.close()
        self._scratch.cleanup()

    def _run_prepared(self, job: Job, tasks: list[Task], state: Path) -> Iterator[Result]:
        timeout = self._spec.timeout
        prepared_in = None
        for position, task in enumerate(tasks):
            self.load()
            host = self._host
            assert host is not None
            started = time.perf_counter()
            preparing = 0.0
            # A function's preparation is lost with its process, while a command's is in `state`.
            lost = self._spec.kind == "function" and prepared_in is not host
            if self._spec.prepare and (lost or not prepared_in):
                try:
                    host.call("prepare", (replace(task, seed=job.seed), state), timeout and timeout * PREPARE_FACTOR)
                except EditFailedError as error:
                    failure = Result(None, f"preparation failed: {error.args[0]}", *error.args[1:])
                    yield from (failure._replace(name=other.name) for other in tasks[position:])
                    return
                prepared_in, preparing = host, time.perf_counter() - started
            try:
                result: Result = host.call("edit", (task, state), timeout)
            except EditFailedError as error:
                result = Result(None, *error.args)
            seconds = time.perf_counter() - started - preparing
            yield result._replace(name=task.name, seconds=seconds, prepare_seconds=preparing)


class _Stopped(BaseException):
    """Raised inside a call that has overrun. It passes through the editor's own `except Exception`."""


class InProcess:
    """A call with a time limit runs in a thread of its own, under the `modes` of the thread that started the run."""

    alive = True

    def __init__(self, spec: EditorSpec, modes: ThreadModes | None = None) -> None:
        self._spec, self._modes = spec, modes
        self._running: threading.Thread | None = None
        self._editor = Editor()

    def load(self) -> Loaded:
        if self._spec.kind == "endpoint":  # the others start sooner without an HTTP client
            from editval.editors.endpoint import EndpointEditor

            self._editor = EndpointEditor(self._spec)
        else:
            kinds = {"function": FunctionEditor, "diffusers": DiffusersEditor, "command": CommandEditor}
            self._editor = kinds[self._spec.kind](self._spec)
        return self._editor.loaded

    def call(self, step: str, arguments: tuple[Any, ...], timeout: float | None) -> Any:
        if timeout is None or self._spec.kind == "endpoint":  # the HTTP client times each attempt, but not the pauses
            return _unwrap(self.attempt(step, arguments))
        replies: queue.Queue[Any] = queue.Queue()

        def work() -> None:
            with contextlib.suppress(_Stopped):
                replies.put(self.attempt(step, arguments))

        self._running = threading.Thread(target=work, daemon=True)
        self._running.start()
        try:
            reply = _next_reply(replies, timeout)
        except BaseException:  # the time limit, or Ctrl-C
            self._stop()
            raise
        self._running = None
        return _unwrap(reply)

    def attempt(self, step: str, arguments: tuple[Any, ...]) -> Any:
        """The step's result, or its failure as a value that pickles."""
        try:
            work = partial(getattr(self._editor, step), *arguments)
            return self._modes.run(work) if self._modes else work()
        except (EditFailedError, KeyboardInterrupt) as error:
            return error
        except BaseException as error:
            return EditFailedError(f"{type(error).__name__}: {error}".removesuffix(": "), traceback.format_exc())

    def close(self) -> None:
        self._stop()
        self._editor.close()

    def _stop(self) -> None:
        """Left running, the call would go on using the caller's GPU and generators.

        It ends at its next line of Python. One that is stuck in native code is left behind until it returns from there.
        """
        thread, self._running = self._running, None
        if thread is not None and thread.ident and thread.is_alive():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident), ctypes.py_object(_Stopped))
            thread.join(_SECONDS_TO_STOP)


class OwnProcess:
    """The process leads a group, so that ending it also ends what it started. It ends too when its parent does."""

    def __init__(self, spec: EditorSpec) -> None:
        command = [sys.executable, "-P", "-c", _START, json.dumps([os.fspath(place) for place in sys.path])]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        assert self._process.stdin is not None
        self._spec, self._requests, self._busy, self.alive = spec, self._process.stdin, False, True
        self._replies: queue.Queue[Any] = queue.Queue()
        threading.Thread(target=_read_into, args=(self._process.stdout, self._replies), daemon=True).start()

    def load(self) -> Loaded:
        try:
            return Loaded(*self._ask(self._spec, None))
        except EditFailedError as error:
            raise EditValError(f"cannot load the editor: {error.args[0]}") from error

    def call(self, step: str, arguments: tuple[Any, ...], timeout: float | None) -> Any:
        return self._ask((step, arguments), timeout)

    def close(self) -> None:
        """An idle editor gets a moment to exit by itself and flush its files."""
        if not self.alive:
            return
        self.alive = False
        if not self._busy:
            self._send(None)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_EXIT)
        _kill_group(self._process.pid)
        self._process.wait()
        with contextlib.suppress(OSError):
            self._requests.close()

    def _ask(self, request: object, timeout: float | None) -> Any:
        self._busy = True
        # From a thread, so that the time limit also covers an editor that has stopped reading.
        threading.Thread(target=self._send, args=(request,), daemon=True).start()
        try:
            reply = _next_reply(self._replies, timeout, self._process)
        except EditFailedError:
            self.close()
            raise
        self._busy = False
        if reply is _ENDED:
            self.close()
            raise EditFailedError(f"the editor crashed: its process {ending(self._process.returncode)}")
        return _unwrap(reply)

    def _send(self, request: object) -> None:
        with contextlib.suppress(OSError, ValueError):  # it has ended, which its reader reports
            _write(self._requests, request)


def serve() -> None:
    """The editor's side. The pipes are moved off stdin and stdout, so what the editor prints goes to stderr."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    requests: queue.Queue[Any] = queue.Queue()

    def listen() -> None:
        with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
            while (request := pickle.load(incoming)) is not None:
                requests.put(request)
            requests.put(None)
            return
        _kill_group(os.getpid())  # the parent is gone

    threading.Thread(target=listen, daemon=True).start()
    host = InProcess(requests.get())
    try:
        _write(outgoing, host.load())
    except EditValError as error:
        _write(outgoing, (InputError if isinstance(error, InputError) else EditValError)(str(error)))
    while (request := requests.get()) is not None:
        _write(outgoing, host.attempt(*request))


def _write(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _read_into(pipe: IO[bytes], replies: "queue.Queue[Any]") -> None:
    with pipe, contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            replies.put(pickle.load(pipe))
    replies.put(_ENDED)


def _next_reply(replies: "queue.Queue[Any]", timeout: float | None, process: Any = None) -> Any:
    """The process is watched as well as its pipe, which a fork of it may hold open after a crash."""
    waited = 0.0
    while timeout is None or waited < timeout:
        step = 1.0 if timeout is None else min(1.0, timeout - waited)
        ended = process is not None and process.poll() is not None
        try:
            return replies.get(timeout=step)
        except queue.Empty:
            if ended:
                return _ENDED
            waited += step
    raise EditFailedError(f"timed out after {timeout:g} s")


def _unwrap(reply: Any) -> Any:
    if isinstance(reply, BaseException):
        raise reply
    return reply


def _kill_group(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
