"""Trying a judge on shortcuts, and on pairs of outputs that people ranked."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.methods import Method, Output
from editval.benchmarks.photos import find_files
from editval.benchmarks.preferences import Preferences
from editval.model.audit import Accuracy, Figure, Judged, Mistake, Pairs, Shortcut
from editval.model.records import Photo, ScoreRow
from editval.scoring.judgement import reward
from editval.scoring.manifest import describe_photos
from editval.scoring.models import Models
from editval.scoring.panel import Panel
from editval.scoring.run import score_rows
from editval.scoring.shortcuts import make_shortcuts
from editval.stats.intervals import average_interval, mean_interval
from editval.support.events import Progress, log
from editval.support.names import counted

HONEST = "honest"


class Trial(NamedTuple):
    """An output that the judge ruled on."""

    row: ScoreRow
    judged: Judged
    photo: Photo


class _Ranked(NamedTuple):
    category: str
    #: How far the better output leads, and on which photo. None where the judge did not rule on both.
    lead: float | None
    photo: str = ""


@dataclass
class Auditor:
    panel: Panel
    models: Models
    progress: Progress
    mistakes: list[Mistake] = field(default_factory=list)

    def shortcuts(self, listed: Benchmark, honest: Mapping[str, Path], folder: Path) -> dict[str, Shortcut]:
        """Each shortcut's figures, and those of the honest outputs under `HONEST`."""
        photos = _photos(listed)
        digests = {name: photo.sha256 for name, photo in photos.items()}
        outputs = {HONEST: [Output(edit, "", honest[edit.id]) for edit in listed.edits if edit.id in honest]}
        outputs |= make_shortcuts(listed, digests, honest, folder, self.progress)
        trials = self._judge([output for part in outputs.values() for output in part], photos, listed)
        figures = {}
        for name, part in outputs.items():
            own = [trials[key] for output in part if (key := (output.edit.id, output.path)) in trials]
            own.sort(key=lambda trial: -trial.judged.reward)
            rivals = [None if name == HONEST else trials.get((t.row.id, honest.get(t.row.id))) for t in own]
            leads = [t.judged.reward - r.judged.reward if r else None for t, r in zip(own, rivals, strict=True)]
            figures[name] = Shortcut(
                n=len(own),
                left_out=len(part) - len(own),
                passed=_mean(own, [trial.row.applied for trial in own]),
                clean=_mean(own, [trial.row.clean for trial in own]),
                reward=_mean(own, [trial.judged.reward for trial in own]),
                outranks=_mean(own, [None if lead is None else lead > 0 for lead in leads]),
                ties=_mean(own, [None if lead is None else lead == 0 for lead in leads]),
            )
            for trial, rival in zip(own, rivals, strict=True):
                earns_as_much = rival and trial.judged.reward and trial.judged.reward >= rival.judged.reward
                if name != HONEST and (trial.row.applied or earns_as_much):
                    self._note(name, rival, trial)
        return figures

    def pairs(self, preferences: Preferences) -> Pairs:
        listed = preferences.edits
        edits = {edit.id: edit for edit in listed.edits}
        pairs = [pair for pair in preferences.pairs if pair.edit_id in edits]
        files = dict.fromkeys((pair.edit_id, path) for pair in pairs for path in (pair.better, pair.worse))
        outputs = [Output(edits[edit_id], "", path) for edit_id, path in files]
        trials = self._judge(outputs, _photos(listed), listed)
        dimensions: dict[str, list[_Ranked]] = defaultdict(list)
        wrong = []
        for edit_id, *paths, dimension in pairs:
            better, worse = (trials.get((edit_id, path)) for path in paths)
            ranked = _Ranked(edits[edit_id].category, None)
            if better and worse:
                lead = self._worth(better, dimension) - self._worth(worse, dimension)
                ranked = ranked._replace(lead=lead, photo=better.photo.cluster)
                wrong += [(better, worse)] * (lead <= 0)
            dimensions[dimension].append(ranked)
        for better, worse in sorted(wrong, key=lambda pair: pair[0].judged.reward - pair[1].judged.reward):
            self._note("pairs", better, worse)
        whole = dimensions.get("overall") or [ranked for part in dimensions.values() for ranked in part]
        by_category = preferences.by_category
        return Pairs(
            **dict(_accuracy(whole, by_category)),
            name=listed.name,
            mean_over="categories" if by_category else "pairs",
            undecided=preferences.undecided,
            dimensions={name: _accuracy(part, by_category) for name, part in dimensions.items() if name},
        )

    def _judge(
        self, outputs: Sequence[Output], photos: Mapping[str, Photo], listed: Benchmark
    ) -> dict[tuple[str, Path | None], Trial]:
        """By the edit's id and the output's file."""
        protocol = self.panel.protocol
        needed = {"mask", "reference"}.intersection(protocol.uses)
        listed.files_of(filter(None, (getattr(edit, extra) for edit in listed.edits for extra in needed)))
        methods = [Method("audit", Path(Path(str(output.path)).anchor), [output]) for output in outputs]
        rows = score_rows(self.panel, methods, photos, self.models, self.progress, places=listed.places)
        trials, left_out = {}, defaultdict(list)
        for output, row in zip(outputs, rows, strict=True):
            if row.status != "scored":
                left_out[row.status].append(f"{output.path}: {row.reason}")
                continue
            earned = reward(row, protocol.grades) or 0.0
            judged = Judged(file=str(output.path), reward=earned, applied=row.applied, reason=row.reason)
            trials[row.id, output.path] = Trial(row, judged, photos[row.image_id])
        for status, named in left_out.items():
            log.warning(f"{counted(len(named), 'output')} of {len(rows)} left out as {status}, such as {named[0]}")
        return trials

    def _worth(self, trial: Trial, dimension: str) -> float:
        """The grade that people were asked about, if the judge gives it. A reward is rounded, and a grade is not."""
        row, grades = trial.row, self.panel.protocol.grades
        if dimension in row.metrics or (grades and row.preserved is None):
            return row.metrics.get(dimension, row.metrics[grades[-1].name])
        return trial.judged.reward

    def _note(self, test: str, better: Trial | None, worse: Trial) -> None:
        row, rival = worse.row, better.judged if better else None
        about = {"test": test, "id": row.id, "instruction": row.instruction, "source": str(worse.photo.path)}
        self.mistakes.append(Mistake(**about, better=rival, worse=worse.judged))


