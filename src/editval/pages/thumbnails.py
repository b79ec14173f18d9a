"""The gallery's pictures: small JPEGs named by content, so that writing a report again makes only the new ones."""

import io
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from editval.imaging.decode import decode, encode, read_bytes
from editval.support.errors import UnreadableImageError
from editval.support.events import Progress, log
from editval.support.fingerprint import digest_bytes

FOLDER = "images"
#: What `Thumbnail.name` looks like, with its suffix.
PATTERN = "[0-9a-f]" * 16 + ".jpg"


class Thumbnail(NamedTuple):
    name: str
    width: int
    height: int


def write_thumbnails(
    site: Path, files: Mapping[str, Sequence[Path]], size: int, progress: Progress
) -> dict[str, Thumbnail]:
    """`files` gives the places of each digest. A file that is no longer what was scored is not shown for it."""
    folder = site / FOLDER
    folder.mkdir(exist_ok=True)
    made = {}
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    try:
        found = pool.map(lambda digest: _thumbnail(folder, digest, files[digest], size), files)
        for done, (digest, thumbnail) in enumerate(zip(files, found, strict=True), start=1):
            if thumbnail:
                made[digest] = thumbnail
            progress("Thumbnails", done, len(files))
    finally:
        pool.shutdown(cancel_futures=True)
    if lost := [places[0] for digest, places in files.items() if digest not in made]:
        log.warning(f"the gallery lacks {len(lost)} images that are gone or changed since scoring, such as {lost[0]}")
    return made


def _thumbnail(folder: Path, digest: str, places: Sequence[Path], size: int) -> Thumbnail | None:
    name = digest_bytes(f"{digest} {size}".encode())[:16]
    path = folder / f"{name}.jpg"
    # A file that was cut off lacks JPEG's end mark. That spares an fsync for each of thousands of files.
    if path.is_file() and (earlier := path.read_bytes()).endswith(b"\xff\xd9"):
        try:
            return Thumbnail(name, *Image.open(io.BytesIO(earlier), formats=["JPEG"]).size)
        except OSError:
            pass
    for place in places:
        try:
            data = read_bytes(place)
            if digest_bytes(data) != digest:
                continue
            image = decode(data)
        except (UnreadableImageError, ValueError):
            continue
        image.thumbnail((size, size))
        path.write_bytes(encode(image, "JPEG", quality=82))
        return Thumbnail(name, *image.size)
    return None
