"""Rows as a matrix, with a line for each method or variant and a column for each edit."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from functools import cache
from itertools import chain
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from editval.model.records import Average, Manifest, ScoreRow
from editval.model.summary import Group, Measure, State
from editval.stats.intervals import Part
from editval.stats.measures import measures_of, reader

Item = TypeVar("Item")
Columns = NDArray[np.intp]
#: The states of a category that has a score.
RAN = ("complete", "incomplete")


def split(items: Iterable[Item], field: str) -> dict[str, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[getattr(item, field)].append(item)
    return dict(groups)


class Tally(NamedTuple):
    """How many rows have each status."""

    scored: int
    missing: int
    unreadable: int
    unsupported: int
    error: int

    @property
    def coverage(self) -> float | None:
        """The share of the expected outputs that are usable images."""
        expected = sum(self) - self.unsupported
        return (self.scored + self.error) / expected if expected else None

    @property
    def judged(self) -> float | None:
        return (sum(self) - self.unsupported - self.error) / sum(self) if any(self) else None

    @property
    def state(self) -> State:
        if self.error or self.scored or self.unreadable:
            return "incomplete" if self.error else "complete"
        return "unsupported" if self.unsupported and not self.missing else "not_run"


class Scope(NamedTuple):
    """What one mean is taken over: a category, or an average of some."""

    categories: tuple[str, ...]
    pooled: bool = False
    tag: str | None = None

    @classmethod
    def of(cls, average: Average) -> Self:
        return cls(tuple(average.categories), average.pooled, average.tag)


class Reading(NamedTuple):
    """One measure of every line."""

    #: Each edit's mean over its variants, so that an edit weighs the same however many it has. NaN is no value.
    values: NDArray[np.float64]
    #: The categories that the measure applies to, each with every line's state.
    states: dict[str, list[State]]
    #: Those that its mean is over.
    categories: list[str]


class Sheet:
    #: Whether every edit weighs the same in the mean of all categories.
    pooled = False

    def __init__(self, manifest: Manifest, lines: Sequence[Sequence[ScoreRow]]) -> None:
        self.benchmark, self.measures = manifest.benchmark, measures_of(manifest)
        edits = sorted(manifest.benchmark.edits, key=lambda edit: edit.id)
        self.ids = np.array([edit.id for edit in edits], dtype=object)
        column, by_category = {edit.id: number for number, edit in enumerate(edits)}, split(edits, "category")
        self.columns: dict[str, Columns] = {
            category: np.array([column[edit.id] for edit in by_category[category]])
            for category in self.benchmark.grouping.in_order(by_category)
        }
        self._tagged = {tag: [column[i] for i in ids if i in column] for tag, ids in self.benchmark.tags.items()}
        self._photos = np.unique([self.benchmark.photos[e.image_id].cluster for e in edits], return_inverse=True)[1]
        self._rows, self._shape = list(chain(*lines)), (len(lines), len(edits))
        self._slots = np.array([n * len(edits) + column[row.id] for n, own in enumerate(lines) for row in own], int)
        imported = {method.name for method in manifest.methods if method.imported}
        self._imported = [number for number, own in enumerate(lines) if own and own[0].method in imported]
        statuses = np.array([row.status for row in self._rows])
        #: By status, the number of rows of each line and edit.
        self.counts = {status: self._sum(statuses == status).astype(np.int32) for status in Tally._fields}
        self.rows = sum(self.counts.values(), np.zeros(self._shape, np.int32))
        self.with_file = self.rows > self.counts["missing"]
        self.unvalidated = self._sum(np.array([row.unvalidated for row in self._rows])) > 0
        self.read, self._counted = cache(self._read), np.full(len(edits), True)

    def narrowed(self, group: Group, together: Sequence[int]) -> Self:
        """On those of the group's shared edits for which each line of `together` that has the measure has a value."""
        sheet, only = copy(self), set(group.shared.edits if group.shared else self.ids)
        sheet.pooled = group.headline.pooled
        sheet._counted = np.array([edit in only for edit in self.ids])

        def read(name: str) -> Reading:
            values, states, _ = self.read(name)
            has = ~np.isnan(values[list(together)])
            in_all = np.all(has[has.any(axis=1)], axis=0) & sheet._counted
            kept = [category for category in states if in_all[self.columns[category]].any()]
            left: list[State] = ["not_run"] * len(values)
            return Reading(
                np.where(in_all, values, np.nan), {c: states[c] if c in kept else left for c in states}, kept
            )

        sheet.read = cache(read)
        return sheet

    def _sum(self, of_rows: NDArray[np.generic]) -> NDArray[np.float64]:
        order = np.argsort(of_rows)  # so that the order of the rows changes no digit
        sums = np.bincount(self._slots[order], of_rows[order].astype(float), self._shape[0] * self._shape[1])
        return sums.reshape(self._shape).astype(float, copy=False)

    def tallies(self, columns: Columns) -> list[Tally]:
        return list(map(Tally, *(counts[:, columns].sum(axis=1).tolist() for counts in self.counts.values())))

    def _read(self, name: str) -> Reading:
        measure = self.measures[name]
        given = np.array(list(map(reader(measure), self._rows)), dtype=float)
        with np.errstate(invalid="ignore"):
            values = self._sum(np.nan_to_num(given)) / self._sum(~np.isnan(given))
        values[self._imported if measure.kind in ("success", "preservation") else []] = np.nan
        states = {c: own for c, columns in self.columns.items() if (own := self._states(measure, values, columns))}
        for category, columns in self.columns.items():
            ran = np.isin(states.get(category, ["unsupported"] * len(values)), RAN)
            values[np.ix_(~ran, columns)] = np.nan
        return Reading(values, states, list(states))

    def _states(self, measure: Measure, values: NDArray[np.float64], columns: Columns) -> list[State] | None:
        """Of each line in one category. None where the measure applies to no edit of it."""
        tallies = self.tallies(columns)
        if measure.kind != "metric":
            judged = any(own.scored or own.error for own in tallies) or not any(own.unsupported for own in tallies)
            for line in self._imported:  # its unreadable grades cannot be asked for again, and are just left out
                tallies[line] = tallies[line]._replace(error=0)
            return [tally.state for tally in tallies] if judged else None
        # A metric needs no verdict, and may not apply to every edit.
        measured = np.count_nonzero(~np.isnan(values[:, columns]) & self.with_file[:, columns], axis=1)
        if not measured.any() and self.with_file[:, columns].any():
            return None
        return ["complete" if n or tally.unreadable else "not_run" for n, tally in zip(measured, tallies, strict=True)]

    def columns_of(self, scope: Scope) -> list[Columns]:
        """Those of each part of the mean."""
        columns = [own[self._counted[own]] for own in map(self.columns.__getitem__, scope.categories)]
        if scope.tag:
            columns = [np.intersect1d(own, np.array(self._tagged.get(scope.tag, ()), int)) for own in columns]
        return [np.concatenate(columns)] if scope.pooled else columns

    def parts(self, values: NDArray[np.float64], scope: Scope) -> list[Part]:
        return [Part(values[:, columns], self._photos[columns]) for columns in self.columns_of(scope)]
