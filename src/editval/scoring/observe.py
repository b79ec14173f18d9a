"""The driver's half of observing: take what is cached, send the rest to workers, store what they return."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

import numpy as np

from editval.judges.base import Case
from editval.judges.local import LocalJudge, Observation, Text
from editval.model.arrays import Floats
from editval.model.verdicts import Digests, Failure
from editval.scoring.jobs import Job, dump_outcome, load_outcome, text_key
from editval.scoring.models import Models
from editval.store.cache import Cache
from editval.support.events import Progress
from editval.support.fingerprint import digest_bytes
from editval.support.pools import Pool
from editval.vision.models import PREPROCESSING

if TYPE_CHECKING:
    from editval.scoring.workspace import ScoringWorkspace

#: A job is what a kill can lose, and an accelerator's largest batch.
_JOB_CASES = 16
_JOB_TEXTS = 16
_JOB_BYTES = 256 * 2**20


def observe(
    judge: LocalJudge, cases: Iterable[Case], workspace: "ScoringWorkspace"
) -> dict[Case, Observation | Failure]:
    """Cases with one plan and the same pictures share an observation. When all is cached, no model is imported."""
    cache, models, progress = workspace.cache, workspace.models, workspace.progress
    stamp = f"{judge.observer_version} {sorted(judge.info.models.items())} {PREPROCESSING}"
    keys = {case: _key(stamp, judge.plan(case.edit), case.digests) for case in cases}
    found = {key: load_outcome(data) for key, data in cache.get("observations", set(keys.values())).items()}
    if pending := list({key: case for case, key in keys.items() if key not in found}.values()):
        for source in dict.fromkeys(case.digests.source for case in pending):
            workspace.check_source(source)
        worker, total = worker_of(judge, models), len(found) + len(pending)
        # With the models at hand on a CPU, the outputs of one photo share out over the cores.
        singly = models.resident and models.load(*worker).device == "cpu"
        groups = _groups(pending, workspace, 1 if singly else _JOB_CASES)
        with models.pool(*worker, len(groups)) as pool:
            texts = embed_texts({text for case in pending for text in judge.texts(case.edit)}, cache, pool, progress)
            progress("Scoring", len(found), total)
            for job, result in pool(_jobs(judge, groups, workspace, texts)):
                outcomes = {_key(stamp, *case): seen for case, seen in zip(job.cases, result.outcomes, strict=True)}
                lasting = {
                    key: dump_outcome(outcome)
                    for key, outcome in outcomes.items()
                    if isinstance(outcome, Observation) or outcome.status == "unreadable"
                }
                cache.put({"observations": lasting, "features": result.features})
                found |= outcomes
                models.used_device = result.device
                progress("Scoring", len(found), total)
    return {case: found[key] for case, key in keys.items()}


def _key(stamp: str, plan: object, digests: Digests) -> str:
    return digest_bytes(repr((stamp, plan, digests.source, digests.edited)).encode())


def worker_of(judge: LocalJudge, models: Models) -> tuple[str, Callable[[str], Any]]:
    """The key and the maker of its worker, as `Models` takes them."""
    return judge.observer_version, partial(_worker, judge, models.resident)


def _worker(judge: LocalJudge, resident: bool, device: str) -> Any:
    from editval.scoring.worker import Worker

    worker = Worker(judge, device, keep_text_towers=resident)
    if resident:
        worker.load_models(judge.towers)
    return worker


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


def _groups(cases: list[Case], workspace: "ScoringWorkspace", most: int) -> list[list[Case]]:
    """A job's cases share a source, and those that share an output too lie side by side.

    Every source has one job before any has a second, which then finds the source's features in the cache.
    """
    by_source: dict[str, list[list[Case]]] = defaultdict(lambda: [[]])
    size = 0
    for case in sorted(cases, key=lambda case: (case.digests.source, case.digests.edited)):
        groups = by_source[case.digests.source]
        if len(groups[-1]) == most or (groups[-1] and size > _JOB_BYTES):
            groups.append([])
        size = (size if groups[-1] else 0) + workspace.size(case.digests.edited)
        groups[-1].append(case)
    return [group for turn in zip_longest(*by_source.values()) for group in turn if group]


def _jobs(
    judge: LocalJudge, groups: list[list[Case]], workspace: "ScoringWorkspace", texts: dict[Text, Floats]
) -> Iterator[Job]:
    """Made as they are drawn, so that each sees the features that earlier ones stored."""
    stored = partial(workspace.cache.get_under, "features")
    uses = Counter(digest for group in groups for digest in {case.digests.edited for case in group})
    keep = {group[0].digests.source for group in groups} | {digest for digest, count in uses.items() if count > 1}
    for group in groups:
        digests = {group[0].digests.source, *(case.digests.edited for case in group)}
        yield Job(
            cases=[(judge.plan(case.edit), case.digests) for case in group],
            files={digest: workspace.data(digest) for digest in digests},
            texts={text: texts[text] for case in group for text in judge.texts(case.edit)},
            keep=digests & keep,
            known={k: v for digest in digests & keep for k, v in stored(f"{digest}/").items()},
        )
