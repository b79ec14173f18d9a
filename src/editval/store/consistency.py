"""Whether a run's rows, its manifest and a study's ratings tell one story."""

from collections.abc import Sequence
from pathlib import Path

from editval.model.edits import list_digest
from editval.model.human import StudyRatings
from editval.model.records import BenchmarkInfo, EditRecord, Manifest, ScoreRow
from editval.model.summary import OVERALL
from editval.support.errors import InputError

#: Squares of larger values would overflow in the statistics.
MAX_METRIC = 1e100


def check_run(manifest: Manifest, rows: Sequence[ScoreRow], origin: Path) -> None:
    if (
        problem := _list_problem(manifest.benchmark)
        or _rows_problem(manifest, rows)
        or _metrics_problem(manifest, rows)
    ):
        raise InputError(f"{origin} is inconsistent: {problem}")


def ratings_problem(manifest: Manifest, rows: Sequence[ScoreRow], ratings: StudyRatings) -> str | None:
    """Why these are not ratings of the run's own outputs, if they are not."""
    benchmark = manifest.benchmark
    if ratings.benchmark_sha256 not in (None, benchmark.sha256):
        return f"the study is of another edit list, {ratings.benchmark_name}"
    for image_id, digest in ratings.photos.items():
        if image_id in benchmark.photos and benchmark.photos[image_id].sha256 != digest:
            return f"the study's photo {image_id} is not the run's"
    outputs = {(row.method, row.id, row.variant): row.sha256 for row in rows}
    methods = {method.name for method in manifest.methods}
    seen = set()
    for item in ratings.items:
        key = (item.method, item.id, item.variant)
        if item.method not in methods:
            return f"there are ratings of {item.method!r}, which is not one of its methods"
        if key in seen:
            return f"the ratings of {item.method!r} have {item.id!r} twice"
        if item.sha256 and outputs.get(key) not in (None, item.sha256):
            return f"people rated another image than was scored, for {item.id!r} by {item.method!r}"
        seen.add(key)
    return None


def _list_problem(benchmark: BenchmarkInfo) -> str | None:
    for edit in benchmark.edits:
        if edit.category not in benchmark.grouping.categories:
            return f"the manifest has the unknown {benchmark.grouping.noun} {edit.category!r}"
        if edit.image_id not in benchmark.photos:
            return f"the manifest has no digest of the photo {edit.image_id!r}"
    keys = [OVERALL, *(average.key for average in benchmark.grouping.averages)]
    if len(set(keys)) < len(keys):
        return f"the manifest has two averages with one key, or one called {OVERALL!r}"
    if len({edit.id for edit in benchmark.edits}) < len(benchmark.edits):
        return "the manifest lists an edit twice"
    if not 0 < len(benchmark.edits) <= benchmark.total_edits:
        return f"the manifest has {len(benchmark.edits)} edits of a list of {benchmark.total_edits}"
    whole = len(benchmark.edits) == benchmark.total_edits
    if whole and list_digest(record.edit for record in benchmark.edits) != benchmark.sha256:
        return "the manifest's edits do not have the digest that it gives for the list"
    return None


def _listed(edit: EditRecord) -> tuple[str, ...]:
    """All of an edit but its instruction, which `--templates` may have reworded."""
    return (edit.id, edit.category, edit.class_name, edit.edit_type, edit.image_id, edit.to)


def _rows_problem(manifest: Manifest, rows: Sequence[ScoreRow]) -> str | None:
    edits = set(map(_listed, manifest.benchmark.edits))
    methods = {method.name for method in manifest.methods}
    if not methods or len(methods) < len(manifest.methods):
        return "the manifest lists a method twice" if methods else "the manifest lists no method"
    seen = set()
    for number, row in enumerate(rows, start=1):
        key = (row.method, row.id, row.variant)
        if row.method not in methods:
            return f"row {number} is of the method {row.method!r}, which the manifest does not list"
        if _listed(row) not in edits:
            return f"row {number} is of the edit {row.id!r}, which the manifest does not list"
        if key in seen:
            return f"row {number} repeats {row.id!r} for {row.method!r}"
        if row.clean and (not row.applied or row.preserved is False):
            return f"row {number} is a clean success that is not both applied and preserved"
        if row.dino_similarity is not None and abs(row.dino_similarity) > 1.001:
            return f"row {number} has a similarity outside -1 to 1"
        seen.add(key)
    if idle := methods.difference(method for method, _, _ in seen):
        return f"there is no row for the method {min(idle)!r}"
    return None


def _metrics_problem(manifest: Manifest, rows: Sequence[ScoreRow]) -> str | None:
    described = [*manifest.protocol.grades, *manifest.metrics]
    if len({info.name for info in described}) < len(described):
        return "the manifest describes two grades or metrics with one name"
    for info in described:
        least, most = info.bounds or (-MAX_METRIC, MAX_METRIC)
        if not -MAX_METRIC <= least < most <= MAX_METRIC or not (info.worst is None or least <= info.worst <= most):
            return f"the manifest gives {info.name!r} an impossible scale"
    grades = {grade.name: grade.bounds for grade in manifest.protocol.grades}
    for number, row in enumerate(rows if described else (), start=1):
        if row.status == "scored" and not grades.keys() <= row.metrics.keys():
            return f"row {number} is scored and lacks the grade {min(grades.keys() - row.metrics.keys())!r}"
        for name, value in row.metrics.items():
            least, most = grades.get(name) or (-MAX_METRIC, MAX_METRIC)
            if not least <= value <= most:
                return f"row {number} has a value of {name!r} outside {least:g} to {most:g}"
    return None
