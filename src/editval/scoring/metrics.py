"""Taking the `--metrics` of a run's outputs."""

import json
from collections.abc import Sequence

from editval.judges.base import Case
from editval.metrics.base import Metric
from editval.scoring.workspace import ScoringWorkspace
from editval.support.errors import UnreadableImageError
from editval.support.fingerprint import digest_json

#: Raise this when a built-in metric could give another value.
_VERSION = 2
_DIGITS = 6
_CASES_PER_WRITE = 32


def measure(
    metrics: Sequence[Metric], cases: Sequence[Case], workspace: ScoringWorkspace
) -> dict[Case, dict[str, float]]:
    """Each case's values by name. An unreadable output has none."""
    values: dict[Case, dict[str, float]] = {case: {} for case in cases}
    # By source, so that each is embedded once.
    work = sorted(cases, key=lambda case: (case.digests.source, case.id)) if metrics else []
    new: dict[str, bytes] = {}
    for done, case in enumerate(work, start=1):
        wanted = [metric for metric in metrics if all(getattr(case.edit, need) for need in metric.needs)]
        seen = [_VERSION, case.digests, case.instruction, case.edit.source_caption, case.edit.target_caption]
        keys = {metric: digest_json([metric.info.name, metric.info.checkpoint, *seen]) for metric in wanted}
        stored = workspace.cache.get("observations", (keys[metric] for metric in wanted if metric.cacheable))
        found = {metric: json.loads(stored[key]) for metric, key in keys.items() if key in stored}
        if len(found) < len(wanted) and (opened := _opened(case, wanted)):
            for metric in (metric for metric in wanted if metric not in found):
                found[metric] = metric(opened)
                new |= {keys[metric]: json.dumps(found[metric]).encode()} if metric.cacheable else {}
        values[case] = {m.info.name: round(value, _DIGITS) for m in wanted if (value := found.get(m)) is not None}
        if done % _CASES_PER_WRITE == 0 or done == len(work):
            workspace.cache.put({"observations": new})
            new = {}
        workspace.progress("Measuring", done, len(work))
    return values


def _opened(case: Case, metrics: Sequence[Metric]) -> Case | None:
    try:
        return case.opened({extra for metric in metrics for extra in metric.info.uses})
    except UnreadableImageError:
        return None
