"""Changes of where something is."""

from editval.judges.standard.understanding.lexicon import starts, whole, within, without
from editval.judges.standard.understanding.nouns import Noun, read_noun
from editval.judges.standard.understanding.qualities import acting, request
from editval.judges.standard.understanding.requests import Request

_TOWARDS = r"(?:(?:over|further|farther|more|back|closer|to|towards?|into|in|on|at|the|far|very|its|his|her) )*"
_DIRECTIONS = {
    "left": r"(?:(?:top|upper|bottom|lower)[ -])?left(?:wards?|most|-hand)?",
    "right": r"(?:(?:top|upper|bottom|lower)[ -])?right(?:wards?|most|-hand)?",
    "center": r"cent(?:er|re)|middle",
    "up": r"up|upwards?|higher|top(?! of (?!(?:the )?<scene>))|upper",
    "down": r"down|downwards?|lower|bottom",
}
_NEARER = r"(?:closer|nearer|forward|towards?)(?: to)?(?: the (?:camera|viewer|front))?|.*\bthe foreground"
_FURTHER = (
    r"(?:(?:further|farther|far|back|backwards?|away) ?)+(?:from the "
    r"(?:camera|viewer))?|.*to the (?:background|distance)"
)


def moved(noun: Noun, where: str) -> Request | None:
    """A move across the picture, or nearer or further. A move to a place that is described is judged like a pose."""
    where = without(r"^(?:<degree> )+", where)
    if not noun.name or noun.is_scene or not where:
        return None
    for direction, names in _DIRECTIONS.items():
        if starts(rf"{_TOWARDS}(?:{names})\b(?! <body>)", where):
            return request("position_replacement", noun, direction)
    if whole(_NEARER, where) or whole(_FURTHER, where):
        return request("size", noun, "larger" if whole(_NEARER, where) else "smaller")
    if purpose := whole(r"(?:to|so that|so) ((?:\w+ly )?(?:<verb|linking>|face|stand|it|he|she|they)\b.*)", where):
        return acting(noun, without("^<linking> ", purpose[1]))
    preposition, _, place = where.partition(" ")
    return request(
        "action", noun, f"{ {'to': 'at', 'onto': 'on', 'into': 'in'}.get(preposition, preposition) } {place}"
    )


def placed(noun: Noun, where: str) -> list[Request]:
    """Something that is there already is to be elsewhere in the picture, in a new setting, or by a new object."""
    move = moved(noun, where)
    if move and move.kind != "action":
        return [move]
    place = whole(r"(<preposition>)(?: to| front of| top of| of)? (.+)", where)
    new = read_noun(place[2]) if place and not starts("to (?:<verb>|face|stand)", where) else Noun()
    is_new = not new.definite or whole("moon|beach|desert|forest|jungle|ocean|mountains|city", new.name)
    if place and place[1] in ("in", "into", "on", "at", "inside") and new.is_a("place") and is_new:
        return [request("background", noun, new.name)]
    if setting := within(r"\b(?:in|at) an? ((?:\w+ ){0,2}<place>)", where):
        return [request("background", noun, setting[1])]
    if new.name and not new.definite:
        return [request("alter_parts" if new.is_a("worn") else "object_addition", noun, new.name)]
    return [move] if move else []
