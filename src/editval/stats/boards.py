"""Putting several runs together: those of one list, photos and protocol share a board, and no others do."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from editval.model.comparison import Comparison
from editval.model.records import BenchmarkInfo, Manifest, MetricInfo, ScoreRow
from editval.model.summary import Group, Summary
from editval.stats.apart import differences, has_extras, is_imported, unlike_extras
from editval.stats.entries import Entry as Entry
from editval.stats.entries import entries_of, told_apart
from editval.stats.entries import run_name as run_name
from editval.stats.measures import measure_name
from editval.stats.notes import some
from editval.stats.paired import compare_lines
from editval.stats.settings import with_settings
from editval.stats.sheet import Item, Sheet, split
from editval.stats.summary import collector_paused, make_summary
from editval.store.publishing import public_metric
from editval.store.submissions import Result
from editval.support.errors import InputError
from editval.support.names import fold

#: A metric as one run has it.
_Use = tuple[Result, MetricInfo]


@dataclass(frozen=True)
class Board:
    results: list[Result]
    entries: list[Entry]
    #: The name of the measure that ranks. None is the protocol's own.
    rank_by: str | None = None
    #: Whether the entries are in an order that the user asked for.
    fixed_order: bool = False

    @cached_property
    def manifest(self) -> Manifest:
        """As if one run had scored all the entries, on every edit that any of them has."""
        manifests = sorted((result.run.manifest for result in self.results), key=is_imported)
        merged = {
            "benchmark": _all_edits([manifest.benchmark for manifest in manifests]),
            "methods": [entry.method.model_copy(update={"name": entry.name}) for entry in self.entries],
            "metrics": list({m.name: m for own in self._metrics[0].values() for m in own.values()}.values()),
        }
        return manifests[0].model_copy(update=merged)

    @cached_property
    def rows(self) -> list[ScoreRow]:
        """Under the names that the methods and metrics have on this board."""
        rows = []
        for entry in self.entries:
            metrics = {old: new.name for old, new in self._metrics[0][entry.result.run.path].items() if old != new.name}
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
        summary = make_summary(self.manifest, self.rows, rank_by=self.rank_by, selections=selections)
        for entry in self.entries:
            summary.methods[entry.name].submitted = entry.result.submitted
        if self.fixed_order:
            summary.methods, summary.fixed_order = {e.name: summary.methods[e.name] for e in self.entries}, True
        summary.notes += self.notes
        return summary

    def measure_name(self, asked: str | None) -> str:
        """A metric that the runs did not measure alike is refused under its plain name, with the reason."""
        if split_up := [note for note in self._metrics[1] if fold(note.partition(" #")[0]) == fold(asked or "")]:
            raise InputError(f"{' '.join(split_up)} Score them with one list and the same --metrics")
        return measure_name(self.manifest, asked)

    @collector_paused()
    def compare(
        self,
        names: Sequence[str],
        measure: str,
        *,
        shared: bool = False,
        against: str | None = None,
        primary: Collection[str] = (),
    ) -> Comparison:
        """On the edits that both of a pair have, or with `shared` on those that the methods' group is ranked on."""
        sheet, group = self.sheet(names), self._group(names[0])
        sheet = sheet.narrowed(group, range(len(names))) if shared and group.shared else sheet
        return compare_lines(sheet, names, measure, against=against, primary=primary)

    def sheet(self, names: Sequence[str]) -> Sheet:
        """A line for each method, without the edits that it was never given."""
        by_method, lines = split(self.rows, "method"), []
        for name in names:
            not_given = set(shared.not_given if (shared := self._group(name).shared) else ())
            lines.append([row for row in by_method[name] if not (row.status == "missing" and row.id in not_given)])
        sheet = Sheet(self.manifest, lines)
        sheet.pooled = any(group.shared and group.headline.pooled for group in map(self._group, names))
        return sheet

    def _group(self, name: str) -> Group:
        return self.figures.groups[self.figures.methods[name].group]

    @cached_property
    def notes(self) -> list[str]:
        """What putting these runs together has kept apart, or has had to assume."""
        return [*self._metrics[1], *self._assumed()] if len(self.results) > 1 else []

    def _assumed(self) -> Iterator[str]:
        manifests = {run_name(result): result.run.manifest for result in self.results}
        if imported := [entry.name for entry in self.entries if entry.method.imported]:
            yield (
                f"Imported from a benchmark's own scripts: {some(imported)}. editval saw none of the pictures, and "
                "assumes that the photos, the judge's snapshot and what it was sent were the same in all runs."
            )
        uses = {extra for m in manifests.values() for extra in chain(m.protocol.uses, *(i.uses for i in m.metrics))}
        if uses and (older := [name for name, m in manifests.items() if not (has_extras(m) or is_imported(m))]):
            yield (
                f"An earlier release made {some(older)}, and did not record each edit's "
                f"{' or '.join(sorted(uses)).replace('_', ' ')}. That is assumed to be the same in all runs."
            )

    @cached_property
    def _metrics(self) -> tuple[dict[Path, dict[str, MetricInfo]], list[str]]:
        """Each run's metrics, and notes. Those of one name that were not measured alike are numbered: `clip_i #2`."""
        forms: dict[str, list[list[_Use]]] = defaultdict(list)
        for result in self.results:
            for use in ((result, public_metric(metric)) for metric in result.run.manifest.metrics):
                _join(forms[use[1].name], use, _unlike)
        named: dict[Path, dict[str, MetricInfo]] = {result.run.path: {} for result in self.results}
        notes = []
        for name, own in forms.items():
            for number, uses in enumerate(own, start=1):
                end = f" #{number}" * (len(own) > 1)
                for result, metric in uses:
                    named[result.run.path][name] = metric.model_copy(
                        update={"name": name + end, "title": metric.title + end}
                    )
                if number > 1:
                    why = next(filter(None, (_unlike(a, b) for b in uses for a in own[0])))
                    runs = [some(run_name(result) for result, _ in form) for form in (own[0], uses)]
                    notes.append(
                        f"{name} #1 ({runs[0]}) is kept apart from #{number} ({runs[1]}), as they differ in {why[0]}."
                    )
        return named, notes


