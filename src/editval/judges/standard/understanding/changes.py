"""What kind of change it is when one thing is to become another: a property, the scene, or the object itself."""

from dataclasses import replace

from editval.judges.standard.understanding.lexicon import joined, starts, whole, within, without, words
from editval.judges.standard.understanding.nouns import Noun, read_noun, split_core
from editval.judges.standard.understanding.places import moved
from editval.judges.standard.understanding.qualities import COLOR, acting, described, recolored, request
from editval.judges.standard.understanding.requests import Request

#: The kind of change that naming a property asks for: "the color of the car".
PROPERTIES = {
    "color": r"(?:(?:light|surface|paint) )?(?:colou?rs?|hue|shade|tone|colou?r scheme)",
    "texture": r"(?:surface )?(?:material|texture|pattern|fabric|finish)s?",
    "shape": r"shape|form",
    "size": r"size|height|scale|length",
    "action": r"(?:facial |body )?(?:pose|posture|stance|action|expression|gesture|position|orientation|motion"
    r"|movement|gaze|direction|interaction|activity|grip|emotion)s?",
    "style": r"(?:art |artistic |visual )?style",
    "lighting": r"lighting|brightness|illumination|exposure|luminescence|glow|contrast|light (?:direction|intensity)",
    "viewpoint": r"viewpoint|perspective|(?:camera |viewing )?angle|camera(?: view| position)|point of view",
    "state": r"state|condition|age|appearance|look",
}
_LINKS = (
    r"^(?:(?:to|into|be|become|looks?(?! (?:up|down|at|to|towards?|away|left|right|back)\b)|appear|seem|feel|resemble"
    r"|(?:more )?like|as if|as though|if|it <linking>|that of)\b ?)+"
)
_WEATHER = r".*<weather>(?: (?:<scene|background>|time|one|sky|conditions?|version|light|lighting|\w+ly))*"
_NAMES_STYLE = r"\bstyle(?:$| of| <scene|style>)|\b(?:drawn|painted|sketched) by\b"


def property_of(noun: Noun) -> tuple[str, Noun]:
    """("color", the car) for "the car's color", "the color of the car" and "the car color". Else ("", the noun)."""
    if whole("hair ?style|haircut|hairdo", noun.name):
        return "state", replace(noun, name="hair")
    for kind, names in PROPERTIES.items():
        if named := whole(rf"(?:(.+?) )??(?:{names})(?: and \w+)?(?: of (?:an? )?(.+))?", noun.name):
            own = named[1] or ""
            if whole("<adjective|color|shade|weather|material|state>", own) or (noun.owner and kind == "action"):
                own = ""
            name = named[2] or own or noun.owner
            return kind, replace(noun, name="" if name in words("scene") else name, owner=noun.owner if own else "")
    return "", noun


def becomes(noun: Noun, result: str, from_state: str = "") -> list[Request]:
    """The change that makes `noun` into `result`, which is a description or another noun."""
    result = without(_LINKS, result)
    if swapped := whole(r"(.+?),? (?:instead of|rather than|and not) (.+)", result):
        result, from_state = swapped[1], swapped[2]
    if not (result := without(r",? (?:instead|again|now|too)$|^(?:<degree> )+", result)):
        return []
    kind, noun = property_of(noun)
    if kind:
        return _of_property(kind, noun, result, from_state)
    if found := _of_scene(noun, result, from_state):
        return [found]
    both = whole(r"(.+?),? and (.+)", result)
    first, second = (described(noun, both[1]), described(noun, both[2])) if both else (None, None)
    if first and second and first.kind != second.kind:
        return [first, second]
    found = described(noun, result, from_state) or (first if second else None) or _as_another(noun, result)
    return [found] if found else []


