"""What kind of change it is when something is to become something: a color, a material, another object, another season."""

from dataclasses import replace

from editval.judges.standard.understanding.lexicon import (
    base_of,
    results_of_verbs,
    starts,
    states_of_marks,
    whole,
    within,
    without,
    words,
)
from editval.judges.standard.understanding.nouns import Noun, read_noun, read_place, split_core, split_list
from editval.judges.standard.understanding.requests import Request

#: SigLIP reads 64 tokens, and attends little to the end of a long caption.
_LONGEST_TARGET = 16
#: The kind of change that naming a property asks for: "the color of the car".
_PROPERTIES = {
    "color": r"(?:(?:light|surface|paint) )?(?:colou?rs?|hue|shade|tone|colou?r scheme)",
    "texture": r"(?:surface )?(?:material|texture|pattern|fabric|finish)s?",
    "shape": r"shape|form",
    "size": r"size|height|scale|length",
    "action": r"(?:facial |body )?(?:pose|poses|posture|stance|action|actions|expression|expressions|gesture|position|positions"
    r"|orientation|motion|movement|gaze|direction|interaction|activity|grip|emotion)",
    "style": r"(?:art |artistic |visual )?style",
    "lighting": r"lighting|brightness|illumination|exposure|luminescence|glow|contrast|light (?:direction|intensity|source)",
    "viewpoint": r"viewpoint|perspective|(?:camera |viewing )?angle|camera(?: view| position)|point of view",
    "state": r"state|condition|age|appearance|look",
}
_COLOR = r"(?:(?:<shade|color|color_noun|degree>|an?|of|and|in|gold|golden)[ ,/-]*)+"


def short(text: str) -> str:
    """The first words of a description, ending on a word that means something."""
    kept = " ".join(text.replace(":", ",").split()[:_LONGEST_TARGET])
    return without(r"(?:,? (?:<determiner>|and|with|of|to|in|on|at|as|while|the))+$", kept) if kept != text else text


def request(kind: str, noun: Noun, target: str, from_state: str = "") -> Request:
    return Request(kind, "" if noun.is_scene else noun.name, short(target), noun.which, from_state=short(from_state))


def property_of(noun: Noun) -> tuple[str, Noun]:
    """("color", the car) for "the car's color", "the color of the car" and "the car color". Else ("", the noun)."""
    for kind, names in _PROPERTIES.items():
        if named := whole(rf"(?:(.+?) )??(?:{names})(?: and \w+)?(?: of (?:an? )?(.+))?", noun.name):
            own = "" if named[1] and whole("<adjective|color|shade|weather|material|state>", named[1]) else named[1]
            if kind == "style" and own == "hair":
                return "state", replace(noun, name="hair")
            if noun.owner and own and kind == "action":
                own = ""
            name = named[2] or own or noun.owner
            return kind, replace(noun, name="" if name in words("scene") else name, owner=noun.owner if own else "")
    return "", noun


def becomes(noun: Noun, result: str, from_state: str = "") -> list[Request]:
    """The change that makes `noun` into `result`, which is a description or another noun."""
    result = without(
        r"^(?:(?:to|into|be|become|look|looks|appear|seem|feel|resemble|like|as if|as though|it is|it was|it were|that of)\b ?)+",
        result,
    )
    if swapped := whole(r"(.+?),? (?:instead of|rather than) (.+)", result):
        result, from_state = swapped[1], swapped[2]
    result = without(r",? (?:instead|again|now|too)$|^(?:<degree> )+", result)
    if not result:
        return []
    kind, noun = property_of(noun)
    if kind:
        return _of_property(kind, noun, result, from_state)
    if found := _of_scene(noun, result, from_state):
        return [found]
    if found := described(noun, result, from_state):
        return [found]
    if (
        (both := whole(r"(.+?),? and (.+)", result))
        and (first := described(noun, both[1]))
        and (second := described(noun, both[2]))
    ):
        return [first, second]
    return _as_another(noun, result)


def _of_property(kind: str, noun: Noun, result: str, from_state: str) -> list[Request]:
    if kind == "size":
        found = described(noun, split_core(without(r"^an? | size$", result))[0])
        return [found] if found and found.kind == "size" else []
    if kind == "action":
        return [
            moved(noun, result)
            if whole(r"(?:the )?(?:left|right|top|bottom|center|middle)\b.*", result)
            else None or acting(noun, result, from_state)
        ]
    if noun.head in words("background") and kind in ("color", "texture"):
        return [request("background", Noun(), f"{read_noun(result).name} background")]
    if kind == "color":
        return [_recolored(noun, without(r"^an? ", split_core(result)[0]), from_state)]
    return [request(kind, noun, _style(result) if kind == "style" else without(r"^an? | one$", result), from_state)]


