"""The human study: create, serve or export, import, and results."""

import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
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

Json = dict[str, Any]

LOCAL_BASE_URL = "http://127.0.0.1:8001"
MAX_RATERS_PER_ITEM = 1000
MAX_CHECKS = 10_000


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
    """Sample `per_type` edits of each type (None for all), the same for every method, into a new study folder."""
    from editval.study.design.create import create_study

    _within("--per-type", per_type, 1)
    _within("--raters", raters, 1, MAX_RATERS_PER_ITEM)
    _within("--checks", checks, 0, MAX_CHECKS)
    if not methods:
        raise InputError("give at least one method folder")
    rule = _rule(files.Rule(), keep_flagged, min_seconds)
    files.check_vacant(Path(study))
    scanned = scan_methods(
        [Path(method) for method in methods], benchmark, read_wording(None if templates is None else Path(templates))
    )
    for method in scanned:
        if Path(study).resolve().is_relative_to(method.folder.resolve()):
            raise InputError(f"{study} is inside the method folder {method.folder}; choose another --study")
        for warning in method.warnings[:10]:
            log.warning(f"{method.name}: {warning}")
        if method.unmatched:
            log.warning(f"{method.name}: {len(method.unmatched)} files match no edit; `editval inspect` lists them")
    design = create_study(
        Path(study),
        benchmark,
        scanned,
        per_type=per_type,
        raters=raters,
        checks=checks,
        seed=seed,
        rule=rule,
        progress=progress,
    )
    ratings = len(design.tasks) * raters
    return {
        "format_version": 1,
        "study": str(study),
        "methods": [method.name for method in scanned],
        "edits": len({item.edit_id for item in design.items}),
        "population": sum(map(len, design.population.values())),
        "seed": seed,
        "items": len(design.shown_items),
        "missing": len(design.items) - len(design.shown_items),
        "checks": len(design.checks),
        "raters_per_item": raters,
        "ratings": ratings,
        "seconds_per_rating": SECONDS_PER_RATING,
        "estimated_seconds": ratings * SECONDS_PER_RATING,
    }


def serve(
    study: StrPath,
    on_ready: Callable[[Json], None],
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    public_url: str | None = None,
    invite: Sequence[str] = (),
    per_rater: int | None = None,
    completion_code: str | None = None,
) -> None:
    """Run the rating site until interrupted. `on_ready` is given its links."""
    from editval.study.site.server import serve_study

    _within("--port", port, 0, 65535)
    _within("--per-rater", per_rater, 1)
    if completion_code is not None and not re.fullmatch(r"[\w-]{1,64}", completion_code):
        raise InputError("--completion-code takes the code alone, as in C1A2B3C4, and not Prolific's whole address")
    if completion_code and per_rater is None:
        log.warning("without --per-rater, a participant gets the completion code only when nothing is left to rate")
    serve_study(
        Path(study),
        host=host,
        port=port,
        public_url=public_url and _web_address("--public-url", public_url),
        invite=[name.strip() for names in invite for name in names.split(",") if name.strip()],
        per_rater=per_rater,
        completion_code=completion_code,
        on_ready=on_ready,
    )


def export(study: StrPath, base_url: str | None = None, *, out: StrPath | None = None, batch_size: int = 500) -> Json:
    """Write the crowd files to `out`, by default `export` in the study. `base_url` is where `out` will be hosted."""
    from editval.study.crowd.export import export_study

    _within("--batch-size", batch_size, 1)
    address = _web_address("--base-url", LOCAL_BASE_URL if base_url is None else base_url)
    design = files.read_showable_design(Path(study))
    target = Path(study) / "export" if out is None else Path(out)
    written = export_study(Path(study), design, target, address, batch_size)
    if base_url is None:
        log.warning(
            f"with no --base-url the addresses start with {LOCAL_BASE_URL}, which works on this machine only, "
            f"while `python -m http.server 8001 --bind 127.0.0.1` runs in {target}"
        )
    return {"format_version": 1, **written}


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
    """The human leaderboard and the raters' quality; with a scored `run`, also agreement and corrected scores."""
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
    if run is not None:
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
    elif kept.exclusion.applied and kept.exclusion.flagged:
        log.warning(
            f"{kept.exclusion.flagged} of {kept.exclusion.raters} raters are flagged and left out; "
            "--keep-flagged counts them"
        )
    return summary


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
