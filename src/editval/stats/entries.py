"""One identity and one name for each method, however many runs and submissions it is in."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from editval.model.records import MethodInfo, ScoreRow
from editval.model.variants import Settings
from editval.stats.sheet import split
from editval.stats.variants import setting_name, variants_of
from editval.store.submissions import Description, Result


@dataclass(frozen=True, eq=False)
class Entry:
    """A method on a board. `name` is its own, with its run's added when another entry has the same."""

    name: str
    method: MethodInfo
    rows: list[ScoreRow]
    result: Result
    about: Description | None = None
    #: The other files that hold this method, each with the name that it has there.
    repeats: tuple[tuple[Path, str], ...] = ()
    #: Where one setting of a sweep stands as a method: that setting, and the name of the whole sweep's entry.
    setting: str | None = None
    sweep: str | None = None

    @property
    def origins(self) -> tuple[tuple[Path, str], ...]:
        return ((self.result.run.path, self.method.name), *self.repeats)

    @cached_property
    def outputs(self) -> dict[tuple[str, str], str | None]:
        """The digest of each output, by edit and variant."""
        return {(row.id, row.variant): row.sha256 for row in self.rows}

    @cached_property
    def verdicts(self) -> frozenset[tuple[object, ...]]:
        grades = [grade.name for grade in self.result.run.manifest.protocol.grades]
        return frozenset(
            (r.id, r.variant, r.status, r.applied, r.sha256, *map(r.metrics.get, grades)) for r in self.rows
        )

    @cached_property
    def variants(self) -> dict[str, Settings]:
        return variants_of(self.method, (row.variant for row in self.rows))

    @cached_property
    def settings(self) -> dict[str, list[str]]:
        """The variants of each setting, with numbers in their order. Variants that differ only in the seed are one."""
        found = defaultdict(list)
        for variant, settings in self.variants.items():
            found[setting_name(settings)].append(variant)
        return dict(found)

    @property
    def setting_values(self) -> Settings:
        """The swept values that all of its variants have."""
        first, *others = self.variants.values()
        return {name: value for name, value in first.items() if all(own.get(name) == value for own in others)}


def entries_of(results: Sequence[Result]) -> list[Entry]:
    """A control that several runs scored alike counts once. So does a submission beside its run, whatever its name."""
    entries: list[Entry] = []
    for result in sorted(results, key=lambda result: result.submitted):
        rows, earlier = split(result.run.rows, "method"), len(entries)
        for method in result.run.manifest.methods:
            entry = Entry(method.name, method, rows[method.name], result, result.descriptions.get(method.name))
            candidates = range(earlier) if method.control or result.submitted else ()
            same = [index for index in candidates if is_same_method(entries[index], entry)]
            if same:
                index = min(same, key=lambda index: entries[index].name != entry.name)
                first = entries[index]
                entries[index] = replace(first, about=first.about or entry.about, repeats=first.repeats + entry.origins)
            else:
                entries.append(entry)
    return entries


def is_same_method(a: Entry, b: Entry) -> bool:
    """Under two names, only the same image files show it. An editor that does what a control does is no control."""
    if a.name != b.name and (a.method.control or b.method.control or not any(row.sha256 for row in a.rows)):
        return False
    return a.verdicts == b.verdicts


def told_apart(boards: Sequence[Sequence[Entry]]) -> list[list[Entry]]:
    """The entries, with names that no other entry of any board has."""
    sharing = defaultdict(list)
    for entries in boards:
        for entry in entries:
            sharing[entry.name].append(entry)
    taken = {name for name, entries in sharing.items() if len(entries) == 1}
    renamed = {}
    for name, entries in sharing.items():
        sources = Counter(run_name(entry.result) for entry in entries)
        for entry in entries if len(entries) > 1 else ():
            source = run_name(entry.result)
            source = source if sources[source] == 1 else f"{entry.result.run.path.resolve().parent.name}/{source}"
            renamed[entry] = replace(entry, name=unused(f"{name} ({source})", taken))
            taken.add(renamed[entry].name)
    return [[renamed.get(entry, entry) for entry in entries] for entries in boards]


def run_name(result: Result) -> str:
    return result.run.path.stem if result.submitted else result.run.path.resolve().name


def unused(name: str, taken: Iterable[str]) -> str:
    used = set(taken)
    return next(n for n in (name, *(f"{name} #{number}" for number in range(2, len(used) + 3))) if n not in used)
