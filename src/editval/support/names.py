"""Comparing names as people mean them, and making file names of them."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

from editval.support.errors import InputError

_NOT_ALPHANUMERIC = re.compile(r"[^a-z0-9]+")
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)$", re.IGNORECASE)


def fold(name: str) -> str:
    """A name without case, spaces or punctuation, so that `Wine_Glass` equals `wine glass`."""
    if name.isascii():
        return _NOT_ALPHANUMERIC.sub("", name.lower())
    text = unicodedata.normalize("NFKC", name).casefold()
    return "".join(c for c in text if c.isalnum() or (not c.isascii() and unicodedata.category(c)[0] in "MS"))


def fold_id(image_id: str) -> str:
    """`fold` for image ids: zero padding does not count, and `1_23` stays apart from `12_3`."""
    runs = re.findall(r"\d+|\D+", unicodedata.normalize("NFKC", image_id))
    return "-".join(filter(None, ((run.lstrip("0") or "0") if run.isdigit() else fold(run) for run in runs)))


def nearest(name: str, valid: Iterable[str], cutoff: float = 0.5) -> str | None:
    folded = {fold(option): option for option in valid}
    close = difflib.get_close_matches(fold(name)[:200], folded, n=1, cutoff=cutoff)
    return folded[close[0]] if close else None


def did_you_mean(name: str, valid: Iterable[str]) -> str:
    """The end of an error message: the nearest valid name, else the first few."""
    options = list(valid)
    if close := nearest(name, options):
        return f"did you mean {close!r}?"
    return f"expected one of {first_few(options, 20)}"


def first_few(names: Sequence[str], most: int = 8) -> str:
    return ", ".join([*names[:most], *["…"] * (len(names) > most)])


def resolve(name: str, valid: Iterable[str], what: str, place: str = "") -> str:
    """The valid name that `name` spells, up to case and punctuation. An error starts with `place`."""
    options = list(valid)
    if name in options:
        return name
    for option in options:
        if fold(option) == fold(name):
            return option
    raise InputError(f"{place}{': ' * bool(place)}unknown {what} {name!r}; {did_you_mean(name, options)}")


def file_name(text: str) -> str:
    """`text` as one path component that is legal everywhere and folds to the same name."""
    name = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", text).strip(". ")
    return f"{name}_" if _WINDOWS_DEVICES.match(name) else name


def windows_advice(path: str) -> str:
    """The end of a message about a file that was not found, if its path has a drive's letter."""
    return ". A path on a Windows drive must be made relative to that folder" * bool(re.match(r"\w:/", path))


def counted(number: int, noun: str) -> str:
    """ "1 edit", "2 edits", "3 categories"."""
    return f"{number} {noun if number == 1 else plural(noun)}"


def plural(noun: str) -> str:
    return re.sub(r"(?<=[^aeiou])y$", "ie", noun) + "s"
