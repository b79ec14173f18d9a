"""Folders that split the edits between them, as the processes of a distributed run do, and so are no variants."""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping
from itertools import product

from editval.benchmarks.layout import File
from editval.model.edits import Edit

_PROCESS = re.compile(
    r"(?:^|[\s_-])(?:rank|shard|gpu|cuda|device|worker|proc(?:ess)?|node|part|chunk)[\s_=:-]?(\d{1,6})"
    r"(?:[_-]?of[_-]?\d+)?(?=[\s_-]|$)",
    re.IGNORECASE,
)
_SETTING = re.compile(r"=|(?<![a-z])seed", re.IGNORECASE)
#: A variant has nearly all the edits, and a shard has not.
NEARLY_ALL = 0.9
#: A sampler evens out the shards by repeating a few edits.
_MOST_REPEATED = 0.25


def join_shards(found: dict[Edit, list[File]]) -> tuple[dict[Edit, list[File]], list[File]]:
    """The files as if the shards were one folder, and those that are left out as repeats: those of smaller shards."""
    repeats: list[File] = []
    deepest = max((len(file.match.folders) for files in found.values() for file in files), default=0)
    levels = list(reversed(range(deepest)))
    for cut, level in [*product([_cut_process], [-1, *levels]), *product([_cut_folder], levels)]:
        by_edit: dict[str, set[Hashable]] = defaultdict(set)
        by_output: dict[str, set[Hashable]] = defaultdict(set)
        for edit, files in found.items():
            for label, rest in (cut(level, file) for file in files):
                by_edit[label].add(edit)
                by_output[label].add((edit, rest.match.folders, rest.match.variant))
        if cut is _cut_process:  # numbered from 0 or 1, unlike a LoRA's ranks
            is_split = by_edit.keys() in [set(map(str, range(n, len(by_edit) + n))) for n in (0, 1)]
            is_split = is_split and _split(by_output, most_repeated=1)
        else:
            is_split = not any(map(_SETTING.search, by_edit)) and _split(by_edit, _MOST_REPEATED)
        if not is_split:
            continue
        joined: dict[Edit, list[File]] = defaultdict(list)
        for edit, files in found.items():
            first: dict[Hashable, str] = {}
            for label, rest in sorted((cut(level, file) for file in files), key=lambda pair: -len(by_edit[pair[0]])):
                (joined[edit] if first.setdefault(rest.match, label) == label else repeats).append(rest)
        found = dict(joined)
    return found, repeats


def _cut_process(level: int, file: File) -> tuple[str, File]:
    """The process that a folder names, as in `seed3_rank0/`, or at level -1 the file, and the file without that."""
    names = [*file.match.folders, file.match.variant]
    if level >= len(names) - 1 or not (process := _PROCESS.search(names[level])):
        return "", file
    names[level] = names[level].replace(process[0], "", 1).strip("_- ")
    rest = file.match._replace(folders=tuple(filter(None, names[:-1])), variant=names[-1])
    return str(int(process[1])), File(file.path, rest)


def _cut_folder(level: int, file: File) -> tuple[str, File]:
    folders = file.match.folders
    rest = file.match._replace(folders=folders[:level] + folders[level + 1 :])
    return "".join(folders[level : level + 1]), File(file.path, rest)


def _split(parts: Mapping[str, set[Hashable]], most_repeated: float) -> bool:
    """Whether several parts share out a whole, with no more repeats than a sampler makes."""
    whole, sizes = len(set().union(*parts.values())), [len(part) for part in parts.values()]
    repeated = sum(sizes) - whole
    few = repeated <= max(len(parts) - 1, most_repeated * whole) and max(sizes, default=0) < NEARLY_ALL * whole
    return len(parts) > 1 and (not repeated or few)
