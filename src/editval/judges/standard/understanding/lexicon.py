"""The word lists of words.toml, as sets and as patterns."""

import re
import tomllib
from functools import cache
from importlib import resources

from editval.support.fingerprint import digest_json


@cache
def _lists() -> dict[str, str]:
    return tomllib.loads(resources.files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))


@cache
def wording() -> str:
    """Changes with the word lists, and with the fitted weights."""
    return digest_json(_lists())[:16]


@cache
def words(*names: str) -> frozenset[str]:
    """The entries of the named lists."""
    return frozenset(" ".join(entry.split()) for name in names for entry in _lists()[name].split(","))


@cache
def _any_of(*names: str) -> str:
    """A pattern for any entry of the named lists as whole words, the longest first."""
    entries = sorted(words(*names), key=lambda entry: (-len(entry), entry))
    return rf"(?:\b(?:{'|'.join(map(re.escape, entries))})(?![\w']))"


@cache
def pattern(text: str) -> re.Pattern[str]:
    """A regular expression in which `<color|shade>` stands for any entry of those lists."""
    return re.compile(re.sub(r"(?<!\?P)<([a-z_|]+)>", lambda names: _any_of(*names[1].split("|")), text))


def first_word(text: str) -> str:
    return text.partition(" ")[0].rstrip(",:")


def joined(*parts: str | None) -> str:
    return " ".join(filter(None, parts))


def whole(expression: str, text: str) -> re.Match[str] | None:
    return pattern(expression).fullmatch(text)


def starts(expression: str, text: str) -> re.Match[str] | None:
    return pattern(expression).match(text)


def within(expression: str, text: str) -> re.Match[str] | None:
    return pattern(expression).search(text)


def without(expression: str, text: str) -> str:
    return " ".join(pattern(expression).sub(" ", text).split()).replace(" ,", ",").strip(" ,")


@cache
def results_of_verbs() -> dict[str, str]:
    """The state that a verb leaves its object in: "frozen" for "freeze"."""
    entries = (entry.rpartition(" ") for entry in words("leaving"))
    return {verb or last: last if verb else participle(last) for verb, _, last in entries}


def participle(verb: str) -> str:
    doubled = re.sub(r"^([^aeiou]*[aeiou])([^aeiouwxy])$", r"\1\2\2", verb)
    return re.sub(r"(?<=[^aeiou])y$", "i", doubled).removesuffix("e") + "ed"


@cache
def opposites() -> dict[str, str]:
    pairs = [entry.split() for entry in words("opposites")]
    return {one: other for pair in pairs for one, other in (pair, pair[::-1])}


@cache
def states_of_marks() -> dict[str, tuple[str, str]]:
    """The states with and without a mark: ("rusty", "clean") for "rust"."""
    return {mark: (there, gone) for mark, there, gone in map(str.split, words("marks"))}


def base_of(word: str, *lists: str) -> str | None:
    """The verb of those lists that `word` is a form of: "sit" for "sits" and "sitting"."""
    stem = re.sub(r"(?:ing|es|s)$", "", word)
    undoubled, in_ie = re.sub(r"(.)\1$", r"\1", stem), re.sub("y$", "ie", stem)
    forms = (word,) if stem == word else (word, f"{stem}e", stem, undoubled, in_ie)
    return next((form for form in (*forms, re.sub("ies$", "y", word)) if form in words(*lists)), None)
