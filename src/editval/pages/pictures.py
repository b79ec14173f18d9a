"""Finding the photos and outputs of finished runs, wherever their project folder is now."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from PIL import Image

from editval.imaging.decode import decode, read_bytes
from editval.imaging.masks import decode_mask
from editval.model.records import FAILURES
from editval.stats.boards import Board
from editval.store.location import folders_now, split_path
from editval.support.errors import UnreadableImageError
from editval.support.fingerprint import digest_bytes


class Pictures:
    """Each picture by its digest, so a file that is no longer what was scored is never shown for it."""

    def __init__(self, boards: Sequence[Board]) -> None:
        #: The run, the folder that it recorded, and the picture's path in that folder.
        self._places: dict[str, list[tuple[Path, str, str]]] = defaultdict(list)
        self._folders_now = cache(folders_now)
        self._masks: set[str] = set()
        for board in boards:
            for result in board.results:
                listed = result.run.manifest.benchmark
                self._masks.update(listed.photos[e.mask].sha256 for e in listed.edits if e.mask in listed.photos)
                shown = (name for e in listed.edits for name in (e.image_id, *e.more_images, e.mask, e.reference))
                for photo in (listed.photos[name] for name in dict.fromkeys(shown) if name in listed.photos):
                    if photo.path:
                        self._places[photo.sha256].append((result.run.path, *split_path(photo.path)))
            for entry in board.entries:
                for row in entry.rows:
                    if entry.method.path and row.file and row.sha256 and row.status not in FAILURES:
                        self._places[row.sha256].append((entry.result.run.path, entry.method.path, row.file))

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __contains__(self, digest: object) -> bool:
        return digest in self._places

    def open(self, digest: str, size: int) -> Image.Image | None:
        """With a longer side of `size` pixels at most. None when it is gone or changed."""
        for path in self._paths(digest):
            try:
                if digest_bytes(data := read_bytes(path)) == digest:
                    image = decode_mask(data).convert("RGB") if digest in self._masks else decode(data)
                    image.thumbnail((size, size))
                    return image
            except (UnreadableImageError, ValueError):
                continue
        return None

    def recorded_path(self, digest: str) -> Path:
        return next(self._paths(digest))

    def _paths(self, digest: str) -> Iterator[Path]:
        places = self._places.get(digest, [])
        for _, folder, name in places:
            yield Path(folder, name)
        for run, folder, name in places:
            yield from (moved / name for moved in self._folders_now(run, folder))
