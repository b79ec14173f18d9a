"""Noun phrases: the object's name, which one is meant, and where a new one goes."""

from dataclasses import dataclass, replace
from itertools import pairwise

from editval.judges.standard.understanding.lexicon import (
    base_of,
    first_word,
    joined,
    pattern,
    starts,
    whole,
    within,
    without,
    words,
)
from editval.judges.standard.understanding.requests import Relation, Which
from editval.vocabulary.english import indefinite

#: A detector's text model does best with a few words.
_LONGEST_NAME = 6
_PEOPLE = {"he", "him", "she", "her", "me", "i", "someone", "somebody", "everyone"}
_UNNAMED = {"it", "this", "that", "they", "them", "these", "those", "one", "ones", "object", "thing", "subject"}
_KNOWN = r"(?:the|this|that|these|those|his|her|its|their|my|our)"
_SIDES: dict[str, Which] = {
    "left": "left",
    "right": "right",
    "top": "top",
    "upper": "top",
    "bottom": "bottom",
    "lower": "bottom",
    "middle": "middle",
    "center": "middle",
    "centre": "middle",
    "central": "middle",
    "front": "front",
    "foreground": "front",
    "nearest": "front",
    "closest": "front",
    "back": "back",
    "rear": "back",
    "background": "back",
    "distance": "back",
}
_SIDE = rf"({'|'.join(_SIDES)})(?:-?most|[ -]hand)?"
_RELATIONS: dict[str, Relation] = {
    r"(?:to|on|at) (?:the )?left of|to the left side of|left of": "left",
    r"(?:to|on|at) (?:the )?right of|to the right side of|right of": "right",
    r"(?:on|at|to) (?:the )?top of|on top|atop|above|over": "top",
    r"under|underneath|beneath|below": "below",
    r"[io]n (?:the )?front of|infront of": "front",
    r"behind|in (?:the )?back of": "behind",
    r"next to|near to|near|nearby|beside|besides|close to|alongside|by": "near",
    r"in|on|to|into|onto|inside of|inside|at|around|against|along|across|between|among|out of|from|outside of": "",
}
_MODIFIERS = ("determiner", "adjective", "color", "larger", "smaller", "filler", "state", "number", "shape")
_NOUNS_TOO = {"orange", "toy", "adult", "cream", "top", "back", "peach", "rainbow", "salmon", "lime", "olive", "her"}
_NOUNS_TOO |= {"cube", "sphere", "circle", "triangle", "square"}


@dataclass(frozen=True)
class Noun:
    """In "the man's left hat on the table", the `name` is "hat", the `owner` "man" and the `rest` "on the table"."""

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
        """Whether it is the picture itself, and not "the picture on the wall"."""
        return self.name in words("scene") and self.definite and not self.rest.startswith("on ")

    @property
    def full_name(self) -> str:
        return joined(self.owner if self.owner != "person" else "", self.name)

    def is_a(self, *lists: str) -> bool:
        return self.head in words(*lists) or self.name in words(*lists)


#: The whole picture.
SCENE = Noun("scene")


def read_noun(text: str) -> Noun:
    core, rest = split_core(without(r"\([^()]*\)|^(?:just|only|also) ", text))
    if core in _PEOPLE:
        return Noun("person", _which_in(rest), rest=rest)
    definite = bool(starts(rf"(?:{_KNOWN}|it|they|them|all|both|\w+ of the)\b", core))
    every = starts(r"(?:all|both|every|each|(?:the|these|those) <number>)\b", core)
    owner = "person" if starts(r"(?:his|her|my) ", core) else ""
    if part := whole(rf"(.+?) of ({_KNOWN} .+|them)", core):
        possessor = read_noun(joined(part[2], rest))
        if whole(r"(?:<determiner|adjective> )*<region|group|number>|the <scene>", part[1]):
            return replace(possessor, which="all" if every else possessor.which, definite=definite)
        if starts("an? <scene>$", part[1]):  # "a picture of the tower"
            return Noun(f"{_name(part[1])} of the {possessor.name}", rest=rest, definite=False)
        return Noun(_name(without(" of (?:one|some|each)$", part[1])), possessor.which, possessor.name, rest, definite)
    if owned := whole(r"(.+)(?:'s|(?<=s)') (.+)", core):
        possessor = read_noun(owned[1])
        return Noun(_name(owned[2]), possessor.which or _which_in(rest), possessor.name, rest, possessor.definite)
    name = _name(core)
    which: Which = "all" if every else _which_in(rest)
    side = whole(rf"(?:far )?{_SIDE}(?:[ -]{_SIDE})?(?: side)? (.+)", name) if definite else None
    if side and side[3] not in words("body", "background") and name not in ("top hat", "back pack"):
        name, which = side[3], _SIDES[side[2] or side[1]]
    return Noun("" if name in _UNNAMED else name, which, owner, rest, definite)


