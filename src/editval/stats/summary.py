"""The figures of a run: all of summary.json. docs/statistics.md describes the fields."""

import gc
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

from editval.model.records import BenchmarkInfo, Manifest, ScoreRow
from editval.model.summary import (
    AVERAGE,
    OVERALL,
    BenchmarkSummary,
    Group,
    Measure,
    MethodSummary,
    Performance,
    Summary,
)
from editval.stats import scores
from editval.stats.averages import averages_of
from editval.stats.compact import CompactRun
from editval.stats.measures import measure_name, measures_of
from editval.stats.notes import notes_on
from editval.stats.performance import ByCategory, Design, MethodRows, by_status, coverage, share_judged, total
from editval.stats.ranking import alike, rank
from editval.stats.scores import CompactRow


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
    benchmark = manifest.benchmark
    measures, measure = measures_of(manifest), measure_name(manifest, rank_by)
    compact = CompactRun(manifest, rows)
    categories = benchmark.grouping.in_order(chain((e.category for e in benchmark.edits), *compact.methods.values()))
    tallies = {name: _tally(own, categories) for name, own in compact.methods.items()}
    judged = [c for c in categories if scores.is_judged(total(tally[c] for tally in tallies.values()))]
    tagged = {tag: {compact.edits[i] for i in ids if i in compact.edits} for tag, ids in benchmark.tags.items()}
    measured = {metric.name: compact.categories_with(metric.name) for metric in manifest.metrics}
    averages = benchmark.grouping.averages
    design = Design(list(measures.values()), averages, set(judged), measured, compact.photo_of, tagged)

    ran = {
        name: [c for c in judged if scores.state_of(tally[c]) in ("complete", "incomplete")]
        for name, tally in tallies.items()
    }
    covered = {name: {c: {row.edit for row in own[c]} for c in ran[name]} for name, own in compact.methods.items()}
    selected = {name: set((selections or {}).get(name, categories)) for name in compact.methods}
    controls = {method.name for method in manifest.methods if method.control}
    groups, methods = [], {}
    for number, members in enumerate(_rankable(covered, selected, judged, benchmark)):
        selection = [c for c in categories if any(c in selected[name] for name in members)]
        groups.append(_group(benchmark, [c for c in selection if c in design.judged]))
        for name in members:
            own, tally = compact.methods[name], tallies[name]
            counts = total(tally.values())
            methods[name] = MethodSummary(
                **dict(MethodRows(design, own, tally, selection).performance()),
                control=name in controls,
                group=number,
                edits=len({row.edit for row in chain(*own.values())}),
                counts=by_status(counts),
                coverage=coverage(total(tally[c] for c in ran[name])),
                judged=share_judged(counts),
                variants=_variants(design, own, selection, categories),
                preservation_unknown=sum(row.clean is None and row.status == "scored" for row in chain(*own.values()))
                if manifest.protocol.similarity_model
                else 0,
                snapshots=compact.snapshots(name),
            )
    methods = _ranked({name: methods[name] for name in compact.methods}, groups, measures[measure])
    photos = len(set(scores.photo_clusters(manifest).values()))
    return Summary(
        benchmark=BenchmarkSummary.model_validate(dict(benchmark) | {"edits": len(benchmark.edits), "photos": photos}),
        protocol=manifest.protocol,
        types=categories,
        judged_types=judged,
        measures=measures,
        measure=measure,
        groups=groups,
        ranked_by=groups[0].ranked_by if groups else OVERALL,
        methods=methods,
        notes=notes_on(manifest, methods),
    )


def _tally(rows: ByCategory, categories: Iterable[str]) -> dict[str, Counter[str]]:
    return {category: Counter(row.status for row in rows.get(category, ())) for category in categories}


def _rankable(
    covered: Mapping[str, Mapping[str, set[int]]],
    selected: Mapping[str, set[str]],
    judged: Sequence[str],
    benchmark: BenchmarkInfo,
) -> list[list[str]]:
    """Runs of other categories are ranked apart, so that each keeps its mean. The group with most edits is first.

    A run of just the categories of the benchmark's own average loses nothing beside a wider run, and joins it.
    """
    own = {name: frozenset(categories.intersection(judged)) for name, categories in selected.items()}
    published = {frozenset(a.categories) for a in benchmark.grouping.averages if a.key == AVERAGE}
    by_selection: dict[frozenset[str], dict[str, Mapping[str, set[int]]]] = defaultdict(dict)
    for name, categories in own.items():
        wider = [other for other in own.values() if other >= categories] if categories in published else [categories]
        by_selection[max(wider, key=len)][name] = covered[name]
    groups = [members for methods in by_selection.values() for members in alike(methods)]
    return sorted(groups, key=lambda members: -sum(map(len, covered[members[0]].values())))


def _group(benchmark: BenchmarkInfo, categories: list[str]) -> Group:
    averages = averages_of(benchmark, categories)
    ranked_by = AVERAGE if any(average.key == AVERAGE for average in averages) else OVERALL
    return Group(categories=categories, averages=averages, ranked_by=ranked_by)


def _variants(
    design: Design, rows: ByCategory, selection: Sequence[str], categories: Sequence[str]
) -> dict[str, Performance]:
    by_variant: dict[str, dict[str, list[CompactRow]]] = defaultdict(dict)
    for category in categories:
        for variant, own in scores.split(rows.get(category, ()), "variant").items():
            by_variant[variant][category] = own
    if by_variant.keys() <= {""}:
        return {}
    return {
        variant: MethodRows(design, own, _tally(own, own), selection).performance()
        for variant, own in sorted(by_variant.items())
    }


def _ranked(methods: dict[str, MethodSummary], groups: Sequence[Group], measure: Measure) -> dict[str, MethodSummary]:
    for number, group in enumerate(groups):
        cells = {
            name: method.figure(measure, group.ranked_by)
            for name, method in methods.items()
            # Preservation is a mean of whatever was run, so by itself it would rank a method that left categories out.
            if method.group == number
            and not method.control
            and (measure.kind != "preservation" or method.averaged(group.ranked_by))
        }
        figures = {name: cell.comparable if cell else None for name, cell in cells.items()}
        for name, place in rank(figures, higher_is_better=measure.higher_is_better).items():
            methods[name].rank = place

    def order(name: str) -> tuple[bool, int, bool, int]:
        method = methods[name]
        return method.control, method.group, method.rank is None, method.rank or 0

    return {name: methods[name] for name in sorted(methods, key=order)}
