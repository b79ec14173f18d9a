"""The human study: create, serve or export, import, and results."""

import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from pydantic import ValidationError

from editval.api.benchmark import StrPath
from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.methods import scan_methods
from editval.model.human import MAX_QUESTIONS, MAX_RATERS_PER_ITEM, HumanSummary, Judged, SideBySide, StudyRatings
from editval.model.pairwise import PairsJudged, PairwiseSummary
from editval.model.records import first_problem
from editval.stats.corrected import ASSUMED_AGREEMENT
from editval.stats.pairwise import POWER, detectable_win_rate
from editval.stats.studies import summary_of
from editval.store import atomic
from editval.store.consistency import check_run
from editval.store.runs import read_run
from editval.study import folder as files
from editval.study import ratings as rating
from editval.study.create import create_study
from editval.study.crowd import importing
from editval.study.crowd.export import export_study, remaining_tasks
from editval.study.database import overrule_by_name, stored_ratings
from editval.study.judged import compare_with_run
from editval.study.sample import Sample, sample_of_folders, sample_of_run
from editval.support.errors import InputError
from editval.support.events import Progress, log, no_progress
from editval.vocabulary.templates import read_wording

__all__ = ["create", "create_from_run", "export", "import_results", "overrule", "results", "serve"]

Json = dict[str, Any]

LOCAL_BASE_URL = "http://127.0.0.1:8001"
MAX_CHECKS = 10_000
#: Of a corrected score's 95% interval, in a study that is made from a run.
USUAL_WIDTH = 0.25
USUAL_PER_TYPE, USUAL_RATERS = 10, 3


class _Plan(NamedTuple):
    """How a sample is to be rated."""

    raters: int
    checks: int | None
    rule: files.Rule
    #: Empty unless the study is pairwise.
    questions: list[SideBySide]
    against: str | None

    def check(self, study: Path, per_type: int | None) -> None:
        _check_range("--per-type", per_type, 1)
        _check_range("--raters", self.raters, 1, MAX_RATERS_PER_ITEM)
        _check_range("--checks", self.checks, 0, MAX_CHECKS)
        files.check_vacant(study)


def create(
    methods: Sequence[StrPath],
    study: StrPath,
    benchmark: Benchmark,
    *,
    per_type: int | None = USUAL_PER_TYPE,
    raters: int = USUAL_RATERS,
    checks: int | None = None,
    seed: int = 0,
    min_seconds: float | None = None,
    keep_flagged: bool = False,
    templates: StrPath | None = None,
    pairwise: bool = False,
    against: str | None = None,
    questions: Sequence[str] = (),
    progress: Progress = no_progress,
) -> Json:
    """Sample `per_type` edits of each category (None for all), the same for every method, into a new study folder.

    With `pairwise`, raters choose between two methods' outputs: of every pair, or of `against` and each other method.
    `questions` replace the one question, each as "TEXT" or "TITLE=TEXT". Either of the two implies `pairwise`.
    """
    if not methods:
        raise InputError("give at least one method folder, or a run with --run")
    rule = _changed_rule(files.Rule(), keep_flagged, min_seconds)
    plan = _Plan(raters, checks, rule, _questions(questions, pairwise or against is not None), against)
    plan.check(Path(study), per_type)
    scanned = scan_methods(methods, benchmark, read_wording(None if templates is None else Path(templates)))
    for method in scanned:
        _check_outside(Path(study), method.folder)
        for warning in method.warnings[:10]:
            log.warning(f"{method.name}: {warning}")
        if method.unmatched:
            log.warning(f"{method.name}: {len(method.unmatched)} files match no edit; `editval inspect` lists them")
    sample = sample_of_folders(benchmark, scanned, per_type, seed, pairwise=bool(plan.questions))
    return _create(Path(study), sample, plan, progress)


