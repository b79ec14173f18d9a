"""From a method's rows to one number an edit."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from editval.model.records import FAILURES, Manifest, ScoreRow
from editval.model.summary import State


class CompactRow(NamedTuple):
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
    metrics: dict[str, float]


#: A row's number, or None to leave the row out.
Reader = Callable[[ScoreRow | CompactRow], float | None]
Row = TypeVar("Row", ScoreRow, CompactRow)
Item = TypeVar("Item")
Key = TypeVar("Key")


def applied(row: ScoreRow | CompactRow) -> float | None:
    return 0.0 if row.status in FAILURES else row.applied


def clean(row: ScoreRow | CompactRow) -> float | None:
    """Where nothing was to be preserved, applied is enough."""
    return row.clean if row.status == "scored" and row.clean is not None else applied(row)


def photo_clusters(manifest: Manifest) -> dict[str, str]:
    """What each image id is resampled with: its scene, or its content, so that a photo under two ids counts once."""
    return {image_id: photo.cluster for image_id, photo in manifest.benchmark.photos.items()}


def split(rows: Iterable[Item], field: str) -> dict[str, list[Item]]:
    groups = defaultdict(list)
    for row in rows:
        groups[getattr(row, field)].append(row)
    return dict(groups)


def is_judged(counts: Counter[str]) -> bool:
    """Whether the protocol judges any of a category's edits, from how many of all methods' rows have each status."""
    return bool(counts["scored"] or counts["error"] or not counts["unsupported"])


def state_of(counts: Counter[str]) -> State:
    """Of one method's rows of a category that is judged, from how many have each status."""
    if counts["error"]:
        return "incomplete"
    if counts["scored"] or counts["unreadable"]:
        return "complete"
    return "unsupported" if counts["unsupported"] and not counts["missing"] else "not_run"


def metric_state(rows: Iterable[ScoreRow | CompactRow], name: str) -> State:
    """Of one method's rows of a category, for a metric. It needs no verdict, and may not apply to every edit."""
    found = {(row.status, name in row.metrics) for row in rows}
    if all(status == "missing" for status, _ in found):
        return "not_run"
    return "complete" if any(measured or status == "unreadable" for status, measured in found) else "unsupported"


def edit_scores(rows: Iterable[Row], read: Reader, edit_of: Callable[[Row], Key]) -> dict[Key, float]:
    """Each edit's mean over its variants, so that an edit weighs the same however many it has."""
    scores: dict[Key, float] = {}
    several: dict[Key, list[float]] = {}
    for row in rows:
        if (value := read(row)) is not None:
            key = edit_of(row)
            if key in scores:
                several.setdefault(key, [scores[key]]).append(value)
            else:
                scores[key] = float(value)
    scores.update((key, math.fsum(values) / len(values)) for key, values in several.items())
    return scores
