"""The smallest sample that corrects a run's scores, drawn from the run alone."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from editval.benchmarks.methods import Output
from editval.model.edits import Edit
from editval.model.records import ScoreRow
from editval.stats.sample_size import draws, expected_width, smallest_quotas
from editval.store.moved import folders_now, split_path
from editval.store.runs import Run
from editval.study.analysis.correction import as_output
from editval.study.analysis.pairing import Pair, has_no_image, rows_by_method
from editval.study.design.sample import Sample, common_edits, shuffled_by_category
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.fingerprint import digest_file, digest_json
from editval.support.names import resolve


class Planned(NamedTuple):
    sample: Sample
    #: By method, how wide its corrected interval is expected to be.
    widths: dict[str, float]


def sample_of_run(run: Run, names: Sequence[str], width: float, per_type: int | None, seed: int) -> Planned:
    """`names` chooses methods; by default all but the controls. `per_type` fixes the size instead of `width`."""
    benchmark = run.manifest.benchmark
    methods = _chosen(run, names)
    all_rows = {name: [row.id for row in run.rows if row.method == name] for name in methods}
    population = common_edits(_edits(run), all_rows.values())
    common = {edit.id for edit in population}
    scored = rows_by_method(run)
    rows = {name: [row for row in scored.get(name, ()) if row.id in common] for name in methods}
    if imageless := [name for name, own in rows.items() if all(map(has_no_image, own))]:
        if len(imageless) == len(rows):
            raise InputError(f"{run.path} has no usable image of {', '.join(imageless)}")
        log.warning(f"{run.path} has no usable image of {', '.join(imageless)}, which the study leaves out")
    rows = {name: own for name, own in rows.items() if name not in imageless}

    shuffled = shuffled_by_category(population, seed)
    counts = {category: len(edits) for category, edits in shuffled.items()}
    judged = {
        name: [as_output(Pair(row, benchmark.photos[row.image_id].cluster)) for row in own]
        for name, own in rows.items()
    }
    quotas = (
        dict.fromkeys(rows, dict.fromkeys(counts, per_type)) if per_type else smallest_quotas(judged, counts, width)
    )
    drawn = {}
    for name, own in rows.items():
        sizes = draws(judged[name], quotas[name], counts)
        ids = {edit.id for category, size in sizes.items() for edit in shuffled[category][:size]}
        drawn[name] = _one_setting_an_edit((row for row in own if row.id in ids), seed)
    if unlucky := [name for name, own in drawn.items() if all(map(has_no_image, own))]:
        log.warning(f"the sample has no image of {', '.join(unlucky)}, which is left out; try another --seed or --all")
    drawn = {name: own for name, own in drawn.items() if name not in unlucky}
    if not drawn:
        raise InputError("the sample has no image at all; try another --seed, or --all")

    find = _Finder(run)
    sample = Sample(
        benchmark.name,
        benchmark.sha256,
        benchmark.grouping,
        population,
        {name: [Output(row.edit, row.variant, find.output(row)) for row in own] for name, own in drawn.items()},
        {image_id: find.photo(image_id) for image_id in sorted({r.image_id for own in drawn.values() for r in own})},
        {image_id: photo.scene for image_id, photo in benchmark.photos.items() if photo.scene},
        seed,
        per_type and min(per_type, max(counts.values())),
        run.path,
    )
    return Planned(sample, {name: expected_width(judged[name], quotas[name], counts) for name in drawn})


def _chosen(run: Run, names: Sequence[str]) -> list[str]:
    known = [method.name for method in run.manifest.methods]
    chosen = [resolve(name, known, "method") for name in names]
    chosen = chosen or [method.name for method in run.manifest.methods if not method.control]
    if not chosen:
        raise InputError(f"{run.path} has only controls; name those that you want rated")
    return list(dict.fromkeys(chosen))


def _edits(run: Run) -> list[Edit]:
    tags = defaultdict(list)
    for tag, ids in run.manifest.benchmark.tags.items():
        for edit_id in ids:
            tags[edit_id].append(tag)
    return [replace(record.edit, tags=tuple(tags[record.id])) for record in run.manifest.benchmark.edits]


def _one_setting_an_edit(rows: Iterable[ScoreRow], seed: int) -> list[ScoreRow]:
    """A second setting of one edit tells less than another edit does, and costs as much."""
    shuffled = sorted(rows, key=lambda row: digest_json([seed, row.method, row.id, row.variant]))
    return sorted({row.id: row for row in shuffled}.values(), key=lambda row: row.id)


class _Finder:
    """The files that a run judged, wherever its project is now. Each is checked against its digest."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._folders = cache(partial(folders_now, run.path))
        self._method_paths = {method.name: method.path for method in run.manifest.methods}

    def photo(self, image_id: str) -> Path:
        photo = self._run.manifest.benchmark.photos[image_id]
        return self._find(*split_path(photo.path or image_id), photo.sha256)

    def output(self, row: ScoreRow) -> Path | None:
        if has_no_image(row):
            return None
        return self._find(self._method_paths[row.method] or row.method, row.file or row.id, row.sha256)

    def _find(self, folder: str, name: str, sha256: str | None) -> Path:
        found = [path for candidate in self._folders(folder) if (path := candidate / name).is_file()]
        for path in found:
            if sha256 in (None, digest_file(path)):
                return path
        problem = f"{found[0]} has changed" if found else f"{Path(folder, name)} is gone"
        raise InputError(f"{problem} since {self._run.path} was scored; put it back, or score again")
