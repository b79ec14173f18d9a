"""Putting several runs together: those of one list, photos and protocol share a board, and no others do."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from editval.model.records import Manifest, MethodInfo, ScoreRow
from editval.stats import scores
from editval.stats.summary import summarise
from editval.store.submissions import Description, Result
from editval.support.redact import redact_text


@dataclass(frozen=True)
class Entry:
    """A method on a board. `name` is its own, with its run's added when another entry has the same."""

    name: str
    method: MethodInfo
    rows: list[ScoreRow]
    result: Result
    about: Description | None = None


@dataclass
class Board:
    results: list[Result]
    entries: list[Entry] = field(default_factory=list)

    @cached_property
    def manifest(self) -> Manifest:
        """As if one run had scored all the entries, on every edit that any of them has."""
        manifests = [result.run.manifest for result in self.results]
        lists = [manifest.benchmark for manifest in manifests]
        first = lists[0]
        merged = {
            "edits": list({edit.edit.key: edit for listed in lists for edit in listed.edits}.values()),
            "photos": {image_id: photo for listed in lists for image_id, photo in listed.photos.items()},
            "selection": first.selection if all(listed.selection == first.selection for listed in lists) else {},
        }
        methods = [entry.method.model_copy(update={"name": entry.name}) for entry in self.entries]
        return manifests[0].model_copy(update={"benchmark": first.model_copy(update=merged), "methods": methods})

    @cached_property
    def rows(self) -> list[ScoreRow]:
        return [
            row if row.method == entry.name else row.model_copy(update={"method": entry.name})
            for entry in self.entries
            for row in entry.rows
        ]

    @cached_property
    def summary(self) -> dict[str, Any]:
        return summarise(self.manifest, self.rows)


def make_boards(results: Sequence[Result]) -> list[Board]:
    boards: list[Board] = []
    for result in results:
        for board in boards:
            if not any(differences(other.run.manifest, result.run.manifest) for other in board.results):
                board.results.append(result)
                break
        else:
            boards.append(Board([result]))
    entries = [_entries(board) for board in boards]
    uses = Counter(entry.name for own in entries for entry in own)
    taken = {name for name, count in uses.items() if count == 1}
    for board, own in zip(boards, entries, strict=True):
        for entry in own:
            name = entry.name
            if uses[name] > 1:
                name = unused(f"{name} ({run_name(entry.result)})", taken)
            taken.add(name)
            board.entries.append(replace(entry, name=name))
    return boards


def run_name(result: Result) -> str:
    return result.run.path.stem if result.submitted else result.run.path.resolve().name


def unused(name: str, taken: Iterable[str]) -> str:
    used = set(taken)
    return next(n for n in (name, *(f"{name} #{number}" for number in range(2, len(used) + 3))) if n not in used)


def differences(first: Manifest, second: Manifest) -> list[str]:
    """What keeps two runs from being ranked together, each as "the edit list (a, against b)"."""
    found = []
    a, b = first.benchmark, second.benchmark
    if (a.sha256, a.total_edits) != (b.sha256, b.total_edits):
        named = [f"{listed.name} with {listed.total_edits} edits and digest {listed.sha256[:8]}" for listed in (a, b)]
        found.append(f"the edit list ({named[0]}, against {named[1]})")
    if other := [i for i, photo in a.photos.items() if i in b.photos and b.photos[i].sha256 != photo.sha256]:
        found.append(f"the content of {len(other)} of the photos ({', '.join(other[:5])}{', …' * (len(other) > 5)})")
    # A hosted judge may be named by a path, which a submission shortens.
    p, q = (m.protocol.model_copy(update={"judge": redact_text(m.protocol.judge)}) for m in (first, second))
    if p.name != q.name:
        found.append(f"the protocol ({p.name}, against {q.name})")
    elif p.version != q.version:
        found.append(f"the protocol's version ({p.name} {p.version}, against {q.version})")
    elif p.judge != q.judge:
        found.append(f"the judge ({p.judge}, against {q.judge})")
    elif p.models != q.models:
        changed = sorted({name for name, _ in p.models.items() ^ q.models.items()})
        found.append(f"the models or their revisions ({', '.join(changed)})")
    elif p != q:
        found.append("the protocol's similarity model or its unvalidated types")
    return found


def why_apart(first: Board, second: Board) -> str:
    """Of two boards, the second of which was opened later."""
    pairs = ((a.run.manifest, b.run.manifest) for b in second.results for a in first.results)
    return " and ".join(next(found for pair in pairs if (found := differences(*pair))))


def _entries(board: Board) -> list[Entry]:
    """A control that several runs scored alike, or a method given both as a run and as its submission, counts once."""
    entries: list[Entry] = []
    for result in sorted(board.results, key=lambda result: result.submitted):
        rows = scores.split(result.run.rows, "method")
        for method in result.run.manifest.methods:
            entry = Entry(method.name, method, rows[method.name], result, result.descriptions.get(method.name))
            may_repeat = method.control or result.submitted
            for index, other in enumerate(entries if may_repeat else ()):
                if other.name == entry.name and _verdicts(other) == _verdicts(entry):
                    entries[index] = replace(other, about=other.about or entry.about)
                    break
            else:
                entries.append(entry)
    return entries


def _verdicts(entry: Entry) -> set[tuple[object, ...]]:
    return {(scores.edit_key(row), row.variant, row.status, row.applied, row.sha256) for row in entry.rows}
