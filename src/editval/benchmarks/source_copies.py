"""Copies of the source that people save beside an output. Counted as variants, they would halve a score."""

import filecmp
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from editval.benchmarks.layout import File
from editval.model.edits import Edit
from editval.support.names import fold

SOURCE_COPIES = "copies of the source"
_WORD = r"(?:src|source|original|orig|input|unedited|before)(?:[\s_-]?(?:image|img|photo))?s?"
_SOURCE_WORD = re.compile(_WORD, re.IGNORECASE)
_AT_THE_END = re.compile(rf"(?:^|[\s_.-]){_WORD}$", re.IGNORECASE)


class SourceCopies(NamedTuple):
    by_name: set[PurePosixPath]
    by_bytes: set[PurePosixPath]


def ends_in_source_word(name: str) -> bool:
    return _AT_THE_END.search(name) is not None


def find_source_copies(
    folder: Path, found: Mapping[Edit, Sequence[File]], photos: Mapping[str, Path], planned: Collection[str]
) -> SourceCopies:
    """Among the files that match an edit. `planned` are the variants that `editval edit` made, which are never copies.

    A setting or a folder called `original` marks a copy. One that only ends in such a word, as `seed1_input` and
    `light_source` do, marks copies if it stands beside an output somewhere. An edit's only file stays though it has
    the source's bytes: the editor returned its input, and fails.
    """

    def is_planned(file: File) -> bool:
        return file.match.variant in planned and not file.match.folders and file.path.suffix == ".png"

    def labels(edit: Edit, file: File) -> set[str]:
        folders = [name for name in file.match.folders if fold(name) != fold(edit.category)]
        return set() if is_planned(file) else set(filter(ends_in_source_word, [file.match.variant, *folders]))

    marks: set[str] = set()
    for edit, files in found.items():
        each = [labels(edit, file) for file in files]
        named = set.union(*each)
        marks |= set(filter(_SOURCE_WORD.fullmatch, named))
        # Of `open_source` and `open_source_input`, the first is the output.
        marks |= {label for label in named - set.intersection(*each) if sum(n.startswith(label) for n in named) == 1}
    copies = SourceCopies(set(), set())
    for edit, files in found.items():
        copies.by_name.update(file.path for file in files if labels(edit, file) & marks)
        others = [file for file in files if file.path not in copies.by_name]
        if len(others) > 1:
            source = photos.get(edit.image_id)
            same = [f.path for f in others if not is_planned(f) and _has_same_bytes(folder / f.path, source)]
            copies.by_bytes.update(same if len(same) < len(others) else ())
    return copies


def _has_same_bytes(path: Path, source: Path | None) -> bool:
    try:
        return source is not None and filecmp.cmp(path, source, shallow=False)
    except OSError:
        return False
