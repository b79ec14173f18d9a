"""Counting a list's edits, and checking folders of outputs against it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from pathlib import Path
from typing import Any

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.methods import Method, scan_methods
from editval.support.errors import UnreadableImageError
from editval.support.events import Progress, no_progress


def inspect(
    benchmark: Benchmark, methods: Sequence[str | PathLike[str]] = (), progress: Progress = no_progress
) -> dict[str, Any]:
    """The list's counts, and what each method's folder has and lacks. No model is loaded."""
    photos = benchmark.photos_at_hand()
    missing = [name for name in benchmark.input_ids if name not in photos]
    by_class: dict[str, Counter[str]] = defaultdict(Counter)
    for edit in benchmark.edits:
        by_class[edit.class_name][edit.category] += 1
    by_type = Counter(edit.category for edit in benchmark.edits)
    scanned = scan_methods(methods, benchmark) if methods else []
    return {
        "format_version": 1,
        "name": benchmark.name,
        "official": benchmark.official,
        "sha256": benchmark.digest,
        "selection": benchmark.selection,
        "edits": len(benchmark),
        "photos": len(benchmark.input_ids),
        "images_path": None if benchmark.images is None else str(benchmark.images),
        "missing_photos": missing,
        "sought": [benchmark.photo_files[name] for name in missing],
        "types": {name: by_type[name] for name in benchmark.categories},
        "classes": {name: dict(counts) for name, counts in by_class.items() if name},
        "noun": benchmark.grouping.noun,
        "warnings": [*benchmark.idle_edits(), *_lacking_pictures(benchmark, photos)],
        "methods": {method.name: _inspect_method(method, benchmark, progress) for method in scanned},
    }


def _lacking_pictures(benchmark: Benchmark, found: dict[str, Path]) -> Iterator[str]:
    for kind in ("reference", "mask"):
        wanted = [name for edit in benchmark.edits if (name := getattr(edit, kind))]
        if lacking := [benchmark.photo_files[name] for name in wanted if name not in found]:
            yield f"{len(lacking)} of the {len(wanted)} {kind}s cannot be found, such as {lacking[0]}"


def _inspect_method(method: Method, benchmark: Benchmark, progress: Progress) -> dict[str, Any]:
    files = list(dict.fromkeys(output.path for output in method.outputs if output.path))
    problems: dict[Path, str | None] = {}
    with ThreadPoolExecutor(4) as pool:
        for file, problem in zip(files, pool.map(_problem, files), strict=True):
            problems[file] = problem
            progress(f"Reading {method.name}", len(problems), len(files))
    types: dict[str, Counter[str]] = {}
    for output in method.outputs:
        counts = types.setdefault(output.edit.category, Counter(expected=0, found=0, missing=0, unreadable=0))
        counts.update(
            ("expected", "missing" if not output.path else "unreadable" if problems[output.path] else "found")
        )
    types = {name: types[name] for name in benchmark.categories if name in types}
    not_run = [name for name, counts in types.items() if counts["missing"] == counts["expected"]]
    gaps = {str(benchmark.output_path(o.edit, o.variant)): o for o in method.outputs if not o.path}
    return {
        "path": str(method.folder),
        "expected": len(method.outputs),
        "found": sum(counts["found"] for counts in types.values()),
        "types": {name: dict(counts) for name, counts in types.items()},
        "not_run": not_run,
        "variants": sorted({output.variant for output in method.outputs} - {""}),
        "missing": list(gaps),
        "missing_where_run": [file for file, output in gaps.items() if output.edit.category not in not_run],
        "why_missing": {file: output.why_missing for file, output in gaps.items() if output.edit.previous},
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
