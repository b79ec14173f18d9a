"""The chart of success against preservation, in which a sweep is a curve."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from editval.pages.charts import Point, Scatter, scatters, success_measure
from editval.pages.figures.canvas import (
    COLOURS,
    PANEL_INCHES,
    SHAPES,
    Drawn,
    axis_title,
    finish,
    printable,
    save_figure,
    wrap,
)
from editval.pages.groups import SNAPSHOTS_DIFFER, board_snapshots, describe
from editval.pages.table import listed
from editval.stats.boards import Board
from editval.stats.measures import measure_name
from editval.stats.notes import percent
from editval.support.errors import InputError


def write_chart(out: Path, boards: Sequence[Board], x: str | None, y: str | None) -> Drawn:
    """A panel for each set of methods that are ranked together. `x` and `y` name measures."""
    panels: list[Scatter] = []
    notes, refusals = [], []
    for board in boards:
        try:
            axes = _across(board, x), measure_name(board.manifest, y) if y else success_measure(board)
        except InputError as error:
            refusals.append(error)
            notes.append(f"Not shown, for lack of the measure: {listed(entry.name for entry in board.entries)}.")
            continue
        panels += scatters(board, *axes)
        measures = [board.figures.measures[name] for name in axes]
        notes += [describe(measure) for measure in measures if measure.kind == "metric"]
        notes += [group.shared.words for group in board.figures.groups if group.shared]
        notes += [SNAPSHOTS_DIFFER] * (len(board_snapshots(board)) > 1)
    left_out = "; ".join(f"{name} ({why})" for panel in panels for name, why in panel.left_out)
    panels = [panel for panel in panels if panel.points]
    if not panels:
        raise refusals[0] if refusals else InputError(f"no method has both figures: {left_out or 'all are controls'}")
    points = [point for panel in panels for point in panel.points]
    words = [text for panel in panels for text in (panel.title, panel.x.title, panel.y.title, panel.average)]
    save_figure(out, lambda: _draw(panels), [*words, *(point.name for point in points)])

    first = panels[0]
    caption = [f"{first.y.title} against {first.x.title}, with 95% intervals clustered by photo."]
    caption.append(
        f"Data: {first.title}." if len(panels) == 1 else "Each panel's methods are ranked apart from the others'."
    )
    caption += ["A curve joins the settings of one method, labelled with their values."] * any(p.curve for p in points)
    caption += ["Grey crosses are controls, which make no edit."] * any(point.control for point in points)
    if (judged := min(1 if point.y.judged is None else point.y.judged for point in points)) < 1:
        caption.append(f"The judge ruled on {percent(judged)} of the edits or more, and the others are left out.")
    if submitted := dict.fromkeys(point.method for point in points if point.submitted):
        caption.append(f"Results for {listed(submitted)} were submitted by their authors.")
    caption += [f"Not shown: {left_out}."] * bool(left_out)
    return Drawn(out, " ".join([*caption, *dict.fromkeys(notes)]), [point.name for point in points], [])


def _across(board: Board, asked: str | None) -> str:
    """Without preservation, the first metric takes its place."""
    measures = board.figures.measures
    usual = [name for name, measure in measures.items() if name == "preserved" or measure.kind == "metric"]
    if asked is None and not usual:
        raise InputError(
            "these runs measure no preservation and have no metric, so the chart has no second axis. Score with "
            f"--preservation or --metrics, or name one of {', '.join(measures)} with --x"
        )
    return usual[0] if asked is None else measure_name(board.manifest, asked)


def _draw(panels: Sequence[Scatter]) -> Figure:
    width, height = PANEL_INCHES
    figure = Figure(figsize=(width, height * len(panels) + 0.9 * (len(panels) - 1)))
    grid = figure.subplots(len(panels), squeeze=False, gridspec_kw={"hspace": 0.45})
    for axes, panel in zip(grid[:, 0], panels, strict=True):
        _draw_panel(axes, panel)
        if len(panels) > 1:
            axes.set_title("\n".join(wrap(panel.title, width, 2)), loc="left", size="medium")
    return figure


def _draw_panel(axes: Axes, panel: Scatter) -> None:
    """Markers are hollow and of many shapes, so that methods with the same figures do not hide each other."""
    handles, labels = [], []
    editors = list(dict.fromkeys(point.method for point in panel.points if not point.control))
    for method, colour, shape in zip(editors, cycle(COLOURS), cycle(SHAPES), strict=False):
        points = [point for point in panel.points if point.method == method]
        for point in points:
            _draw_point(axes, point, colour, shape)
        curves = [curve for curve in panel.curves if curve[0].method == method and len(curve) > 1]
        for curve in curves:
            axes.plot([p.x.score or 0 for p in curve], [p.y.score or 0 for p in curve], color=colour, linewidth=1.3)
        name = _label_settings(axes, points, colour)
        handles.append(Line2D([], [], color=colour, marker=shape, fillstyle="none", linestyle="-" if curves else ""))
        labels.append(name + " (submitted)" * points[0].submitted)
    if controls := [point for point in panel.points if point.control]:
        for point in controls:
            _draw_point(axes, point, "0.5", "x")
        handles.append(Line2D([], [], color="0.5", marker="x", linestyle=""))
        labels.append("controls")
    axes.set_xlabel(axis_title(panel.x.title, panel.x.higher_is_better))
    axes.set_ylabel(axis_title(panel.y.title, panel.y.higher_is_better, panel.average))
    finish(axes, handles, labels)


def _draw_point(axes: Axes, point: Point, colour: str, shape: str) -> None:
    x, y = point.x.score or 0, point.y.score or 0
    if point.x.low is not None and point.x.high is not None:
        axes.plot([point.x.low, point.x.high], [y, y], color=colour, linewidth=0.7, alpha=0.35)
    if point.y.low is not None and point.y.high is not None:
        axes.plot([x, x], [point.y.low, point.y.high], color=colour, linewidth=0.7, alpha=0.35)
    axes.plot(x, y, color=colour, marker=shape, fillstyle="none", markeredgewidth=1.3, zorder=3)


def _label_settings(axes: Axes, points: Sequence[Point], colour: str) -> str:
    """Writes each setting beside its point, and returns the legend's words. One swept name goes into those."""
    if len(points) == 1:
        return points[0].name
    names = {point.setting.rpartition("=")[0] for point in points}
    swept = names.pop() if len(names) == 1 else ""
    by_place: dict[tuple[float, float], list[str]] = {}
    for point in points:
        value = point.setting.removeprefix(f"{swept}=") or "mean"
        by_place.setdefault((point.x.score or 0, point.y.score or 0), []).append(printable(value))
    for place, values in by_place.items():
        axes.annotate(", ".join(values), place, (4, 4), textcoords="offset points", color=colour, size="small")
    return points[0].method + f" ({swept})" * bool(swept)
