"""Commands that name an old and a new: "turn the dolphin into an orca", "change her pose from sitting to standing"."""

from dataclasses import replace

from editval.judges.standard.understanding.changes import PROPERTIES, becomes, property_of
from editval.judges.standard.understanding.lexicon import base_of, first_word, starts, whole, within, without, words
from editval.judges.standard.understanding.nouns import Noun, read_noun, split_list
from editval.judges.standard.understanding.objects import appears
from editval.judges.standard.understanding.qualities import acting
from editval.judges.standard.understanding.requests import Request
from editval.judges.standard.understanding.statements import predicated, read_statement

_TO = r"(?<!next)(?<!close)(?<!attached)(?<!due) (to) (?!the (?:left|right)\b.* (?:to|into|with) )"
#: What stands between the old and the new, the likeliest first.
_AFTER_REPLACE = (r" (with|by|for) (?=an? |some )", r" (with|by|for) ", r" (into) ", _TO)
_AFTER_CHANGE = (rf" (into) |{_TO}|,? (so)(?: that)? (?=<determiner>|it |he |she |they )", r" (for|with|by|as|using) ")
_LAST_RESORTS = (r" (in) (?=an? |.*<style|color_noun>|<color>)", r"^(to|into) ")
_SIDE = r"(?:(?:the|its|his|her) )?(?:far )?(?:left|right|top|bottom|center|middle|side|front|back|camera)\b"


def transforming(clause: str) -> list[Request]:
    if swapped := whole(r"(?:instead of|in place of) (.+?),? (?:<adding>|use|have|make it|show) (.+)", clause):
        return becomes(read_noun(swapped[1]), swapped[2])
    if built := whole(
        r"(?:build|rebuild|craft|construct|sculpt|carve|mold|create|remake) "
        r"(the .+?) (?:using|from|out of|with|in) (.+)",
        clause,
    ):
        return becomes(read_noun(built[1]), f"made of {built[2]}")
    if not (change := whole(r"(<changing|coloring>) (.+)", clause)):
        return []
    verb, text = change[1], change[2]
    if listed := whole(rf"([^:]*\b(?:{PROPERTIES['action']})(?: of [^:]+)?): (.+)", text):
        return becomes(read_noun(listed[1]), listed[2])
    if starts("swap|switch|exchange", verb) and within(r"\b(?:positions|places)\b", text):
        return []
    links = (*(_AFTER_REPLACE if starts("replace|swap|substitute", verb) else _AFTER_CHANGE), *_LAST_RESORTS)
    link = next(filter(None, (within(each, text) for each in links)), None)
    if link and not within(r"(?:,| by) \w+ing ", text[: link.start()]):
        return _from_old_to_new(verb, text[: link.start()], link[link.lastindex or 0], text[link.end() :])
    named = read_noun(text)
    if property_of(named)[0] == "action" and named.rest:  # "adjust his posture, leaning forward"
        return becomes(named, without(r"^(?:by )?(?:making|having) (?:him|her|it|them) |^by ", named.rest))
    if verb in words("coloring") and not named.definite:
        return appears(text)
    found = read_statement(f"make {text}") if verb in words("coloring") or verb in ("turn", "render", "set") else []
    return found if found and found[0].kind not in ("action", "object_replacement", "object_addition") else []


def _from_old_to_new(verb: str, old: str, link: str, new: str) -> list[Request]:
    old, _, earlier = f" {old}".partition(" from ")
    noun = read_noun(old.strip())
    if property_of(noun)[0] == "action":
        return becomes(noun, new, earlier)
    if link == "so":
        own = whole(r"(?:it|he|she|they) (.+)", new)
        return predicated(noun, own[1]) if own else read_statement(new)
    if link == "to" and starts(_SIDE, new) and verb in ("turn", "shift", "set", "transfer", "translate"):
        return []  # a turn or a move, which are read elsewhere
    if link == "to" and starts(r"(?:\w+ly )?(?:<verb|having>|face|stand|rest)(?<!look)(?<!drink) |look (?!like)", new):
        doer = replace(noun, name=noun.owner, owner="") if noun.owner and noun.is_a("body") else noun
        return [replace(found, from_state=earlier or found.from_state) for found in predicated(doer, new)]
    if within(rf"\b(?:{PROPERTIES['action']})$", old):  # "the sword swinging action", whose subject is not named
        return [acting(Noun(), new, earlier)]
    if _is_pose(new, earlier) or (noun.is_a("body") and noun.owner and not starts("an? |<color>", new)):
        return [acting(noun, new, earlier)]
    olds = split_list(old.strip()) if starts(" the .* and the ", old) and not within("<background>", old) else [old]
    return [found for each in olds for found in becomes(read_noun(each.strip()), new, earlier)]


def _is_pose(new: str, earlier: str) -> bool:
    """As in "from holding the cup to drinking", "to a full gallop" and "to smile"."""

    def is_doing(text: str) -> bool:
        first = first_word(text)
        return (
            first.endswith("ing") and first not in words("noun_in_ing") and bool(base_of(first, "verb", "noun_or_verb"))
        )

    is_whole_deed = starts(r"\w+(?:$|,| <preposition|determiner>| \w+ly\b| and | still)", new)
    return bool(
        (is_doing(new) and is_whole_deed)
        or (is_doing(earlier) and not read_noun(new).is_a("place"))
        or read_noun(new).is_a("gait")
        or whole("sit|stand|laugh|cry|sleep|fly", new)
    )
