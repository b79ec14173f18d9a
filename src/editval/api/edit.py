"""`editval edit`."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from editval.api.benchmark import StrPath, load_benchmark
from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.table_rows import Columns
from editval.editing.driver import EditResult, EditRun
from editval.editing.folder import check_method_folder
from editval.editing.plan import Sweep
from editval.editing.pool import EditPool, LocalPool
from editval.editors.diffusion import PIPELINES
from editval.editors.spec import EditorSpec, kind_of
from editval.support.errors import InputError
from editval.support.events import Progress, no_progress
from editval.support.names import resolve
from editval.vocabulary.templates import read_wording

MAX_WORKERS = 64


def edit(
    editor: StrPath | Callable[..., Any],
    out: StrPath,
    *,
    edits: StrPath | Benchmark | None = None,
    images: StrPath | None = None,
    columns: Columns | None = None,
    types: Iterable[str] | None = None,
    classes: Iterable[str] | None = None,
    limit: int | None = None,
    settings: Mapping[str, Any] | None = None,
    seeds: Iterable[int] | int = 0,
    templates: StrPath | None = None,
    prepare: str | Callable[..., Any] | None = None,
    pipeline: str | None = None,
    model: str | None = None,
    device: str = "auto",
    timeout: float | None = 1800,
    workers: int | None = None,
    overwrite: bool = False,
    ray: str | None = None,
    progress: Progress = no_progress,
) -> EditResult:
    """Run an editor over the benchmark and write its images to `out`. Repeat the call to resume and to retry failures.

    `editor` is a function, or text as on the command line. A list in `settings` is swept, as are several `seeds`.
    An edit that fails is in the result's `.failed`, with a warning on the "editval" logger. Bad input raises
    `InputError`, and a run that stops early because everything fails raises `EditValError`.
    """
    sweep = Sweep.of(settings, seeds)
    if timeout is not None and not 0 <= timeout < math.inf:
        raise InputError(f"--timeout is a number of seconds, or 0 for no limit, not {timeout}")
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"--workers must be from 1 to {MAX_WORKERS}, not {workers}")
    target = editor if callable(editor) else os.fspath(editor).strip()
    kind = kind_of(target)
    pipeline = pipeline and resolve(pipeline, PIPELINES, "pipeline")
    api_key = os.environ.get("EDITVAL_EDIT_API_KEY") or os.environ.get("OPENAI_API_KEY") if kind == "endpoint" else None
    spec = EditorSpec(kind, target, prepare or None, sweep.settings, timeout or None, pipeline, device, model, api_key)
    _check_options(spec)
    wording = read_wording(None if templates is None else Path(templates))
    folder = Path(out).absolute()
    check_method_folder(folder)
    benchmark = load_benchmark(
        edits, images, columns=columns, types=types, classes=classes, limit=limit, progress=progress
    )

    def make_pool(jobs: int) -> EditPool:
        if ray is not None:
            from editval.editing.ray_workers import RayEditPool

            return RayEditPool(spec, ray, workers or (4 if kind == "endpoint" else len(benchmark)))
        return LocalPool(spec, min(jobs, workers or (4 if kind == "endpoint" else 1)))

    return EditRun(spec, benchmark, sweep, wording, progress).run(folder, make_pool, overwrite=overwrite)


def _check_options(spec: EditorSpec) -> None:
    for option, given, kinds, meant_for in (
        ("--prepare", spec.prepare, ("function", "command"), "a function or a command line"),
        ("--pipeline", spec.pipeline, ("diffusers",), "a diffusers model"),
        ("--device", spec.device != "auto", ("diffusers",), "a diffusers model"),
        ("--model", spec.model, ("endpoint",), "an endpoint"),
    ):
        if given and spec.kind not in kinds:
            raise InputError(f"{option} is only for {meant_for}; other values reach an editor through --set NAME=VALUE")
    if spec.kind == "command" and callable(spec.prepare):
        raise InputError("the preparation step of a command line must be a command line too")
    if spec.model and "model" in spec.settings:
        raise InputError("give the model with --model or with --set model=…, not both")
