"""How well a judge's verdicts agree with labels, with intervals from resampling photos."""

from collections.abc import Callable, Hashable, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np

from editval.model.arrays import Floats
from editval.stats.intervals import average_interval, mean_interval

#: A type needs this many applied and this many failed examples before its agreement means much.
ENOUGH_EXAMPLES = 10
_RESAMPLES = 1000
_CONFIDENCE_BANDS = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)


def auc(truth: Floats, score: Floats, weight: Floats) -> float:
    """The chance that an applied edit outscores a failed one, ties counting half. NaN without both."""
    _, rank = np.unique(score, return_inverse=True)
    applied, failed = (np.bincount(rank, weight * side) for side in (truth, ~truth))
    pairs = applied.sum() * failed.sum()
    return float((applied * (np.cumsum(failed) - failed / 2)).sum() / pairs) if pairs else float("nan")


def kappa(truth: Floats, verdict: Floats, weight: Floats) -> float:
    """Cohen's kappa. NaN when chance alone would give full agreement."""
    agreed, a, b = (np.average(values, weights=weight) for values in (truth == verdict, truth, verdict))
    chance = a * b + (1 - a) * (1 - b)
    return float((agreed - chance) / (1 - chance)) if chance < 1 - 1e-12 else float("nan")


def agreement(
    truths: Sequence[bool], verdicts: Sequence[bool] | None, scores: Sequence[float], photos: Sequence[Hashable]
) -> dict[str, Any]:
    """A measure that needs both applied and failed examples is None without them. All but AUC need verdicts."""
    truth, verdict, score = np.array(truths, dtype=bool), np.array(verdicts or truths, dtype=bool), np.array(scores)
    numbers = {photo: i for i, photo in enumerate(dict.fromkeys(photos))}
    photo = np.array([numbers[name] for name in photos])
    sides = [((verdict == truth)[side].astype(float).tolist(), photo[side].tolist()) for side in (truth, ~truth)]
    accepted, rejected = (mean_interval(*side).as_json() if verdicts and side[0] else None for side in sides)
    both = truth.any() and not truth.all()
    return {
        "n": len(truth),
        "applied": int(truth.sum()),
        "failed": int((~truth).sum()),
        "validated": bool(min(truth.sum(), (~truth).sum()) >= ENOUGH_EXAMPLES),
        "accepted": accepted,
        "rejected": rejected,
        "balanced_accuracy": average_interval(sides).as_json() if both and verdicts else None,
        "auc": _bootstrap(auc, truth, score, photo) if both else None,
        "kappa": _bootstrap(kappa, truth, verdict, photo) if both and verdicts else None,
    }


def calibration(
    confidences: Sequence[float], right: Sequence[bool], photos: Sequence[Hashable]
) -> list[dict[str, Any]]:
    """For each band of confidence that has verdicts: their mean confidence, and the share of them that is right."""
    bands = []
    for low, high in pairwise(_CONFIDENCE_BANDS):
        inside = [i for i, value in enumerate(confidences) if low <= value < high or value == high == 1]
        if inside:
            share = mean_interval([float(right[i]) for i in inside], [photos[i] for i in inside])
            stated = fmean(confidences[i] for i in inside)
            bands.append({"from": low, "to": high, "confidence": stated, "right": share.as_json()})
    return bands


def _bootstrap(
    measure: Callable[[Floats, Floats, Floats], float], truth: Floats, judged: Floats, photo: Floats
) -> dict[str, float]:
    """A Bayesian bootstrap of photos, with one example's weight spread over the four outcomes as a prior.

    Without it a judge that is right on all of a few examples would get an interval of no width.
    """
    random = np.random.default_rng(0)
    count = int(photo.max()) + 1
    value = measure(truth, judged, np.ones(len(truth)))
    extremes = np.array([min(judged.min(), 0), max(judged.max(), 1)] * 2).astype(judged.dtype)
    padded = np.r_[truth, True, True, False, False], np.r_[judged, extremes]
    draws = [
        measure(*padded, np.r_[random.exponential(size=count)[photo], random.gamma(0.25, size=4)])
        for _ in range(_RESAMPLES)
    ]
    low, high = np.nanquantile(draws, [0.025, 0.975])
    return {"score": value, "low": min(float(low), value), "high": max(float(high), value)}
