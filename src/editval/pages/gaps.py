""" "Is the gap real?": each method of a table against the next, on the figure that the table ranks by."""

from itertools import pairwise

from editval.pages.groups import Group
from editval.pages.table import Gaps, Section
from editval.stats.paired import compare_pairs

#: Every pair is worked out for every table, so the page leaves larger fields to `editval compare`.
MAX_COMPARED = 20


def gaps_in(section: Section, group: Group, measure_name: str, average: str) -> Gaps | None:
    """They are corrected for every pair, since the ranking was not known beforehand."""
    names = [row.name for row in section.rows if row.rank]
    if len(names) < 2:
        return None
    measure = group.measures[measure_name]
    if len(names) > MAX_COMPARED:
        return Gaps(measure.title, 0, [])
    comparison = compare_pairs(group.board.manifest, group.board.rows, names, measure)
    by_names = {(pair.first, pair.second): pair for pair in comparison.pairs}
    pairs = []
    for first, second in pairwise(names):
        pair = by_names[first, second]
        # The mean of a single category is that category, and preservation has only one mean.
        if gap := pair.differences.get(average) or pair.leading:
            partly = ", on the edits that both have" * (not pair.same_edits)
            pairs.append((first, second, gap._replace(words=gap.words + partly)))
    if not pairs:
        return None
    ends = [abs(end) for _, _, gap in pairs for end in (gap.low, gap.high, gap.difference) if end]
    reach = 1 if measure.kind == "success" else max(ends, default=1)
    scope = pairs[0][2].title if pairs[0][2].is_average else "All edits"
    return Gaps(f"{measure.title} ({scope})", comparison.comparisons, pairs, reach, group.decimals[measure_name])
