"""Other people's files, such as lists and rubrics, that are downloaded once and checked against a checksum."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from editval.store import atomic
from editval.store.location import cache_dir
from editval.support.errors import EditValError
from editval.support.events import log
from editval.support.fingerprint import digest_bytes

MAX_MIB = 8
TIMEOUT = 30
ATTEMPTS = 4


class FetchError(EditValError):
    """A file is not in the cache and could not be downloaded."""


@dataclass(frozen=True, kw_only=True)
class PinnedFile:
    #: In words, as in "ImgEdit's list".
    what: str
    url: str
    #: The published file's `digest`.
    sha256: str
    #: Where it is kept, under the cache's folder.
    cached_as: str
    #: The environment variable that gives a mirror's address of this file.
    mirror_variable: str
    #: What to do with a copy made by hand, as in "give it with --rubric".
    by_hand: str
    digest: Callable[[bytes], str] = digest_bytes

    @property
    def path(self) -> Path:
        return cache_dir() / self.cached_as

    def fetch(self, url: str | None = None) -> Path:
        """The cached file. It is downloaded when it is absent or damaged."""
        if self.path.is_file():
            if self.digest(self.path.read_bytes()) == self.sha256:
                return self.path
            log.warning(f"{self.path} is not {self.what} any more, so it is downloaded again")
        return self.download(url)

    def download(self, url: str | None = None) -> Path:
        from editval.support import http  # most commands find everything in the cache

        url = url or os.environ.get(self.mirror_variable) or self.url
        remedy = f"Copy {self.url} to this machine and {self.by_hand}, or set {self.mirror_variable} to a mirror."
        try:
            with http.client(TIMEOUT) as client:
                data = http.request(client, "GET", url, attempts=ATTEMPTS, max_bytes=MAX_MIB * 2**20).content
        except http.HttpError as error:
            problem = f"{self.what} is not in the cache and could not be downloaded: {error}"
            raise FetchError(f"{problem}\n{remedy}") from error
        if self.digest(data) != self.sha256:
            raise FetchError(
                f"the file at {http.public_url(url)} fails the checksum of {self.what} and was not kept: "
                f"its SHA-256 is {self.digest(data)}, not {self.sha256}\n{remedy}"
            )
        atomic.write_bytes(self.path, data)
        return self.path
