"""From conditions to a verdict. An edit is applied when all of its conditions hold, and the weakest one decides."""

import math
from collections.abc import Mapping
from typing import NamedTuple

#: The log-odds of a condition that rests on no model's opinion, such as "nothing changed".
CERTAIN = math.inf
_CONFIDENCE_IF_CERTAIN = 0.999
#: A wider margin than this adds nothing to the confidence.
WIDEST_MARGIN = 7.0
#: For each group of edits, a weight per measurement, and a "bias".
Weights = Mapping[str, Mapping[str, float]]
#: An output with one of these is no edit of its source, whatever was asked. It is noted in place of further evidence.
FAULTS = {
    "unchanged": "nothing changed, apart from framing, compression or a slight tint",
    "only_reframed": "the whole picture is panned, mirrored or turned, and nothing in it changed",
    "blank": "the image is one flat colour",
    "blurred": "the scene is lost in a blur",
    "noise": "the image is noise",
    "text_card": "the image is a card with text, not the scene",
    "unrelated": "the image shows nothing of the source's scene",
}
#: The observer notes one of these beside the evidence when it judged only a part of the output.
WARNINGS = {
    "one_panel": "the output is several pictures in one, and only the edited panel was judged",
    "trimmed": "the output has a caption bar or padding, which was left out",
}


class Condition(NamedTuple):
    """It holds when `log_odds` is above 0. The two phrases go into the verdict's reason."""

    log_odds: float
    if_met: str
    if_not: str
    #: Whether it is about the source alone. If such a condition fails, the edit cannot be judged.
    of_source: bool = False

    def under(self, weights: Weights) -> "Condition":
        return self


class Weighed(NamedTuple):
    """A condition whose log-odds are a weighted sum of `measurements`, with the weights fitted for `group`."""

    group: str
    measurements: Mapping[str, float]
    if_met: str
    if_not: str
    of_source: bool = False

    def under(self, weights: Weights) -> Condition:
        own = weights[self.group]
        log_odds = own["bias"] + sum(own[name] * value for name, value in self.measurements.items())
        return Condition(log_odds, self.if_met, self.if_not, self.of_source)


def above(value: float, threshold: float, *, doubt: float) -> float:
    """The log-odds that `value` exceeds `threshold`, when it may be off by about `doubt`."""
    return (value - threshold) / doubt


def fault(evidence: Mapping[str, float]) -> Condition | None:
    return next((Condition(-CERTAIN, "", why) for name, why in FAULTS.items() if name in evidence), None)


def conclude(conditions: list[Condition]) -> tuple[float, str]:
    """The log-odds that the edit is applied, and why. Of several failures, the reason names the first."""
    log_odds = min(condition.log_odds for condition in conditions)
    if log_odds > 0:
        return log_odds, ", ".join(condition.if_met for condition in conditions if condition.if_met)
    return log_odds, next(condition.if_not for condition in conditions if condition.log_odds <= 0)


def confidence(log_odds: float, calibration: Mapping[str, float]) -> float:
    """The probability that the verdict is right. Far from the threshold, more margin adds little."""
    if abs(log_odds) == CERTAIN:
        return _CONFIDENCE_IF_CERTAIN
    return 1 / (1 + math.exp(-calibration["slope"] * math.asinh(min(abs(log_odds), WIDEST_MARGIN))))
