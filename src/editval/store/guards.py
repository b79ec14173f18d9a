"""Checks that every kind of stored thing shares."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from editval.support.errors import InputError
from editval.support.textfiles import read_json

MAX_MARKER_MIB = 1024
_SYSTEM_FILES = (".ds_store", "thumbs.db", "desktop.ini", ".lock")


@contextmanager
def sole_writer(folder: Path, patience: float = 0) -> Iterator[None]:
    """Make the folder and hold it. The lock ends with the process, so a kill leaves none behind."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock", timeout=patience)
    try:
        lock.acquire()
    except Timeout as error:
        raise InputError(f"another editval is writing to {folder}") from error
    try:
        yield
    finally:
        lock.release()


def check_version(data: Mapping[str, Any], newest: int, origin: Path) -> None:
    """Every version up to `newest` can be read."""
    version = data.get("format_version")
    if type(version) is not int or version < 1:
        raise InputError(f"{origin} is damaged: its format version is {version!r:.40}, not a whole number from 1")
    if version > newest:
        raise InputError(
            f"{origin} has format version {version!r} and this editval reads versions up to {newest}; upgrade editval"
        )


def is_vacant(folder: Path, harmless: Collection[str] = ()) -> bool:
    """Whether it is absent, or holds only what systems and interrupted writes leave. `harmless` is in lower case."""
    if not folder.is_dir():
        return not folder.exists()
    return all(p.name.lower() in (*_SYSTEM_FILES, *harmless) or p.match(".*.partial") for p in folder.iterdir())


def check_ownership(
    folder: Path, marker: str, stored_format: str, what: str, *, option: str = "--out", harmless: Collection[str] = ()
) -> dict[str, Any] | None:
    """Refuse a path that is neither vacant nor ours. It is ours when its `marker` file names `stored_format`.

    Returns the marker's content, or None for a vacant path. `what` is the kind of folder in words, as in "a run".
    """
    if is_vacant(folder, harmless):
        return None
    if not folder.is_dir():
        raise InputError(f"{folder} is a file; {option} needs a new folder or {what}")
    refusal = f"{folder} holds files and is not {what}, so it is left alone; choose another {option}"
    try:
        data = read_json(folder / marker, MAX_MARKER_MIB) if (folder / marker).exists() else None
    except InputError as error:
        raise InputError(f"{refusal}. {error}") from error
    if not isinstance(data, dict) or data.get("format") != stored_format:
        raise InputError(refusal)
    return data
