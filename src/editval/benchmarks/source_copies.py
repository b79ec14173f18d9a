"""Copies of the source that people save beside an output. Counted as variants, they would halve a score."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from editval.support.fingerprint import digest_file

_WORDS = r"srcimg|src|source|original|orig|input|unedited|before"
_LABELLED = re.compile(rf"(?:^|[\s_.-])(?:{_WORDS})(?:[\s_-]?(?:image|img|photo))?s?$", re.IGNORECASE)


def is_labelled_as_source(names: Iterable[str]) -> bool:
    """Whether a setting, a folder or a file's stem ends in a word for the source, as `e1_SRCIMG` does."""
    return any(_LABELLED.search(name) for name in names)


def has_same_bytes(path: Path, source: Path | None) -> bool:
    try:
        if source is None or not path.is_file() or path.stat().st_size != source.stat().st_size:
            return False
        return digest_file(path) == _source_digest(source, source.stat().st_mtime_ns)
    except OSError:
        return False


@lru_cache(maxsize=256)
def _source_digest(source: Path, modified: int) -> str:
    return digest_file(source)
