"""Figures as text for the terminal."""

from collections.abc import Iterable

from editval.model.summary import Cell, Measure
from editval.stats.notes import percent

_NO_SCORE = {"not_run": "not run", "unsupported": "unsupported", "incomplete": "incomplete!", "complete": "-"}


def decimals(measure: Measure, values: Iterable[float | None]) -> int:
    """Metrics are told apart by small gaps, so they get three digits whatever their size."""
    largest = max((abs(value) for value in values if value is not None), default=1)
    return 2 if measure.kind != "metric" or largest >= 1 else 3 if largest >= 0.1 else 4


def figure_column(measure: Measure, cells: Iterable[Cell | None], *, with_size: bool = False) -> list[str]:
    """Each as `0.50 [0.31, 0.69]`. `with_size` adds the number of edits and the coverage."""
    listed = list(cells)
    digits = decimals(measure, (cell.score for cell in listed if cell))
    return [_figure(cell, digits, with_size) for cell in listed]


def _figure(cell: Cell | None, digits: int, with_size: bool) -> str:
    if cell is None or cell.score is None:
        return "-" if cell is None else _NO_SCORE[cell.state]
    mark = "!" if cell.state == "incomplete" else " "
    interval = "[one photo]" if cell.low is None else f"[{cell.low:.{digits}f}, {cell.high:.{digits}f}]"
    return f"{cell.score:.{digits}f}{mark}{interval}" + f" {cell.n:>3} {percent(cell.coverage):>4}" * with_size


def heading(measure: Measure) -> str:
    return measure.title + " (lower is better)" * (not measure.higher_is_better)


def described(measure: Measure) -> str:
    """The heading of a table of one measure."""
    if measure.kind == "grade" and measure.bounds:
        return f"{heading(measure)}, graded from {measure.bounds[0]:g} to {measure.bounds[1]:g}"
    return "Edits applied" if (measure.kind, measure.name) == ("success", "applied") else heading(measure)


def in_sentence(title: str) -> str:
    """ "Mean of all types" starts with a small letter there, and "DINO similarity" and "ImgEdit score" do not."""
    return title[0].lower() + title[1:] if title.partition(" ")[0][1:].islower() else title
