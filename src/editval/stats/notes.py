"""What a reader must be told beside a summary's figures."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from editval.model.records import Manifest
from editval.model.summary import MethodSummary
from editval.support.names import counted

_MAX_NAMED = 5
#: A category with fewer photos than this is often all successes or all failures by chance.
_FEW_PHOTOS = 5


def some(names: Iterable[str]) -> str:
    """ "a, b, c, d, e and 95 more"."""
    listed = list(names)
    return ", ".join(listed[:_MAX_NAMED]) + f" and {len(listed) - _MAX_NAMED} more" * (len(listed) > _MAX_NAMED)


def percent(share: float | None) -> str:
    """Never 100% while something is left out."""
    return "-" if share is None else f"{share if share == 1 else min(share, 0.99):.0%}"


def notes_on(manifest: Manifest, methods: Mapping[str, MethodSummary]) -> list[str]:
    editors = {name: method for name, method in methods.items() if not method.control} or methods
    return [
        *_unsupported(manifest, editors),
        *_unknown(editors),
        *_too_sure(editors),
        *_snapshots(methods),
        *_metrics(manifest, editors),
    ]


def _unsupported(manifest: Manifest, methods: Mapping[str, MethodSummary]) -> Iterator[str]:
    shares = {percent(method.judged) for method in methods.values() if method.judged is not None}
    if shares <= {"100%"}:
        return
    skipped = sum(method.counts["unsupported"] for method in methods.values())
    rows = sum(sum(method.counts.values()) for method in methods.values())
    remedy = " A hosted judge takes any instruction: score with --judge-url and --judge-model."
    yield (
        f"The {manifest.protocol.name} protocol judged {percent(1 - skipped / rows)} of the outputs. It does not "
        f"support {skipped} of the {rows}, which are in no score; each row's reason says why."
        + remedy
        * (not manifest.protocol.judge.startswith("endpoint:"))
    )
    by_group = defaultdict(set)
    for method in methods.values():
        by_group[method.group].add(percent(method.judged))
    if any(len(own) > 1 for own in by_group.values()):
        yield "The methods were judged on different shares of the edits. `editval compare` uses those that both have."


def _unknown(methods: Mapping[str, MethodSummary]) -> Iterator[str]:
    if outputs := sum(method.preservation_unknown for method in methods.values()):
        yield (
            f"Preservation could not be measured for {counted(outputs, 'judged output')}. "
            "Clean success counts such an output as clean when its edit is applied."
        )


def _too_sure(methods: Mapping[str, MethodSummary]) -> Iterator[str]:
    """An average's variance is that within its categories, of which such categories show none."""
    names = []
    for name, method in methods.items():
        cells = [cell for cell in method.types.values() if cell.score is not None]
        if {cell.score for cell in cells} == {0, 1} and all(1 < cell.photos < _FEW_PHOTOS for cell in cells):
            names.append(name)
    if names:
        yield (
            f"Each category of {some(names)} is all successes or all failures, on fewer than {_FEW_PHOTOS} photos, so "
            "the interval of their average is probably too narrow. Score more edits of each category."
        )


def _snapshots(methods: Mapping[str, MethodSummary]) -> Iterator[str]:
    """A hosted model can change under one name, and with it the scores."""
    judged_by = defaultdict(list)
    for name, method in methods.items():
        for snapshot in method.snapshots:
            judged_by[snapshot].append(name)
    if len(judged_by) > 1:
        which = some(f"{snapshot} ({some(names)})" for snapshot, names in sorted(judged_by.items()))
        mixed = [name for name, method in methods.items() if len(method.snapshots) > 1]
        within = f" The verdicts of {some(mixed)} come from more than one." if mixed else ""
        yield (
            f"The hosted judge answered as {counted(len(judged_by), 'different snapshot')} of its model: {which}."
            f"{within} A gap may be the judge's and not the methods'. Score again with one snapshot as --judge-model."
        )


def _metrics(manifest: Manifest, methods: Mapping[str, MethodSummary]) -> Iterator[str]:
    lenient = [metric.name for metric in manifest.metrics if metric.worst is None]
    with_gaps = [name for name, method in methods.items() if method.coverage is not None and method.coverage < 1]
    if lenient and with_gaps:
        yield (
            f"A missing or unreadable output has no value for {some(lenient)}, and is left out of the mean. "
            f"That may flatter {some(with_gaps)}."
        )
    forms = defaultdict(list)  # a board numbers the metrics that share a name and were not measured alike
    for metric in manifest.metrics:
        name, numbered, _ = metric.name.partition(" #")
        if numbered:
            how = ", ".join(filter(None, (metric.checkpoint, metric.compared_with)))
            forms[name].append(f"{metric.name} ({how})" if how else metric.name)
    for name, own in forms.items():
        yield f"The runs measured {name} in different ways, which are kept apart: {'; '.join(own)}."
