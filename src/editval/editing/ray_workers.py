"""An `EditPool` on Ray. Each actor holds the same worker as a local run, and the editor's own file travels to it."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from editval.editors.spec import EditorSpec, source_files
from editval.editors.tasks import Job, Loaded, Result
from editval.editors.worker import Worker
from editval.support.ray_pool import ray_pool


class RayEditPool:
    def __init__(self, spec: EditorSpec, address: str, most_workers: int) -> None:
        self._spec = spec
        self._stack = ExitStack()
        targets = [target for target in (spec.target, spec.prepare) if isinstance(target, str)]
        paths = [
            path for target in targets if spec.kind in ("function", "command") for path in source_files(spec, target)
        ]
        code = {path: path.read_bytes() for path in paths if path.is_file()}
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
        written = (
            str(path) if str(path) in f"{spec.target} {spec.prepare}" else str(path).removeprefix(f"{spec.folder}/")
        )
        target, prepare = (
            t.replace(written, str(copy)) if isinstance(t, str) else t for t in (spec.target, spec.prepare)
        )
        spec = replace(spec, target=target or "", prepare=prepare)
    return replace(spec, folder=str(folder))
