"""What the local judge cannot tell, and so refuses."""

import unicodedata

from editval.judges.standard.understanding.lexicon import pattern, starts, within, without, words

#: In characters. The longest instructions of the public benchmarks have about a third of this.
LONGEST_INSTRUCTION = 2000
#: More than this many changes cannot be told apart in one picture.
MOST_REQUESTS = 6

_QUOTED = r""""[^"]+"|(?:^| )'[^']+'(?!\w)"""
_COUNT = r"(?:<number>|\d+)(?![\w-])(?! (?:years?|degrees?|percent|times|feet|foot|meters?|inch|inches|cm|kg|am|pm|o'clock|bit|story|tier)\b| ?%)"


class Refusal(Exception):
    """Its message completes "The local judge ..."."""


def check_text(text: str) -> None:
    """Of the whole instruction, once tidied."""
    letters = [letter for letter in text if letter.isalpha()]
    if not letters:
        raise Refusal("was given no instruction in words")
    unquoted = without(_QUOTED, text)
    tokens = pattern(r"\w+").findall(unquoted)
    other_script = any(letter.isalpha() and "LATIN" not in unicodedata.name(letter, "") for letter in unquoted)
    english = words("determiner", "preposition", "adding", "removing", "changing") - {"a", "an", "in", "as"}
    if other_script or sum(token in words("foreign") for token in tokens) > sum(token in english for token in tokens):
        raise Refusal("reads only English")


def check_clause(clause: str) -> None:
    """Of a clause that asks for something."""
    unstyled = without(
        r"""["'][^"']+["'] style|style of ["'][^"']+["']|<determiner> number of|\w+ to read (?:an?|the|his|her) """,
        clause,
    )
    if within(
        rf"{_QUOTED}|<lettering>|^(?:write|type|print|label|translate(?! the \w+ to the))\b|\bnumber \d|\bsign reading\b",
        unstyled,
    ):
        raise Refusal("cannot read lettering")
    there_already = rf"\b(?:the|these|those|all|both|his|her|its|their|on|with|in|into) {_COUNT}(?<!into )"
    counted = without(there_already, clause.replace(" with ", " with  ") if starts("replace|swap", clause) else clause)
    if within(
        rf"\b(?:only|just|exactly|but) (?:one|a single)\b|\b(?:number|count|amount) of\b|\b(?:fewer|as many)\b|{_COUNT}",
        counted,
    ):
        raise Refusal("cannot count")
