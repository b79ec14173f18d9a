"""The human study: create, serve or export, import, and results."""

import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit

from editval.api.benchmark import StrPath
from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.methods import scan_methods
from editval.study import folder as files
from editval.study.analysis.overview import (
    SECONDS_PER_RATING,
    check_csv_replaceable,
    progress_of,
    raters_of,
    ratings_csv,
)
from editval.study.database import stored_ratings
from editval.study.ratings import kept_ratings
from editval.support.errors import InputError
from editval.support.events import Progress, log, no_progress
from editval.vocabulary.templates import read_wording

if TYPE_CHECKING:
    from editval.study.design.sample import Sample

Json = dict[str, Any]

LOCAL_BASE_URL = "http://127.0.0.1:8001"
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
    rule = _rule(files.Rule(), keep_flagged, min_seconds)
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
    _within("--width", width, 0.01, 1)
    rule = _rule(files.Rule(), keep_flagged, min_seconds)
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


def serve(
    study: StrPath,
    on_ready: Callable[[Json], None],
    *,
    host: str | None = None,
    port: int | None = None,
    public_url: str | None = None,
    invite: Sequence[str] = (),
    per_rater: int | None = None,
    completion_code: str | None = None,
    forget_options: bool = False,
) -> None:
    """Run the rating site until interrupted. `on_ready` is given its links.

    An option that is left out is as it was last time, unless `forget_options`. At first the site is at 127.0.0.1:8000.
    """
    from editval.study.site.server import serve_study

    _within("--port", port, 0, 65535)
    _within("--per-rater", per_rater, 1)
    if completion_code is not None and not re.fullmatch(r"[\w-]{1,64}", completion_code):
        raise InputError("--completion-code takes the code alone, as in C1A2B3C4, and not Prolific's whole address")
    options = {
        "host": host,
        "port": port,
        "public_url": _web_address("--public-url", public_url) if public_url else None,
        "per_rater": per_rater,
        "completion_code": completion_code,
    }
    serve_study(
        Path(study),
        {name: value for name, value in options.items() if value is not None},
        forget=forget_options,
        invite=[name.strip() for names in invite for name in names.split(",") if name.strip()],
        on_ready=on_ready,
    )


def export(
    study: StrPath,
    base_url: str | None = None,
    *,
    out: StrPath | None = None,
    batch_size: int = 500,
    remaining: bool = False,
) -> Json:
    """Write the crowd files to `out`, by default `export` in the study. `base_url` is where `out` will be hosted.

    With `remaining`, only the items that still need raters. `assignments` in the result says how many, for each batch.
    """
    from editval.study.crowd.export import export_study, remaining_tasks

    _within("--batch-size", batch_size, 1)
    address = _web_address("--base-url", LOCAL_BASE_URL if base_url is None else base_url)
    folder = Path(study)
    design = files.read_showable_design(folder)
    lots = remaining_tasks(design, stored_ratings(folder)) if remaining else {design.raters_per_item or 1: design.tasks}
    target = folder / "export" if out is None else Path(out)
    written = export_study(folder, lots, target, address, batch_size)
    if base_url is None and lots:
        log.warning(
            f"with no --base-url the addresses start with {LOCAL_BASE_URL}, which works on this machine only, "
            f"while `python -m http.server 8001 --bind 127.0.0.1` runs in {target}"
        )
    return {"format_version": 1, **written, "raters_per_item": design.raters_per_item}


def overrule(
    study: StrPath, *, keep: Sequence[str] = (), exclude: Sequence[str] = (), reset: Sequence[str] = ()
) -> Json:
    """Count the raters in `keep` and leave out those in `exclude`, whatever the rule says. `reset` undoes either."""
    from editval.study.overruling import overrule_by_name

    folder = Path(study)
    design = files.read_design(folder)
    decisions = [
        (name, counted) for names, counted in ((keep, True), (exclude, False), (reset, None)) for name in names
    ]
    if not decisions:
        raise InputError("name a rater with --keep, --exclude or --reset; `editval study results --json` lists them")
    overrule_by_name(folder, decisions)
    return {"format_version": 1, "raters": raters_of(design, stored_ratings(folder))}


