"""The readings of a clause, in the order they are tried, and the simpler commands among them."""

from collections.abc import Callable

from editval.judges.standard.understanding.changes import becomes, property_of
from editval.judges.standard.understanding.handling import handling, moving
from editval.judges.standard.understanding.lexicon import joined, pattern, starts, whole, within, words
from editval.judges.standard.understanding.limits import Refusal, is_sound
from editval.judges.standard.understanding.nouns import SCENE, Noun, read_noun, split_core
from editval.judges.standard.understanding.objects import NO_BACKGROUND, appears, gains, goes
from editval.judges.standard.understanding.qualities import request, switch
from editval.judges.standard.understanding.requests import Request
from editval.judges.standard.understanding.statements import read_statement
from editval.judges.standard.understanding.transforming import transforming

_REFRAMING = r"(?:flip|mirror|rotate|crop|resize|upscale|extend|outpaint|uncrop|expand|pan|straighten|sharpen|denoise)"
_THE_PICTURE = r"(?: (?:the|this) (?:\w+ )*?<scene>(?! frame)|$| \w+ly$)"


def read_clause(clause: str) -> list[Request]:
    """The requests of one clause, by the first reading that fits it. The list is empty if none does."""
    # "Make the car red and the bus blue" leaves out its second verb.
    if gapped := whole(r"(make|let|have|turn|paint|change|replace) (.+?),? and ((?:the|his|her|its) .+)", clause):
        first = _read(f"{gapped[1]} {gapped[2]}")
        if first and first[0].kind != "action" and (second := read_clause(f"{gapped[1]} {gapped[3]}")):
            return first + second
    return _read(clause)


def _read(clause: str) -> list[Request]:
    return next((found for reading in _READINGS if (found := reading(clause)) and all(map(is_sound, found))), [])


def _reframing(clause: str) -> list[Request]:
    if starts(_REFRAMING + _THE_PICTURE, clause):
        raise Refusal("does not judge flips, crops or the sharpness of the whole picture")
    if zoom := starts(r"zoom (?:(in)|out)\b(?: on (.*))?", clause):
        return [
            request("viewpoint", read_noun(zoom[2] or ""), "close-up view" if zoom[1] else "wide view from far away")
        ]
    if starts(rf"(?:colou?ri[sz]e|restore|add colou?r)(?: and \w+)?{_THE_PICTURE}", clause):
        return [request("style", Noun(), "a sharp modern color photograph", "an old faded photograph")]
    if camera := whole(
        r"(?:move|rotate|tilt|pan|shift|raise|lower|orbit|turn|pull) the camera (?!<adding|removing>)(.+)", clause
    ):
        return [request("viewpoint", Noun(), f"view with the camera {camera[1]}")]
    shown = whole(r"(?:<showing>|generate|create|give me|make(?= an? )|render|draw|produce) (.+)", clause)
    if shown and (side := whole(r"the (back|front|side|top|rear|underside) of (.+)", shown[1])):
        return [request("viewpoint", read_noun(side[2]), f"from the {side[1]}")]
    if shown and (view := within("<view>", shown[1])):
        seen = within(r"\bof (the .+)", shown[1])
        noun = read_noun(seen[1] if seen else shown[1])
        target = view[0] if within("^from|view", view[0]) else f"{view[0]} view"
        return [request("viewpoint", noun if noun.definite and not within("<view>", noun.name) else Noun(), target)]
    return []


def _switching(clause: str) -> list[Request]:
    if switched := whole(r"(?:turn|switch|shut|power) (on|off) (.+)", clause):
        noun = read_noun(switched[2])
        return [switch(noun, switched[1] == "on", noun.rest if noun.rest.startswith("with ") else "")]
    if switched := whole(
        r"(?:turn|switch|shut) ((?:(?! (?:in)?to ).)+?) (?:back )?(on|off)(?: (?:in|with|at) .+)?", clause
    ):
        return [switch(read_noun(switched[1]), switched[2] == "on")]
    if lit := whole(
        r"(?:(light up|illuminate)|(light|ignite)|extinguish|blow out|put out|unplug) (<determiner> .+)", clause
    ):
        noun, on = read_noun(lit[3]), bool(lit[1] or lit[2])
        if noun.is_a("lamp"):
            return [switch(noun, on)]
        if lit[2] and not noun.is_scene and not noun.is_a("place"):
            return [request("state", noun, "burning")]
        return [request("lighting", noun, joined("lit" if on else "unlit", noun.rest))]
    if burning := whole(r"set (?:(.+) (?:on fire|ablaze|alight)|fire to (.+))", clause):
        return [request("state", read_noun(burning[1] or burning[2]), "on fire")]
    if relit := whole(r"relight\b.*? (?:with|to|using|as) (.+)", clause):
        return [request("lighting", Noun(), relit[1])]
    if shaded := whole(r"(?:(brighten|lighten)|darken|dim)(?: up)?(?: (.+))?", clause):
        return [request("lighting", property_of(read_noun(shaded[2] or ""))[1], "brighter" if shaded[1] else "darker")]
    return []


