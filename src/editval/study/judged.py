"""A study beside a scored run: how far people and the judge agree, and the human-corrected score."""

import re
from collections import defaultdict
from collections.abc import Sequence
from collections.abc import Set as AbstractSet
from statistics import fmean
from typing import Any

import numpy as np
from scipy.stats import kendalltau, spearmanr

from editval.model.edits import EditKey
from editval.model.human import RatedItem, StudyRatings
from editval.model.records import ScoreRow
from editval.stats.agreement import kappa
from editval.stats.corrected import Output, corrected_score
from editval.stats.intervals import mean_interval
from editval.stats.scores import FAILURES, applied, in_type_order, photo_digests, split
from editval.store.runs import Run
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.names import fold, fold_id
from editval.vocabulary.edit_types import PUBLISHED_TYPES

Json = dict[str, Any]
#: A run's row, and people's score for the same image if they rated it.
_Pair = tuple[ScoreRow, float | None]

#: Stands in for the judge where it gave no verdict. Any constant does: people's ratings alone then set the level.
_NO_OPINION = 0.5


def compare_with_run(ratings: StudyRatings, population: AbstractSet[EditKey], run: Run) -> Json:
    """`population` has the edits that the sample speaks for. If it is empty, those of the run are assumed."""
    if ratings.benchmark_sha256 not in (None, run.manifest.benchmark.sha256):
        raise InputError(
            f"the study used the edit list {ratings.benchmark_name}, and {run.path} another one, "
            f"{run.manifest.benchmark.name}"
        )
    was_run = {(row.method, row.edit_type) for row in run.rows if row.status != "missing"}
    drawn_from = (row for row in run.rows if not population or row.edit.key in population)
    rows = split((row for row in drawn_from if (row.method, row.edit_type) in was_run), "method")
    studied = sorted({item.method for item in ratings.items})
    if absent := [method for method in studied if method not in rows]:
        if absent == studied:
            raise InputError(
                f"{run.path} has scored none of the study's methods ({', '.join(studied)}) on the study's edits"
            )
        log.warning(f"{run.path} has no scores for {', '.join(absent)}")
    items = {method: [item for item in ratings.items if item.method == method] for method in studied}
    pairs = {method: _pair(rows[method], items[method]) for method in studied if method in rows}
    photos = photo_digests(run.manifest)
    every = [pair for own in pairs.values() for pair in own]
    types = in_type_order(row.edit_type for row, human in every if human is not None)
    return {
        "agreement": {
            "items": _agreement(every, photos),
            "types": {name: _agreement([p for p in every if p[0].edit_type == name], photos) for name in types},
            "ranking": _ranking(pairs),
        },
        "corrected": {method: _corrected(own, items[method], photos) for method, own in pairs.items()},
    }


def _identity(output: ScoreRow | RatedItem) -> tuple[str, str, str]:
    """An address of 2023 does not show where the target ends and the setting begins, so the two are joined."""
    words = re.findall(r"=-|\d+|[^\d=]+", f"{output.to}_{output.variant}")  # 0.5, 0.05 and =-0.5 stay apart
    name = " ".join(filter(None, (word if word == "=-" else fold(word) for word in words)))
    return output.edit_type, fold_id(output.image_id), name


def _pair(rows: Sequence[ScoreRow], items: Sequence[RatedItem]) -> list[_Pair]:
    rated: dict[tuple[str, str, str], list[RatedItem]] = defaultdict(list)
    for item in items:
        if item.answers:
            rated[_identity(item)].append(item)
    pairs: list[_Pair] = []
    for row in rows:
        same = [item for item in rated[_identity(row)] if fold(item.class_name) in ("", fold(row.class_name))]
        same = [item for item in same if item.sha256 in (None, row.sha256 or item.sha256)]
        pairs.append((row, same[0].score if same and row.status not in FAILURES else None))
    if (lost := sum(map(len, rated.values())) - sum(human is not None for _, human in pairs)) > 0:
        log.warning(f"{items[0].method}: the run lacks {lost} of the rated images, or has other images in their place")
    return pairs


