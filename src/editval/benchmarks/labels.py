"""Labels: whether each output really shows its edit, from a CSV file."""

import re
from pathlib import Path
from typing import NamedTuple

from editval.support.csvfile import Row, read_table
from editval.support.errors import InputError
from editval.support.names import resolve
from editval.vocabulary.edit_types import EDIT_TYPES

_NESTED_KEY = ("edit_type", "image_id", "to")
_YES = {"1", "true", "yes", "y", "t", "wahr", "vrai", "verdadero"}
_NO = {"0", "false", "no", "n", "f", "falsch", "faux", "falso"}


class Label(NamedTuple):
    """The edit is named by its `id`, or by its type, image id and target. A field is "" where the file does not say."""

    line: int
    method: str
    id: str
    edit_type: str
    image_id: str
    to: str
    class_name: str
    variant: str
    #: None for a row that has not been labelled yet.
    applied: bool | None


def read_labels(path: Path, encoding: str | None = None) -> list[Label]:
    optional = ("id", *_NESTED_KEY, "class", "variant")
    rows = read_table(path, ("method", "applied"), optional, aliases={"class_name": "class"}, encoding=encoding)
    if not rows:
        raise InputError(f"{path} holds no labels")
    if "id" not in rows[0] and (absent := [name for name in _NESTED_KEY if name not in rows[0]]):
        raise InputError(f"{path} has no column called id, nor {', '.join(absent)}; one or the other names the edit")
    return [_label(row, f"{path}, line {row.line}") for row in rows]


def _label(row: Row, place: str) -> Label:
    naming = ("id",) if row.get("id") or not row.keys() >= set(_NESTED_KEY) else _NESTED_KEY
    if empty := [name for name in ("method", *naming) if not row[name]]:
        raise InputError(f"{place}: no {empty[0]} is given")
    answer = whole_number(row["applied"].casefold())
    if answer and answer not in _YES | _NO:
        raise InputError(f"{place}: applied is {row['applied']!r}; write 1 or 0, true or false, yes or no")
    edit_id, edit_type, image_id, to, class_name, variant = (
        row.get(name, "") for name in ("id", *_NESTED_KEY, "class", "variant")
    )
    if naming == _NESTED_KEY:
        resolve(edit_type, EDIT_TYPES, "edit type", place)
    names = (row["method"], edit_id, edit_type, whole_number(image_id), to, class_name, variant)
    return Label(row.line, *names, answer in _YES if answer else None)


def whole_number(cell: str) -> str:
    """A whole number without the decimals or digit groups that a spreadsheet gave it. Other text stays."""
    if re.fullmatch(r"\d{1,3}([,.' \u00a0\u202f]\d{3})+", cell):
        return re.sub(r"\D", "", cell)
    return re.sub(r"^(\d+)(?:[.,]0{1,2})?(?:[eE]\+0+)?$", r"\1", cell)
