"""Clauses that say how things should be: "let the cat sit", "the van could be red", "what if she had a hat?"."""

from dataclasses import replace

from editval.judges.standard.understanding.lexicon import base_of, starts, whole, within, without, words
from editval.judges.standard.understanding.nouns import Noun, is_modifier, read_noun, split_core, split_list
from editval.judges.standard.understanding.requests import Request
from editval.judges.standard.understanding.results import (
    acting,
    appears,
    becomes,
    described,
    gains,
    goes,
    moved,
    request,
)

_OPENING = (
    r"(?:make it so(?: that)?|make (?:it )?(?:look )?like|have it so(?: that)?|what (?:would happen )?if|how about if|if|imagine|suppose"
    r"|i wish|let|make|have|get|allow|cause|<modal>|(?:i|we)(?: want| need| would like|'d like))"
)


def read_statement(clause: str) -> list[Request]:
    if unwanted := whole(
        r"(?:(?:i|we) )?(?:don't|do not) (?:want|need|like)(?: to see)? (.+)|(?:no more|no|without) (.+)", clause
    ):
        return goes(unwanted[1] or unwanted[2])
    opening = starts(rf"{_OPENING} ", clause)
    body = clause[opening.end() :] if opening else clause
    if there := whole(
        r"(?:there|we|you) (?:<modal> )?(?:also |now )?(not |no longer )?(?:to )?(?:<linking>|have|had|see) (?:also |now )?(.+)",
        body,
    ):
        return goes(there[2]) if there[1] else appears(there[2])
    if opening and (commanded := whole(r"(?:we|you) (added|put|removed) (.+)", body)):
        return goes(commanded[2]) if commanded[1] == "removed" else appears(commanded[2])
    if parts := _subject_and_predicate(body, asked=bool(opening), made=clause.startswith("make ")):
        subjects = split_list(parts[0]) if starts("the .* and the ", parts[0]) else [parts[0]]
        if (
            not read_noun(parts[0]).definite
            and not starts(r"one |make |an? \w+ of the", clause)
            and not parts[1].startswith("be the back")
        ):
            if not within(r"<color>$|\b(?:replaced?|changed|turned|removed|disappear)\b", parts[1]):
                return appears(f"{parts[0]} {_as_place(parts[1])}")
        return [found for subject in subjects for found in predicated(read_noun(subject), parts[1])]
    if starts(r"(?:have|get|make|(?:i|we)(?: want| need| would like|'d like)|(?:how|what) about) ", clause):
        wanted = without(r"^(?:how|what) about ", body)
        if not read_noun(wanted).definite:
            return appears(wanted)
        core, rest = split_core(wanted)
        return predicated(read_noun(core), rest) if rest else []
    return []


def _as_place(predicate: str) -> str:
    """What a new subject does, in a form that ends its name: "sit on the bed" as "that sit on the bed"."""
    return f"that {predicate}"


