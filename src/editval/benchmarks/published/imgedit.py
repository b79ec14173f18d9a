"""ImgEdit-Bench's basic suite (PKU-YuanGroup/ImgEdit). Its outputs are a flat folder of `<key>.png`, as a table's."""

from dataclasses import replace
from pathlib import Path

from editval.benchmarks import hub
from editval.benchmarks.archives import unpack_folder
from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.files import folder_of, raw_rows
from editval.benchmarks.published.common import Files, as_published, first_with, one_of
from editval.benchmarks.table import table_benchmark
from editval.benchmarks.table_rows import named_rows
from editval.model.records import Average, Grouping
from editval.store.downloads import PinnedFile
from editval.store.location import cache_dir
from editval.support.fingerprint import digest_file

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
REPOSITORY, ARCHIVE, PHOTOS_INSIDE = "sysuyy/ImgEdit", "Benchmark.tar", "singleturn"
CATEGORIES = ("add", "adjust", "extract", "replace", "remove", "background", "style", "compose", "action")
GROUPING = Grouping(
    categories={name: name.title() for name in CATEGORIES},
    # Its scripts stop at the categories.
    averages=[Average(key="average", title="Mean of nine categories (editval's)", categories=list(CATEGORIES))],
)
_COLUMNS = {"image": "id", "instruction": "prompt", "category": "edit_type"}
#: The list's name in the repository, and in the archive.
_LIST_NAMES = ("basic_edit.json", "singleturn.json")
_SUBFOLDERS = ("", PHOTOS_INSIDE, f"Benchmark/{PHOTOS_INSIDE}", "Basic", "Benchmark/Basic")


def photo_folder() -> Path:
    return cache_dir() / "imgedit" / "photos"


def download_photos() -> None:
    unpack_folder(hub.download_file(REPOSITORY, ARCHIVE, "--images"), PHOTOS_INSIDE, photo_folder())


def load(files: Files) -> Benchmark:
    """`--edits` is the list, or the archive, packed or not. So is `--images`, for the photos. None is downloaded."""
    source, near = _list_and_folder(files.edits)
    columns = _COLUMNS | dict(files.columns)
    rows = named_rows(raw_rows(source, columns), columns, source, required=[*_COLUMNS, "id"])
    spelt = (row._replace(cells=row.cells | {"category": one_of(row, "category", CATEGORIES)}) for row in rows)
    table = table_benchmark(NAME, spelt, photo_folder())
    given = None if files.images is None else _unpacked(files.images)
    places = [place / name for place in filter(None, [given or near]) for name in _SUBFOLDERS]
    found = (first_with(places, photo) for photo in (table.photo_files or {}).values())
    images = next(filter(None, found), given or table.images)
    return replace(as_published(table, GROUPING, EDITS), images=images)


def _list_and_folder(edits: str | None) -> tuple[str, Path | None]:
    """The list, and the folder in or under which its photos may be."""
    if edits is None:
        return str(LIST.fetch()), None
    folder = _unpacked(Path(edits))
    if not folder.is_dir():
        return edits, folder_of(edits)
    lists = [folder / place / name for name in _LIST_NAMES for place in _SUBFOLDERS]
    return str(next(filter(Path.is_file, lists), None) or LIST.fetch()), folder.absolute()


def _unpacked(path: Path) -> Path:
    if not (path.is_file() and path.name.lower().endswith((".tar", ".tar.gz", ".tgz"))):
        return path
    folder = cache_dir() / "imgedit" / digest_file(path)[:16]
    if not (folder / ".complete").exists():
        unpack_folder(path, PHOTOS_INSIDE, folder)
        (folder / ".complete").touch()
    return folder