def _of_property(kind: str, noun: Noun, result: str, from_state: str) -> list[Request]:
    core = without("^an? | ones?$", split_core(result)[0])
    found: Request | None
    if kind == "size":
        found = described(noun, core.removesuffix(" size"))
    elif kind == "action":
        is_place = starts(r"(?:the )?(?:left|right|top|bottom|center|middle)\b(?! <body>)", result)
        found = moved(noun, result) if is_place else acting(noun, result, from_state)
    elif noun.is_a("background") and kind in ("color", "texture"):
        found = request("background", Noun(), f"{core} background")
    elif kind == "color":
        found = recolored(noun, core, from_state)
    else:
        found = request(
            kind, noun, style_name(result) if kind == "style" else without("^an? | one$", result), from_state
        )
    return [found] if found else []


def _of_scene(noun: Noun, result: str, from_state: str) -> Request | None:
    """A change to the whole picture or its background, if it is one."""
    plain = without(r"^(?:(?:taken|set|shot|in|at|on|of|during|an?|the) )+", result)
    core = split_core(plain)[0]
    is_weather, is_place = whole(_WEATHER, core), Noun(core).is_a("place")
    if noun.is_a("background") or (noun.which == "back" and is_place):
        if is_weather and whole(r"(?:<weather|shade|adjective> ?)+(?:scene|setting)?", core):
            return request("weather", Noun(), plain, from_state)
        is_backdrop = whole(f"(?=.*<color>){COLOR}|blurr(?:y|ed)|transparent", core)
        return request("background", Noun(), f"{core} background" if is_backdrop else plain, from_state)
    unnamed = noun.is_scene or not noun.name
    is_picture = unnamed or noun.is_a("scene")
    of_weather = whole(r".*<weather>(?: <scene>| time| conditions?)?|(?:.+ )?(?:sky|skies|time|climate)", noun.name)
    if (is_weather and (is_picture or of_weather or noun.is_a("place"))) or (
        of_weather and within("weather|season|time|<scene>", noun.name)
    ):
        earlier = without(r"\b(?:<scene>|weather|season|time of day|time|sky)\b", noun.name) if of_weather else ""
        return request("weather", Noun(), plain, from_state or earlier)
    if within("<view>", result) and (unnamed or starts(r"(?:seen|viewed|shown)\b|.*\bview$", result)):
        return request("viewpoint", noun, without("^an? | and .*", result))
    if within(_NAMES_STYLE, result) or (within("<style>", result) and is_picture and not whole("<material>", core)):
        return request("style", Noun() if is_picture else noun, style_name(result))
    if (is_picture or noun.is_a("place")) and whole(r"(?:.+ )?<lighting>", core):
        return request("lighting", Noun(), result)
    if (is_place and is_picture) or Noun(core).is_a("background") or core.endswith(" scene"):
        return request("background", Noun(), plain, from_state)
    return None


def style_name(result: str) -> str:
    name = without(r"^(?:(?:in|with|an?|the|style of) )+|[ -]style$", result)
    return without(r"[ -]style\b(?! of)", name)


def _as_another(noun: Noun, result: str) -> Request | None:
    """Of the same noun, "a blue one" is a color and "a leather couch" a material. "A boat" is another object."""
    new = read_noun(result)
    adjectives, _, head = new.name.rpartition(" ")
    if not noun.name and whole("<color>", adjectives):
        noun = Noun(head)
    if head in ("one", "ones", "version") or (head and head.removesuffix("s") == noun.head.removesuffix("s")):
        added = " ".join(word for word in adjectives.split() if word not in noun.name.split() or word == "and")
        if added and (found := described(noun, added)) and found.kind != "action":
            return found
        if not added and (part := whole(r"(?:with|wearing|holding) (.+)", new.rest)):
            return request("alter_parts", noun, read_noun(part[1]).name)
        new = replace(new, name=joined(adjectives, noun.head if head in ("one", "ones", "version") else head))
    if not new.name or starts("<preposition>(?!-)", result):
        return None
    if noun.is_scene:
        return request("style", Noun(), without("^an? ", result)) if starts("an? ", result) else None
    if not noun.name and not starts(r"<determiner>|\w+s$", result):
        return None
    if starts(r"\w{2,}[^e]ed \w+ly\b", result):
        return request("state", noun, result)
    target = joined(new.name, new.rest) if new.name == noun.name else new.full_name
    return request("object_replacement", noun, target, noun.name)
