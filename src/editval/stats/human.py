"""The human leaderboard: the share of items that most raters call applied, and the mean answers."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from editval.model.human import QUESTIONS, RatedItem, StudyRatings
from editval.stats.intervals import average_interval
from editval.stats.reliability import krippendorff_alpha
from editval.stats.scores import in_type_order
from editval.vocabulary.edit_types import PUBLISHED_TYPES

Json = dict[str, Any]


def summarise_human(ratings: StudyRatings) -> Json:
    """`methods` maps a method and an edit type to a cell, and `standings` maps a method to its averages, best first.

    A cell has `score`, `low` and `high` (None while nobody has rated it), `n` items, how many of those are `missing`
    images, how many more are `unrated`, and under `q1`, `q2` and `q3` the `mean` answer with its own interval and n.
    `average` is such a cell for the plain mean of the six published types and `overall` for that of all `types`;
    each is None for a method that lacks a score for one of its types. `ranked_by` names the one behind `rank`.
    """
    grouped: dict[str, dict[str, list[RatedItem]]] = defaultdict(lambda: defaultdict(list))
    for item in ratings.items:
        # One photo under several ids is one cluster.
        photo = ratings.photos.get(item.image_id, item.image_id)
        grouped[item.method][item.edit_type].append(item.model_copy(update={"image_id": photo}))
    present = {item.edit_type for item in ratings.items}
    types = in_type_order(present)
    ranked_by = "average" if present >= set(PUBLISHED_TYPES) else "overall"
    standings: dict[str, Json] = {
        method: {"average": _average(by_type, PUBLISHED_TYPES), "overall": _average(by_type, types)}
        for method, by_type in grouped.items()
    }
    scores = {method: row[ranked_by]["score"] for method, row in standings.items() if row[ranked_by]}
    for method, row in standings.items():
        row["rank"] = 1 + sum(other > scores[method] for other in scores.values()) if method in scores else None
    order = sorted(standings, key=lambda method: (-scores.get(method, -1), method))
    return {
        "methods": {m: {t: _cell([grouped[m][t]]) for t in types if t in grouped[m]} for m in order},
        "standings": {method: standings[method] for method in order},
        "types": types,
        "ranked_by": ranked_by,
        "items": len(ratings.items),
        "ratings": sum(len(item.answers) for item in ratings.items),
        "raters_per_item": ratings.raters_per_item,
        "exclusion": ratings.exclusion.model_dump(),
        "alpha": {
            question.key: krippendorff_alpha([_answers(item, index) for item in ratings.items], "ordinal")
            for index, question in enumerate(QUESTIONS)
        },
    }


def _answers(item: RatedItem, index: int) -> list[int]:
    return [answer for answers in item.answers if (answer := answers[index]) is not None]


def _average(by_type: dict[str, list[RatedItem]], types: Sequence[str]) -> Json | None:
    if any(name not in by_type for name in types):
        return None
    cell = _cell([by_type[name] for name in types])
    return None if cell["score"] is None else cell


def _cell(groups: list[list[RatedItem]]) -> Json:
    """The plain mean over `groups`, which are edit types."""
    items = [item for group in groups for item in group]
    # Missing images alone would give a score of 0 before anyone has looked at the others.
    started = all(any(item.answers for item in group) or all(item.missing for item in group) for group in groups)
    scored = [[(item.score, item.image_id) for item in group if item.score is not None] for group in groups]
    cell = _estimate("score", scored if started else [], top=1) | {
        "ratings": sum(len(item.answers) for item in items),
        "missing": sum(item.missing for item in items),
        "unrated": sum(item.score is None for item in items),
    }
    for index, question in enumerate(QUESTIONS):
        means = [[(fmean(given), i.image_id) for i in group if (given := _answers(i, index))] for group in groups]
        cell[question.key] = _estimate("mean", [group for group in means if group], top=3)
    return cell


def _estimate(name: str, groups: list[list[tuple[float, str]]], top: int) -> Json:
    if not groups:
        return {name: None, "low": None, "high": None, "n": 0, "photos": 0}
    samples = [([value for value, _ in group], [photo for _, photo in group]) for group in groups]
    found = average_interval(samples, (0, top)).as_json()
    return {name: found.pop("score"), **found}
