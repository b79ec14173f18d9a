"""Which methods differ: paired differences on the edits that both have, corrected for how many are looked at."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache, partial
from itertools import combinations
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from editval.model.comparison import Comparison, Gap, Outcomes, Pair, Verdict
from editval.model.summary import OVERALL, Measure
from editval.stats.averages import averages_of
from editval.stats.intervals import ALPHA, Estimate, Spread, difference, photos_needed, rounded, spreads, t_quantile
from editval.stats.measures import PROBABILITY, passing, scale_of
from editval.stats.sheet import Scope, Sheet
from editval.support.names import counted

#: A test finds a gap that it "could have found" four times in five.
_POWER_QUANTILE = NormalDist().inv_cdf(0.8)
#: How many differences are held at a time.
_CHUNK = 2**18


class _Test(NamedTuple):
    """One difference that a pair may have."""

    key: str
    title: str
    is_average: bool
    scope: Scope
    #: Why it cannot be taken, if it cannot.
    obstacle: str | None = None


class _Plan(NamedTuple):
    tests: list[_Test]
    #: The key of the test that has the most edits.
    lead: str | None
    same_edits: bool


def compare_lines(
    sheet: Sheet, names: Sequence[str], measure: str, *, against: str | None = None, primary: Collection[str] = ()
) -> Comparison:
    """Every pair of the sheet's lines, or each one `against` one of them. All corrected intervals hold together at 95%.

    The leading difference of the `primary` pair stands outside that family, and is not corrected.
    """
    (values, states, _), about = sheet.read(measure), sheet.measures[measure]
    pairs = list(combinations(range(len(names)), 2))
    if against is not None:
        pairs = [(line, names.index(against)) for line, name in enumerate(names) if name != against]
    # Most methods have the same edits in the same states, so most pairs share one plan.
    shapes = [(np.isnan(own).tobytes(), [state[line] for state in states.values()]) for line, own in enumerate(values)]
    alike, plan_of = [shapes.index(shape) for shape in shapes], cache(lambda *pair: _plan(sheet, measure, *pair))
    plans = {(first, second): plan_of(alike[first], alike[second]) for first, second in pairs}
    declared = {(pair, plan.lead) for pair, plan in plans.items() if {names[n] for n in pair} == set(primary)}
    wanted: dict[_Test, list[tuple[int, int]]] = defaultdict(list)
    for pair, plan in plans.items():
        for test in (test for test in plan.tests if not test.obstacle):
            wanted[test].append(pair)
    # Bonferroni's correction, with half of the 5% kept for the averages: they are few, and are what is asked first.
    family = Counter(t.is_average for t, own in wanted.items() for pair in own if (pair, t.key) not in declared)
    gaps: dict[tuple[tuple[int, int], str], Gap] = {}
    for test, own in wanted.items():
        for pair, found in zip(own, _spreads(sheet, measure, test.scope, own), strict=True):
            alpha = ALPHA if (pair, test.key) in declared else ALPHA / len(family) / family[test.is_average]
            gaps[pair, test.key] = _gap(test, found, about, alpha, [names[line] for line in pair])

    def compared(pair: tuple[int, int], plan: _Plan) -> Pair:
        found = {test.key: gaps.get((pair, test.key)) or _not_compared(test) for test in plan.tests}
        gains, is_primary = _gains(sheet, measure, *pair), (pair, plan.lead) in declared
        wins, ties, losses = (int(np.count_nonzero(which)) for which in (gains > 0, gains == 0, gains < 0))
        first, second, outcomes = names[pair[0]], names[pair[1]], partial(_outcomes, sheet, measure, *pair)
        return Pair(first, second, plan.same_edits, found, plan.lead, is_primary, wins, ties, losses, outcomes)

    return Comparison(about, family.total(), [compared(*item) for item in plans.items()])


def _plan(sheet: Sheet, measure: str, first: int, second: int) -> _Plan:
    (values, states, _), grouping = sheet.read(measure), sheet.benchmark.grouping
    one, other = ~np.isnan(values[[first, second]])
    both, either = one & other, one | other
    reserved = {OVERALL, *(average.key for average in grouping.averages)}
    categories, shared, incomplete, same_edits = [], [], set(), True
    for category, columns in ((category, sheet.columns[category]) for category in states):
        own, obstacle = {states[category][first], states[category][second]}, None
        if "unsupported" in own or not sheet.rows[[first, second]][:, columns].any():
            continue
        if "not_run" in own:
            obstacle = "not run by both"
        elif "incomplete" in own:
            obstacle = "incomplete; score again"
            incomplete.add(category)
            shared.append(category)
        elif not both[columns].any():
            obstacle = "no edit in common"
        else:
            shared.append(category)
            same_edits &= bool((both[columns] == either[columns]).all())
        key = f"category:{category}" if category in reserved else category
        categories.append(_Test(key, grouping.title(category), False, Scope((category,)), obstacle))

    averages = [_Test(a.key, a.title, True, Scope.of(a)) for a in averages_of(sheet.benchmark, shared)]
    if sheet.pooled or sheet.measures[measure].kind == "preservation":  # as in the summary
        averages = [
            _Test(OVERALL, "Shared edits" if sheet.pooled else "All edits", True, Scope(tuple(shared), pooled=True))
        ]
    averages = [test for test in averages if test.key != OVERALL or len(shared) > 1]
    for number, test in enumerate(averages):
        if not incomplete.isdisjoint(test.scope.categories):
            averages[number] = test._replace(obstacle=f"a {grouping.noun} is incomplete")
        elif not all(both[columns].any() for columns in sheet.columns_of(test.scope)):
            averages[number] = test._replace(obstacle="no edit in common")
    # An average over a tag has fewer edits than one over the same categories without it.
    possible = [test for test in averages if not test.obstacle] or averages
    possible = possible or [test for test in categories if test.scope.categories[0] in shared]
    lead = max(possible, key=lambda test: (test.scope.tag is None, len(test.scope.categories)), default=None)
    return _Plan(averages + categories, lead.key if lead else None, same_edits)


def _gains(sheet: Sheet, measure: str, first: int, second: int) -> NDArray[np.float64]:
    """How much better the first line is on each edit, without the noise of arithmetic."""
    values = sheet.read(measure).values
    gaps: NDArray[np.float64] = np.round(values[first] - values[second], 9)
    return gaps if sheet.measures[measure].higher_is_better else -gaps


def _outcomes(sheet: Sheet, measure: str, first: int, second: int) -> Outcomes:
    """Equal gaps, which is all that yes and no have, are in the order of the judge's probabilities."""
    gains = _gains(sheet, measure, first, second)
    finer = _gains(sheet, PROBABILITY.name, first, second) if PROBABILITY.name in sheet.measures else gains
    order = np.lexsort((-np.nan_to_num(np.sign(gains) * finer), -np.abs(gains)))
    least = passing(sheet.measures[measure])
    failed = sheet.read(measure).values[[first, second]] < (-np.inf if least is None else least)
    chosen = (gains > 0, gains == 0, gains < 0, failed[0] & failed[1])
    return Outcomes(*(sheet.ids[order[which[order]]].tolist() for which in chosen))


