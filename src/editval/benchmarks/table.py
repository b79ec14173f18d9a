"""A benchmark from a table: a photo and an instruction in each row."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path, PurePosixPath

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.table_layout import Name, TableLayout, output_name, same_file
from editval.benchmarks.table_rows import MAX_INPUTS, MAX_TEXT, MORE_IMAGES, Picture, TableRow, as_text, embedded_folder
from editval.imaging.formats import without_image_suffix
from editval.model.edits import Edit
from editval.model.records import Grouping
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.fingerprint import digest_json
from editval.support.names import counted, did_you_mean, fold
from editval.vocabulary.edit_types import EDIT_TYPES

MAX_NAME = 200
MAX_TURNS = 100
#: The one category of a table that gives none, and that of a blank cell in a table that gives some.
ONLY_CATEGORY = "all"
BLANK_CATEGORY = "uncategorised"


@dataclass
class _Entry:
    """A row's edit, before what depends on the other rows is settled. Its pictures' ids are still their paths."""

    row: TableRow
    edit: Edit
    id: str
    output: str
    pictures: dict[str, Picture]


def table_benchmark(name: str, rows: Iterable[TableRow], images: Path | None) -> Benchmark:
    """Its categories are in the order of their first rows, and it publishes no average of its own."""
    entries = [_entry(row) for row in rows]
    if not entries:
        raise InputError(f"{name} holds no edits")
    if untyped := [entry.row for entry in entries if entry.row.text("edit_type") and not entry.edit.edit_type]:
        log.warning(
            f"{untyped[0].place}: an edit type without a class is not used ({counted(len(untyped), 'row')}). "
            "To group the results by that column, add --columns category=edit_type"
        )
    _keep_unrelated_previous(entries)
    names: dict[str, str] = {}
    # Sources are named first and inputs next, so that a further column changes no id and a mask no digest.
    _name_pictures((e.pictures[e.edit.image_id] for e in entries if not e.edit.previous), names)
    _name_pictures((e.pictures[path] for e in entries for path in e.edit.more_images), names)
    _name_pictures((e.pictures[path] for e in entries for path in e.edit.pictures if path != e.edit.image_id), names)
    ids = {"": ""} | {path: _picture_id(name) for path, name in names.items()}
    blank = BLANK_CATEGORY if any(entry.edit.category for entry in entries) else ONLY_CATEGORY
    spellings: dict[str, str] = {}
    edits: dict[str, Edit] = {}
    entries = _in_turn(_by_id(entries, names))
    for entry in entries:
        edit, category = entry.edit, entry.edit.category or blank
        edits[entry.id] = replace(
            edit,
            id=entry.id,
            category=spellings.setdefault(category.casefold(), category),
            image_id=edits[edit.previous].image_id if edit.previous else ids[edit.image_id],
            more_images=tuple(ids[path] for path in edit.more_images),
            mask=ids[edit.mask],
            reference=ids[edit.reference],
            original=ids[edit.original],
        )
    if unused := [e for e in entries if e.edit.image_id and ids.get(e.edit.image_id) != edits[e.id].image_id]:
        log.warning(
            f"{unused[0].row.at('image')} is not used ({counted(len(unused), 'row')}): "
            "a row with `previous` edits that turn's output"
        )
    plain = {unicodedata.normalize("NFKC", key).rstrip(" .,;"): spelt for key, spelt in spellings.items()}
    if slips := sorted(set(spellings.values()) - set(plain.values())):
        log.warning(f"{name}: the category {slips[0]!r} is kept apart from one that is spelt almost the same")
    return Benchmark(
        name,
        tuple(edits.values()),
        tuple(edits.values()),
        embedded_folder() if {Path(path).parent for path in names} == {embedded_folder()} else images,
        grouping=Grouping(categories={category: category for category in spellings.values()}),
        layout=TableLayout(dict(zip(edits.values(), _output_names(entries), strict=True))),
        photo_files={ids[path]: path for path in names},
        places={ids[path]: p.place for e in reversed(entries) for path, p in e.pictures.items() if path in ids},
    )


def _entry(row: TableRow) -> _Entry:
    first, previous = row.pictures("image"), " ".join(as_text(row.cells.get("previous")).split())
    if not (first or previous):
        raise row.error("image", "the cell is empty")
    more = first[1:] + [picture for column in MORE_IMAGES if column in row.cells for picture in row.pictures(column)]
    if len(more) >= MAX_INPUTS:
        raise row.error("image", f"over the limit of {MAX_INPUTS} input pictures")
    others = {column: row.pictures(column) for column in ("mask", "reference", "original")}
    for column, found in others.items():
        if len(found) > 1:
            raise row.error(column, f"expected one picture, found {len(found)}")
    image, mask, reference, original = (found[0].path if found else "" for found in (first, *others.values()))
    class_name, edit_type, to, from_state = _meaning(row)
    edit = Edit(
        class_name,
        edit_type,
        image,
        to,
        from_state,
        instruction=row.filled("instruction"),
        category=row.text("category", MAX_NAME),
        more_images=tuple(picture.path for picture in more),
        mask=mask,
        reference=reference,
        original=original,
        previous=previous,
        source_caption=row.text("source_caption"),
        target_caption=row.text("target_caption"),
        tags=row.tags,
        columns=row.others,
    )
    photo = [picture._replace(name=row.photo_name or picture.name) for picture in first[:1]]
    pictures = {picture.path: picture for picture in chain(*others.values(), more, photo)}
    without_pictures = row._replace(cells={"edit_type": row.text("edit_type")})  # a data set may not fit in memory
    return _Entry(without_pictures, edit, row.text("id", MAX_NAME), row.text("output"), pictures)


def _keep_unrelated_previous(entries: Sequence[_Entry]) -> None:
    """A column `previous` is an ordinary one if each row has a photo, and several cells are filled but name no row."""
    filled = [entry for entry in entries if entry.edit.previous]
    if len(filled) < 2 or "previous" in filled[0].row.columns or not all(entry.edit.image_id for entry in entries):
        return
    ids = {fold(entry.id or PurePosixPath(entry.edit.image_id).stem) for entry in entries}
    cells = {entry.edit.previous for entry in filled}
    if ids.isdisjoint(map(fold, cells | {re.sub(r"\.0$|-[\da-f]{6}$", "", cell) for cell in cells})):
        log.warning(f"{filled[0].row.at('previous')}: no cell there is a row's id, so the rows are not chained")
        for entry in entries:
            columns = {**entry.edit.columns, "previous": entry.edit.previous[:MAX_TEXT]}
            entry.edit = replace(entry.edit, previous="", columns=columns)


def _meaning(row: TableRow) -> tuple[str, str, str, str]:
    """Class, type, target and starting state. A class without a type is kept, for --classes."""
    class_name, edit_type, to, state = (row.text(column, MAX_NAME) for column in ("class", "edit_type", "to", "from"))
    if not (class_name and edit_type):
        return class_name, "", "", ""
    try:
        edit_type = row.one_of("edit_type", EDIT_TYPES, "edit type")
    except InputError as error:
        raise InputError(f"{error} For kinds of your own, use --columns category=edit_type") from error
    to = to or (class_name if edit_type == "object_removal" else "")
    if not to.strip(" ._,;"):
        raise row.error("to", f"a row with a class and the edit type {edit_type} needs a target")
    return class_name, edit_type, to, state


def _name_pictures(pictures: Iterable[Picture], names: dict[str, str]) -> None:
    """Add to `names`, by path: the file's stem, with its folders where two pictures share that, else with a digest."""
    given = {picture.path: picture.name for picture in sorted(pictures, reverse=True) if picture.path not in names}
    in_folders = {path: without_image_suffix(unicodedata.normalize("NFC", name)) for path, name in given.items()}
    stems = {path: PurePosixPath(name).name for path, name in in_folders.items()}
    by_stem, by_folders = (Counter(map(str.casefold, (new | names).values())) for new in (stems, in_folders))
    for path, stem in stems.items():
        if by_stem[stem.casefold()] == 1:
            names[path] = stem
        elif by_folders[in_folders[path].casefold()] == 1 and not re.match(r"/|\.\./|\w:", in_folders[path]):
            names[path] = in_folders[path]
        else:
            is_embedded = Path(path).parent == embedded_folder()
            names[path] = f"{stem}-{digest_json(Path(path).name if is_embedded else path)[:8]}"


