"""Reading and validating an edit list: {class: {image id: {edit type: {"from": [...], "to": [...]}}}}."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from editval.benchmarks.files import Files
from editval.model.edits import Edit
from editval.support.errors import InputError
from editval.support.names import did_you_mean, file_name, fold, fold_id, resolve
from editval.support.textfiles import parse_json
from editval.vocabulary.edit_types import EDIT_TYPES
from editval.vocabulary.prompts import worded

MAX_NAME = 200


class _Pairs(list[tuple[str, Any]]):
    """A JSON object with its repeated keys still in it."""


def read_edit_list(source: Path | Files) -> list[Edit]:
    """The edits in the file's order. An error names the place, as in `dog > 1234 > size > to`."""
    files = source if isinstance(source, Files) else Files(str(source))
    if files.columns:
        raise InputError(f"{files.edits} is a nested edit list and not a table, so it takes no --columns")
    edits: list[Edit] = []
    spellings: dict[str, str] = {}
    classes = parse_json(files.text, files.edits, _Pairs)
    for class_name, photos, in_class in _members(classes, files.edits, "class", fold):
        for image_id, types, in_photo in _members(photos, in_class, "image id", fold_id):
            if file_name(image_id) != image_id:
                raise InputError(f"{in_photo}: an image id must be usable as a file name")
            if spellings.setdefault(fold_id(image_id), image_id) != image_id:
                raise InputError(f"{in_photo}: the same photo is called {spellings[fold_id(image_id)]!r} elsewhere")
            for name, entry, in_type in _members(types, in_photo, "edit type", fold):
                edit_type = resolve(name, EDIT_TYPES, "edit type", in_photo)
                state, targets = _entry(entry, in_type)
                edits += [worded(Edit(class_name, edit_type, image_id, to, state)) for to in targets]
    if not edits:
        raise InputError(f"{files.edits} holds no edits")
    return edits


def _members(value: Any, place: str, what: str, key: Callable[[str], str]) -> Iterator[tuple[str, Any, str]]:
    if not isinstance(value, _Pairs):
        raise InputError(f"{place}: expected an object with a key for each {what}, found {_kind(value)}")
    _check_names([name for name, _ in value], place, what, key)
    for name, member in value:
        yield name.strip(), member, f"{place} > {name}"


def _check_names(names: list[str], place: str, what: str, key: Callable[[str], str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if len(name.encode(errors="replace")) > MAX_NAME:
            raise InputError(f"{place}: the {what} {name[:30]!r}… is over the limit of {MAX_NAME} bytes")
        if not key(name):
            raise InputError(f"{place}: the {what} {name!r} is empty: it has no letter or digit")
        if any(c < " " or "\ud800" <= c <= "\udfff" for c in name.strip()):
            raise InputError(f"{place}: the {what} {name!r} has a control character in it")
        if key(name) in seen:
            also = "" if seen[key(name)] == name else f" (also as {seen[key(name)]!r})"
            raise InputError(f"{place}: duplicate {what} {name!r}{also}; merge the two or remove one")
        seen[key(name)] = name


def _entry(entry: Any, place: str) -> tuple[str, list[str]]:
    fields: dict[str, list[str]] = {}
    for name, value, in_field in _members(entry, place, 'field ("from", "to")', fold):
        if fold(name) not in ("from", "to"):
            raise InputError(f"{place}: unknown field {name!r}; {did_you_mean(name, ['from', 'to'])}")
        fields[fold(name)] = [] if value is None else _texts(value, in_field)
    if not fields.get("to"):
        raise InputError(f'{place}: "to" must list at least one target')
    _check_names(fields["to"], f"{place} > to", "target", fold)
    return " or ".join(state.strip() for state in fields.get("from", []) if state.strip()), fields["to"]


def _texts(value: Any, place: str) -> list[str]:
    if type(value) is not list:
        example = f', as in ["{value}"]' if isinstance(value, str) else ""
        raise InputError(f"{place}: expected a list of texts{example}, found {_kind(value)}")
    for number, item in enumerate(value, start=1):
        if not isinstance(item, str):
            raise InputError(f"{place}, item {number}: expected text, found {_kind(item)}")
    return value


def _kind(value: Any) -> str:
    kinds = {_Pairs: "an object", list: "a list", str: "text", bool: "true or false", type(None): "null"}
    return kinds.get(type(value), "a number")
