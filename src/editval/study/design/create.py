"""Drawing a study's sample and copying its images under blinded names."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from PIL import Image

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.methods import Method, Output
from editval.imaging.decode import encode, open_image, read_bytes
from editval.model.edits import Edit
from editval.store import atomic
from editval.store.guards import is_vacant
from editval.study import folder as files
from editval.study.design.checks import CheckPlan, plan_checks, usual_check_count
from editval.study.folder import Check, Design, Item, Rule, blind_name
from editval.support.errors import InputError, UnreadableImageError
from editval.support.events import Progress, log
from editval.support.fingerprint import digest_bytes, digest_file, digest_json
from editval.vocabulary.prompts import PROMPTS_VERSION
from editval.vocabulary.what_stays import kept_subject

#: Larger images are scaled down to this many pixels on their longer side.
MAX_SIDE = 1536
_THREADS = 4


def draw_sample(edits: Sequence[Edit], per_type: int | None, seed: int) -> list[Edit]:
    """A simple random sample of each type. The list's order does not change it, and a larger one contains it."""
    by_type: dict[str, list[Edit]] = defaultdict(list)
    for edit in sorted(edits, key=lambda edit: digest_json([seed, edit.identity])):
        by_type[edit.category].append(edit)
    return sorted((edit for drawn in by_type.values() for edit in drawn[:per_type]), key=lambda edit: edit.identity)


def create_study(
    folder: Path,
    benchmark: Benchmark,
    methods: Sequence[Method],
    *,
    per_type: int | None,
    raters: int,
    checks: int | None,
    seed: int,
    rule: Rule,
    progress: Progress,
) -> Design:
    population = _common_edits(benchmark, methods)
    sample = draw_sample(population, per_type, seed)
    chosen = {edit.id for edit in sample}
    outputs = [(method.name, output) for method in methods for output in _attempted(method) if output.edit.id in chosen]
    photos = {edit.image_id: benchmark.photos[edit.image_id] for edit in sample}
    photo_digests = {image_id: digest_file(path) for image_id, path in photos.items()}
    digests = [_digest(output) for _, output in outputs]
    # The same inputs give the same names, yet nobody can work a name out without holding every method's files.
    salt = digest_json([seed, benchmark.digest, sorted(filter(None, digests))])

    def name(*parts: object) -> str:
        return blind_name(digest_json([salt, *parts]))

    items = [
        Item.of(
            output.edit,
            id=name("item", method, output.edit.identity, output.variant),
            source=name("source", output.edit.image_id),
            method=method,
            variant=output.variant,
            missing=digest is None,
            sha256=digest,
        )
        for (method, output), digest in zip(outputs, digests, strict=True)
    ]
    wordings = {(item.edit_id, item.prompt) for item in items if not item.missing}
    if len(wordings) > len({edit_id for edit_id, _ in wordings}):
        log.warning("the methods were given different wordings of the same edits, which raters see and can tell apart")
    count = usual_check_count(sum(not item.missing for item in items)) if checks is None else checks
    plans = {
        name("check", number): plan
        for number, plan in enumerate(plan_checks([item.edit for item in items], count, seed))
    }
    design = Design(
        benchmark_name=benchmark.name,
        benchmark_sha256=benchmark.digest,
        photos=photo_digests,
        grouping=benchmark.grouping,
        population={
            name: sorted(e.id for e in population if e.category == name)
            for name in benchmark.grouping.in_order(e.category for e in population)
        },
        tags={tag: [e.id for e in sample if tag in e.tags] for tag in sorted({t for e in sample for t in e.tags})},
        seed=seed,
        per_type=per_type,
        prompts_version=PROMPTS_VERSION,
        raters_per_item=raters,
        rule=rule,
        items=items,
        checks=[
            Check(
                id=key,
                source=name("source", p.edit.image_id),
                prompt=p.prompt,
                subject=kept_subject(p.edit),
                kind=p.kind,
            )
            for key, p in plans.items()
        ],
    )
    makers: dict[str, Callable[[], Image.Image | None]] = {}
    makers |= {name("source", image_id): partial(_shown, path) for image_id, path in photos.items()}
    makers |= {key: partial(_check, plan, photos[plan.edit.image_id]) for key, plan in plans.items()}
    for item, (_, output) in zip(items, outputs, strict=True):
        if output.path is not None and not item.missing:
            makers[item.id] = partial(_output, item, output.path)
    _write(folder, design, makers, progress)
    return design


def _common_edits(benchmark: Benchmark, methods: Sequence[Method]) -> list[Edit]:
    """A method that `editval edit` made for a selection narrows the study, so that all are rated on the same edits."""
    common = {edit.id for edit in benchmark.edits}.intersection(
        *({output.edit.id for output in method.outputs} for method in methods)
    )
    if not common:
        raise InputError("the methods were made for different selections, with no edit in common")
    if len(common) < len(benchmark):
        log.warning(f"the sample is drawn from the {len(common)} edits that every method was made for")
    return [edit for edit in benchmark.edits if edit.id in common]


def _attempted(method: Method) -> list[Output]:
    """A type with no files at all was not run, as in `editval score`: it gets no score, where a gap would get a 0."""
    types = {output.edit.category for output in method.outputs if output.path is not None}
    if not types:
        raise InputError(f"{method.name} has no image for any selected edit; `editval inspect` shows what it has")
    if not_run := sorted({output.edit.category for output in method.outputs} - types):
        log.warning(f"{method.name} has no files for {', '.join(not_run)}, and gets no score there")
    return [output for output in method.outputs if output.edit.category in types]


def _digest(output: Output) -> str | None:
    try:
        return None if output.path is None else digest_bytes(read_bytes(output.path))
    except UnreadableImageError as error:
        log.warning(f"{output.path}: {error}")
        return None


def _shown(path: Path) -> Image.Image:
    image = open_image(path)
    image.thumbnail((MAX_SIDE, MAX_SIDE), Image.Resampling.LANCZOS)
    return image


def _check(plan: CheckPlan, photo: Path) -> Image.Image:
    return plan.draw(_shown(photo))


def _output(item: Item, path: Path) -> Image.Image | None:
    try:
        return _shown(path)
    except UnreadableImageError as error:
        log.warning(str(error))
        item.missing = True
        return None


def _write(
    folder: Path, design: Design, makers: dict[str, Callable[[], Image.Image | None]], progress: Progress
) -> None:
    """Every image is encoded afresh and in the order of the names: no format, metadata or file time tells a method."""
    staging = folder / files.UNFINISHED

    def copy(name: str) -> None:
        if (image := makers[name]()) is not None:
            atomic.write_bytes(staging / f"{name}.png", encode(image, compress_level=3))

    is_new = not folder.exists()
    try:
        with files.changing(folder):
            files.check_vacant(folder)
            shutil.rmtree(staging, ignore_errors=True)
            try:
                with ThreadPoolExecutor(_THREADS) as pool:
                    for done, _ in enumerate(pool.map(copy, sorted(makers)), start=1):
                        progress("copying images", done, len(makers))
                _account_for_missing(design)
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


def _account_for_missing(design: Design) -> None:
    for method in dict.fromkeys(item.method for item in design.items):
        own = [item for item in design.items if item.method == method]
        missing = sum(item.missing for item in own)
        if missing == len(own):
            raise InputError(f"{method} has no usable image for any sampled edit; `editval inspect` shows what it has")
        if missing:
            log.warning(f"{method} has no usable image for {missing} of its {len(own)} items; they count as failures")
