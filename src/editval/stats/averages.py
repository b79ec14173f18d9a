"""Which of a benchmark's averages a selection of its categories can have."""

from collections.abc import Sequence

from editval.model.records import Average, BenchmarkInfo, Grouping
from editval.model.summary import AVERAGE, OVERALL
from editval.support.names import counted, plural


def overall(grouping: Grouping, categories: Sequence[str], *, of_all: bool = True) -> Average:
    """The plain mean of `categories`, which every benchmark has. `of_all` says that the selection has no others."""
    title = f"Mean of all {plural(grouping.noun)}" if len(categories) > 1 else "All edits"
    title = title if of_all else f"Mean of {counted(len(categories), grouping.noun)}"
    return Average(key=OVERALL, title=title, categories=list(categories))


def averages_of(benchmark: BenchmarkInfo, categories: Sequence[str]) -> list[Average]:
    """The benchmark's averages that need no other category, then `overall` unless `average` has all the same edits."""
    found = [average for average in benchmark.grouping.averages if _can_take(average, benchmark, categories)]
    repeated = any(
        average.key == AVERAGE and set(average.categories) == set(categories) and average.tag is None
        for average in found
    )
    of_all = {edit.category for edit in benchmark.edits} <= set(categories)
    return found if repeated else [*found, overall(benchmark.grouping, categories, of_all=of_all)]


def _can_take(average: Average, benchmark: BenchmarkInfo, categories: Sequence[str]) -> bool:
    needed = set(average.categories)
    if not needed or not needed <= set(categories):
        return False
    if average.tag is None:
        return True
    tagged = set(benchmark.tags.get(average.tag, ()))
    present = needed.intersection(edit.category for edit in benchmark.edits if edit.id in tagged)
    return bool(present) if average.pooled else present == needed
