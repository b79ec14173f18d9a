"""Where files are: the cache, and what a run recorded by its absolute path before its project was moved."""

import os
from itertools import product
from pathlib import Path, PureWindowsPath

import platformdirs


def cache_dir() -> Path:
    return Path(os.environ.get("EDITVAL_CACHE") or platformdirs.user_cache_dir("editval")).expanduser().absolute()


def folders_now(run: Path, recorded: str) -> list[Path]:
    """The folders that may be the one which the run in `run` recorded, likeliest first. Check their files by digest.

    They are each tail of the recorded path, under each folder that could be the project's.
    """
    parts = PureWindowsPath(recorded).parts[1:]  # this class splits the paths of every system
    here = [run.absolute(), run.resolve(), Path.cwd()]
    roots = dict.fromkeys([*(root for path in here for root in (path, *path.parents)), cache_dir()])
    moved = (root.joinpath(*parts[start:]) for start, root in product(range(len(parts) + 1), roots))
    folders = dict.fromkeys([Path(recorded), *moved])
    return [folder for folder in folders if os.path.isdir(folder)]  # noqa: PTH112 (this one never raises)


def split_path(recorded: str) -> tuple[str, str]:
    """A recorded file's folder and name."""
    name = PureWindowsPath(recorded).name
    return recorded.removesuffix(name), name
