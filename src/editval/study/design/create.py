"""Making a study's folder from a sample: its items and checks, and their pictures under blinded names."""

import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from editval.imaging.decode import open_image
from editval.store import atomic
from editval.store.guards import is_vacant
from editval.study import folder as files
from editval.study.design.blinding import sizes_by_edit, what_shows
from editval.study.design.checks import CheckPlan, plan_checks, usual_check_count
from editval.study.design.pictures import OutputFile, Size, as_png, examine, fitted, of_equal_length, open_source
from editval.study.design.sample import Sample
from editval.study.folder import Check, Design, Item, Rule, blind_name
from editval.support.errors import InputError, UnreadableImageError
from editval.support.events import Progress, log
from editval.support.fingerprint import digest_file, digest_json
from editval.vocabulary.prompts import PROMPTS_VERSION

_THREADS = 4

#: Makes some PNG files, by blinded name.
_Job = Callable[[], dict[str, bytes]]


class Created(NamedTuple):
    design: Design
    #: What could not be hidden from raters.
    warnings: list[str]


def create_study(
    folder: Path, sample: Sample, *, raters: int, checks: int | None, rule: Rule, progress: Progress
) -> Created:
    source_sizes, examined = _examine(sample, progress)
    # The same inputs give the same names, yet nobody can work a name out without holding every method's files.
    salt = digest_json([sample.seed, sample.benchmark_sha256, sorted(file.sha256 for file in examined.values())])

    def name(*parts: object) -> str:
        return blind_name(digest_json([salt, *parts]))

    items, outputs = [], {}
    for method, own in sample.outputs.items():
        for edit, variant, path in own:
            file = examined.get((edit.image_id, path)) if path else None
            names = {"id": name("item", method, edit.identity, variant), "source": name("source", edit.image_id)}
            items.append(
                Item.of(edit, **names, method=method, variant=variant, missing=not file, sha256=file and file.sha256)
            )
            if file:
                outputs[names["id"]] = file
    _account_for_missing(sample, items)
    shown = [item for item in items if not item.missing]
    count = usual_check_count(len(shown)) if checks is None else checks
    plans = {name("check", number): plan for number, plan in enumerate(plan_checks(shown, count, sample.seed))}
    design = _design(folder, sample, items, plans, raters, rule)

    sizes = sizes_by_edit(items, outputs, source_sizes)
    by_edit: dict[str, dict[str, Item | CheckPlan]] = defaultdict(dict)
    for item in shown:
        by_edit[item.edit_id][item.id] = item
    for key, plan in plans.items():
        by_edit[plan.item.edit_id][key] = plan
    jobs: list[_Job] = [partial(_edited, own, outputs, sample.photos, sizes[key]) for key, own in by_edit.items()]
    photos = sorted({item.image_id for item in shown})
    jobs += [partial(_source, name("source", image_id), sample.photos[image_id]) for image_id in photos]
    _write(folder, design, jobs, progress)
    return Created(design, list(what_shows(shown, outputs, sizes)))


def _examine(sample: Sample, progress: Progress) -> tuple[dict[str, Size], dict[tuple[str, Path], OutputFile]]:
    """The sizes of the sources, and each readable output by its image id and path."""
    paths: dict[str, list[Path]] = {image_id: [] for image_id in sample.photos}
    for own in sample.outputs.values():
        for output in own:
            paths[output.edit.image_id] += [output.path] if output.path else []
    sizes, examined = {}, {}

    def examine_photo(image_id: str) -> None:
        source = open_source(sample.photos[image_id])
        sizes[image_id] = source.size
        for path in paths[image_id]:
            try:
                examined[image_id, path] = examine(path, source)
            except UnreadableImageError as error:
                log.warning(f"{path}: {error}")

    with ThreadPoolExecutor(_THREADS) as pool:
        for done, _ in enumerate(pool.map(examine_photo, paths), start=1):
            progress("reading images", done, len(paths))
    return sizes, examined


def _account_for_missing(sample: Sample, items: Sequence[Item]) -> None:
    for method in sample.outputs:
        own = [item for item in items if item.method == method]
        missing = sum(item.missing for item in own)
        if missing == len(own):
            raise InputError(f"{method} has no usable image for any sampled edit; `editval inspect` shows what it has")
        if missing:
            log.warning(f"{method} has no usable image for {missing} of its {len(own)} items; they count as failures")


def _design(
    folder: Path, sample: Sample, items: list[Item], plans: Mapping[str, CheckPlan], raters: int, rule: Rule
) -> Design:
    drawn = {item.edit_id for item in items}
    population, tags = defaultdict(list), defaultdict(list)
    for edit in sorted(sample.population, key=lambda edit: edit.id):
        population[edit.category].append(edit.id)
        for tag in edit.tags if edit.id in drawn else ():
            tags[tag].append(edit.id)
    return Design(
        benchmark_name=sample.benchmark_name,
        benchmark_sha256=sample.benchmark_sha256,
        photos={image_id: digest_file(path) for image_id, path in sample.photos.items()},
        scenes={image_id: sample.scenes[image_id] for image_id in sample.photos if image_id in sample.scenes},
        grouping=sample.grouping,
        population=population,
        tags=tags,
        run=os.path.relpath(sample.run.resolve(), folder.resolve()) if sample.run else None,
        seed=sample.seed,
        per_type=sample.per_type,
        prompts_version=PROMPTS_VERSION,
        raters_per_item=raters,
        rule=rule,
        items=items,
        checks=[
            Check(id=key, source=item.source, prompt=item.prompt, subject=item.subject, kind=kind)
            for key, (kind, item, _) in plans.items()
        ],
    )


def _source(name: str, path: Path) -> dict[str, bytes]:
    return {name: as_png(open_source(path))}


def _edited(
    tasks: Mapping[str, Item | CheckPlan], outputs: Mapping[str, OutputFile], photos: Mapping[str, Path], size: Size
) -> dict[str, bytes]:
    """All the edited pictures of one edit."""
    pngs = []
    for task in tasks.values():
        if isinstance(task, CheckPlan):
            file = outputs[task.item.id]
            image = task.draw(open_source(photos[task.item.image_id]), file)
        else:
            file = outputs[task.id]
            image = open_image(file.path)
        pngs.append(as_png(fitted(image, file, size)))
    return dict(zip(tasks, of_equal_length(pngs), strict=True))


def _write(folder: Path, design: Design, jobs: Sequence[_Job], progress: Progress) -> None:
    """An edit's pictures are written in the order of their names, so that no file time tells a method."""
    staging = folder / files.UNFINISHED

    def write(job: _Job) -> None:
        for name, png in sorted(job().items()):
            atomic.write_bytes(staging / f"{name}.png", png)

    is_new = not folder.exists()
    try:
        with files.changing(folder):
            files.check_vacant(folder)
            shutil.rmtree(staging, ignore_errors=True)
            try:
                with ThreadPoolExecutor(_THREADS) as pool:
                    for done, _ in enumerate(pool.map(write, jobs), start=1):
                        progress("copying images", done, len(jobs))
                staging.rename(folder / files.IMAGES)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
            files.write_design(folder, design)
    except InputError:
        if is_new and is_vacant(folder):
            with suppress(OSError):
                (folder / ".lock").unlink(missing_ok=True)
                folder.rmdir()
        raise
