"""Reading what `report`, `compare` and `submit` are given."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from editval.api.benchmark import StrPath
from editval.model.human import StudyRatings
from editval.stats.regrouping import regrouped
from editval.store.consistency import check_run
from editval.store.runs import Run
from editval.store.submissions import Result, read_result
from editval.support.errors import InputError

#: One or more run folders, submission files or results of `editval.score`.
Runs = StrPath | Run | Iterable[StrPath | Run]


def read_results(runs: Runs, by: str | None = None) -> list[Result]:
    """One that is given twice counts once. With `by`, the values of that column of the list are the categories."""
    results: dict[Path, Result] = {}
    for run in [runs] if isinstance(runs, str | PathLike | Run) else runs:
        if isinstance(run, Run):
            check_run(run.manifest, run.rows, run.path)
        result = Result(run) if isinstance(run, Run) else read_result(Path(run))
        _check_official(result.run)
        results.setdefault(result.run.path.resolve(), result)
    if not results:
        raise InputError("give at least one run or submission")
    return list(results.values()) if by is None else regrouped(list(results.values()), by)


def _check_official(run: Run) -> None:
    if run.manifest.benchmark.official:
        from editval.benchmarks.editval.official import CONTENT_SHA256

        if run.manifest.benchmark.sha256 != CONTENT_SHA256:
            raise InputError(f"{run.path} is inconsistent: it claims the official list, and has another list's digest")


def read_ratings(study: Path) -> StudyRatings:
    from editval.study.ratings import read_study_ratings

    return read_study_ratings(study)
