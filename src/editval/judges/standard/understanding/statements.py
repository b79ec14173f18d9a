"""Clauses that say how things should be: "let the cat sit", "the van could be red", "what if she had a hat?"."""

from collections.abc import Iterator

from editval.judges.standard.understanding.changes import Change, appears, becomes, described, gains, placed
from editval.judges.standard.understanding.lexicon import is_deed, starts, whole, within, without, words
from editval.judges.standard.understanding.nouns import Noun, is_modifier, read_noun, split_core, split_list

_WISH = r"(?:i|we)(?: want| need| would like|'d like)|(?:how|what) about"
_OPENING = (
    r"((?:make|have) it so(?: that)?|make it look (?:like|as if)(?= the (?!<scene>).* <linking>)"
    rf"|(?:what|what would happen|how about) if|imagine|suppose|i wish|let|make|have|get|<modal>|{_WISH}) (.+)"
)
_THERE_IS = r"(?:there|we|you) (?:<modal> )?(?:also |now |to )?(?:<linking>|have|had|see|added|put) (?:also |now )?(.+)"
_LINK = (
    r"(?:<linking>|(?:turn|get)s?(?= (?!on |off )(?:into|to an?|<color|state|shape|weather|material|larger|smaller>))"
    r"|looks?(?! (?!like|as)<preposition>| (?:away|left|right|back|straight|\w+wards?|\w+ly|ahead)\b))(?: now| also)? "
)
_SWAPPED = r"(?:replaced|changed?|turned|swapped|transformed|converted|switched) (?:to|into|with|by|for) (.+)"
_HAS = r"(?:<having>|(?:covered|filled|topped|decorated|dressed|wrapped|coated) (?:with|in)|full of|with) (.+)"
_HAS_A_PLACE = r"\b(?:instead|in place)\b|\b(?:on|in|next to|near|behind|under) (?:\w+ ){0,2}the\b(?! style)"
_SOMEWHERE = r"(?:in|on|at|inside|next to|near|under|behind|above|beside|by|to|over|closer to) "
_PRONOUNS = ("it", "he", "she", "they", "him", "them", "everything", "everyone", "me")
_HELPER = (
    r"<linking>|(?:should|could|would|must|will|needs? to|has to|ought to|have|has|had|wears?|contain"
    r"|looks? (?:like|as))\b|<modal> (?:be|have)\b|to <verb|linking|having>"
)


def read_statement(clause: str) -> list[Change]:
    opened = whole(_OPENING, clause)
    opening, body = (opened[1], opened[2]) if opened else ("", clause)
    if there := whole(_THERE_IS, body):
        return appears(there[1])
    if not opening and within(r"^my |\b(?:is|are|looks?|seems?) (?:too|a bit|a little|so|kind of|rather)\b", body):
        return []  # a complaint, whose opposite is wanted
    if parts := _split(body, opening):
        subject, predicate = parts
        if _is_new(subject, predicate, opening):
            return appears(f"{subject} that {predicate}")
        subjects = split_list(subject) if starts("the .* and the ", subject) else [subject]
        return [found for each in subjects for found in predicated(read_noun(each), predicate)]
    if not whole(f"have|get|make|{_WISH}", opening):
        return []
    core, rest = split_core(body)
    if read_noun(body).definite:
        return predicated(read_noun(core), rest) if rest and "," not in rest else []
    return appears(body)


def _is_new(subject: str, predicate: str, opening: str) -> bool:
    """Whether the statement brings its subject into the picture: "let a rat sniff the broccoli"."""
    if read_noun(subject).definite or starts("one ", subject) or predicate.startswith("be the back"):
        return False
    if opening == "make" or not (opening or starts("<modal>", predicate)):
        acts = starts(r"<verb|noun_or_verb>(?<!look)|appear|are |\w+s ", predicate)
        return bool(acts and starts("an? |people", subject))
    is_changed = r"<linking> <color|material|state|expression>$|\b(?:replaced?|changed|turned|converted|transformed)\b"
    is_someone = whole("<person>", subject) and not subject.endswith(("s", "people"))
    return not within(is_changed, predicate) and not is_someone


