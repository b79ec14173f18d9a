"""Noun phrases: the object's name, which one is meant, and where a new one goes."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import cast

from editval.judges.standard.understanding.lexicon import is_deed, joined, pairs, pattern, starts, whole, without, words
from editval.judges.standard.understanding.requests import Relation, Which
from editval.vocabulary.english import indefinite

#: A detector's text model does best with a few words.
_LONGEST_NAME = 6
_KNOWN = r"(?:the|this|that|these|those|his|her|its|their|my|our)"
_SIDES = cast("dict[str, Which]", pairs("sides"))
_SIDE = rf"({'|'.join(sorted(_SIDES))})(?:-?most|[ -]hand)?"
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
#: The kind of change that naming a property asks for: "the color of the car".
_PROPERTIES = {
    "color": r"(?:(?:light|surface|paint) )?(?:colou?rs?|hue|shade|tone|colou?r scheme)",
    "texture": r"(?:surface )?(?:material|texture|pattern|fabric|finish)s?",
    "shape": r"shape|form",
    "size": r"size|height|scale|length",
    "action": r"(?:facial |body )?(?:pose|posture|stance|action|expression|gesture|position|orientation|motion"
    r"|movement|gaze|direction|interaction|activity|grip|emotion)s?",
    "style": r"(?:art |artistic |visual )?style",
    "lighting": r"lighting|brightness|illumination|exposure|luminescence|glow|contrast|light (?:direction|intensity)",
    "viewpoint": r"viewpoint|perspective|(?:camera |viewing )?angle|camera(?: view| position)|point of view",
    "state": r"state|condition|age|appearance|look",
}
_MODIFIERS = ("determiner", "adjective", "color", "larger", "smaller", "filler", "state", "number", "shape")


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


def read_noun(text: str) -> Noun:
    core, rest = split_core(without(r"\([^()]*\)|^(?:just|only|also) ", text))
    if core in words("someone"):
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
    return Noun("" if name in words("unnamed") else name, which, owner, rest, definite)


def property_of(noun: Noun) -> tuple[str, Noun]:
    """("color", the car) for "the car's color", "the color of the car" and "the car color". Else ("", the noun)."""
    for kind, names in _PROPERTIES.items():
        if named := whole(rf"(?:(.+?) )??(?:{names})(?: and \w+)?(?: of (?:an? )?(.+))?", noun.name):
            own = without("^<adjective|color|shade|weather|material|state>$", named[1] or "")
            if kind == "action" and (noun.owner or own.endswith(("ing", "ed"))):
                own = ""
            name = named[2] or own or noun.owner
            return kind, replace(noun, name="" if name in words("scene") else name, owner=noun.owner if own else "")
    return "", noun


def _name(core: str) -> str:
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
    listed = word in words(*_MODIFIERS) and word not in words("also_noun")
    return listed or bool(whole(r"\w{3,}[^e]ed|\w+ful|\w+ous|\w+-\w+ed", word))


def _which_in(rest: str) -> Which:
    """From "on the left", but not from "on the left of the car" or "with a bear on top"."""
    place = rf"\b(?:on|at|in|to|from) (?:the )?(?:far |very )?{_SIDE}(?:[ -]{_SIDE})?\b(?: side| corner| edge| part)?+"
    found = pattern(place + r"(?! <body>| of (?!(?:the )?<scene>))").finditer(without(r"\bwith .* on top\b", rest))
    sides = [_SIDES[match[2] or match[1]] for match in found]
    return next((side for side in sides if side in ("left", "right")), sides[0] if sides else "")


def read_place(rest: str) -> tuple[Noun, Relation]:
    """What a new object goes on or beside, from the words after its name. A side of the picture is only a `which`."""
    if own := starts(r".*\b(?:to|on|at) (?:his|her) (?:(left)|right)\b(?! <body>)", rest):
        return Noun("person"), "left" if own[1] else "right"
    for match in pattern(rf"\b(?:{'|'.join(f'({where})' for where in _RELATIONS)}) ").finditer(rest):
        anchor = read_noun(rest[match.end() :])
        is_side = not anchor.owner and whole(rf"(?:far )?(?:{_SIDE}[ -]?)*(?:side|corner|edge|ground)?", anchor.name)
        if anchor.name and anchor.definite and not is_side and not anchor.is_scene and anchor.head != "place":
            # In "on the bench, looking at the hills in the background", the side is not the bench's.
            is_own = not anchor.rest or starts(rf"(?:on|at|in|to) the (?:far )?{_SIDE}", anchor.rest)
            relation = list(_RELATIONS.values())[(match.lastindex or 0) - 1]
            return anchor if is_own else replace(anchor, which=""), relation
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
    if is_modifier(last) or starts(r".*\b(?:with|wearing|holding|between)\b", first):
        return False
    if split_core(first)[1]:
        return bool(starts("(?:an?|the) ", second))
    if is_deed(second) and not starts(r"<noun_or_verb>|\w+s\b", second):
        return False
    return bool(indefinite(last) == last or starts("<determiner>", second) or " " not in split_core(second)[0])
