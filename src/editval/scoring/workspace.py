"""What scoring lends a judge: the pictures, the cache and the local models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image

from editval.imaging.decode import decode, read_bytes
from editval.judges.local import LocalJudge, Observation
from editval.model.verdicts import Case, Failure
from editval.scoring.observe import Models, observe
from editval.store.cache import Cache
from editval.support.errors import EditValError, UnreadableImageError
from editval.support.events import Progress
from editval.support.fingerprint import digest_bytes


@dataclass
class ScoringWorkspace:
    #: Each picture's file, or its bytes, by digest.
    pictures: Mapping[str, Path | bytes]
    cache: Cache
    models: Models
    progress: Progress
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
        try:
            self.image(digest)
        except UnreadableImageError as error:
            picture = self.pictures[digest]
            raise UnreadableImageError(f"{picture if isinstance(picture, Path) else 'the source'}: {error}") from error

    def observe(self, judge: LocalJudge, cases: Sequence[Case]) -> Mapping[Case, Observation | Failure]:
        """The verdict and preservation ask for the same observations, which are made once."""
        version = judge.observer_version
        new = [case for case in cases if (version, case) not in self._observed]
        for case, seen in observe(judge, new, self, self.cache, self.models, self.progress).items():
            self._observed[version, case] = seen
        return {case: self._observed[version, case] for case in cases}
