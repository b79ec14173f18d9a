"""Which methods differ: paired differences on the edits that both have, corrected for how many are looked at."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from editval.model.edits import EditKey
from editval.model.records import Manifest, ScoreRow
from editval.stats import scores
from editval.stats.intervals import ALPHA, Sample, difference_interval, photos_needed
from editval.support.names import counted
from editval.vocabulary.edit_types import PUBLISHED_TYPES

Json = dict[str, Any]
AVERAGES = ("average", "overall")


class _Cell(NamedTuple):
    state: scores.State
    values: dict[EditKey, float]


def compare_methods(
    manifest: Manifest,
    rows: Iterable[ScoreRow],
    names: Sequence[str],
    measure: scores.Measure = scores.applied,
    against: str | None = None,
) -> Json:
    """Every pair of `names`, or each one `against` one of them. All corrected intervals hold together at 95%."""
    digests = scores.photo_digests(manifest)
    by_method = scores.split(rows, "method")
    cells = {name: _cells(by_method.get(name, []), measure) for name in names}
    pairs = list(combinations(names, 2)) if against is None else [(n, against) for n in names if n != against]
    plans = [dict(_plan(cells[first], cells[second])) for first, second in pairs]
    # Bonferroni's correction, with half of the 5% kept for the averages: they are few, and are what is asked first.
    family = Counter(scope in AVERAGES for plan in plans for scope, types in plan.items() if not isinstance(types, str))
    results = []
    for (first, second), plan in zip(pairs, plans, strict=True):
        a, b = cells[first], cells[second]
        samples: dict[str, Sample] = {}
        differences: Json = {}
        same_edits = True
        for scope, types in plan.items():
            if isinstance(types, str):
                differences[scope] = {"verdict": "not_compared", "words": f"not compared: {types}"}
                continue
            for edit_type in types:
                if edit_type not in samples:
                    own, other = a[edit_type].values, b[edit_type].values
                    gaps = {key: value - other[key] for key, value in own.items() if key in other}
                    samples[edit_type] = scores.sample(gaps, digests)
                    same_edits &= len(own) == len(other) == len(gaps)
            alpha = ALPHA / len(family) / family[scope in AVERAGES]
            differences[scope] = {"types": types, **_difference([samples[t] for t in types], alpha, first, second)}
        results.append({"first": first, "second": second, "same_edits": same_edits, "differences": differences})
    return {"comparisons": family.total(), "pairs": results}


def _cells(rows: list[ScoreRow], measure: scores.Measure) -> dict[str, _Cell]:
    return {
        edit_type: _Cell(
            scores.state_of(Counter(row.status for row in own)), scores.edit_scores(own, measure, scores.edit_key)
        )
        for edit_type, own in scores.split(rows, "edit_type").items()
    }


def _plan(a: dict[str, _Cell], b: dict[str, _Cell]) -> Iterator[tuple[str, list[str] | str]]:
    """For each average and type: the types that it is taken over, or why it cannot be taken."""
    by_type: dict[str, list[str] | str] = {}
    shared, incomplete = [], set()
    for edit_type in scores.in_type_order([*a, *b]):
        own, other = (cells.get(edit_type, _Cell("not_run", {})) for cells in (a, b))
        states = {own.state, other.state}
        if "unsupported" in states:
            continue
        if "not_run" in states:
            by_type[edit_type] = "not run by both"
        elif "incomplete" in states:
            by_type[edit_type] = "incomplete; score again"
            incomplete.add(edit_type)
            shared.append(edit_type)
        elif own.values.keys().isdisjoint(other.values):
            by_type[edit_type] = "no edit in common"
        else:
            by_type[edit_type] = [edit_type]
            shared.append(edit_type)
    averages = {"average": list(PUBLISHED_TYPES)} if set(shared) >= set(PUBLISHED_TYPES) else {}
    if len(shared) > 1 and shared != list(PUBLISHED_TYPES):
        averages["overall"] = shared
    for scope, types in averages.items():
        yield scope, types if incomplete.isdisjoint(types) else "a type is incomplete"
    yield from by_type.items()


def _difference(samples: list[Sample], alpha: float, first: str, second: str) -> Json:
    found, alone = difference_interval(samples, alpha), difference_interval(samples)
    better = first if found.low > 0 else second if found.high < 0 else None
    evidence = f"{counted(found.n, 'edit')} on {counted(found.photos, 'photo')}"
    if better is not None:
        verdict, words = "differ", f"{better} is better"
    elif found.photos < photos_needed(alpha):
        verdict, words = "too_few_photos", f"{evidence} cannot separate any two methods"
    else:
        verdict, words = "not_separated", f"{evidence} cannot separate them"
    numbers = found.as_json()
    return {
        "verdict": verdict,
        "better": better,
        "words": words,
        "difference": numbers.pop("score"),
        **numbers,
        "alpha": alpha,
        "uncorrected": [round(alone.low, 12), round(alone.high, 12)],
    }
