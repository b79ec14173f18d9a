"""What the local judge cannot tell, and so refuses."""

import unicodedata

from editval.judges.standard.understanding.lexicon import pattern, starts, whole, within, without, words
from editval.judges.standard.understanding.requests import Request

#: In characters.
LONGEST_INSTRUCTION = 2000
#: More changes than this cannot be told apart in one picture.
MOST_REQUESTS = 6

_QUOTED = r""""[^"]+"|(?:^| )'[^']+'(?!\w)"""
_LETTERING = (
    rf"{_QUOTED}|<lettering>|^(?:write|type|print|label|translate(?! the \w+ to the))\b|\bnumber \d|\bsign reading\b"
)
_NOT_LETTERING = (
    r"""["'][^"']+["'] style|style of ["'][^"']+["']"""
    r"|<determiner> number of|\ba letter\b(?! \w\b)|to read (?:an?|the|his|her) "
)
_UNITS = (
    r"(?:years?|degrees?|percent|times|feet|foot|meters?|inch|inches|cm|kg|am|pm|o'clock|bit|halves|steps)\b|<body>"
)
_COUNT = rf"(?:<number>|(?<![\w.-])\d+)(?![\w°-])(?! (?:{_UNITS})| ?%)"
_COUNTING = (
    r"\b(?:only|just|exactly|but) (?:one|a single)\b|\b(?:number|count|amount) of\b|\b(?:fewer|as many)\b"
    rf"|\b(?:second|third|fourth|fifth) [\w ]+ from the\b|{_COUNT}"
)
_OBJECT_KINDS = ("object_addition", "positional_addition", "alter_parts", "object_removal")


class Refusal(Exception):
    """Its message completes "The local judge ..."."""


def check_language(text: str) -> None:
    """Of the whole instruction, once tidied."""
    if not any(letter.isalpha() for letter in text):
        raise Refusal("was given no instruction in words")
    unquoted = without(_QUOTED, text)
    tokens = pattern(r"\w+").findall(unquoted)
    other_script = any(letter.isalpha() and "LATIN" not in unicodedata.name(letter, "") for letter in unquoted)
    english = words("determiner", "preposition", "adding", "removing", "changing") - {"a", "an", "in", "as"}
    if other_script or sum(token in words("foreign") for token in tokens) > sum(token in english for token in tokens):
        raise Refusal("reads only English")


def check_clause(clause: str) -> None:
    """Of a clause that asks for something."""
    if within(_LETTERING, without(_NOT_LETTERING, clause)):
        raise Refusal("cannot read lettering")
    # "The two signs" are there already, and need no counting.
    if within(_COUNTING, without(rf"\b(?:the|these|those|all|both|his|her|its|their|on|in) {_COUNT}", clause)):
        raise Refusal("cannot count")


def is_sound(request: Request) -> bool:
    """Whether its names look like names. A reading that has swallowed part of a sentence into one is wrong."""
    names = (request.subject, request.target) if request.kind in _OBJECT_KINDS else (request.subject,)
    swallowed = r"(?<!\bof )\b(?:the|an?|his|her|its|their)\b(?!-)|\b(?:is|are|was|be|should|not|it|add|remove)\b|'s$"
    if request.kind == "object_replacement" and within(r"\b(?:is|are|should)\b", request.target):
        return False
    if any(within(swallowed, name) or starts(r"<preposition>(?!-)", name) for name in names):
        return False
    return not whole(
        r"(?:an? )?(?:better|nicer|nice|good|great|different|another|else|something.*|other|new)?", request.target
    )
