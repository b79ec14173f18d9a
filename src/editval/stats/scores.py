"""From a method's rows to one number an edit, and which methods may be ranked together."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from typing import Literal, NamedTuple, TypeVar

from editval.model.edits import EditKey
from editval.model.records import Manifest, ScoreRow
from editval.stats.intervals import Sample
from editval.vocabulary.edit_types import EDIT_TYPES

State = Literal["complete", "incomplete", "not_run", "unsupported"]
FAILURES = ("missing", "unreadable")


class Brief(NamedTuple):
    """What a summary reads of a row. 100,000 whole rows do not fit a processor's cache, and are slow to go over."""

    edit: int
    variant: str
    status: str
    applied: bool | None
    clean: bool | None
    subject_kept: float | None
    rest_kept: float | None
    preserved: bool | None
    dino_similarity: float | None


#: A row's number, or None to leave the row out.
Measure = Callable[[ScoreRow | Brief], float | None]
Name = TypeVar("Name")
Row = TypeVar("Row", ScoreRow, Brief)
Key = TypeVar("Key")


def applied(row: ScoreRow | Brief) -> float | None:
    return 0.0 if row.status in FAILURES else row.applied


def clean(row: ScoreRow | Brief) -> float | None:
    """Where nothing was to be preserved, applied is enough."""
    return row.clean if row.status == "scored" and row.clean is not None else applied(row)


def edit_key(row: ScoreRow) -> EditKey:
    return (row.class_name, row.edit_type, row.image_id, row.to)


def photo_digests(manifest: Manifest) -> dict[str, str]:
    return {image_id: photo.sha256 for image_id, photo in manifest.benchmark.photos.items()}


def in_type_order(types: Iterable[str]) -> list[str]:
    given = set(types)
    return [name for name in EDIT_TYPES if name in given] + sorted(given.difference(EDIT_TYPES))


def split(rows: Iterable[Row], field: str) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[getattr(row, field)].append(row)
    return dict(groups)


def state_of(counts: Counter[str]) -> State:
    """Of one method's rows of one type, from how many have each status."""
    if counts["error"]:
        return "incomplete"
    if counts["scored"]:
        return "complete"
    return "unsupported" if counts["unsupported"] else "complete" if counts["unreadable"] else "not_run"


def edit_scores(rows: Iterable[Row], measure: Measure, edit_of: Callable[[Row], Key]) -> dict[Key, float]:
    """Each edit's mean over its variants, so that an edit weighs the same however many it has."""
    scores: dict[Key, float] = {}
    several: dict[Key, list[float]] = {}
    for row in rows:
        if (value := measure(row)) is not None:
            key = edit_of(row)
            if key in scores:
                several.setdefault(key, [scores[key]]).append(value)
            else:
                scores[key] = float(value)
    scores.update((key, math.fsum(values) / len(values)) for key, values in several.items())
    return scores


def sample(scores: Mapping[EditKey, float], digests: Mapping[str, str]) -> Sample:
    """A photo is known by its content where that is recorded, so one photo under several ids is one cluster."""
    return list(scores.values()), [digests.get(key[2], key[2]) for key in scores]


def alike(covered: Mapping[Name, Mapping[str, AbstractSet[Hashable]]]) -> list[list[Name]]:
    """Groups of methods that have the same edits of every type they share, given each method's edits by type.

    The group with the most edits is first. Leaving out a whole type does not set a method apart.
    """
    groups: list[tuple[dict[str, frozenset[Hashable]], list[Name]]] = []
    for name in sorted(covered, key=lambda name: -sum(map(len, covered[name].values()))):
        own = {edit_type: frozenset(keys) for edit_type, keys in covered[name].items()}
        for edits, members in groups:
            if all(edits.get(edit_type, keys) == keys for edit_type, keys in own.items()):
                edits.update(own)
                members.append(name)
                break
        else:
            groups.append((own, [name]))
    return [members for _, members in groups]


def ranks(scores: Sequence[float]) -> dict[float, int]:
    """Each score's place, highest first. Equal scores share one."""
    places: dict[float, int] = {}
    for place, score in enumerate(sorted(scores, reverse=True), start=1):
        places.setdefault(score, place)
    return places
