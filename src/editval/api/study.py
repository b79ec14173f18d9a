"""The human study: create, serve or export, import, and results."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from editval.api.benchmark import StrPath
from editval.api.study_create import create, create_from_run
from editval.api.study_options import changed_rule, check_range, web_address
from editval.benchmarks.benchmark import Benchmark
from editval.study import folder as files
from editval.study.analysis.overview import (
    check_csv_replaceable,
    progress_of,
    raters_of,
    ratings_csv,
)
from editval.study.database import stored_ratings
from editval.study.ratings import kept_ratings
from editval.support.errors import InputError
from editval.support.events import log

__all__ = ["create", "create_from_run", "export", "import_results", "overrule", "results", "serve"]

Json = dict[str, Any]

LOCAL_BASE_URL = "http://127.0.0.1:8001"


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

    check_range("--port", port, 0, 65535)
    check_range("--per-rater", per_rater, 1)
    if completion_code is not None and not re.fullmatch(r"[\w-]{1,64}", completion_code):
        raise InputError("--completion-code takes the code alone, as in C1A2B3C4, and not Prolific's whole address")
    options = {
        "host": host,
        "port": port,
        "public_url": web_address("--public-url", public_url) if public_url else None,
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

    check_range("--batch-size", batch_size, 1)
    address = web_address("--base-url", LOCAL_BASE_URL if base_url is None else base_url)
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
    design.rule = changed_rule(design.rule, keep_flagged, min_seconds)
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
