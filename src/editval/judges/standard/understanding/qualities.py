"""Changes that an adjective or a material asks for: "red", "made of glass", "bigger", "wet", "angry"."""

from dataclasses import replace

from editval.judges.standard.understanding.lexicon import (
    base_of,
    first_word,
    opposites,
    results_of_verbs,
    starts,
    whole,
    without,
    words,
)
from editval.judges.standard.understanding.nouns import Noun, read_noun, split_core
from editval.judges.standard.understanding.requests import Request

#: In words. SigLIP reads 64 tokens, and attends little to the end of a long caption.
_LONGEST_TARGET = 16
#: "Dark blue", "a lighter shade of red and white".
COLOR = r"(?:(?:<shade|color|color_noun|degree>|(?:an?|of|and|in|gold|golden)\b)[ ,/-]*+)++"
_NO_COLOR = r"gold|golden|metallic|glossy|matte|hot|soft|baby|forest|sky|different|plain|(?:an? )?<color_noun>|an? \w+"
_MADE_OF = r"(?:(?:made|built|carved|constructed) (?:\w+ly )?(?:out of|of|from|with|in)|out of|of(?! an? )) (.+)"
_PARTICIPLE = r"(?:\w+ly |half[ -])?(?:\w{2,}[^e]ed|\w+less|\w+ful|\w+ous)"


def short(text: str) -> str:
    """The first words of a description, ending on a word that means something."""
    tokens = text.replace(":", ",").split()
    kept = " ".join(tokens[:_LONGEST_TARGET])
    dangling = r"(?:,? (?:<determiner>|and|with|of|to|in|on|at|as|while))+$"
    return without(dangling, kept) if len(tokens) > _LONGEST_TARGET else kept


def request(kind: str, noun: Noun, target: str, from_state: str = "") -> Request:
    subject = "" if noun.is_scene else noun.name
    if kind in ("state", "action", "lighting") and (opposite := opposites().get(target)):
        subject, from_state = subject.removeprefix(f"{opposite} "), from_state or opposite
    return Request(kind, subject, short(target), noun.which, from_state=short(from_state))


def described(noun: Noun, result: str, from_state: str = "") -> Request | None:
    """None if `result` is not a description."""
    result = without(r"^(?:<degree> )+| in (?:colou?r|size|shape)$", result)
    if made := whole(_MADE_OF, result):
        return surfaced(noun, read_noun(made[1]).name, from_state)
    if formed := whole(r"(?:shaped like|in the (?:shape|form) of) (.+)|(?:an? )?(\S+)[ -]shaped?", result):
        return request("shape", noun, read_noun(formed[1] or formed[2]).name)
    if switched := whole(r"(?:turned |switched )?(?:(on)|off)|(lit(?: up)?)|unlit", result):
        return switch(noun, on=bool(switched[1] or switched[2]))
    if whole(r"gone|removed|deleted|erased|invisible|absent|missing|taken (?:away|out|off)", result):
        return request("object_removal", noun, noun.name) if noun.name else None
    core = result if whole("<state|expression|smaller>", result) else split_core(result)[0]
    core = without(r"^an? (?=.*(?:<color_noun>|<pattern>$))|^an? (?=<shade> <color>$)", core)
    if whole("<lighting>", core) and (noun.is_a("lamp") or not whole("<shade>", core) or core.startswith("bright")):
        return request("lighting", noun, core)
    if whole(COLOR, core) and not whole(_NO_COLOR, core):
        return recolored(noun, core, from_state)
    if size := whole(r"(?:(<larger>)|<smaller>)(?: than .+)?", core):
        return request("size", noun, "larger" if size[1] else "smaller") if noun.name else None
    if starts("<determiner>", core):
        return None
    if whole("<shape>", core):
        return request("shape", noun, core, from_state)
    if whole(r"(?:\S+ ){0,3}<material|pattern>", core):
        return surfaced(noun, core, from_state)
    if whole("<expression>", core):
        return acting(noun, result, from_state)
    if whole(f"<state|weather>|{_PARTICIPLE}", core) or core in results_of_verbs().values():
        return request("state", noun, result, from_state)
    return None


def recolored(noun: Noun, color: str, from_state: str = "") -> Request:
    color = without(r"^(?:(?:an?|in|solid) )*(?:(?:shade|tone|hue|colou?r) (?:of )?)?| colou?r$", color) or color
    if worded := whole(r"((?:<shade> )?<color>(?: and <color>)?) (?!one$)(.+)", noun.name):
        noun, from_state = replace(noun, name=worded[2]), from_state or worded[1]
    return request("color", noun, color, from_state)


def surfaced(noun: Noun, material: str, from_state: str = "") -> Request:
    if worded := whole(r"(<material>) (?!of )(.+)", noun.name):
        noun, from_state = replace(noun, name=worded[2]), from_state or worded[1]
    return request("texture", noun, material, from_state)


def switch(noun: Noun, on: bool, manner: str = "") -> Request:
    if noun.is_a("lamp") or not noun.name:
        return request("lighting", noun, f"{'lit' if on else 'unlit'} {manner}".strip(), "unlit" if on else "lit")
    return request("state", noun, "turned on" if on else "turned off", "turned off" if on else "turned on")


def acting(noun: Noun, action: str, from_state: str = "") -> Request:
    """A pose, an expression or a deed. That of a part of the body is its owner's."""
    action = without(r"^(?:an?|one|the)\b(?: \w+ one[:,])?|^(?:it|he|she|they) (?:<linking> )?|^not .+? but ", action)
    action = without(r"^(?:<degree> )+| instead$", action)
    if noun.is_a("body") and noun.owner:
        is_deed = (
            " " in action and base_of(first_word(action), "verb", "noun_or_verb") and action not in words("expression")
        )
        noun, action = replace(noun, name=noun.owner), action if is_deed else f"with {noun.name} {action}"
    return request("action", noun, action, from_state)
