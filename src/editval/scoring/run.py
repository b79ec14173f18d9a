"""From method folders to the rows of a run."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from editval.benchmarks.methods import Method, Output
from editval.imaging.decode import read_bytes
from editval.judges.base import Case
from editval.metrics.base import Metric
from editval.model.records import FAILURES, MarkedBox, Photo, ProtocolInfo, ScoreRow
from editval.model.verdicts import Digests, Failure, Outcome
from editval.scoring.metrics import measure
from editval.scoring.models import Models
from editval.scoring.panel import Panel
from editval.scoring.workspace import ScoringWorkspace
from editval.store.cache import Cache
from editval.support.errors import UnreadableImageError
from editval.support.events import Progress, log
from editval.support.fingerprint import digest_bytes
from editval.support.names import counted

_DIGITS = 4
_FILES_WORTH_A_PROGRESS_BAR = 2000


def score_rows(
    panel: Panel,
    methods: Sequence[Method],
    photos: Mapping[str, Photo],
    models: Models,
    progress: Progress,
    metrics: Sequence[Metric] = (),
    places: Mapping[str, str] | None = None,
) -> list[ScoreRow]:
    """A row for each expected output. `places` says where the list names each photo, in case one is damaged."""
    outputs = [(method, output) for method in methods for output in method.outputs]
    refusals = {edit: panel.unsupported(edit) for edit in dict.fromkeys(output.edit for _, output in outputs)}
    digests, unreadable = _digests((path for _, o in outputs for path in (o.source, o.path) if path), progress)
    files = {photo.sha256: Path(str(photo.path)) for photo in photos.values()}
    files |= {digest: path for path, digest in digests.items()}

    def case_of(output: Output) -> Case | None:
        if output.path not in digests or output.source in unreadable:
            return None
        edit = output.edit
        names = (edit.image_id, edit.mask, edit.reference, edit.original, *edit.more_images)
        source, mask, reference, original, *more = (photos[name].sha256 if name in photos else "" for name in names)
        source = digests[output.source] if output.source else source
        return Case(edit, Digests(source, digests[output.path], tuple(more), mask, reference, original), workspace)

    with Cache() as cache:
        workspace = ScoringWorkspace(files, cache, models, progress)
        workspace.places = {photos[name].sha256: place for name, place in (places or {}).items() if name in photos}
        cases = [case_of(output) for _, output in outputs]
        distinct = list(dict.fromkeys(filter(None, cases)))
        outcomes = panel.outcomes([case for case in distinct if not refusals[case.edit]], workspace)
        measured = measure(metrics, distinct, workspace)  # they need no verdict

    rows = []
    warnings: dict[tuple[str, str], list[str]] = defaultdict(list)
    for (method, output), case in zip(outputs, cases, strict=True):
        file, source_file = (path and _relative(path, method.folder) for path in (output.path, output.source))
        fields: dict[str, Any]
        if reason := refusals[output.edit]:
            fields = {"status": "unsupported", "reason": reason}
        elif case is not None:
            fields = outcome_fields(outcome := outcomes[case])
            if not isinstance(outcome, Failure) and outcome.warning:
                warnings[method.name, outcome.warning].append(str(file))
        elif output.path is None:
            fields = {"status": "missing", "reason": output.why_missing}
        else:
            fields = {"status": "unreadable", "reason": unreadable.get(output.path, "the turn before is unreadable")}
        fields = lowest_grades(fields, panel.judge.info)
        if case is not None:
            fields |= {"sha256": case.digests.edited, "metrics": {**fields.get("metrics", {}), **measured[case]}}
        where = {"method": method.name, "variant": output.variant, "file": file, "source_file": source_file}
        rows.append(ScoreRow.of(output.edit, **where, **fields))
    for (name, warning), named in warnings.items():
        log.warning(f"{name}: {warning} ({counted(len(named), 'output')}, such as {named[0]})")
    return rows


def outcome_fields(outcome: Outcome) -> dict[str, Any]:
    """The fields of a row that a judge decides."""
    if isinstance(outcome, Failure):
        return {"status": outcome.status, "reason": " ".join(outcome.reason.split())}
    fields: dict[str, Any] = {"applied": outcome.applied, "confidence": outcome.confidence}
    if kept := outcome.preservation:
        fields |= asdict(kept) | {"clean": outcome.applied and kept.preserved}
    return {
        **{name: round(value, _DIGITS) if isinstance(value, float) else value for name, value in fields.items()},
        **{name: getattr(outcome, name) for name in ("reason", "evidence", "metrics", "asked", "unvalidated")},
        "status": "scored",
        "boxes": [MarkedBox(image=image, label=label, box=box) for image, label, box in outcome.marks],
    }


def lowest_grades(fields: dict[str, Any], protocol: ProtocolInfo) -> dict[str, Any]:
    """A row's fields, with what an output that the editor failed to give gets from a judge of grades."""
    worst = {grade.name: grade.worst for grade in protocol.grades if grade.worst is not None}
    if not worst or fields["status"] not in FAILURES:
        return fields
    return fields | {"metrics": worst, "reason": f"{fields['reason']}, so it has the lowest grade"}


def _relative(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix().encode(errors="replace").decode()


def _digests(paths: Iterable[Path], progress: Progress) -> tuple[dict[Path, str], dict[Path, str]]:
    """Each file's digest, and why each of the others cannot be read."""
    listed = list(dict.fromkeys(paths))
    digests, unreadable = {}, {}
    for done, path in enumerate(listed, start=1):
        try:
            digests[path] = digest_bytes(read_bytes(path))
        except UnreadableImageError as error:
            unreadable[path] = str(error)
        if len(listed) > _FILES_WORTH_A_PROGRESS_BAR:
            progress("Reading the files", done, len(listed))
    return digests, unreadable
