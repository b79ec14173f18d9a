"""Drawing a paper's figures."""

from collections.abc import Iterable
from pathlib import Path

from editval.api.benchmark import StrPath
from editval.api.results import Runs, read_ratings, read_results
from editval.model.pairwise import PairwiseSummary
from editval.pages.figures.bars import write_bars
from editval.pages.figures.canvas import Drawn, check_figure_path
from editval.pages.figures.chart import write_chart
from editval.pages.figures.choice import MAX_ROWS, OUTCOMES, RowChoice
from editval.pages.figures.curve import write_curve
from editval.pages.figures.grid import write_grid
from editval.stats.boards import Board, arranged, make_boards
from editval.stats.studies import summary_of
from editval.support.errors import InputError
from editval.support.names import fold, resolve

DEFAULT_ROWS = 5


def figure(
    runs: Runs | None,
    out: StrPath,
    *,
    ids: Iterable[str] | None = None,
    rows: int | None = None,
    seed: int = 0,
    disagree: bool = False,
    head_to_head: str | None = None,
    verdicts: bool = False,
    chart: bool = False,
    curve: bool = False,
    study: StrPath | None = None,
    x: str | None = None,
    y: str | None = None,
    methods: Iterable[str] | None = None,
    rank_by: str | None = None,
    by: str | None = None,
) -> Drawn:
    """Draw a grid of instructions, source photos and outputs, or a chart.

    Args:
        runs: Run folders, submission files or results of `editval.score`.
        out: A .pdf, .png or .svg file. Only an earlier figure is replaced.
        ids: The grid's edits, from the top. The default is a random sample.
        rows: The size of the sample. The default is 5.
        seed: Which sample.
        disagree: Take the edits on which the methods differ most in the measure that ranks.
        head_to_head: Take the edits that the first of two `methods` "won", "lost" or "tied", or where "both-fail".
        verdicts: Put the judge's verdict under each output.
        chart: Draw success against preservation instead. A sweep is a curve in it.
        curve: Draw a measure against a number in the methods' names or settings, such as a checkpoint's step.
        study: Draw the wins, ties and losses of this pairwise study. `runs` may then be None.
        x: The chart's horizontal measure (the default is `preserved`, else the first metric), or the curve's number.
        y: The vertical measure. The default is the success or the grade that ranks.
        methods: Only these, in this order. `"ours@strength=0.5"` is one setting of a sweep.
        rank_by: The measure that puts the methods in order.
        by: A column of the list, whose values take the place of the categories.

    Returns:
        The file's `path`, a `caption` that says how the rows were chosen, and the `methods` and `edits` shown.

    Example:
        >>> print(editval.figure(["runs/ours", "runs/baseline"], "grid.pdf", disagree=True).caption)
    """
    asked, named = ([given] if isinstance(given, str) else list(map(str, given or ())) for given in (ids, methods))
    kinds = {"--chart": chart, "--curve": curve, "--study": study}
    for_rows = {"--id": asked, "--disagree": disagree, "--head-to-head": head_to_head}
    if len(given := [flag for flag, value in (kinds | for_rows).items() if value]) > 1:
        raise InputError(f"{given[0]} does not go with {given[1]}")
    if any(kinds.values()) and (rows is not None or verdicts):
        raise InputError(f"--rows and --verdicts are for the grid, so they do not go with {given[0]}")
    if study and (by or rank_by):
        raise InputError("--by and --rank-by are for runs, so they do not go with --study")
    if (x or y) and not (chart or curve):
        raise InputError("--x and --y are a chart's axes; add --chart or --curve")
    if asked and rows is not None:
        raise InputError("--id names the rows, so it does not go with --rows")
    if head_to_head and len(named) != 2:
        raise InputError("--head-to-head needs two methods, as in --method ours --method theirs")
    if rows is not None and not 1 <= rows <= MAX_ROWS:
        raise InputError(f"--rows must be from 1 to {MAX_ROWS}, not {rows}")
    check_figure_path(Path(out))
    if study is not None:
        if not isinstance(summary := summary_of(read_ratings(Path(study))), PairwiseSummary):
            raise InputError(f"{study} is no pairwise study, so it has no wins to draw; `editval report` shows it")
        return write_bars(Path(out), summary, named)
    boards = arranged(make_boards(read_results(runs or (), by)), methods=named, rank_by=rank_by)
    if chart or curve:
        return (write_chart if chart else write_curve)(Path(out), boards, x, y)
    outcome = head_to_head and resolve(head_to_head, OUTCOMES, "outcome")
    choice = RowChoice(asked, rows or DEFAULT_ROWS, seed, disagree, outcome, by)
    return write_grid(Path(out), boards, choice, controls=_controls_among(named, boards), verdicts=verdicts)


def _controls_among(named: list[str], boards: list[Board]) -> set[str]:
    wanted = set(map(fold, named))
    return {e.name for board in boards for e in board.entries if e.method.control and fold(e.name) in wanted}
