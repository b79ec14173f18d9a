"""Clauses that start with a verb: "remove the lamp", "turn the dolphin into an orca", "freeze the apple"."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from editval.judges.standard.understanding.lexicon import (
    pattern,
    results_of_verbs,
    starts,
    whole,
    within,
    without,
    words,
)
from editval.judges.standard.understanding.limits import Refusal
from editval.judges.standard.understanding.nouns import Noun, read_noun, split_core, split_list
from editval.judges.standard.understanding.requests import Request
from editval.judges.standard.understanding.results import (
    acting,
    appears,
    becomes,
    described,
    gains,
    goes,
    moved,
    property_of,
    request,
    switch,
)
from editval.judges.standard.understanding.statements import placed, predicated, read_statement

_PARTICLE = r"(?:up|down|out|off|over|away|around|back|upside down|forward|backwards?|sideways|left|right|open|upright)"


def read_clause(clause: str) -> list[Request]:
    """The requests of one clause, by the first reading that fits it. None does if the list is empty."""
    return next((found for reading in _READINGS if (found := reading(clause))), [])


def _reframing(clause: str) -> list[Request]:
    if zoom := starts(r"zoom (in|out)\b(?: on| to)?(.*)", clause):
        return [
            request(
                "viewpoint",
                read_noun(zoom[2].strip()),
                "close-up view" if zoom[1] == "in" else "wide view from far away",
            )
        ]
    if starts(
        r"(?:flip|mirror|rotate|crop|resize|upscale|extend|outpaint|uncrop|expand|pan|straighten|sharpen|denoise|deblur)(?: (?:the|this) (?:\w+ )?<scene>|$| \w+ly$)",
        clause,
    ):
        raise Refusal("does not judge flips, crops or the sharpness of the whole picture")
    if starts(
        r"colou?ri[sz]e\b|(?:restore|add colou?r)(?: and colou?ri[sz]e)?(?: (?:the|this) (?:\w+ )*<scene>|$)", clause
    ):
        return [request("style", Noun(), "sharp modern color photograph", "old faded photograph")]
    camera = starts(r"(?:\w+) the camera (?!<preposition> (?:an?|the (?!left|right))\b)(.+)", clause)
    if camera and not starts("<removing|adding>|replace|make|change", clause):
        return [request("viewpoint", Noun(), f"view with the camera {camera[1]}")]
    shown = whole(r"(?:<showing>|generate|create|give me|make|render|draw|produce) (.+)", clause)
    if shown and (view := within("<view>", shown[1])) and not starts("make the", clause):
        seen = within(r"\bof (the .+)", shown[1])
        noun = read_noun(seen[1] if seen else shown[1])
        target = view[0] if view[0].startswith("from") or "view" in view[0] else f"{view[0]} view"
        return [request("viewpoint", noun if noun.definite and not within("<view>", noun.name) else Noun(), target)]
    return []


def _switching(clause: str) -> list[Request]:
    switched = whole(
        r"(?:turn|switch|shut|power) (?:(?P<first>on|off) (?P<a>.+)|(?P<b>.+?) (?:back )?(?P<last>on|off)(?: (?:in|with|at|and) .+)?)",
        clause,
    )
    if switched and not (switched["last"] and within(r"\b(?:into|to)\b", clause)):
        noun = read_noun(switched["a"] or switched["b"])
        return [
            switch(
                noun, (switched["first"] or switched["last"]) == "on", noun.rest if starts("with ", noun.rest) else ""
            )
        ]
    if lit := whole(
        r"(light up|light|illuminate|ignite|(?:extinguish|blow out|put out|snuff out|unplug)) (<determiner> .+)", clause
    ):
        noun, on = read_noun(lit[2]), bool(starts("light|i", lit[1]))
        if noun.head in words("lamp"):
            return [switch(noun, on)]
        return [
            request("state", noun, "burning")
            if lit[1] in ("light", "ignite")
            else request("lighting", noun, f"{'lit' if on else 'unlit'} {noun.rest}".strip())
        ]
    if burning := whole(r"set (?:(.+) (?:on fire|ablaze|alight)|fire to (.+))", clause):
        return [request("state", read_noun(burning[1] or burning[2]), "on fire")]
    if shaded := whole(r"(brighten|lighten|darken|dim|relight)(?: up)?(?: (.+))?", clause):
        noun = read_noun(shaded[2] or "")
        manner = (
            without("^(?:with|to|using|as) ", noun.rest)
            if shaded[1] == "relight"
            else "darker"
            if shaded[1][0] == "d"
            else "brighter"
        )
        return [request("lighting", property_of(noun)[1], manner)] if manner else []
    return []


def _scaling(clause: str) -> list[Request]:
    if scaled := whole(r"(?:(<enlarging>)|<shrinking>) (<determiner> .+)|scale (.+) (up|down)\b.*", clause):
        noun = property_of(read_noun(scaled[2] or scaled[3]))[1]
        return (
            [request("size", noun, "larger" if scaled[1] or scaled[4] == "up" else "smaller")]
            if noun.name and not noun.is_scene
            else []
        )
    if not (turned := whole(r"(?:(<increasing>)|<decreasing>|(raise)|lower) (.+)", clause)):
        return []
    more, named = bool(turned[1] or turned[2]), read_noun(turned[3])
    kind, noun = property_of(named)
    if kind == "size" and noun.name:
        return [request("size", noun, "larger" if more else "smaller")]
    if kind == "lighting" or named.head in ("light", "sunlight"):
        quality = named.head if named.head in ("contrast", "glow") else ""
        return [
            request(
                "lighting",
                noun if kind else Noun(),
                f"{'strong' if more else 'weak'} {quality}" if quality else "brighter" if more else "darker",
            )
        ]
    if whole("(?:colou?r )?(?:saturation|vibrancy|vibrance)|colou?rs", named.name):
        return [
            request(
                "color", Noun(named.owner if named.owner not in words("scene") else ""), "vivid" if more else "muted"
            )
        ]
    return []


def _removing(clause: str) -> list[Request]:
    if kept := whole(r"<extracting> (.+)", clause):
        return [request("background", read_noun(kept[1]), "plain white background")]
    taken = whole(r"(?:take|get|cut|pull|wipe|clear|edit) (.+?) (?:out|off|away|from)\b.*", clause)
    gone = whole(r"<removing> (.+)", clause) or taken or whole(r"(?:clear|clean|wipe) (.+) from .+", clause)
    return goes(gone[1]) if gone else []


def _changing(clause: str) -> list[Request]:
    if swapped := whole(
        r"(?:instead of|in place of) (.+?),? (?:<adding>|use|have|make it|show|(?:there|it) (?:<modal> )?<linking>) (.+)",
        clause,
    ):
        return becomes(read_noun(swapped[1]), swapped[2])
    if not (change := whole(r"(<changing|coloring>) (.+)", clause)):
        return []
    verb, rest = change[1], change[2]
    if starts("swap|switch|exchange", verb) and within(r"\b(?:positions?|places)\b|^the [\w ]+ and the [\w ]+$", rest):
        return [request("action", Noun(), "swapped places")] * 0
    for old, link, new in _halves(rest, prefer_with=verb in ("replace", "swap", "substitute", "swap out")):
        old, _, earlier = old.partition(" from ") if not old.startswith("from ") else ("", "", old[5:])
        noun = read_noun(old)
        if (
            verb in words("moving")
            and link == "to"
            and starts(r"(?:the )?(?:far )?(?:left|right|top|bottom|center|middle)\b", new)
            and noun.head not in words("body")
        ):
            return []
        is_deed = (
            link == "to"
            and starts(r"(?:\w+ly )?(?:<verb|having>|face|stand|rest|show)(?: |$)", new)
            and not starts(r"look like|\w+$|\w+ (?:sign|bag|board)", new)
        )
        if link == ":" and not property_of(noun)[0]:
            continue
        if property_of(noun)[0] == "action":
            return becomes(noun, new, earlier)
        if link in ("so that", "so"):
            return (
                read_statement(f"let {without(r'^(?:it|he|she|they) ', new) if False else new}")
                if not starts("(?:it|he|she|they) ", new)
                else predicated(noun, new.partition(" ")[2])
            )
        if is_deed or (
            link == "to" and whole(r"(?:\w+ing|smile|sit|stand|jump|walk|run)", new) and new not in words("noun_in_ing")
        ):
            return [replace(found, from_state=earlier or found.from_state) for found in predicated(_doer(noun), new)]
        if (
            verb in ("turn", "shift")
            and link == "to"
            and starts(r"(?:the|its|his|her) (?:left|right|side|front|back|camera)\b", new)
        ):
            return [acting(noun, f"turned to {new}")]
        olds = split_list(old) if starts("the .* and the ", old) and not within("<background>", clause) else [old]
        return [found for each in olds for found in becomes(read_noun(each), new, earlier)]
    if verb in words("coloring") and not read_noun(rest).definite:
        return appears(rest)
    if verb in words("coloring") or verb in ("turn", "render", "set"):
        found = read_statement(f"make {rest}")
        return found if found and found[0].kind not in ("action", "object_replacement", "object_addition") else []
    return []


def _doer(noun: Noun) -> Noun:
    """The owner of "the dog's head and gaze"."""
    return replace(noun, name=noun.owner, owner="") if noun.owner and noun.head in words("body") else noun


def _halves(text: str, prefer_with: bool) -> Iterator[tuple[str, str, str]]:
    """The ways to read "X to Y" as what changes, the link and the result, the likeliest first."""
    to = r"(?<!next)(?<!close)(?<!attached)(?<!due) (to) (?!the (?:left|right)\b.* (?:to|into|with) )"
    links = (
        [r" (with|by|for) (?=an? |some )", r" (with|by|for) ", " (into) ", to]
        if prefer_with
        else [rf" (into) |{to}", r" (for|with|by|as|using) "]
    )
    for link in (
        r"(:) ",
        r",? (so that|so) (?=<determiner>|it |he |she |they )"
        if not within(" (?:to|into|with) .* so ", text)
        else "$^",
        *links,
        r" (in) (?=an? |.*<style|color_noun>|<color>)",
    ):
        if found := pattern(link).search(text):
            yield text[: found.start()], found[found.lastindex or 0], text[found.end() :]
    if found := starts("(to|into) ", text):
        yield "", found[1], text[found.end() :]


def _giving(clause: str) -> list[Request]:
    if covered := whole(r"<covering>(?: up)? ((?:<determiner>|it|him|them)\b.*?) (?:with|in) (.+)", clause):
        if read_noun(covered[1]).definite:
            return gains(read_noun(covered[1]), covered[2])
    if given := whole(r"(?:give|hand|offer|feed) ((?!the |her |him |it |them ).+?) to (.+)", clause):
        return gains(read_noun(given[2]), given[1])
    given = (
        whole(r"(?:give|hand) (him|it|them|her(?! \w+ an? )) (.+)", clause)
        or whole(r"(?:give|hand) (.+?)(?<! with)(?<! in)(?<! on)(?<! of) ((?:an?|some|more|another) .+)", clause)
        or whole(
            r"(?:give|hand) (the (?:<adjective|color|larger|smaller|state> )*(?:\S+ )??(?:<person>|bear|\S+)(?: (?:on|in) the \w+)?) (.+)",
            clause,
        )
    )
    return gains(read_noun(given[1]), given[2]) if given else []


def _moving(clause: str) -> list[Request]:
    move = whole(r"(<moving>) (?:(up|down) )?(.+)", clause)
    if not move or not read_noun(move[3]).definite:
        return []
    verb, text = move[1], move[3]
    if verb in ("center", "centre"):
        return [found] if (found := moved(read_noun(text), "center")) else []
    text = without(r" from (?:(?! to | onto ).)+(?= (?:to|onto) )", text)
    ways = (
        r" (?:(?:<degree>|further|farther) )*(?:(?<!next )(?<!close )to|towards?|onto|into|closer|nearer|further|farther|away|higher|lower|(?<!the )(?:up|down|left|right|back|forward)(?:wards?)?)\b",
        r" <preposition>",
    )
    cut = next((found for way in ways if (found := within(way, text))), None)
    noun, where = (read_noun(text[: cut.start()]), text[cut.start() + 1 :]) if cut else (read_noun(text), move[2] or "")
    vertical = {"raise": "up", "lift": "up", "elevate": "up", "lower": "down"}.get(verb)
    if (
        noun.head in words("body")
        or (vertical and noun.owner)
        or verb == "drop"
        or (verb in ("put", "lay", "set") and whole("up|down", where))
    ):
        return []
    if vertical:
        return [found] if (found := moved(noun, vertical)) else []
    if verb in words("adding") and starts(r"in the <background>", where):
        return appears(text)
    if noun.is_scene or not noun.name:
        return becomes(Noun("scene"), where) if not starts("to|up|down|left|right", where) and where else []
    return placed(noun, where) if where else []


def _adding(clause: str) -> list[Request]:
    if worn := whole(r"(?:put|place) on (?!the |top )(.+)", clause):
        return appears(worn[1])
    if fronted := whole(
        r"(<preposition> .+?),? (?:add|put|place|insert) (.+)|(?:add|put|place) ((?:to|on|in) the .+?),? (an? .+)",
        clause,
    ):
        return appears(f"{fronted[2] or fronted[4]} {fronted[1] or fronted[3]}")
    if styled := whole(
        r"(?:create|generate|make|draw|produce|paint) (an? .*?<style>.*?)(?: version)? (?:of|from) (?:this|it|the <scene>)\b.*",
        clause,
    ):
        return becomes(Noun("picture"), styled[1])
    if styled := whole(r"(?:apply|use|draw (?:it|this) in) (.*<style>.*)", clause):
        return becomes(Noun("picture"), split_core(styled[1])[0] if "style of" not in clause else styled[1])
    added = whole(r"(?:<adding>|<showing>(?= an? )|use(?=.* instead))(?: in| up(?= an? ))? (.+)", clause)
    if not added or (
        read_noun(added[1]).definite and not starts("add|insert|include|apply|put|place|pour|spill", clause)
    ):
        return []
    if starts(r"(?:put|place) (?:the|his|her|its|their) .*(?:<body>|(?:up|down)$)", clause):
        return []
    return appears(added[1])


def _handling(clause: str) -> list[Request]:
    """Any other verb that is done to something: it leaves it in a state, or in a pose."""
    done = whole(rf"(\w+)(?: ({_PARTICLE}))? ((?:<determiner>|it|him|them|one)\b.*)", clause)
    if not done or done[1] in (
        "let",
        "make",
        "have",
        "give",
        "get",
        "use",
        "do",
        "keep",
        "leave",
        "take",
        "look",
        "try",
    ):
        shown = whole(r"<showing> (.+)", clause)
        return read_statement(f"have {shown[1]}") if shown else []
    verb, particle, noun = done[1], done[2] or "", read_noun(done[3])
    if verb in words("showing"):
        return read_statement(f"have {done[3]}")
    if trailing := whole(rf"(.+) ({_PARTICLE})", noun.name):
        noun = replace(noun, name=trailing[1], rest=f"{trailing[2]} {noun.rest}".strip())
    results = results_of_verbs()
    state = results.get(f"{verb} {particle}") or results.get(verb)
    if not state and (undone := whole(r"(un|re|de)(\w+)", verb)) and undone[2] in results:
        state = f"{undone[1]}{results[undone[2]]}"
    is_body = noun.head in words("body") and verb in words("verb", "noun_or_verb", "moving")
    if state and not is_body:
        if noun.head in words("background"):
            return [request("background", Noun(), f"{state} background")]
        manner = noun.rest if starts(r"in half|into |in two|open|flat", noun.rest) else ""
        return (
            [described(noun, state) or request("state", noun, state)]
            if whole("<color|shape>", state)
            else [request("state", noun, f"{state} {manner}".strip())]
        )
    if verb not in words("verb", "noun_or_verb", "moving") or not noun.name or noun.is_scene:
        return []
    if is_body:
        owner = Noun(noun.owner or ("person" if within("hand|arm|finger|thumb", noun.head) else noun.name), noun.which)
        return [request("action", owner, " ".join(filter(None, (verb, particle, "the", noun.name, noun.rest))))]
    if verb in ("open", "close", "shut"):
        return [request("action", noun, "open" if verb == "open" else "closed", "closed" if verb == "open" else "open")]
    if (
        verb in ("move", "shift", "position", "place", "put", "set", "relocate", "reposition")
        and not noun.rest
        and not particle
    ):
        return []
    if purpose := within(
        r"\b(?:to|so (?:that )?(?:it|he|she|they)) ((?:\w+ly )?(?:<verb|linking>|faces?|stands?)\b.*)", noun.rest
    ):
        return [acting(noun, without("^<linking> ", purpose[1]))]
    return [request("action", noun, " ".join(filter(None, (_done(verb), particle, noun.rest))))]


def _done(verb: str) -> str:
    """ "Tilted" for "tilt"."""
    irregular = {
        "lay": "lying",
        "put": "put",
        "set": "set",
        "hang": "hanging",
        "throw": "thrown",
        "sit": "sitting",
        "stand": "standing",
        "spin": "spinning",
        "swing": "swinging",
        "hold": "held",
        "blow": "blown",
        "shake": "shaken",
        "spread": "spread",
        "hit": "hit",
        "slide": "slid",
    }
    doubled = verb + verb[-1] if whole(r"[^aeiou]*[aeiou][^aeiouwxy]", verb) else verb
    return irregular.get(verb) or doubled.removesuffix("e") + "ed"


def _fragment(clause: str) -> list[Request]:
    """A style or a weather, named with no verb: "watercolor style", "at night"."""
    if whole(
        r"(?:in |as )?(?:\S+ ){0,4}(?:style|painting|sketch)(?: of(?: \S+){1,4})?|(?:at |in )?(?:<weather> ?)+", clause
    ) and not starts("<changing|removing|adding>", clause):
        return becomes(Noun("picture"), clause)
    return []


_READINGS: tuple[Callable[[str], list[Request]], ...] = (
    _reframing,
    _switching,
    _scaling,
    _removing,
    _giving,
    _changing,
    _moving,
    _adding,
    _handling,
    read_statement,
    _fragment,
)