def _subject_and_predicate(body: str, asked: bool, made: bool) -> tuple[str, str] | None:
    """Nothing marks where "the baby elephant" ends and "raise its trunk" starts, so the surest signs are tried first."""
    tokens = body.split()
    if len(tokens) > 1 and tokens[0] in ("it", "he", "she", "they", "him", "them", "everything", "everyone", "me"):
        return tokens[0], " ".join(tokens[1:])
    if (
        len(tokens) > 1
        and tokens[0] in ("her", "this", "that")
        and (len(tokens) == 2 or starts(r"<determiner|verb|linking|having|degree>|into|in\b", " ".join(tokens[1:])))
    ):
        return tokens[0], " ".join(tokens[1:])
    small = words("determiner", "preposition") | {"of", "and", "which", "who"}
    cuts = [at for at in range(1, len(tokens)) if tokens[at - 1] not in small and not tokens[at - 1].endswith("'s")]
    after_noun = [
        at
        for at in cuts
        if not is_modifier(tokens[at - 1]) or (at > 1 and tokens[at - 2] in ("in", "the") and at + 1 == len(tokens))
    ]

    def onward(at: int) -> str:
        return " ".join(tokens[at:])

    def is_verb(at: int, names: str) -> bool:
        word = tokens[at].rstrip(",")
        return word in words(names) or (
            word.endswith("ing") and word not in words("noun_in_ing") and not made and False
        )

    helper = r"(?:<linking>|(?:should|could|would|must|will|needs? to|has to|ought to|have|has|had|wear|wears|contain|disappear|vanish)\b|<modal> (?:be|have)\b|to <verb|linking|having>)"
    signs = [[at for at in cuts if starts(helper, onward(at))]]
    if asked:
        sure = [at for at in after_noun if is_verb(at, "verb") and not starts("<linking>", onward(at + 1))]
        sure = [
            at
            for at in sure
            if not (
                made
                and at + 2 == len(tokens)
                and whole("<color>", tokens[-1])
                and tokens[at] not in ("look", "turn", "glow", "go", "get")
            )
        ]
        signs[0] = sorted(
            signs[0][:1] + [at for at in sure if not signs[0] or not starts("<linking>", onward(signs[0][0]))]
        )
        signs.append(
            [at for at in cuts if starts(r"(?:into|out of|made|shaped like|look|looks|resemble|not) ", onward(at))]
        )
        ending = [
            at
            for at in cuts
            if not starts("<preposition> ", onward(at))
            and not within("<preposition>", " ".join(tokens[1:at])[-3:])
            and described(Noun("thing"), onward(at))
        ]
        plain = [at for at in ending if _is_all_description(onward(at))]
        doubtful = [at for at in after_noun if is_verb(at, "noun_or_verb")]
        signs += [plain, doubtful] if made else [doubtful, plain]
        signs.append([at for at in cuts if made and tokens[at] in ("a", "an") and not tokens[at - 1].endswith("ing")])
        signs.append(
            [at for at in after_noun if tokens[at].endswith("ing") and tokens[at] not in words("noun_in_ing")]
            if tokens[0] == "the"
            else []
        )
        signs.append(
            [
                at - 1
                for at in cuts
                if at - 1 in after_noun and tokens[at] in words("determiner") and not tokens[at - 1].endswith("ing")
            ]
        )
        if made and tokens[0] in words("determiner") - {"a", "an"}:
            signs.append([at for at in after_noun if starts("<degree>|less ", onward(at))])
            signs.append([len(tokens) - 1] if len(tokens) - 1 in cuts and not split_core(body)[1] else [])
    at = next((found[0] for found in signs if found), None)
    return None if at is None else (" ".join(tokens[:at]), onward(at))


def _is_all_description(text: str) -> bool:
    """Whether it starts with a describing word: "dark red" does, and "truck metal" does not."""
    return bool(
        starts(
            r"<degree|color|shade|material|pattern|shape|larger|smaller|expression|state|lighting|weather>|\S+(?:ed|less|ful|ous)\b|an? |\S+ shaped",
            text,
        )
    )


