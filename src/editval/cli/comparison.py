"""The terminal tables of `editval compare`: every pair of a few methods, and a line a method for many."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

from rich.console import Console

from editval.api.compare import Compared
from editval.cli.cells import decimals, described, figure_column, heading, in_sentence
from editval.cli.console import stdout
from editval.cli.layout import LABEL, NAME, Column, print_columns, printable
from editval.cli.tables import UNVALIDATED, print_heading
from editval.model.comparison import Gap, Pair
from editval.stats.notes import some
from editval.stats.ranking import rank
from editval.support.names import counted

#: All the pairs of five methods.
_MAX_PAIRS_IN_FULL = 10


def print_comparison(found: Compared, *, all_pairs: bool = False) -> None:
    console, pairs = stdout(), sorted(found.comparison.pairs, key=lambda pair: not pair.primary)
    print_heading(console, found.summary)
    in_full = pairs if all_pairs or len(pairs) <= _MAX_PAIRS_IN_FULL else [pair for pair in pairs if pair.primary]
    for pair in in_full:
        if len(pair.differences) > 1:
            _pair_in_full(console, found, pair)
    if len(pairs) >= len(found.methods) and len(in_full) < len(pairs):
        _field(console, found)
        conclusions = in_full
    else:
        conclusions = pairs
    console.print()
    for pair in conclusions:
        console.print(printable(_conclusion(found, pair)))
    if conclusions:
        console.print()
    for line in (*_limits(found, in_full), *found.notes):
        console.print(printable(line))
    if len(in_full) < len(pairs):
        console.print("For each category of a pair, name its methods with --method, or give --all-pairs or --json.")


def _pair_in_full(console: Console, found: Compared, pair: Pair) -> None:
    gaps = dict(sorted(pair.differences.items(), key=lambda item: item[0] != pair.lead))
    unvalidated = found.summary.protocol.unvalidated_types
    labels = [_label(gap) + "*" * (key in unvalidated) for key, gap in gaps.items()]
    labels[0] += " (primary)" * pair.primary
    columns = [
        Column("Difference [interval]", [_difference(found, gap) for gap in gaps.values()]),
        Column("Verdict", [_verdict(gap) for gap in gaps.values()], LABEL),
    ]
    title = f"{pair.first} minus {pair.second}: {in_sentence(described(found.comparison.measure))}"
    print_columns(console, title, [Column("", labels, LABEL)], columns)


def _field(console: Console, found: Compared) -> None:
    """How each method fares against all the others, on the difference that leads."""
    summary, measure = found.summary, found.comparison.measure
    tally: dict[str, Counter[str]] = {name: Counter() for name in found.methods}
    for pair in found.comparison.pairs:
        gap = pair.leading
        for name in (pair.first, pair.second):
            if gap is None or gap.verdict == "not_compared":
                tally[name]["Not compared"] += 1
            else:
                outcome = "Not separated" if gap.better is None else "Beats" if gap.better == name else "Loses to"
                tally[name][outcome] += 1
    widest = max(summary.groups[0].averages, key=lambda average: (average.tag is None, len(average.categories)))
    cells = {name: summary.methods[name].figure(measure, widest.key) for name in found.methods}
    scores = {name: cell.comparable if cell else None for name, cell in cells.items()}
    order = list(rank(scores, higher_is_better=measure.higher_is_better))
    outcomes = ["Beats", "Loses to", "Not separated"] + ["Not compared"] * any(
        t["Not compared"] for t in tally.values()
    )
    columns = [Column(heading(measure), figure_column(measure, (cells[name] for name in order)))]
    columns += [Column(outcome, [str(tally[name][outcome]) for name in order]) for outcome in outcomes]
    over = "all edits" if measure.kind == "preservation" else in_sentence(widest.title)
    title = f"{described(measure)}, {over}: each method against the other {len(order) - 1}"
    print_columns(console, title, [Column("Method", order, NAME)], columns)


def _conclusion(found: Compared, pair: Pair) -> str:
    who, gap = f"{pair.first} and {pair.second}", pair.leading
    if gap is None:
        return f"{who}: not compared, as no {found.summary.benchmark.grouping.noun} has a score for both."
    over = in_sentence(gap.title) if gap.is_average else "all edits" if len(pair.differences) == 1 else _label(gap)
    measure = in_sentence(described(found.comparison.measure))
    numbers = "" if gap.difference is None else f" Difference in {measure}: {_difference(found, gap)}."
    return f"{who}, {over}{' (primary, not corrected)' * pair.primary}: {gap.words}.{numbers}"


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
    if any(key in found.summary.protocol.unvalidated_types for pair in in_full for key in pair.differences):
        yield UNVALIDATED


def _label(gap: Gap) -> str:
    return gap.title if gap.is_average else gap.types[0]


def _difference(found: Compared, gap: Gap) -> str:
    if gap.difference is None:
        return "-"
    digits = decimals(found.comparison.measure, (gap.difference, gap.low, gap.high))
    interval = "[one photo]" if gap.low is None else f"[{gap.low:+.{digits}f}, {gap.high:+.{digits}f}]"
    return f"{gap.difference:+.{digits}f} {interval}"


def _verdict(gap: Gap) -> str:
    """Short enough for one line at 80 columns."""
    if gap.verdict == "not_separated":
        return f"{gap.n} edits cannot separate them"
    if gap.verdict == "too_few_photos":
        return f"too few photos to tell ({gap.photos})"
    return gap.words.removeprefix("not compared: ")
