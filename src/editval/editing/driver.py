"""The driver of `editval edit`: it plans, hands jobs to a pool, and alone writes to the output folder."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path

from editval.benchmarks.benchmark import Benchmark
from editval.editing import resume
from editval.editing.folder import LOG_FILE, MethodFolder, holding
from editval.editing.inputs import Inputs
from editval.editing.plan import Sweep, batches, derive_seed
from editval.editing.pool import EditPool
from editval.editors.spec import EditorSpec, code_digest
from editval.editors.tasks import Job, Loaded, Result, Task
from editval.imaging.decode import open_image, read_bytes
from editval.model.method_record import MethodRecord, OutputEntry
from editval.support.errors import EditValError
from editval.support.events import Progress, log
from editval.vocabulary.templates import Wording

#: A run stops after this many failures in a row: few while the editor has never worked, and more once it has.
FAILURES_AT_FIRST = 5
FAILURES_LATER = 25
_FAILURES_SHOWN = 10
_MAX_FILE_NAME = 255


@dataclass
class EditResult:
    """What one call of `editval.edit` did. It stands for its folder, so it can be given to `editval.score`.

    Attributes:
        path: The method's folder.
        made: How many images this call made. It is 0 when an earlier call had made them all.
        skipped: How many images an earlier call had made, which were kept.
        failed: The cause of each failure, by the image's path in the folder.
        seconds_per_edit: The mean over the folder's images, with preparation and without loading.

    Example:
        >>> result = editval.edit(my_editor, "my-method", edits="edits.csv")
        >>> assert not result.failed
        >>> run = editval.score([result], "runs/first", edits="edits.csv")
    """

    path: Path
    made: int = 0
    skipped: int = 0
    failed: dict[str, str] = field(default_factory=dict)
    seconds_per_edit: float | None = None

    def __fspath__(self) -> str:
        return os.fspath(self.path)


class EditRun:
    def __init__(
        self, spec: EditorSpec, benchmark: Benchmark, sweep: Sweep, wording: Wording, progress: Progress
    ) -> None:
        self.benchmark, self.sweep, self.wording, self.progress = benchmark, sweep, wording, progress
        self.inputs = Inputs(benchmark, wording)
        self.spec = replace(spec, on_table=not benchmark.edits[0].is_nested, lacking=self.inputs.lacking())

    def run(self, out: Path, make_pool: Callable[[EditorSpec, int], EditPool], *, overwrite: bool) -> EditResult:
        """`make_pool` is told the number of jobs. Nothing in `out` changes until the editor has loaded."""
        with holding(out) as folder:
            earlier = folder.record if folder.has_images and not overwrite else None
            record, tasks = self._plan(earlier.swept if earlier else [])
            if earlier:
                record = resume.resumed(folder, record, self.benchmark, self.spec)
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
                with closing(make_pool(self.spec, len(work))) as pool:
                    loaded = pool.load()
                    self.inputs.check_pictures((task.edit for task in pending), loaded.pictures)
                    if earlier:
                        resume.check_same_model(out, earlier.details, loaded.details)
                    self._describe(record, loaded, pending)
                    if overwrite:
                        folder.clear(filter(None, map(self.benchmark.source_copy_path, self.benchmark.all_edits)))
                    folder.begin(record)
                    try:
                        results = pool.run(self._jobs(work, loaded.pictures))
                        self._collect(results, pending, folder, result, proven=earlier is not None)
                    finally:
                        folder.save()
            else:
                folder.begin(record)
                resume.warn_of_nothing_to_do(out, result.skipped)
            for task in tasks:
                if task.name not in result.failed and (copy := self.benchmark.source_copy_path(task.edit)):
                    folder.copy_source(copy, self.benchmark.photos[task.edit.image_id])
            result.seconds_per_edit = record.seconds_per_edit
            resume.warn_of_gaps(folder, self.benchmark, len(result.failed))
        return result

    def _plan(self, swept_before: list[str]) -> tuple[MethodRecord, list[Task]]:
        spec, benchmark, prompts, hide = self.spec, self.benchmark, self.inputs.prompts, self.spec.secrets().hide
        swept = sorted({*self.sweep.swept, *swept_before})
        longest = max(len(benchmark.output_path(edit).stem.encode()) for edit in benchmark.all_edits)
        variants = self.sweep.variants(swept, hide, room=_MAX_FILE_NAME - longest - len("__.png"))
        tasks = [
            Task(
                str(benchmark.output_path(edit, name)), edit, prompts[edit], derive_seed(seed, *edit.identity), settings
            )
            for edit in benchmark.edits
            for name, (settings, seed, _) in variants.items()
        ]
        record = MethodRecord(
            editor=hide(spec.title),
            kind=spec.kind,
            settings=hide({name: each if name in swept else each[0] for name, each in self.sweep.settings.items()}),
            swept=swept,
            seeds=self.sweep.seeds,
            variants=list(variants),
            variant_settings={name: variant.telling for name, variant in variants.items()},
            prompts_version=self.wording.version,
            templates=self.wording.templates,
            editval=version("editval"),
            edits=[edit.identity for edit in benchmark.edits],
            photos=self.inputs.photo_digests(),
            prompts={str(benchmark.output_path(edit)): words._asdict() for edit, words in prompts.items()},
            rows={str(benchmark.output_path(edit)): self.inputs.row(edit) for edit in prompts if not edit.is_nested},
            outputs={task.name: OutputEntry(seed=task.seed) for task in tasks},
        )
        return record, tasks

    def _describe(self, record: MethodRecord, loaded: Loaded, pending: list[Task]) -> None:
        record.details = loaded.details
        if digest := code_digest(self.spec):
            record.code_digests = list(dict.fromkeys([*record.code_digests, digest]))
        for task in pending:  # a table may have given this path to another id since it was first planned
            record.outputs[task.name].seed = task.seed

    def _jobs(self, work: list[list[Task]], pictures: list[str]) -> Iterator[Job]:
        for tasks in work:
            image_id = tasks[0].edit.image_id
            given = tuple(replace(task, pictures=self.inputs.pictures(task.edit, pictures)) for task in tasks)
            yield Job(read_bytes(self.benchmark.photos[image_id]), given, derive_seed(0, image_id))

    def _collect(
        self, results: Iterator[Result], pending: list[Task], folder: MethodFolder, tally: EditResult, *, proven: bool
    ) -> None:
        hide = self.spec.secrets().hide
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
            broken = len(streak) >= patience and len(set(streak)) >= photos_needed
            if (broken or result.ends_run) and done < total:
                why = f"{len(streak)} edits in a row failed" if broken else "the endpoint takes no more requests"
                raise EditValError(
                    f"stopped early, since {why}. The last cause: {cause}\n"
                    f"{folder.path / LOG_FILE} has the details. Repeat the command to go on."
                )