def without_chains(listed: Benchmark, outputs: Iterable[Output]) -> Benchmark:
    """Each turn as an edit of its own, on the honest output of the turn before. Without that it is dropped."""
    sources = {output.edit.id: output.source for output in outputs}
    edits, files, scenes = [], {name: str(path.absolute()) for name, path in listed.photos.items()}, dict(listed.scenes)
    for edit in listed.edits:
        if source := sources.get(edit.id):
            scene = scenes.setdefault(edit.image_id, edit.image_id)
            edit = replace(edit, previous="", image_id=f"output of {edit.previous}")
            files[edit.image_id], scenes[edit.image_id] = str(source), scene
        edits += [edit] * (not edit.previous)
    files = {**listed.photo_files, **files}
    return replace(listed, edits=tuple(edits), photo_files=files, scenes=scenes, find=find_files)


def _photos(listed: Benchmark) -> dict[str, Photo]:
    photos = describe_photos(listed.photos)
    return {name: photo.model_copy(update={"scene": listed.scenes.get(name)}) for name, photo in photos.items()}


def _mean(trials: Sequence[Trial], values: Sequence[float | None]) -> Figure | None:
    """Of the trials that have a value."""
    known = [(float(v), trial.photo.cluster) for trial, v in zip(trials, values, strict=True) if v is not None]
    if not known:
        return None
    found = mean_interval([value for value, _ in known], [photo for _, photo in known]).as_json()
    return Figure(score=found["score"], low=found["low"], high=found["high"])


def _accuracy(pairs: Sequence[_Ranked], by_category: bool) -> Accuracy:
    categories = defaultdict(list)
    for pair in pairs:
        categories[pair.category].append(pair)
    parts = categories.values() if by_category else [pairs]
    ruled = [[(float(p.lead > 0), p.photo) for p in part if p.lead is not None] for part in parts]
    samples = [([right for right, _ in part], [photo for _, photo in part]) for part in ruled if part]
    found = average_interval(samples).as_json() if samples else {"n": 0}
    return Accuracy(
        accuracy=found.get("score"),
        low=found.get("low"),
        high=found.get("high"),
        n=found["n"],
        ties=sum(pair.lead == 0 for pair in pairs),
        left_out=len(pairs) - found["n"],
        categories={name: _accuracy(part, False) for name, part in categories.items() if len(categories) > 1},
    )
