"""From the lines of a sheet to their cells: every measure, by category and averaged."""

from collections.abc import Collection
from functools import cache

import numpy as np

from editval.model.summary import AVERAGE, OVERALL, Cell, Performance, Scores, State
from editval.stats.intervals import interval, spreads
from editval.stats.measures import APPLIED, CLEAN, PROBABILITY, scale_of
from editval.stats.sheet import Scope, Sheet


class Cells:
    """Each cell is worked out for all lines at once, when the first line asks for it."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self._cells = sheet, cache(self._of_all_lines)
        self.tallies = sheet.tallies(np.arange(len(sheet.ids)))

    def performance(self, line: int, selection: Collection[str]) -> Performance:
        """`overall` is over `selection`."""
        measures, whole = self.sheet.measures, Scope(tuple(self.sheet.columns), pooled=True)
        scores = {
            name: self._scores(name, line, selection)
            for name, measure in measures.items()
            # The runs on a board need not have the same metrics.
            if measure.kind in ("success", "grade") or (measure.kind == "metric" and self._cells(name, whole)[line].n)
        }
        kept = {name: self._cells(name, whole)[line] for name in measures if measures[name].kind == "preservation"}
        return Performance(
            **dict(scores.get(APPLIED.name) or _without_scores(next(iter(scores.values())))),
            clean=scores.get(CLEAN.name),
            p_applied=scores.get(PROBABILITY.name),
            preservation={name: cell if cell.n else None for name, cell in kept.items()} or None,
            metrics={measures[name].name: own for name, own in scores.items() if measures[name].kind != "success"},
        )

    def _scores(self, name: str, line: int, selection: Collection[str]) -> Scores:
        types = {category: self._cells(name, Scope((category,)))[line] for category in self.sheet.columns}

        def averaged(scope: Scope) -> Cell | None:
            possible = scope.categories and all(c in types and types[c].n for c in scope.categories)
            return cell if possible and (cell := self._cells(name, scope)[line]).n else None

        categories = tuple(category for category in self.sheet.read(name).categories if category in selection)
        overall = averaged(Scope(categories, self.sheet.pooled))
        if overall and overall.judged is not None:  # the categories that it leaves out are the least judged of all
            overall = overall.model_copy(update={"judged": self.tallies[line].judged})
        named = {a.key: averaged(Scope.of(a)) for a in self.sheet.benchmark.grouping.averages if a.key != OVERALL}
        return Scores(types=types, average=named.pop(AVERAGE, None), overall=overall, averages=named)

    def _of_all_lines(self, name: str, scope: Scope) -> list[Cell]:
        sheet, (values, states, _) = self.sheet, self.sheet.read(name)
        scale, by_judge = scale_of(sheet.measures[name]), sheet.measures[name].kind != "metric"
        parts, columns = sheet.parts(values, scope), np.concatenate(sheet.columns_of(scope))
        found = spreads(parts, scale.jump) if all(len(part.photos) for part in parts) else [None] * len(values)
        unvalidated = np.count_nonzero(sheet.unvalidated[:, columns], axis=1)
        cells = []
        for line, (spread, tally) in enumerate(zip(found, sheet.tallies(columns), strict=True)):
            failed = tally.error and any(states[c][line] == "incomplete" for c in scope.categories if c in states)
            state: State = "incomplete" if failed else "complete"
            if scope == Scope(scope.categories[:1]):
                state = states[scope.categories[0]][line] if scope.categories[0] in states else "unsupported"
            cells.append(
                Cell(
                    state=state,
                    **(interval(spread, scale).as_json() if spread else {}),
                    coverage=None if state == "unsupported" else tally.coverage,
                    judged=tally.judged if by_judge else None,
                    unvalidated=by_judge and bool(unvalidated[line]),
                    counts=tally._asdict(),
                )
            )
        return cells


def _without_scores(graded: Scores) -> Scores:
    blank = {"score": None, "low": None, "high": None}
    types = {category: cell.model_copy(update=blank) for category, cell in graded.types.items()}
    return Scores(types=types, average=None, overall=None)
