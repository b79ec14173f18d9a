"""A measure against a number in the methods' names or settings, such as the step of a checkpoint."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from editval.model.summary import Cell
from editval.model.variants import SEED, setting_text
from editval.pages.charts import is_sweep, success_measure
from editval.pages.figures.canvas import (
    COLOURS,
    PANEL_INCHES,
    SHAPES,
    Drawn,
    axis_title,
    finish,
    printable,
    save_figure,
)
from editval.pages.table import listed
from editval.stats.boards import Board, Entry, arranged, why_apart
from editval.stats.measures import measure_name
from editval.stats.settings import EACH
from editval.support.errors import InputError
from editval.support.names import fold
from editval.support.redact import redact_text

#: `10k` and `1e-4` are numbers too. A word names the number that it touches, or if it is one of these, precedes.
_NUMBER = re.compile(
    r"(?P<word>(?:steps?|epochs?|iter(?:ation)?s?|checkpoint|ckpt)[ _-]|[a-z]+=?)?"
    r"(?P<number>(?:(?<==)-)?\d{1,15}(?:\.\d+)?(?:e-?\d{1,2}(?!\d))?)(?P<thousands>k(?![a-z]))?",
    re.IGNORECASE,
)
#: The key of a number that no word names, as in `ours_10k`.
_UNNAMED = "number"
#: Numbers that span more than this ratio get a logarithmic axis.
_LOG_RATIO = 50
_MOST_TICKS = 5


class _Place(NamedTuple):
    """One way to put a method on a curve."""

    key: str
    curve: str
    value: float
    #: A setting that one `editval edit` did not sweep. It is used only if asked for, or if nothing else varies.
    fixed: bool = False


_Points = list[tuple[float, Cell]]


def write_curve(out: Path, boards: Sequence[Board], x: str | None, y: str | None) -> Drawn:
    """`x` names the number, and `y` a measure. A method without the number is a level line."""
    if len(boards) > 1:
        raise InputError(f"a curve needs runs that are ranked together, and these differ in {why_apart(*boards[:2])}")
    asked = [f"{entry.name}@{EACH}" if is_sweep(entry) else entry.name for entry in boards[0].entries]
    (board,) = arranged(boards, methods=asked, rank_by=boards[0].rank_by)
    board = replace(board, entries=_seeds_joined([entry for entry in board.entries if not entry.method.control]))
    figures = board.figures
    if len(figures.groups) > 1:
        raise InputError("a curve needs methods that were scored on the same categories; choose them with --method")
    measure = figures.measures[measure_name(board.manifest, y) if y else success_measure(board)]
    key, places = _placed(board.entries, x)
    curves: dict[str, _Points] = defaultdict(list)
    levels: dict[str, Cell] = {}
    left_out = []
    for entry in board.entries:
        if (cell := figures.figure(entry.name, measure.name)) is None or cell.comparable is None:
            left_out.append(entry.name)
        elif place := places.get(entry.name):
            # A lone point goes by its method's name, and so does one whose place on a curve is taken.
            mates = [other.value for other in places.values() if other.curve == place.curve]
            is_joined = len(mates) > 1 and mates.count(place.value) == 1
            curves[place.curve if is_joined else entry.name].append((place.value, cell))
        else:
            levels[entry.name] = cell
    if not curves:
        raise InputError(f"no method with a {key} has a complete figure for “{measure.title}”")
    group = figures.groups[0]
    average = group.headline.title if len(group.categories) > 1 and measure.kind != "preservation" else ""
    titles = (
        "Number in the name" if key == _UNNAMED else key,
        axis_title(measure.title, measure.higher_is_better, average),
    )
    save_figure(out, lambda: _draw(curves, levels, *titles), [*curves, *levels, *titles])

    number = "the number in each method's name" if key == _UNNAMED else f"“{key}”"
    caption = [f"“{measure.title}” against {number}. Bands are 95% intervals clustered by photo."]
    caption += ["Seeds are averaged."] * any(len(entry.variants) > 1 for entry in board.entries)
    caption += [f"Dashed lines are methods without that number: {listed(levels)}."] if levels else []
    caption += [group.shared.words] if group.shared else []
    caption += [f"Not shown, for lack of a complete figure: {listed(left_out)}."] if left_out else []
    return Drawn(out, " ".join(caption), [e.name for e in board.entries if e.name not in left_out], [])


def _seeds_joined(entries: Sequence[Entry]) -> list[Entry]:
    """Methods whose names differ only in a seed, as `step500_seed0` and `step500_seed1` do, become one."""
    alike: dict[tuple[str, str | None], list[Entry]] = defaultdict(list)
    for entry in entries:
        alike[SEED.sub("", entry.sweep or entry.name).strip(" _-") or "method", entry.setting].append(entry)
    joined = []
    for (name, setting), (first, *others) in alike.items():
        if others:
            owned = [(entry, own) for entry in (first, *others) for own in entry.variants.items()]
            names = {(entry.name, variant): f"seed={n}" for n, (entry, (variant, _)) in enumerate(owned)}
            variants = {f"seed={n}": settings | {"seed": n} for n, (_, (_, settings)) in enumerate(owned)}
            rows = [
                r.model_copy(update={"variant": names[e.name, r.variant]}) for e in (first, *others) for r in e.rows
            ]
            method = first.method.model_copy(update={"variants": variants})
            first = replace(first, name=f"{name}@{setting}" if setting else name, sweep=name, method=method, rows=rows)
        joined.append(first)
    return joined


def _placed(entries: Sequence[Entry], asked: str | None) -> tuple[str, dict[str, _Place]]:
    """The number that is asked for, or else the one with the longest curve. Also each method's place along it."""
    options = {entry.name: list(_places(entry)) for entry in entries}
    values: dict[tuple[str, str, bool], set[float]] = defaultdict(set)
    for place in (place for own in options.values() for place in own):
        values[place.key, place.curve, place.fixed].add(place.value)

    def merit(place: _Place) -> tuple[bool, bool, int]:
        length = len(values[place.key, place.curve, place.fixed])
        return length > 1, not place.fixed, length

    varying = [place for own in options.values() for place in own if merit(place)[0]]
    if not varying:
        raise InputError(
            "no number in these methods' names or settings varies; name them as in step500=DIR step1000=DIR"
        )
    best = max(map(merit, varying))
    keys = {place.key for place in varying if (fold(place.key) == fold(asked) if asked else merit(place) == best)}
    if len(keys) != 1:
        raise InputError(f"name the curve's number with --x: {' or '.join(sorted({place.key for place in varying}))}")
    key = keys.pop()
    # A lone number that no word names, as in `flux-2`, is part of a name.
    on_axis = {
        name: [p for p in own if p.key == key and (key != _UNNAMED or p in varying)] for name, own in options.items()
    }
    return key, {name: max(own, key=merit) for name, own in on_axis.items() if own}


