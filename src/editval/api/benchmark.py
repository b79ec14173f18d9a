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
from editval.benchmarks.files import read_benchmark
from editval.benchmarks.published import imgedit
from editval.benchmarks.published.common import Files
from editval.benchmarks.published.names import EDITVAL, published
from editval.benchmarks.table_rows import Columns, parse_columns
from editval.support.errors import InputError
from editval.support.events import Progress, log, no_progress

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
    """Read a list of edits and select from it. What is not on this machine is downloaded on first use.

    Args:
        edits: A table (CSV, JSON Lines, JSON, Parquet, Arrow, or a folder that `datasets` saved), a Hub data set as
            `"hf:ORG/NAME[:SPLIT]"`, a nested list, or a benchmark to select from further. Default: EditVal's list.
        images: The folder of source photos. Default: the table's folder, or the downloaded photos.
        benchmark: `"editval"`, `"gedit"`, `"gedit-cn"`, `"imgedit"` or `"magicbrush"`. It brings its own categories,
            averages and output layout, and `edits` and `images` then say where its files are.
        types: Only these categories or edit types.
        classes: Only these classes.
        limit: Only this many edits, taken from the categories in turn.
        columns: A table's own names for editval's columns, as in `{"instruction": "prompt"}`.
        fetch_photos: Whether to download the photos that are kept apart from their list, as EditVal's are.
        progress: Called with a stage's name, the units done and the units in all.

    Returns:
        The benchmark, which `edit` and `score` take as `edits`. It has the selected `.edits`, their `.categories`,
        the `.photos` by image id, and `.output_path(edit)`.

    Raises:
        InputError: A file cannot be used. The message names the row and the column.

    Example:
        >>> benchmark = editval.load_benchmark("edits.csv", columns={"instruction": "prompt"})
        >>> for edit in benchmark.edits:
        ...     print(benchmark.photos[edit.image_id], edit.instruction, benchmark.output_path(edit))
    """
    folder = None if images is None else Path(images).absolute()
    selected = _read(edits, folder, benchmark, parse_columns(columns)).select(types, classes, limit)
    if selected.images is None and selected.photo_files is None:
        if selected.official:
            selected = replace(selected, images=official.photo_folder())
        elif len(official.cached_photos(selected.image_ids)) == len(selected.image_ids):
            log.info(f"Using the fetched official photos for {selected.name}")
            selected = replace(selected, images=official.photo_folder())
    if fetch_photos and folder is None:
        download_photos(selected, progress)
    return selected


def _read(
    edits: StrPath | Benchmark | None, images: Path | None, name: str | None, columns: dict[str, str]
) -> Benchmark:
    if isinstance(edits, Benchmark):
        if columns or name:
            raise InputError("a benchmark that is already loaded takes no `columns` and no `benchmark`")
    elif edits is None or name:
        source = None if edits is None else fspath(edits)
        return published(name or "editval").load(Files(source, images, columns))
    else:
        edits = read_benchmark(fspath(edits), columns)
    return replace(edits, images=images or edits.images)


def download_photos(benchmark: Benchmark, progress: Progress = no_progress) -> None:
    """Those that the cache lacks, if the benchmark takes its photos from there."""
    if benchmark.official and benchmark.images == official.photo_folder():
        official.download_photos(benchmark.image_ids, progress)
    elif benchmark.images == imgedit.photo_folder() and len(benchmark.photos_at_hand()) < len(benchmark.image_ids):
        imgedit.download_photos()


def fetch(
    *,
    benchmark: str | None = None,
    coco: StrPath | None = None,
    edits: StrPath | None = None,
    columns: Columns | None = None,
    edits_url: str | None = None,
    photos_url: str | None = None,
    progress: Progress = no_progress,
) -> dict[str, Any]:
    """Put a benchmark's list and photos in the cache, from local copies where given. Returns what is where."""
    source = None if edits is None else fspath(edits)
    chosen = published(benchmark or "editval")
    if chosen is not EDITVAL or hub.is_named(source or ""):
        if coco or edits_url or photos_url:
            raise InputError("--coco, --edits-url and --photos-url are for EditVal's own list")
        return _fetch_another(benchmark, source or chosen.data_set, columns, progress)
    listed = official.fetch_list(edits_url) if source is None else official.copy_list(Path(source))
    copied = 0 if coco is None else official.copy_photos(Path(coco), listed.image_ids, progress)
    official.drop_damaged_photos(listed.image_ids)
    downloaded = official.download_photos(listed.image_ids, progress, photos_url)
    return _fetched(replace(listed, images=official.photo_folder()), str(official.LIST.path), copied, downloaded)


def _fetch_another(name: str | None, source: str | None, columns: Columns | None, progress: Progress) -> dict[str, Any]:
    """A Hub data set is brought up to date."""
    from_hub = source is not None and hub.is_named(source)
    place = hub.download_split(source)[0].parent if source and from_hub else source or imgedit.LIST.path
    listed = load_benchmark(source, benchmark=name, columns=columns, fetch_photos=False)
    had = 0 if from_hub else len(listed.photos_at_hand())
    download_photos(listed, progress)
    return _fetched(listed, str(place), 0, len(listed.photos) - had)


def _fetched(benchmark: Benchmark, edits_path: str, copied: int, downloaded: int) -> dict[str, Any]:
    return {
        "edits_path": edits_path,
        "images_path": str(benchmark.images),
        "edits": len(benchmark),
        "photos": len(benchmark.image_ids),
        "copied": copied,
        "downloaded": downloaded,
    }