def _agreement(pairs: Sequence[_Pair], photos: dict[str, str]) -> Json:
    """Of the items on which both gave a verdict. Raters who tie give none."""
    both = [(row, human) for row, human in pairs if human is not None and row.applied is not None]
    decided = [(row, human == 1) for row, human in both if human != 0.5]
    counts = {
        name: sum((row.applied, yes) == verdicts for row, yes in decided)
        for name, verdicts in (
            ("both", (True, True)),
            ("judge_only", (True, False)),
            ("people_only", (False, True)),
            ("neither", (False, False)),
        )
    }
    result: Json = {"n": len(decided), "ties": len(both) - len(decided), "applied_by": counts}
    if not decided:
        return result | dict.fromkeys(("accuracy", "low", "high", "kappa"))
    agreed = mean_interval(
        [row.applied == yes for row, yes in decided], [photos.get(row.image_id, row.image_id) for row, _ in decided]
    )
    people, judge = np.array([(yes, row.applied) for row, yes in decided]).T
    beyond_chance = kappa(people, judge, np.ones(len(decided)))
    result |= {"accuracy": agreed.value, "low": agreed.low, "high": agreed.high}
    return result | {"kappa": None if np.isnan(beyond_chance) else beyond_chance}


def _ranking(pairs: dict[str, list[_Pair]]) -> Json:
    """Both sides score the same items, with each type weighing the same, so only the verdicts can differ."""
    methods = {}
    sampled = {row.edit.key for others in pairs.values() for row, human in others if human is not None}
    for method, own in pairs.items():
        by_type: dict[str, list[tuple[float, float]]] = defaultdict(list)
        for row, human in own:
            people = 0.0 if row.status in FAILURES and row.edit.key in sampled else human
            if people is not None and (judge := applied(row)) is not None:
                by_type[row.edit_type].append((people, judge))
        if by_type:
            means = [
                round(fmean(fmean(pair[side] for pair in cell) for cell in by_type.values()), 12) for side in (0, 1)
            ]
            methods[method] = {"people": means[0], "judge": means[1], "n": sum(map(len, by_type.values()))}
    sides = [[scores[side] for scores in methods.values()] for side in ("people", "judge")]
    ordered = all(len(set(scores)) > 1 for scores in sides)
    return {
        "methods": dict(sorted(methods.items(), key=lambda entry: -entry[1]["people"])),
        "kendall_tau": round(float(kendalltau(*sides).statistic), 12) if ordered else None,
        "spearman_rho": round(float(spearmanr(*sides).statistic), 12) if ordered else None,
    }


def _corrected(pairs: Sequence[_Pair], items: Sequence[RatedItem], photos: dict[str, str]) -> Json | None:
    outputs = [
        Output(
            row.edit_type,
            photos.get(row.image_id, row.image_id),
            _NO_OPINION if row.p_applied is None else row.p_applied,
            human,
            missing=row.status in FAILURES,
        )
        for row, human in pairs
    ]
    # A type whose drawn outputs are all missing has no rating, yet to leave it out would raise the score.
    failed = {item.edit_type for item in items} - {item.edit_type for item in items if not item.missing}
    types = {output.edit_type for output in outputs if output.human is not None or output.edit_type in failed}

    def over(names: AbstractSet[str], equal_types: bool) -> Json | None:
        chosen = [output for output in outputs if output.edit_type in names]
        if not types >= names or all(output.human is None for output in chosen):
            return None
        found = corrected_score(chosen, equal_types=equal_types)
        verdicts = [[applied(row) for row, _ in pairs if row.edit_type == name] for name in names]
        groups = verdicts if equal_types else [[verdict for group in verdicts for verdict in group]]
        known = [[verdict for verdict in group if verdict is not None] for group in groups]
        return found.corrected.as_json() | {
            "outputs": len(chosen),
            "judge": fmean(map(fmean, known)) if known == groups else None,
            "people_alone": found.people_alone.as_json(),
            "judge_weight": found.judge_weight,
        }

    overall = over(types, equal_types=False)
    return overall and overall | {
        "types": in_type_order(types),
        "unrated_types": in_type_order({output.edit_type for output in outputs} - types),
        "average": over(set(PUBLISHED_TYPES), equal_types=True),
    }
