"""The figures of a run: all of summary.json. docs/statistics.md describes the fields."""

import gc
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np

from editval.model.records import Manifest, MethodInfo, ScoreRow
from editval.model.summary import BenchmarkSummary, Group, MethodSummary, Performance, Summary
from editval.stats.cells import Cells
from editval.stats.groups import Field
from editval.stats.measures import measure_name
from editval.stats.notes import notes_on
from editval.stats.ranking import rank
from editval.stats.sheet import Sheet, Tally, split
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
    lines = {(method.name, "", ""): by_method.get(method.name, []) for method in manifest.methods}
    for method in manifest.methods:
        lines |= _parts_of(method, lines[method.name, "", ""])
    sheet = Sheet(manifest, list(lines.values()))
    cells, judged = Cells(sheet), sheet.read(measure_name(manifest))
    selections = selections or {method.name: sheet.columns for method in manifest.methods}
    groups, methods = Field(manifest, sheet, measure).groups(selections), {}
    infos = {method.name: (line, method) for line, method in enumerate(manifest.methods)}
    by_category = {category: sheet.tallies(columns) for category, columns in sheet.columns.items()}
    for number, (group, members, others) in enumerate(groups):
        performances = _performances(
            manifest, cells, lines, group, members, {n: selections[n] for n in members + others}
        )
        for name, own in performances.items():
            (line, info), rated = infos[name], lines[name, "", ""]
            ran = [
                by_category[c][line]
                for c, states in judged.states.items()
                if states[line] in ("complete", "incomplete")
            ]
            measured = manifest.protocol.similarity_model and manifest.protocol.verdicts and not info.imported
            methods[name] = MethodSummary(
                **dict(own.pop(("", ""))),
                control=info.control,
                imported=bool(info.imported),
                group=number,
                edits=len({row.id for row in rated}),
                counts=cells.tallies[line]._asdict(),
                coverage=Tally(*map(sum, zip(*ran, strict=True))).coverage if ran else None,
                judged=cells.tallies[line].judged,
                variants={variant: figures for (kind, variant), figures in own.items() if kind == "variant"},
                seeds=[figures for (kind, _), figures in own.items() if kind == "seed"],
                preservation_unknown=sum(row.clean is None and row.status == "scored" for row in rated)
                if measured
                else 0,
                snapshots=_snapshots(rated),
            )
        figures = {n: methods[n].figure(sheet.measures[measure], group.ranked_by) for n in infos if n in members}
        scores = {name: cell.comparable if cell else None for name, cell in figures.items()}
        for name, place in rank(scores, higher_is_better=sheet.measures[measure].higher_is_better).items():
            methods[name].rank = place
    order = sorted(infos, key=lambda n: (methods[n].control, methods[n].group, methods[n].rank or np.inf))
    photos = len({benchmark.photos[edit.image_id].cluster for edit in benchmark.edits})
    summary = Summary(
        benchmark=BenchmarkSummary.model_validate(dict(benchmark) | {"edits": len(benchmark.edits), "photos": photos}),
        protocol=manifest.protocol,
        types=list(sheet.columns),
        judged_types=judged.categories,
        unvalidated=[category for category, columns in sheet.columns.items() if sheet.unvalidated[:, columns].any()],
        measures=sheet.measures,
        measure=measure,
        groups=[group for group, _, _ in groups],
        ranked_by=groups[0][0].ranked_by,
        methods={name: methods[name] for name in order},
        notes=[],
    )
    summary.notes = notes_on(summary, list(chain(*by_method.values())))
    summary.notes += [group.shared.words for group in summary.groups if group.shared]
    return summary


#: A line of the sheet: a method, and "variant" or "seed" with its name for a part of it.
_Line = tuple[str, str, str]


def _parts_of(method: MethodInfo, rows: Sequence[ScoreRow]) -> dict[_Line, list[ScoreRow]]:
    by_variant, seeds = split(rows, "variant"), dict[str, list[ScoreRow]]()
    variants = variants_of(method, by_variant) if any(by_variant) else {}
    for variant, settings in variants.items():
        if "seed" in settings:
            seeds.setdefault(str(settings["seed"]), []).extend(by_variant[variant])
    parts = {(method.name, "variant", variant): by_variant[variant] for variant in variants}
    return parts | {(method.name, "seed", seed): own for seed, own in seeds.items() if len(seeds) > 1}


def _performances(
    manifest: Manifest,
    cells: Cells,
    lines: Mapping[_Line, Sequence[ScoreRow]],
    group: Group,
    members: Collection[str],
    selections: Mapping[str, Collection[str]],
) -> dict[str, dict[tuple[str, str], Performance]]:
    """Of every line of a group's methods. Where they differ in their edits, each keeps the mean of its own run."""
    own = [key for key in lines if key[0] in selections]
    numbers, whole = (
        {key: number for number, key in enumerate(lines)},
        set(chain(*(selections[n] for n in members or selections))),
    )
    found: dict[str, dict[tuple[str, str], Performance]] = {name: {} for name in selections}
    for key in own:
        found[key[0]][key[1:]] = cells.performance(numbers[key], selections[key[0]] if group.shared else whole)
    if group.shared:
        together = [number for number, key in enumerate(own) if key[0] in members and not key[1]]
        shared = Cells(Sheet(manifest, [lines[key] for key in own], set(group.shared.edits), together))
        for number, key in enumerate(own):
            found[key[0]][key[1:]].shared = shared.performance(number, whole)
    return found


def _snapshots(rows: Iterable[ScoreRow]) -> dict[str, int]:
    """A row has "a + b" where its two replies differ. A server may name its model by a path, which is private."""
    counts: Counter[str] = Counter()
    for names, number in Counter(row.asked["snapshot"] for row in rows if row.asked.get("snapshot")).items():
        counts.update(dict.fromkeys(map(redact_text, names.split(" + ")), number))
    return dict(sorted(counts.items()))
