"""Clauses that say how things should be: "let the cat sit", "the van could be red", "what if she had a hat?"."""

from dataclasses import replace

from editval.judges.standard.understanding.changes import becomes
from editval.judges.standard.understanding.lexicon import base_of, first_word, starts, whole, within, without, words
from editval.judges.standard.understanding.nouns import Noun, read_noun, split_core, split_list
from editval.judges.standard.understanding.objects import appears, gains, goes
from editval.judges.standard.understanding.places import moved, placed
from editval.judges.standard.understanding.qualities import acting, described, request
from editval.judges.standard.understanding.requests import Request
from editval.judges.standard.understanding.subjects import split_statement

_WISH = r"(?:i|we)(?: want| need| would like|'d like)|(?:how|what) about"
_OPENING = (
    r"((?:make|have) it so(?: that)?|make like|make it look (?:like|as if)(?= the (?!<scene>).* <linking>)|what "
    r"(?:would happen )?if|how about if|if|imagine|suppose|i wish"
    rf"|let|make|have|get|allow|cause|<modal>|{_WISH}) (.+)"
)
_THERE_IS = (
    r"(?:there|we|you) (?:<modal> )?(?:also |now )?(not |no longer )?(?:to )?"
    r"(?:<linking>|have|had|see) (?:also |now )?(.+)"
)
_LINK = (
    r"(?:<linking>|turns?(?= (?:into|to an?|<color|state|shape|weather|material>))"
    r"|gets?(?= <expression|state|larger|smaller>)"
    r"|looks?(?! (?!like|as)<preposition>| (?:away|left|right|back|straight|\w+wards?|\w+ly|ahead)\b))(?: now| also)? "
)
_SWAPPED = (
    r"(?:replaced|changed?|turned|swapped|transformed|converted|switched|substituted|exchanged) "
    r"(?:to|into|with|by|for) (.+)"
)
_HAS = (
    r"(?:<having>|(?:covered|filled|topped|decorated|dressed|wrapped|surrounded|coated) "
    r"(?:with|in|by)|full of|with) (.+)"
)
_HAS_A_PLACE = r"\b(?:instead|in place)\b|\b(?:on|in|next to|near|behind|under) (?:\w+ ){0,2}the\b(?! style)"
_SOMEWHERE = r"(?:in|on|at|inside|next to|near|under|behind|above|beside|by|to|over|closer to) "


def read_statement(clause: str) -> list[Request]:
    if unwanted := whole(
        r"(?:(?:(?:i|we) )?(?:don't|do not) (?:want|need|like)(?: to see)?|no more|no(?!.* be\b)|without) (.+)", clause
    ):
        return goes(unwanted[1])
    if absent := whole(r"no (.+?) (?:should|must) be (?:there|here|visible)", clause):
        return goes(absent[1])
    opened = whole(_OPENING, clause)
    opening, body = (opened[1], opened[2]) if opened else ("", clause)
    if there := whole(_THERE_IS, body):
        return goes(there[2]) if there[1] else appears(there[2])
    if did := whole(r"(?:we|you) (?:added|put|(removed)) (.+)", body):
        return goes(did[2]) if did[1] else appears(did[2])
    if swapped := whole(r"instead of (.+?),? there (?:<modal> )?<linking> (.+)", body):
        return becomes(read_noun(swapped[1]), swapped[2])
    if parts := split_statement(body, opening):
        subject, predicate = parts
        if _is_new(subject, predicate, opening):
            return appears(f"{subject} that {predicate}")
        subjects = split_list(subject) if starts("the .* and the ", subject) else [subject]
        return [found for each in subjects for found in predicated(read_noun(each), predicate)]
    if whole(f"have|get|make|{_WISH}", opening):
        core, rest = split_core(body)
        if not read_noun(body).definite:
            return appears(body)
        return predicated(read_noun(core), rest) if rest else []
    return []