def _spreads(sheet: Sheet, measure: str, scope: Scope, pairs: Sequence[tuple[int, int]]) -> Iterator[Spread]:
    parts = sheet.parts(sheet.read(measure).values, scope)
    step = max(_CHUNK // sum(len(part.photos) for part in parts), 1)
    for start in range(0, len(pairs), step):
        first, second = np.transpose(pairs[start : start + step])
        gaps = [part._replace(values=part.values[first] - part.values[second]) for part in parts]
        yield from filter(None, spreads(gaps, 2 * scale_of(sheet.measures[measure]).jump))


def _not_compared(test: _Test) -> Gap:
    return Gap(test.title, test.is_average, "not_compared", f"not compared: {test.obstacle}", test.scope.categories)


def _gap(test: _Test, found: Spread, measure: Measure, alpha: float, names: Sequence[str]) -> Gap:
    scale = scale_of(measure)
    corrected, alone = difference(found, scale, alpha), difference(found, scale)
    low, high = rounded(corrected.low), rounded(corrected.high)
    evidence = f"{counted(found.n, 'edit')} on {counted(found.photos, 'photo')}"
    better = names[(found.mean > 0) != measure.higher_is_better] if (low or 0) > 0 or (high or 0) < 0 else None
    verdict: Verdict = "differ" if better else "not_separated"
    words = f"{better} is better" if better else f"{evidence} cannot separate them"
    detectable = _detectable(found, corrected, alpha, is_share=scale.yes_or_no)
    if found.photos < photos_needed(alpha):
        verdict, words, detectable = "too_few_photos", f"{evidence} cannot separate any two methods", None
    named = (test.title, test.is_average, verdict, words, test.scope.categories, better)
    uncorrected = (rounded(alone.low), rounded(alone.high))
    return Gap(*named, rounded(found.mean), low, high, uncorrected, alpha, found.n, found.photos, detectable)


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
