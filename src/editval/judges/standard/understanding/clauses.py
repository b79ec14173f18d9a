"""An instruction as plain clauses, without politeness and without the parts that ask for nothing."""

import math
import re
import unicodedata

from PIL import ImageColor

from editval.judges.standard.understanding.lexicon import base_of, pattern, starts, whole, within, without, words
from editval.judges.standard.understanding.requests import Refusal

#: Each quotation is taken out, and a character of Unicode's private area stands for it.
QUOTE, _FIRST_QUOTE = "[\ue000-\uf8ff]", 0xE000
# A quotation, and the translation that may follow it in brackets.
_QUOTED = (
    r"""(?:["“”„«「『《＂]([^"“”«»「」『』《》＂]+)["“”»」』》＂]"""
    r"|(?:(?<![a-zA-Z0-9])['‘’`]|'(?=[A-Z]{3}))(.+?)['’`](?![a-zA-Z0-9]))(?: ?\([^()]*\))?"
)
# Words to be written are often marked by their capitals or their script alone.
_CAPITALS = r"(?:[A-Z0-9][\w!&'-]*(?: [A-Z0-9][\w!&'-]*)*|[\u3400-\u9fff]+)(?!\w| (?!<preposition>|and)[a-z])"
_UNQUOTED = rf"(?i:\b(?:<lettering>|write|says?|saying|reads?|to|with|into|from):? )({_CAPITALS})|^(?i:write) (\w+) on "
_COMMANDS = "adding|removing|changing|coloring|covering|moving|enlarging|shrinking|increasing|decreasing|extracting"
_SLIPS = {
    r"\binst?ea?d\b|\bintead\b|\binstad\b": "instead",
    r"\b(?:lets|let us)\b": "let's",
    r"\b(t?here|that)'s\b": r"\1 is",
    r"(?:\bit's|(?<=, )its)(?= (?:an?|\w+ing|<degree|linking>)\b| (?!place)\w+(?:[,.;!]|$))": "it is",
    r"\bit's\b": "its",
    r"\b(in|on) to\b": r"\1to",
    r"\bontop\b": "on top",
    r"\b(should|do|does|is|are|must)n'?t\b": r"\1 not",
    r"\s&\s": " and ",
    r"\b(\w+) \1\b": r"\1",
    r"<[^<>]{1,20}>|\[(?:image|img|photo) ?\d?\]|\(s\)|^(?:instruction|prompt|edit|task|(?:image|picture) ?1):": "",
    r"(?:\bthe )?\b(?:image|picture|photo|figure) ?#?1\b|\bthe first (?:image|picture|photo)\b": "the picture",
    r"\bno(?= \w+ing\b| entry\b) ": "no-",
    rf"(?:[,.;] ?(?:<tags> ?)+)+(?:(?:[,.] (?!<{_COMMANDS}>|make)[\w-]+(?: \w+)?)+\.?$|(?=[,.;!]|$))": "",
}
_PLAIN_COLOR = r"(?:red|orange|yellow|green|blue|purple|pink|brown|black|white|gray|cyan|magenta|gold)$"
_OTHER_PICTURE = r"\b(?:image|picture|photo|figure) ?#?[2-9]\b|\b(?:second|other|reference) (?:image|picture|photo)"
_POLITE = (
    r"^(?:(?:please|pl[sz]|kindly|now|then|also|and|but|next(?! to)|first|just|only|maybe|ok|okay|hey|hi"
    r"|instead(?! of)|let's|try to|try and|go ahead and|help me(?: to)?|<modal> (?:you|u|we|i)"
    r"|(?:we|you) <modal>|is it possible to|why not|why do not (?:you|we)"
    r"|(?:i|we)(?: want| need| would like|'d like)(?: you)? to|(?:how|what) about(?= \w+ing )"
    r"|(?!fl|app|supp|be|only)\w{3,}ly)[,:]? )+|,? (?:please|pl[sz]|for me|thanks|as well|a little|a bit)$"
)
_IN_THE_PICTURE = (
    r"(?:\b(?:shown|visible|seen|present|depicted|located) )?\b(?:in|from|to|into|within|for|on|throughout|across"
    r"|using|based on|given) (?:the|this|my) (?:<filler> )?(?:image|picture|photo|photograph|scene|frame|shot|pic)\b"
    r"(?!'| of| frame)"
)
# These parts of a clause say how to edit, what to leave alone, or what follows by itself.
_MANNER = (
    r"(?:,|,? and|,? but|,? while|,? whilst) (?:also |still )?<keeping>.*|, (?:creating|enhancing) .*"
    r"| (?:keeping|preserving|maintaining|ensuring|making sure|without (?!clothing)\w+ing) .*"
    r"|,? (?:in order )?to (?:match|blend|create|enhance|ensure|maintain|give (?:the|it)|simulate|add a \w+ of)\b.*"
    r"|,? (?:and|along with|together with|including|as well as) (?:all )?(?:its|their|his|her|the|any) "
    r"(?:\w+ ){0,2}(?:shadow|reflection|glow|highlight)s?\b(?!.* (?:to|into|with) )(?:(?! and ).)*"
)
_UNCHANGED = r"\b(?:unchanged|untouched|unaltered|unaffected|the same|as (?:it )?is|remains?|stays?|not change)\b"
# Most verbs are nouns too ("and paint brushes"), so they start a clause only before a word that starts an object.
_NEXT_COMMAND = (
    r"(?:,? (?:and then|and also|and|then|but|also|while)|,) (?=(?:please |pl[sz] |(?:can|could) you |\w+ly )?"
    r"(?:(?:add|remove|delete|replace|change|make|let|put|give|write|rewrite|removing|replacing|changing)\b"
    rf"|(?:<{_COMMANDS}>|have|freeze|melt|brighten|darken|blur|crop|zoom|adding|placing|putting)"
    rf" (?:(?:the|an?|it|them|all|some|on|off|in|out)\b|{QUOTE})"
    r"|(?:making|turning) (?:it|them) |it is |(?:the \w+|it) (?:should|must) ))"
)
# "Edit the photo by adding a cat" is "add a cat".
_BY_DOING = r"^<changing> (?:(?!\b(?:(?:in)?to|pose|posture|action)\b).)+? by (?=\w+ing )"
# After a plain command, any word before "the" is a verb. After "let the man sit", it would be the man's.
NEXT_VERB = r"(?:,|,? and|,? then) (?=(?!<preposition|determiner|degree>|and |\w+ing )\w+ (?:the|it|them|his|her)\b)"


