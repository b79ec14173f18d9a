"""`editval validate`: a run's verdicts against labels."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from editval.api.benchmark import StrPath
from editval.benchmarks.labels import Label, read_labels
from editval.benchmarks.layout import variant_name
from editval.model.records import ScoreRow
from editval.stats.agreement import agreement
from editval.store.runs import read_run
from editval.support.errors import InputError
from editval.support.names import fold, fold_id
from editval.vocabulary.edit_types import EDIT_TYPES

Labelled = tuple[ScoreRow, bool]


def validate(run: StrPath, labels: StrPath) -> dict[str, Any]:
    """Agreement overall, by type and by method, the disagreements, and the labels that could not be compared."""
    scored = read_run(Path(run))
    labelled, left_out = match_labels(scored.rows, Path(labels))
    photos = {image_id: photo.sha256 for image_id, photo in scored.manifest.benchmark.photos.items()}
    wrong = sorted((row for row, truth in labelled if row.applied != truth), key=lambda row: -(row.confidence or 0))
    shown = {
        "method",
        "class_name",
        "edit_type",
        "image_id",
        "to",
        "variant",
        "applied",
        "confidence",
        "reason",
        "file",
    }
    return {
        "format_version": 1,
        "protocol": scored.manifest.protocol.model_dump(),
        **agreement_tables(labelled, photos),
        "disagreements": [row.model_dump(include=shown) | {"label": not row.applied} for row in wrong],
        "left_out": left_out,
    }


def agreement_tables(labelled: Sequence[Labelled], photos: Mapping[str, str]) -> dict[str, Any]:
    """`photos` names, for each image id, the cluster that it is resampled with."""

    def measure(part: Sequence[Labelled]) -> dict[str, Any]:
        return agreement(
            [truth for _, truth in part],
            [bool(row.applied) for row, _ in part],
            [row.p_applied or 0.0 for row, _ in part],
            [photos.get(row.image_id, row.image_id) for row, _ in part],
        )

    types: dict[str, list[Labelled]] = defaultdict(list)
    methods: dict[str, list[Labelled]] = defaultdict(list)
    for item in labelled:
        types[item[0].edit_type].append(item)
        methods[item[0].method].append(item)
    return {
        "all": measure(labelled),
        "types": {name: measure(types[name]) for name in EDIT_TYPES if name in types},
        "methods": {name: measure(part) for name, part in methods.items()},
    }


def match_labels(rows: Sequence[ScoreRow], path: Path) -> tuple[list[Labelled], list[dict[str, Any]]]:
    """Each label with its verdict, and the labels that have none, with the reason."""
    index: dict[tuple[str, ...], list[ScoreRow]] = defaultdict(list)
    for row in rows:
        index[_key(row)].append(row)
    labelled: dict[int, tuple[ScoreRow, Label]] = {}
    left_out = []
    for label in read_labels(path):
        found = _candidates(label, index.get(_key(label), []))
        if len(found) > 1:
            raise InputError(
                f"{path}, line {label.line}: the run has {len(found)} outputs for this edit; "
                'add a "variant" or "class" column to say which is meant'
            )
        if label.applied is None or not found or found[0].status != "scored":
            why = "not labelled" if label.applied is None else found[0].status if found else "not in the run"
            left_out.append({"line": label.line, "why": why})
            continue
        _, first = labelled.setdefault(id(found[0]), (found[0], label))
        if first.applied != label.applied:
            raise InputError(f"{path}: lines {first.line} and {label.line} give one output opposite labels")
    if not labelled:
        raise InputError(
            f"no label in {path} has a verdict in the run: line {left_out[0]['line']} is {left_out[0]['why']}"
        )
    order = {id(row): i for i, row in enumerate(rows)}
    return [
        (row, bool(label.applied)) for row, label in sorted(labelled.values(), key=lambda x: order[id(x[0])])
    ], left_out


def _key(item: ScoreRow | Label) -> tuple[str, ...]:
    return fold(item.method), item.edit_type, fold_id(item.image_id), fold(item.to)


def _candidates(label: Label, rows: list[ScoreRow]) -> list[ScoreRow]:
    rows = [row for row in rows if row.method == label.method] or rows
    rows = [row for row in rows if not label.class_name or fold(row.class_name) == fold(label.class_name)]
    exact = [row for row in rows if row.variant == variant_name(label.variant)]
    return exact if exact or label.variant else rows
