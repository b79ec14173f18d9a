"""Noun phrases: the object's name, which one is meant, and where a new one goes."""

from dataclasses import dataclass
from typing import cast

from editval.judges.standard.understanding.lexicon import base_of, pattern, starts, whole, within, without, words
from editval.judges.standard.understanding.requests import Relation, Which
from editval.vocabulary.english import indefinite

#: A detector's text model does best with a few words.
_LONGEST_NAME = 5
_PRONOUNS = dict.fromkeys(("he", "him", "she", "her", "me", "i", "someone", "somebody", "everyone"), "person")
_UNNAMED = {
    "",
    "it",
    "this",
    "that",
    "they",
    "them",
    "these",
    "those",
    "one",
    "ones",
    "object",
    "thing",
    "subject",
    "there",
}
_SIDES = {
    **{side: side for side in ("left", "right", "top", "bottom", "middle", "front", "back")},
    **{"upper": "top", "lower": "bottom", "center": "middle", "centre": "middle", "central": "middle", "rear": "back"},
    **{"foreground": "front", "background": "back", "nearest": "front", "closest": "front", "distance": "back"},
}
_SIDE = rf"({'|'.join(_SIDES)})(?:-?most|[ -]hand)?"
_RELATIONS: dict[str, Relation] = {
    r"(?:to|on|at) (?:the )?left(?: side)? of|left of": "left",
    r"(?:to|on|at) (?:the )?right(?: side)? of|right of": "right",
    r"(?:on|at|to) (?:the )?top of|on top|atop|above|over": "top",
    r"under|underneath|beneath|below": "below",
    r"in (?:the )?front of|infront of": "front",
    r"behind|in (?:the )?back of": "behind",
    r"next to|near to|near|nearby|beside|besides|close to|alongside|by": "near",
    r"in|on|to|into|onto|inside of|inside|at|around|against|along|across|between|among|out of|from|outside of": "",
}
#: "In the image" and its like, which say nothing.
IN_THE_PICTURE = (
    r"(?:\b(?:shown|visible|seen|present|depicted|located) )?\b(?:in|from|to|into|within|for|on|throughout|across) "
    r"(?:the|this|my) (?:<filler> )?(?:image|picture|photo|photograph|scene|frame|shot|pic)\b(?!'| of| frame)"
)


@dataclass(frozen=True)
class Noun:
    """ "The man's left hat on the table" has the `name` "hat", the `owner` "man" and the `rest` "on the table"."""

    name: str = ""
    which: Which = ""
    owner: str = ""
    rest: str = ""
    #: Whether it is spoken of as already there ("the dog", "it") and not as new ("a dog", "dogs").
    definite: bool = True

    @property
    def head(self) -> str:
        return self.name.partition(" of ")[0].rpartition(" ")[2]

    @property
    def is_scene(self) -> bool:
        return self.name in words("scene") and self.definite and not starts("on ", self.rest)


def read_noun(text: str) -> Noun:
    text = without(r"\([^()]*\)|^(?:just|only|also) ", text)
    core, rest = split_core(text)
    if core in _PRONOUNS:
        return Noun(_PRONOUNS[core], _which_in(rest), rest=rest)
    definite = bool(
        starts(r"(?:the|this|that|these|those|his|her|its|their|my|our|it|they|them|all|both|\w+ of the)\b", core)
    )
    every = starts(r"(?:all|both|every|each|(?:the|these|those) <number>)\b", core)
    owner = "person" if starts(r"(?:his|her|my) ", core) else ""
    if part := whole(r"(.+?) of ((?:the|this|that|these|those|his|her|its|their) .+|them)", core):
        if whole(r"(?:<determiner|adjective> )*<region|group|number|scene>", part[1]):
            inner = read_noun(f"{part[2]} {rest}")
            return Noun(inner.name, "all" if every else inner.which, inner.owner, rest, definite)
        core, owner = part[1], read_noun(part[2]).name
    elif owned := whole(r"(.+)(?:'s|(?<=s)') (.+)", core):
        possessor = read_noun(owned[1])
        name = _name(owned[2])
        return Noun(name, possessor.which or _which_in(rest), possessor.name, rest, possessor.definite)
    name = _name(core)
    which: Which = "all" if every else _which_in(rest)
    side = whole(rf"(?:far )?{_SIDE}(?:[ -]{_SIDE})?(?: side)? (.+)", name) if definite else None
    if side and side[3] not in words("body", "background") and name not in ("top hat", "back pack"):
        name, which = side[3], cast(Which, _SIDES[side[2] or side[1]])
    return Noun("" if name in _UNNAMED else name, which, owner, rest, definite)


