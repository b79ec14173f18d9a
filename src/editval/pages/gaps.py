""" "Is the gap real?": who is best by the figure that a table ranks by, and on which edits each method loses."""

from editval.model.comparison import Gap, Pair
from editval.model.summary import SHARED
from editval.pages.groups import Group, gallery_link
from editval.pages.table import Column, Gaps, Section, listed
from editval.support.names import counted

#: Every pair is worked out for every table, so the page leaves larger fields to `editval compare`.
_MAX_COMPARED = 60


def gaps_in(section: Section, group: Group, column: Column) -> Gaps | None:
    """They are corrected for every pair, since the ranking was not known beforehand."""
    if group.kind != "ranked" or len(section.rows) < 2 or group.board is None:
        return None
    rows = sorted(section.rows, key=lambda row: (row.rank is None, row.rank))
    names, key = [row.name for row in rows], column.key or group.design.ranked_by
    measure = group.figures.measures[column.measure]
    if len(names) > _MAX_COMPARED:
        return Gaps(measure.title, f"{len(names)} methods are too many to test here. editval compare tests any number.")
    comparison = group.board.compare(names, column.measure, shared=key == SHARED)
    filters = {"measure": column.measure} | ({"average": key} if key == SHARED else {})
    gaps, losses = {}, {}
    for pair in comparison.pairs:
        if gap := _gap(pair, key):
            gaps[pair.first, pair.second] = gap
        for one, other, count in ((pair.first, pair.second, pair.losses), (pair.second, pair.first, pair.wins)):
            losses[one, other] = count, gallery_link(method=one, versus=other, outcome="lost", **filters)
    ends = [abs(end) for gap in gaps.values() for end in (gap.low, gap.high, gap.difference) if end]
    reach = 1 if measure.kind == "success" else max(ends, default=1)
    scopes = {gap.title if gap.is_average else "All edits" for gap in gaps.values()}
    scopes = {group.design.headline.title} if key == SHARED else scopes
    title = f"{measure.title} ({scopes.pop() if len(scopes) == 1 else 'what each pair shares'})"
    leaders = [row.name for row in rows if row.rank == 1]
    verdict = _verdict(group, column, leaders, {b: gap for (a, b), gap in gaps.items() if a == names[0]})
    return Gaps(title, verdict, comparison.comparisons, names, gaps, losses, reach, group.decimals[column.measure])


def _gap(pair: Pair, average: str) -> Gap | None:
    """The mean of a single category is that category, and preservation has only one mean."""
    gap = pair.leading if average == SHARED else pair.differences.get(average) or pair.leading
    return gap and gap._replace(words=gap.words + ", on the edits that both have" * (not pair.same_edits))


def _verdict(group: Group, column: Column, leaders: list[str], against: dict[str, Gap]) -> str:
    """`against` has the first leader's gap to each other method."""
    if not leaders:
        return ""
    first, measure = leaders[0], group.figures.measures[column.measure]
    cell = group.cell(first, column)
    verdict = [
        f"{listed(leaders)} {'share the first place' if leaders[1:] else 'ranks first'} of {len(group.methods)} in "
        f"“{measure.title}”, with {cell.text} on {counted(cell.n or 0, 'edit')}."
    ]
    beaten = [name for name, gap in against.items() if gap.better == first]
    close = [name for name, gap in against.items() if gap.better is None and gap.difference is not None]
    if beaten:
        verdict.append(f"{first if leaders[1:] else 'It'} is significantly better than {listed(beaten)}.")
    if {gap.verdict for gap in against.values()} == {"too_few_photos"}:
        photos = counted(max(gap.photos for gap in against.values()), "photo")
        verdict.append(f"With only {photos}, no gap of any size can be significant.")
    elif close := [name for name in close if name not in leaders]:
        rest = listed(close) if beaten or len(close) < 3 else "any other method"
        verdict.append(f"These edits cannot separate {'it' if beaten or not leaders[1:] else 'them'} from {rest}.")
    if apart := sum(not method.control for method in group.figures.methods.values()) - len(group.methods):
        verdict.append(
            f"{counted(apart, 'method')} with other edits {'are' if apart > 1 else 'is'} listed apart, below."
        )
    return " ".join(verdict)
