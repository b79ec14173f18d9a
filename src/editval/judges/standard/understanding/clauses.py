"""An instruction as plain clauses, without politeness and without the parts that ask for nothing."""

import re
import unicodedata

from editval.judges.standard.understanding.lexicon import base_of, pattern, starts, within, without
from editval.judges.standard.understanding.nouns import read_noun

_COMMANDS: tuple[str, ...] = ("adding", "removing", "changing", "coloring", "covering", "moving", "enlarging")
_COMMANDS += ("shrinking", "increasing", "decreasing", "extracting")
_COMMAND = f"<{'|'.join(_COMMANDS)}>"
_SLIPS = {
    r"\binst?ea?d\b|\bintead\b|\binstad\b": "instead",
    r"\b(?:lets|let us)\b": "let's",
    r"\bthere's\b": "there is",
    r"\bit's(?= (?:an?|\w+ing)\b)": "it is",
    r"\bit's\b": "its",
    r"\bin to\b": "into",
    r"\bon to\b": "onto",
    r"\bontop\b": "on top",
    r"\bshouldn't\b": "should not",
    r"\s&\s": " and ",
    r"\b(\w+) \1\b": r"\1",
}
_POLITE = (
    r"^(?:(?:please|kindly|now|then|also|and|but|next(?! to)|first|just|maybe|ok|okay|hey|hi|instead(?! of)|let's"
    r"|try to|try and|go ahead and|help me(?: to)?|(?:can|could|would|will|should|shall|may) (?:you|we|i)"
    r"|(?:we|you) (?:can|could|should|must|need to|might)|is it possible to|why not|why don't (?:you|we)"
    r"|(?:i|we)(?: want| need| would like|'d like)(?: you)? to|(?:using|based on|given) (?:the|this) [\w ]{1,30},"
    r"|(?!fl|app|supp|be|only)\w{3,}ly)[,:]? )+|,? (?:please|for me|thanks|as well)$"
)
_IN_THE_PICTURE = (
    r"(?:\b(?:shown|visible|seen|present|depicted|located) )?\b(?:in|from|to|into|within|for|on|throughout|across) "
    r"(?:the|this|my) (?:<filler> )?(?:image|picture|photo|photograph|scene|frame|shot|pic)\b(?!'| of| frame)"
)
# These parts of a clause say how to edit, what to leave alone, or what follows by itself.
_MANNER = (
    r"(?:,|,? and|,? but|,? while|,? whilst) (?:also |still )?<keeping>.*"
    r"| (?:keeping|preserving|maintaining|ensuring|making sure|without (?:chang|alter|affect|touch|modify)ing) .*"
    r"|,? (?:so as |in order )?to (?:match|blend|create|enhance|ensure|maintain|give the|give it|simulate) .*"
    r"|,? (?:and|along with|together with|including|as well as) (?:all )?(?:its|their|his|her|the|any) "
    r"(?:\w+ ){0,2}(?:shadow|reflection|glow|highlight)s?\b(?:(?! and (?:add|remove|replace|change|make)\b).)*"
)
_UNCHANGED = r"\b(?:unchanged|untouched|unaltered|unaffected|the same|as (?:it )?is|remains?|stays?|not change)\b"
_AND = r"(?:,? and then|,? and also|,? and|,? then|,? but|,? also|,) "
# Most verbs are nouns too ("and paint brushes"), so they start a clause only before a word that starts an object.
_NEXT_COMMAND = (
    rf"{_AND}(?=(?:\w+ly )?(?:(?:add|remove|replace|change|make|let|put|give|write)\b"
    rf"|(?:{_COMMAND}|have|freeze|melt|brighten|darken|blur|crop|zoom) (?:the|an?|it|them|all|some|on|off|in|out)\b))"
)
# After a plain command, any word before "the" is a verb. After "let the man sit", it would be the man's.
_NEXT_VERB = r",? and (?=(?!<preposition|determiner|degree>|\w+ing )\w+ (?:the|it|them)\b)"


