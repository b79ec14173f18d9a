"""`editval score` and `editval check`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from editval.api.benchmark import StrPath, load_benchmark
from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.methods import Method, Output, scan_methods
from editval.benchmarks.table_rows import Columns
from editval.editors.controls import CONTROLS
from editval.judges.choose import JudgeOptions, choose_judge
from editval.judges.custom import OwnJudge
from editval.metrics.choose import MetricChoices, choose_metrics
from editval.model.edits import Edit
from editval.model.records import Manifest, ScoreRow
from editval.scoring.controls import make_controls
from editval.scoring.manifest import describe_method, describe_photos, make_manifest
from editval.scoring.models import Models
from editval.scoring.panel import Panel
from editval.scoring.run import score_rows
from editval.stats.measures import measure_name
from editval.stats.summary import make_summary
from editval.store.runs import Run, check_run_folder, write_run, writing_run
from editval.support.errors import EditValError, InputError
from editval.support.events import Progress, log, no_progress
from editval.support.names import fold, resolve
from editval.vocabulary.edit_types import EDIT_TYPES
from editval.vocabulary.prompts import worded
from editval.vocabulary.templates import read_wording

_NAMED = 10


def score(
    methods: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    edits: StrPath | Benchmark | None = None,
    images: StrPath | None = None,
    benchmark: str | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
    templates: StrPath | None = None,
    types: Iterable[str] | None = None,
    classes: Iterable[str] | None = None,
    limit: int | None = None,
    protocol: str = "standard",
    controls: bool = False,
    judge: OwnJudge | None = None,
    judge_url: str | None = None,
    judge_model: str | None = None,
    judge_concurrency: int = 4,
    judge_temperature: float | None = None,
    judge_lora: str | None = None,
    judge_precision: str | None = None,
    judge_remote_code: bool = False,
    rubric: StrPath | None = None,
    preservation: bool | None = None,
    metrics: MetricChoices = (),
    rank_by: str | None = None,
    device: str = "auto",
    ray: str | None = None,
    progress: Progress = no_progress,
) -> Run:
    """Judge the outputs in each method folder and write the run to `out`. Repeat the call to resume.

    Args:
        methods: A folder of outputs for each method, or results of `editval.edit`. "NAME=DIR" names one.
        out: The run's folder: new, empty or an earlier run.
        edits: With `images`, `benchmark`, `columns`, `encoding`, `types`, `classes` and `limit`, as for
            `load_benchmark`.
        templates: The wording that the editor was given, for folders that `editval.edit` did not make.
        protocol: With the `judge` options, `rubric`, `preservation` and `device`, as for `Scorer`.
        controls: Whether to add five rows of outputs that do no edit.
        metrics: Names such as "psnr" and "clip_i", and functions of your own.
        rank_by: The measure that ranks, such as "clean". The default is edits applied, or a protocol's last grade.
        ray: The address of a Ray cluster to run the local models on, or "" for this machine.
        progress: Called with a stage's name, the units done and the units in all.

    Returns:
        The `Run`. An output that is missing or unreadable, or that the judge failed on, is a row with that status and
        a warning on the "editval" logger. Bad input raises `InputError`.

    Example:
        >>> run = editval.score(["outputs/ours", "outputs/baseline"], "runs/first", edits="edits.csv")
        >>> run.summary["methods"]["ours"]["overall"]["score"]
    """
    options = JudgeOptions.among(locals())
    panel, models = Panel(*choose_judge(options)), Models(options.device, ray)
    folders = [methods] if isinstance(methods, str | PathLike) else list(methods)
    if not folders and not controls:
        raise InputError("give at least one method folder")
    run_folder = Path(out).absolute()
    earlier = check_run_folder(run_folder)
    listed = load_benchmark(edits, images, benchmark=benchmark, columns=columns, encoding=encoding, fetch_photos=False)
    listed = listed.select(types, classes, limit)
    scanned = scan_methods(folders, listed, read_wording(None if templates is None else Path(templates)))
    if controls and (taken := [method.name for method in scanned if method.name in CONTROLS]):
        raise InputError(f"{taken[0]} is the name of a control; give that method another, as NAME=DIR")
    if scanned:  # a trial made with `editval edit --limit` needs only its own edits and photos
        used = {output.edit.id for method in scanned for output in method.outputs}
        listed = replace(listed, edits=tuple(edit for edit in listed.edits if edit.id in used))
    listed = load_benchmark(listed, progress=progress)
    manifest = make_manifest(
        listed, list(map(describe_method, scanned)), panel.protocol, describe_photos(listed.photos)
    )
    chosen = choose_metrics(metrics, listed, models.device, [grade.name for grade in panel.protocol.grades])
    manifest.metrics = [metric.info for metric in chosen]
    extras = {"mask", "reference"} & set(manifest.protocol.uses).union(*(info.uses for info in manifest.metrics))
    listed.files_of([name for edit in listed.edits for extra in extras if (name := getattr(edit, extra))])
    measure = measure_name(manifest, rank_by)
    _warn_before(scanned, earlier, manifest, run_folder)
    with writing_run(run_folder, manifest):
        if controls:
            digests = {image_id: photo.sha256 for image_id, photo in manifest.benchmark.photos.items()}
            made = make_controls(listed, digests, run_folder / "controls")
            manifest.methods += [describe_method(method, control=True) for method in made]
            scanned += made
        rows = score_rows(panel, scanned, manifest.benchmark.photos, models, progress, chosen, listed.places)
        manifest.device = models.used_device or (earlier.device if earlier else None)
        run = Run(run_folder, manifest, rows)
        write_run(run, make_summary(manifest, rows, rank_by=measure).as_json())
    _warn_after(rows)
    return run


def check(
    class_name: str,
    edit_type: str,
    from_state: str,
    to: str,
    source: StrPath,
    edited: StrPath,
    *,
    protocol: str = "standard",
    device: str = "auto",
) -> ScoreRow:
    """Judge one pair of images. Anything short of a verdict is an exception."""
    edit_type = resolve(edit_type, EDIT_TYPES, "edit type")
    if edit_type == "object_removal" and fold(to) in ("", "none"):
        to = class_name
    if not fold(class_name) or not fold(to):
        raise InputError("the class and the target must not be empty")
    edit = worded(Edit(class_name, edit_type, "photo", to, "" if fold(from_state) == "none" else from_state))
    path = Path(edited).absolute()
    method = Method("check", path.parent, [Output(edit, "", path)])
    options, photos = JudgeOptions(protocol, device=device), describe_photos({edit.image_id: Path(source)})
    (row,) = score_rows(Panel(*choose_judge(options)), [method], photos, Models(options.device), no_progress)
    if row.status == "error":
        raise EditValError(f"the judge failed: {row.reason}")
    if row.status != "scored":
        raise InputError(row.reason if row.status == "unsupported" else f"{edited}: {row.reason}")
    return row


def _warn_before(methods: Sequence[Method], earlier: Manifest | None, manifest: Manifest, folder: Path) -> None:
    for method in methods:
        _warn_each(method.name, method.warnings)
        strays = [
            f"{file} matches no edit" + (f"; is it {likely}?" if likely else "") for file, likely in method.unmatched
        ]
        _warn_each(method.name, strays)
    if earlier is not None and earlier.complete:
        dropped = {method.name for method in earlier.methods if not method.control} - {m.name for m in methods}
        if (
            dropped
            or earlier.protocol.identity != manifest.protocol.identity
            or earlier.benchmark.sha256 != manifest.benchmark.sha256
        ):
            log.warning("%s holds a run of other methods, edits or protocol; this run replaces it when it ends", folder)


def _warn_after(rows: Sequence[ScoreRow]) -> None:
    totals = Counter(row.method for row in rows if row.status != "unsupported")
    for name, count in Counter(row.method for row in rows if row.status == "missing").items():
        log.warning(
            "%s: %d of %d outputs are missing; they count as failures, but a category with no files is not run",
            *(name, count, totals[name]),
        )
    unreadable = [f"{r.method}/{r.file} is unreadable ({r.reason})" for r in rows if r.status == "unreadable"]
    _warn_each("counted as a failure", unreadable)
    errors = [f"{row.method}/{row.file}: {row.reason}" for row in rows if row.status == "error"]
    _warn_each("the judge failed, and the same command tries again", errors)


def _warn_each(heading: str, problems: Sequence[str]) -> None:
    for problem in problems[:_NAMED]:
        log.warning("%s: %s", heading, problem)
    if len(problems) > _NAMED:
        log.warning("%s: and %d more like these", heading, len(problems) - _NAMED)
