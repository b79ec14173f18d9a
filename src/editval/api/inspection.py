"""Counting a list's edits, and checking folders of outputs against it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from pathlib import Path
from typing import Any

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.methods import Method, scan_methods
from editval.benchmarks.photos import find_files
from editval.model.edits import Edit
from editval.support.errors import UnreadableImageError
from editval.support.events import Progress, no_progress
from editval.support.names import fold


def inspect(
    benchmark: Benchmark, methods: Sequence[str | PathLike[str]] = (), progress: Progress = no_progress
) -> dict[str, Any]:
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
        "warnings": [*filter(None, map(_asks_for_nothing, benchmark.edits)), *_lacking_pictures(benchmark)],
        "methods": {method.name: _inspect_method(method, benchmark, progress) for method in scanned},
    }


def _asks_for_nothing(edit: Edit) -> str | None:
    states = [*edit.from_state.split(" or "), *[edit.class_name] * (edit.edit_type == "object_replacement")]
    if edit.to and edit.edit_type != "object_removal" and fold(edit.to) in map(fold, states):
        return f"{edit.id}: the target {edit.to!r} equals the starting state, so doing nothing satisfies it"
    if edit.target_caption and not edit.is_nested and fold(edit.target_caption) == fold(edit.source_caption):
        return f"{edit.id}: the target caption equals the source caption, so doing nothing satisfies it"
    return None


def _lacking_pictures(benchmark: Benchmark) -> Iterator[str]:
    for kind, listed in (("references", benchmark.references), ("masks", benchmark.masks)):
        wanted = {edit.id: listed[edit.id] for edit in benchmark.edits if edit.id in listed}
        found = find_files(benchmark.images, wanted)
        if lacking := [name for edit_id, name in wanted.items() if edit_id not in found]:
            yield f"{len(lacking)} of the {len(wanted)} {kind} cannot be found, such as {lacking[0]}"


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
        "set_aside": dict(method.set_aside),
        "warnings": method.warnings,
    }


def _problem(path: Path) -> str | None:
    from editval.imaging.decode import decode, read_bytes

    try:
        decode(read_bytes(path))
    except UnreadableImageError as error:
        return str(error)
    return None
