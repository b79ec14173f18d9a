"""How many edits people must rate for a human-corrected score of a given precision, worked out before they rate any.

Studies are simulated from the judge's verdicts, with people who overturn some of them.
"""

import random
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from statistics import fmean

from editval.stats.corrected import Output, corrected_score

#: How often people are assumed to agree with a verdict. The study is what will measure it.
ASSUMED_AGREEMENT = 0.85
#: Two ratings are the fewest that show a category's spread.
FEWEST_A_CATEGORY = 2
#: A width that the list is too short for is given up at this multiple of what rating everything would give.
_NEAR_ENOUGH = 1.1
#: A method with images for less than this share of a category gets a larger draw from it.
_SPARSE = 0.5
_TRIALS = 16


def smallest_quotas(
    methods: Mapping[str, Sequence[Output]], edits: Mapping[str, int], width: float
) -> dict[str, dict[str, int]]:
    """By method, how many of each category's `edits` to draw for an expected interval of at most `width`.

    The methods get equal quotas, so that they can be ranked. One with mostly missing images gets its own.
    """
    sparse = [name for name, outputs in methods.items() if any(map(_is_sparse, _coverage(outputs).values()))]
    shared = _shared_quotas([outputs for name, outputs in methods.items() if name not in sparse], edits, width)
    return {name: _shared_quotas([own], edits, width) if name in sparse else shared for name, own in methods.items()}


def _shared_quotas(methods: Collection[Sequence[Output]], edits: Mapping[str, int], width: float) -> dict[str, int]:
    # Each further edit goes to the category that is furthest below its share (the Sainte-Laguë method).
    turns = sorted(
        (0 if number < FEWEST_A_CATEGORY else (number + 0.5) / count, category)
        for category, count in edits.items()
        for number in range(count)
    )

    def quotas(total: int) -> dict[str, int]:
        return dict(Counter(category for _, category in turns[:total]))

    def needed(outputs: Sequence[Output], at_least: int) -> int:
        if (first := expected_width(outputs, quotas(at_least), edits)) <= width:
            return at_least
        target = max(width, _NEAR_ENOUGH * expected_width(outputs, edits, edits))
        if first <= target:
            return at_least
        totals = range(at_least + 1, len(turns))
        return totals.start + bisect_left(
            totals, True, key=lambda n: expected_width(outputs, quotas(n), edits) <= target
        )

    total = sum(min(count, FEWEST_A_CATEGORY) for count in edits.values())
    for outputs in methods:
        total = needed(outputs, total)
    return quotas(total)


def draws(outputs: Sequence[Output], quotas: Mapping[str, int], edits: Mapping[str, int]) -> dict[str, int]:
    """The edits to draw for one method: the quotas, raised where most of the drawn images would be missing."""
    return {
        name: min(round(quotas[name] / share) if _is_sparse(share) else quotas[name], edits[name])
        for name, share in _coverage(outputs).items()
    }


def expected_width(outputs: Sequence[Output], quotas: Mapping[str, int], edits: Mapping[str, int]) -> float:
    """The mean width of one method's corrected interval over simulated studies."""
    places = defaultdict(list)
    for place, output in enumerate(outputs):
        places[output.category].append(place)
    drawn = draws(outputs, quotas, edits)
    widths = []
    for trial in range(_TRIALS):
        dice = random.Random(trial)
        rated = list(outputs)
        for category, own in places.items():
            # The same dice at every size, so that a larger sample contains the smaller one.
            lots = [(place, dice.random()) for place in dice.sample(own, len(own))]
            for place, lot in lots[: drawn[category]]:
                if not outputs[place].missing:
                    rated[place] = outputs[place]._replace(human=float(lot < _chance_applied(outputs[place])))
        if any(output.human is not None for output in rated):
            found = corrected_score(rated).corrected
            widths.append(found.high - found.low)
    return fmean(widths) if widths else 1.0


def _coverage(outputs: Sequence[Output]) -> dict[str, float]:
    expected = Counter(output.category for output in outputs)
    present = Counter(output.category for output in outputs if not output.missing)
    return {name: present[name] / count for name, count in expected.items()}


def _is_sparse(coverage: float) -> bool:
    return 0 < coverage < _SPARSE


def _chance_applied(output: Output) -> float:
    """The judge's own probability, but never surer than people are assumed to agree."""
    return min(max(output.judge, 1 - ASSUMED_AGREEMENT), ASSUMED_AGREEMENT)
