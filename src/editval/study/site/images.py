"""Which tasks can be shown. A picture that is lost or damaged while the site runs must not block its rater."""

from pathlib import Path

from editval.imaging.decode import open_image
from editval.study.folder import Task, image_path
from editval.support.errors import UnreadableImageError
from editval.support.events import log


class Images:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        #: The size and time of each unusable file, or None for one that is gone. Another stamp means it was put back.
        self._unusable: dict[str, tuple[int, int] | None] = {}

    def unusable(self) -> set[str]:
        """The names of the pictures that were found to be unusable, and still are."""
        return {name for name, stamp in dict(self._unusable).items() if self._stamp(name) == stamp}

    def can_show(self, task: Task, *, decode: bool = False) -> bool:
        """Whether its files are there. With `decode`, which is slow, also whether they are whole."""
        names = [name for name in (task.source, task.id) if name]
        for name in set(names) - self.unusable():
            if self._stamp(name) is None or (decode and not self._decodes(name)):
                self._unusable[name] = self._stamp(name)
                log.warning(f"{image_path(self._folder, name)} is gone or damaged; raters skip it until it is put back")
        return self.unusable().isdisjoint(names)

    def _decodes(self, name: str) -> bool:
        try:
            open_image(image_path(self._folder, name))
        except UnreadableImageError:
            return False
        return True

    def _stamp(self, name: str) -> tuple[int, int] | None:
        try:
            status = image_path(self._folder, name).stat()
        except OSError:
            return None
        return status.st_size, status.st_ctime_ns
