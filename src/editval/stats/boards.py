"""Putting several runs together: those of one list, photos and protocol share a board, and no others do."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from editval.model.records import BenchmarkInfo, Manifest, MetricInfo, ScoreRow
from editval.model.summary import Summary
from editval.stats.apart import differences
from editval.stats.entries import Entry as Entry
from editval.stats.entries import entries_of, told_apart
from editval.stats.entries import run_name as run_name
from editval.stats.measures import measure_name
from editval.stats.settings import with_settings
from editval.stats.summary import make_summary
from editval.store.publishing import public_metric
from editval.store.submissions import Result
from editval.support.errors import InputError


@dataclass(frozen=True)
class Board:
    results: list[Result]
    entries: list[Entry]
    #: The name of the measure that ranks. None is the protocol's own.
    rank_by: str | None = None

    @cached_property
    def manifest(self) -> Manifest:
        """As if one run had scored all the entries, on every edit that any of them has."""
        manifests = [result.run.manifest for result in self.results]
        unvalidated = dict.fromkeys(chain(*(manifest.protocol.unvalidated_types for manifest in manifests)))
        merged = {
            "benchmark": _all_edits([manifest.benchmark for manifest in manifests]),
            "protocol": manifests[0].protocol.model_copy(update={"unvalidated_types": list(unvalidated)}),
            "methods": [entry.method.model_copy(update={"name": entry.name}) for entry in self.entries],
            "metrics": list({m.name: m for own in self._metrics.values() for m in own.values()}.values()),
        }
        return manifests[0].model_copy(update=merged)

    @cached_property
    def rows(self) -> list[ScoreRow]:
        """Under the names that the methods and metrics have on this board."""
        rows = []
        for entry in self.entries:
            metrics = {old: new.name for old, new in self._metrics[entry.result.run.path].items() if old != new.name}
            for row in entry.rows:
                changes: dict[str, object] = {} if row.method == entry.name else {"method": entry.name}
                if metrics:
                    changes["metrics"] = {metrics.get(name, name): value for name, value in row.metrics.items()}
                rows.append(row.model_copy(update=changes) if changes else row)
        return rows

    @cached_property
    def figures(self) -> Summary:
        listed = {r.run.path: {edit.category for edit in r.run.manifest.benchmark.edits} for r in self.results}
        selections = {entry.name: listed[entry.result.run.path] for entry in self.entries}
        return make_summary(self.manifest, self.rows, rank_by=self.rank_by, selections=selections)

    @cached_property
    def _metrics(self) -> dict[Path, dict[str, MetricInfo]]:
        """Each run's metrics. Those of one name that were not measured alike are numbered, as in `clip_i #2`."""
        forms: dict[str, list[MetricInfo]] = defaultdict(list)
        given = {r.run.path: [public_metric(metric) for metric in r.run.manifest.metrics] for r in self.results}
        for metric in chain(*given.values()):
            if metric not in forms[metric.name]:
                forms[metric.name].append(metric)

        def numbered(metric: MetricInfo) -> MetricInfo:
            number = f" #{forms[metric.name].index(metric) + 1}" * (len(forms[metric.name]) > 1)
            return metric.model_copy(update={"name": metric.name + number, "title": metric.title + number})

        return {path: {metric.name: numbered(metric) for metric in metrics} for path, metrics in given.items()}


def _all_edits(lists: Sequence[BenchmarkInfo]) -> BenchmarkInfo:
    first = lists[0]
    tags: dict[str, dict[str, None]] = defaultdict(dict)
    for listed in lists:
        for tag, ids in listed.tags.items():
            tags[tag].update(dict.fromkeys(ids))
    merged = {
        "edits": list({edit.id: edit for listed in lists for edit in listed.edits}.values()),
        "photos": {image_id: photo for listed in lists for image_id, photo in listed.photos.items()},
        "selection": first.selection if all(listed.selection == first.selection for listed in lists) else {},
        "tags": {tag: list(ids) for tag, ids in tags.items()},
    }
    return first.model_copy(update=merged)


def make_boards(results: Sequence[Result]) -> list[Board]:
    together: list[list[Result]] = []
    for result in results:
        for members in together:
            if not any(differences(other.run.manifest, result.run.manifest) for other in members):
                members.append(result)
                break
        else:
            together.append([result])
    entries = told_apart([entries_of(members) for members in together])
    return [Board(members, own) for members, own in zip(together, entries, strict=True)]


def arranged(
    boards: Sequence[Board],
    *,
    methods: Iterable[str] | None = None,
    each_setting: bool = False,
    rank_by: str | None = None,
) -> list[Board]:
    """The boards as `--method`, `--each-setting` and `--rank-by` ask for them. Controls stay with their runs.

    A board that lacks the measure is ranked by its own, unless every board lacks it.
    """
    entries, named = with_settings([board.entries for board in boards], methods or (), each_setting=each_setting)
    chosen = set(chain(*named.values()))
    shown = []
    for board, own in zip(boards, entries, strict=True):
        results = board.results
        if chosen:
            paths = {path for entry in own if entry.name in chosen for path, _ in entry.origins}
            own = [e for e in own if e.name in chosen or (e.method.control and paths & {p for p, _ in e.origins})]
            paths |= {entry.result.run.path for entry in own}
            results = [result for result in results if result.run.path in paths]
        if own:
            shown.append(Board(results, own))
    ranked, refusals = [], []
    for board in shown:
        try:
            ranked.append(replace(board, rank_by=measure_name(board.manifest, rank_by)))
        except InputError as error:
            ranked.append(board)
            refusals.append(error)
    if len(refusals) == len(shown):
        raise refusals[0]
    return ranked


def why_apart(first: Board, second: Board) -> str:
    """Of two boards, the second of which was opened later."""
    pairs = ((a.run.manifest, b.run.manifest) for b in second.results for a in first.results)
    return " and ".join(next((found for pair in pairs if (found := differences(*pair))), ["the photos that they use"]))
