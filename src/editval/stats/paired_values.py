"""Methods' values side by side, edit by edit, and what each pair of them can be compared on."""

from collections import Counter
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from editval.model.records import Average, Manifest, ScoreRow
from editval.model.summary import OVERALL, Measure, State
from editval.stats import scores
from editval.stats.averages import averages_of
from editval.stats.measures import reader
from editval.stats.paired_spreads import Part
from editval.support.names import counted, plural


class Scope(NamedTuple):
    """What one difference is taken over: a category, or an average of some."""

    key: str
    title: str
    is_average: bool
    categories: tuple[str, ...]
    pooled: bool = False
    tag: str | None = None
    #: Why it cannot be taken, if it cannot.
    obstacle: str | None = None


class Plan(NamedTuple):
    scopes: tuple[Scope, ...]
    #: The key of the scope that has the most edits.
    lead: str | None
    same_edits: bool


class PairedValues:
    """Methods are known by their place in `names`."""

    def __init__(self, manifest: Manifest, rows: Iterable[ScoreRow], names: Sequence[str], measure: Measure) -> None:
        self._benchmark, self._measure = manifest.benchmark, measure
        edits = sorted(manifest.benchmark.edits, key=attrgetter("id"))
        self._ids = np.array([edit.id for edit in edits])
        column = {edit.id: number for number, edit in enumerate(edits)}
        clusters = scores.photo_clusters(manifest)
        self._photos = np.unique([clusters.get(e.image_id, e.image_id) for e in edits], return_inverse=True)[1]
        self._columns = {c: np.array([column[e.id] for e in own]) for c, own in scores.split(edits, "category").items()}
        self._values = np.full((len(names), len(edits)), np.nan)
        by_method, read = scores.split(rows, "method"), reader(measure)
        self._states = []
        for values, name in zip(self._values, names, strict=True):
            own = by_method.get(name, [])
            found = scores.edit_scores(own, read, attrgetter("id"))
            values[[column[edit] for edit in found]] = list(found.values())
            self._states.append({c: self._state(part) for c, part in scores.split(own, "category").items()})
        self._has = ~np.isnan(self._values)
        # Most methods have the same edits in the same states, so most pairs share one plan.
        shapes: dict[tuple[object, ...], int] = {}
        self._first_alike = [
            shapes.setdefault((has.tobytes(), frozenset(states.items())), number)
            for number, (has, states) in enumerate(zip(self._has, self._states, strict=True))
        ]
        self._plans: dict[tuple[int, int], Plan] = {}
        self._averages: dict[tuple[str, ...], list[Average]] = {}

    def _state(self, rows: list[ScoreRow]) -> State:
        if self._measure.kind == "metric":
            return scores.metric_state(rows, self._measure.name)
        return scores.state_of(Counter(row.status for row in rows))

    def parts(self, scope: Scope) -> list[Part]:
        return [Part(self._values[:, columns], self._photos[columns]) for columns in self._columns_of(scope)]

    def _columns_of(self, scope: Scope) -> list[np.ndarray]:
        columns = [self._columns[category] for category in scope.categories]
        if scope.tag:
            tagged = np.isin(self._ids, self._benchmark.tags[scope.tag])
            columns = [own[tagged[own]] for own in columns]
        return [np.concatenate(columns)] if scope.pooled else columns

    def plan(self, first: int, second: int) -> Plan:
        key = (self._first_alike[first], self._first_alike[second])
        if key not in self._plans:
            self._plans[key] = self._plan(*key)
        return self._plans[key]

    def _plan(self, first: int, second: int) -> Plan:
        grouping, a, b = self._benchmark.grouping, self._states[first], self._states[second]
        both, either = self._has[first] & self._has[second], self._has[first] | self._has[second]
        reserved = {OVERALL, *(average.key for average in grouping.averages)}
        categories, shared, incomplete, same_edits = [], [], set(), True
        for category in grouping.in_order([*a, *b]):
            states, columns = {a.get(category, "not_run"), b.get(category, "not_run")}, self._columns[category]
            obstacle = None
            if "unsupported" in states:
                continue
            if "not_run" in states:
                obstacle = "not run by both"
            elif "incomplete" in states:
                obstacle = "incomplete; score again"
                incomplete.add(category)
                shared.append(category)
            elif not both[columns].any():
                obstacle = "no edit in common"
            else:
                shared.append(category)
                same_edits &= bool((both[columns] == either[columns]).all())
            key = f"category:{category}" if category in reserved else category
            categories.append(Scope(key, grouping.title(category), False, (category,), obstacle=obstacle))

        averages = []
        for scope in self._average_scopes(tuple(shared)):
            if not incomplete.isdisjoint(scope.categories):
                scope = scope._replace(obstacle=f"a {grouping.noun} is incomplete")
            elif not all(both[columns].any() for columns in self._columns_of(scope)):
                scope = scope._replace(obstacle="no edit in common")
            averages.append(scope)
        # An average over a tag has fewer edits than one over the same categories without it.
        possible = [scope for scope in averages if not scope.obstacle] or averages
        possible = possible or [scope for scope in categories if scope.categories[0] in shared]
        lead = max(possible, key=lambda s: (s.tag is None, len(s.categories)), default=None)
        return Plan((*averages, *categories), lead.key if lead else None, same_edits)

    def _average_scopes(self, shared: tuple[str, ...]) -> list[Scope]:
        if self._measure.kind == "preservation":  # as in the summary, which has one mean over all the edits
            return [Scope(OVERALL, "All edits", True, shared, pooled=True)] * (len(shared) > 1)
        if shared not in self._averages:
            self._averages[shared] = averages_of(self._benchmark, shared)
        noun = self._benchmark.grouping.noun
        everything = set(shared) == set(self._columns)
        title = f"Mean of all {plural(noun)}" if everything else f"Mean of {counted(len(shared), noun)}"
        return [
            Scope(a.key, title if a.key == OVERALL else a.title, True, tuple(a.categories), a.pooled, a.tag)
            for a in self._averages[shared]
            if a.key != OVERALL or len(shared) > 1
        ]
