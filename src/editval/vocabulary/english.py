"""The little English that prompts and judges share: articles, plurals and the wording of targets."""

import re
from typing import Literal

Relation = Literal["left", "right", "top", "below"]

_PLURALS = {"people", "children", "men", "women", "feet", "teeth", "mice", "geese", "cattle"}
_SINGULARS_IN_S = {"bus", "gas", "lens", "canvas", "atlas", "iris", "tennis", "christmas", "rhinoceros", "thermos"}
_MASS_NOUNS = {
    *("water", "milk", "juice", "wine", "beer", "coffee", "tea", "soup", "rice", "pasta", "risotto", "bread", "cheese"),
    *("butter", "jam", "cream", "sauce", "ketchup", "popcorn", "broccoli", "lettuce", "meat", "food", "fruit", "snow"),
    *("rain", "fog", "smoke", "fire", "ice", "sand", "grass", "hair", "fur", "luggage", "furniture", "cutlery"),
    *("jewelry", "jewellery", "makeup", "graffiti", "text", "paper", "money", "confetti", "chocolate", "frosting"),
}
_DETERMINER = re.compile(r"(an?|the|some|several|many|more|another|one|two|three|four|five|six|\d+)\s", re.IGNORECASE)
_AFTER_HEAD = re.compile(r"\s(?:of|in|on|with|for|at|from|\w{3,}ing(?=\s))\s")
_PLACEMENT = re.compile(
    r"(?P<thing>.+?)[\s-]+(?:(?:to|on|at)[\s-]+)?(?:(?:the|its)[\s-]+)?"
    r"(?P<where>left|right|top|above|over|below|under|underneath|beneath|bottom)(?:[\s-]+side)?(?:[\s-]+of)?(?:\sit)?",
    re.IGNORECASE,
)
_RELATIONS: dict[str, Relation] = {"left": "left", "right": "right", "top": "top", "above": "top", "over": "top"}

RELATION_WORDS: dict[Relation, str] = {
    "left": "to the left of",
    "right": "to the right of",
    "top": "on top of",
    "below": "below",
}


def _head(noun: str) -> str:
    words = _AFTER_HEAD.split(noun.lower(), maxsplit=1)[0].split()
    return words[-1] if words else ""


def is_plural(noun: str) -> bool:
    head = _head(noun)
    return head in _PLURALS or (head.endswith("s") and not head.endswith(("ss", "us")) and head not in _SINGULARS_IN_S)


def indefinite(noun: str) -> str:
    """ "an apple", "a wine glass", but "books" and "water"."""
    if is_plural(noun) or _head(noun) in _MASS_NOUNS or _DETERMINER.match(noun):
        return noun
    vowel_sound = re.match(r"hour|honest|(?!uni|us[aeu]|ut[ei]|uk|ufo|eu|one\b)[aeiou]", noun.lower())
    return f"{'an' if vowel_sound else 'a'} {noun}"


def split_placement(target: str) -> tuple[str, Relation | None]:
    """The object and its place in a `positional_addition` target: "water jug to left" is ("water jug", "left")."""
    match = _PLACEMENT.fullmatch(target.strip())
    if not match:
        return target, None
    return match["thing"], _RELATIONS.get(match["where"].lower(), "below")


def part_name(target: str) -> str:
    """The detail in an `alter_parts` target: "add tomato toppings" is "tomato toppings"."""
    return re.sub(r"^add\s+", "", target, flags=re.IGNORECASE)


def picture_side(target: str) -> str | None:
    """ "left", "center" or "right" for a `position_replacement` target, if it names one."""
    found = re.findall(r"\b(left|right|center|centre|middle)\b", target.lower())
    return None if not found else found[-1] if found[-1] in ("left", "right") else "center"


def size_sign(target: str) -> int | None:
    """1 for a `size` target that asks for growth, -1 for one that asks for shrinking."""
    if re.search(r"\b(larger?|big|bigger|huge|giant|enlarged?)\b", target.lower()):
        return 1
    return -1 if re.search(r"\b(small|smaller|tiny|little|miniature|shrink|shrunk)\b", target.lower()) else None
