"""Finding people's score for each row of a run."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from collections.abc import Set as AbstractSet
from typing import NamedTuple

from editval.model.human import RatedItem, StudyRatings
from editval.model.records import FAILURES, ScoreRow
from editval.store.runs import Run
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.names import fold, fold_id


class Pair(NamedTuple):
    row: ScoreRow
    #: Equal for rows of one photo or scene, whatever their image ids.
    photo: str
    #: People's score for the same image, if they rated it.
    human: float | None = None


def has_no_image(row: ScoreRow) -> bool:
    """An edit that the judge does not support has that status with or without an output."""
    return row.status in FAILURES or (row.status == "unsupported" and row.file is None)


def rows_by_method(run: Run) -> dict[str, list[ScoreRow]]:
    """Without the categories for which a method has no files: those were not run, and get no score."""
    was_run = {(row.method, row.category) for row in run.rows if row.status != "missing"}
    rows = defaultdict(list)
    for row in run.rows:
        if (row.method, row.category) in was_run:
            rows[row.method].append(row)
    return dict(rows)


def pair_with_run(ratings: StudyRatings, population: AbstractSet[str], run: Run) -> dict[str, list[Pair]]:
    """By method. `population` has the ids of the edits that the sample speaks for; if it is empty, the run's do."""
    if ratings.benchmark_sha256 not in (None, run.manifest.benchmark.sha256):
        raise InputError(
            f"the study used the edit list {ratings.benchmark_name}, and {run.path} another one, "
            f"{run.manifest.benchmark.name}"
        )
    scored = rows_by_method(run)
    studied = sorted({item.method for item in ratings.items})
    rows = {m: [row for row in scored.get(m, ()) if not population or row.id in population] for m in studied}
    if absent := [method for method in studied if not rows[method]]:
        if absent == studied:
            raise InputError(
                f"{run.path} has scored none of the study's methods ({', '.join(studied)}) on the study's edits"
            )
        log.warning(f"{run.path} has no scores for {', '.join(absent)}")
    photos = {image_id: photo.cluster for image_id, photo in run.manifest.benchmark.photos.items()}
    return {
        method: _pair(own, [item for item in ratings.items if item.method == method], photos, by_id=bool(population))
        for method, own in rows.items()
        if own
    }


def _spelling(output: ScoreRow | RatedItem) -> tuple[str, str, str]:
    """An address of 2023 does not show where the target ends and the setting begins, so the two are joined."""
    words = re.findall(r"=-|\d+|[^\d=]+", f"{output.to}_{output.variant}")  # 0.5, 0.05 and =-0.5 stay apart
    name = " ".join(filter(None, (word if word == "=-" else fold(word) for word in words)))
    return output.category, fold_id(output.image_id), name


def _pair(rows: Sequence[ScoreRow], items: Sequence[RatedItem], photos: dict[str, str], *, by_id: bool) -> list[Pair]:
    def key(output: ScoreRow | RatedItem) -> Hashable:
        return (output.id, output.variant) if by_id else _spelling(output)

    rated: dict[Hashable, list[RatedItem]] = defaultdict(list)
    for item in items:
        if item.answers:
            rated[key(item)].append(item)
    pairs = []
    for row in rows:
        same = [item for item in rated[key(row)] if fold(item.class_name) in ("", fold(row.class_name))]
        same = [item for item in same if item.sha256 in (None, row.sha256 or item.sha256)]
        human = same[0].score if same and not has_no_image(row) else None
        pairs.append(Pair(row, photos.get(row.image_id, row.image_id), human))
    if (lost := sum(map(len, rated.values())) - sum(pair.human is not None for pair in pairs)) > 0:
        log.warning(f"{items[0].method}: the run lacks {lost} of the rated images, or has other images in their place")
    return pairs
