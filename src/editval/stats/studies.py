"""Human studies under the names that their methods have on the boards, with each method's ratings counted once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from editval.model.human import Exclusion, HumanSummary, RatedItem, StudyRatings
from editval.model.pairwise import PairwiseSummary
from editval.stats.boards import Board
from editval.stats.entries import Entry, run_name, unused
from editval.stats.human import human_summary
from editval.stats.pairwise import pairwise_summary


@dataclass(frozen=True)
class Study:
    name: str
    ratings: StudyRatings
    #: The methods whose ratings came in a submission, and so cannot be checked.
    submitted: frozenset[str] = frozenset()
    #: Who rated each method. Studies that were joined each had raters of their own.
    raters: Mapping[str, Exclusion] = field(default_factory=dict)
    #: The methods in the order that the user asked for, if they did.
    order: Sequence[str] = ()

    def place(self, method: str) -> int:
        """A key to sort by, which leaves the order alone where none was asked for."""
        return self.order.index(method) if method in self.order else len(self.order)

    @cached_property
    def by_method(self) -> dict[str, list[RatedItem]]:
        items: dict[str, list[RatedItem]] = {}
        for item in self.ratings.items:
            items.setdefault(item.method, []).append(item)
        return items


def summary_of(ratings: StudyRatings) -> HumanSummary | PairwiseSummary:
    return pairwise_summary(ratings) if ratings.questions else human_summary(ratings)


def studies_of(boards: Sequence[Board], own: Study | None = None, shown: Sequence[Board] | None = None) -> list[Study]:
    """The user's `own` study and those of the submissions on `boards`, which come from `make_boards`.

    Studies of one sample under one exclusion rule become one. `shown` is the result of `arranged`, where it was used.
    """
    entries = [entry for board in boards for entry in board.entries]
    given = [(own, _names_in(own, entries))] if own else []
    for result in (result for board in boards for result in board.results):
        if result.ratings:
            names = {name: entry.name for entry in entries for path, name in entry.origins if path == result.run.path}
            given.append((Study(run_name(result), result.ratings, frozenset(names.values())), names))
    visible = None if shown is None else [entry for board in shown for entry in board.entries]
    joined: list[Study] = []
    for study, names in given:
        parts = {
            name: part
            for old, own in study.by_method.items()
            for name, part in _standing_as(names[old], own, entries, visible)
        }
        if study.ratings.questions:
            _add_pairwise(joined, replace(study, ratings=study.ratings.renamed(parts)))
            continue
        rated = [earlier.by_method for earlier in joined if not earlier.ratings.questions]
        if new := {n: p for n, p in parts.items() if all(_sample(own.get(n, ())) != _sample(p) for own in rated)}:
            _join(joined, study, study.ratings.renamed(new))
    order = [entry.name for board in shown or () if board.fixed_order for entry in board.entries]
    return [_in_order(replace(study, order=order)) for study in joined]


def _in_order(study: Study) -> Study:
    """Of each pair, the method that was named earlier comes first."""
    pairs = [c.flipped() if study.place(c.second) < study.place(c.first) else c for c in study.ratings.comparisons]
    pairs.sort(key=lambda pair: (study.place(pair.first), study.place(pair.second)))
    return replace(study, ratings=study.ratings.model_copy(update={"comparisons": pairs}))


def _names_in(study: Study, entries: Sequence[Entry]) -> dict[str, str]:
    """A rated method is the entry that has the images which people saw. It keeps no name that other images have."""
    names: dict[str, str] = {}
    for method, items in study.by_method.items():
        free = [entry for entry in entries if entry.name not in names.values()]
        namesakes = [entry for entry in free if any(name == method for _, name in entry.origins)]
        # A method that the study has under its own name is not this one renamed, even if their images are the same.
        others = [e for e in free if not e.method.control and not any(n in study.by_method for _, n in e.origins)]
        same = [entry for entry in (*namesakes, *others) if _agreement(entry, items) == {True}]
        unproven = [entry for entry in namesakes if not _agreement(entry, items)]
        if same or len({entry.name for entry in unproven}) == 1:  # a paper's table has one name on several boards
            names[method] = (same or unproven)[0].name
        else:
            taken = {*(entry.name for entry in entries), *names.values()}
            names[method] = unused(f"{method} ({study.name})", taken) if namesakes or method in taken else method
    return names


def _agreement(entry: Entry, items: Sequence[RatedItem]) -> set[bool]:
    """For the images that both know the digest of, whether they are the same."""
    digests = ((item.sha256, entry.outputs.get((item.id, item.variant))) for item in items)
    return {rated == scored for rated, scored in digests if rated and scored}


def _standing_as(
    name: str, items: list[RatedItem], entries: Sequence[Entry], visible: Sequence[Entry] | None
) -> Iterator[tuple[str, list[RatedItem]]]:
    """A method's items as the boards show it: whole, by setting, or not at all."""
    if visible is None or all(entry.name != name for entry in entries):
        yield name, items
        return
    for entry in visible:
        if entry.name == name:
            yield name, items
        elif entry.sweep == name and (part := [item for item in items if (item.id, item.variant) in entry.outputs]):
            yield entry.name, part


def _sample(items: Sequence[RatedItem]) -> set[tuple[str, str]]:
    return {(item.id, item.variant) for item in items}


def _add_pairwise(joined: list[Study], study: Study) -> None:
    """Two submissions may carry the same votes, and so may the study that they were made from."""
    known = {pair.model_dump_json() for earlier in joined for pair in earlier.ratings.comparisons}
    if any(pair.model_dump_json() not in known for pair in study.ratings.comparisons):
        named = {name for pair in study.ratings.comparisons for name in (pair.first, pair.second)}
        joined.append(replace(study, submitted=frozenset(named if study.submitted else ())))


def _join(joined: list[Study], study: Study, ratings: StudyRatings) -> None:
    methods = {item.method for item in ratings.items}
    raters = dict.fromkeys(methods, study.ratings.exclusion)
    submitted = frozenset(methods if study.submitted else ())
    for index, earlier in enumerate(joined):
        if _design(earlier.ratings) == _design(ratings) and methods.isdisjoint(earlier.by_method):
            joined[index] = Study(
                f"{earlier.name}, {study.name}",
                earlier.ratings.model_copy(update={"items": earlier.ratings.items + ratings.items}),
                earlier.submitted | submitted,
                {**earlier.raters, **raters},
            )
            return
    joined.append(replace(study, ratings=ratings, submitted=submitted, raters=raters))


def _design(ratings: StudyRatings) -> tuple[object, ...]:
    rule = ratings.exclusion.rule, ratings.exclusion.applied
    return ratings.benchmark_sha256, ratings.photos, ratings.questions, rule, {i.id for i in ratings.items}