def _unlike(first: _Use, second: _Use) -> list[str]:
    (a, one), (b, other) = first, second
    if one.model_dump(exclude={"uses"}) != other.model_dump(exclude={"uses"}):
        how = [", ".join(filter(None, (metric.checkpoint, metric.compared_with))) for metric in (one, other)]
        return [f"how they were measured ({how[0]}, against {how[1]})"]
    return list(unlike_extras(a.run.manifest, b.run.manifest, one.uses + other.uses))


def _join(groups: list[list[Item]], item: Item, unlike: Callable[[Item, Item], object]) -> None:
    """Adds `item` to the first group that has nothing unlike it, or to a new one."""
    if (group := next((own for own in groups if not any(unlike(other, item) for other in own)), None)) is None:
        groups.append(group := [])
    group.append(item)


def _all_edits(lists: Sequence[BenchmarkInfo]) -> BenchmarkInfo:
    """Where two lists have an edit or a photo, the earlier one's stands."""
    first, ids = lists[0], dict.fromkeys(edit.id for listed in lists for edit in listed.edits)
    edits = {edit.id: edit for listed in lists[::-1] for edit in listed.edits}
    merged = {
        "edits": [edits[edit] for edit in ids],
        "total_edits": max(first.total_edits, len(ids)),
        "photos": {image_id: photo for listed in lists[::-1] for image_id, photo in listed.photos.items()},
        "selection": first.selection if all(listed.selection == first.selection for listed in lists) else {},
        "tags": {tag: sorted({i for own in lists for i in own.tags.get(tag, ())}) for one in lists for tag in one.tags},
    }
    return first.model_copy(update=merged)


def make_boards(results: Sequence[Result]) -> list[Board]:
    together: list[list[Result]] = []
    for result in results:
        _join(together, result, lambda a, b: differences(a.run.manifest, b.run.manifest))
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
    chosen = {name: place for place, name in enumerate(dict.fromkeys(chain(*named.values())))}
    shown = []
    for board, own in zip(boards, entries, strict=True):
        results = board.results
        if chosen:
            paths = {path for entry in own if entry.name in chosen for path, _ in entry.origins}
            own = [e for e in own if e.name in chosen or (e.method.control and paths & {p for p, _ in e.origins})]
            own.sort(key=lambda entry: chosen.get(entry.name, len(chosen)))
            paths |= {entry.result.run.path for entry in own}
            results = [result for result in results if result.run.path in paths]
        if own:
            shown.append(Board(results, own, fixed_order=bool(chosen)))
    ranked, refusals = [], []
    for board in shown:
        try:
            ranked.append(replace(board, rank_by=board.measure_name(rank_by)))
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
