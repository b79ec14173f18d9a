"""The driver of `editval edit`: it plans, hands jobs to a pool, and alone writes to the output folder."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from itertools import chain, islice
from pathlib import Path

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.checks import misshapen_masks
from editval.editing.folder import LOG_FILE, REMAKE, MethodFolder
from editval.editing.plan import Inputs, Sweep, aids_of, batches, derive_seed
from editval.editing.pool import LocalPool, RayPool
from editval.editors.spec import EditorSpec, code_digest
from editval.editors.tasks import Job, Result, Task
from editval.imaging.decode import encode, open_image, read_bytes
from editval.model.method_record import MethodRecord, OutputEntry
from editval.store import atomic
from editval.store.method_records import read_record
from editval.support.errors import EditValError
from editval.support.events import Progress, log
from editval.support.names import counted
from editval.vocabulary.templates import Wording

MakePool = Callable[[EditorSpec, int], LocalPool | RayPool]

#: A run stops after this many failures in a row: few while the editor has never worked, and more once it has.
FAILURES_AT_FIRST = 5
FAILURES_LATER = 25
_WARNINGS_SHOWN = 10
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
    """The plan for the folder `out`. `old` is the record that lies there, and it is `resumed` if it has images."""

    def __init__(
        self, spec: EditorSpec, benchmark: Benchmark, sweep: Sweep, wording: Wording, out: Path, *, overwrite: bool
    ) -> None:
        self.benchmark, self.overwrite, self.old = benchmark, overwrite, read_record(out)
        self.resumed = bool(self.old and not overwrite and any((out / name).exists() for name in self.old.outputs))
        inputs, hide, path_of = Inputs(benchmark, wording), spec.secrets().hide, benchmark.output_path
        most = max(((1 + len(edit.more_images), edit.id) for edit in benchmark.edits), key=lambda pair: pair[0])
        self.spec = replace(spec, on_table=not benchmark.edits[0].is_nested, lacking=inputs.lacking(), most_inputs=most)
        swept = sorted({*sweep.swept, *(self.old.swept if self.old and self.resumed else ())})
        longest = max(len(path_of(edit).stem.encode()) for edit in benchmark.all_edits)
        variants = sweep.variants(swept, spec.secrets(), room=_MAX_FILE_NAME - longest - len("__.png"))
        self.tasks = [
            Task(str(path_of(edit, name)), edit, prompts, derive_seed(variant.seed, *edit.identity), variant.settings)
            for edit, prompts in inputs.prompts.items()
            for name, variant in variants.items()
        ]
        by_id = {edit.id: edit for edit in benchmark.all_edits}
        #: For each output of a chained edit, selected or not, the output that it starts from. Earlier turns come first.
        self.sources = {
            str(path_of(edit, name)): str(path_of(by_id[edit.previous], name))
            for edit in benchmark.all_edits
            if edit.previous
            for name in variants
        }
        record = MethodRecord(
            editor=hide(spec.title),
            kind=spec.kind,
            settings=hide({name: each if name in swept else each[0] for name, each in sweep.settings.items()}),
            hidden=spec.hidden(),
            swept=swept,
            seeds=sweep.seeds,
            variants=list(variants),
            variant_settings={name: variant.telling for name, variant in variants.items()},
            prompts_version=wording.version,
            templates=wording.templates,
            editval=version("editval"),
            edits=[edit.identity for edit in benchmark.edits],
            photos={image_id: inputs.digest(image_id) for image_id in benchmark.image_ids},
            prompts={str(path_of(edit)): words._asdict() for edit, words in inputs.prompts.items()},
            rows={str(path_of(edit)): inputs.row(edit) for edit in benchmark.edits},
            outputs={task.name: OutputEntry(seed=task.seed) for task in self.tasks},
        )
        self.folder, self.result = MethodFolder(out, record, benchmark), EditResult(out)
        if self.old and self.resumed:
            self.folder.resume(self.old, spec)
        elif self.old and not overwrite:  # nothing has succeeded yet, and what failed goes last all the same
            for name in self.old.outputs.keys() & record.outputs.keys():
                record.outputs[name].failures = self.old.outputs[name].failures

    def run(self, make_pool: MakePool, progress: Progress) -> EditResult:
        """`make_pool` is told the number of jobs. Nothing in the folder changes until the editor has loaded."""
        folder, result = self.folder, self.result
        undone = {task.name for task in self.tasks if not (self.resumed and folder.is_done(task.name))}
        for name, source in self.sources.items():
            undone |= {name} if source in undone else set()
        pending = [task for task in self.tasks if task.name in undone]
        result.skipped = len(self.tasks) - len(pending)
        if pending:
            self._make(pending, sorted(undone & self.sources.keys()), make_pool, progress)
        else:
            folder.save()
            log.warning(
                f"nothing was edited: {folder.path} already holds {counted(result.skipped, 'image')} from an earlier "
                f"run, and the editor was not called. If its weights have changed, they are out of date. {REMAKE}"
            )
        for task in self.tasks:  # for a benchmark whose own script wants the source beside the output
            copy = self.benchmark.source_copy_path(task.edit)
            if copy and task.name not in result.failed and not (folder.path / copy).exists():
                atomic.write_bytes(folder.path / copy, encode(open_image(self._inputs(task)[0])))
        result.seconds_per_edit = folder.record.seconds_per_edit
        folder.warn_of_gaps(result.failed)
        return result

    def _make(self, pending: list[Task], chained: list[str], make_pool: MakePool, progress: Progress) -> None:
        folder, record, spec = self.folder, self.folder.record, self.spec
        self._check({picture for task in pending for picture in (task.edit.image_id, *task.edit.more_images)})
        turns = self._turns(pending)
        with closing(make_pool(spec, max(map(len, turns)))) as pool:
            details = pool.load().details
            self._check({picture for t in pending for picture in aids_of(t.edit, details.get("given", ())).values()})
            masks = misshapen_masks(self.benchmark) if "mask" in details.get("given", ()) else ()
            for warning in islice(chain(self.benchmark.idle_edits(), masks), _WARNINGS_SHOWN):
                log.warning(warning)
            folder.refuse(record.model_differences(details) if self.resumed else [])
            record.details = details
            record.code_digests = list(dict.fromkeys(filter(None, [*record.code_digests, code_digest(spec)])))
            for task in pending:  # a table may have given this path to another id since it was first planned
                record.outputs[task.name].seed = task.seed
            if self.old and self.overwrite:
                copies = filter(None, map(self.benchmark.source_copy_path, self.benchmark.all_edits))
                folder.remove([*self.old.outputs, *copies, LOG_FILE])
            if stale := [name for name in chained if name in record.outputs and (folder.path / name).exists()]:
                log.warning(f"removing {stale[0]} and any other later turns, since the turn before is made again")
            folder.remove([*stale, *folder.path.rglob(".*.partial")])
            folder.save()
            try:
                self._collect((result for work in turns for result in self._run_turn(work, pool)), pending, progress)
            finally:
                folder.save()

    def _check(self, pictures: set[str]) -> None:
        """A bad picture is not the editor's failure."""
        for picture, path in self.benchmark.files_of(sorted(pictures)).items():
            open_image(path, self.benchmark.places[picture])

    def _inputs(self, task: Task) -> tuple[Path, ...]:
        photos, source = self.benchmark.photos, self.sources.get(task.name)
        first = self.folder.path / source if source else photos[task.edit.image_id]
        return first, *(photos[picture] for picture in task.edit.more_images)

    def _turns(self, pending: list[Task]) -> list[list[list[Task]]]:
        """The jobs of each round. A task is in the round after the one that makes its source."""
        rounds: dict[int, list[Task]] = defaultdict(list)
        places: dict[str | None, int] = {}
        for task in pending:
            places[task.name] = places.get(self.sources.get(task.name), -1) + 1
            rounds[places[task.name]].append(task)
        failures = {name: entry.failures for name, entry in self.folder.record.outputs.items()}
        scouts = 0 if self.spec.prepare or self.resumed else FAILURES_AT_FIRST
        together = self._inputs if self.spec.prepare or not self.spec.in_process else lambda task: task.name
        return [batches(tasks, failures, together, 0 if place else scouts) for place, tasks in rounds.items()]

    def _run_turn(self, work: list[list[Task]], pool: LocalPool | RayPool) -> Iterator[Result]:
        def job(tasks: list[Task]) -> Job:
            inputs, photos = tuple(map(read_bytes, self._inputs(tasks[0]))), self.benchmark.photos
            aids = (aids_of(task.edit, self.folder.record.details.get("given", ())) for task in tasks)
            files = ({name: read_bytes(photos[picture]) for name, picture in own.items()} for own in aids)
            given = (replace(task, inputs=inputs, aids=own) for task, own in zip(tasks, files, strict=True))
            return Job(tuple(given), derive_seed(0, tasks[0].edit.image_id))

        ready = []
        for tasks in work:
            if (source := self.sources.get(tasks[0].name)) in self.result.failed:
                yield from (Result(None, f"the turn before it failed: {source}", name=task.name) for task in tasks)
            else:
                ready.append(tasks)
        yield from pool.run(map(job, ready))

    def _collect(self, results: Iterator[Result], pending: list[Task], progress: Progress) -> None:
        hide, tally, total = self.spec.secrets().hide, self.result, len(self.tasks)
        photo_of = {task.name: task.edit.image_id for task in pending}
        # One bad photo fails all its edits in a row, which says nothing of the other photos.
        photos_needed = min(3, len(set(photo_of.values())))
        streak: list[str] = []
        unseeded = False
        progress("Editing", tally.skipped, total)
        for done, result in enumerate(results, start=tally.skipped + 1):
            cause = hide(" ".join(result.error[:5000].split()))[:300]
            self.folder.store(result._replace(error=cause, detail=hide(result.detail[-20_000:])))
            progress("Editing", done, total)
            if result.image is not None:
                tally.made += 1
                streak.clear()
                if not result.seeded and not unseeded:
                    unseeded = True
                    log.warning("the endpoint takes no seed, so its images cannot be made again exactly")
                continue
            tally.failed[result.name] = cause
            if self.sources.get(result.name) in tally.failed:  # the editor was not asked
                continue
            streak.append(photo_of[result.name])
            if len(tally.failed) <= _WARNINGS_SHOWN:
                log.warning(f"{result.name}: {cause}")
            patience = FAILURES_LATER if self.resumed or tally.made else FAILURES_AT_FIRST
            broken = len(streak) >= patience and len(set(streak)) >= photos_needed
            if (broken or result.ends_run) and done < total:
                why = f"{len(streak)} edits in a row failed" if broken else "the endpoint takes no more requests"
                raise EditValError(
                    f"stopped early, since {why}. The last cause: {cause}\n"
                    f"{self.folder.path / LOG_FILE} has the details. Repeat the command to go on."
                )