def predicated(noun: Noun, predicate: str) -> list[Change]:
    """The change that makes `predicate` true of `noun`."""
    needs_a_verb = starts("<modal>", predicate)
    predicate = without(r"^(?:(?:<modal>|to|now|also|all|directly) )+", predicate)
    if whole(r"be (?:in )?the <background>", predicate) and not noun.definite:
        return [Change("background", Noun(), noun.name)]
    link = starts(_LINK, predicate)
    rest = predicate[link.end() :] if link else predicate
    if swapped := whole(_SWAPPED, rest):
        return becomes(noun, swapped[1])
    if had := whole(rf"(?!(?:hold|carr)\w* (?:the|its|his|her|their|hands|<preposition>)\b){_HAS}", rest):
        return gains(noun, had[1])
    if not noun.name and not starts("<verb|preposition>", rest) and within(_HAS_A_PLACE, rest):
        return appears(rest)  # "it should be a cake on the plate"
    has_object = starts(r"(?!<preposition|degree>|resemble)\w+ (?:the|an?|its|his|her|their)\b", rest)
    acts = (is_deed(rest) or has_object) and (not link or starts(r"\w+ing\b", rest))
    if acts and not noun.is_a("scene", "background"):
        if moves := whole(r"(?:move|shift|go)s? ((?:to|up|down|left|right)\b.*)", rest):
            return [placed(noun, moves[1])]
        glowing = whole(r"(?:glow\w*|shine|shining|light up)\b(.*)", rest)
        return [Change("lighting", noun, f"glowing{glowing[1]}") if glowing else Change("action", noun, rest)]
    if starts(_SOMEWHERE, rest) and not described(noun, rest):
        if within("<style>", rest) or noun.is_a("scene"):
            return becomes(noun, rest)
        return becomes(Noun(), rest) if whole(r"\w+ (?:the )?<weather>", rest) else [placed(noun, rest)]
    return becomes(noun, rest, bare_noun=bool(link)) if link or not needs_a_verb else []


def _split(body: str, opening: str) -> tuple[str, str] | None:
    """The subject and what is said of it. Nothing marks the place in "make the baby elephant raise its trunk"."""
    tokens = body.split()
    if len(tokens) < 2:
        return None
    alone = len(tokens) == 2 or starts(r"<determiner|verb|linking|having|degree>|into|in\b", " ".join(tokens[1:]))
    if tokens[0] in _PRONOUNS or (tokens[0] in ("her", "this", "that") and alone):
        return tokens[0], " ".join(tokens[1:])
    at = next((min(places) for places in _signs(tokens, opening) if places), None)
    return (
        None
        if at is None or "," in tokens[at - 1] + " ".join(tokens[2:at])
        else (" ".join(tokens[:at]), " ".join(tokens[at:]))
    )


def _signs(tokens: list[str], opening: str) -> Iterator[list[int]]:
    """The places where the subject could end, by each sign in turn, the surest first."""
    made, last = opening == "make", len(tokens) - 1
    small = words("determiner", "preposition") | {"of", "and", "which", "who"}
    cuts = [at for at in range(1, len(tokens)) if tokens[at - 1] not in small and not tokens[at - 1].endswith("'s")]
    ends_a_place = [at for at in cuts if within(r"\b[io]n (?:\w+|the (?:left|right|middle))$", " ".join(tokens[:at]))]
    after_noun = [at for at in cuts if not is_modifier(tokens[at - 1]) or at in ends_a_place]
    onward = {at: " ".join(tokens[at:]) for at in cuts}

    def before(expression: str, places: list[int] = cuts) -> list[int]:
        return [at for at in places if starts(expression, onward[at])]

    helpers = before(_HELPER)
    if not opening:
        yield helpers
        yield [at for at in before(r"\w+s\b", after_noun) if is_deed(onward[at])]
        return
    verbs = before(r"(?:<verb>|stand up)(?!-| <linking>)", after_noun)
    if made and whole("<color>", tokens[last]):  # "make the soft drink red"
        verbs = [at for at in verbs if at != last - 1 or tokens[at] in ("look", "turn", "glow", "go", "get")]
    yield helpers if helpers and starts("<linking>", onward[helpers[0]]) else helpers + verbs
    yield before(r"(?:into|made|shaped like|resemble) " + ("|out of " if made else ""))
    descriptions = [
        at for at in before(r"(?!of |on |off |out |\w+s )") if described(Noun(), onward[at].split(" and ")[0])
    ]
    doubtful = before("<noun_or_verb>(?!-)", after_noun)
    in_ing = before(r"(?!<noun_in_ing>)\w+ing\b", after_noun) if tokens[0] == "the" else []
    yield from (descriptions, doubtful) if made else (doubtful + in_ing, descriptions)
    yield [at for at in before("an? ") if made and not tokens[at - 1].endswith("ing")] or in_ing
    # An unknown word is a verb if an object follows it.
    yield [at - 1 for at in before("<determiner>") if at - 1 in after_noun and not tokens[at - 1].endswith("ing")]
    if made and tokens[0] in words("determiner") - {"a", "an"}:
        yield before("<degree>", after_noun)
        yield [last] if last in after_noun and not split_core(" ".join(tokens))[1] else []
