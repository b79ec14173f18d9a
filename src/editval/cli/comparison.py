"""The terminal tables of `editval compare`: every pair of a few methods, and a line a method for many."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

from editval.api.compare import Compared
from editval.cli.console import stdout
from editval.cli.tables import print_heading
from editval.cli.terminal import print_tables, say
from editval.model.comparison import Gap, Pair
from editval.pages.table import Cell, Table, decimals, in_sentence
from editval.stats.notes import some
from editval.support.names import counted

#: All the pairs of five methods.
_MAX_PAIRS_IN_FULL = 10
_OUTCOMES = ("Beats", "Loses to", "Not separated", "Not compared")


def print_comparison(found: Compared, *, all_pairs: bool = False) -> None:
    pairs = sorted(found.comparison.pairs, key=lambda pair: not pair.primary)
    print_heading(stdout(), found.summary)
    in_full = pairs if all_pairs or len(pairs) <= _MAX_PAIRS_IN_FULL else [pair for pair in pairs if pair.primary]
    as_field = len(pairs) >= len(found.methods) and len(in_full) < len(pairs)
    tables = [_pair_in_full(found, pair) for pair in in_full if len(pair.differences) > 1]
    print_tables(*tables, *(_field(found) if as_field else ()))
    if conclusions := in_full if as_field else pairs:
        say("")
    for pair in conclusions:
        say(_conclusion(found, pair), *_head_to_head(pair, in_full=len(conclusions) == len(in_full)))
    say("", *_limits(found, in_full), *found.notes)
    if len(in_full) < len(pairs):
        say("For each category of a pair, name its methods with --method, or give --all-pairs or --json.")


def _pair_in_full(found: Compared, pair: Pair) -> Table:
    rows = [
        (_label(gap) + " (primary)" * (pair.primary and key == pair.lead), _difference(found, gap), _verdict(gap))
        for key, gap in sorted(pair.differences.items(), key=lambda item: item[0] != pair.lead)
    ]
    title = f"{pair.first} minus {pair.second}: {in_sentence(found.comparison.measure.title)}"
    return Table.of(title, ["", "Difference [interval]", "Verdict"], rows)


def _field(found: Compared) -> Iterator[Table]:
    """How each method fares against all the others, on the difference that leads. Each group has a table."""
    tally: dict[str, Counter[str]] = {name: Counter() for name in found.methods}
    for pair in found.comparison.pairs:
        gap = pair.leading
        for name in (pair.first, pair.second):
            if gap is None or gap.verdict == "not_compared":
                tally[name]["Not compared"] += 1
            else:
                tally[name][
                    "Not separated" if gap.better is None else "Beats" if gap.better == name else "Loses to"
                ] += 1
    measure, outcomes = found.comparison.measure, _OUTCOMES[: 3 + any(own["Not compared"] for own in tally.values())]
    cells = {name: cell for name in tally if (cell := found.summary.figure(name, found.measure))}
    digits = decimals(measure, (cell.score for cell in cells.values()))
    shown = {name: Cell(c.score, c.low, c.high, state=c.state, decimals=digits) for name, c in cells.items()}
    for number, group in enumerate(found.summary.groups):
        names = [name for name in tally if found.summary.methods[name].group == number]
        rows = [[name, shown.get(name), *(tally[name][outcome] for outcome in outcomes)] for name in names]
        over = "all edits" if measure.kind == "preservation" else in_sentence(group.headline.title)
        over = counted(len(group.shared.edits), "shared edit") if group.shared else over
        title = f"{measure.title}, {over}: each method against the other {len(tally) - 1}"
        yield Table.of(title, ["Method", measure.title, *outcomes], rows)


def _conclusion(found: Compared, pair: Pair) -> str:
    who, gap = f"{pair.first} and {pair.second}", pair.leading
    if gap is None:
        return f"{who}: not compared, as no {found.summary.benchmark.grouping.noun} has a score for both."
    over = in_sentence(gap.title) if gap.is_average else "all edits" if len(pair.differences) == 1 else _label(gap)
    numbers = (
        ""
        if gap.difference is None
        else f" Difference in “{found.comparison.measure.title}”: {_difference(found, gap)}."
    )
    return f"{who}, {over}{' (primary, not corrected)' * pair.primary}: {gap.words}.{numbers}"


def _head_to_head(pair: Pair, *, in_full: bool) -> Iterator[str]:
    if pair.lead:
        yield f"  {pair.first} wins {counted(pair.wins, 'edit')}, ties {pair.ties} and loses {pair.losses}."
    if in_full:
        won, _, lost, _ = pair.outcomes()
        yield from (f"  {how}, largest gap first: {some(ids)}" for how, ids in (("Won", won), ("Lost", lost)) if ids)


def _limits(found: Compared, in_full: Sequence[Pair]) -> Iterator[str]:
    """What the intervals mean, and what they could not have shown."""
    pairs, measure = found.comparison.pairs, found.comparison.measure
    for primary in (True, False):
        gaps = [pair.leading for pair in pairs if pair.primary == primary and pair.leading]
        which = "In the primary comparison" if primary else "Over all the edits"
        if gaps and all(gap.verdict == "too_few_photos" for gap in gaps):
            yield f"{which}, this list has too few photos to have found a gap of any size."
        elif sizes := [gap.detectable for gap in gaps if gap.detectable is not None]:
            size = median(sizes)
            yield (
                f"{which}, this list could have found a true gap of about {size:.{decimals(measure, sizes)}f} or more, "
                f"four times in five{' (the median of the pairs)' * (len(sizes) > 1)}. A smaller one is often missed."
            )
    too_small = {
        _label(gap): gap.words
        for pair in in_full
        for key, gap in pair.differences.items()
        if gap.verdict == "too_few_photos" and key != pair.lead and not gap.is_average
    }
    if len(too_small) > 3:
        yield f"{some(too_small)}: too few photos to separate any two methods."
    else:
        yield from (f"{label}: {words}." for label, words in too_small.items())
    if unlike := [f"{pair.first} and {pair.second}" for pair in pairs if not pair.same_edits]:
        yield f"These cover different edits, and are compared on those that both have: {some(unlike)}."
    count = found.comparison.comparisons
    others = "The other intervals" if any(pair.primary for pair in pairs) else "Intervals"
    corrected = f"{others} are clustered by photo and corrected for {counted(count, 'comparison')}: all hold together"
    yield (
        f"{corrected if count > 1 else 'Each interval is clustered by photo, and holds'} at 95%. "
        "Methods that cannot be separated may still differ, by as much as their interval allows."
    )


def _label(gap: Gap) -> str:
    return gap.title if gap.is_average else gap.types[0]


def _difference(found: Compared, gap: Gap) -> Cell:
    digits = decimals(found.comparison.measure, (gap.difference, gap.low, gap.high))
    by_judge = found.comparison.measure.kind != "metric"
    unvalidated = by_judge and not gap.is_average and gap.types[0] in found.summary.unvalidated
    return Cell(gap.difference, gap.low, gap.high, signed=True, decimals=digits, unvalidated=unvalidated)


def _verdict(gap: Gap) -> str:
    """Short enough for one line at 80 columns."""
    if gap.verdict == "not_separated":
        return f"{gap.n} edits cannot separate them"
    if gap.verdict == "too_few_photos":
        return f"too few photos to tell ({gap.photos})"
    return gap.words.removeprefix("not compared: ")
