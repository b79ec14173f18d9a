"""The folder that `editval edit` fills: its record, its log of failures, and what may be added to it."""

import io
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from PIL import Image

from editval.benchmarks.benchmark import Benchmark
from editval.editors.spec import EditorSpec, code_digest
from editval.editors.tasks import Result
from editval.imaging.decode import is_readable
from editval.model.method_record import RECORD_FILE, RECORD_FORMAT, MethodRecord
from editval.store import atomic
from editval.store.guards import check_ownership, is_vacant, sole_writer
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.names import counted

LOG_FILE = "editval-failures.log"
REMAKE = "Choose another --out, or add --overwrite (overwrite=True in Python) to replace its images"
#: The record is saved after an image unless that would take more than this share of the run's time.
_SAVING_SHARE = 0.02


class MethodFolder:
    """`record` is the plan for it. Nothing is written before `save`, `store` or `remove` is called."""

    def __init__(self, path: Path, record: MethodRecord, benchmark: Benchmark) -> None:
        self.path, self.record, self._benchmark = path, record, benchmark
        self._save_at = 0.0

    def resume(self, earlier: MethodRecord, spec: EditorSpec) -> None:
        """Add the plan to an `earlier` one. Raises `InputError` if their images would not be one method's."""
        listed, path_of = self._benchmark, self._benchmark.output_path
        made = [e for e in listed.all_edits if any((self.path / path_of(e, v)).exists() for v in earlier.variants)]
        # An edit that has no image yet may change freely: that is how a bad row is mended.
        unmade = set(listed.edits) - set(made)
        earlier = earlier.forgetting(
            paths={str(path_of(edit)) for edit in unmade},
            image_ids={edit.image_id for edit in unmade} - {edit.image_id for edit in made},
        )
        hide = spec.secrets().hide  # an older editval hid less
        earlier.editor, earlier.settings = hide(earlier.editor), hide(earlier.settings)
        other_list = not made and not set(earlier.edits) & {edit.identity for edit in listed.all_edits}
        self.refuse(earlier.differences(self.record) + ["its images are for another edit list"] * other_list)
        if changes := earlier.changed_inputs(self.record):
            raise InputError(
                f"{self.path} was made from another version of the list: {'; '.join(changes)}. "
                f"{REMAKE}. To make only the changed edits again, delete their images and repeat the command"
            )
        if (digest := code_digest(spec)) and earlier.code_digests != [digest]:
            log.warning(
                f"the editor's code has changed since {self.path} was begun. The images there are kept; "
                "add --overwrite to make them all with the new code"
            )
        for name in (
            self.record.hidden.keys() - earlier.hidden.keys() if "***" in f"{earlier.editor}{earlier.settings}" else ()
        ):
            log.warning(f"the record of {self.path} hides part of {name}, which is assumed to be as it was")
        self.record = earlier.joined(self.record)

    def refuse(self, differences: list[str]) -> None:
        if differences:
            raise InputError(f"{self.path} was made with other settings: {'; '.join(differences)}. {REMAKE}")

    def is_done(self, name: str) -> bool:
        """A file of the recorded size is trusted. Any other is done if it is a whole image."""
        path = self.path / name
        return path.is_file() and (self.record.outputs[name].bytes == path.stat().st_size or is_readable(path))

    def remove(self, names: Iterable[object]) -> None:
        for name in names:
            (self.path / str(name)).unlink(missing_ok=True)

    def store(self, result: Result) -> None:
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

    def save(self) -> None:
        started = time.monotonic()
        timed = [e.seconds + (e.prepare_seconds or 0) for e in self.record.outputs.values() if e.seconds is not None]
        self.record.seconds_per_edit = round(sum(timed) / len(timed), 3) if timed else None
        terse = {"rows", "outputs"}
        data = self.record.model_dump(mode="json", exclude=terse)
        atomic.write_json(self.path / RECORD_FILE, data | self.record.model_dump(include=terse, exclude_defaults=True))
        self._save_at = started + (time.monotonic() - started) / _SAVING_SHARE

    def warn_of_gaps(self, failed: Collection[str]) -> None:
        if failed:
            log.warning(
                f"{len(failed)} of the edits failed; {self.path / LOG_FILE} has the details. "
                "Repeat the command to try them again, or they are scored as failures"
            )
        planned, listed = set(self.record.edits), self._benchmark
        edits = [edit for edit in listed.all_edits if edit.identity in planned]
        names = {str(listed.output_path(edit, variant)) for edit in edits for variant in self.record.variants}
        if others := sum(not (self.path / name).exists() for name in names.difference(failed)):
            log.warning(
                f"{self.path} lacks {others} outputs of edits or variants that earlier commands asked for; "
                "they are scored as failures until they are made"
            )
        strays = (name for name in self.record.outputs if name not in names and (self.path / name).exists())
        if dropped := [name for name in strays if not listed.layout.sets_aside(PurePosixPath(name))]:
            log.warning(
                f"{self.path} holds {counted(len(dropped), 'image')} of edits that {listed.name} no longer has, "
                f"such as {dropped[0]}. Such images are kept, and not scored"
            )


def check_method_folder(path: Path) -> None:
    """Refuse a path that holds anything but earlier work of `editval edit`."""
    check_ownership(path, RECORD_FILE, RECORD_FORMAT, "a folder that `editval edit` made")


@contextmanager
def holding(path: Path) -> Iterator[None]:
    """Hold the folder for one writer. If it was made here and nothing came of it, it is removed again."""
    check_method_folder(path)
    new, held = not path.exists(), False
    try:
        with sole_writer(path):
            held = True
            yield
    finally:
        if held and new and is_vacant(path):
            with suppress(OSError):
                (path / ".lock").unlink(missing_ok=True)
                path.rmdir()
