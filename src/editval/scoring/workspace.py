"""What scoring lends a judge: the pictures, the cache and the local models."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import Image

from editval.imaging.decode import decode, read_bytes
from editval.judges.base import Case
from editval.judges.local import LocalJudge, Observation
from editval.model.verdicts import Failure
from editval.scoring.models import Models
from editval.scoring.observe import observe
from editval.store.cache import Cache, Kind
from editval.store.location import cache_dir
from editval.support.errors import EditValError, UnreadableImageError
from editval.support.events import Progress
from editval.support.fingerprint import digest_bytes
from editval.support.pools import Pool

#: The features of about 160 source photos.
MAX_FEATURE_BYTES = 256 * 2**20


@dataclass
class ScoringWorkspace:
    #: Each picture's file, or its bytes, by digest.
    pictures: Mapping[str, Path | bytes]
    cache: Cache
    models: Models
    progress: Progress
    #: Where the list names each of its pictures, by digest.
    places: Mapping[str, str] = field(default_factory=dict)
    _checked: set[str] = field(default_factory=set)
    _observed: dict[tuple[str, Case], Observation | Failure] = field(default_factory=dict)

    def data(self, digest: str) -> bytes:
        """A file's bytes, if they are still those that its verdict will be cached under."""
        if isinstance(picture := self.pictures[digest], bytes):
            return picture
        try:
            data = read_bytes(picture)
        except UnreadableImageError:
            data = b""
        if digest_bytes(data) != digest:
            raise EditValError(f"{picture} changed while it was being scored; repeat the command to resume")
        return data

    def size(self, digest: str) -> int:
        picture = self.pictures[digest]
        return len(picture) if isinstance(picture, bytes) else picture.stat().st_size

    def image(self, digest: str) -> Image.Image:
        return decode(self.data(digest))

    def check_source(self, digest: str) -> None:
        """A bad source photo is the user's to mend, and no failure of a method."""
        if digest in self._checked:
            return
        try:
            self.image(digest)
            self._checked.add(digest)
        except UnreadableImageError as error:
            picture = self.pictures[digest]
            name = str(picture) if isinstance(picture, Path) else "the source"
            if place := self.places.get(digest):  # a picture inside a table has a file only in the cache
                name = place if name.startswith(str(cache_dir())) else f"{place}, {name}"
            raise UnreadableImageError(f"{name}: {error}") from error

    def observe(self, judge: LocalJudge, cases: Sequence[Case]) -> Mapping[Case, Observation | Failure]:
        """The verdict and preservation ask for the same observations, which are made once."""
        version = judge.observer_version
        new = [case for case in cases if (version, case) not in self._observed]
        for case, seen in observe(judge, new, self).items():
            self._observed[version, case] = seen
        return {case: self._observed[version, case] for case in cases}

    def workers(self, key: str, make: Callable[[str], Any], jobs: int) -> AbstractContextManager[Pool]:
        return self.models.pool(key, make, jobs)


class TrainingCache(Cache):
    """Writes only questions and paid replies to disk. A training run's images never recur, and would fill it."""

    def __init__(self, features: OrderedDict[str, bytes]) -> None:
        super().__init__()
        self._features = features

    def get(self, kind: Kind, keys: Iterable[str]) -> dict[str, bytes]:
        return super().get(kind, keys) if kind in ("texts", "replies") else {}

    def get_under(self, kind: Kind, prefix: str) -> dict[str, bytes]:
        found = {key: value for key, value in self._features.items() if key.startswith(prefix)}
        for key in found:
            self._features.move_to_end(key)
        return found

    def put(self, entries: Mapping[Kind, Mapping[str, bytes]]) -> None:
        if features := entries.get("features"):  # only in a model's turn, so one thread at a time
            self._features.update(features)
            while sum(map(len, self._features.values())) > MAX_FEATURE_BYTES:
                self._features.popitem(last=False)
        super().put({kind: values for kind, values in entries.items() if kind in ("texts", "replies")})