def tidy(instruction: str) -> tuple[str, dict[str, str]]:
    """The text in lower case with single spaces, and its quotations as they were. A new line ends a sentence."""
    text = "".join(letter for letter in instruction if unicodedata.category(letter) not in ("Cf", "Co"))
    lines = (re.sub(r"^(?:[-*•]|\d+[.)]) ", "", " ".join(line.split())) for line in text.splitlines())
    text = re.sub(r"""^(["'])([^"]*)\1\.?$""", r"\2", "; ".join(filter(None, lines)))
    quotes: dict[str, str] = {}

    def put_aside(found: re.Match[str]) -> str:
        quotes[stand_in := chr(_FIRST_QUOTE + len(quotes))] = (found[1] or found[2]).strip()
        return f" {stand_in} " if found.re.pattern == _QUOTED else found[0].replace(quotes[stand_in], stand_in)

    text = re.sub(_QUOTED, put_aside, text)
    if not quotes and not text.isupper() and within(r"(?i)<lettering>|\b(?:write|says?|saying|reads)\b", text):
        text = pattern(_UNQUOTED).sub(put_aside, text)
    text = text.translate(str.maketrans({"‘": "'", "’": "'", "´": "'", "_": " ", "°": " degrees "}))
    text = re.sub(r"[—–]| --? ", ", ", unicodedata.normalize("NFKC", text).lower())
    text = re.sub(r"#(?:[0-9a-f]{3}){1,2}\b", lambda code: _color_name(code[0]), text)
    text = without(r"\s", "".join(letter for letter in text if unicodedata.category(letter) != "So"))
    for slip, right in _SLIPS.items():
        text = pattern(slip).sub(right, text)
    return text.strip(), quotes


def _color_name(code: str) -> str:
    """The plain color that the nearest of CSS's names ends in: "blue" for dodgerblue."""
    plain = {name: found[0] for name in ImageColor.colormap if (found := re.search(_PLAIN_COLOR, name))}
    return plain[min(plain, key=lambda name: math.dist(ImageColor.getrgb(name), ImageColor.getrgb(code)))]


def clauses_of(text: str) -> list[str]:
    """Each holds one command or statement."""
    tokens = re.findall(r"[^\W\d]+", text)
    if not tokens:
        raise Refusal("was given no instruction in words")
    english = words("determiner", "preposition", "adding", "removing", "changing") - {"a", "an", "in", "as"}
    other_script = any("LATIN" not in unicodedata.name(letter, "") for letter in "".join(tokens))
    if other_script or sum(token in words("foreign") for token in tokens) > sum(token in english for token in tokens):
        raise Refusal("reads only English")
    if within(_OTHER_PICTURE, text):
        raise Refusal("looks at one source picture only")
    found: list[str] = []
    for sentence in re.split(r"[;!?]+|\.+(?=\s|$)", text):
        parts = [_plain(part) for part in pattern(_NEXT_COMMAND).split(without(_BY_DOING, _plain(sentence)))]
        if parts[1:] and starts("<preposition>|instead of|based on|given", parts[0]) and not _asks_nothing(parts[0]):
            parts[:2] = [f"{without(_MANNER, parts[1])}, {parts[0]}"]  # "on the sign, add a bird"
        for part in parts:
            if not _asks_nothing(part := _plain(without(_IN_THE_PICTURE, part))):
                part = _as_command(without(_MANNER, part))
                found += pattern(NEXT_VERB).split(part) if starts("<adding|removing>|replace|convert", part) else [part]
    return [clause for clause in found if clause]


def _plain(clause: str) -> str:
    return without(_POLITE, clause.strip(" ,:"))


def _asks_nothing(clause: str) -> bool:
    if starts(r"(?:leave|keep) (?:only|just)\b|do not (?:want|like|need)\b", clause):
        return False
    stated = not starts(f"<{_COMMANDS}>|make|let|have|give", clause)
    return bool(starts("<keeping>", clause) or (stated and within(_UNCHANGED, clause)))


def _as_command(clause: str) -> str:
    """Gives "add a cat" for "adding a cat"."""
    if not (doing := whole(r"(\w+ing)( (?:<determiner>|it|them)\b.*)", clause)):
        return clause
    return ("make" if doing[1] == "making" else base_of(doing[1], *_COMMANDS.split("|")) or doing[1]) + doing[2]
