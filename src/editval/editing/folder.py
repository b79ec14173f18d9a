"""The folder that `editval edit` fills: its record, its log of failures, and what may be added to it."""

import io
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path, PurePath

from PIL import Image

from editval.editors.tasks import Result
from editval.imaging.decode import encode, open_image
from editval.model.method_record import RECORD_FILE, RECORD_FORMAT, MethodRecord
from editval.store import atomic
from editval.store.guards import check_ownership, is_vacant, sole_writer
from editval.store.method_records import read_record
from editval.support.errors import UnreadableImageError

LOG_FILE = "editval-failures.log"
#: The record is saved after an image unless that would take more than this share of the run's time.
_SAVING_SHARE = 0.02


class MethodFolder:
    """`record` is the one on disk, or None for a new folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.record = read_record(path)
        self._save_at = 0.0

    @property
    def has_images(self) -> bool:
        return self.record is not None and any((self.path / name).exists() for name in self.record.outputs)

    def is_done(self, name: str) -> bool:
        """A file of the recorded size is trusted. Any other is done if it is a whole image."""
        path = self.path / name
        entry = self.record.outputs.get(name) if self.record else None
        if not path.is_file():
            return False
        try:
            return (entry is not None and entry.bytes == path.stat().st_size) or bool(open_image(path))
        except UnreadableImageError:
            return False

    def clear(self, source_copies: Iterable[PurePath]) -> None:
        """Remove those copies and the images that the record names, and nothing else."""
        for name in (*self.record.outputs, *map(str, source_copies)) if self.record else ():
            (self.path / name).unlink(missing_ok=True)
        (self.path / LOG_FILE).unlink(missing_ok=True)

    def begin(self, record: MethodRecord) -> None:
        self.record = record
        self.save()
        for leftover in self.path.rglob(".*.partial"):
            leftover.unlink()

    def store(self, result: Result) -> None:
        assert self.record is not None
        entry = self.record.outputs[result.name]
        if result.image is None:
            entry.error, entry.failures = result.error, entry.failures + 1
            with (self.path / LOG_FILE).open("a", encoding="utf-8") as file:
                summary = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC  {result.name}: {result.error}"
                file.write("\n    ".join([summary, *result.detail.splitlines()]) + "\n")
        else:
            atomic.write_bytes(self.path / result.name, result.image)
            entry.seconds, entry.bytes, entry.error = round(result.seconds, 3), len(result.image), None
            entry.width, entry.height = Image.open(io.BytesIO(result.image)).size
            entry.seed = entry.seed if result.seeded else None
        if result.prepare_seconds:
            entry.prepare_seconds = round(result.prepare_seconds, 3)
        if time.monotonic() >= self._save_at:
            self.save()

    def copy_source(self, name: PurePath, photo: Path) -> None:
        """For a benchmark whose own script wants the source beside the output."""
        if not (self.path / name).exists():
            atomic.write_bytes(self.path / name, encode(open_image(photo)))

    def save(self) -> None:
        assert self.record is not None
        started = time.monotonic()
        timed = [e.seconds + (e.prepare_seconds or 0) for e in self.record.outputs.values() if e.seconds is not None]
        self.record.seconds_per_edit = round(sum(timed) / len(timed), 3) if timed else None
        data = self.record.model_dump(mode="json", exclude={"rows", "outputs"})
        data["rows"] = {name: row.model_dump(exclude_defaults=True) for name, row in self.record.rows.items()}
        data["outputs"] = {name: entry.model_dump(exclude_defaults=True) for name, entry in self.record.outputs.items()}
        atomic.write_json(self.path / RECORD_FILE, data)
        self._save_at = started + (time.monotonic() - started) / _SAVING_SHARE


def check_method_folder(path: Path) -> None:
    """Refuse a path that holds anything but earlier work of `editval edit`."""
    check_ownership(path, RECORD_FILE, RECORD_FORMAT, "a folder that `editval edit` made")


@contextmanager
def holding(path: Path) -> Iterator[MethodFolder]:
    """Hold the folder for one writer. If it was made here and nothing came of it, it is removed again."""
    check_method_folder(path)
    new = not path.exists()
    held = False
    try:
        with sole_writer(path):
            held = True
            yield MethodFolder(path)
    finally:
        if held and new and is_vacant(path):
            with suppress(OSError):
                (path / ".lock").unlink(missing_ok=True)
                path.rmdir()
