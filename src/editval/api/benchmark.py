"""Loading, fetching and inspecting the benchmark."""

from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.editval import official
from editval.benchmarks.files import read_benchmark
from editval.benchmarks.methods import Method, scan_methods
from editval.benchmarks.table_rows import Columns
from editval.support.errors import InputError, UnreadableImageError
from editval.support.events import Progress, log, no_progress
from editval.support.names import fold

StrPath = str | PathLike[str]


def load_benchmark(
    edits: StrPath | Benchmark | None = None,
    images: StrPath | None = None,
    *,
    benchmark: str | None = None,
    types: Iterable[str] | None = None,
    classes: Iterable[str] | None = None,
    limit: int | None = None,
    columns: Columns | None = None,
    fetch_photos: bool = True,
    progress: Progress = no_progress,
) -> Benchmark:
    """Read an edit list (by default the official one, fetched on first use) and select from it.

    Without `images`, the official list takes its photos from the cache, and `fetch_photos` downloads those that the
    selection needs. Another list takes them from there only if it is over official photos that are all there.
    """
    if benchmark not in (None, "editval"):
        raise InputError(f"unknown benchmark {benchmark!r}")
    if columns and (edits is None or isinstance(edits, Benchmark)):
        raise InputError("--columns is for a table of edits; give one with --edits")
    if not isinstance(edits, Benchmark):
        edits = official.fetch_list() if edits is None else read_benchmark(Path(edits), columns)
    selected = edits.select(types, classes, limit)
    if images is not None:
        return replace(selected, images=Path(images).absolute())
    if selected.official and selected.images in (None, official.photo_folder()):
        if fetch_photos:
            official.download_photos(selected.image_ids, progress)
        return replace(selected, images=official.photo_folder())
    if selected.images is None and len(official.cached_photos(selected.image_ids)) == len(selected.image_ids):
        log.info(f"Using the fetched official photos for {selected.name}")
        return replace(selected, images=official.photo_folder())
    return selected


def fetch(
    *,
    coco: StrPath | None = None,
    edits: StrPath | None = None,
    edits_url: str | None = None,
    photos_url: str | None = None,
    progress: Progress = no_progress,
) -> dict[str, Any]:
    """Put the official list and photos in the cache, from local copies where given. Returns what is where."""
    benchmark = official.fetch_list(edits_url) if edits is None else official.copy_list(Path(edits))
    copied = 0 if coco is None else official.copy_photos(Path(coco), benchmark.image_ids, progress)
    official.drop_damaged_photos(benchmark.image_ids)
    return {
        "edits_path": str(official.LIST.path),
        "images_path": str(official.photo_folder()),
        "edits": len(benchmark),
        "photos": len(benchmark.image_ids),
        "copied": copied,
        "downloaded": official.download_photos(benchmark.image_ids, progress, photos_url),
    }


def inspect(benchmark: Benchmark, methods: Sequence[StrPath] = (), progress: Progress = no_progress) -> dict[str, Any]:
    """The list's counts, and what each method's folder has and lacks. No model is loaded."""
    photos = benchmark.photos_at_hand()
    by_class: dict[str, Counter[str]] = {}
    for edit in benchmark.edits:
        if edit.class_name:
            by_class.setdefault(edit.class_name, Counter())[edit.category] += 1
    by_type = Counter(edit.category for edit in benchmark.edits)
    scanned = scan_methods([Path(folder) for folder in methods], benchmark) if methods else []
    return {
        "format_version": 1,
        "name": benchmark.name,
        "official": benchmark.official,
        "sha256": benchmark.digest,
        "selection": benchmark.selection,
        "edits": len(benchmark),
        "photos": len(benchmark.image_ids),
        "images_path": None if benchmark.images is None else str(benchmark.images),
        "missing_photos": [image_id for image_id in benchmark.image_ids if image_id not in photos],
        "types": {name: by_type[name] for name in benchmark.categories if name in by_type},
        "classes": {name: dict(counts) for name, counts in by_class.items()},
        "noun": benchmark.grouping.noun,
        "warnings": [
            f"{edit.id}: the target {edit.to!r} is the starting state, so doing nothing satisfies it"
            for edit in benchmark.edits
            if edit.to and fold(edit.to) == fold(edit.from_state) and edit.edit_type != "object_removal"
        ],
        "methods": {method.name: _inspect_method(method, benchmark, progress) for method in scanned},
    }


def _inspect_method(method: Method, benchmark: Benchmark, progress: Progress) -> dict[str, Any]:
    files = list(dict.fromkeys(output.path for output in method.outputs if output.path))
    problems: dict[Path, str | None] = {}
    with ThreadPoolExecutor(4) as pool:
        for file, problem in zip(files, pool.map(_problem, files), strict=True):
            problems[file] = problem
            progress(f"Reading {method.name}", len(problems), len(files))
    types: dict[str, Counter[str]] = {}
    for edit, _, path in method.outputs:
        counts = types.setdefault(edit.category, Counter(expected=0, found=0, missing=0, unreadable=0))
        counts.update(("expected", "missing" if path is None else "unreadable" if problems[path] else "found"))
    not_run = [
        name for name in benchmark.categories if name in types and types[name]["missing"] == types[name]["expected"]
    ]
    gaps = [(edit, str(benchmark.output_path(edit, variant))) for edit, variant, path in method.outputs if not path]
    return {
        "path": str(method.folder),
        "expected": len(method.outputs),
        "found": sum(counts["found"] for counts in types.values()),
        "types": {name: dict(types[name]) for name in benchmark.categories if name in types},
        "not_run": not_run,
        "variants": sorted({output.variant for output in method.outputs} - {""}),
        "missing": [file for _, file in gaps],
        "missing_where_run": [file for edit, file in gaps if edit.category not in not_run],
        "unreadable": [
            {"file": path.relative_to(method.folder).as_posix().encode(errors="replace").decode(), "reason": problem}
            for path, problem in problems.items()
            if problem
        ],
        "unmatched": [unmatched._asdict() for unmatched in method.unmatched],
        "warnings": method.warnings,
    }


def _problem(path: Path) -> str | None:
    from editval.imaging.decode import decode, read_bytes

    try:
        decode(read_bytes(path))
    except UnreadableImageError as error:
        return str(error)
    return None
