"""A method's folder: which outputs it has, lacks and cannot place."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.layout import File, Match
from editval.benchmarks.shards import NEARLY_ALL, join_shards
from editval.benchmarks.source_copies import SOURCE_COPIES, ends_in_source_word, find_source_copies
from editval.imaging.decode import is_readable
from editval.imaging.formats import is_image_suffix
from editval.model.edits import Edit
from editval.model.method_record import MethodRecord
from editval.model.variants import Settings, settings_by_variant, variant_name
from editval.store.method_records import read_record
from editval.support.errors import InputError
from editval.support.names import counted
from editval.vocabulary.templates import Wording

MAX_DEPTH = 12
_MOST_HINTS = 200
_SYSTEM_FOLDERS = {"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN"}
_ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".7z", ".rar", ".xz", ".zst")
_VIDEOS = (".mp4", ".webm", ".mov", ".avi", ".mkv")


@dataclass(frozen=True)
class Output:
    """One expected output. `edit` has the instruction that the editor was given. `path` is None when it is missing."""

    edit: Edit
    variant: str
    path: Path | None
    #: For a chained edit, what the same method and variant made of the turn before.
    source: Path | None = None
    #: Why `path` is None, where it is.
    why_missing: str = "the method has no file for this edit"


class Unmatched(NamedTuple):
    file: str
    likely: str | None


@dataclass(frozen=True)
class Method:
    name: str
    folder: Path
    outputs: list[Output]
    unmatched: list[Unmatched] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    record: MethodRecord | None = None
    #: How many files of each kind belong in the folder without being outputs.
    set_aside: Counter[str] = field(default_factory=Counter)

    @property
    def planned_variants(self) -> set[str]:
        return set() if self.record is None else set(map(variant_name, self.record.variants))

    @property
    def variants(self) -> dict[str, Settings]:
        return settings_by_variant((output.variant for output in self.outputs), dict(self.record or ()))


def scan_methods(
    folders: Iterable[str | os.PathLike[str]], benchmark: Benchmark, wording: Wording | None = None
) -> list[Method]:
    """Each folder may be given as `NAME=DIR`. `wording` is what the editor was given where no record says so."""
    named = _named(folders)
    photos = benchmark.photos_at_hand() if named else {}
    return [_scan(name, folder, benchmark, photos, wording or Wording()) for name, folder in named.items()]


def _named(texts: Iterable[str | os.PathLike[str]]) -> dict[str, Path]:
    """A method is called as its folder is. Folders of one name are called after the nearest parents that differ."""
    given = list(dict.fromkeys(_name_and_folder(os.fspath(text)) for text in texts))
    named: dict[str, Path] = {}
    for chosen, folder in given:
        namesakes = [other.parts[::-1] for name, other in given if not name and other.name == folder.name]
        name = chosen or folder.name
        if not chosen and len(namesakes) > 1:
            start = next(n for n in count() if len({parts[: n + 1] for parts in namesakes}) > 1)
            end = next(n for n in count(start + 1) if len({parts[:n] for parts in namesakes}) == len(namesakes))
            name = "-".join(folder.parts[1:][-end:-start]) or name
        if named.setdefault(_printable(name), folder) != folder:
            raise InputError(f"{named[_printable(name)]} and {folder} have the same name; give one as NAME=DIR")
    return named


def _name_and_folder(text: str) -> tuple[str, Path]:
    """A path that exists is never cut, so `lr=0.1` may be a folder. A link keeps its own name."""
    cuts = [(text[:at].strip(), text[at + 1 :]) for at, sign in enumerate(text[:-1]) if sign == "="]
    readings = [(name, os.path.expanduser(path)) for name, path in cuts if name and Path(name).name == name]  # noqa: PTH111
    name, path = next((pair for pair in [("", text), *readings] if os.path.lexists(pair[1])), ("", text))
    return name, Path(os.path.abspath(path))  # noqa: PTH100


def _scan(name: str, folder: Path, benchmark: Benchmark, photos: Mapping[str, Path], wording: Wording) -> Method:
    if not folder.is_dir():
        is_archive = folder.suffix.lower() in _ARCHIVES
        problem = "does not exist" if not folder.exists() else "is a file" + "; unpack it first" * is_archive
        raise InputError(f"the method folder {folder} {problem}")
    method = Method(name, folder, [], record=read_record(folder))
    files = _outputs_among(method, _matched_files(method, benchmark), photos)
    reworded = 0
    if method.record is None:
        files, repeats = join_shards(files)
        if repeats:
            method.set_aside["repeats in another shard"] += len(repeats)
            left_out = f"{counted(len(repeats), 'repeated file')}, such as {_printable(str(repeats[0].path))}"
            method.warnings.append(f"its folders split the edits between them, as shards do; left out {left_out}")
    by_variant = _by_variant(method, files)
    made: dict[tuple[str, str], Output] = {}
    for edit, variant in _expected(method, benchmark, by_variant):
        recorded = method.record.prompts.get(str(benchmark.output_path(edit)), {}) if method.record else {}
        instruction = recorded.get("instruction") or wording.prompts_for(edit).instruction
        reworded += bool(method.record and not method.record.templates and instruction != edit.instruction)
        given = edit if instruction == edit.instruction else replace(edit, instruction=instruction)
        output = Output(given, variant, by_variant.get(edit, {}).get(variant))
        if edit.previous:  # several variants of a turn may start from the one output of the turn before
            output = _after(output, made.get((edit.previous, variant)) or made.get((edit.previous, "")))
        made[edit.id, variant] = output
    method.outputs.extend(made.values())
    if reworded:
        method.warnings.append(
            f"{counted(reworded, 'output')} made from another instruction than the list has now, "
            "and judged by the one that the editor was given"
        )
    return method


def _after(output: Output, before: Output | None) -> Output:
    if before and before.path and is_readable(before.path):
        return replace(output, source=before.path)
    return replace(output, path=None, why_missing=f"the turn before it, {output.edit.previous}, has no usable output")


def _matched_files(method: Method, benchmark: Benchmark) -> dict[Edit, list[File]]:
    everything = list(_files(method.folder, PurePosixPath(), frozenset()))
    images = [path for path in everything if is_image_suffix(path.suffix) or path.suffix.lower() in _VIDEOS]
    archive = next((path for path in everything if path.suffix.lower() in _ARCHIVES), None)
    if not images and method.record is None:
        others = f", only files such as {everything[0]}" if everything else ""
        advice = f"; unpack {archive} first" if archive else others
        raise InputError(_printable(f"the method folder {method.folder} holds no images{advice}"))
    found: dict[Edit, list[File]] = defaultdict(list)
    recorded = method.record.outputs if method.record else {}
    # What `editval edit` planned is known by its very path, however much it resembles something else.
    planned = {
        benchmark.output_path(edit, variant): Match((edit,), variant)
        for variant in method.planned_variants
        for edit in benchmark.all_edits
    }
    images += [path for path in planned if _SYSTEM_FOLDERS & set(path.parts) and (method.folder / path).exists()]
    for path in images:
        if own := planned.get(path):
            found[own.edits[0]].append(File(path, own))
        elif kind := benchmark.layout.sets_aside(path):
            method.set_aside[kind] += 1
        elif (match := benchmark.layout.match(path)) is not None:
            for edit in match.edits:
                found[edit].append(File(path, match._replace(doubtful=True) if str(path) in recorded else match))
        elif any(map(ends_in_source_word, [path.stem, *path.parent.parts])):
            method.set_aside[SOURCE_COPIES] += 1
        else:
            likely = benchmark.layout.likely(path) if len(method.unmatched) < _MOST_HINTS else None
            hint = str(benchmark.output_path(likely).with_suffix(path.suffix)) if likely else None
            method.unmatched.append(Unmatched(_printable(str(path)), hint))
    if archive and not found:
        method.warnings.append(_printable(f"no image is an output; unpack {archive} if they are in there"))
    return found


def _outputs_among(method: Method, found: dict[Edit, list[File]], photos: Mapping[str, Path]) -> dict[Edit, list[File]]:
    copies = find_source_copies(method.folder, found, photos, method.planned_variants)
    if left_out := copies.by_name | copies.by_bytes:
        method.set_aside[SOURCE_COPIES] += len(left_out)
    if copies.by_bytes:
        method.warnings.append(
            f"left out {counted(len(copies.by_bytes), 'file')} with the source's own bytes beside an output, "
            f"such as {_printable(str(min(copies.by_bytes)))}"
        )
    kept: dict[Edit, list[File]] = {}
    for edit, candidates in found.items():
        files = [file for file in candidates if file.path not in left_out]
        if sure := [file for file in files if not file.match.doubtful]:
            method.unmatched.extend(Unmatched(_printable(str(f.path)), None) for f in files if f.match.doubtful)
        if files:
            kept[edit] = sure or files
    if method.set_aside and not kept:
        method.warnings.append(f"has no outputs, only {' and '.join(method.set_aside)}")
    return kept


def _by_variant(method: Method, found: dict[Edit, list[File]]) -> dict[Edit, dict[str, Path]]:
    telling: set[str] = set()
    for files in found.values():
        folders = [set(file.match.folders) for file in files]
        telling |= set.union(*folders) - set.intersection(*folders)
    by_edit: dict[Edit, dict[str, Path]] = defaultdict(dict)
    for edit, files in found.items():
        variants = by_edit[edit]
        for path, match in [file for file in files if len(file.match.edits) == 1] or files:
            if len(match.edits) > 1 and edit == match.edits[0]:
                classes = " and ".join(other.class_name for other in match.edits)
                method.warnings.append(f"{path} is used for both {classes}; put each class's output under <class>/")
            above = [name for name in match.folders if name in telling or match.named_by_folders]
            variant = _printable(variant_name("_".join([*above, match.variant])))
            if variant in variants:
                twin = variants[variant].name
                method.warnings.append(f"{path} and {twin} name the same edit; both count, as variants")
                variant = next(n for i in range(2, len(variants) + 3) if (n := f"{variant}#{i}") not in variants)
            variants[variant] = method.folder / path
    return by_edit


def _expected(method: Method, benchmark: Benchmark, found: dict[Edit, dict[str, Path]]) -> Iterator[tuple[Edit, str]]:
    """The edit and variant of each file that was found or should be there.

    A setting is expected of an edit when `editval edit` planned it or, in other folders, when most edits of that
    category have it. So a sweep's holes are failures, while one spare file does not make every other edit lack a twin.
    Settings that hardly ever meet in an edit, as when each process has a seed of its own, are no sweep.
    """
    edits: Sequence[Edit] = benchmark.edits
    planned = method.planned_variants
    if method.record is not None:
        identities = set(method.record.edits)
        edits = [edit for edit in edits if edit.identity in identities or edit in found]
        if not edits:
            raise InputError(f"{method.folder} was made for other edits than those selected from {benchmark.name}")
        if len(edits) < len(benchmark):
            method.warnings.append(f"made for {len(edits)} of the {len(benchmark)} edits, and taken as that selection")
    with_files = Counter(edit.category for edit in edits if edit in found)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for edit in edits:
        counts[edit.category].update(found.get(edit, {}).keys())
    usual = {name: {v for v, n in counts[name].items() if n > with_files[name] / 2} for name in counts}
    for settings in usual.values():
        met = [n for files in found.values() if (n := len(settings & files.keys()))] if len(settings) > 1 else []
        if met and met.count(1) >= NEARLY_ALL * len(met):
            settings.clear()
    for edit in edits:
        files = found.get(edit, {})
        expected = planned or usual[edit.category]
        yield from ((edit, variant) for variant in sorted(expected if expected >= files.keys() else files) or [""])


def _files(root: Path, inside: PurePosixPath, above: frozenset[Path]) -> Iterator[PurePosixPath]:
    place = (root / inside).resolve()
    if place in above:  # a link back to a folder above
        return
    if len(inside.parts) > MAX_DEPTH:
        raise InputError(f"{root / inside} is more than {MAX_DEPTH} folders deep")
    try:
        entries = sorted(os.scandir(place), key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(f"cannot list {root / inside}: {error.strerror}") from error
    for entry in entries:
        if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
            continue
        if os.path.isdir(entry):  # noqa: PTH112 (a link to itself is no error)
            yield from _files(root, inside / entry.name, above | {place})
        else:
            yield inside / entry.name


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()
