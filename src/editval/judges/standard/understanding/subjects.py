"""Where a statement's subject ends. Nothing marks the place in "make the baby elephant raise its trunk"."""

from collections.abc import Iterator

from editval.judges.standard.understanding.lexicon import base_of, starts, whole, words
from editval.judges.standard.understanding.nouns import Noun, is_modifier, split_core
from editval.judges.standard.understanding.qualities import described

_PRONOUNS = ("it", "he", "she", "they", "him", "them", "everything", "everyone", "me")
_HELPER = (
    r"<linking>|(?:should|could|would|must|will|needs? to|has to|ought to|have|has|had|wears?|contain|disappear|vanish"
    r"|looks? (?:like|as))\b|<modal> (?:be|have)\b|to <verb|linking|having>|not (?!<linking>)"
)
_DESCRIBING = (
    r"<degree|color|shade|material|pattern|shape|larger|smaller|expression|state|lighting|weather>"
    r"|\S+(?:ed|less|ful|ous)\b|an? |\S+ shaped"
)


def split_statement(body: str, opening: str) -> tuple[str, str] | None:
    """The subject and what is said of it. `opening` is the word before them, such as "make" or "let", if any."""
    tokens = body.split()
    if len(tokens) < 2:
        return None
    alone = len(tokens) == 2 or starts(r"<determiner|verb|linking|having|degree>|into|in\b", " ".join(tokens[1:]))
    if tokens[0] in _PRONOUNS or (tokens[0] in ("her", "this", "that") and alone):
        return tokens[0], " ".join(tokens[1:])
    at = next((min(places) for places in _signs(tokens, opening) if places), None)
    return None if at is None else (" ".join(tokens[:at]), " ".join(tokens[at:]))


def _signs(tokens: list[str], opening: str) -> Iterator[list[int]]:
    """The places where the subject could end, by each sign in turn, the surest first."""
    made, last = opening == "make", len(tokens) - 1
    small = words("determiner", "preposition") | {"of", "and", "which", "who"}
    cuts = [at for at in range(1, len(tokens)) if tokens[at - 1] not in small and not tokens[at - 1].endswith("'s")]
    after_noun = [at for at in cuts if not is_modifier(tokens[at - 1]) or tokens[at - 2] in ("in", "on")]
    onward = {at: " ".join(tokens[at:]) for at in cuts}

    def before(expression: str, places: list[int] = cuts) -> list[int]:
        return [at for at in places if starts(expression, onward[at])]

    helpers = before(_HELPER)
    if not opening:
        yield helpers
        yield [at for at in before(r"\w+s\b", after_noun) if base_of(tokens[at].rstrip(","), "verb", "noun_or_verb")]
        return
    verbs = before(r"<verb>(?!-| <linking>)", after_noun)
    if made and whole("<color>", tokens[last]):  # "make the soft drink red"
        verbs = [at for at in verbs if at != last - 1 or tokens[at] in ("look", "turn", "glow", "go", "get")]
    yield helpers if helpers and starts("<linking>", onward[helpers[0]]) else helpers + verbs
    yield before(r"(?:into|made|shaped like|resemble) " + ("|out of " if made else ""))
    descriptions = [at for at in before(_DESCRIBING) if described(Noun("thing"), onward[at].partition(" and ")[0])]
    doubtful_verbs = before("<noun_or_verb>(?!-)", after_noun)
    in_ing = [at for at in before(r"\w+ing\b", after_noun) if tokens[at] not in words("noun_in_ing")]
    yield from (
        (descriptions, doubtful_verbs) if made else (doubtful_verbs + in_ing * (tokens[0] == "the"), descriptions)
    )
    yield [at for at in before("an? ") if made and not tokens[at - 1].endswith("ing")]
    yield in_ing if tokens[0] == "the" else []
    # An unknown word is a verb if an object follows it.
    yield [at - 1 for at in before("<determiner>") if at - 1 in after_noun and not tokens[at - 1].endswith("ing")]
    if made and tokens[0] in words("determiner") - {"a", "an"}:
        yield before("<degree>|less ", after_noun)
        yield [last] if last in after_noun and not split_core(" ".join(tokens))[1] else []