def _name(core: str) -> str:
    name = without(r"^(?:(?:<determiner|filler|number>|one(?= )|\d+(?= )|<group> of|of)(?: |$))+", core)
    name = name or ("everything" if "whole" in core else "")
    name = "everything" if name == "thing" and within("whole|entire", core) else name
    return " ".join(name.replace(",", "").split()[-_LONGEST_NAME:])


def split_core(text: str) -> tuple[str, str]:
    """The noun with what stands before it, and what follows: ("a red cat", "sitting on the bed")."""
    tokens = text.split()
    for at in range(1, len(tokens)):
        if _ends_core(tokens, at):
            return " ".join(tokens[:at]).rstrip(",:"), " ".join(tokens[at:])
    return text, ""


def _ends_core(tokens: list[str], at: int) -> bool:
    previous, word, onward = tokens[at - 1], tokens[at].rstrip(","), " ".join(tokens[at : at + 3])
    if previous.endswith((",", ":")):
        return not is_modifier(previous.rstrip(",:"))
    if previous in ("a", "an", "the", "of", "and") or previous.endswith("'s"):
        return False
    if starts(r"<preposition>(?!-)|(?:that|which|who|where|so|while|but|instead|here|there|too|again|such)\b", onward):
        return previous not in ("all", "both") or word != "that"
    if is_modifier(previous):
        return False
    if word.endswith("ing") and word not in words("noun_in_ing"):
        return True
    follows = starts(r"\S+ (?:<preposition|determiner>|of\b|\w+ly\b)", onward) or at == len(tokens) - 1
    return bool(
        follows and whole(r"\w{2,}[^e]ed|made|worn|held|hung|seen|shown|full|visible|\w{4,}[^fi]ly(?<!belly)", word)
    )


def is_modifier(word: str) -> bool:
    """Whether a noun must still follow this word."""
    lists = ("determiner", "adjective", "color", "larger", "smaller", "filler", "state", "number", "shape")
    nouns_too = ("orange", "toy", "adult", "cream", "top", "back", "peach", "rainbow", "salmon", "lime", "olive", "her")
    return (word in words(*lists) and word not in nouns_too) or bool(
        whole(r"\w{3,}[^e]ed|\w+ful|\w+ous|\w+-\w+ed", word)
    )


def _which_in(rest: str) -> Which:
    """From "on the left", but not from "on the left of the car", which is about the car."""
    place = rf"\b(?:on|at|in|to|from) (?:the )?(?:far |very )?{_SIDE}(?:[ -]{_SIDE})?\b(?: side| corner| edge| part)?+"
    found = [match for match in pattern(place + r"(?! <body>| of (?!the <scene>))").finditer(rest)]
    sides = [_SIDES[match[2] or match[1]] for match in found]
    return cast(Which, next((side for side in sides if side in ("left", "right")), sides[0] if sides else ""))


def read_place(rest: str) -> tuple[Noun, Relation]:
    """What a new object goes on or beside, from the words after its name. A side of the picture is an unnamed noun's `which`."""
    if own := within(r"\b(?:to|on|at) (its|his|her|their) (left|right)\b(?! <body>)", rest):
        return Noun("person" if own[1] in ("his", "her") else ""), cast(Relation, own[2])
    for match in pattern(rf"\b(?:{'|'.join(f'({where})' for where in _RELATIONS)}) ").finditer(rest):
        anchor = read_noun(rest[match.end() :])
        sideways = whole(rf"(?:far )?(?:{_SIDE}[ -]?)*(?:side|corner|edge|ground)?", anchor.name)
        if anchor.name and anchor.definite and not sideways and not anchor.is_scene and anchor.head != "place":
            return anchor, list(_RELATIONS.values())[(match.lastindex or 0) - 1]
    return Noun(which=_which_in(rest)), ""


def split_list(text: str) -> list[str]:
    """ "A cat and a dog on the bed" as "a cat on the bed" and "a dog on the bed". "A black and white cat" is one."""
    parts = pattern(r",? and |, (?=<determiner>)").split(text)
    if len(parts) == 1 or any(
        split_core(part)[1] and not starts("(?:an?|the) ", after) for part, after in zip(parts, parts[1:])
    ):
        return [text]
    for part, after in zip(parts, parts[1:]):
        last = part.rpartition(" ")[2]
        complete = indefinite(last) == last or starts("<determiner>", after) or len(split_core(after)[0].split()) == 1
        if not complete or is_modifier(last) or within(r"\b(?:with|wearing|holding|between)\b", part):
            return [text]
        if base_of(after.partition(" ")[0], words("verb")) and not whole(r"\w+s", after):
            return [text]
    place = split_core(parts[-1])[1]
    return [part if split_core(part)[1] else f"{part} {place}".strip() for part in parts]
