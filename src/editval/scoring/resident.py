"""Models and a cache that stay in memory, for a caller that judges a few images at a time, again and again."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from editval.judges.local import LocalJudge
from editval.scoring.observe import Models
from editval.store.cache import Cache, Kind
from editval.support.pools import Pool, on_threads
from editval.vision.models import CHECKPOINTS

if TYPE_CHECKING:
    from editval.scoring.worker import Worker

#: The features of about 160 source photos.
MAX_FEATURE_BYTES = 256 * 2**20


@dataclass
class ResidentModels(Models):
    """The models of one local judge, loaded once."""

    worker: "Worker | None" = None

    def load(self, judge: LocalJudge) -> "Worker":
        if self.worker is None:
            from editval.scoring.worker import Worker

            self.worker = Worker(judge, self.device, keep_text_towers=True)
            self.worker.load_models(key for key, (name, _) in CHECKPOINTS.items() if name in judge.info.models)
            if self.worker.device == "cpu":  # the outputs of one photo then share out over the cores
                self.cases_per_job = 1
        return self.worker

    @contextmanager
    def pool(self, judge: LocalJudge, jobs: int) -> Iterator[Pool]:
        worker = self.load(judge).open(jobs)
        try:
            yield partial(on_threads, worker, lanes=worker.lanes)
        finally:
            worker.close()


class TrainingCache(Cache):
    """Writes only questions and paid replies to disk. A training run's images never recur, and would fill it."""

    def __init__(self, features: OrderedDict[str, bytes]) -> None:
        super().__init__()
        self._features = features

    def get(self, kind: Kind, keys: Iterable[str]) -> dict[str, bytes]:
        return {} if kind == "observations" else super().get(kind, keys)

    def get_under(self, kind: Kind, prefix: str) -> dict[str, bytes]:
        found = {key: value for key, value in self._features.items() if key.startswith(prefix)}
        for key in found:
            self._features.move_to_end(key)
        return found

    def put(self, entries: Mapping[Kind, Mapping[str, bytes]]) -> None:
        self._features.update(entries.get("features", {}))
        while sum(map(len, self._features.values())) > MAX_FEATURE_BYTES:
            self._features.popitem(last=False)
        super().put({kind: values for kind, values in entries.items() if kind in ("texts", "replies")})
