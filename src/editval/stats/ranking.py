"""Which methods are ranked together, on which edits, and their places."""

from collections import Counter
from collections.abc import Mapping
from collections.abc import Set as AbstractSet
from typing import TypeVar

from editval.model.records import Grouping
from editval.model.summary import Shared
from editval.stats.notes import some
from editval.support.names import counted

Name = TypeVar("Name")
#: The ids of each method's edits.
Edits = Mapping[str, AbstractSet[str]]
#: A method is ranked apart if it would leave a group less than this share of the edits that its members share.
_LEAST_KEPT = 0.25
_MOST_NAMED = 3


def rank(scores: Mapping[Name, float | None], *, higher_is_better: bool = True) -> dict[Name, int | None]:
    """Each name's place, best first. Equal scores share a place. A name with no score, or with no rival, has none."""
    scored = {name: score for name, score in scores.items() if score is not None}
    order = sorted(scored, key=scored.__getitem__, reverse=higher_is_better)
    first_with: dict[float, int] = {}
    places = {name: first_with.setdefault(scored[name], n) if order[1:] else None for n, name in enumerate(order, 1)}
    return places | {name: None for name in scores if name not in scored}


def shared_edits(have: Edits, made: Edits | None = None) -> list[tuple[list[str], set[str]]]:
    """The groups to rank together, largest first, each with the edits that all of its members have.

    `made` leaves out the edits that count only as missing. Methods that made no edit in common are in no one group.
    """
    made = made or have
    groups: list[tuple[list[str], set[str]]] = []
    for name in sorted(have, key=lambda name: -len(made[name])):
        for members, shared in groups:
            enough = len(shared & have[name]) >= max(1, _LEAST_KEPT * len(shared) * (len(members) > 1))
            if enough and not any(made[name].isdisjoint(made[other]) for other in members):
                members.append(name)
                shared.intersection_update(have[name])
                break
        else:
            groups.append(([name], set(have[name])))
    return sorted(groups, key=lambda group: (len(group[0]) == 1, -len(group[0]) * len(group[1])))


def left_out(grouping: Grouping, category_of: Mapping[str, str], shared: AbstractSet[str], have: Edits) -> Shared:
    """What a group lacks of the edits in `category_of`. `have` is of the group's members."""
    sizes, lost = Counter(category_of.values()), Counter(c for edit, c in category_of.items() if edit not in shared)
    ran = {name: {category_of.get(edit) for edit in own} for name, own in have.items()}
    parts = []
    for category in grouping.in_order(category for category in lost if lost[category] == sizes[category]):
        lacking = [name for name in have if category not in ran[name]]
        by_whom = f"; not run by {some(lacking)}" if 0 < len(lacking) < min(len(have), _MOST_NAMED + 1) else ""
        parts.append(f"{grouping.title(category)} ({counted(sizes[category], 'edit')}{by_whom})")
    if partly := grouping.in_order(category for category in lost if lost[category] < sizes[category]):
        parts.append(
            "and " * bool(parts)
            + f"{counted(sum(map(lost.__getitem__, partly)), 'edit')} of {some(map(grouping.title, partly))}"
        )
    count = f"{len(shared)} of the {counted(len(category_of), 'edit')}"
    who = some(have) if len(have) <= _MOST_NAMED else f"{len(have)} methods"
    words = f"{who} are ranked on the edits that they share, {count}. Left out: {', '.join(parts)}."
    if len(have) == 1:
        words = f"{some(have)} shares too few edits with the others to be ranked. Its figures are on {count}."
    return Shared(edits=sorted(shared), left_out=dict(lost), words=words)
