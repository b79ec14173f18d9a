"""From the rows of one method to its cells: every measure, by category and averaged."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from typing import get_args

from editval.model.records import Average, Status
from editval.model.summary import AVERAGE, OVERALL, Cell, Measure, Performance, Scores, State
from editval.stats import scores
from editval.stats.intervals import Sample
from editval.stats.measures import APPLIED, CLEAN, estimate, reader
from editval.stats.scores import CompactRow

ByCategory = Mapping[str, list[CompactRow]]
_STATUSES = get_args(Status)


@dataclass(frozen=True)
class Design:
    """What the methods of a summary share. Edits and photos are numbered."""

    measures: Sequence[Measure]
    averages: Sequence[Average]
    #: The categories in which any method has a verdict, and for each metric those in which any has a value.
    judged: AbstractSet[str]
    measured: Mapping[str, AbstractSet[str]]
    photo_of: Sequence[int]
    tagged: Mapping[str, AbstractSet[int]]


class MethodRows:
    """A method's or a variant's rows. Each category in `tallies` gets a cell, and `overall` is over `selection`."""

    def __init__(
        self, design: Design, rows: ByCategory, tallies: Mapping[str, Counter[str]], selection: Sequence[str]
    ) -> None:
        self._design, self._rows, self._tallies, self._selection = design, rows, tallies, selection

    def performance(self) -> Performance:
        measures = self._design.measures
        metrics = {m.name: self._scores(m) for m in measures if m.kind in ("grade", "metric") and self._has(m)}
        preservation = self._preservation([measure for measure in measures if measure.kind == "preservation"])
        return Performance(
            **dict(self._scores(APPLIED)),
            clean=self._scores(CLEAN) if preservation else None,
            preservation=preservation or None,
            metrics=metrics,
        )

    def _has(self, measure: Measure) -> bool:
        """The runs on a board need not have the same metrics."""
        return measure.kind == "grade" or any(measure.name in row.metrics for row in chain(*self._rows.values()))

    def _sample(self, rows: Iterable[CompactRow], read: scores.Reader) -> Sample | None:
        values = scores.edit_scores(rows, read, attrgetter("edit"))
        photo_of = self._design.photo_of
        return (list(values.values()), [photo_of[edit] for edit in values]) if values else None

    def _preservation(self, measures: Sequence[Measure]) -> dict[str, Cell | None]:
        scored = [row for row in chain(*self._rows.values()) if row.status == "scored"] if measures else []
        counts = total(self._tallies.values())
        state: State = "incomplete" if counts["error"] else "complete"
        samples = [self._sample(scored, attrgetter(measure.name)) for measure in measures]
        return {m.name: s and _cell(m, state, [s], counts) for m, s in zip(measures, samples, strict=True)}

    def _state(self, category: str, measure: Measure) -> State:
        if measure.kind == "metric":
            state = scores.metric_state(self._rows.get(category, ()), measure.name)
            return "not_run" if state == "unsupported" and category in self._design.measured[measure.name] else state
        return scores.state_of(self._tallies[category]) if category in self._design.judged else "unsupported"

    def _scores(self, measure: Measure) -> Scores:
        read = reader(measure)
        cells: dict[str, Cell] = {}
        samples: dict[str, Sample] = {}
        for category, counts in self._tallies.items():
            state = self._state(category, measure)
            sample = self._sample(self._rows[category], read) if state in ("complete", "incomplete") else None
            if sample:
                samples[category] = sample
            cells[category] = _cell(measure, state, [sample] if sample else [], counts)

        def averaged(categories: Sequence[str], pooled: bool = False, tag: str | None = None) -> Cell | None:
            if not categories or not samples.keys() >= set(categories):
                return None
            parts: list[Sample | None] = [samples[category] for category in categories]
            counts = total(self._tallies[category] for category in categories)
            if pooled or tag:
                only = self._design.tagged.get(tag, frozenset()) if tag else None
                chosen = [[row for row in self._rows[c] if only is None or row.edit in only] for c in categories]
                parts = [self._sample(rows, read) for rows in ([list(chain(*chosen))] if pooled else chosen)]
                counts = Counter(row.status for row in chain(*chosen))
            incomplete = counts["error"] and any(cells[category].state == "incomplete" for category in categories)
            state: State = "incomplete" if incomplete else "complete"
            return _cell(measure, state, [part for part in parts if part], counts) if all(parts) else None

        if measure.kind == "metric":
            left_out = {category for category, cell in cells.items() if cell.state == "unsupported"}
        else:
            left_out = set(self._selection) - self._design.judged
        overall = averaged([category for category in self._selection if category not in left_out])
        if overall and measure.kind != "metric":  # the categories that it leaves out are the least judged of all
            overall.judged = share_judged(total(self._tallies.values()))
        named = {a.key: averaged(a.categories, a.pooled, a.tag) for a in self._design.averages if a.key != OVERALL}
        return Scores(types=cells, average=named.pop(AVERAGE, None), overall=overall, averages=named)


def _cell(measure: Measure, state: State, samples: Sequence[Sample], counts: Counter[str]) -> Cell:
    return Cell(
        state=state,
        **(estimate(measure, samples).as_json() if samples else {}),
        coverage=None if state == "unsupported" else coverage(counts),
        judged=None if measure.kind == "metric" else share_judged(counts),
        counts=by_status(counts),
    )


def total(tallies: Iterable[Counter[str]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for tally in tallies:
        counts.update(tally)
    return counts


def by_status(counts: Counter[str]) -> dict[str, int]:
    return {status: counts.get(status, 0) for status in _STATUSES}


def coverage(counts: Counter[str]) -> float | None:
    """The share of the expected outputs that are usable images."""
    expected = counts.total() - counts["unsupported"]
    return (counts["scored"] + counts["error"]) / expected if expected else None


def share_judged(counts: Counter[str]) -> float | None:
    rows = counts.total()
    return (rows - counts["unsupported"]) / rows if rows else None
