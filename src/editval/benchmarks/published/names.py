"""The names that `--benchmark` takes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.editval import official
from editval.benchmarks.published import gedit, imgedit, magicbrush
from editval.benchmarks.published.common import Files
from editval.support.errors import InputError
from editval.support.names import fold, resolve


class Published(NamedTuple):
    load: Callable[[Files], Benchmark]
    #: The Hub data set that it is loaded from by default.
    data_set: str | None = None


def _load_editval(files: Files) -> Benchmark:
    if files.columns:
        raise InputError("--columns is for a table of edits; give one with --edits")
    listed = official.fetch_list() if files.edits is None else official.read_benchmark(Path(files.edits))
    return replace(listed, images=files.images)


EDITVAL = Published(_load_editval)
_BY_NAME = {
    "editval": EDITVAL,
    "gedit": Published(partial(gedit.load, language="en"), gedit.DATA_SET),
    "gedit-cn": Published(partial(gedit.load, language="cn"), gedit.DATA_SET),
    "imgedit": Published(imgedit.load),
    "magicbrush": Published(magicbrush.load, magicbrush.DATA_SET),
}


def published(name: str) -> Published:
    """Papers' own spellings, such as GEdit-Bench-EN, are understood too."""
    short = fold(name).replace("bench", "").replace("gediten", "gedit")
    return _BY_NAME[resolve(short if short in map(fold, _BY_NAME) else name, _BY_NAME, "benchmark")]
