"""Printing: results to stdout, progress to stderr. Users' names are never read as markup."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from editval.support.events import Progress

if TYPE_CHECKING:
    from rich.console import Console

_SECONDS_BETWEEN_LINES = 15


def stdout() -> "Console":
    from rich.console import Console

    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=1, allow_nan=False))


@contextmanager
def progress() -> Iterator[Progress]:
    """Bars with the time left on a terminal, and in a log a line now and then of a stage that lasts."""
    if not sys.stderr.isatty():
        yield _Lines()
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("left"),
    )
    tasks: dict[str, bars.TaskID] = {}
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, speed_estimate_period=300) as display:

        def update(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = display.add_task(stage, total=total, completed=done)
            display.update(tasks[stage], completed=done, total=total)

        yield update


class _Lines:
    def __init__(self) -> None:
        self._starts: dict[str, tuple[float, int]] = {}
        self._printed = 0.0

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        started, done_then = self._starts.setdefault(stage, (now, done))
        if now - max(started, self._printed) > _SECONDS_BETWEEN_LINES or (done == total and self._printed > started):
            self._printed = now
            left = ""
            if done_then < done < total:
                left = f", {timedelta(seconds=round((now - started) / (done - done_then) * (total - done)))} left"
            print(f"{stage}: {done}/{total}{left}", file=sys.stderr, flush=True)