def predicated(noun: Noun, predicate: str) -> list[Request]:
    """The change that makes `predicate` true of `noun`."""
    predicate = without(r"^(?:(?:<modal>|to|now|also|all) )+", predicate)
    if lacking := whole(
        r"(?:<linking> )?(?:(?:not|no longer|doesn't|does not) (?:be )?<having>|without) (.+)", predicate
    ):
        return goes(lacking[1])
    if whole(r"disappears?|vanish(?:es)?|go away|(?:<linking> )?not (?:be )?(?:there|visible)", predicate):
        return [request("object_removal", noun, noun.name)] if noun.name else []
    if whole(r"be (?:in )?the <background>", predicate) and not noun.definite:
        return [request("background", Noun(), noun.name)]
    linked = starts(
        r"(?:<linking>|turns?(?= (?:into|to an?|<color|state|shape|weather|material>))|gets?(?= <expression|state|larger|smaller>)|looks?(?! (?:at|up|down|to|towards?|away|left|right|back|forward|straight|over|into|out|in|\w+wards?|directly|behind|ahead)\b))(?: now| also)? ",
        predicate,
    )
    rest = predicate[linked.end() :] if linked else predicate
    if swapped := whole(
        r"(?:replaced|changed?|turned|swapped|transformed|converted|switched|substituted|exchanged) (?:to|into|with|by|for) (.+)",
        rest,
    ):
        return becomes(noun, swapped[1])
    if had := whole(
        r"(?:<having>|(?:covered|filled|topped|decorated|dressed|wrapped|surrounded|coated) (?:with|in|by)|full of|with) (.+)",
        rest,
    ):
        if not (starts("hold|carr", rest) and read_noun(had[1]).definite):
            return gains(noun, had[1])
    if starts(r"not\b(?!.* but )", rest):
        return [request("state", noun, rest)] if noun.name else []
    first = rest.partition(" ")[0].rstrip(",")
    if (
        not noun.name
        and starts("<determiner>", rest)
        and within(r"\b(?:instead|in place)\b|<preposition> (?:\w+ ){0,2}the\b", rest)
    ):
        return appears(rest)
    if noun.is_scene or not noun.name or noun.head in words("background"):
        if whole("rain|snow|raining|snowing", first) or first not in words("verb"):
            return becomes(noun, rest)
    if starts(
        r"(?:in|on|at|inside|next to|near|under|behind|above|beside|by|to|over|closer to|facing) ", rest
    ) and not described(noun, rest):
        return placed(noun, rest)
    if starts(r"(?:move|moved|shift|shifted|go) (?:to|up|down|left|right)", rest):
        return [found] if (found := moved(noun, rest.partition(" ")[2])) else []
    if whole(r"glow\w*|shine|shining|light up", first if first != "light" else rest):
        return [request("lighting", noun, f"glowing {rest.partition(' ')[2]}".strip())]
    is_verb = first in words("verb", "noun_or_verb") if not linked else False
    is_doing = (
        first.endswith("ing")
        and base_of(first, words("verb", "noun_or_verb"))
        and (first not in words("noun_in_ing") or " " in rest)
    )
    unknown_verb = (
        not linked
        and starts(r"\w+ (?:the|an?|its|his|her|their)\b", rest)
        and not starts("<preposition|degree>|resemble", rest)
    )
    if (is_verb and not whole(r"light <color>", rest)) or is_doing or unknown_verb or first == "not":
        return [acting(noun, rest)]
    found_now = becomes(noun, rest)
    # A lone word that no list knows could be an adjective or a noun. As a state, it suits either.
    if (
        found_now
        and found_now[0].kind == "object_replacement"
        and noun.name
        and whole(r"(?:<degree> )?\w+(?:y|ic|al|ish|ive|an|er|en|ble|nt)", rest)
    ):
        return [replace(found_now[0], kind="state", from_state="")]
    return found_now


def placed(noun: Noun, where: str) -> list[Request]:
    """Something that is there already is to be somewhere: in a new setting, by a new object, or elsewhere in the picture."""
    if (across := moved(noun, where)) and across.kind != "action":
        return [across]
    place = whole(r"<preposition>(?: to| front of| top of| of)? (.+)", where)
    new = read_noun(place[1]) if place else Noun()
    if (
        new.name
        and (new.head in words("place") or new.name in words("place"))
        and (not new.definite or starts("in|at", where))
        and new.head != "background"
    ):
        return [request("background", noun, new.name)]
    if setting := within(r"\b(?:in|at) an? ((?:\w+ ){0,2}<place>)", where):
        return [request("background", noun, setting[1])]
    if new.name and not new.definite:
        return [request("alter_parts" if new.head in words("worn") else "object_addition", noun, new.name)]
    return [across] if across else []