def _of_scene(noun: Noun, result: str, from_state: str) -> Request | None:
    """A change to the whole picture or its background, if it is one."""
    core = without(
        "^(?:an?|the) ",
        split_core(without(r"^(?:in|at|on|during|taken|set|shot)\b(?: in| at| on| during)?", result))[0],
    )
    head = core.rpartition(" ")[2]
    is_weather = whole(r".*<weather>(?: (?:<scene|background>|time|one|sky|conditions?|version|light|lighting))*", core)
    if noun.head in words("background") or (noun.which == "back" and head in words("place")):
        if is_weather and whole(r"(?:<weather|shade|scene|background|adjective> ?)+", core):
            return request("weather", Noun(), result, from_state)
        plain = whole(_COLOR, core) or whole("blurr(?:y|ed)|transparent", core)
        return request(
            "background",
            Noun(),
            f"{core} background" if plain else without("^(?:of|in|at) |^(?:an?|the) ", result),
            from_state,
        )
    unnamed = noun.is_scene or not noun.name
    of_weather = whole(r".*<weather>(?: <scene>| time| conditions?)?|(?:.+ )?(?:sky|skies|time|climate)", noun.name)
    if (unnamed and is_weather) or (of_weather and (is_weather or within("weather|season|time|<scene>", noun.name))):
        earlier = without(r"\b(?:<scene>|weather|season|time of day|time|sky)", noun.name)
        return request("weather", Noun(), without("^(?:an?|the|in|at) ", result), from_state or earlier)
    if within("<view>", result) and (unnamed or starts(r"(?:seen|viewed|shown)\b|.*\bview$", result)):
        return request("viewpoint", noun, without("^an? ", result))
    whole_picture = unnamed or noun.head in words("scene")
    if within("<style>", result) and (
        noun.is_scene
        or (whole_picture and not whole("<material>", core))
        or within(r"\bstyle\b|\b(?:drawn|painted) by\b", result)
    ):
        return request("style", noun if not whole_picture else Noun(), _style(result))
    if (whole_picture or noun.head in words("place")) and whole(r"(?:.+ )?<lighting>", core):
        return request("lighting", noun if not whole_picture else Noun(), result)
    if noun.head in words("place", "scene") and is_weather:
        return request("weather", Noun(), without("^an? ", result), from_state)
    if (whole_picture and head in words("place")) or (noun.definite and head in words("background")):
        return request("background", Noun(), without("^(?:in|at|on) |^an? ", result), from_state)
    return None


def _style(result: str) -> str:
    return without(r"^(?:(?:in|with|an?|the|style of) )+|[ -]style$", result)


def described(noun: Noun, result: str, from_state: str = "") -> Request | None:
    """The change that an adjective or a material asks for. None if `result` is not one."""
    result = without(r"^(?:<degree> )+| in (?:colou?r|size|shape)$", result)
    if made := whole(
        r"(?:(?:made|built|carved|constructed) (?:\w+ly )?(?:out of|of|from|with|in)|out of|of) (.+)", result
    ):
        return request("texture", noun, read_noun(made[1]).name, from_state)
    if formed := whole(r"(?:shaped like|in the (?:shape|form) of) (.+)|(?:an? )?(.+?)[ -]shaped?", result):
        return request("shape", noun, read_noun(formed[1] or formed[2]).name)
    if switched := whole(r"(?:turned |switched )?(on|off)|(lit(?: up)?|unlit)", result):
        return switch(noun, on=switched[1] == "on" or (switched[2] or "").startswith("lit"))
    if whole(r"gone|removed|deleted|erased|invisible|absent|missing|taken (?:away|out|off)", result):
        return request("object_removal", noun, noun.name) if noun.name else None
    core = without(
        r"^an? (?=.*(?:<color_noun>|<pattern>$))",
        result if whole("<state|expression|smaller>", result) else split_core(result)[0],
    )
    if whole(r"<lighting>", core) and (
        noun.head in words("lamp") or not whole("<shade>", core) or core.startswith("bright")
    ):
        return request("lighting", noun, core)
    if (
        whole(_COLOR, core)
        and not starts("an? ", core)
        and not whole("gold|golden|metallic|glossy|matte|hot|soft|baby|forest|different", core)
    ):
        return _recolored(noun, core, from_state)
    if size := whole(r"(?:(<larger>)|<smaller>)(?: than .+)?", core):
        return request("size", noun, "larger" if size[1] else "smaller") if noun.name else None
    if starts("<determiner>", core):
        return None
    for kind, names in (
        ("shape", "<shape>"),
        ("texture", r"(?:\S+ ){0,3}<material|pattern>"),
        ("action", "<expression>"),
    ):
        if whole(names, core):
            return acting(noun, result, from_state) if kind == "action" else request(kind, noun, core, from_state)
    if (
        whole(r"<state|weather>|(?:\w+ly |half[ -])?(?:\w{2,}[^e]ed|\w+less|\w+ful|\w+ous)", core)
        or core in results_of_verbs().values()
    ):
        return request("state", noun, result, from_state)
    return None


