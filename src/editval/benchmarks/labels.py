"""Labels: whether each output really shows its edit, from a CSV file."""

import re
from pathlib import Path
from typing import NamedTuple

from editval.support.csvfile import read_table
from editval.support.errors import InputError
from editval.support.names import resolve
from editval.vocabulary.edit_types import EDIT_TYPES

_COLUMNS = ("method", "edit_type", "image_id", "to", "applied")
_YES = {"1", "true", "yes", "y", "t", "wahr", "vrai", "verdadero"}
_NO = {"0", "false", "no", "n", "f", "falsch", "faux", "falso"}


class Label(NamedTuple):
    """`class_name` and `variant` are "" where the file does not say."""

    line: int
    method: str
    edit_type: str
    image_id: str
    to: str
    class_name: str
    variant: str
    applied: bool | None


def read_labels(path: Path) -> list[Label]:
    """`applied` is None for a row that has not been labelled yet."""
    labels = []
    for row in read_table(path, _COLUMNS, ("class", "variant"), aliases={"class_name": "class"}):
        place = f"{path}, line {row.line}"
        if empty := [name for name in _COLUMNS[:-1] if not row[name]]:
            raise InputError(f"{place}: no {empty[0]} is given")
        answer = _whole(row["applied"].casefold())
        if answer and answer not in _YES | _NO:
            raise InputError(f"{place}: applied is {row['applied']!r}; write 1 or 0, true or false, yes or no")
        try:
            edit_type = resolve(row["edit_type"], EDIT_TYPES, "edit type")
        except InputError as error:
            raise InputError(f"{place}: {error}") from error
        names = (row["method"], edit_type, _whole(row["image_id"]), row["to"], row.get("class", ""))
        labels.append(Label(row.line, *names, row.get("variant", ""), answer in _YES if answer else None))
    if not labels:
        raise InputError(f"{path} holds no labels")
    return labels


def _whole(cell: str) -> str:
    """A whole number without the decimals or digit groups that a spreadsheet gave it."""
    if re.fullmatch(r"\d{1,3}([,.' \u00a0\u202f]\d{3})+", cell):
        return re.sub(r"\D", "", cell)
    return re.sub(r"^(\d+)(?:[.,]0{1,2})?(?:[eE]\+0+)?$", r"\1", cell)
