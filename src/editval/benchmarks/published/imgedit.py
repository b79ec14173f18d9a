"""ImgEdit-Bench's basic suite (PKU-YuanGroup/ImgEdit). Its outputs are a flat folder of `<key>.png`, as a table's."""

from dataclasses import replace
from pathlib import Path

from editval.benchmarks import hub
from editval.benchmarks.archives import unpack_folder
from editval.benchmarks.benchmark import Benchmark, Published
from editval.benchmarks.files import Files
from editval.benchmarks.published.common import arxiv, as_published, first_with
from editval.benchmarks.table import table_benchmark
from editval.model.records import Average, Grouping
from editval.store.downloads import PinnedFile
from editval.store.location import cache_dir
from editval.support.events import Progress, log
from editval.support.fingerprint import digest_file
from editval.support.names import fold

NAME = "ImgEdit-Bench"
EDITS = 737
LIST = PinnedFile(
    what="ImgEdit's list",
    url="https://raw.githubusercontent.com/PKU-YuanGroup/ImgEdit/547185d12c08267a862b94248576e1746e479937"
    "/Benchmark/Basic/basic_edit.json",
    sha256="5ee9b7d61e918692416f79896300f738598c83adff8de737b25be4aaff72dc69",
    cached_as="imgedit/basic_edit.json",
    mirror_variable="EDITVAL_IMGEDIT_URL",
    by_hand="give it with --edits",
)
#: The list's `Benchmark.digest`.
CONTENT_SHA256 = "68f086f52fc4b5814b153e4f60c77812a1971cc9cb0a42a5eafee4469d123eaa"
#: What the list called `adjust` until 57 of its instructions were reworded. Some repositories still ship that list.
OLD_CATEGORY = "alter"
REPOSITORY, ARCHIVE, PHOTOS_INSIDE = "sysuyy/ImgEdit", "Benchmark.tar", "singleturn"
CATEGORIES = ("add", "adjust", "extract", "replace", "remove", "background", "style", "compose", "action")
GROUPING = Grouping(
    categories={name: name.title() for name in CATEGORIES} | {"compose": "Hybrid"},
    # Its scripts stop at the categories. This is the figure that papers give.
    averages=[Average(key="average", title="Overall", categories=list(CATEGORIES))],
)
_COLUMNS = {"image": "id", "instruction": "prompt", "category": "edit_type"}
#: The list's name in the repository, and in the archive.
_LIST_NAMES = ("basic_edit.json", "singleturn.json")
_SUBFOLDERS = ("", PHOTOS_INSIDE, f"Benchmark/{PHOTOS_INSIDE}", "Basic", "Benchmark/Basic")


def photo_folder() -> Path:
    return cache_dir() / "imgedit" / "photos"


def _download_photos(benchmark: Benchmark, progress: Progress) -> None:
    if benchmark.images == photo_folder() and len(benchmark.photos_at_hand()) < len(benchmark.image_ids):
        unpack_folder(hub.download_file(REPOSITORY, ARCHIVE, "--images"), PHOTOS_INSIDE, photo_folder())


def _load(files: Files) -> Benchmark:
    """`--edits` is the list, or the archive, packed or not. So is `--images`, for the photos. None is downloaded."""
    files = replace(files, edits=str(_unpacked(Path(files.edits)) if files.edits else LIST.fetch()))
    near, given = files.folder, files.images and _unpacked(files.images)
    if Path(files.edits).is_dir():
        lists = [Path(files.edits, place, name) for name in _LIST_NAMES for place in _SUBFOLDERS]
        files = replace(files, edits=str(next(filter(Path.is_file, lists), None) or LIST.fetch()))
    rows = list(files.rows(_COLUMNS, [*_COLUMNS, "id"]))
    is_older = any(fold(row.text("category")) == OLD_CATEGORY for row in rows)
    names = {name: name for name in CATEGORIES} | {OLD_CATEGORY: "adjust"}
    rows = [row.but(category=names[row.one_of("category", names)]) for row in rows]
    table = table_benchmark(NAME, rows, photo_folder())
    if is_older or (len(table) == EDITS and table.digest != CONTENT_SHA256):
        table = replace(table, name=f"{NAME} ({'older' if is_older else 'altered'} list)")
        log.warning(f"{files.edits} is not ImgEdit's current list, so its results are kept apart as {table.name}")
    places = [place / name for place in filter(None, [given or near]) for name in _SUBFOLDERS]
    found = (first_with(places, photo) for photo in table.photo_files.values())
    return as_published(replace(table, images=next(filter(None, found), given or table.images)), IMGEDIT, EDITS)


def _unpacked(path: Path) -> Path:
    if not (path.is_file() and path.name.lower().endswith((".tar", ".tar.gz", ".tgz"))):
        return path
    folder = cache_dir() / "imgedit" / digest_file(path)[:16]
    if not (folder / ".complete").exists():
        unpack_folder(path, PHOTOS_INSIDE, folder)
        (folder / ".complete").touch()
    return folder


IMGEDIT = Published(
    title=NAME,
    about=f"the basic suite's {EDITS} edits, in nine categories",
    citation=arxiv(
        "ye2025imgedit",
        "Ye, Yang and He, Xianyi and Li, Zongjian and others",
        "ImgEdit: A Unified Image Editing Dataset and Benchmark",
        "2505.20275",
    ),
    grouping=GROUPING,
    rubric="imgedit",
    origin=LIST,
    load=_load,
    download_photos=_download_photos,
)