def _name(core: str) -> str:
    if whole("the (?:whole|entire) thing", core):
        return "everything"
    name = without(r"^(?:(?:<determiner|filler|number>|one(?= (?!way))|\d+(?= )|<group> of|of)(?: |$))+", core)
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
    joining = r"(?:that|which|who|where|so|while|but|instead|here|there|too|again|such|away|upside|\d+ degrees)\b"
    if starts(rf"<preposition>(?!-)|{joining}", onward):
        return True
    if is_modifier(previous):
        return False
    if word.endswith("ing") and word not in words("noun_in_ing"):
        return True
    follows = starts(r"\S+ (?:<preposition|determiner>|of\b|\w+ly\b)", onward) or at == len(tokens) - 1
    after_a_noun = r"\w{2,}[^e]ed|made|worn|held|hung|seen|shown|full|visible|wide|mid-\w+|\w{4,}[^fi]ly(?<!belly)"
    return bool(follows and whole(after_a_noun, word))


def is_modifier(word: str) -> bool:
    """Whether a noun must still follow this word."""
    listed = word in words(*_MODIFIERS) and word not in _NOUNS_TOO
    return listed or bool(whole(r"\w{3,}[^e]ed|\w+ful|\w+ous|\w+-\w+ed", word))


def _which_in(rest: str) -> Which:
    """From "on the left", but not from "on the left of the car" or "with a bear on top"."""
    place = rf"\b(?:on|at|in|to|from) (?:the )?(?:far |very )?{_SIDE}(?:[ -]{_SIDE})?\b(?: side| corner| edge| part)?+"
    found = pattern(place + r"(?! <body>| of (?!(?:the )?<scene>))").finditer(without(r"\bwith .* on top\b", rest))
    sides = [_SIDES[match[2] or match[1]] for match in found]
    return next((side for side in sides if side in ("left", "right")), sides[0] if sides else "")


def read_place(rest: str) -> tuple[Noun, Relation]:
    """What a new object goes on or beside, from the words after its name. A side of the picture is only a `which`."""
    if own := within(r"\b(?:to|on|at) (?:his|her) (?:(left)|right)\b(?! <body>)", rest):
        return Noun("person"), "left" if own[1] else "right"
    for match in pattern(rf"\b(?:{'|'.join(f'({where})' for where in _RELATIONS)}) ").finditer(rest):
        anchor = read_noun(rest[match.end() :])
        is_side = not anchor.owner and whole(rf"(?:far )?(?:{_SIDE}[ -]?)*(?:side|corner|edge|ground)?", anchor.name)
        if anchor.name and anchor.definite and not is_side and not anchor.is_scene and anchor.head != "place":
            # In "on the bench, looking at the hills in the background", the side is not the bench's.
            is_own = not anchor.rest or starts(rf"(?:on|at|in|to) the (?:far )?{_SIDE}", anchor.rest)
            return anchor if is_own else replace(anchor, which=""), list(_RELATIONS.values())[
                (match.lastindex or 0) - 1
            ]
    return Noun(which=_which_in(rest)), ""


def split_list(text: str) -> list[str]:
    """Gives "a cat on the bed" and "a dog on the bed" for "a cat and a dog on the bed". "A red and blue hat" is one."""
    parts = pattern(r",? and |, (?=<determiner>)").split(text)
    if not all(_are_two(*pair) for pair in pairwise(parts)):
        return [text]
    place = split_core(parts[-1])[1]
    return [part if split_core(part)[1] else joined(part, place) for part in parts]


def _are_two(first: str, second: str) -> bool:
    last = first.rpartition(" ")[2]
    if is_modifier(last) or within(r"\b(?:with|wearing|holding|between)\b", first):
        return False
    if split_core(first)[1]:
        return bool(starts("(?:an?|the) ", second))
    if base_of(first_word(second), "verb") and not whole(r"\w+s", second):
        return False
    return bool(indefinite(last) == last or starts("<determiner>", second) or " " not in split_core(second)[0])
