"""An edit list's clipped targets as English phrases: "close eyes" is "close its eyes", "lay" is "lying down"."""

import re

from editval.vocabulary.english import indefinite, is_plural

_SPELLING = {"expresso": "espresso", "upside down": "upside-down", "cross body": "crossbody", "tea cup": "teacup"}
_PEOPLE = {"person", "man", "woman", "boy", "girl", "child", "baby", "couple", "player", "batter", "skier", "surfer"}
_BODY = r"(?:eye|ear|mouth|head|tongue|arm|hand|palm|leg|paw|tail|wing|knee|finger)s?|foot|feet"
_NOT_A_NOUN = {
    *("up", "down", "out", "off", "over", "back", "away", "around", "forward", "backward", "left", "right", "still"),
    *("in", "on", "at", "to", "into", "with", "from", "under", "through", "and", "his", "her", "its", "their"),
    *("something", "high", "low", "fast", "upright", "straight", "asleep", "together", "upside-down"),
}
_LINKING_VERBS = {"look", "be", "become", "seem", "get", "turn", "fall", "play", "go"}
_WHOLE_ACTIONS = {"lay": "lie down", "lay down": "lie down", "lie": "lie down", "hit": "hit something"}
_BEFORE_A_NOUN = re.compile(
    r"(.+\s(?:in|on|with|(?:catch|hold|wear|rid|eat|carry)ing)|(?:view|picture|photo) of)\s(.+)"
)


def spelt(words: str) -> str:
    """With the published list's slips mended."""
    for slip, right in _SPELLING.items():
        words = re.sub(rf"\b{slip}\b", right, words)
    return words


def with_article(noun: str) -> str:
    """`indefinite`, also for a noun further in: "a woman in a bridal gown"."""
    if (match := _BEFORE_A_NOUN.fullmatch(noun)) and match[2].split()[0] not in {*_NOT_A_NOUN, "top", "front"}:
        noun = f"{match[1]} {indefinite(match[2])}"
    return indefinite(noun)


def bare(noun: str) -> str:
    """Without an article."""
    return re.sub(r"^(?:an?|the)\s+", "", noun, flags=re.IGNORECASE)


def takes_they(subject: str) -> bool:
    return is_plural(subject) or subject.lower().rpartition(" ")[2] in _PEOPLE


def is_gerund(action: str) -> bool:
    return bool(re.match(r"\w*[aeiouy]\w*ing\b", action))


def verb_phrase(action: str, subject: str) -> str:
    """What follows "Make the cat": the action with the small words that a list leaves out."""
    action = _WHOLE_ACTIONS.get(action.lower(), action.removeprefix("to "))
    if action.endswith(("hold hands", "holding hands", "shake hands", "shaking hands")):
        return action
    verb, _, rest = action.partition(" ")
    owner = "their" if takes_they(subject) else "its"
    rest = re.sub(rf"(^|\b(?:between|on|with|over)\s)({_BODY})\b", rf"\1{owner} \2", rest)
    rest = re.sub(r"\bin air\b", "in the air", rest)
    first = rest.partition(" ")[0]
    noun = re.split(r"\s(?:between|over|under|into|to|up|down)\b", rest)[0]
    countable = indefinite(noun) != noun and indefinite(first) != first
    if first and countable and first not in _NOT_A_NOUN and not first.endswith("ly") and verb not in _LINKING_VERBS:
        rest = f"the {rest}"
    return f"{verb} {rest}".strip()


def gerund(phrase: str) -> str:
    """A verb phrase in progress: "sitting", "lying down", "raising their arm"."""
    if is_gerund(phrase):
        return phrase
    verb, _, rest = phrase.partition(" ")
    if verb.endswith("ie"):
        verb = verb[:-2] + "y"
    elif re.search(r"\w[^eoy]e$", verb):
        verb = verb[:-1]
    elif re.fullmatch(r"(?:s?qu|[^aeiou]*)[aeiou][^aeiouwxy]", verb):
        verb += verb[-1]
    return f"{verb}ing {rest}".strip()
