"""The word lists of words.toml, as sets and as patterns."""

import re
import tomllib
from functools import cache
from importlib import resources


@cache
def word_lists() -> dict[str, str]:
    return tomllib.loads(resources.files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))


@cache
def words(*names: str) -> frozenset[str]:
    """The entries of the named lists."""
    return frozenset(" ".join(entry.split()) for name in names for entry in word_lists()[name].split(","))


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
def pairs(name: str) -> dict[str, str]:
    """A list whose entries each end in a word for what precedes it. An entry of one word is a regular verb."""
    entries = (entry.rpartition(" ") for entry in words(name))
    return {key or last: last if key else participle(last) for key, _, last in entries}


def participle(verb: str) -> str:
    if verb in pairs("posed"):
        return pairs("posed")[verb]
    doubled = re.sub(r"^([^aeiou]*[aeiou])([^aeiouwxy])$", r"\1\2\2", verb)
    return re.sub(r"(?<=[^aeiou])y$", "i", doubled).removesuffix("e") + "ed"


def base_of(word: str, *lists: str) -> str | None:
    """The verb of those lists that `word` is a form of: "sit" for "sits" and "sitting"."""
    stem = re.sub(r"(?:ing|es|s)$", "", word)
    undoubled, in_ie = re.sub(r"(.)\1$", r"\1", stem), re.sub("y$", "ie", stem)
    forms = (word,) if stem == word else (word, f"{stem}e", stem, undoubled, in_ie)
    return next((form for form in (*forms, re.sub("ies$", "y", word)) if form in words(*lists)), None)


def is_deed(text: str) -> bool:
    """Whether it starts with a verb of what a subject does."""
    is_noun = text in words("noun_in_ing") or whole(r"light <color>|fall|snow\b.*", text)
    return bool(base_of(first_word(text), "verb", "noun_or_verb") and not is_noun)
