"""What a reader must be told beside a summary's figures."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from editval.model.records import Manifest, ScoreRow
from editval.model.summary import Measure, MethodSummary, Summary
from editval.support.names import counted

_MAX_NAMED = 5


def some(names: Iterable[str]) -> str:
    """ "a, b, c, d, e and 95 more"."""
    listed = list(names)
    return ", ".join(listed[:_MAX_NAMED]) + f" and {len(listed) - _MAX_NAMED} more" * (len(listed) > _MAX_NAMED)


def percent(share: float | None) -> str:
    """Never 100% while something is left out."""
    return "-" if share is None else f"{share if share == 1 else min(share, 0.99):.0%}"


def notes_on(summary: Summary, manifest: Manifest, rows: Sequence[ScoreRow]) -> list[str]:
    methods = summary.methods
    editors = {name: method for name, method in methods.items() if not method.control} or methods
    return [
        *_unsupported(summary, [row for row in rows if row.method in editors]),
        *(
            f"{m.name}: {note}"
            for m in manifest.methods
            if m.imported and m.name in methods
            for note in m.imported.notes
        ),
        *_unknown(editors),
        *_snapshots(methods),
        *_metrics([measure for measure in summary.measures.values() if measure.kind == "metric"], editors),
    ]


def _unsupported(summary: Summary, rows: Sequence[ScoreRow]) -> Iterator[str]:
    protocol, grouping = summary.protocol, summary.benchmark.grouping
    declined = [row for row in rows if row.status == "unsupported"]
    judged = {row.id for row in rows if row.status in ("scored", "error")}
    if edits := {row.id for row in declined} - judged:
        whole = ", ".join(grouping.title(name) for name in summary.types if name not in summary.judged_types)
        remedy = " A hosted judge takes any instruction: score with --judge-url and --judge-model."
        yield (
            f"The {protocol.name} protocol cannot judge {len(edits)} of the "
            f"{counted(len({row.id for row in rows}), 'instruction')}{f', among them all of {whole}' * bool(whole)}. "
            f"They are in no score, and each row's reason says why.{remedy * (protocol.judge == 'local')}"
        )
    if outputs := sum(row.id in judged for row in declined):
        yield f"The judge gave no verdict on {counted(outputs, 'output')} of instructions that it judged for others."


def _unknown(methods: Mapping[str, MethodSummary]) -> Iterator[str]:
    if outputs := sum(method.preservation_unknown for method in methods.values()):
        yield (
            f"Preservation could not be measured for {counted(outputs, 'judged output')}. "
            "Clean success counts such an output as clean when its edit is applied."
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


def _metrics(metrics: Sequence[Measure], methods: Mapping[str, MethodSummary]) -> Iterator[str]:
    lenient = [metric.name for metric in metrics if metric.worst is None]
    with_gaps = [name for name, method in methods.items() if method.coverage is not None and method.coverage < 1]
    if lenient and with_gaps:
        yield (
            f"A missing or unreadable output has no value for {some(lenient)}, and is left out of the mean. "
            f"That may flatter {some(with_gaps)}."
        )
