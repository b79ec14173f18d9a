"""Which outputs a pairwise study sets side by side, and on which sides."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations

from editval.model.human import Compared
from editval.study.folder import Comparison, Item
from editval.study.kinds import SOURCE
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.names import resolve


def pairs_of(methods: Sequence[str], against: str | None) -> list[tuple[str, str]]:
    """Every pair, or `against` with each of the others."""
    if len(methods) < 2:
        raise InputError(f"a pairwise study needs two methods or more, and has only {methods[0]}")
    if against is None:
        return list(combinations(methods, 2))
    first = resolve(against, methods, "method")
    return [(first, method) for method in methods if method != first]


def comparisons_of(
    items: Sequence[Item], pairs: Sequence[tuple[str, str]], instructions: Mapping[str, str], name: Callable[..., str]
) -> Iterator[Comparison]:
    """`items` has one setting of each edit, and `instructions` the list's own wording. `name` makes blinded names.

    The sides take turns within each category, in an order that nobody can work out, so each method gets half of each.
    """
    by_method: dict[str, dict[str, Item]] = defaultdict(dict)
    for item in items:
        by_method[item.method][item.edit_id] = item
    for first, second in pairs:
        both = [(a, b) for a in by_method[first].values() if (b := by_method[second].get(a.edit_id))]
        both = [(a, b) for a, b in both if not (a.missing and b.missing)]
        if not both:
            log.warning(f"{first} and {second} have no sampled edit in common, so they are not compared")
        shuffled = sorted(
            both, key=lambda two: (two[0].missing or two[1].missing, two[0].category, name(two[0].id, second))
        )
        turns = {a.id: turn for turn, (a, _) in enumerate(shuffled, start=int(name(first, second)[1:], 16))}
        for a, b in both:
            compared = Compared(id=a.edit_id, image_id=a.image_id, first=first, second=second)
            compared.variants, compared.swapped = (a.variant, b.variant), turns[a.id] % 2 == 1
            task = Comparison(id=name(a.id, b.id), edit_id=a.edit_id, category=a.category, compared=compared)
            task.prompt = a.prompt if a.prompt == b.prompt else instructions[a.edit_id]
            if a.missing or b.missing:
                compared.forfeit = 0 if a.missing else 1
            else:
                task.pictures = _pictures(*((b, a) if compared.swapped else (a, b)), name("source", a.image_id))
            yield task


def _pictures(left: Item, right: Item, photo: str) -> dict[str, str]:
    """In a chain each method edited its own last output. Both are shown, beside the `photo` that it began with."""
    pictures = {place: picture for place, picture in left.pictures.items() if place != "edit"} | {SOURCE: photo}
    if left.pictures[SOURCE] != photo:
        pictures |= {f"{SOURCE}_left": left.pictures[SOURCE], f"{SOURCE}_right": right.pictures[SOURCE]}
    return pictures | {"left": left.id, "right": right.id}