def tidy(instruction: str) -> str:
    """In lower case, with plain quotes and single spaces. A new line ends a sentence."""
    text = unicodedata.normalize("NFKC", instruction.replace("´", "'")).lower().replace("_", " ")
    text = text.translate(str.maketrans("‘’`“”«»–—", '\'\'\'"""",,'))
    text = "".join(letter for letter in text if unicodedata.category(letter) not in ("Cf", "So"))
    lines = (re.sub(r"^(?:[-*•]|\d+[.)]) ", "", " ".join(line.split())) for line in text.splitlines())
    text = re.sub(r"""^(["'])([^"]*)\1\.?$""", r"\2", "; ".join(filter(None, lines)))
    for slip, right in _SLIPS.items():
        text = re.sub(slip, right, text)
    return text


def clauses_of(text: str) -> list[str]:
    """Each holds one command or statement."""
    found = []
    for sentence in re.split(r"[;!?]+|\.+(?=\s|$)", text):
        preamble = r"^ ?(?:(?:while )?(?:keep|preserv|maintain|without )[^,]*,|in (?:the|this) <scene>,?)"
        for part in pattern(_NEXT_COMMAND).split(_plain(without(preamble, sentence))):
            if not _asks_nothing(part := _plain(part)):
                part = without(_IN_THE_PICTURE, without(_MANNER, part))
                clauses = (
                    pattern(_NEXT_VERB).split(part) if starts("<adding|removing>|replace|convert", part) else [part]
                )
                found += [command for clause in clauses for command in _spelt_out(clause)]
    return [clause for clause in found if clause]


def _plain(clause: str) -> str:
    return without(_POLITE, clause.strip(" ,:"))


def _asks_nothing(clause: str) -> bool:
    if starts(r"(?:leave|keep) (?:only|just)\b|(?:don't|do not) want\b", clause):
        return False
    stated = not starts(f"{_COMMAND}|make|let|have|give", clause)
    return bool(starts("<keeping>", clause) or (stated and within(_UNCHANGED, clause)))


def _spelt_out(clause: str) -> list[str]:
    """Gives "add a cat" and "remove the dog" for "edit the photo by adding a cat and removing the dog"."""
    means = starts(
        r"(?:edit|change|modify|alter|update|adjust|transform) "
        r"(?:(?!\b(?:(?:in)?to|pose|posture|action)\b).)+? by (\w+ing .+)",
        clause,
    )
    steps = (
        re.split(r",? and (?=\w+ing )", means[1])
        if means
        else [without(r"^(?:(?:how|what) about|try) (?=\w+ing )", clause)]
    )
    commands = []
    for step in steps:
        first, _, rest = step.partition(" ")
        verb = "make" if first == "making" else base_of(first, *_COMMANDS)
        commands.append(
            f"{verb} {rest}" if verb and first.endswith("ing") and starts("<determiner>|it", rest) else step
        )
    return [clause] if means and commands == steps else commands


def is_statement(clause: str) -> bool:
    """Whether it starts with a subject, and not with a command."""
    return bool(starts(r"<determiner>|(?:it|he|she|they|there|as|with|\w+ing)\b|\w+s (?:<modal|linking>|now)", clause))


def is_consequence(clause: str) -> bool:
    """Whether a later clause only spells out what follows from an earlier one: "and update the shadows"."""
    if is_statement(clause):
        return bool(within(r"<consequence|fitting>|\b(?:lit|illuminated|natural|realistic|visible where)\b", clause))
    done_to = read_noun(clause.partition(" ")[2])
    return bool(
        done_to.is_a("consequence")
        or starts("<consequence>", done_to.name)
        or (within("<fitting>", clause) and not starts("add|remove|replace", clause))
        or starts(
            r"(?:fill|restore|repair|extend|complete|rebuild|smooth|clean) (?:up )?the (?:\w+ )?<background>", clause
        )
        or starts(
            r"make (?:it|this|them) (?:look |appear )?(?:more )?(?:real|natural|photorealistic|fit|match)", clause
        )
    )
