"""Which methods differ: paired differences on the edits that both have, corrected for how many are looked at."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations
from statistics import NormalDist
from typing import Literal

from editval.model.comparison import Comparison, Gap, Pair
from editval.model.records import Manifest, ScoreRow
from editval.model.summary import Measure
from editval.stats.continuous import Scale, continuous_difference
from editval.stats.intervals import ALPHA, Estimate, Spread, photos_needed, rounded, share_difference, t_quantile
from editval.stats.measures import scale_of
from editval.stats.paired_spreads import paired_spreads
from editval.stats.paired_values import PairedValues, Scope
from editval.stats.summary import collector_paused
from editval.support.names import counted

#: How often a test finds a gap that it "could have found".
POWER = 0.8
_POWER_QUANTILE = NormalDist().inv_cdf(POWER)


@collector_paused()
def compare_pairs(
    manifest: Manifest,
    rows: Iterable[ScoreRow],
    names: Sequence[str],
    measure: Measure,
    *,
    against: str | None = None,
    primary: Collection[str] = (),
) -> Comparison:
    """Every pair of `names`, or each one `against` one of them. All corrected intervals hold together at 95%.

    The leading difference of the `primary` pair stands outside that family, and is not corrected.
    """
    values = PairedValues(manifest, rows, names, measure)
    numbers = range(len(names))
    pairs = list(combinations(numbers, 2))
    if against is not None:
        pairs = [(number, names.index(against)) for number in numbers if names[number] != against]
    plans = {pair: values.plan(*pair) for pair in pairs}
    declared = {(pair, plan.lead) for pair, plan in plans.items() if {names[n] for n in pair} == set(primary)}

    wanted: dict[Scope, list[tuple[int, int]]] = defaultdict(list)
    for pair, plan in plans.items():
        for scope in plan.scopes:
            if not scope.obstacle:
                wanted[scope].append(pair)
    # Bonferroni's correction, with half of the 5% kept for the averages: they are few, and are what is asked first.
    family = Counter(s.is_average for s, own in wanted.items() for pair in own if (pair, s.key) not in declared)

    scale = scale_of(measure)
    span = 2.0 if scale is None else 2 * scale.jump if scale.jump else None
    gaps: dict[tuple[tuple[int, int], str], Gap] = {}
    for scope, own in wanted.items():
        for pair, found in zip(own, paired_spreads(values.parts(scope), own, span), strict=True):
            alpha = ALPHA if (pair, scope.key) in declared else ALPHA / len(family) / family[scope.is_average]
            low_wins, high_wins = (names[n] for n in (pair[::-1] if measure.higher_is_better else pair))
            gaps[pair, scope.key] = _gap(scope, found, scale, alpha, low_wins, high_wins)
    return Comparison(
        measure,
        family.total(),
        [
            Pair(
                names[pair[0]],
                names[pair[1]],
                plan.same_edits,
                {scope.key: gaps.get((pair, scope.key)) or _not_compared(scope) for scope in plan.scopes},
                plan.lead,
                (pair, plan.lead) in declared,
            )
            for pair, plan in plans.items()
        ],
    )


def _not_compared(scope: Scope) -> Gap:
    return Gap(scope.title, scope.is_average, "not_compared", f"not compared: {scope.obstacle}", scope.categories)


def _gap(scope: Scope, found: Spread, scale: Scale | None, alpha: float, low_wins: str, high_wins: str) -> Gap:
    """`low_wins` is the better method if the difference is negative, and `high_wins` if it is positive."""
    corrected, alone = _interval(found, scale, alpha), _interval(found, scale, ALPHA)
    low, high = rounded(corrected.low), rounded(corrected.high)
    better = high_wins if (low or 0) > 0 else low_wins if (high or 0) < 0 else None
    evidence = f"{counted(found.n, 'edit')} on {counted(found.photos, 'photo')}"
    verdict: Literal["differ", "not_separated", "too_few_photos"]
    if better is not None:
        verdict, words = "differ", f"{better} is better"
    elif found.photos < photos_needed(alpha):
        verdict, words = "too_few_photos", f"{evidence} cannot separate any two methods"
    else:
        verdict, words = "not_separated", f"{evidence} cannot separate them"
    return Gap(
        scope.title,
        scope.is_average,
        verdict,
        words,
        scope.categories,
        better,
        rounded(found.mean),
        low,
        high,
        (rounded(alone.low), rounded(alone.high)),
        alpha,
        found.n,
        found.photos,
        None if verdict == "too_few_photos" else _detectable(found, corrected, alpha, is_share=scale is None),
    )


def _interval(found: Spread, scale: Scale | None, alpha: float) -> Estimate:
    return share_difference(found, alpha) if scale is None else continuous_difference(found, scale, alpha)


def _detectable(found: Spread, interval: Estimate, alpha: float, *, is_share: bool) -> float | None:
    """A gap is found when it is wider than the interval's half, and chance moves it by a standard error or so."""
    quantile = t_quantile(found.effective_photos + 1, alpha)
    half = max(interval.high - found.mean, found.mean - interval.low)
    smallest = half * (1 + _POWER_QUANTILE / quantile)
    if is_share:
        # Methods that differ by a share d disagree on at least that share of the edits, however well these two agree.
        ratio = (quantile + _POWER_QUANTILE) ** 2 / found.n
        smallest = min(max(smallest, ratio / (1 + ratio)), 1.0)
    return rounded(smallest) if math.isfinite(smallest) else None
