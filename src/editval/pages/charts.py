"""The figures behind the charts. The report's templates and `editval figure` draw them."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from editval.pages.groups import Family, Group, groups_of
from editval.pages.table import Cell, Column
from editval.stats.boards import Board, Entry, arranged
from editval.stats.measures import measure_name
from editval.stats.settings import EACH

#: A place in the plot, from 0 to 1 rightwards and upwards.
Spot = tuple[float, float]
#: The width of a point's number with some air, as a share of the plot on a small phone.
_BADGE = 0.1
_FREE_SPOTS = [(x / 40, y / 40) for x, y in product(range(41), repeat=2)]


class Point(NamedTuple):
    name: str
    x: Cell
    y: Cell
    control: bool
    submitted: bool
    #: The method, and which of its settings this is. It is "" for a whole method.
    method: str
    setting: str

    @property
    def curve(self) -> tuple[str, str] | None:
        """Settings that differ only in their last value lie on one curve."""
        return (self.method, self.setting.rpartition("=")[0]) if self.setting else None


class Scatter(NamedTuple):
    title: str
    x: Column
    y: Column
    #: The average that the figures are of, or "" where there is one category.
    average: str
    points: list[Point]
    #: The methods that have no point, each with the reason.
    left_out: list[tuple[str, str]]

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(point.method for point in self.points))

    def spot(self, point: Point) -> Spot:
        return self.x.share(point.x.score or 0), self.y.share(point.y.score or 0)

    @property
    def curves(self) -> list[list[Point]]:
        keys = dict.fromkeys(point.curve for point in self.points if point.curve)
        return [[point for point in self.points if point.curve == key] for key in keys]


class Counts(NamedTuple):
    categories: list[str]
    classes: list[str]
    cells: Counter[tuple[str, str]]
    by_class: Counter[str]
    by_category: Counter[str]


def success_measure(board: Board) -> str:
    """The measure that ranks, if that is a kind of success, and else the protocol's own."""
    figures = board.figures
    is_success = figures.measures[figures.measure].kind in ("success", "grade")
    return figures.measure if is_success else measure_name(board.manifest)


def is_sweep(entry: Entry) -> bool:
    """Whether it has several settings, and a row for each in every edit. Stray variants of some outputs are none."""
    settings, edits = entry.settings, len({row.id for row in entry.rows})
    return len(settings) > 1 and "" not in settings and len(entry.rows) == edits * sum(map(len, settings.values()))


def scatters(board: Board, x: str, y: str) -> Iterator[Scatter]:
    """One for each set of ranked methods, with the controls that have the same edits. A sweep is a point a setting."""
    if any(map(is_sweep, board.entries)):
        asked = [f"{entry.name}@{EACH}" if is_sweep(entry) else entry.name for entry in board.entries]
        board = replace(arranged([board], methods=asked, rank_by=board.rank_by)[0], fixed_order=board.fixed_order)
    groups, entries = list(groups_of(board.figures)), {entry.name: entry for entry in board.entries}
    columns = [Family(groups).column(name) for name in (x, y)]
    for group in (group for group in groups if group.kind == "ranked"):
        points, left_out = [], []
        members = [(name, g) for g in groups for name, own in g.methods.items() if _beside(own.group, group)]
        for name, owner in members:
            entry, (across, up) = entries[name], (owner.cell(name, column) for column in columns)
            if across.comparable is None or up.comparable is None:
                left_out.append((name, _why_no_point(owner, name, across, up)))
            else:
                who = (entry.method.control, entry.result.submitted, entry.sweep or name, entry.setting or "")
                points.append(Point(name, across, up, *who))
        # A sweep's settings stand together and in their own order, at the place of the best of them.
        methods, order = [point.method for point in points], list(entries)
        points.sort(key=lambda point: (methods.index(point.method), order.index(point.name)))
        average = group.design.headline.title if len(group.design.categories) > 1 else ""
        yield Scatter(group.title, columns[0], columns[1], average, points, left_out)


def _beside(number: int, group: Group) -> bool:
    return number == next(iter(group.methods.values())).group


def _why_no_point(group: Group, name: str, *cells: Cell) -> str:
    if any(cell.state == "incomplete" for cell in cells):
        return "the judge failed on some outputs"
    grouping, own = group.figures.benchmark.grouping, group.methods[name]
    lacking = [grouping.title(c) for c in group.design.headline.categories if own.types[c].score is None]
    return f"no score for {', '.join(lacking)}" if lacking else "not measured"


def badge_spots(scatter: Scatter) -> list[Spot]:
    """Where each point's number goes: on the point, or if others are close, at the nearest spot that hides nothing."""
    spots = [scatter.spot(point) for point in scatter.points]
    alone = [sum(math.dist(spot, other) < _BADGE for other in spots) == 1 for spot in spots]
    free = _clear_of(_FREE_SPOTS, spots, 0.7 * _BADGE)
    free = _clear_of(free, [spot for spot, is_alone in zip(spots, alone, strict=True) if is_alone], _BADGE)
    badges = []
    for spot, is_alone in zip(spots, alone, strict=True):
        badges.append(spot if is_alone else min(free, key=lambda place: math.dist(place, spot), default=spot))
        free = _clear_of(free, badges[-1:], _BADGE)
    return badges


def _clear_of(places: Sequence[Spot], taken: Sequence[Spot], distance: float) -> list[Spot]:
    return [place for place in places if all(math.dist(place, spot) >= distance for spot in taken)]


def counts(board: Board) -> Counts | None:
    """None unless every edit has a class."""
    edits, grouping = board.manifest.benchmark.edits, board.manifest.benchmark.grouping
    if not all(edit.class_name for edit in edits):
        return None
    by_class = Counter(edit.class_name for edit in edits)
    return Counts(
        list(map(grouping.title, board.figures.types)),
        sorted(by_class),
        Counter((edit.class_name, grouping.title(edit.category)) for edit in edits),
        by_class,
        Counter(grouping.title(edit.category) for edit in edits),
    )