def _recolored(noun: Noun, color: str, from_state: str = "") -> Request:
    color = without(r"^(?:(?:an?|in|solid) )*(?:(?:shade|tone|hue|colou?r) (?:of )?)?| colou?r$", color) or color
    if worded := whole(r"((?:<shade> )?<color>(?: and <color>)?) (.+)", noun.name):
        noun, from_state = replace(noun, name=worded[2]), from_state or worded[1]
    return request("color", noun, color, from_state)


def _as_another(noun: Noun, result: str) -> list[Request]:
    """ "A blue one" is a color, "a leather couch" a material, and "a boat" another object."""
    new = read_noun(result)
    described_as, _, head = new.name.rpartition(" ")
    if not noun.name and whole("<color>", described_as):
        noun = Noun(head)
    if head in ("one", "ones", "version") or (head and head.removesuffix("s") == noun.head.removesuffix("s")):
        added = " ".join(word for word in described_as.split() if word not in noun.name.split() or word == "and")
        if added and (found := described(noun, added)) and found.kind != "action":
            earlier = whole(r"(<material>) (.+)", noun.name) if found.kind == "texture" else None
            return [replace(found, subject=earlier[2], from_state=earlier[1]) if earlier else found]
        if not added and starts(r"(?:with|wearing|holding) ", new.rest):
            return gains(noun, new.rest.partition(" ")[2])
        new = replace(new, name=f"{described_as} {noun.head}".strip())
    if not new.name:
        return []
    if noun.is_scene:
        return [request("style", Noun(), without("^an? ", result))]
    target = f"{new.name} {new.rest}" if new.head == noun.head and new.rest else name_with_owner(new)
    return [request("object_replacement", noun, target, noun.name)]


def name_with_owner(new: Noun) -> str:
    return f"{new.owner} {new.name}" if new.owner and new.owner != "person" else new.name


def switch(noun: Noun, on: bool, manner: str = "") -> Request:
    if noun.head in words("lamp") or not noun.name:
        return request("lighting", noun, f"{'lit' if on else 'unlit'} {manner}".strip(), "unlit" if on else "lit")
    return request("state", noun, "turned on" if on else "turned off", "turned off" if on else "turned on")


def acting(noun: Noun, action: str, from_state: str = "") -> Request:
    """A pose, an expression or a deed. That of a part of the body is its owner's."""
    action = without(r"^(?:an?|one|the)\b(?: \w+ one[:,])?|^not .+? but |^(?:<degree> )+", action)
    if noun.head in words("body") and noun.owner:
        is_verb = base_of(action.partition(" ")[0], words("verb", "noun_or_verb")) and " " in action
        action = action if is_verb else f"with {noun.name} {action}"
        noun = replace(noun, name=noun.owner)
    return request("action", noun, action, from_state)


def moved(noun: Noun, where: str) -> Request | None:
    """A move across the picture, or nearer or further, or else to a place that is described."""
    if not noun.name or noun.is_scene:
        return None
    where = without(r"^(?:<degree> )+", where)
    lead = r"(?:(?:over|further|farther|more|back|closer|to|towards?|into|in|on|at|the|far|very|its|his|her) )*"
    if side := starts(rf"{lead}(?:(?:top|upper|bottom|lower)[ -])?(left|right)(?:wards?)?\b(?! <body>)", where):
        return request("position_replacement", noun, side[1])
    directions = {
        "center": "cent(?:er|re)|middle",
        "up": "up|upwards?|higher|top(?! of (?!the <scene>))|upper",
        "down": "down|downwards?|lower|bottom",
    }
    for direction, names in directions.items():
        if starts(rf"{lead}(?:{names})\b", where):
            return request("position_replacement", noun, direction)
    if whole(
        r"(?:closer|nearer|forward|towards?)(?: to)?(?: the (?:camera|viewer|front|foreground))?|(?:in)?to the foreground",
        where,
    ):
        return request("size", noun, "larger")
    if whole(
        r"(?:(?:further|farther|far|back|backwards?|away) ?)+(?:from the (?:camera|viewer))?|(?:in)?to the (?:background|distance)",
        where,
    ):
        return request("size", noun, "smaller")
    return (
        request("action", noun, where.replace("onto ", "on ", 1) if not starts("to ", where) else f"at {where[3:]}")
        if where
        else None
    )