def _picture_id(name: str) -> str:
    """One path component, which no other picture's name gives."""
    return f"{name.replace('/', '_')}-{digest_json(name)[:4]}" if "/" in name else name


def _by_id(entries: Sequence[_Entry], names: dict[str, str]) -> dict[str, _Entry]:
    """A row without an id is named after its source, and after what tells it from other rows, whatever their order."""
    sharing = Counter(entry.edit.previous or entry.edit.image_id for entry in entries)
    alike = Counter((entry.edit.previous or entry.edit.image_id, entry.edit.instruction) for entry in entries)
    by_id: dict[str, _Entry] = {}
    for entry in entries:
        edit, repeated = entry.edit, f"the id {entry.id!r}" if entry.id else "the photo and instruction"
        if not entry.id:
            source = edit.previous or edit.image_id
            more = [names[path] for path in edit.more_images if alike[source, edit.instruction] > 1]
            ending = f"-{digest_json(' '.join([edit.instruction, *more]))[:6]}"
            entry.id = (edit.previous or names[source]) + (ending if edit.previous or sharing[source] > 1 else "")
        if (first := by_id.setdefault(entry.id, entry)) is not entry:
            raise entry.row.error("id", f"{first.row.place} has {repeated} too; give each row an id of its own")
    return by_id


def _in_turn(by_id: dict[str, _Entry]) -> list[_Entry]:
    """In the table's order, except that a turn comes after the one before it."""
    for entry in by_id.values():
        if entry.edit.previous not in by_id and entry.edit.previous.removesuffix(".0") in by_id:  # as pandas saves 1
            entry.edit = replace(entry.edit, previous=entry.edit.previous.removesuffix(".0"))
    ordered: dict[str, _Entry] = {}
    for entry in by_id.values():
        turns = [entry.id]
        while previous := (last := by_id[turns[-1]]).edit.previous:
            if previous not in by_id:
                problem = f"no row has the id {previous[:MAX_NAME]!r}; {did_you_mean(previous, by_id)}"
                raise last.row.error("previous", problem)
            if previous in turns:
                circle = " after ".join([*turns[turns.index(previous) :], previous])
                raise last.row.error("previous", f"the turns go round in a circle: {circle}")
            if len(turns) == MAX_TURNS:
                raise entry.row.error("previous", f"the chain is over the limit of {MAX_TURNS} turns")
            turns.append(previous)
        ordered |= {name: by_id[name] for name in reversed(turns)}
    return list(ordered.values())


def _output_names(entries: Iterable[_Entry]) -> Iterable[Name]:
    by_file: dict[Name, TableRow] = {}
    for entry in entries:
        column, text = ("output", entry.output) if entry.output else ("id", entry.id)
        name = output_name(text)
        if not all(name) or any(len(part.encode()) > MAX_NAME for part in name):
            raise entry.row.error(column, f"{text[:60]!r} cannot name a file inside a method's folder")
        if (first := by_file.setdefault(same_file(name), entry.row)) is not entry.row:
            raise entry.row.error(column, f"{text!r} names the same output file as {first.place}")
        yield name
