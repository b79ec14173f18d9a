"""From method folders to the rows of a run."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from editval.benchmarks.methods import Method, Output
from editval.imaging.decode import read_bytes
from editval.judges.base import Case
from editval.model.records import FAILURES, MarkedBox, Photo, ScoreRow
from editval.model.verdicts import Digests, Failure, Outcome
from editval.scoring.models import Models
from editval.scoring.panel import Panel
from editval.scoring.workspace import ScoringWorkspace
from editval.store.cache import Cache
from editval.support.errors import UnreadableImageError
from editval.support.events import Progress, log
from editval.support.fingerprint import digest_bytes
from editval.support.names import counted

_DIGITS = 4


def score_rows(
    panel: Panel, methods: Sequence[Method], photos: Mapping[str, Photo], models: Models, progress: Progress
) -> list[ScoreRow]:
    """A row for each expected output."""
    outputs = [(method, output) for method in methods for output in method.outputs]
    refusals = {edit: panel.unsupported(edit) for edit in {output.edit for _, output in outputs}}
    digests = _digests(dict.fromkeys(o.path for _, o in outputs if o.path), progress)
    files = {photo.sha256: Path(str(photo.path)) for photo in photos.values()}
    files |= {digest: path for path, digest in digests.items() if isinstance(digest, str)}

    def case_of(output: Output) -> Case | None:
        digest = digests[output.path] if output.path and not refusals[output.edit] else None
        if not isinstance(digest, str):
            return None
        edit = output.edit
        source, mask, reference, *more = (
            name and photos[name].sha256 for name in (edit.image_id, edit.mask, edit.reference, *edit.more_images)
        )
        return Case(edit, Digests(source, digest, tuple(more), mask, reference), workspace)

    with Cache() as cache:
        workspace = ScoringWorkspace(files, cache, models, progress)
        cases = [case_of(output) for _, output in outputs]
        outcomes = panel.outcomes(list(dict.fromkeys(filter(None, cases))), workspace)

    worst_grades = {grade.name: grade.worst for grade in panel.judge.info.grades if grade.worst is not None}
    rows = []
    warnings: dict[tuple[str, str], list[str]] = defaultdict(list)
    for (method, output), case in zip(outputs, cases, strict=True):
        file = output.path and output.path.relative_to(method.folder).as_posix().encode(errors="replace").decode()
        fields: dict[str, Any]
        if case is not None:
            fields = outcome_fields(outcome := outcomes[case]) | {"sha256": case.digests.edited}
            if not isinstance(outcome, Failure) and outcome.warning:
                warnings[method.name, outcome.warning].append(str(file))
        elif reason := refusals[output.edit]:
            digest = digests[output.path] if output.path else None
            fields = {"status": "unsupported", "reason": reason, "sha256": digest if isinstance(digest, str) else None}
        elif output.path is None:
            fields = {"status": "missing", "reason": "the method has no file for this edit"}
        else:
            fields = {"status": "unreadable", "reason": str(digests[output.path])}
        if worst_grades and fields["status"] in FAILURES:
            fields |= {"metrics": worst_grades, "reason": f"{fields['reason']}, so it has the lowest grade"}
        rows.append(ScoreRow.of(output.edit, method=method.name, variant=output.variant, file=file, **fields))
    for (name, warning), named in warnings.items():
        log.warning(f"{name}: {warning} ({counted(len(named), 'output')}, such as {named[0]})")
    return rows


def outcome_fields(outcome: Outcome) -> dict[str, Any]:
    """The fields of a row that a judge decides."""
    if isinstance(outcome, Failure):
        return {"status": outcome.status, "reason": " ".join(outcome.reason.split())}
    fields: dict[str, Any] = {"applied": outcome.applied, "confidence": outcome.confidence}
    if kept := outcome.preservation:
        fields |= asdict(kept) | {"clean": None if outcome.applied is None else outcome.applied and kept.preserved}
    return {
        **{name: round(value, _DIGITS) if isinstance(value, float) else value for name, value in fields.items()},
        "status": "scored",
        "reason": outcome.reason,
        "boxes": [MarkedBox(image=image, label=label, box=box) for image, label, box in outcome.marks],
        "evidence": outcome.evidence,
        "metrics": outcome.metrics,
        "asked": outcome.asked,
        "unvalidated": outcome.unvalidated,
    }


def _digests(paths: Iterable[Path], progress: Progress) -> dict[Path, str | UnreadableImageError]:
    listed = list(paths)
    digests: dict[Path, str | UnreadableImageError] = {}
    for done, path in enumerate(listed, start=1):
        try:
            digests[path] = digest_bytes(read_bytes(path))
        except UnreadableImageError as error:
            digests[path] = error
        if len(listed) > 2000:
            progress("Reading the files", done, len(listed))
    return digests
