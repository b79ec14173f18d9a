"""Fitting the standard judge's weights and confidence to labelled observations. No model runs here."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import optimize, special

from editval.judges.local import Observation
from editval.judges.standard.conditions import WIDEST_MARGIN, Condition, Weighed
from editval.judges.standard.judge import Standard, conditions_for
from editval.model.edits import Edit
from editval.support.fingerprint import digest_json
from editval.vocabulary.phrases import bare

FOLDS = 10
#: The ridge penalty on weights of measurements that are scaled to a deviation of 1, and on the bias.
PENALTY, BIAS_PENALTY = 4.0, 0.1
#: The applied examples of a set weigh as much as this many together, and so do its failed ones.
_EXAMPLES_PER_CLASS = 150
#: Only `rated` has people's answers, and `constructed` is no editor's work.
SET_WEIGHTS = {"rated": 2.0, "constructed": 0.5}
_JUDGE = Standard()


@dataclass(frozen=True)
class Example:
    set_name: str
    photo: str
    edit: Edit
    seen: Observation
    applied: bool
    method: str
    from_text: bool

    @cached_property
    def fold(self) -> int:
        return int(digest_json(self.photo), 16) % FOLDS

    @cached_property
    def conditions(self) -> list[Condition | Weighed]:
        return conditions_for(_JUDGE.plan(self.edit), self.seen)

    @property
    def rules(self) -> set[str]:
        """The names of its measurements and of its thresholds, which are their reasons without this edit's words."""
        return {name for c in self.conditions for name in self._names(c)}

    def _names(self, condition: Condition | Weighed) -> list[str]:
        if isinstance(condition, Weighed):
            return [f"{condition.group}: {name}" for name in condition.measurements]
        requests = _JUDGE.plan(self.edit).requests
        own = sorted({word for one in requests for word in (one.subject, bare(one.target)) if word}, key=len)[::-1]
        return [re.sub("|".join([r"'.*'|[\d.]+", *(rf"\b{re.escape(word)}\b" for word in own)]), "_", condition.if_not)]

    def without(self, rule: str) -> "Example":
        kept = [c for c in self.conditions if isinstance(c, Weighed) or [rule] != self._names(c)]
        (copy := replace(self)).__dict__["conditions"] = [
            c._replace(measurements={k: v for k, v in c.measurements.items() if f"{c.group}: {k}" != rule})
            if isinstance(c, Weighed)
            else c
            for c in kept
        ]
        return copy

    def log_odds(self, weights: dict[str, dict[str, float]]) -> float:
        return min((c.under(weights).log_odds for c in self.conditions), default=1.0)


def fit_weights(examples: Sequence[Example]) -> dict[str, dict[str, float]]:
    """A logistic regression for each group, on the examples that it alone decides.

    Applied and failed examples of each set weigh the same, which puts the threshold at the best balanced accuracy.
    """
    counts = Counter((e.set_name, e.applied) for e in examples)
    groups = defaultdict(list)
    for e in examples:
        weighed = [c for c in e.conditions if isinstance(c, Weighed)]
        if len(weighed) == 1 and all(c.log_odds > 0 for c in e.conditions if isinstance(c, Condition)):
            importance = _EXAMPLES_PER_CLASS * SET_WEIGHTS.get(e.set_name, 1) / counts[e.set_name, e.applied]
            groups[weighed[0].group].append((weighed[0].measurements, e.applied, importance))
    return {group: _regression(*zip(*groups[group], strict=True)) for group in sorted(groups)}


def _regression(
    measurements: Sequence[Mapping[str, float]], applied: Sequence[bool], importance: Sequence[float]
) -> dict[str, float]:
    """Every measurement is defined so that more speaks for the edit, so no weight may be negative."""
    names = list(measurements[0])
    values = np.array([[one[name] for name in names] for one in measurements])
    mean, scale = values.mean(axis=0), values.std(axis=0) + 1e-6
    design = np.column_stack([(values - mean) / scale, np.ones(len(values))])
    sign, importance = np.where(applied, 1.0, -1.0), np.array(importance)
    penalty = np.array([PENALTY] * len(names) + [BIAS_PENALTY])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margin = sign * (design @ weights)
        slope = penalty * weights - design.T @ (importance * sign * special.expit(-margin))
        return importance @ np.logaddexp(0, -margin) + penalty @ weights**2 / 2, slope

    bounds = [(0, None)] * len(names) + [(None, None)]
    *scaled, bias = optimize.minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    weights = np.array(scaled) / scale
    return {
        name: round(float(v), 4) for name, v in zip((*names, "bias"), (*weights, bias - weights @ mean), strict=True)
    }


def weights_by_fold(examples: Sequence[Example]) -> list[dict[str, dict[str, float]]]:
    return [fit_weights([e for e in examples if e.fold != fold]) for fold in range(FOLDS)]


def fit_calibration(examples: Sequence[Example], by_fold: list[dict[str, dict[str, float]]]) -> dict[str, float]:
    """The slope under which cross-validated verdicts are right as often as their confidence says."""
    margins = np.array([e.log_odds(by_fold[e.fold]) * (1 if e.applied else -1) for e in examples])
    squashed = np.arcsinh(margins[np.isfinite(margins)].clip(-WIDEST_MARGIN, WIDEST_MARGIN))
    best = optimize.minimize_scalar(lambda slope: np.logaddexp(0, -slope * squashed).sum(), bounds=(0.1, 5))
    return {"slope": round(float(best.x), 4)}
