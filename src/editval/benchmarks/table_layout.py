"""The outputs of a table: `<id>.png`, or the row's `output`, at any depth of a method's folder."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import PurePosixPath

from editval.benchmarks.layout import Match, splits
from editval.imaging.formats import without_image_suffix
from editval.model.edits import Edit
from editval.model.variants import variant_name
from editval.support.names import file_name, fold_id, nearest

#: Looking for a near name takes too long in a longer list.
_MOST_SEARCHED = 5000
_LEAST_LIKENESS = 0.8
#: `e1_edited` may be the output of `e1`, but `e1_2` is another photo's, and `e1_mask` is no output.
_NO_SETTING = re.compile(r"\d+|mask\d*|gt|ref|reference", re.IGNORECASE)

Name = tuple[str, ...]


def output_name(text: str) -> Name:
    """An id or an `output` as the parts of a path that is legal everywhere, without an image's suffix."""
    return tuple(file_name(part) for part in re.split(r"[/\\]", without_image_suffix(text).removeprefix("./")))


def same_file(name: Name) -> Name:
    """Equal for names that are one file on some system."""
    return tuple(unicodedata.normalize("NFC", part).casefold() for part in name)


def _same_words(name: Name) -> Name:
    return tuple(map(fold_id, name))


class TableLayout:
    """`names` has each edit's `output_name`."""

    def __init__(self, names: Mapping[Edit, Name]) -> None:
        self._names = {edit.id: name for edit, name in names.items()}
        self._depths = sorted({len(name) for name in names.values()}, reverse=True)
        self._indexes: dict[Callable[[Name], Name], dict[Name, list[Edit]]] = {}
        for spelling in (same_file, _same_words):
            index: dict[Name, list[Edit]] = defaultdict(list)
            self._indexes[spelling] = index
            for edit, name in names.items():
                index[spelling(name)].append(edit)

    def output_path(self, edit: Edit, variant: str = "") -> PurePosixPath:
        *folders, stem = self._names[edit.id]
        return PurePosixPath(*folders, stem + (f"__{file_name(variant)}" if variant else "") + ".png")

    def match(self, path: PurePosixPath) -> Match | None:
        *folders, stem = path.with_suffix("").parts
        stem = without_image_suffix(stem)  # as in photo.jpg.png
        marked, _, ending = stem.rpartition("__")  # an id may itself end in an underscore
        for head, setting in [(stem, ""), *[(marked, ending)] * bool(marked), *splits(stem)]:
            for edit, above in self._named((*folders, head)):
                doubtful = bool(setting) and not stem.startswith(f"{head}__")
                if not (doubtful and _NO_SETTING.fullmatch(setting)):
                    return Match((edit,), variant_name(setting), above, doubtful)
        return None

    def sets_aside(self, path: PurePosixPath) -> str | None:
        return None

    def likely(self, path: PurePosixPath) -> Edit | None:
        if len(self._names) > _MOST_SEARCHED or path.stem.isdigit():  # 1083 is no slip for 1082
            return None
        by_stem = {name[-1]: edits[0] for name, edits in self._indexes[same_file].items()}
        close = nearest(path.stem, by_stem, _LEAST_LIKENESS)
        return None if close is None else by_stem[close]

    def _named(self, parts: Name) -> Iterator[tuple[Edit, Name]]:
        """The edits that the end of a path names, surest first, each with the folders above that end."""
        for spelling, index in self._indexes.items():
            for depth in self._depths:
                if len(edits := index.get(spelling(parts[-depth:]), [])) == 1:
                    yield edits[0], parts[:-depth]
