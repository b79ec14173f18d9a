"""`editval validate`: a run's verdicts against labels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from editval.api.benchmark import StrPath
from editval.benchmarks.labels import Label, read_labels, whole_number
from editval.model.records import ScoreRow
from editval.model.variants import variant_name
from editval.stats.agreement import agreement, calibration
from editval.store.runs import Run, read_run
from editval.support.errors import InputError
from editval.support.names import fold, fold_id

Labelled = tuple[ScoreRow, bool]
_SHOWN = {
    *("method", "id", "instruction", "category", "class_name", "edit_type", "image_id", "to", "variant"),
    *("applied", "confidence", "reason", "file"),
}


def validate(run: StrPath | Run, labels: StrPath, *, encoding: str | None = None) -> dict[str, Any]:
    """Compare a run's verdicts with labels.

    Args:
        run: A run's folder, or a result of `editval.score`.
        labels: A CSV file with the columns `method`, `applied`, and either `id` or `edit_type`, `image_id` and `to`.
        encoding: That of the file, if it is not in Unicode.

    Returns:
        What `editval validate --json` prints: the agreement over `all`, by category (`types`) and by method, the
        `calibration` of the judge's confidence, the `disagreements`, and the labels `left_out` for lack of a verdict.
        For a judge that gives only grades, the one figure is the `auc` of its last grade.

    Example:
        >>> editval.validate("runs/first", "labels.csv")["all"]["balanced_accuracy"]["score"]
    """
    scored = run if isinstance(run, Run) else read_run(Path(run))
    labelled, left_out = match_labels(scored.rows, Path(labels), encoding)
    benchmark = scored.manifest.benchmark
    photos = {row.image_id: row.image_id for row in scored.rows} | {
        name: p.cluster for name, p in benchmark.photos.items()
    }
    grade = None if scored.manifest.protocol.verdicts else scored.manifest.protocol.grades[-1]

    def measure(part: Sequence[Labelled]) -> dict[str, Any]:
        rows = [row for row, _ in part]
        verdicts = None if grade else [bool(row.applied) for row in rows]
        scores = [row.metrics[grade.name] if grade else row.p_applied or 0.0 for row in rows]
        return agreement([truth for _, truth in part], verdicts, scores, [photos[row.image_id] for row in rows])

    types, methods = defaultdict(list), defaultdict(list)
    for row, truth in labelled:
        types[row.category].append((row, truth))
        methods[row.method].append((row, truth))
    ruled = [] if grade else labelled
    wrong = sorted((row for row, truth in ruled if row.applied != truth), key=lambda row: -(row.confidence or 0))
    return {
        "format_version": 1,
        "protocol": scored.manifest.protocol.model_dump(),
        "noun": benchmark.grouping.noun,
        "judged": len(labelled) / (len(labelled) + sum(label["why"] == "unsupported" for label in left_out)),
        "all": measure(labelled),
        "types": {name: measure(types[name]) for name in benchmark.grouping.in_order(types)},
        "methods": {name: measure(part) for name, part in methods.items()},
        "calibration": calibration(
            [row.confidence or 1.0 for row, _ in ruled],
            [row.applied == truth for row, truth in ruled],
            [photos[row.image_id] for row, _ in ruled],
        ),
        "disagreements": [row.model_dump(include=_SHOWN) | {"label": not row.applied} for row in wrong],
        "left_out": left_out,
    }


def match_labels(
    rows: Sequence[ScoreRow], path: Path, encoding: str | None = None
) -> tuple[list[Labelled], list[dict[str, Any]]]:
    """Each label with its verdict, and the labels that have none, with the reason."""
    index: dict[tuple[str, ...], list[ScoreRow]] = defaultdict(list)
    for row in rows:
        for key in _keys(row):
            index[key].append(row)
    labelled: dict[int, Label] = {}
    left_out = []
    for label in read_labels(path, encoding):
        found = _candidates(label, next((index[key] for key in _keys(label) if key in index), []))
        if len(found) > 1:
            raise InputError(
                f"{path}, line {label.line}: the run has {len(found)} outputs for this edit; "
                'add a "variant" or "class" column to say which is meant'
            )
        if label.applied is None or not found or found[0].status != "scored":
            why = "not labelled" if label.applied is None else found[0].status if found else "not in the run"
            left_out.append({"line": label.line, "why": why})
            continue
        first = labelled.setdefault(id(found[0]), label)
        if first.applied != label.applied:
            raise InputError(f"{path}: lines {first.line} and {label.line} give one output opposite labels")
    if not labelled:
        raise InputError(
            f"no label in {path} has a verdict in the run: line {left_out[0]['line']} is {left_out[0]['why']}"
        )
    return [(row, bool(labelled[id(row)].applied)) for row in rows if id(row) in labelled], left_out


def _keys(item: ScoreRow | Label) -> Iterator[tuple[str, ...]]:
    """The ways to name an output, surest first. A table's edit that has no id of its own goes by its photo's."""
    method = fold(item.method)
    if item.id:
        yield method, "id", item.id
    if item.edit_type:
        yield method, fold(item.edit_type), fold_id(item.image_id), fold(item.to)
    yield method, "like id", fold_id(whole_number(item.id or item.image_id))


def _candidates(label: Label, rows: list[ScoreRow]) -> list[ScoreRow]:
    rows = [row for row in rows if row.method == label.method] or rows
    rows = [row for row in rows if not label.class_name or fold(row.class_name) == fold(label.class_name)]
    exact = [row for row in rows if row.variant == variant_name(label.variant)]
    return exact if exact or label.variant else rows
