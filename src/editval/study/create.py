"""Making a study's folder from a sample: its items and checks, and their pictures under blinded names."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

from editval.imaging.decode import encode
from editval.store import atomic
from editval.store.guards import is_vacant
from editval.study import folder as files
from editval.study import pictures
from editval.study.folder import Check, Design, Item, blind_name
from editval.study.kinds import SOURCE
from editval.study.pairs import comparisons_of, pairs_of
from editval.study.pictures import OutputFile, Size
from editval.study.ratings import ITEMS_PER_CHECK
from editval.study.sample import Sample, with_one_setting
from editval.support.errors import InputError, UnreadableImageError
from editval.support.events import Progress, log
from editval.support.fingerprint import digest_file, digest_json
from editval.support.names import counted
from editval.vocabulary.prompts import PROMPTS_VERSION

_THREADS = 4
#: Two of each kind.
_FEWEST_CHECKS = 4
#: A picture that is enlarged by more than this looks blurred beside the others.
_NOTICEABLE_SCALE = 1.2


def create_study(
    folder: Path, sample: Sample, checks: int | None, against: str | None, progress: Progress
) -> list[str]:
    """Completes the sample's design and writes it. Returns what could not be hidden from raters."""
    design, pairs = sample.design, []
    if design.questions:
        pairs, sample = pairs_of(list(sample.outputs), against), with_one_setting(sample)
    source_sizes, examined = _examine(sample, progress)
    # The same inputs give the same names, yet nobody can work a name out without holding every method's files.
    salt = digest_json([design.seed, design.benchmark_sha256, sorted(file.sha256 for file in examined.values())])
    name = partial(blind_name, salt)
    photos, made = {}, {}  # by blinded name: the list's pictures, and the methods' with the ids of their edits
    for method, own in sample.outputs.items():
        for output in own:
            edit, key = output.edit, name("item", method, output.edit.identity, output.variant)
            file, before = (examined.get((edit.image_id, path)) for path in (output.path, output.source))
            item = Item.of(edit, id=key, method=method, variant=output.variant, missing=True)
            design.items.append(item)
            if file and (before or not edit.previous):
                item.missing, item.sha256, made[key] = False, file.sha256, (file, edit.id)
                for number, image_id in enumerate((edit.image_id, *edit.more_images), start=1):
                    item.pictures[f"{SOURCE}{number}" if number > 1 else SOURCE] = name("source", image_id)
                    photos[name("source", image_id)] = image_id
                if before:
                    item.pictures[SOURCE], made[name("source", key)] = name("source", key), (before, edit.id)
                item.pictures["edit"] = key
    _account_for_missing(design.items)
    _describe(sample)
    instructions = {edit.id: edit.instruction for edit in sample.population}
    design.comparisons = list(comparisons_of(design.items, pairs, instructions, name))
    if not design.shown_items:
        raise InputError("no sampled edit has a usable image of both methods of a pair; `editval inspect` shows why")
    count = max(_FEWEST_CHECKS, len(design.shown_items) // ITEMS_PER_CHECK) if checks is None else checks
    design.checks = [Check.like(c, c.kind, name("check", n)) for n, c in enumerate(design.draw_checks(count))]

    outputs = [(item, made[item.id][0]) for item in design.items if not item.missing]
    sizes = _sizes_by_edit(design.items, outputs, source_sizes)

    def png(key: str) -> bytes:
        if key in photos:
            return encode(pictures.open_source(sample.photo(photos[key])), compress_level=3)
        file, edit_id = made[key]
        return pictures.as_plain_png(pictures.fitted(file, sizes[edit_id]))

    _write(folder, design, png, progress)
    return list(_what_shows(design, outputs, sizes))


def _examine(sample: Sample, progress: Progress) -> tuple[dict[str, Size], dict[tuple[str, Path | None], OutputFile]]:
    """The sizes of the sources, and each readable picture of a method by its image id and path."""
    paths: dict[str, set[Path]] = defaultdict(set)
    for output in (output for own in sample.outputs.values() for output in own):
        paths[output.edit.image_id].update(filter(None, (output.path, output.source)))
    sizes: dict[str, Size] = {}
    examined: dict[tuple[str, Path | None], OutputFile] = {}

    def examine_photo(image_id: str) -> None:
        source = pictures.open_source(sample.photo(image_id))
        sizes[image_id] = source.size
        for path in sorted(paths[image_id]):
            try:
                examined[image_id, path] = pictures.examine(path, source)
            except UnreadableImageError as error:
                log.warning(f"{path}: {error}")

    with ThreadPoolExecutor(_THREADS) as pool:
        for done, _ in enumerate(pool.map(examine_photo, paths), start=1):
            progress("reading images", done, len(paths))
    return sizes, examined


def _account_for_missing(items: Sequence[Item]) -> None:
    for method in dict.fromkeys(item.method for item in items):
        own = [item for item in items if item.method == method]
        missing = sum(item.missing for item in own)
        if missing == len(own):
            raise InputError(f"{method} has no usable image for any sampled edit; `editval inspect` shows what it has")
        if missing:
            log.warning(f"{method} has no usable image for {missing} of its {len(own)} items; they count as failures")


def _describe(sample: Sample) -> None:
    design = sample.design
    drawn, image_ids = {item.edit_id for item in design.items}, sorted({item.image_id for item in design.items})
    for edit in sorted(sample.population, key=lambda edit: edit.id):
        design.population.setdefault(edit.category, []).append(edit.id)
        for tag in edit.tags if edit.id in drawn else ():
            design.tags.setdefault(tag, []).append(edit.id)
    design.photos = {image_id: digest_file(sample.photo(image_id)) for image_id in image_ids}
    design.scenes = {image_id: design.scenes[image_id] for image_id in image_ids if image_id in design.scenes}
    design.prompts_version = PROMPTS_VERSION


def _sizes_by_edit(
    items: Sequence[Item], outputs: Sequence[tuple[Item, OutputFile]], sources: Mapping[str, Size]
) -> dict[str, Size]:
    sides, sizes, absent = defaultdict(list), defaultdict(list), defaultdict(list)
    for item, file in outputs:
        sides[item.method].append(max(file.size))
        sizes[item.edit_id, item.image_id].append(file.size)
    for item in (item for item in items if item.missing):
        absent[item.edit_id].append(median(sides[item.method]))
    return {edit: pictures.common_size(own, sources[photo], absent[edit]) for (edit, photo), own in sizes.items()}


def _what_shows(design: Design, outputs: Sequence[tuple[Item, OutputFile]], sizes: Mapping[str, Size]) -> Iterator[str]:
    """A warning for each difference between the methods that could not be hidden, and for what hiding one cost."""

    def those(test: Callable[[OutputFile, Size], bool]) -> str:
        counts = Counter(item.method for item, file in outputs if test(file, sizes[item.edit_id]))
        return ", ".join(f"{counted(count, 'picture')} of {method}" for method, count in counts.most_common())

    wordings = Counter(edit_id for edit_id, _ in {(item.edit_id, item.prompt) for item, _ in outputs})
    if reworded := sum(count > 1 for count in wordings.values()):
        own = "the wording that each method was given, so it cannot be hidden, and may tell the methods apart"
        seen = "the list's own wording where two differ" if design.questions else own
        yield f"the methods were given different wordings of {counted(reworded, 'edit')}. Raters see {seen}"
    if bordered := those(pictures.needs_borders):
        yield (
            f"a different shape cannot be hidden in {bordered}. They are shown at the same size as the others, "
            "with borders that may tell the method"
        )
    if enlarged := those(lambda file, size: pictures.scale_of(file, size) > _NOTICEABLE_SCALE):
        yield f"a low resolution cannot be hidden in {enlarged}. They are enlarged, and may look blurred"
    if reduced := those(lambda file, size: pictures.scale_of(file, size) < 1 / _NOTICEABLE_SCALE):
        yield f"all pictures of an edit are shown at one size, so raters miss the finest detail in {reduced}"


def _write(folder: Path, design: Design, png: Callable[[str], bytes], progress: Progress) -> None:
    """The pictures are written in the order of their names, so that no file time tells a method."""
    staging, names = folder / files.UNFINISHED, design.image_names

    def write(name: str) -> None:
        atomic.write_bytes(staging / f"{name}.png", png(name))

    is_new = not folder.exists()
    try:
        with files.changing(folder):
            files.check_vacant(folder)
            shutil.rmtree(staging, ignore_errors=True)
            try:
                with ThreadPoolExecutor(_THREADS) as pool:
                    for done, _ in enumerate(pool.map(write, names), start=1):
                        progress("copying images", done, len(names))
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