def create_from_run(
    run: StrPath,
    study: StrPath,
    *,
    methods: Sequence[str] = (),
    width: float = USUAL_WIDTH,
    per_type: int | None = None,
    raters: int | None = None,
    checks: int | None = None,
    seed: int = 0,
    min_seconds: float | None = None,
    keep_flagged: bool = False,
    pairwise: bool = False,
    against: str | None = None,
    questions: Sequence[str] = (),
    progress: Progress = no_progress,
) -> Json:
    """Make the smallest study whose human-corrected scores should have 95% intervals at most `width` wide.

    `methods` are names in the run, by default all but the controls. `per_type` fixes the sample's size instead.
    `expected_width` in the result has each method's forecast. A pairwise study is drawn as `create` draws it.
    """
    _check_range("--width", width, 0.01, 1)
    asked = _questions(questions, pairwise or against is not None)
    if raters is None:
        raters = USUAL_RATERS if asked else 1
    plan = _Plan(raters, checks, _changed_rule(files.Rule(), keep_flagged, min_seconds), asked, against)
    plan.check(Path(study), per_type)
    scored = read_run(Path(run))
    check_run(scored.manifest, scored.rows, scored.path)
    for method in scored.manifest.methods:
        if method.path:
            _check_outside(Path(study), Path(method.path))
    per_type = per_type or (USUAL_PER_TYPE if asked else None)
    sample, widths = sample_of_run(scored, methods, None if asked else width, per_type, seed)
    sample.design.run = os.path.relpath(scored.path.resolve(), Path(study).resolve())
    made = _create(Path(study), sample, plan, progress)
    if per_type is None and (wider := [name for name, expected in widths.items() if expected > width]):
        log.warning(
            f"the run has too few photos for an interval of {width:g} for {', '.join(wider)}; "
            "rating more of them would narrow it by less than a tenth"
        )
    return made | {
        "run": str(run),
        **({} if asked else {"expected_width": widths, "assumed_agreement": ASSUMED_AGREEMENT}),
    }


def _questions(texts: Sequence[str], pairwise: bool) -> list[SideBySide]:
    _check_range("the number of questions", len(texts), 0, MAX_QUESTIONS)
    questions = [SideBySide()] if pairwise and not texts else []
    for given in texts:
        title, named, text = (part.strip() for part in " ".join(given.split()).partition("="))
        try:
            questions.append(
                SideBySide(
                    title=title if named or len(title) <= 60 else f"{title[:59]}…", text=text if named else title
                )
            )
        except ValidationError as error:
            raise InputError(f"--question {given[:80]!r}: {first_problem(error)}") from error
    if len({question.title for question in questions}) < len(questions):
        raise InputError('two questions have the same title; give each as --question "TITLE=TEXT"')
    return questions


def _create(study: Path, sample: Sample, plan: _Plan, progress: Progress) -> Json:
    design = sample.design
    design.raters_per_item, design.rule, design.questions = plan.raters, plan.rule, plan.questions
    warnings = create_study(study, sample, plan.checks, plan.against, progress)
    for warning in warnings:
        log.warning(warning)
    ratings = len(design.tasks) * plan.raters
    return {
        "format_version": 1,
        "study": str(study),
        "methods": list(sample.outputs),
        "edits": len({item.edit_id for item in design.comparisons or design.items}),
        "population": len(sample.population),
        "seed": design.seed,
        "items": len(design.shown_items),
        "missing": len(design.comparisons or design.items) - len(design.shown_items),
        "checks": len(design.checks),
        "raters_per_item": plan.raters,
        "ratings": ratings,
        "seconds_per_rating": design.kind.seconds,
        "estimated_seconds": ratings * design.kind.seconds,
        "warnings": warnings,
        "kind": design.kind.name,
        **(_planned_pairs(design) if design.questions else {}),
    }


