"""Counting a list's edits, and checking folders of outputs against it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from os import PathLike
from typing import Any

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.checks import picture_problems, read_sizes
from editval.benchmarks.editval import official
from editval.benchmarks.methods import Method, scan_methods
from editval.model.edits import Edit
from editval.support.events import Progress, no_progress


def inspect(
    benchmark: Benchmark,
    methods: Sequence[str | PathLike[str]] = (),
    progress: Progress = no_progress,
    *,
    readings: bool = False,
) -> dict[str, Any]:
    """The list's counts, and what each method's folder has and lacks.

    `readings` adds how the local judge understands each instruction. Nothing else loads a model.
    """
    photos = benchmark.photos_at_hand()
    were_checked = benchmark.images == official.photo_folder()  # when they were downloaded
    sizes = read_sizes(() if were_checked else photos.values(), "Reading the photos", progress)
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
        "unreadable_photos": [name for name, path in photos.items() if isinstance(sizes.get(path), str)],
        "types": {name: by_type[name] for name in benchmark.categories},
        "classes": {name: dict(counts) for name, counts in by_class.items() if name},
        "noun": benchmark.grouping.noun,
        "warnings": [*benchmark.idle_edits(), *picture_problems(benchmark, photos, sizes)],
        "methods": {method.name: _inspect_method(method, benchmark, progress) for method in scanned},
        **({"readings": {edit.id: _reading(edit) for edit in benchmark.edits}} if readings else {}),
    }


def _reading(edit: Edit) -> dict[str, Any]:
    from editval.judges.standard.understanding import understand

    seen, parts = understand(edit), ("kind", "subject", "target", "which", "relation", "from_state")
    requests = [{part: getattr(request, part) for part in parts} for request in seen.requests]
    return {"instruction": edit.instruction, "refusal": seen.refusal, "summary": seen.summary, "requests": requests}


def _inspect_method(method: Method, benchmark: Benchmark, progress: Progress) -> dict[str, Any]:
    sizes = read_sizes((output.path for output in method.outputs if output.path), f"Reading {method.name}", progress)
    problems = {path: size if isinstance(size, str) else None for path, size in sizes.items()}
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
