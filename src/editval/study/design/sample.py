"""Drawing the outputs that people will rate."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.methods import Method, Output
from editval.model.edits import Edit
from editval.model.records import Grouping
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.fingerprint import digest_json


@dataclass(frozen=True)
class Sample:
    """What a study is made from, whether it was drawn from method folders or from a run."""

    benchmark_name: str
    benchmark_sha256: str
    grouping: Grouping
    #: The edits that it was drawn from.
    population: list[Edit]
    #: By method. An output's edit has the instruction that the method was given.
    outputs: dict[str, list[Output]]
    #: The source photos of the drawn edits, by image id.
    photos: dict[str, Path]
    #: By image id, for the photos that are steps in editing one scene.
    scenes: Mapping[str, str]
    seed: int
    per_type: int | None = None
    run: Path | None = None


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


def sample_of_folders(benchmark: Benchmark, methods: Sequence[Method], per_type: int | None, seed: int) -> Sample:
    population = common_edits(benchmark.edits, ([output.edit.id for output in method.outputs] for method in methods))
    drawn = {edit.id: edit for edit in draw_sample(population, per_type, seed)}
    return Sample(
        benchmark.name,
        benchmark.digest,
        benchmark.grouping,
        population,
        {method.name: [output for output in _attempted(method) if output.edit.id in drawn] for method in methods},
        {edit.image_id: benchmark.photos[edit.image_id] for edit in drawn.values()},
        benchmark.scenes,
        seed,
        per_type,
    )


def _attempted(method: Method) -> list[Output]:
    """A category with no files at all was not run, as in `editval score`: it gets no score, where a gap gets a 0."""
    categories = {output.edit.category for output in method.outputs if output.path is not None}
    if not categories:
        raise InputError(f"{method.name} has no image for any selected edit; `editval inspect` shows what it has")
    if not_run := sorted({output.edit.category for output in method.outputs} - categories):
        log.warning(f"{method.name} has no files for {', '.join(not_run)}, and gets no score there")
    return [output for output in method.outputs if output.edit.category in categories]
