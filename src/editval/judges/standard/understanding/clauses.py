"""An instruction as plain clauses, without politeness and without the parts that ask for nothing."""

import re
import unicodedata

from editval.judges.standard.understanding.lexicon import base_of, pattern, starts, within, without, words
from editval.judges.standard.understanding.nouns import IN_THE_PICTURE

_COMMANDS = ("adding", "removing", "changing", "coloring", "covering", "moving", "enlarging", "shrinking")
_COMMANDS += ("increasing", "decreasing", "extracting")
_SLIPS = {
    r"\binst?ea?d\b|\bintead\b|\binstad\b": "instead",
    r"\b(?:lets|let us|let´s)\b": "let's",
    r"\bthere's\b": "there is",
    r"\bit's(?= (?:an?|\w+ing)\b)": "it is",
    r"\bit's\b": "its",
    r"\bin to\b": "into",
    r"\bon to\b|\bontop\b(?! of)": "onto",
    r"\bontop\b": "on top",
    r"\bshouldn't\b": "should not",
    r"\s&\s": " and ",
    r"\b(\w+) \1\b": r"\1",
}
_POLITE = (
    r"^(?:(?:please|kindly|now|then|also|and|but|next|finally|first|just|simply|maybe|ok|okay|hey|hi|additionally|instead"
    r"|let's|try to|try and|go ahead and|help me(?: to)?|(?:can|could|would|will|should|shall|may) (?:you|we|i)"
    r"|(?:we|you) (?:can|could|should|must|need to|might)|is it possible to|why not|why don't (?:you|we)"
    r"|(?:i|we)(?: want| need| would like|'d like)(?: you)? to|(?:using|based on|given) (?:the|this) [\w ]{1,30},"
    r"|(?!fl|app|supp|be)\w{3,}ly|<degree>(?= <changing|removing|moving>))[,:]? )+|,? (?:please|for me|thanks|as well)$"
)
# From here to the end, a clause says how to edit or what to leave alone.
_MANNER = (
    r"(?:,| and| but| while| whilst|, and|, but|, while) (?:also |still )?<keeping>.*"
    r"| (?:keeping|preserving|maintaining|ensuring|making sure|without (?:chang|alter|affect|touch|modify)ing) .*"
    r"|,? (?:so as |in order )?to (?:match|blend|create|enhance|ensure|maintain|give the|give it|reflect the|simulate|complement) .*"
    r"|,? (?:and|along with|together with|including|as well as|with) (?:all )?(?:its|their|his|her|the|any) (?:\w+ )?(?:shadow|reflection)s?\b"
    r"(?: (?:and|or) (?:its )?(?:shadow|reflection)s?)?"
)
_UNCHANGED = (
    r"\b(?:unchanged|untouched|unaltered|unaffected|the same|as (?:it )?is|as they are|remains?|stays?|not change)\b"
)


def tidy(instruction: str) -> str:
    """In lower case, with plain quotes and single spaces. A new line ends a sentence."""
    text = unicodedata.normalize("NFKC", instruction.replace("´", "'")).lower().replace("_", " ")
    text = text.translate(str.maketrans("‘’`“”«»–—", '\'\'\'"""",,'))
    text = re.sub(r"(?m)^\s*(?:[-*•]|\d+[.)])\s+", "", text)
    text = " ".join(re.sub(r"\s*\n\s*", "; ", text.strip()).split())
    text = re.sub(r"""^(["'])([^"]*)\1\.?$""", r"\2", text)
    for slip, right in _SLIPS.items():
        text = re.sub(slip, right, text)
    return text


def clauses_of(text: str) -> list[str]:
    """Each holds one command or statement."""
    command = f"<{'|'.join(_COMMANDS)}>"
    # Most of these verbs are nouns too ("and paint brushes"), so they start a clause only before a word that starts an object.
    next_command = (
        rf"(?:,? and then|,? and also|,? and|,? then|,? but|,? also|,) (?=(?:\w+ly )?(?:(?:add|remove|replace|change|make|let|put|give)\b"
        rf"|(?:{command}|have|write|open|close|freeze|melt|brighten|darken|blur|flip|rotate|crop|zoom) (?:the|an?|it|them|all|some|on|off|in|out)\b))"
    )
    found = []
    for sentence in re.split(r"[;!?]+|\.+(?=\s|$)", text):
        sentence = without(r"^(?:while )?(?:keep|preserv|maintain|without )[^,]*,|^in (?:the|this) <scene>,?", sentence)
        for clause in pattern(next_command).split(_plain(sentence)):
            clause = _plain(clause)
            if not _asks_nothing(clause):
                found += _spelt_out(without(IN_THE_PICTURE, without(_MANNER, clause)))
    return [clause for clause in found if clause]


def _plain(clause: str) -> str:
    return without(_POLITE, clause.strip(" ,:"))


def _asks_nothing(clause: str) -> bool:
    if starts(r"(?:leave|keep) (?:only|just)\b|(?:don't|do not) want\b", clause):
        return False
    stated = not starts(f"<{'|'.join(_COMMANDS)}>|make|let|have|give", clause)
    return bool(starts("<keeping>", clause) or (stated and within(_UNCHANGED, clause)))


def _spelt_out(clause: str) -> list[str]:
    """ "Edit the photo by adding a cat and removing the dog" as "add a cat" and "remove the dog"."""
    means = starts(
        r"(?:edit|change|modify|alter|update|adjust|transform) (?:(?!\bto\b|\binto\b).)+? by (\w+ing .+)", clause
    )
    steps = (
        re.split(r",? and (?=\w+ing )", means[1])
        if means
        else [without(r"^(?:how about|what about|try) (?=\w+ing )", clause)]
    )
    verbs = words(*_COMMANDS) | {"make", "give"}
    commands = []
    for step in steps:
        first, _, rest = step.partition(" ")
        verb = base_of(first, verbs) if first.endswith("ing") and starts("<determiner>|it", rest) else None
        commands.append(f"{verb} {rest}" if verb else step)
    return [clause] if means and commands == steps else commands


def is_consequence(clause: str) -> bool:
    """Whether a later clause only spells out what follows from an earlier one: "and update the shadows"."""
    opening = " ".join(clause.split()[:8])
    return bool(
        within("<consequence>", opening)
        or starts(
            r"(?:fill|restore|repair|extend|complete|rebuild|smooth|clean) (?:up )?the (?:\w+ )?(?:area|space|background|region|hole|spot)",
            clause,
        )
        or starts(
            r"make (?:it|this|them|the (?:result|edit|change)) (?:look |appear )?(?:real|believable|photorealistic|fit|blend|match)",
            clause,
        )
    )
