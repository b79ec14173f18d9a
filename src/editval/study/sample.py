"""Drawing the outputs that people will rate: from method folders, or the fewest that correct a run's scores."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.methods import Method, Output
from editval.model.edits import Edit
from editval.model.records import ScoreRow
from editval.stats.corrected import draws, expected_width, smallest_quotas
from editval.store.location import folders_now, split_path
from editval.store.runs import Run
from editval.study.folder import Design
from editval.study.judged import has_no_image, judged_rows
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.fingerprint import digest_file, digest_json
from editval.support.names import resolve

_Own = TypeVar("_Own")


class Sample(NamedTuple):
    #: What is known of the study before its pictures are read.
    design: Design
    #: The edits that it was drawn from.
    population: list[Edit]
    #: By method. An output's edit has the instruction that the method was given.
    outputs: dict[str, list[Output]]
    #: Finds an input picture by its id.
    photo: Callable[[str], Path]


def shuffled_by_category(edits: Iterable[Edit], seed: int) -> dict[str, list[Edit]]:
    """The first edits of a category, however many, are a simple random sample. The list's order does not matter."""
    by_category = defaultdict(list)
    for edit in sorted(edits, key=lambda edit: digest_json([seed, edit.identity])):
        by_category[edit.category].append(edit)
    return dict(by_category)


def draw_sample(edits: Sequence[Edit], per_type: int | None, seed: int) -> list[Edit]:
    drawn = (edit for shuffled in shuffled_by_category(edits, seed).values() for edit in shuffled[:per_type])
    return sorted(drawn, key=lambda edit: edit.identity)


def common_edits(edits: Sequence[Edit], ids_by_method: Iterable[Iterable[str]]) -> list[Edit]:
    """A method that `editval edit` made for a selection narrows the study, so that all are rated on the same edits."""
    common = {edit.id for edit in edits}.intersection(*ids_by_method)
    if not common:
        raise InputError("the methods were made for different selections, with no edit in common")
    if len(common) < len(edits):
        log.warning(f"the sample is drawn from the {len(common)} edits that every method was made for")
    return [edit for edit in edits if edit.id in common]


def sample_of_folders(
    benchmark: Benchmark, methods: Sequence[Method], per_type: int | None, seed: int, *, pairwise: bool
) -> Sample:
    population = common_edits(benchmark.edits, ([output.edit.id for output in method.outputs] for method in methods))
    if pairwise:  # an edit that no method made compares nothing
        made = {output.edit.id for method in methods for output in method.outputs if output.path}
        population = [edit for edit in population if edit.id in made]
    drawn = {edit.id for edit in draw_sample(population, per_type, seed)}
    design = Design(benchmark_name=benchmark.name, benchmark_sha256=benchmark.digest, seed=seed, per_type=per_type)
    design.grouping, design.scenes = benchmark.grouping, dict(benchmark.scenes)
    outputs = {method.name: [output for output in _attempted(method) if output.edit.id in drawn] for method in methods}
    return Sample(design, population, outputs, benchmark.photos.__getitem__)


def _attempted(method: Method) -> list[Output]:
    """A category with no files at all was not run, as in `editval score`: it gets no score, where a gap gets a 0."""
    categories = {output.edit.category for output in method.outputs if output.path is not None}
    if not categories:
        raise InputError(f"{method.name} has no image for any selected edit; `editval inspect` shows what it has")
    if not_run := sorted({output.edit.category for output in method.outputs} - categories):
        log.warning(f"{method.name} has no files for {', '.join(not_run)}, and gets no score there")
    return [output for output in method.outputs if output.edit.category in categories]


