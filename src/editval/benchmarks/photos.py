"""Finding source photos in a folder."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

from editval.imaging.formats import USUAL_SUFFIXES, is_image_suffix
from editval.support.errors import InputError
from editval.support.names import fold_id

_COCO_PREFIX = re.compile(r"^coco_(train|val|test)\d{4}_", re.IGNORECASE)
_COCO_FOLDERS = [Path(above, split) for split in ("", "train2017", "train2014", "val2014") for above in ("", "images")]


def find_photos(folder: Path, image_ids: Iterable[str]) -> dict[str, Path]:
    """The photos that are there, named by id or as COCO names them, in `folder` or its COCO subfolders."""
    if not folder.is_dir():
        raise InputError(f"the photo folder {folder} does not exist")
    wanted = {fold_id(image_id): image_id for image_id in image_ids}
    found: dict[str, Path] = {}
    for place in (folder / name for name in _COCO_FOLDERS):
        if len(found) == len(wanted) or not place.is_dir():
            continue
        for name in sorted((entry.name for entry in os.scandir(place)), key=_usual_first):
            stem, dot, suffix = name.rpartition(".")
            if not name.startswith(".") and is_image_suffix(dot + suffix):
                image_id = wanted.get(fold_id(stem)) or wanted.get(fold_id(_COCO_PREFIX.sub("", stem)))
                if image_id is not None and (image_id not in found or stem == image_id != found[image_id].stem):
                    found[image_id] = place / name
    return found


def find_files(folder: Path | None, names: Mapping[str, str]) -> dict[str, Path]:
    """The pictures that are there, of a table's paths under `folder`. A path may lack its suffix or differ in case."""
    listings: dict[Path, dict[str, Path]] = {}
    found = {}
    for key, name in names.items():
        if folder is None and not Path(name).is_absolute():
            continue
        path = Path(folder or "", name)
        if not os.path.isfile(path):  # noqa: PTH113 (a name that is too long is no error)
            if path.parent not in listings:
                listings[path.parent] = _pictures_in(path.parent)
            path = listings[path.parent].get(_any_case(path.name), path)
        if os.path.isfile(path):  # noqa: PTH113
            found[key] = path
    return found


def _pictures_in(folder: Path) -> dict[str, Path]:
    try:
        names = sorted((path.name for path in folder.iterdir() if is_image_suffix(path.suffix)), key=_usual_first)
    except OSError:
        return {}
    return {_any_case(spelling): folder / name for name in names[::-1] for spelling in (Path(name).stem, name)}


def _usual_first(name: str) -> tuple[bool, str]:
    """A phone's `1.heic` must not be taken where there is a `1.jpg`."""
    return not name.lower().endswith(USUAL_SUFFIXES), name


def _any_case(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