def _scaling(clause: str) -> list[Request]:
    if scaled := whole(r"(?:(<enlarging>)|<shrinking>) (<determiner> .+)|scale (.+) (?:(up)|down)\b.*", clause):
        noun = property_of(read_noun(scaled[2] or scaled[3]))[1]
        size = "larger" if scaled[1] or scaled[4] else "smaller"
        return [request("size", noun, size)] if noun.name and not noun.is_scene else []
    if not (turned := whole(r"(?:(<increasing>|raise)|<decreasing>|lower) (.+)", clause)):
        return []
    more, named = bool(turned[1]), read_noun(turned[2])
    kind, noun = property_of(named)
    if kind == "size" and noun.name:
        return [request("size", noun, "larger" if more else "smaller")]
    if named.head in ("contrast", "glow", "luminescence"):
        return [request("lighting", noun, f"{'strong' if more else 'weak'} {named.head}")]
    if kind == "lighting" or named.head in ("light", "sunlight"):
        return [request("lighting", noun if kind else Noun(), "brighter" if more else "darker")]
    if whole("(?:colou?r )?(?:saturation|vibrancy|vibrance)|colou?rs", named.name):
        return [request("color", Noun(named.owner), "vivid" if more else "muted")]
    if whole("<liquid> level|level", named.name) and (holder := within("<container>", named.rest)):
        return [request("state", Noun(holder[0]), "full" if more else "nearly empty")]
    return []


def _removing(clause: str) -> list[Request]:
    if kept := whole(r"<extracting> (.+)", clause):
        return [request("background", read_noun(pattern(",? and the ").split(kept[1])[0]), NO_BACKGROUND)]
    gone = whole(r"<removing> (.+)", clause) or whole(
        r"(?:take|get|cut|pull|wipe|clear|edit) (.+? (?:out|off|away|from)\b.*)", clause
    )
    return goes(gone[1]) if gone else []


def _giving(clause: str) -> list[Request]:
    if covered := whole(
        r"<covering>(?: up)? ((?:the|this|that|his|her|its|their|it|him|them)\b.*?) (?:with|in) (.+)", clause
    ):
        return gains(read_noun(covered[1]), covered[2])
    if not (gift := whole(r"(?:give|hand|offer|feed) (.+)", clause)):
        return []
    if given := whole(r"((?!the |her |him |it |them ).+?) to (.+)", gift[1]):
        return gains(read_noun(given[2]), given[1])
    given = (
        whole(r"(him|it|them|her(?! \w+ an? )) (.+)", gift[1])
        or whole(r"(.+?)(?<! with)(?<! in)(?<! on)(?<! of)(?<! and) ((?:an?|some|more|another) .+)", gift[1])
        or whole(r"(the (?:\S+ ){0,2}?(?:<person>|bears?)(?: (?:on|in) the \w+)?) (.+)", gift[1])
        or whole(r"(the (?:<adjective|color|larger|smaller|state> )*\S+) (.+)", gift[1])
    )
    return gains(read_noun(given[1]), given[2]) if given else []


def _adding(clause: str) -> list[Request]:
    if worn := whole(r"(?:put|place) on (?!the |top )(.+)", clause):
        return appears(worn[1])
    place_first = (
        r"(<preposition> .+?),? (?:add|put|place|insert) (.+)|(?:add|put|place) ((?:to|on|in) the .+?),? (an? .+)"
    )
    if fronted := whole(place_first, clause):
        return appears(f"{fronted[2] or fronted[4]} {fronted[1] or fronted[3]}")
    drawn = (
        r"(?:create|generate|make|draw|produce) (an? .*?<style>.*?)(?: version)? "
        r"(?:of|from) (?:this|it|the <scene>)\b.*"
    )
    if styled := whole(drawn, clause) or whole(r"(?:apply|use|draw (?:it|this|the <scene>) in) (.*<style>.*)", clause):
        return becomes(SCENE, styled[1] if "style of" in clause else split_core(styled[1])[0])
    added = whole(r"(<adding>|<showing>(?= an? )|use(?=.* instead))(?: in| up(?= an? ))? (.+)", clause)
    if not added:
        return []
    new = read_noun(added[2])
    is_handled = (
        new.is_a("body") or whole("up|down", new.rest) or not starts("add|in|apply|put|place|pour|spill", added[1])
    )
    return [] if new.definite and is_handled else appears(added[2])


def _showing(clause: str) -> list[Request]:
    shown = whole(r"<showing> (.+)", clause)
    return read_statement(f"have {shown[1]}") if shown else []


def _fragment(clause: str) -> list[Request]:
    """A style or a weather, named with no verb: "watercolor style", "at night"."""
    named = whole(r"(?:\S+ ){0,4}(?:style|painting|sketch)(?: of(?: \S+){1,4})?|(?:at |in )?(?:<weather> ?)+", clause)
    is_command = clause.partition(" ")[0] in words("changing", "removing", "adding") or within(
        r"\bthe\b(?! style)", clause
    )
    return becomes(SCENE, clause) if named and not is_command else []


_READINGS: tuple[Callable[[str], list[Request]], ...] = (
    *(_reframing, _switching, _scaling, _removing, _giving, transforming, moving, _adding, _showing, handling),
    *(read_statement, _fragment),
)