def sample_of_run(
    run: Run, names: Sequence[str], width: float | None, per_type: int | None, seed: int
) -> tuple[Sample, dict[str, float]]:
    """Also how wide each method's corrected interval should be. `per_type` fixes the size instead of `width`.

    With no `width` it is for a pairwise study: all methods get the same edits, of those that any of them made.
    """
    benchmark, methods = run.manifest.benchmark, _chosen(run, names)
    population = common_edits(_edits(run), ([row.id for row in run.rows if row.method == name] for name in methods))
    scored = judged_rows(run, {edit.id for edit in population})
    rows = {name: scored[name] for name in methods if any(not output.missing for _, output in scored.get(name, ()))}
    if imageless := ", ".join(name for name in methods if name not in rows):
        if not rows:
            raise InputError(f"{run.path} has no usable image of {imageless}")
        log.warning(f"{run.path} has no usable image of {imageless}, which the study leaves out")

    if not width:
        made = {row.id for own in rows.values() for row, output in own if not output.missing}
        population = [edit for edit in population if edit.id in made]
    shuffled = shuffled_by_category(population, seed)
    counts = {category: len(edits) for category, edits in shuffled.items()}
    judged = {name: [output for _, output in own] for name, own in rows.items()}
    quotas = dict.fromkeys(rows, dict.fromkeys(counts, per_type or 0))
    if width and not per_type:
        quotas = smallest_quotas(judged, counts, width)
    drawn = {}
    for name, own in rows.items():
        sizes = draws(judged[name], quotas[name], counts) if width else quotas[name]
        ids = {edit.id for category, size in sizes.items() for edit in shuffled[category][:size]}
        drawn[name] = _one_setting_an_edit(name, {(r.id, r.variant): r for r, _ in own if r.id in ids}, seed)
    if unlucky := [name for name, own in drawn.items() if all(map(has_no_image, own))]:
        log.warning(f"the sample has no image of {', '.join(unlucky)}, which is left out; try another --seed or --all")
    drawn = {name: own for name, own in drawn.items() if name not in unlucky}
    if not drawn:
        raise InputError("the sample has no image at all; try another --seed, or --all")

    design = Design(benchmark_name=benchmark.name, benchmark_sha256=benchmark.sha256, grouping=benchmark.grouping)
    design.scenes = {image_id: photo.scene for image_id, photo in benchmark.photos.items() if photo.scene}
    design.seed, design.per_type = seed, per_type and min(per_type, max(counts.values()))
    find = _Finder(run)
    sample = Sample(design, population, {name: list(map(find.output, own)) for name, own in drawn.items()}, find.photo)
    return sample, {name: expected_width(judged[name], quotas[name], counts) for name in drawn if width}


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


def _one_setting_an_edit(method: str, settings: Mapping[tuple[str, str], _Own], seed: int | None) -> list[_Own]:
    """By edit and variant. A second setting of one edit tells less than another edit does, and costs as much."""
    chosen = dict(sorted(settings, key=lambda key: digest_json([seed, method, *key])))
    return [settings[key] for key in sorted(chosen.items())]


def with_one_setting(sample: Sample) -> Sample:
    settings = {method: {(o.edit.id, o.variant): o for o in own} for method, own in sample.outputs.items()}
    return sample._replace(outputs={m: _one_setting_an_edit(m, own, sample.design.seed) for m, own in settings.items()})


class _Finder:
    """The files that a run judged, wherever its project is now. Each is checked against its digest."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._folders = cache(partial(folders_now, run.path))
        self._method_paths = {method.name: method.path for method in run.manifest.methods}
        self._digests = {(row.method, row.file): row.sha256 for row in run.rows}

    def photo(self, image_id: str) -> Path:
        photo = self._run.manifest.benchmark.photos[image_id]
        return self._find(*split_path(photo.path or image_id), photo.sha256)

    def output(self, row: ScoreRow) -> Output:
        if has_no_image(row):
            return Output(row.edit, row.variant, None)
        find = partial(self._find, self._method_paths[row.method] or row.method)
        source = find(row.source_file, self._digests.get((row.method, row.source_file))) if row.source_file else None
        return Output(row.edit, row.variant, find(row.file or row.id, row.sha256), source)

    def _find(self, folder: str, name: str, sha256: str | None) -> Path:
        found = [path for candidate in self._folders(folder) if (path := candidate / name).is_file()]
        for path in found:
            if sha256 in (None, digest_file(path)):
                return path
        problem = f"{found[0]} has changed" if found else f"{Path(folder, name)} is gone"
        raise InputError(f"{problem} since {self._run.path} was scored; put it back, or score again")
