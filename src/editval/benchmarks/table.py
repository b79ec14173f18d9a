"""A benchmark from a table: a photo and an instruction in each row."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.table_cells import Picture, embedded_folder, filled_cell, picture_cell, text_cell
from editval.benchmarks.table_layout import Name, TableLayout, output_name, same_file
from editval.benchmarks.table_rows import TableRow
from editval.imaging.formats import without_image_suffix
from editval.model.edits import Edit
from editval.model.records import Grouping
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.fingerprint import digest_json
from editval.support.names import counted, resolve
from editval.vocabulary.edit_types import EDIT_TYPES

MAX_NAME = 200
#: The one category of a table that gives none, and that of a blank cell in a table that gives some.
ONLY_CATEGORY = "all"
BLANK_CATEGORY = "uncategorised"


class _Entry(NamedTuple):
    """A row's edit, before what depends on the other rows is settled."""

    row: TableRow
    edit: Edit
    given_id: str
    photo: Picture
    reference: str
    mask: str


def table_benchmark(name: str, rows: Iterable[TableRow], images: Path | None) -> Benchmark:
    """Its categories are in the order of their first rows, and it publishes no average of its own."""
    entries = [_entry(row) for row in rows]
    if not entries:
        raise InputError(f"{name} holds no edits")
    _warn_of_partial_meanings(entries)
    photo_names = _photo_names(entry.photo for entry in entries)
    uses = Counter(entry.photo.path for entry in entries)
    blank = BLANK_CATEGORY if any(entry.edit.category for entry in entries) else ONLY_CATEGORY
    spellings: dict[str, str] = {}
    named: list[tuple[Edit, _Entry]] = []
    for entry in entries:
        photo = photo_names[entry.photo.path]
        # Rows that share a photo are told apart by their instructions, so that their order does not matter.
        default_id = photo if uses[entry.photo.path] == 1 else f"{photo}-{digest_json(entry.edit.instruction)[:6]}"
        category = entry.edit.category or blank
        category = spellings.setdefault(category.casefold(), category)
        edit = replace(entry.edit, id=entry.given_id or default_id, category=category, image_id=_image_id(photo))
        named.append((edit, entry))
    edits = tuple(edit for edit, _ in named)
    pictures = {path for entry in entries for path in (entry.photo.path, entry.reference, entry.mask) if path}
    return Benchmark(
        name,
        edits,
        edits,
        embedded_folder() if {Path(path).parent for path in pictures} == {embedded_folder()} else images,
        grouping=Grouping(categories={category: category for category in spellings.values()}),
        layout=TableLayout(_output_names(named)),
        photo_files={edit.image_id: entry.photo.path for edit, entry in named},
        references={edit.id: entry.reference for edit, entry in named if entry.reference},
        masks={edit.id: entry.mask for edit, entry in named if entry.mask},
    )


def _entry(row: TableRow) -> _Entry:
    photo = picture_cell(row, "image")
    if not photo.path:
        raise row.error("image", "the cell is empty")
    class_name, edit_type, to, from_state = _meaning(row)
    edit = Edit(
        class_name,
        edit_type,
        to=to,
        from_state=from_state,
        instruction=filled_cell(row, "instruction"),
        category=text_cell(row, "category", MAX_NAME),
        source_caption=text_cell(row, "source_caption"),
        target_caption=text_cell(row, "target_caption"),
        tags=row.tags,
    )
    reference, mask = (picture_cell(row, column).path for column in ("reference", "mask"))
    photo = Picture(photo.path, row.photo_name or photo.name)
    return _Entry(row, edit, text_cell(row, "id", MAX_NAME), photo, reference, mask)


def _meaning(row: TableRow) -> tuple[str, str, str, str]:
    """Class, type, target and starting state. A class without a type is kept, for --classes."""
    class_name, edit_type, to, state = (text_cell(row, c, MAX_NAME) for c in ("class", "edit_type", "to", "from"))
    if not (class_name and edit_type):
        return class_name, "", "", ""
    try:
        edit_type = resolve(edit_type, EDIT_TYPES, "edit type")
    except InputError as error:
        raise row.error("edit_type", f"{error} For kinds of your own, use --columns category=edit_type") from error
    to = to or (class_name if edit_type == "object_removal" else "")
    if not to.strip(" ._,;"):
        raise row.error("to", f"a row with a class and the edit type {edit_type} needs a target")
    return class_name, edit_type, to, state


def _warn_of_partial_meanings(entries: list[_Entry]) -> None:
    if partial := [e.row for e in entries if text_cell(e.row, "edit_type") and not text_cell(e.row, "class")]:
        log.warning(
            f"{partial[0].place}: an edit type without a class is not used ({counted(len(partial), 'row')}). "
            "To group the results by that column, add --columns category=edit_type"
        )


def _photo_names(photos: Iterable[Picture]) -> dict[str, str]:
    """By path: the file's name without its suffix, with its folders where two photos share that, else with a digest."""
    given = dict(sorted(photos, reverse=True))
    in_folders = {path: without_image_suffix(unicodedata.normalize("NFC", name)) for path, name in given.items()}
    stems = {path: PurePosixPath(name).name for path, name in in_folders.items()}
    by_stem, by_folders = (Counter(map(str.casefold, names.values())) for names in (stems, in_folders))

    def name(path: str) -> str:
        if by_stem[stems[path].casefold()] == 1:
            return stems[path]
        is_outside = re.match(r"/|\.\./|\w:", in_folders[path])
        if by_folders[in_folders[path].casefold()] == 1 and not is_outside:
            return in_folders[path]
        is_embedded = Path(path).parent == embedded_folder()
        return f"{stems[path]}-{digest_json(Path(path).name if is_embedded else path)[:8]}"

    return {path: name(path) for path in given}


def _image_id(photo_name: str) -> str:
    """One path component, which no other photo's name gives."""
    return f"{photo_name.replace('/', '_')}-{digest_json(photo_name)[:4]}" if "/" in photo_name else photo_name


def _output_names(edits: list[tuple[Edit, _Entry]]) -> dict[Edit, Name]:
    names: dict[Edit, Name] = {}
    by_id: dict[str, TableRow] = {}
    by_file: dict[Name, TableRow] = {}
    for edit, entry in edits:
        row, output = entry.row, text_cell(entry.row, "output")
        column, text = ("output", output) if output else ("id", edit.id)
        if (first := by_id.setdefault(edit.id, row)) is not row:
            repeated = f"the id {edit.id!r}" if entry.given_id else "the photo and instruction"
            raise row.error("id", f"{first.place} has {repeated} too; give each row an id of its own")
        name = names[edit] = output_name(text)
        if not all(name) or any(len(part.encode()) > MAX_NAME for part in name):
            raise row.error(column, f"{text[:60]!r} cannot name a file inside a method's folder")
        if (first := by_file.setdefault(same_file(name), row)) is not row:
            raise row.error(column, f"{text!r} names the same output file as {first.place}")
    return names