def _planned_pairs(design: files.Design) -> Json:
    """The study can detect what its weakest pair can."""
    photos: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for pair in (task.compared for task in design.comparisons):
        photos[pair.first, pair.second][design.cluster(pair.image_id)] += 1
    rates = [detectable_win_rate(own.values(), design.raters_per_item or 1) for own in photos.values()]
    return {
        "questions": [question.model_dump() for question in design.questions],
        "pairs": [
            {"first": a, "second": b, "edits": own.total(), "photos": len(own)} for (a, b), own in photos.items()
        ],
        "detectable_win_rate": None if None in rates else max(filter(None, rates)),
        "power": POWER,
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

    _check_range("--port", port, 0, 65535)
    _check_range("--per-rater", per_rater, 1)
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
    _check_range("--batch-size", batch_size, 1)
    address = _web_address("--base-url", LOCAL_BASE_URL if base_url is None else base_url)
    folder = Path(study)
    design = files.read_showable_design(folder)
    lots = remaining_tasks(design, stored_ratings(folder)) if remaining else {design.raters_per_item or 1: design.tasks}
    target = folder / "export" if out is None else Path(out)
    written = export_study(folder, design, lots, target, address, batch_size)
    if base_url is None and lots:
        log.warning(
            f"with no --base-url the addresses start with {LOCAL_BASE_URL}, which works on this machine only, "
            f"while `python -m http.server 8001 --bind 127.0.0.1` runs in {target}"
        )
    return {"format_version": 1, **written.model_dump()}


def overrule(
    study: StrPath, *, keep: Sequence[str] = (), exclude: Sequence[str] = (), reset: Sequence[str] = ()
) -> Json:
    """Count the raters in `keep` and leave out those in `exclude`, whatever the rule says. `reset` undoes either."""
    folder = Path(study)
    design = files.read_design(folder)
    decisions = [
        (name, counted) for names, counted in ((keep, True), (exclude, False), (reset, None)) for name in names
    ]
    if not decisions:
        raise InputError("name a rater with --keep, --exclude or --reset; `editval study results --json` lists them")
    overrule_by_name(folder, decisions)
    return {"format_version": 1, "raters": _raters_json(rating.assess_raters(design, stored_ratings(folder)))}


def import_results(
    results: Sequence[StrPath], study: StrPath, benchmark: Benchmark | None = None, *, encoding: str | None = None
) -> Json:
    """Add results files to a study, or make one from a 2023 study's. Only then is `benchmark` used, if given."""
    outcome = importing.import_results([Path(path) for path in results], Path(study), benchmark, encoding)
    if outcome.anonymous:
        log.warning(
            f"{outcome.anonymous} rows name no worker, so careless raters cannot be traced. Rows with no AssignmentId "
            "are known by their file: give each file a name of its own, and import no copy of it"
        )
    return {"format_version": 1, **outcome.model_dump()}


class Results(NamedTuple):
    """What `results` gives, before it becomes JSON."""

    ratings: StudyRatings
    figures: HumanSummary | PairwiseSummary
    raters: list[rating.RaterQuality]
    progress: rating.StudyProgress | None
    judged: Judged | PairsJudged | None

    def as_json(self) -> Json:
        owners = {"raters": _raters_json(self.raters), "progress": self.progress and self.progress.model_dump()}
        return {
            "format_version": 1,
            **self.figures.as_json(),
            **owners,
            **(self.judged.model_dump() if self.judged else {}),
        }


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
    return read_results(Path(study), run, keep_flagged, min_seconds, save_rule, csv).as_json()


def read_results(
    folder: Path,
    run: StrPath | None,
    keep_flagged: bool | None,
    min_seconds: float | None,
    save_rule: bool,
    csv: StrPath | None,
) -> Results:
    design = files.read_design(folder)
    design.rule = _changed_rule(design.rule, keep_flagged, min_seconds)
    if csv is not None:
        rating.check_csv_replaceable(Path(csv))
    ratings, judged = stored_ratings(folder), None
    kept, raters = rating.kept_ratings(design, ratings), rating.assess_raters(design, ratings)
    if run := run or _own_run(folder, design):
        judged = compare_with_run(kept, set().union(*design.population.values()), read_run(Path(run)))
    if save_rule:
        with files.changing(folder):
            files.write_design(folder, files.read_design(folder).model_copy(update={"rule": design.rule}))
    if csv is not None:
        atomic.write_bytes(Path(csv), rating.ratings_csv(design, ratings))
    if not ratings:
        log.warning("nobody has rated anything yet")
    elif left_out := sum(not rater.counted and rater.overruled is None for rater in raters):
        log.warning(
            f"{left_out} of {kept.exclusion.raters} raters are flagged and left out; "
            "--keep-flagged counts them, and `editval study overrule --keep NAME` counts one"
        )
    return Results(
        kept, summary_of(kept), raters, None if design.imported else rating.progress_of(design, ratings), judged
    )


def _raters_json(raters: Sequence[rating.RaterQuality]) -> list[Json]:
    return [{key: value for key, value in rater._asdict().items() if key != "id"} for rater in raters]


def _own_run(study: Path, design: files.Design) -> Path | None:
    run = None if design.run is None else (study / design.run).resolve()
    if run is not None and not run.is_dir():
        log.warning(f"the run that the study was made from is no longer at {run}; give it with --run")
        return None
    return run


def _check_outside(study: Path, method: Path) -> None:
    if study.resolve().is_relative_to(method.resolve()):
        raise InputError(f"{study} is inside the method folder {method}; choose another --study")


def _changed_rule(rule: files.Rule, keep_flagged: bool | None, min_seconds: float | None) -> files.Rule:
    _check_range("--min-seconds", min_seconds, 0, 3600)
    return files.Rule(
        exclude=rule.exclude if keep_flagged is None else not keep_flagged,
        forgive_one_slip=rule.forgive_one_slip,
        min_seconds=rule.min_seconds if min_seconds is None else min_seconds,
    )


def _check_range(option: str, value: float | None, least: float, most: float = math.inf) -> None:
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
