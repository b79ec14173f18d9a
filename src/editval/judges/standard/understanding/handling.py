"""Commands that do something to an object: move it, or leave it in a state or a pose."""

from dataclasses import replace

from editval.judges.standard.understanding.changes import becomes
from editval.judges.standard.understanding.lexicon import (
    joined,
    participle,
    results_of_verbs,
    starts,
    whole,
    within,
    without,
    words,
)
from editval.judges.standard.understanding.nouns import SCENE, Noun, read_noun
from editval.judges.standard.understanding.objects import appears
from editval.judges.standard.understanding.places import moved, placed
from editval.judges.standard.understanding.qualities import acting, described, request
from editval.judges.standard.understanding.requests import Request

_VERTICAL = {"raise": "up", "lift": "up", "elevate": "up", "lower": "down"}
_WHERE_TO = (
    r" (?:(?:<degree>|further|farther) )*(?:(?<!next )(?<!close )to|towards?"
    r"|onto|into|closer|nearer|further|farther|away"
    r"|higher|so|(?<!the )(?:lower|(?:up|down|left|right|back|forward)(?:wards?)?))\b"
)
_PARTICLE = r"up|down|out|off|over|away|around|back|forward|open|apart|on|go"
_NOT_HANDLING = ("make", "have", "give", "get", "use", "do", "keep", "leave", "take", "look", "try", "let")
_IRREGULAR = {
    "lay": "lying",
    "hang": "hanging",
    "sit": "sitting",
    "stand": "standing",
    "spin": "spinning",
    "swing": "swinging",
    "throw": "thrown",
    "hold": "held",
    "blow": "blown",
    "shake": "shaken",
    "slide": "slid",
    "put": "",
    "set": "",
    "spread": "spread",
    "hit": "hit",
    "shut": "closed",
    "open": "open",
}


def moving(clause: str) -> list[Request]:
    move = whole(r"(<moving>) (?:(up|down) )?(.+)", clause)
    if not move or not (named := read_noun(move[3])).definite or move[1] == "drop":
        return []
    verb, text = move[1], without(r" from (?:(?! to | onto ).)+(?= (?:to|onto) )", move[3])
    cut = within(_WHERE_TO, text) or within(" <preposition>", text)
    noun, where = (read_noun(text[: cut.start()]), text[cut.start() + 1 :]) if cut else (named, move[2] or "")
    is_pose = (verb in _VERTICAL and named.owner) or (verb in ("put", "lay", "set") and whole("up|down", where))
    if is_pose or named.is_a("body") or starts("<body> and", named.name):
        return []
    if direction := _VERTICAL.get(verb) or ("center" if verb in ("center", "centre") else ""):
        return [found] if (found := moved(noun, direction)) else []
    if verb in words("adding") and starts(r"in the <background>", where):
        return appears(text)
    if noun.is_scene or (not noun.name and starts("(?:in|at) ", where)):
        return becomes(SCENE, where) or placed(Noun(), where)
    return placed(noun, where) if where else []


def handling(clause: str) -> list[Request]:
    done = whole(rf"(\w+)(?: ({_PARTICLE}))?(?: on| of)? ((?:<determiner>|it|him|them|one|left|right)\b.*)", clause)
    if not done or (done[1] in _NOT_HANDLING and done[2] != "go"):
        return []
    verb, particle, noun = done[1], done[2], read_noun(done[3])
    is_movement = verb in words("verb", "noun_or_verb", "moving")
    if is_movement and noun.is_a("body") and (noun.definite or starts("one|an? \\w+$|left|right", done[3])):
        owner = noun.owner or ("person" if starts("hand|arm|finger|thumb", noun.head) else "")
        which = read_noun(without(r" (?:to|towards?) .*", done[3])).which
        return [request("action", Noun(owner, which), joined(verb, particle, "the", noun.name, noun.rest))]
    if state := _state_after(verb, particle or (noun.rest if whole(_PARTICLE, noun.rest) else None)):
        if noun.is_a("background"):
            return [request("background", Noun(), f"{state} background")]
        manner = noun.rest if starts(r"in half|into |in two|open|flat", noun.rest) else ""
        form = described(noun, state) if whole("<color|shape>", state) else None
        return [form or request("state", noun, joined(state, manner))]
    if (
        not is_movement
        or not noun.name
        or noun.is_scene
        or (verb in words("moving") and verb != "drop" and not noun.rest and not particle)
    ):
        return []
    noun = replace(noun, which=read_noun(without(r" (?:to|towards?) .*", done[3])).which)
    purpose = r"\b(?:to|so (?:that )?(?:it|he|she|they)) ((?:\w+ly )?(?:<verb|linking>|faces?|stands?)\b.*)"
    if verb not in ("open", "close", "shut") and (aim := within(purpose, noun.rest)):
        return [acting(noun, without("^<linking> ", aim[1]))]
    manner = "" if verb in ("open", "close", "shut") else joined(particle, noun.rest)
    return [request("action", noun, joined(_IRREGULAR.get(verb, participle(verb)), manner))]


def _state_after(verb: str, particle: str | None) -> str | None:
    results = results_of_verbs()
    if state := results.get(joined(verb, particle)) or results.get(verb):
        return state
    undone = whole(r"(un|re|de)(\w+)", verb)
    return f"{undone[1]}{results[undone[2]]}" if undone and undone[2] in results else None
