"""Drawing a paper's figures."""

from collections.abc import Iterable
from pathlib import Path

from editval.api.benchmark import StrPath
from editval.api.results import Runs, read_results
from editval.pages.figures.canvas import Drawn, check_figure_path
from editval.pages.figures.chart import write_chart
from editval.pages.figures.choice import MAX_ROWS, RowChoice
from editval.pages.figures.grid import write_grid
from editval.stats.boards import Board, arranged, make_boards
from editval.support.errors import InputError
from editval.support.names import fold

DEFAULT_ROWS = 5


def figure(
    runs: Runs,
    out: StrPath,
    *,
    ids: Iterable[str] | None = None,
    rows: int | None = None,
    seed: int = 0,
    disagree: bool = False,
    verdicts: bool = False,
    chart: bool = False,
    x: str | None = None,
    y: str | None = None,
    methods: Iterable[str] | None = None,
    rank_by: str | None = None,
) -> Drawn:
    """Draw a grid of instructions, source photos and outputs, or the chart of success against preservation.

    Args:
        runs: Run folders, submission files or results of `editval.score`.
        out: A .pdf, .png or .svg file. Only an earlier figure is replaced.
        ids: The grid's edits, from the top. The default is a random sample.
        rows: The size of the sample. The default is 5.
        seed: Which sample.
        disagree: Take the edits on which the methods differ most in the measure that ranks.
        verdicts: Put the judge's verdict under each output.
        chart: Draw the chart instead of the grid. A sweep is a curve in it.
        x: The chart's horizontal measure. The default is `preserved`, else the first metric.
        y: The chart's vertical measure. The default is the success or the grade that ranks.
        methods: Only these. `"ours@strength=0.5"` is one setting of a sweep.
        rank_by: The measure that puts the methods in order.

    Returns:
        The file's `path`, a `caption` that says how the rows were chosen, and the `methods` and `edits` shown.

    Example:
        >>> print(editval.figure(["runs/ours", "runs/baseline"], "grid.pdf", disagree=True).caption)
    """
    asked, named = ([given] if isinstance(given, str) else list(map(str, given or ())) for given in (ids, methods))
    if chart and (asked or rows is not None or disagree or verdicts):
        raise InputError("--id, --rows, --disagree and --verdicts are for the grid, so they do not go with --chart")
    if (x or y) and not chart:
        raise InputError("--x and --y are the chart's axes; add --chart")
    if asked and (rows is not None or disagree):
        raise InputError("--id names the rows, so it does not go with --rows or --disagree")
    if rows is not None and not 1 <= rows <= MAX_ROWS:
        raise InputError(f"--rows must be from 1 to {MAX_ROWS}, not {rows}")
    check_figure_path(Path(out))
    boards = arranged(make_boards(read_results(runs)), methods=named, rank_by=rank_by)
    if chart:
        return write_chart(Path(out), boards, x, y)
    choice = RowChoice(asked, rows or DEFAULT_ROWS, seed, disagree)
    return write_grid(Path(out), boards, choice, controls=_controls_among(named, boards), verdicts=verdicts)


def _controls_among(named: list[str], boards: list[Board]) -> set[str]:
    wanted = set(map(fold, named))
    return {e.name for board in boards for e in board.entries if e.method.control and fold(e.name) in wanted}