def _places(entry: Entry) -> Iterator[_Place]:
    swept = {name: value for name, value in entry.setting_values.items() if name != "seed"}
    parts = {name: f"{name}={setting_text(value)}".removeprefix("=") for name, value in swept.items()}
    texts: dict[str | None, str] = {None: entry.sweep or entry.name}
    texts.update(parts.items())
    for name, text in texts.items():
        others = [part for other, part in texts.items() if other != name]
        if name and type(swept[name]) in (int, float):
            yield _Place(name, " ".join(others), swept[name])
            continue
        for match in _NUMBER.finditer(text):
            word = (match["word"] or _UNNAMED).strip(" _-=").lower()
            rest = (text[: match.start()].rstrip(" _-=") + text[match.end() :]).replace("()", "").strip(" _-")
            curve = " ".join(filter(None, [*others, rest] if name is not None else [rest, *others]))
            yield _Place(word, curve or word, float(match["number"]) * (1000 if match["thousands"] else 1))
    generation = entry.method.generation or {}
    for name, value in generation["settings"].items() if isinstance(generation.get("settings"), dict) else ():
        if type(value) in (int, float):
            yield _Place(
                name, " ".join([redact_text(str(generation.get("editor"))), *parts.values()]), value, fixed=True
            )


def _draw(curves: dict[str, _Points], levels: dict[str, Cell], across: str, up: str) -> Figure:
    figure = Figure(figsize=PANEL_INCHES)
    axes, lines, colours = figure.subplots(), [], cycle(COLOURS)
    for points, shape, colour in zip(curves.values(), cycle(SHAPES), colours, strict=False):
        xs, cells = zip(*sorted(points, key=lambda point: point[0]), strict=True)
        scores, lows, highs = zip(*map(_band, cells), strict=True)
        lines += axes.plot(xs, scores, color=colour, marker=shape, fillstyle="none", linewidth=1.3)
        axes.fill_between(xs, lows, highs, color=colour, alpha=0.15, linewidth=3 if len(xs) == 1 else 0)
    for (score, low, high), colour in zip(map(_band, levels.values()), colours, strict=False):
        lines.append(axes.axhline(score, color=colour, linestyle="--", linewidth=1))
        axes.axhspan(low, high, color=colour, alpha=0.06, linewidth=0)
    ticks = sorted({value for points in curves.values() for value, _ in points})
    if ticks[0] > 0 and ticks[-1] > _LOG_RATIO * ticks[0]:
        axes.set_xscale("log")
    else:
        axes.locator_params(axis="x", nbins=_MOST_TICKS, integer=all(float(tick).is_integer() for tick in ticks))
    axes.set(xlabel=printable(across), ylabel=up)
    finish(axes, lines, [*curves, *levels])
    return figure


def _band(cell: Cell) -> tuple[float, float, float]:
    score = cell.score or 0
    return score, score if cell.low is None else cell.low, score if cell.high is None else cell.high
