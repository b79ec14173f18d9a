"""A list of edits, the part of it that is selected, and its pictures."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from itertools import chain, zip_longest
from pathlib import Path, PurePosixPath
from typing import Any

from editval.benchmarks.files import Files
from editval.benchmarks.layout import Layout
from editval.benchmarks.photos import find_files
from editval.model.edits import Edit, list_digest
from editval.model.records import Citation, Grouping
from editval.store.downloads import PinnedFile
from editval.support.errors import InputError
from editval.support.events import Progress, log
from editval.support.names import counted, first_few, fold, resolve, windows_advice


@dataclass(frozen=True, kw_only=True)
class Published:
    """All that editval knows of a published benchmark."""

    #: As it stands in a sentence of a paper.
    title: str
    #: A few words of help.
    about: str
    citation: Citation
    #: Its categories and averages, unless they depend on the list.
    grouping: Grouping | None = None
    #: The `--protocol` that its papers report.
    rubric: str | None = None
    #: Where its list comes from: a Hub data set, or a file.
    origin: str | PinnedFile
    load: Callable[[Files], "Benchmark"]
    #: Gets the photos that the cache lacks, if they are kept apart from the list.
    download_photos: Callable[["Benchmark", Progress], object] = lambda benchmark, progress: None

    @property
    def help(self) -> str:
        graded = f" Papers grade it with --protocol {self.rubric}." if self.rubric else ""
        return f"{self.title.removeprefix('the ')} ({self.citation.text}): {self.about}.{graded}"


@dataclass(frozen=True)
class Benchmark:
    """`edits` are the selected ones of `all_edits`, each after its `previous`. `images` is the pictures' folder."""

    name: str
    all_edits: tuple[Edit, ...] = field(repr=False)
    edits: tuple[Edit, ...] = field(repr=False)
    images: Path | None = None
    #: Whether it is EditVal's published list.
    official: bool = False
    selection: dict[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    grouping: Grouping = field(repr=False)
    layout: Layout = field(repr=False, compare=False)
    published: Published | None = field(default=None, repr=False)
    #: By each picture's id: its path under `images`, and the first place in the list that names it.
    photo_files: Mapping[str, str] = field(repr=False)
    places: Mapping[str, str] = field(repr=False, compare=False)
    #: Finds those of some `photo_files` that are in a folder.
    find: Callable[[Path | None, Mapping[str, str]], dict[str, Path]] = field(default=find_files, repr=False)
    #: For photos that are steps of editing one scene, and so no independent samples: that scene, by image id.
    scenes: Mapping[str, str] = field(default_factory=dict, repr=False)
    #: Where its own scripts expect a copy of the source beside each output: what that copy's name ends in.
    source_copy_ending: str = field(default="", repr=False)

    def __len__(self) -> int:
        return len(self.edits)

    @cached_property
    def digest(self) -> str:
        """Of the whole list's content: order, spacing and the selection do not change it."""
        return list_digest(self.all_edits)

    @cached_property
    def image_ids(self) -> list[str]:
        """Of the selected edits' source photos."""
        return list(dict.fromkeys(edit.image_id for edit in self.edits))

    @cached_property
    def input_ids(self) -> list[str]:
        """Of those, and of the further input pictures."""
        return list(dict.fromkeys(name for edit in self.edits for name in (edit.image_id, *edit.more_images)))

    @cached_property
    def categories(self) -> list[str]:
        """Those of the selected edits, in column order."""
        return self.grouping.in_order(edit.category for edit in self.edits)

    @cached_property
    def masks(self) -> dict[str, str]:
        """Each mask's path under `images`, by its edit's id."""
        return {edit.id: self.photo_files[edit.mask] for edit in self.all_edits if edit.mask}

    @cached_property
    def references(self) -> dict[str, str]:
        return {edit.id: self.photo_files[edit.reference] for edit in self.all_edits if edit.reference}

    def photos_at_hand(self) -> dict[str, Path]:
        """The selected edits' pictures that are there, be it none."""
        return self.find(self.images, {name: self.photo_files[name] for e in self.edits for name in e.pictures})

    @cached_property
    def photos(self) -> dict[str, Path]:
        """The selected edits' pictures, by id. A missing input is an error; a missing mask or reference is left out."""
        return self._with_all(self.photos_at_hand(), self.input_ids, "source photos")

    def files_of(self, picture_ids: Iterable[str]) -> dict[str, Path]:
        """Those of `photos` that a job cannot do without, so that a missing mask or reference is an error too."""
        wanted = dict.fromkeys(picture_ids)
        found = self._with_all(self.photos, wanted, "pictures that are needed")
        return {name: found[name] for name in wanted}

    def _with_all(self, found: dict[str, Path], wanted: Collection[str], what: str) -> dict[str, Path]:
        if not (missing := [name for name in wanted if name not in found]):
            return found
        if self.images is None:
            raise InputError(f"no folder of source photos is known for {self.name}; give one with --images")
        if not self.images.is_dir():
            raise InputError(f"the photo folder {self.images} does not exist")
        raise InputError(
            f"{self.images} lacks {len(missing)} of the {len(wanted)} {what}: "
            f"{first_few([self.photo_files[name] for name in missing])}. "
            f"The first is that of {self.places[missing[0]]}. Give the photos' folder with --images"
            + windows_advice(self.photo_files[missing[0]])
        )

    def idle_edits(self) -> Iterator[str]:
        """A warning for each selected edit that doing nothing would satisfy."""
        for edit in self.edits:
            states = [*edit.from_state.split(" or "), *[edit.class_name] * (edit.edit_type == "object_replacement")]
            if edit.to and edit.edit_type != "object_removal" and fold(edit.to) in map(fold, states):
                yield f"{edit.id}: the target {edit.to!r} equals the starting state, so doing nothing satisfies it"
            elif edit.target_caption and fold(edit.target_caption) == fold(edit.source_caption):
                yield f"{edit.id}: the target caption equals the source caption, so doing nothing satisfies it"

    def select(
        self, types: Iterable[str] | None = None, classes: Iterable[str] | None = None, limit: int | None = None
    ) -> "Benchmark":
        """Narrow the selection. `types` are categories. `limit` takes them in turn, so that a trial meets many.

        A turn of a chain brings the turns before it, which count towards the limit.
        """
        edits: Sequence[Edit] = self.edits
        selection = dict(self.selection)
        if types:
            what = "edit type" if self.grouping.noun == "type" else self.grouping.noun
            selection["types"] = _chosen(types, self.grouping.categories, what)
            edits = [edit for edit in edits if edit.category in selection["types"]]
        if classes:
            known = dict.fromkeys(edit.class_name for edit in self.all_edits if edit.class_name)
            if not known:
                raise InputError(f"{self.name} gives no classes; choose categories with --types")
            selection["classes"] = _chosen(classes, known, "class")
            edits = [edit for edit in edits if edit.class_name in selection["classes"]]
        if limit is not None:
            if limit < 1:
                raise InputError(f"the limit must be at least 1, not {limit}")
            selection["limit"] = limit
        by_category: dict[str, list[str]] = {name: [] for name in self.grouping.categories}
        for edit in edits:
            by_category[edit.category].append(edit.id)
        turns: dict[str, tuple[str, ...]] = {"": ()}
        for edit in self.edits:
            turns[edit.id] = (*turns[edit.previous], edit.id)
        in_order = chain.from_iterable(zip_longest(*by_category.values(), fillvalue=""))
        chosen = set(list(dict.fromkeys(turn for last in in_order for turn in turns[last]))[:limit])
        if not chosen:
            raise InputError(f"no edit of {self.name} matches the selection {selection}")
        if earlier := chosen.difference(edit.id for edit in edits):
            log.info(f"The selection also has {counted(len(earlier), 'earlier turn')} that its edits start from")
        return replace(self, edits=tuple(edit for edit in self.edits if edit.id in chosen), selection=selection)

    def output_path(self, edit: Edit, variant: str = "") -> PurePosixPath:
        """Where a method's output goes, relative to its folder."""
        return self.layout.output_path(edit, variant)

    def source_copy_path(self, edit: Edit) -> PurePosixPath | None:
        """Where the benchmark's own scripts look for the source, as a PNG in a method's folder, if they do."""
        path = self.output_path(edit)
        return path.with_stem(path.stem + self.source_copy_ending) if self.source_copy_ending else None


def _chosen(names: Iterable[str], valid: Iterable[str], what: str) -> list[str]:
    """Names may be joined by commas, and a name may have a comma of its own."""
    whole = {fold(name) for name in valid}
    items = [names] if isinstance(names, str) else names
    parts = (part for item in items for part in ([item] if fold(item) in whole else item.split(",")))
    return sorted({resolve(part.strip(), valid, what) for part in parts if part.strip()})
