"""Which methods may be ranked together, and their places."""

from collections.abc import Hashable, Mapping
from collections.abc import Set as AbstractSet
from typing import TypeVar

Name = TypeVar("Name")


def rank(scores: Mapping[Name, float | None], *, higher_is_better: bool = True) -> dict[Name, int | None]:
    """Each name's place, best first. Equal scores share a place. Names without a score have none, and come last."""
    scored = {name: score for name, score in scores.items() if score is not None}
    order = sorted(scored, key=scored.__getitem__, reverse=higher_is_better)
    first_with: dict[float, int] = {}
    places: dict[Name, int | None] = {
        name: first_with.setdefault(scored[name], place) for place, name in enumerate(order, start=1)
    }
    return places | {name: None for name in scores if name not in scored}


def alike(covered: Mapping[Name, Mapping[str, AbstractSet[Hashable]]]) -> list[list[Name]]:
    """Groups of methods that have the same edits of every category they share, given each method's edits by category.

    The group with the most edits is first. Leaving out a whole category does not set a method apart.
    """
    groups: list[tuple[dict[str, frozenset[Hashable]], list[Name]]] = []
    for name in sorted(covered, key=lambda name: -sum(map(len, covered[name].values()))):
        own = {category: frozenset(keys) for category, keys in covered[name].items()}
        for edits, members in groups:
            if all(edits.get(category, keys) == keys for category, keys in own.items()):
                edits.update(own)
                members.append(name)
                break
        else:
            groups.append((own, [name]))
    return [members for _, members in groups]
