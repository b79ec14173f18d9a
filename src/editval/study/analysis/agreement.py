"""How far people and the judge agree: on single items, and on the order of the methods."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from scipy.stats import kendalltau, spearmanr

from editval.model.human import StudyRatings
from editval.stats.agreement import kappa
from editval.stats.intervals import mean_interval
from editval.study.analysis.pairing import Pair

Json = dict[str, Any]

#: By whether the judge, and then people, call the edit applied.
_OUTCOMES = {(True, True): "both", (True, False): "judge_only", (False, True): "people_only", (False, False): "neither"}


def agreement_with_judge(pairs: Mapping[str, Sequence[Pair]], ratings: StudyRatings) -> Json:
    rated = [pair for own in pairs.values() for pair in own if pair.human is not None]
    categories = ratings.grouping.in_order(pair.row.category for pair in rated)
    return {
        "items": _agreement(rated),
        "types": {name: _agreement([pair for pair in rated if pair.row.category == name]) for name in categories},
        "ranking": _ranking(pairs, ratings),
    }


def _agreement(rated: Sequence[Pair]) -> Json:
    """Of the items on which both gave a verdict. Raters who tie give none."""
    both = [pair for pair in rated if pair.row.applied is not None]
    decided = [pair for pair in both if pair.human != 0.5]
    verdicts = [(bool(pair.row.applied), pair.human == 1) for pair in decided]
    counts = {name: verdicts.count(outcome) for outcome, name in _OUTCOMES.items()}
    result: Json = {"n": len(decided), "ties": len(both) - len(decided), "applied_by": counts}
    if not decided:
        return result | dict.fromkeys(("accuracy", "low", "high", "kappa"))
    agreed = mean_interval([judge == people for judge, people in verdicts], [pair.photo for pair in decided])
    judge, people = np.array(verdicts).T
    beyond_chance = kappa(people, judge, np.ones(len(decided)))
    result |= {"accuracy": agreed.value, "low": agreed.low, "high": agreed.high}
    return result | {"kappa": None if np.isnan(beyond_chance) else beyond_chance}


def _ranking(pairs: Mapping[str, Sequence[Pair]], ratings: StudyRatings) -> Json:
    """Both sides score the same items, with each category weighing the same, so only the verdicts can differ."""
    drawn = Counter((item.method, item.category) for item in ratings.items)
    missing = Counter((item.method, item.category) for item in ratings.items if item.missing)
    methods = {}
    for method, own in pairs.items():
        judged: dict[str, list[tuple[float, float]]] = defaultdict(list)
        for row, _, human in own:
            if human is not None and row.applied is not None:
                judged[row.category].append((human, row.applied))
        if not judged:
            continue
        lost = {name: missing[method, name] / drawn[method, name] for owner, name in drawn if owner == method}
        cells = [(1 - share) * np.mean(judged[name], axis=0) for name, share in lost.items() if name in judged]
        cells += [np.zeros(2) for share in lost.values() if share == 1]
        people, judge = (round(fmean(side), 12) for side in zip(*cells, strict=True))
        failures = sum(missing[method, name] for name, share in lost.items() if name in judged or share == 1)
        methods[method] = {"people": people, "judge": judge, "n": sum(map(len, judged.values())) + failures}
    sides = [[scores[side] for scores in methods.values()] for side in ("people", "judge")]
    ordered = all(len(set(scores)) > 1 for scores in sides)
    return {
        "methods": dict(sorted(methods.items(), key=lambda entry: -entry[1]["people"])),
        "kendall_tau": round(float(kendalltau(*sides).statistic), 12) if ordered else None,
        "spearman_rho": round(float(spearmanr(*sides).statistic), 12) if ordered else None,
    }
