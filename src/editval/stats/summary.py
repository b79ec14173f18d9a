"""The figures of a run: all of summary.json. docs/statistics.md describes the fields."""

import gc
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from math import inf
from typing import Any

from editval.model.records import Manifest, ScoreRow
from editval.model.summary import BenchmarkSummary, Group, MethodSummary, Performance, Summary
from editval.stats.cells import Cells
from editval.stats.groups import Field
from editval.stats.measures import measure_name
from editval.stats.notes import notes_on
from editval.stats.ranking import rank
from editval.stats.sheet import RAN, Sheet, Tally, split
from editval.stats.variants import variants_of
from editval.support.redact import redact_text


@contextmanager
def collector_paused() -> Iterator[None]:
    """Statistics make many small objects and no cycles, so the collector would walk every row for nothing."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@collector_paused()
def summarise(manifest: Manifest, rows: Iterable[ScoreRow]) -> dict[str, Any]:
    return make_summary(manifest, rows).as_json()


@collector_paused()
def make_summary(
    manifest: Manifest,
    rows: Iterable[ScoreRow],
    *,
    rank_by: str | None = None,
    selections: Mapping[str, Collection[str]] | None = None,
) -> Summary:
    """`rank_by` names a measure. Where methods come from several runs, `selections` has each one's run's categories."""
    benchmark, measure, by_method = manifest.benchmark, measure_name(manifest, rank_by), split(rows, "method")
    lines = _Lines(manifest, by_method)
    sheet = lines.cells.sheet
    selections = selections or {method.name: sheet.columns for method in manifest.methods}
    groups, methods = Field(manifest, sheet, measure).groups(selections), {}
    for number, (group, members, others) in enumerate(groups):
        whole = set(chain(*(selections[name] for name in members or others)))
        shared = Cells(sheet.narrowed(group, [lines.of[name] for name in members])) if group.shared else None
        for name in members + others:  # where they differ in their edits, each keeps the mean of its own run
            methods[name] = lines.summary(name, number, group, selections[name] if shared else whole, shared)
        cells = {name: methods[name].figure(sheet.measures[measure], group.ranked_by) for name in members}
        scores = {name: cell.comparable if cell else None for name, cell in cells.items()}
        for name, place in rank(scores, higher_is_better=sheet.measures[measure].higher_is_better).items():
            methods[name].rank = place
    order = sorted(lines.of, key=lambda name: (methods[name].control, methods[name].group, methods[name].rank or inf))
    photos = len({benchmark.photos[edit.image_id].cluster for edit in benchmark.edits})
    summary = Summary(
        benchmark=BenchmarkSummary.model_validate(dict(benchmark) | {"edits": len(benchmark.edits), "photos": photos}),
        protocol=manifest.protocol,
        types=list(sheet.columns),
        judged_types=sheet.read(measure_name(manifest)).categories,
        unvalidated=[category for category, columns in sheet.columns.items() if sheet.unvalidated[:, columns].any()],
        measures=sheet.measures,
        measure=measure,
        groups=[group for group, _, _ in groups],
        ranked_by=groups[0][0].ranked_by,
        methods={name: methods[name] for name in order},
        notes=[],
    )
    summary.notes = notes_on(summary, manifest, list(chain(*by_method.values())))
    summary.notes += [group.shared.words for group in summary.groups if group.shared]
    return summary


class _Lines:
    """A sheet with a line for each method, and after those for each of its variants and seeds."""

    def __init__(self, manifest: Manifest, by_method: Mapping[str, list[ScoreRow]]) -> None:
        self._manifest, self._rows = manifest, [by_method.get(method.name, []) for method in manifest.methods]
        self.of = {method.name: line for line, method in enumerate(manifest.methods)}
        self._variants: dict[str, dict[str, int]] = defaultdict(dict)
        self._seeds: dict[str, list[int]] = defaultdict(list)
        for line, method in enumerate(manifest.methods):
            by_variant = split(self._rows[line], "variant")
            by_seed: dict[str, list[ScoreRow]] = defaultdict(list)
            for variant, settings in variants_of(method, by_variant).items() if any(by_variant) else ():
                self._variants[method.name][variant] = self._add(by_variant[variant])
                if "seed" in settings:
                    by_seed[str(settings["seed"])] += by_variant[variant]
            self._seeds[method.name] = [self._add(rows) for rows in by_seed.values() if len(by_seed) > 1]
        self.cells = Cells(Sheet(manifest, self._rows))

    def _add(self, rows: list[ScoreRow]) -> int:
        self._rows.append(rows)
        return len(self._rows) - 1

    def summary(
        self, name: str, number: int, group: Group, selection: Collection[str], shared: Cells | None
    ) -> MethodSummary:
        def performance(line: int) -> Performance:
            found = self.cells.performance(line, selection)
            found.shared = shared.performance(line, selection) if shared else None
            return found

        line = self.of[name]
        method, rows, own, tally = (
            self._manifest.methods[line],
            self._rows[line],
            performance(line),
            self.cells.tallies[line],
        )
        not_given = set(group.shared.not_given if group.shared else ())
        expected: Counter[str] = Counter(
            row.status
            for row in rows
            if own.types[row.category].state in RAN and not (row.status == "missing" and row.id in not_given)
        )
        unknown = sum(row.clean is None and row.status == "scored" for row in rows)
        return MethodSummary(
            **dict(own),
            control=method.control,
            imported=bool(method.imported),
            group=number,
            edits=len({row.id for row in rows}),
            counts=tally._asdict(),
            coverage=Tally(*(expected[status] for status in Tally._fields)).coverage,
            judged=tally.judged,
            variants={variant: performance(part) for variant, part in self._variants[name].items()},
            seeds=list(map(performance, self._seeds[name])),
            preservation_unknown=unknown if own.clean and not method.imported else 0,
            snapshots=_snapshots(rows),
        )


def _snapshots(rows: Iterable[ScoreRow]) -> dict[str, int]:
    """A row has "a + b" where its two replies differ. A server may name its model by a path, which is private."""
    counts: Counter[str] = Counter()
    for names, number in Counter(row.asked["snapshot"] for row in rows if row.asked.get("snapshot")).items():
        counts.update(dict.fromkeys(map(redact_text, names.split(" + ")), number))
    return dict(sorted(counts.items()))