def _is_new(subject: str, predicate: str, opening: str) -> bool:
    """Whether the statement brings its subject into the picture: "let a rat sniff the broccoli"."""
    if read_noun(subject).definite or starts("one ", subject) or predicate.startswith("be the back"):
        return False
    if opening == "make":
        return bool(starts("an? ", subject) and starts("<verb|noun_or_verb>(?<!look)|appear", predicate))
    is_changed = (
        r"<linking> <color|material|state|expression>$|\b"
        r"(?:replaced?|changed|turned|converted|transformed|removed|disappear)\b"
    )
    return not within(is_changed, predicate) and not (
        whole("<person>", subject) and not subject.endswith(("s", "people"))
    )


def predicated(noun: Noun, predicate: str) -> list[Request]:
    """The change that makes `predicate` true of `noun`."""
    needs_a_verb = starts("<modal>", predicate)
    predicate = without(r"^(?:(?:<modal>|to|now|also|all|directly) )+", predicate)
    if lacking := whole(
        r"(?:<linking> )?(?:(?:not|no longer|doesn't|does not) (?:be )?<having>|without) (.+)", predicate
    ):
        return goes(lacking[1])
    if whole(r"disappears?|vanish(?:es)?|go away|(?:<linking> )?not (?:be )?(?:there|visible)", predicate):
        return [request("object_removal", noun, noun.name)] if noun.name else []
    if whole(r"be (?:in )?the <background>", predicate) and not noun.definite:
        return [request("background", Noun(), noun.name)]
    link = starts(_LINK, predicate)
    rest = predicate[link.end() :] if link else predicate
    if swapped := whole(_SWAPPED, rest):
        return becomes(noun, swapped[1])
    if (had := whole(_HAS, rest)) and not starts(
        r"(?:hold|carr)\w* (?:the|its|his|her|their|hands|<preposition>)\b", rest
    ):
        return gains(noun, had[1])
    if starts(r"not\b(?!.* but )", rest):
        return [request("state", noun, rest)] if noun.name else []
    if not noun.name and not starts("<verb>|<preposition>", rest) and within(_HAS_A_PLACE, rest):
        return appears(rest)  # "it should be a cake on the plate"
    if _is_deed(rest, linked=bool(link)) and not noun.is_scene and not noun.is_a("background"):
        return _doing(noun, rest)
    if starts(_SOMEWHERE, rest) and not noun.is_scene and not described(noun, rest) and not within("<style>", rest):
        return (not noun.name and becomes(noun, rest)) or placed(noun, rest)
    found = becomes(noun, rest) if link or not needs_a_verb else []
    # A lone word that no list knows could be an adjective or a noun. As a state, it suits either.
    if (
        found
        and found[0].kind == "object_replacement"
        and whole(r"(?:<degree> )?\w+(?:y|ic|al|ish|ive|an|er|en|ble|nt)", rest)
    ):
        return [replace(found[0], kind="state", from_state="")]
    return found


def _is_deed(text: str, linked: bool) -> bool:
    first = first_word(text)
    if first.endswith("ing"):
        return bool(base_of(first, "verb", "noun_or_verb", "moving")) and (
            first not in words("noun_in_ing") or " " in text
        )
    if linked or whole(r"light <color>|fall|snow\b.*", text):
        return False
    has_object = starts(r"(?!<preposition|degree>|resemble)\w+ (?:the|an?|its|his|her|their)\b", text)
    return bool(first == "not" or base_of(first, "verb", "noun_or_verb") or has_object)


def _doing(noun: Noun, deed: str) -> list[Request]:
    if starts(r"(?:move|shift|go)s? (?:to|up|down|left|right)", deed) and (move := moved(noun, deed.partition(" ")[2])):
        return [move]
    if glowing := whole(r"(?:glow\w*|shine|shining|light up)\b(.*)", deed):
        return [request("lighting", noun, f"glowing{glowing[1]}")]
    return [acting(noun, deed)]
