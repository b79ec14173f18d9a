"""Writing the static report."""

from pathlib import Path

from editval.api.benchmark import StrPath
from editval.api.results import Runs, read_ratings, read_results
from editval.pages.human import Study
from editval.pages.site import write_site
from editval.stats.boards import make_boards, run_name, why_apart
from editval.store.consistency import ratings_problem
from editval.store.runs import Run
from editval.support.errors import InputError
from editval.support.events import Progress, log, no_progress


def report(
    runs: Runs,
    out: StrPath,
    *,
    study: StrPath | None = None,
    title: str = "EditVal results",
    image_size: int = 512,
    progress: Progress = no_progress,
) -> Path:
    """Write a site that opens from disk into the folder `out`, and return the path of its index.html.

    `runs` are run folders, submission files or results of `editval.score`. `study` is a human study's folder.
    `image_size` is the longer side of the gallery's pictures, in pixels.
    """
    if not 32 <= image_size <= 4096:
        raise InputError(f"the image size must be from 32 to 4096 pixels, not {image_size}")
    results = read_results(runs)
    studies = [] if study is None else [Study(Path(study).resolve().name, read_ratings(Path(study)))]
    for result in results if studies else ():
        _warn_if_unrelated(studies[0], result.run)
    studies += [Study(run_name(result), result.ratings) for result in results if result.ratings]
    boards = make_boards(results)
    for board in boards[1:]:
        first, other = boards[0].results[0].run.path, board.results[0].run.path
        log.warning(f"{first} and {other} are ranked apart: they differ in {why_apart(boards[0], board)}")
    return write_site(Path(out), boards, studies, title, image_size, progress)


def _warn_if_unrelated(study: Study, run: Run) -> None:
    """The two leaderboards stand alone, but a reader takes one name in both for the same images."""
    items = [item for method in run.manifest.methods for item in study.by_method.get(method.name, ())]
    if items and (
        problem := ratings_problem(run.manifest, run.rows, study.ratings.model_copy(update={"items": items}))
    ):
        log.warning(f"the study and {run.path} share a method's name, but {problem}")