def import_results(results: Sequence[StrPath], study: StrPath, benchmark: Benchmark | None = None) -> Json:
    """Add results files to a study, or make one from a 2023 study's. Only then is `benchmark` used, if given."""
    from editval.study.crowd import importing

    outcome = importing.import_results([Path(path) for path in results], Path(study), benchmark)
    if outcome.anonymous:
        log.warning(f"{outcome.anonymous} rows name no worker, so raters who fail attention checks cannot be traced")
    return {"format_version": 1, **vars(outcome), "unplaced": [row._asdict() for row in outcome.unplaced]}


def results(
    study: StrPath,
    run: StrPath | None = None,
    *,
    keep_flagged: bool | None = None,
    min_seconds: float | None = None,
    save_rule: bool = False,
    csv: StrPath | None = None,
) -> Json:
    """The human leaderboard and the raters' quality; with a scored `run`, also agreement and corrected scores.

    A study that was made from a run is compared with that one, unless another is given.
    """
    from editval.stats.human import human_summary
    from editval.store import atomic

    folder = Path(study)
    design = files.read_design(folder)
    design.rule = _rule(design.rule, keep_flagged, min_seconds)
    if csv is not None:
        check_csv_replaceable(Path(csv))
    ratings = stored_ratings(folder)
    kept = kept_ratings(design, ratings)
    summary = {"format_version": 1, **human_summary(kept).as_json(), "raters": raters_of(design, ratings)}
    summary["progress"] = None if design.imported else progress_of(design, ratings)
    if run := run or _own_run(folder, design):
        from editval.store.runs import read_run
        from editval.study.analysis.judged import compare_with_run

        summary |= compare_with_run(kept, set().union(*design.population.values()), read_run(Path(run)))
    if save_rule:
        with files.changing(folder):
            files.write_design(folder, files.read_design(folder).model_copy(update={"rule": design.rule}))
    if csv is not None:
        atomic.write_bytes(Path(csv), ratings_csv(design, ratings))
    if not ratings:
        log.warning("nobody has rated anything yet")
    elif left_out := sum(not rater["counted"] and rater["overruled"] is None for rater in summary["raters"]):
        log.warning(
            f"{left_out} of {kept.exclusion.raters} raters are flagged and left out; "
            "--keep-flagged counts them, and `editval study overrule --keep NAME` counts one"
        )
    return summary


def _own_run(study: Path, design: files.Design) -> Path | None:
    run = None if design.run is None else (study / design.run).resolve()
    if run is not None and not run.is_dir():
        log.warning(f"the run that the study was made from is no longer at {run}; give it with --run")
        return None
    return run


def _check_sizes(per_type: int | None, raters: int, checks: int | None) -> None:
    _within("--per-type", per_type, 1)
    _within("--raters", raters, 1, MAX_RATERS_PER_ITEM)
    _within("--checks", checks, 0, MAX_CHECKS)


def _check_outside(study: Path, method: Path) -> None:
    if study.resolve().is_relative_to(method.resolve()):
        raise InputError(f"{study} is inside the method folder {method}; choose another --study")


def _rule(rule: files.Rule, keep_flagged: bool | None, min_seconds: float | None) -> files.Rule:
    _within("--min-seconds", min_seconds, 0, 3600)
    return files.Rule(
        exclude=rule.exclude if keep_flagged is None else not keep_flagged,
        forgive_one_slip=rule.forgive_one_slip,
        min_seconds=rule.min_seconds if min_seconds is None else min_seconds,
    )


def _within(option: str, value: float | None, least: int, most: float = math.inf) -> None:
    if value is not None and not least <= value <= most:
        allowed = f"at least {least}" if most == math.inf else f"from {least} to {most}"
        raise InputError(f"{option} must be {allowed}, not {value}")


def _web_address(option: str, url: str) -> str:
    """Without its last slash, and with nothing in it that could end an HTML attribute."""
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not re.fullmatch(r"[\w.:\[\]-]+", parts.netloc) or set("?#") & set(url):
        raise InputError(f"{option} must be an address like https://example.org/study, with no query, not {url!r}")
    return f"{parts.scheme}://{parts.netloc}{quote(parts.path, safe='/%').rstrip('/')}"
