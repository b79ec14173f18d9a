"""How a job tells its caller about progress and warnings."""

import logging
from collections.abc import Callable

#: Called with a stage's name, the units done and the units in all.
Progress = Callable[[str, int, int], None]

#: Warnings go here. The command prints them to stderr.
log = logging.getLogger("editval")


def no_progress(stage: str, done: int, total: int) -> None:
    """The `Progress` of a caller that shows none."""
