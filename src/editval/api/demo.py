"""`editval demo`."""

from pathlib import Path
from typing import NamedTuple

from editval.api.benchmark import StrPath, load_benchmark
from editval.api.edit import edit
from editval.api.report import report
from editval.api.score import score
from editval.benchmarks.benchmark import Benchmark
from editval.editors import demo as sample
from editval.store import atomic
from editval.store.guards import check_ownership
from editval.store.runs import Run
from editval.support.errors import EditValError
from editval.support.events import Progress, no_progress

_MARKER = "editval-demo.json"
_EDITORS = ("cut_and_paste", "do_nothing")


class Demo(NamedTuple):
    run: Run
    page: Path


def demo(out: StrPath, *, device: str = "auto", progress: Progress = no_progress) -> Demo:
    """Edit, score and report on a small benchmark of our own, all inside `out`."""
    folder = Path(out).absolute()
    benchmark = load_benchmark(*write_sample(folder))
    methods = [_edit_with(name, benchmark, folder / "methods", progress) for name in _EDITORS]
    run = score(methods, folder / "run", edits=benchmark, device=device, progress=progress)
    return Demo(run, report([run], folder / "report", progress=progress))


def write_sample(folder: Path) -> tuple[Path, Path]:
    """The demo's edit list and its folder of photos."""
    check_ownership(folder, _MARKER, "editval-demo", "a demo")
    atomic.write_json(folder / _MARKER, {"format": "editval-demo", "format_version": 1})
    atomic.write_json(folder / "edits.json", sample.edit_list())
    for image_id, name in sample.PHOTOS.items():
        atomic.write_bytes(folder / "images" / (image_id + Path(name).suffix), sample.photo_bytes(image_id))
    return folder / "edits.json", folder / "images"


def _edit_with(function: str, benchmark: Benchmark, methods: Path, progress: Progress) -> Path:
    name = function.replace("_", "-")

    def named(stage: str, done: int, total: int) -> None:
        progress(f"{stage} with {name}", done, total)

    made = edit(f"{sample.__name__}:{function}", methods / name, edits=benchmark, overwrite=True, progress=named)
    if made.failed:
        raise EditValError(f"the demo's editor {name} failed: {next(iter(made.failed.values()))}")
    return made.path
