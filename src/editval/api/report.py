"""Writing the static report."""

from collections.abc import Iterable
from pathlib import Path

from editval.api.benchmark import StrPath
from editval.api.results import Runs, read_ratings, read_results
from editval.pages.site import write_site
from editval.stats.boards import arranged, make_boards, why_apart
from editval.stats.studies import Study, studies_of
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
    methods: Iterable[str] | None = None,
    each_setting: bool = False,
    rank_by: str | None = None,
    by: str | None = None,
    progress: Progress = no_progress,
) -> Path:
    """Write leaderboards, charts, a gallery and tables for a paper, as a site that opens from disk.

    Args:
        runs: Run folders, submission files or results of `editval.score`.
        out: A new folder or an earlier report.
        study: A human study's folder.
        title: The page's heading.
        image_size: The longer side of the gallery's pictures, in pixels.
        methods: Only these. `"ours@strength=0.5"` is one setting of a sweep, and `"ours@*"` each of them.
        each_setting: Let every setting of every sweep stand as a method.
        rank_by: `applied`, `clean`, a preservation measure, a grade or a metric. The default is the protocol's last
            grade, else `applied`.
        by: A column of the list of edits, whose values take the place of its categories.

    Returns:
        The path of the site's index.html.

    Example:
        >>> editval.report(["runs/ours", "theirs.json"], "site", rank_by="clean")
    """
    if not 32 <= image_size <= 4096:
        raise InputError(f"the image size must be from 32 to 4096 pixels, not {image_size}")
    results = read_results(runs, by)
    own = None
    if study is not None:
        ratings = read_ratings(Path(study))  # first, since it names what is wrong with the path
        own = Study(Path(study).resolve().name, ratings)
        for result in results:
            _warn_if_unrelated(own, result.run)
    whole = make_boards(results)
    boards = arranged(whole, methods=methods, each_setting=each_setting, rank_by=rank_by)
    for board in boards[1:]:
        first, other = boards[0].results[0].run.path, board.results[0].run.path
        log.warning(f"{first} and {other} are ranked apart: they differ in {why_apart(boards[0], board)}")
    for note in dict.fromkeys(note for board in boards for note in board.figures.notes):
        log.warning(note)
    return write_site(Path(out), boards, studies_of(whole, own, boards), title, image_size, progress)


def _warn_if_unrelated(study: Study, run: Run) -> None:
    """The page gives the two other names, but the user probably meant them to be the same images."""
    items = [item for method in run.manifest.methods for item in study.by_method.get(method.name, ())]
    if items and (
        problem := ratings_problem(run.manifest, run.rows, study.ratings.model_copy(update={"items": items}))
    ):
        log.warning(f"the study and {run.path} share a method's name, but {problem}")
