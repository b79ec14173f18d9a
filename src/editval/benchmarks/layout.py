"""Where a benchmark's outputs lie in a method's folder."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple, Protocol

from editval.model.edits import Edit

_SEPARATOR = re.compile(r"[\s_-]+")


class Match(NamedTuple):
    """`edits` has several when a photo has the same edit under several classes and the path names none."""

    edits: tuple[Edit, ...]
    variant: str
    #: Folders above the file that are part of its setting only if they tell two files of one edit apart.
    folders: tuple[str, ...] = ()
    #: The name might be of an edit that is not in the list, so the file counts only if the edit has no surer one.
    doubtful: bool = False
    #: Its `folders` are part of its setting even where they tell no two files apart.
    named_by_folders: bool = False


class File(NamedTuple):
    #: Inside its method's folder.
    path: PurePosixPath
    match: Match


class Layout(Protocol):
    def output_path(self, edit: Edit, variant: str = "") -> PurePosixPath:
        """Where `editval edit` puts this output."""

    def match(self, path: PurePosixPath) -> Match | None:
        """The edit and the setting that a file stands for."""

    def sets_aside(self, path: PurePosixPath) -> str | None:
        """What a file is, in the plural, if it belongs in the benchmark's folders without being an output."""

    def likely(self, path: PurePosixPath) -> Edit | None:
        """The edit that an unmatched path was probably meant for."""


def splits(text: str) -> list[tuple[str, str]]:
    """Every cut of `text` at a separator, longest head first. A double underscore marks the setting: it comes first."""
    cuts = sorted(_SEPARATOR.finditer(text), key=lambda cut: (cut.group() != "__", -cut.start()))
    parts = [(text[: cut.start()], text[cut.end() :]) for cut in cuts]
    marked = sum(cut.group() == "__" for cut in cuts)
    return [*parts[:marked], (text, ""), *parts[marked:]]
