"""Finding source photos in a folder."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from editval.benchmarks.table_layout import Name, same_file
from editval.imaging.formats import USUAL_SUFFIXES, is_image_suffix
from editval.support.names import fold_id

_COCO_PREFIX = re.compile(r"^coco_(train|val|test)\d{4}_", re.IGNORECASE)
_COCO_FOLDERS = [Path(above, split) for split in ("", "train2017", "train2014", "val2014") for above in ("", "images")]
#: Unlike `Path.is_file`, it takes a name that is too long.
_is_file = os.path.isfile


def find_photos(folder: Path | None, image_ids: Iterable[str]) -> dict[str, Path]:
    """The photos that are there, named by id or as COCO names them, in `folder` or its COCO subfolders."""
    wanted = {fold_id(image_id): image_id for image_id in image_ids}
    found: dict[str, Path] = {}
    for place in (folder / name for name in _COCO_FOLDERS if folder and len(found) < len(wanted)):
        for name in _pictures_in(place):
            stem = name.rpartition(".")[0]
            image_id = wanted.get(fold_id(stem)) or wanted.get(fold_id(_COCO_PREFIX.sub("", stem)))
            if image_id is not None and (image_id not in found or stem == image_id != found[image_id].stem):
                found[image_id] = place / name
    return found


def find_files(folder: Path | None, names: Mapping[str, str]) -> dict[str, Path]:
    """The pictures that are there, of a table's paths under `folder`. A path may lack its suffix or differ in case."""

    @cache
    def spellings(place: Path) -> dict[Name, Path]:
        return {same_file((s,)): place / name for name in _pictures_in(place)[::-1] for s in (Path(name).stem, name)}

    paths = {key: Path(folder or "", name) for key, name in names.items() if folder or Path(name).is_absolute()}
    paths |= {k: spellings(p.parent).get(same_file((p.name,)), p) for k, p in paths.items() if not _is_file(p)}
    return {key: path for key, path in paths.items() if _is_file(path)}


def _pictures_in(folder: Path) -> list[str]:
    """The usual formats come first: a phone's `1.heic` must not be taken where there is a `1.jpg`."""
    try:
        names = [path.name for path in folder.iterdir() if path.name[0] != "." and is_image_suffix(path.suffix)]
    except OSError:
        return []
    return sorted(names, key=lambda name: (not name.lower().endswith(USUAL_SUFFIXES), name))
