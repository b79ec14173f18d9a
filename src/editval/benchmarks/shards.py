"""Folders that split the edits between them, as the processes of a distributed run do, and so are no variants."""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping

from editval.benchmarks.layout import File
from editval.model.edits import Edit

_PROCESS = re.compile(r"(?:rank|shard|gpu|worker|proc(?:ess)?|node|part|chunk)[\s_-]?(\d{1,6})", re.IGNORECASE)
_SETTING = re.compile(r"=|(?<![a-z])seed", re.IGNORECASE)
#: A variant has nearly all the edits, and a shard has not.
_NEARLY_ALL = 0.9
#: A sampler evens out the shards by repeating a few edits.
_MOST_REPEATED = 0.25


def join_shards(found: dict[Edit, list[File]]) -> tuple[dict[Edit, list[File]], list[File]]:
    """The files as if the shards were one folder, and those that are left out as repeats: those of smaller shards."""
    repeats: list[File] = []
    deepest = max((len(file.match.folders) for files in found.values() for file in files), default=0)
    for level in (-1, *reversed(range(deepest))):  # -1 is the end of the file's name, as in `e1_rank0.png`
        by_edit: dict[str, set[Hashable]] = defaultdict(set)
        by_output: dict[str, set[Hashable]] = defaultdict(set)
        for edit, files in found.items():
            for label, rest in (_cut(file, level) for file in files):
                by_edit[label].add(edit)
                by_output[label].add((edit, rest.match.folders, rest.match.variant))
        numbers = {int(match[1]) if (match := _PROCESS.fullmatch(label)) else -1 for label in by_edit}
        if numbers in (set(range(len(numbers))), set(range(1, len(numbers) + 1))):
            if not _split(by_output, most_repeated=1):
                continue
        elif level < 0 or any(map(_SETTING.search, by_edit)) or not _split(by_edit, _MOST_REPEATED):
            continue
        joined: dict[Edit, list[File]] = defaultdict(list)
        for edit, files in found.items():
            first: dict[Hashable, str] = {}
            for label, rest in sorted((_cut(file, level) for file in files), key=lambda cut: -len(by_edit[cut[0]])):
                (joined[edit] if first.setdefault(rest.match, label) == label else repeats).append(rest)
        found = dict(joined)
    return found, repeats


def _cut(file: File, level: int) -> tuple[str, File]:
    """Its label at that level, and the file without it."""
    match, folders = file.match, file.match.folders
    if level < 0:
        return match.variant, File(file.path, match._replace(variant=""))
    rest = match._replace(folders=folders[:level] + folders[level + 1 :])
    return "".join(folders[level : level + 1]), File(file.path, rest)


def _split(parts: Mapping[str, set[Hashable]], most_repeated: float) -> bool:
    """Whether several parts share out a whole, with no more repeats than a sampler makes."""
    whole, sizes = len(set().union(*parts.values())), [len(part) for part in parts.values()]
    repeated = sum(sizes) - whole
    few = repeated <= max(len(parts) - 1, most_repeated * whole) and max(sizes, default=0) < _NEARLY_ALL * whole
    return len(parts) > 1 and (not repeated or few)