def appears(text: str) -> list[Request]:
    """What "add" asks for: new objects and their places, or weather, light or a mark."""
    if swapped := whole(
        r"(.+?),? (?:instead of|in place of|in the place of|rather than|to replace|replacing) (.+)", text
    ):
        return becomes(read_noun(swapped[2]), swapped[1])
    if gone := whole(r"no (?:more )?(.+)", text):
        return goes(gone[1])
    found = [_one_appears(part) for part in split_list(text)]
    return [each for each in found if each] if all(found) else []


def _one_appears(text: str) -> Request | None:
    new = read_noun(text)
    anchor, relation = read_place(new.rest)
    if not new.name or new.name in ("something", "anything"):
        return None
    outdoors = not anchor.name or anchor.head in ("sky", "air") or anchor.head in words("place")
    if new.head in words("background"):
        return request("background", Noun(), new.name)
    if outdoors and whole(r".*<weather>(?: effect| sky| atmosphere)?", new.name):
        return request("weather", Noun(), new.name)
    if whole(r".*<lighting>(?: effects?)?|(?:<shade> )+light", new.name) and (
        new.head != "light" or not starts("an? ", text)
    ):
        return request("lighting", anchor, new.name)
    if new.head in ("filter", "effect", "style", "look", "tone", "tint") and not anchor.name:
        return request("style", Noun(), _style(new.name))
    if anchor.name and new.head in states_of_marks():
        return request("state", anchor, states_of_marks()[new.head][0])
    if anchor.name and whole(r".*\b(?:pattern|texture|print|finish|stripes|dots)", new.name):
        return request("texture", anchor, new.name)
    if anchor.name and relation:
        return replace(request("positional_addition", anchor, name_with_owner(new)), relation=relation)
    on_it = anchor.name and (new.head in words("worn", "body") or anchor.owner)
    if anchor.owner and anchor.head in words("body", "region"):
        anchor = replace(anchor, name=anchor.owner)
    return request("alter_parts" if on_it else "object_addition", anchor, name_with_owner(new))


def gains(noun: Noun, text: str) -> list[Request]:
    """What "give the cat ..." and "let the cat have ..." ask for."""
    if gone := whole(r"(?:no|less) (?:more )?(.+)", text):
        return goes(gone[1])
    if posed := whole(
        r"(?:(?:its|his|her|their|the|both) )?((?:\w+ )?<body> (?:<expression>|\w+ed|out|in the air)\b.*)", text
    ):
        return [request("action", noun, f"with {posed[1]}")]
    found = []
    for part in split_list(without(r",? instead\b.*", text)):
        new = read_noun(part)
        described_as, _, head = new.name.rpartition(" ")
        if not new.name:
            return []
        if head in ("smile", "frown", "grin", "expression", "pose", "posture"):
            found.append(request("action", noun, f"with a {new.name}"))
        elif property_of(new)[0] not in ("", "action") and (described_as or new.owner):
            found += _of_property(
                property_of(new)[0], noun, new.name if head in ("pattern", "texture") else described_as or new.owner, ""
            )
        elif (
            (head in words("body") or head in ("hair", "fur", "skin"))
            and (change := described(Noun(head), described_as or "?"))
            and change.kind == "color"
        ):
            found.append(change)
        elif noun.is_scene or not noun.name or head in words("background"):
            found += appears(part)
        else:
            found.append(
                request(
                    "texture" if whole(r".*\b(?:stripes|dots|spots|print)", new.name) else "alter_parts", noun, new.name
                )
            )
    return found


def goes(text: str) -> list[Request]:
    """What "remove" asks for."""
    found = []
    for part in split_list(text):
        old = read_noun(part)
        if not old.name or old.is_scene or within(r"\b(?:except|but|other than|apart from)\b", old.rest):
            return []
        bearer = read_place(old.rest)[0] if not old.owner else Noun(old.owner)
        if old.name in words("background"):
            found.append(request("background", Noun(), "plain white background"))
        elif old.head in states_of_marks() and bearer.name:
            there, gone = states_of_marks()[old.head]
            found.append(request("state", bearer, gone, there))
        elif old.head in words("weather") and not bearer.name:
            found.append(request("weather", Noun(), "clear day", old.name))
        elif whole("colou?rs?", old.name):
            found.append(
                request("color", bearer, "gray") if bearer.name else request("style", Noun(), "black and white")
            )
        else:
            found.append(request("object_removal", old, old.name))
    return found
