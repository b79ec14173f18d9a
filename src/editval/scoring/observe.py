"""The driver's half of observing: take what is cached, send the rest to workers, store what they return."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from typing import Protocol

import numpy as np

from editval.judges.local import LocalJudge, Observation, Text
from editval.model.arrays import Floats
from editval.model.verdicts import Case, Failure
from editval.scoring.jobs import Job, dump_outcome, load_outcome, text_key
from editval.store.cache import Cache
from editval.support.events import Progress
from editval.support.fingerprint import digest_bytes
from editval.support.pools import Pool, on_threads
from editval.vision.models import PREPROCESSING

#: A job is what a kill can lose, and an accelerator's largest batch.
_JOB_CASES = 16
_JOB_TEXTS = 16
_JOB_BYTES = 256 * 2**20


class Pictures(Protocol):
    def data(self, digest: str) -> bytes: ...

    def size(self, digest: str) -> int: ...

    def check_source(self, digest: str) -> None: ...


@dataclass
class Models:
    """Where local models run. They are loaded for one `observe`, and let go after it."""

    device: str = "auto"
    ray: str | None = None
    #: The device that they ran on. None while everything was cached.
    used_device: str | None = None
    cases_per_job: int = _JOB_CASES

    @contextmanager
    def pool(self, judge: LocalJudge, jobs: int) -> Iterator[Pool]:
        if self.ray is not None:
            from editval.support.ray_pool import ray_pool

            with ray_pool(self.ray, partial(_worker, judge, self.device), self.device, jobs) as pool:
                yield pool
            return
        from editval.scoring.worker import Worker

        worker = Worker(judge, self.device).open(jobs)
        try:
            yield partial(on_threads, worker, lanes=worker.lanes)
        finally:
            worker.close()


def observe(
    judge: LocalJudge, cases: Iterable[Case], pictures: Pictures, cache: Cache, models: Models, progress: Progress
) -> dict[Case, Observation | Failure]:
    """When all is cached, no model is imported."""
    stamp = f"{judge.observer_version} {sorted(judge.info.models.items())} {PREPROCESSING}"
    keys = {case: _key(stamp, case) for case in cases}
    cached = cache.get("observations", set(keys.values()))
    found = {case: load_outcome(cached[key]) for case, key in keys.items() if key in cached}
    pending = [case for case in keys if case not in found]
    if not pending:
        return found
    for source in dict.fromkeys(case.source for case in pending):
        pictures.check_source(source)
    groups = _groups(pending, pictures, models.cases_per_job)
    with models.pool(judge, len(groups)) as pool:
        texts = embed_texts({text for case in pending for text in judge.texts(case.edit)}, cache, pool, progress)
        progress("Scoring", len(found), len(keys))
        for job, result in pool(_jobs(judge, groups, pictures, texts, cache)):
            outcomes = dict(zip(job.cases, result.outcomes, strict=True))
            lasting = {
                keys[case]: dump_outcome(outcome)
                for case, outcome in outcomes.items()
                if isinstance(outcome, Observation) or outcome.status == "unreadable"
            }
            cache.put({"observations": lasting, "features": result.features})
            found |= outcomes
            models.used_device = result.device
            progress("Scoring", len(found), len(keys))
    return found


def _key(stamp: str, case: Case) -> str:
    edit = case.edit
    asked = (edit.class_name, edit.edit_type, edit.from_state, edit.to, edit.instruction)
    return digest_bytes(repr((stamp, *asked, case.source, case.edited)).encode())


def _worker(judge: LocalJudge, device: str) -> object:
    from editval.scoring.worker import Worker

    return Worker(judge, device).open()


def embed_texts(texts: set[Text], cache: Cache, pool: Pool, progress: Progress) -> dict[Text, Floats]:
    """All text is embedded before any image is looked at, so that the text towers are gone by then."""
    stored = cache.get("texts", map(text_key, texts))
    if missing := sorted(text for text in texts if text_key(text) not in stored):
        total, done = len(missing), 0
        progress("Reading the questions", done, total)
        for texts_read, vectors in pool(missing[start : start + _JOB_TEXTS] for start in range(0, total, _JOB_TEXTS)):
            new = {text_key(t): vector.astype("<f4").tobytes() for t, vector in zip(texts_read, vectors, strict=True)}
            cache.put({"texts": new})
            stored |= new
            done += len(texts_read)
            progress("Reading the questions", done, total)
    return {text: np.frombuffer(stored[text_key(text)], "<f4") for text in texts}


def _groups(cases: list[Case], pictures: Pictures, most: int) -> list[list[Case]]:
    """A job's cases share a source, and those that share an output too lie side by side.

    Every source has one job before any has a second, which then finds the source's features in the cache.
    """
    by_source: dict[str, list[list[Case]]] = defaultdict(lambda: [[]])
    size = 0
    for case in sorted(cases, key=lambda case: (case.source, case.edited)):
        groups = by_source[case.source]
        if len(groups[-1]) == most or (groups[-1] and size > _JOB_BYTES):
            groups.append([])
        size = (size if groups[-1] else 0) + pictures.size(case.edited)
        groups[-1].append(case)
    return [group for turn in zip_longest(*by_source.values()) for group in turn if group]


def _jobs(
    judge: LocalJudge, groups: list[list[Case]], pictures: Pictures, texts: dict[Text, Floats], cache: Cache
) -> Iterator[Job]:
    """Made as they are drawn, so that each sees the features that earlier ones stored."""
    uses = Counter(digest for group in groups for digest in {case.edited for case in group})
    keep = {group[0].source for group in groups} | {digest for digest, count in uses.items() if count > 1}
    for group in groups:
        digests = {group[0].source, *(case.edited for case in group)}
        yield Job(
            cases=group,
            files={digest: pictures.data(digest) for digest in digests},
            texts={text: texts[text] for case in group for text in judge.texts(case.edit)},
            keep=digests & keep,
            known={k: v for digest in digests & keep for k, v in cache.get_under("features", f"{digest}/").items()},
        )
