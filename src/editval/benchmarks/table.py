"""A benchmark from a table: a photo and an instruction in each row."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.table_cells import picture_cell, text_cell
from editval.benchmarks.table_layout import Name, TableLayout, output_name, same_file
from editval.benchmarks.table_rows import TableRow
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
_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z\d]{1,3}$")


class _Entry(NamedTuple):
    """A row's edit, before what depends on the other rows is settled."""

    row: TableRow
    edit: Edit
    given_id: str
    photo: str
    photo_name: str
    output: str
    reference: str
    mask: str


def table_benchmark(name: str, rows: Iterable[TableRow], images: Path | None) -> Benchmark:
    """Its categories are in the order of their first rows, and it publishes no average of its own."""
    entries = [_entry(row) for row in rows]
    if not entries:
        raise InputError(f"{name} holds no edits")
    _warn_of_partial_meanings(entries)
    image_ids = _image_ids(entries)
    blank = BLANK_CATEGORY if any(entry.edit.category for entry in entries) else ONLY_CATEGORY
    spellings: dict[str, str] = {}
    edits = []
    for entry, edit_id in zip(entries, _ids(entries, image_ids), strict=True):
        category = entry.edit.category or blank
        category = spellings.setdefault(category.casefold(), category)
        edits.append(replace(entry.edit, id=edit_id, category=category, image_id=image_ids[entry.photo]))
    both = list(zip(edits, entries, strict=True))
    return Benchmark(
        name,
        tuple(edits),
        tuple(edits),
        images,
        grouping=Grouping(categories={category: category for category in spellings.values()}),
        layout=TableLayout(_output_names(both)),
        photo_files={edit.image_id: entry.photo for edit, entry in both},
        references={edit.id: entry.reference for edit, entry in both if entry.reference},
        masks={edit.id: entry.mask for edit, entry in both if entry.mask},
    )


def _entry(row: TableRow) -> _Entry:
    photo, photo_name = picture_cell(row, "image")
    instruction = text_cell(row, "instruction")
    for column, value in (("image", photo), ("instruction", instruction)):
        if not value:
            raise row.error(column, "the cell is empty")
    class_name, edit_type, to, from_state = _meaning(row)
    edit = Edit(
        class_name,
        edit_type,
        to=to,
        from_state=from_state,
        instruction=instruction,
        category=text_cell(row, "category", MAX_NAME),
        source_caption=text_cell(row, "source_caption"),
        target_caption=text_cell(row, "target_caption"),
    )
    reference, mask = (picture_cell(row, column)[0] for column in ("reference", "mask"))
    return _Entry(
        row, edit, text_cell(row, "id", MAX_NAME), photo, photo_name, text_cell(row, "output"), reference, mask
    )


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


def _image_ids(entries: list[_Entry]) -> dict[str, str]:
    """Each photo's name without its folders and suffix, or with them where two photos would share it."""
    names = {entry.photo: entry.photo_name for entry in entries}
    stems = {photo: _SUFFIX.sub("", PurePosixPath(name).name) for photo, name in names.items()}
    by_stem, by_name = Counter(stem.casefold() for stem in stems.values()), Counter(names.values())

    def image_id(photo: str) -> str:
        if by_stem[stems[photo].casefold()] == 1:
            return stems[photo]
        if by_name[names[photo]] == 1 and not Path(names[photo]).is_absolute():
            return re.sub(r"[/.]+", "_", names[photo]).strip("_")
        return (
            f"{stems[photo]}-{digest_json(Path(photo).parts[-3:] if photo == names[photo] else Path(photo).name)[:6]}"
        )

    return {photo: image_id(photo) for photo in names}


def _ids(entries: list[_Entry], image_ids: dict[str, str]) -> list[str]:
    """Rows without an id that share a photo are told apart by their instructions, so their order does not matter."""
    uses = Counter(entry.photo for entry in entries)
    return [
        entry.given_id
        or image_ids[entry.photo] + (f"-{digest_json(entry.edit.instruction)[:6]}" if uses[entry.photo] > 1 else "")
        for entry in entries
    ]


def _output_names(edits: list[tuple[Edit, _Entry]]) -> dict[Edit, Name]:
    names: dict[Edit, Name] = {}
    by_id: dict[str, TableRow] = {}
    by_file: dict[Name, TableRow] = {}
    for edit, entry in edits:
        row, column, text = (entry.row, "output", entry.output) if entry.output else (entry.row, "id", edit.id)
        if (first := by_id.setdefault(edit.id, row)) is not row:
            repeated = f"the id {edit.id!r}" if entry.given_id else "the photo and instruction"
            raise row.error("id", f"{first.place} has {repeated} too; give each row an id of its own")
        name = names[edit] = output_name(text)
        if not all(name) or any(len(part.encode()) > MAX_NAME for part in name):
            raise row.error(column, f"{text[:60]!r} cannot name a file inside a method's folder")
        if (first := by_file.setdefault(same_file(name), row)) is not row:
            raise row.error(column, f"{text!r} names the same output file as {first.place}")
    return names
