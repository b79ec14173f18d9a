"""Loading, fetching and inspecting the benchmark."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from editval.api.inspection import inspect as inspect
from editval.benchmarks import hub
from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.editval import official
from editval.benchmarks.files import Files
from editval.benchmarks.published import published
from editval.benchmarks.table import table_benchmark
from editval.benchmarks.table_rows import Columns, parse_columns
from editval.support.errors import InputError
from editval.support.events import Progress, no_progress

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
    encoding: str | None = None,
    fetch_photos: bool = True,
    progress: Progress = no_progress,
) -> Benchmark:
    """Read a list of edits and select from it. What is not on this machine is downloaded on first use.

    Args:
        edits: A table (CSV, JSON Lines, JSON, Parquet, Arrow, or a folder that `datasets` saved), a Hub data set as
            `"hf:ORG/NAME[:SPLIT]"`, a nested list, or a benchmark to select from further. Default: EditVal's list.
        images: The folder of source photos. Default: the table's folder, or the downloaded photos.
        benchmark: A published one, such as `"gedit"`, `"imgedit"` or `"magicbrush"`. It brings its own categories,
            averages and output layout, and `edits` and `images` then say where its files are.
        types: Only these categories or edit types.
        classes: Only these classes.
        limit: Only this many edits, taken from the categories in turn.
        columns: A table's own names for editval's columns, as in `{"instruction": "prompt"}`.
        encoding: That of a list that is not in Unicode, as in `"cp1251"`.
        fetch_photos: Whether to download the photos that are kept apart from their list, as EditVal's are.
        progress: Called with a stage's name, the units done and the units in all.

    Returns:
        The benchmark, which `edit` and `score` take as `edits`. It has the selected `.edits`, their `.categories`,
        their pictures as `.photos` by id, and `.output_path(edit)`.

    Raises:
        InputError: A file cannot be used. The message names the row and the column.

    Example:
        >>> benchmark = editval.load_benchmark("edits.csv", columns={"instruction": "prompt"})
        >>> for edit in benchmark.edits:
        ...     print(benchmark.photos[edit.image_id], edit.instruction, benchmark.output_path(edit))
    """
    folder = None if images is None else Path(images).absolute()
    if isinstance(edits, Benchmark):
        if columns or benchmark or encoding:
            raise InputError("a benchmark that is already loaded takes no `columns`, `encoding` or `benchmark`")
        listed = replace(edits, images=folder or edits.images)
    else:
        files = Files("" if edits is None else fspath(edits), folder, parse_columns(columns), encoding)
        if edits is None or benchmark:
            listed = published(benchmark or "editval").load(files)
        elif files.is_table:
            listed = table_benchmark(files.name, files.rows(), files.folder)
            listed = replace(listed, images=folder or listed.images)
        else:
            listed = official.read_benchmark(files)
    selected = official.with_fetched_photos(listed.select(types, classes, limit))
    if fetch_photos and folder is None and selected.published:
        selected.published.download_photos(selected, progress)
    return selected


def fetch(
    *,
    benchmark: str | None = None,
    coco: StrPath | None = None,
    edits: StrPath | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
    edits_url: str | None = None,
    photos_url: str | None = None,
    progress: Progress = no_progress,
) -> dict[str, Any]:
    """Put a benchmark's list and photos in the cache, from local copies where given. Returns what is where."""
    record = published(benchmark or "editval")
    source, copied = record.origin if edits is None else fspath(edits), 0
    place = source if isinstance(source, str) else str(source.path)
    if record is official.EDITVAL and not hub.is_named(place):
        listed = official.fetch_list(edits_url) if edits is None else official.copy_list(Path(edits))
        copied = official.renew_photos(listed, None if coco is None else Path(coco))
        place, downloaded = str(official.LIST.path), official.download_photos(listed, progress, photos_url)
    elif coco or edits_url or photos_url:
        raise InputError("--coco, --edits-url and --photos-url are for EditVal's own list")
    else:
        if from_hub := hub.is_named(place):  # a data set is brought up to date
            place = str(hub.download_split(place)[0].parent)
        listed = load_benchmark(edits, benchmark=benchmark, columns=columns, encoding=encoding, fetch_photos=False)
        had = set() if from_hub else set(listed.photos_at_hand())
        downloaded = len(load_benchmark(listed, progress=progress).files_of(listed.image_ids).keys() - had)
    return {
        "edits_path": place,
        "images_path": str(listed.images),
        "edits": len(listed),
        "photos": len(listed.image_ids),
        "copied": copied,
        "downloaded": downloaded,
    }
