"""The published benchmarks. Each is a module with a `Published` record, and a line here."""

from importlib import import_module
from typing import TYPE_CHECKING, cast

from editval.support.names import fold, resolve

if TYPE_CHECKING:
    from editval.benchmarks.benchmark import Published

#: What `--benchmark` takes, and where each record is. They load on first use, so that --help is quick.
NAMES = {
    "editval": "editval.official.EDITVAL",
    "gedit": "published.gedit.ENGLISH",
    "gedit-cn": "published.gedit.CHINESE",
    "imgedit": "published.imgedit.IMGEDIT",
    "magicbrush": "published.magicbrush.SINGLE_TURN",
    "magicbrush-iter": "published.magicbrush.MULTI_TURN",
}


def published(name: str) -> "Published":
    """Papers' own spellings, such as GEdit-Bench-EN, are understood too."""
    short = fold(name).replace("bench", "").replace("gediten", "gedit")
    module, _, record = NAMES[resolve(short if short in map(fold, NAMES) else name, NAMES, "benchmark")].rpartition(".")
    return cast("Published", getattr(import_module(f"editval.benchmarks.{module}"), record))
