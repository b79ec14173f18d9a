"""The scoring worker: it keeps the models loaded and turns jobs into observations. It touches no file."""

import math
import threading
from collections import OrderedDict
from collections.abc import Iterable
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack
from functools import lru_cache
from itertools import groupby
from typing import Self

from editval.imaging.decode import decode
from editval.imaging.views import cut
from editval.judges.local import LocalJudge, ModelInput, Observation, Observing, Picture, Text
from editval.model.arrays import Features, Floats
from editval.model.verdicts import Digests, Failure
from editval.scoring.jobs import Job, JobResult, look_key
from editval.store.cache import pack, unpack
from editval.support.errors import ModelError, UnreadableImageError
from editval.vision import encoders, process
from editval.vision.models import ModelKey

_RECENT_LOOKS = 128
_MOST_LANES = 8
_ACCELERATOR_LANES = 4


class Worker:
    """Up to `lanes` threads may call it at once.

    On a CPU each lane gets its own share of the cores. That beats spreading one small model over all of them, and it
    leaves no core idle while an image is decoded and aligned.
    """

    def __init__(self, judge: LocalJudge, device: str, *, keep_text_towers: bool = False) -> None:
        self._observe = judge.observer()
        self._encoders = encoders.Encoders(device)
        self._keep_text_towers = keep_text_towers
        self._recent: OrderedDict[str, Future[Features]] = OrderedDict()
        self._lock = threading.Lock()
        self._borrowed = ExitStack()
        self._closed = True
        self.device = str(self._encoders.device)

    def open(self, jobs: int = _MOST_LANES) -> Self:
        """Take over torch's threads and precision until `close`."""
        if not self._closed:  # forked in the middle of another thread's turn, whose looks will never be encoded
            self._lock, self._recent = threading.Lock(), OrderedDict()
            self._borrowed.close()
        self._borrowed.enter_context(process.full_precision())
        self._threads = self._borrowed.enter_context(process.threads_restored())
        lanes = self._threads if self._encoders.batch == 1 else _ACCELERATOR_LANES
        self.lanes = min(lanes, _MOST_LANES, jobs)
        self._closed = False
        return self

    def close(self) -> None:
        """Make running jobs give up, and leave torch as it was found. The models stay, for another `open`."""
        self._closed = True
        self._borrowed.close()

    def load_models(self, models: Iterable[ModelKey]) -> None:
        for model in models:
            self._encoders.tower(model)

    def __call__(self, job: Job | list[Text]) -> JobResult | list[Floats]:
        process.use_threads(max(self._threads // self.lanes, 1))
        if not isinstance(job, Job):
            by_model = groupby(job, key=lambda text: text.model)
            return [v for model, texts in by_model for v in self._encoders.texts(model, [t.text for t in texts])]
        if not self._keep_text_towers:
            self._encoders.free_text_towers()
        result = JobResult(device=self.device)
        batch = self._encoders.batch

        @lru_cache(maxsize=batch + 1)
        def picture(digest: str) -> Picture:
            return Picture(digest, decode(job.files[digest]))

        def observing(plan: object, digests: Digests) -> Observing[Observation]:
            return (yield from self._observe(plan, picture(digests.source), picture(digests.edited), job.texts))

        for start in range(0, len(job.cases), batch):
            result.outcomes += self._in_rounds([observing(*p) for p in job.cases[start : start + batch]], job, result)
        return result

    def _in_rounds(
        self, observers: list[Observing[Observation]], job: Job, result: JobResult
    ) -> list[Observation | Failure]:
        """Step the observers together, so that each round's looks make one batch."""
        outcomes: dict[int, Observation | Failure] = {}
        answers: dict[int, list[Future[Features]] | None] = dict.fromkeys(range(len(observers)))
        while answers:
            if self._closed:
                raise CancelledError
            asked: dict[int, list[ModelInput]] = {}
            for i, answer in answers.items():
                try:
                    asked[i] = next(observers[i]) if answer is None else observers[i].send([f.result() for f in answer])
                except StopIteration as stop:
                    outcomes[i] = _checked(stop.value)
                except UnreadableImageError as error:
                    outcomes[i] = Failure(str(error), "unreadable")
                except ModelError:
                    raise
                except Exception as error:  # one case's trouble must not cost the others their verdicts
                    outcomes[i] = Failure(f"{type(error).__name__}: {error}")
            futures = self._features([look for looks in asked.values() for look in looks], job, result)
            answers = {i: [futures[look_key(look)] for look in looks] for i, looks in asked.items()}
        return [outcomes[i] for i in range(len(observers))]

    def _features(self, looks: list[ModelInput], job: Job, result: JobResult) -> dict[str, Future[Features]]:
        """Encode the looks that are neither cached nor in another lane's hands."""
        futures: dict[str, Future[Features]] = {}
        new: dict[str, ModelInput] = {}
        with self._lock:
            for look in looks:
                key = look_key(look)
                if key not in futures and key not in self._recent:
                    self._recent[key] = Future()
                    if packed := job.known.get(key) or result.features.get(key):
                        self._recent[key].set_result(unpack(packed))
                    else:
                        new[key] = look
                futures[key] = self._recent[key]
                self._recent.move_to_end(key)
            while len(self._recent) > _RECENT_LOOKS:
                self._recent.popitem(last=False)
        for model in dict.fromkeys(look.model for look in new.values()):
            keys = [key for key, look in new.items() if look.model == model]
            try:
                encoded = self._encoders.images(model, [cut(new[key].picture.image, new[key].view) for key in keys])
            except Exception as error:
                for key in keys:
                    futures[key].set_exception(error)
                    with self._lock:
                        self._recent.pop(key, None)
                continue
            for key, features in zip(keys, encoded, strict=True):
                futures[key].set_result(features)
                if new[key].picture.digest in job.keep and _is_centred(new[key]):
                    result.features[key] = pack(features)
        return futures


def _is_centred(look: ModelInput) -> bool:
    """The whole photo and its centre crop serve every method. A close-up of one output's change does not."""
    return abs(look.view.cx - 0.5) + abs(look.view.cy - 0.5) < 1e-6


def _checked(seen: Observation) -> Observation | Failure:
    if broken := [name for name, value in seen.evidence.items() if not math.isfinite(value)]:
        return Failure(f"a model gave no number for {', '.join(broken)}")
    evidence = {name: round(float(value), 4) for name, value in seen.evidence.items()}
    return Observation(evidence, [mark._replace(box=mark.box.rounded()) for mark in seen.marks])
