"""The gallery's pictures: small JPEGs named by content, so that writing a report again makes only the new ones."""

import io
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from editval.imaging.decode import encode
from editval.pages.pictures import Pictures
from editval.support.events import Progress, log
from editval.support.fingerprint import digest_bytes
from editval.support.names import counted

FOLDER = "images"
#: What `Thumbnail.name` looks like, with its suffix.
PATTERN = "[0-9a-f]" * 16 + ".jpg"


class Thumbnail(NamedTuple):
    name: str
    width: int
    height: int


def write_thumbnails(site: Path, pictures: Pictures, size: int, progress: Progress) -> dict[str, Thumbnail]:
    """By the digest of the picture that was scored."""
    folder = site / FOLDER
    folder.mkdir(exist_ok=True)
    digests, made = list(pictures), {}
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    try:
        found = pool.map(lambda digest: _thumbnail(folder, digest, pictures, size), digests)
        for done, (digest, thumbnail) in enumerate(zip(digests, found, strict=True), start=1):
            if thumbnail:
                made[digest] = thumbnail
            progress("Thumbnails", done, len(digests))
    finally:
        pool.shutdown(cancel_futures=True)
    if lost := [digest for digest in digests if digest not in made]:
        log.warning(
            f"the gallery lacks {counted(len(lost), 'image')}, gone or changed since scoring, "
            f"such as {pictures.recorded_path(lost[0])}"
        )
    return made


def _thumbnail(folder: Path, digest: str, pictures: Pictures, size: int) -> Thumbnail | None:
    name = digest_bytes(f"{digest} {size}".encode())[:16]
    path = folder / f"{name}.jpg"
    # A file that was cut off lacks JPEG's end mark. That spares an fsync for each of thousands of files.
    if path.is_file() and (earlier := path.read_bytes()).endswith(b"\xff\xd9"):
        try:
            return Thumbnail(name, *Image.open(io.BytesIO(earlier), formats=["JPEG"]).size)
        except OSError:
            pass
    if (image := pictures.open(digest, size)) is None:
        return None
    path.write_bytes(encode(image, "JPEG", quality=82))
    return Thumbnail(name, *image.size)
