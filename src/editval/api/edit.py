"""`editval edit`."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from editval.api.benchmark import StrPath, load_benchmark
from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.table_rows import Columns
from editval.editing.driver import EditResult, EditRun
from editval.editing.folder import check_method_folder, holding
from editval.editing.plan import Sweep
from editval.editing.pool import LocalPool, RayPool
from editval.editors.caller import generators_restored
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
    benchmark: str | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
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
    """Run an editor over a list of edits and write its images to `out`. Repeat the call to resume and to retry.

    Images that are already in `out` are kept, whatever weights made them. For each checkpoint, use a new folder or
    `overwrite=True`. A function runs under your `no_grad`, inference mode and autocast, and the global generators of
    `random`, NumPy and torch are left as they were.

    Args:
        editor: A function of the photo and the instruction that returns a Pillow image, an array or a tensor. Or text
            as on the command line: `file.py:name`, a diffusers model, a command line or an endpoint's address.
        out: The method's folder. Its name is the method's name.
        edits: A table of edits, a nested list or a loaded benchmark. The default is EditVal's list.
        images: The folder of source photos.
        benchmark: The name of a published benchmark, such as "gedit".
        columns: A table's own column names, as in `{"instruction": "prompt"}`.
        encoding: The list's text encoding, where it is not Unicode.
        types: Only these categories.
        classes: Only these classes.
        limit: At most this many edits, taken from the categories in turn.
        settings: Values for the editor, by name. A list is swept, and each combination is a variant.
        seeds: The base seed, or several, each of which gives a variant.
        templates: A JSON file with your own wording of the prompts.
        prepare: A function or command line to run once per photo, before its edits.
        pipeline: How to use a diffusers model: "instruct", "sdedit" or "diffedit".
        model: The model to ask an endpoint for.
        device: Where a diffusers model runs.
        timeout: Seconds for one edit. With None and one worker, a function runs in the calling thread.
        workers: Edits at once. The default is 1, and 4 for an endpoint.
        overwrite: Remove the images of an earlier call and make them again.
        ray: The address of a Ray cluster to run on, or "" for Ray's default.
        progress: Called with a stage's name, the units done and the units in all.

    Returns:
        An `EditResult`, which `editval.score` takes as a method's folder. An edit that fails is in its `failed`, with
        a warning on the "editval" logger. There is a warning too when nothing was left to do.

    Raises:
        InputError: For bad input, and for a folder whose images were made in another way.
        EditValError: When the run stops early because every edit fails.

    Example:
        >>> def my_editor(image, instruction):
        ...     return pipe(instruction, image=image).images[0]
        >>> made = editval.edit(my_editor, f"outputs/step-{step}", edits="edits.csv")
        >>> run = editval.score([made], f"runs/step-{step}", edits="edits.csv")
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
    selection: dict[str, Any] = {"types": types, "classes": classes, "limit": limit, "encoding": encoding}
    listed = load_benchmark(edits, images, benchmark=benchmark, columns=columns, progress=progress, **selection)

    def make_pool(spec: EditorSpec, jobs: int) -> LocalPool | RayPool:
        most = workers or (4 if kind == "endpoint" else 1 if ray is None else len(listed))
        return LocalPool(spec, min(jobs, most)) if ray is None else RayPool(spec, ray, most)

    with holding(folder), generators_restored() if spec.in_process else nullcontext():
        return EditRun(spec, listed, sweep, wording, folder, overwrite=overwrite).run(make_pool, progress)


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
