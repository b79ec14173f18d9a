"""A list of edits, the part of it that is selected, and its photos."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from itertools import zip_longest
from pathlib import Path, PurePosixPath
from typing import Any

from editval.benchmarks.layout import Layout
from editval.benchmarks.photos import find_files, find_photos
from editval.model.edits import Edit, list_digest
from editval.model.records import Grouping
from editval.support.errors import InputError
from editval.support.names import fold, resolve


@dataclass(frozen=True)
class Benchmark:
    """`edits` are the selected ones of `all_edits`. `images` is the photos' folder, if one is known."""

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
    #: Each photo's path under `images`, by image id. With None, a photo is the file that is named after its id.
    photo_files: Mapping[str, str] | None = field(default=None, repr=False)
    #: The paths under `images` of the right result and of the region to edit, by the ids of the edits that have them.
    references: Mapping[str, str] = field(default_factory=dict, repr=False)
    masks: Mapping[str, str] = field(default_factory=dict, repr=False)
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
        return list(dict.fromkeys(edit.image_id for edit in self.edits))

    @cached_property
    def categories(self) -> list[str]:
        """Those of the selected edits, in column order."""
        return self.grouping.in_order(edit.category for edit in self.edits)

    def photos_at_hand(self) -> dict[str, Path]:
        """The selected photos that are there, be it none."""
        if self.photo_files is not None:
            return find_files(self.images, {image_id: self.photo_files[image_id] for image_id in self.image_ids})
        return find_photos(self.images, self.image_ids) if self.images and self.images.is_dir() else {}

    @cached_property
    def photos(self) -> dict[str, Path]:
        """The file of every selected photo. Raises `InputError` when one is missing."""
        found = self.photos_at_hand()
        missing = [image_id for image_id in self.image_ids if image_id not in found]
        if not missing:
            return found
        if self.images is None:
            raise InputError(f"no folder of source photos is known for {self.name}; give one with --images")
        if not self.images.is_dir():
            raise InputError(f"the photo folder {self.images} does not exist")
        if self.photo_files is None:
            advice = f"Name each after its image id, as in {missing[0]}.jpg"
        else:
            first = next(edit.id for edit in self.edits if edit.image_id == missing[0])
            missing = [self.photo_files[image_id] for image_id in missing]
            advice = f"The first is the image of the edit {first!r}. Give the photos' folder with --images"
        raise InputError(
            f"{self.images} lacks {len(missing)} of the {len(self.image_ids)} source photos: "
            f"{', '.join(missing[:8])}{', …' if len(missing) > 8 else ''}. {advice}"
        )

    def select(
        self, types: Iterable[str] | None = None, classes: Iterable[str] | None = None, limit: int | None = None
    ) -> "Benchmark":
        """Narrow the selection. `types` are categories. `limit` takes them in turn, so that a trial meets many."""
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
            by_category: dict[str, list[Edit]] = {name: [] for name in self.grouping.categories}
            for edit in edits:
                by_category[edit.category].append(edit)
            chosen = set([edit for turn in zip_longest(*by_category.values()) for edit in turn if edit][:limit])
            edits = [edit for edit in edits if edit in chosen]
        if not edits:
            raise InputError(f"no edit of {self.name} matches the selection {selection}")
        return replace(self, edits=tuple(edits), selection=selection)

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
