"""The driver of `editval edit`: it plans, hands jobs to a pool, and alone writes to the output folder."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

from editval.benchmarks.benchmark import Benchmark
from editval.editing.folder import LOG_FILE, MethodFolder, holding
from editval.editing.plan import Sweep, batches, derive_seed
from editval.editing.pool import EditPool
from editval.editors.secrets import Secrets
from editval.editors.spec import EditorSpec, code_digest
from editval.editors.tasks import Job, Loaded, Result, Task
from editval.imaging.decode import open_image, read_bytes
from editval.model.method_record import MethodRecord, OutputEntry
from editval.support.errors import EditValError, InputError
from editval.support.events import Progress, log
from editval.support.fingerprint import digest_file
from editval.vocabulary.templates import Wording

#: A run stops after this many failures in a row: few while the editor has never worked, and more once it has.
FAILURES_AT_FIRST = 5
FAILURES_LATER = 25
_FAILURES_SHOWN = 10
_MAX_FILE_NAME = 255


@dataclass
class EditResult:
    """What one call of `editval.edit` did. It stands for its folder, so it can be given to `editval.score`."""

    path: Path
    made: int = 0
    #: Outputs that an earlier call had made.
    skipped: int = 0
    #: The cause for each output that failed, by its path in the folder.
    failed: dict[str, str] = field(default_factory=dict)
    seconds_per_edit: float | None = None

    def __fspath__(self) -> str:
        return os.fspath(self.path)


@dataclass(frozen=True)
class EditRun:
    spec: EditorSpec
    benchmark: Benchmark
    sweep: Sweep
    wording: Wording
    progress: Progress

    def run(self, out: Path, make_pool: Callable[[int], EditPool], *, overwrite: bool) -> EditResult:
        """`make_pool` is told the number of jobs. Nothing in `out` changes until the editor has loaded."""
        with holding(out) as folder:
            earlier = folder.record if folder.has_images and not overwrite else None
            record, tasks = self._plan(earlier, out)
            tried = folder.record.outputs if folder.record and not overwrite else {}
            for name in tried.keys() & record.outputs.keys():  # also when nothing has succeeded yet
                record.outputs[name].failures = tried[name].failures
            pending = [task for task in tasks if earlier is None or not folder.is_done(task.name)]
            result = EditResult(out, skipped=len(tasks) - len(pending))
            if pending:
                for image_id in dict.fromkeys(task.edit.image_id for task in pending):
                    open_image(self.benchmark.photos[image_id])  # a bad photo is not the editor's failure
                failures = {name: entry.failures for name, entry in tried.items()}
                scouts = 0 if self.spec.prepare or earlier else FAILURES_AT_FIRST
                work = batches(pending, failures, scouts=scouts, single=not self.spec.prepare and self.spec.in_process)
                with closing(make_pool(len(work))) as pool:
                    self._describe(record, pool.load(), earlier, out)
                    if overwrite:
                        folder.clear()
                    folder.begin(record)
                    try:
                        self._collect(pool.run(self._jobs(work)), pending, folder, result, proven=earlier is not None)
                    finally:
                        folder.save()
            else:
                folder.begin(record)
            result.seconds_per_edit = record.seconds_per_edit
            self._warn_of_gaps(folder, len(result.failed))
        return result

    def _plan(self, earlier: MethodRecord | None, out: Path) -> tuple[MethodRecord, list[Task]]:
        spec, benchmark, hide = self.spec, self.benchmark, Secrets(self.spec).hide
        swept = sorted({*self.sweep.swept, *(earlier.swept if earlier else ())})
        longest = max(len(benchmark.output_path(edit).stem.encode()) for edit in benchmark.all_edits)
        variants = self.sweep.variants(swept, hide, room=_MAX_FILE_NAME - longest - len("__.png"))
        prompts = {edit: self.wording.prompts_for(edit) for edit in benchmark.edits}
        tasks = [
            Task(
                str(benchmark.output_path(edit, name)), edit, prompts[edit], derive_seed(seed, *edit.identity), settings
            )
            for edit in benchmark.edits
            for name, (settings, seed) in variants.items()
        ]
        record = MethodRecord(
            editor=hide(spec.title),
            kind=spec.kind,
            settings=hide({name: each if name in swept else each[0] for name, each in self.sweep.settings.items()}),
            swept=swept,
            seeds=self.sweep.seeds,
            variants=list(variants),
            prompts_version=self.wording.version,
            templates=self.wording.templates,
            editval=version("editval"),
            edits=[edit.identity for edit in benchmark.edits],
            photos={image_id: digest_file(path) for image_id, path in benchmark.photos.items()},
            prompts={str(benchmark.output_path(edit)): words._asdict() for edit, words in prompts.items()},
            outputs={task.name: OutputEntry(seed=task.seed) for task in tasks},
        )
        if earlier is None:
            return record, tasks
        differences = earlier.differences(record)
        if not set(earlier.edits) & {edit.identity for edit in benchmark.all_edits}:
            differences.append("its images are for another edit list")
        _refuse(out, differences)
        if (digest := code_digest(spec)) and earlier.code_digests != [digest]:
            log.warning(
                f"the editor's code has changed since {out} was begun. The images there are kept; "
                "add --overwrite to make them all with the new code"
            )
        return earlier.joined(record), tasks

    def _describe(self, record: MethodRecord, loaded: Loaded, earlier: MethodRecord | None, out: Path) -> None:
        was, now = earlier.details if earlier else {}, loaded.details
        changed = [name for name in ("class", "revision", "dtype") if name in was and was[name] != now.get(name)]
        _refuse(out, [f"the model's {name} was {was[name]} and is now {now.get(name)}" for name in changed])
        record.details = now
        if digest := code_digest(self.spec):
            record.code_digests = list(dict.fromkeys([*record.code_digests, digest]))

    def _jobs(self, work: list[list[Task]]) -> Iterator[Job]:
        for tasks in work:
            image_id = tasks[0].edit.image_id
            yield Job(read_bytes(self.benchmark.photos[image_id]), tuple(tasks), derive_seed(0, image_id))

    def _collect(
        self, results: Iterator[Result], pending: list[Task], folder: MethodFolder, tally: EditResult, *, proven: bool
    ) -> None:
        hide = Secrets(self.spec).hide
        photo_of = {task.name: task.edit.image_id for task in pending}
        # One bad photo fails all its edits in a row, which says nothing of the other photos.
        photos_needed = min(3, len(set(photo_of.values())))
        streak: list[str] = []
        unseeded = False
        total = tally.skipped + len(pending)
        self.progress("Editing", tally.skipped, total)
        for done, result in enumerate(results, start=tally.skipped + 1):
            cause = hide(" ".join(result.error[:5000].split()))[:300]
            folder.store(result._replace(error=cause, detail=hide(result.detail[-20_000:])))
            self.progress("Editing", done, total)
            if result.image is not None:
                tally.made += 1
                streak.clear()
                if not result.seeded and not unseeded:
                    unseeded = True
                    log.warning("the endpoint takes no seed, so its images cannot be made again exactly")
                continue
            tally.failed[result.name] = cause
            streak.append(photo_of[result.name])
            if len(tally.failed) <= _FAILURES_SHOWN:
                log.warning(f"{result.name}: {cause}")
            patience = FAILURES_LATER if proven or tally.made else FAILURES_AT_FIRST
            if len(streak) >= patience and len(set(streak)) >= photos_needed and done < total:
                raise EditValError(
                    f"stopped early, since {len(streak)} edits in a row failed. The last cause: {cause}\n"
                    f"{folder.path / LOG_FILE} has the details. Repeat the command to go on."
                )

    def _warn_of_gaps(self, folder: MethodFolder, failed: int) -> None:
        assert folder.record is not None
        if failed:
            log.warning(
                f"{failed} of the edits failed; {folder.path / LOG_FILE} has the details. "
                "Repeat the command to try them again, or they are scored as failures"
            )
        planned = set(folder.record.edits)
        edits = [edit for edit in self.benchmark.all_edits if edit.identity in planned]
        paths = (self.benchmark.output_path(edit, variant) for edit in edits for variant in folder.record.variants)
        if (others := sum(not (folder.path / path).exists() for path in paths) - failed) > 0:
            log.warning(
                f"{folder.path} lacks {others} outputs of edits or variants that earlier commands asked for; "
                "they are scored as failures until they are made"
            )


def _refuse(out: Path, differences: list[str]) -> None:
    if differences:
        raise InputError(
            f"{out} was made with other settings: {'; '.join(differences)}. "
            "Choose another --out, or add --overwrite to replace its images"
        )
