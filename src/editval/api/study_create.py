"""Making a human study, from method folders or from a run."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from editval.api.benchmark import StrPath
from editval.api.study_options import changed_rule, check_range
from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.methods import scan_methods
from editval.study import folder as files
from editval.study.analysis.overview import (
    SECONDS_PER_RATING,
)
from editval.support.errors import InputError
from editval.support.events import Progress, log, no_progress
from editval.vocabulary.templates import read_wording

if TYPE_CHECKING:
    from editval.study.design.sample import Sample

Json = dict[str, Any]

MAX_RATERS_PER_ITEM = 1000
MAX_CHECKS = 10_000
#: Of a corrected score's 95% interval, in a study that is made from a run.
USUAL_WIDTH = 0.25


def create(
    methods: Sequence[StrPath],
    study: StrPath,
    benchmark: Benchmark,
    *,
    per_type: int | None = 10,
    raters: int = 3,
    checks: int | None = None,
    seed: int = 0,
    min_seconds: float | None = None,
    keep_flagged: bool = False,
    templates: StrPath | None = None,
    progress: Progress = no_progress,
) -> Json:
    """Sample `per_type` edits of each category (None for all), the same for every method, into a new study folder."""
    from editval.study.design.sample import sample_of_folders

    _check_sizes(per_type, raters, checks)
    if not methods:
        raise InputError("give at least one method folder, or a run with --run")
    rule = changed_rule(files.Rule(), keep_flagged, min_seconds)
    files.check_vacant(Path(study))
    wording = read_wording(None if templates is None else Path(templates))
    scanned = scan_methods([Path(method) for method in methods], benchmark, wording)
    for method in scanned:
        _check_outside(Path(study), method.folder)
        for warning in method.warnings[:10]:
            log.warning(f"{method.name}: {warning}")
        if method.unmatched:
            log.warning(f"{method.name}: {len(method.unmatched)} files match no edit; `editval inspect` lists them")
    return _create(Path(study), sample_of_folders(benchmark, scanned, per_type, seed), raters, checks, rule, progress)


def create_from_run(
    run: StrPath,
    study: StrPath,
    *,
    methods: Sequence[str] = (),
    width: float = USUAL_WIDTH,
    per_type: int | None = None,
    raters: int = 1,
    checks: int | None = None,
    seed: int = 0,
    min_seconds: float | None = None,
    keep_flagged: bool = False,
    progress: Progress = no_progress,
) -> Json:
    """Make the smallest study whose human-corrected scores should have 95% intervals at most `width` wide.

    `methods` are names in the run, by default all but the controls. `per_type` fixes the sample's size instead.
    `expected_width` in the result has each method's forecast.
    """
    from editval.stats.sample_size import ASSUMED_AGREEMENT
    from editval.store.consistency import check_run
    from editval.store.runs import read_run
    from editval.study.design.from_run import sample_of_run

    _check_sizes(per_type, raters, checks)
    check_range("--width", width, 0.01, 1)
    rule = changed_rule(files.Rule(), keep_flagged, min_seconds)
    files.check_vacant(Path(study))
    scored = read_run(Path(run))
    check_run(scored.manifest, scored.rows, scored.path)
    for method in scored.manifest.methods:
        if method.path:
            _check_outside(Path(study), Path(method.path))
    sample, widths = sample_of_run(scored, methods, width, per_type, seed)
    made = _create(Path(study), sample, raters, checks, rule, progress)
    if per_type is None and (wider := [name for name, expected in widths.items() if expected > width]):
        log.warning(
            f"the run has too few photos for an interval of {width:g} for {', '.join(wider)}; "
            "rating more of them would narrow it by less than a tenth"
        )
    return made | {"run": str(run), "expected_width": widths, "assumed_agreement": ASSUMED_AGREEMENT}


def _create(
    study: Path, sample: "Sample", raters: int, checks: int | None, rule: files.Rule, progress: Progress
) -> Json:
    from editval.study.design.create import create_study

    design, warnings = create_study(study, sample, raters=raters, checks=checks, rule=rule, progress=progress)
    for warning in warnings:
        log.warning(warning)
    ratings = len(design.tasks) * raters
    return {
        "format_version": 1,
        "study": str(study),
        "methods": list(sample.outputs),
        "edits": len({item.edit_id for item in design.items}),
        "population": len(sample.population),
        "seed": sample.seed,
        "items": len(design.shown_items),
        "missing": len(design.items) - len(design.shown_items),
        "checks": len(design.checks),
        "raters_per_item": raters,
        "ratings": ratings,
        "seconds_per_rating": SECONDS_PER_RATING,
        "estimated_seconds": ratings * SECONDS_PER_RATING,
        "warnings": warnings,
    }


def _check_sizes(per_type: int | None, raters: int, checks: int | None) -> None:
    check_range("--per-type", per_type, 1)
    check_range("--raters", raters, 1, MAX_RATERS_PER_ITEM)
    check_range("--checks", checks, 0, MAX_CHECKS)


def _check_outside(study: Path, method: Path) -> None:
    if study.resolve().is_relative_to(method.resolve()):
        raise InputError(f"{study} is inside the method folder {method}; choose another --study")
