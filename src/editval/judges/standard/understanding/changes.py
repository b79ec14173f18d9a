"""The changes that phrases ask for, each with every kind that its wording allows."""

from dataclasses import replace
from typing import NamedTuple

from editval.judges.standard.understanding.lexicon import is_deed, joined, pairs, starts, whole, within, without
from editval.judges.standard.understanding.nouns import Noun, property_of, read_noun, read_place, split_core, split_list
from editval.judges.standard.understanding.requests import Relation

_LINKS = (
    r"^(?:(?:to|into|make it|be|become|looks?(?! (?:up|down|at|to|towards?|away|left|right|back)\b)|appear|seem|feel"
    r"|resemble|(?:more )?like|as if|as though|if|it <linking>|that of|<degree>|\w+ years)\b ?)+"
    r"|,? (?:instead|again|now|too)$|,? (?:instead of|rather than) .+"
)
_COLOR = r"(?=.*<color>)(?:(?:<shade|color|color_noun|degree>|(?:an?|of|and|in|gold|golden)\b)[ ,/-]*+)++"
_MADE_OF = r"(?:(?:made|built|carved|constructed) (?:\w+ly )?(?:out of|of|from|with|in)|out of|of(?! an? )) (.+)"
_WEATHER = r".*<weather>(?: (?:<scene|background>|time|one|sky|conditions?|version|effect|light|lighting|\w+ly))*"
_PATTERN = r".*\b(?:pattern|texture|print|finish|stripes|dots|spots)"
#: What a description is, by the list that has it, the surest first.
_DESCRIPTIONS = {
    rf"{_COLOR}|.+ <color_noun>": "color",
    "dark|darker|lighter": "color lighting",
    "<larger|smaller>": "size",
    "<shape>": "shape",
    r"(?!<determiner>)(?:\S+ ){0,3}<material|pattern>|an? .*<pattern>": "texture",
    "<expression>": "action",
    "<state|weather>": "state",
}
_TOWARDS = r"(?:(?:<degree>|over|further|farther|back|closer|to|towards?|into|in|on|at|the|far|its|his|her) )*"
_DIRECTIONS = {
    "left": r"(?:(?:top|upper|bottom|lower)[ -])?left(?:wards?|most|-hand)?",
    "right": r"(?:(?:top|upper|bottom|lower)[ -])?right(?:wards?|most|-hand)?",
    "center": r"cent(?:er|re)|middle",
    "up": r"up|upwards?|higher|top(?! of (?!(?:the )?<scene>))|upper",
    "down": r"down|downwards?|lower|bottom",
}
_NEARER = r"(?:closer|nearer|forward|towards?)(?: to)?(?: the (?:camera|viewer|front))?|.*\bthe foreground"
_FURTHER = r"(?:(?:f[au]rther|far|back|backwards?|away) ?)+(?:from the camera)?|.*to the distance"
_SETTING = r"\b(?:in|into|on|at|^to|inside) (?:an? ((?:\w+ ){0,2}<place>)|the (moon|beach|desert|forest|jungle))"


class Change(NamedTuple):
    """`kinds` has one kind, or several between spaces for the model to choose from. With none it is not understood."""

    kinds: str
    noun: Noun = Noun()
    result: str = ""
    relation: Relation = ""


def described(noun: Noun, result: str) -> Change | None:
    """The change that a listed adjective or material asks for: "red", "made of glass", "bigger", "wet", "angry"."""
    result = without(r"^(?:<degree> )+| in (?:colou?r|size|shape)$", result)
    if made := whole(_MADE_OF, result):
        return Change("texture", noun, read_noun(made[1]).name)
    if formed := whole(r"(?:shaped like|in the (?:shape|form) of) (.+)|(?:an? )?(\S+)[ -]shaped?", result):
        return Change("shape", noun, read_noun(formed[1] or formed[2]).name)
    if switched := whole(r"(?:turned |switched )?(?:(on)|off)( with .+)?|(lit(?: up)?)|unlit", result):
        on = switched[1] or switched[3]
        if noun.is_a("lamp") or not noun.name:
            return Change("lighting", noun, ("lit" if on else "unlit") + (switched[2] or ""))
        return Change("state", noun, "turned on" if on else "turned off")
    core = result if whole("<state|expression|smaller>", result) else split_core(result)[0]
    if starts("an? ", core) and not within(r"<color_noun>|<pattern>$|<shade> <color>$", core):
        return None  # "an orange"
    if whole("<lighting>", core) and (noun.is_a("lamp", "scene") or not whole("<shade>", core) or "bright" in core):
        return Change("lighting", noun, {"bright": "brighter", "dark": "darker", "dim": "darker"}.get(core, core))
    kind = next((kind for names, kind in _DESCRIPTIONS.items() if whole(names, core)), "")
    if kind == "size":
        return Change(kind, noun, "larger" if whole("<larger>", core) else "smaller")
    if whole(r"(?:\w+ly |half[ -])?\w{2,}(?:[^e]ed|less|ful|ous)", core) or core in pairs("leaving").values():
        kind = kind or "state"
    return Change(kind, noun, result if kind in ("action", "state") else core) if kind else None


def becomes(noun: Noun, result: str, *, bare_noun: bool = True) -> list[Change]:
    """`result` is a description or another thing. Without `bare_noun`, an unknown word is taken for an adjective."""
    result = without(_LINKS, result)
    kind, owner = property_of(noun)
    own = described(owner, result.removesuffix(" size"))
    if kind == "action" and starts(r"(?:the )?(?:left|right|top|bottom|center|middle)\b(?! <body>)", result):
        return [placed(owner, result)]
    if kind in ("color", "texture") and owner.is_a("background"):
        return [Change("background", Noun(), f"{split_core(result)[0]} background")]
    if kind and own and (own.kinds == kind or (kind, own.kinds) == ("texture", "color")):
        return [own if owner.name or own.kinds == kind else own._replace(noun=noun)]
    if kind == "lighting" and whole("lighter|darker|brighter", result):
        return [Change(kind, owner, result.replace("lighter", "brighter"))]
    if kind:
        return [Change("" if kind == "size" else kind, owner, result)]
    if of_scene := _of_scene(noun, result):
        return [of_scene]
    one, _, other = result.partition(" and ")
    first, second = described(noun, one.rstrip(",")), described(noun, other)
    if first and second and first.kinds != second.kinds:
        return [first, second]
    return [own or (first if second else None) or _as_another(noun, result, bare_noun)]


def _of_scene(noun: Noun, result: str) -> Change | None:
    """A change to the whole picture or its background, if it is one."""
    plain = without(r"^(?:(?:taken|set|shot|in|at|on|of|during|an?|the) )+", result)
    core = split_core(plain)[0]
    unnamed = noun.is_scene or not noun.name
    is_picture = unnamed or noun.is_a("scene")
    is_backdrop = noun.is_a("background") or (noun.which == "back" and Noun(core).is_a("place"))
    if within(r"\bstyle(?:$|,| of| <scene|style>)|\b(?:drawn|painted|sketched) by\b", result):
        kinds = "background style" if whole("<background>", noun.name) else "style"
        return Change(kinds, Noun() if is_picture or is_backdrop else noun, plain)
    if is_backdrop and not whole(r"(?:<shade|adjective> )*(?:<weather> ?)+(?:scene|setting)?", core):
        is_plain = whole(f"{_COLOR}|blurr(?:y|ed)|transparent", core)
        return Change("background", Noun(), f"{core} background" if is_plain else plain)
    of_weather = whole(r".*<weather>(?: <scene>| time| conditions?)?|(?:.+ )?(?:sky|skies|time|climate)", noun.name)
    is_weather = whole(_WEATHER, core) and (is_picture or is_backdrop or of_weather or noun.is_a("place"))
    if is_weather or (of_weather and within("weather|season|time|<scene>", noun.name)):
        return Change("weather", Noun(), plain)
    if within("<view>", result) and (unnamed or starts(r"(?:seen|viewed|shown)\b|.*\bview$", result)):
        return Change("viewpoint", noun, without("^an? | and .*", result))
    if is_picture and within("<style>", result) and not whole("<material>", core):
        return Change("style", Noun(), result)
    if (is_picture or noun.is_a("place")) and whole(r".+ <lighting>|<lighting>(?<!er)(?<!dark)(?<!bright)", core):
        return Change("lighting", Noun(), result)
    if (is_picture and Noun(core).is_a("place")) or Noun(core).is_a("background") or core.endswith(" scene"):
        return Change("background", Noun(), plain)
    is_whole = (noun.is_scene or noun.head == "scene") and not described(noun, result)
    return Change("style background weather", Noun(), plain) if is_whole else None


def _as_another(noun: Noun, result: str, bare_noun: bool) -> Change:
    """Of the same noun, "a blue one" is a color and "a leather couch" a material. "A boat" is another object."""
    new = read_noun(result)
    adjectives, _, head = new.name.rpartition(" ")
    if not noun.name and whole("<color>", adjectives):
        noun = Noun(head)
    if head in ("one", "ones", "version") or (head and head.removesuffix("s") == noun.head.removesuffix("s")):
        added = " ".join(word for word in adjectives.split() if word not in noun.name.split() or word == "and")
        if (found := described(noun, added)) and found.kinds != "action":
            return found
        if not added and (part := whole(r"(?:with|wearing|holding) (.+)", new.rest)):
            return Change("alter_parts", noun, read_noun(part[1]).name)
        new = replace(new, name=joined(adjectives, noun.head if head in ("one", "ones", "version") else head))
    if not new.name or starts("<preposition>(?!-)", result):
        return Change("")
    counted = starts(r"<determiner>|.*s$", core := split_core(result)[0])
    is_pose = noun.is_a("body") or starts(r"\w+ing\b", result) or new.is_a("gait") or within("<gait>$", result)
    allowed = {
        "object_replacement": counted or (bare_noun and noun.name),
        "state": not counted and (not bare_noun or starts(r"\w+(?:y|ed)\b", result)),
        "texture": not counted,
        "style": not noun.name,
        "color": within(r"<color>$|\bgradient\b", core) and " " in core.removeprefix("an "),
        "action": is_pose or (not counted and is_deed(result)),
    }
    target = joined(new.name, new.rest) if new.name == noun.name or is_pose else new.full_name
    return Change(" ".join(kind for kind in allowed if allowed[kind]), noun, target)


def placed(noun: Noun, where: str) -> Change:
    """Something that is there already is to be elsewhere in the picture, in a new setting, or by a new object."""
    for direction, names in _DIRECTIONS.items():
        if starts(rf"{_TOWARDS}(?:{names})\b(?! <body>)", where):
            return Change("position_replacement", noun, direction)
    where = without(r"^(?:<degree> )+", where)
    if whole(_NEARER, where) or whole(_FURTHER, where):
        return Change("size", noun, "larger" if whole(_NEARER, where) else "smaller")
    if purpose := whole(r"(?:to|so that|so) ((?:\w+ly )?(?:<verb|linking>|face|stand|it|he|she|they)\b.*)", where):
        return Change("action", noun, purpose[1])
    if setting := within(_SETTING, where):
        return Change("background", noun, setting[1] or setting[2])
    preposition, _, place = where.partition(" ")
    new = read_noun(without("^(?:to|front of|top of|of) ", place))
    if starts("<preposition>", where) and new.name and not new.definite:
        return Change("alter_parts" if new.is_a("worn") else "object_addition", noun, new.name)
    preposition = {"to": "at", "onto": "on", "into": "in"}.get(preposition, preposition)
    return Change("action" if noun.name else "", noun, joined(preposition, place))


def appears(text: str) -> list[Change]:
    """New objects and their places, or weather, light or a mark."""
    if swapped := whole(r"(.+?),? (?:instead of|[io]n (?:the )?place of|rather than|to replace|replacing) (.+)", text):
        return becomes(read_noun(swapped[2]), swapped[1])
    return [_appears(part) for part in split_list(text)]


def _appears(text: str) -> Change:
    new = read_noun(text)
    anchor, relation = read_place(new.rest)
    if new.is_a("background"):
        return Change("background", Noun(), new.name)
    if within(r"\bblur\b", new.name):
        behind = new.which == "back" or "background" in new.name
        return Change("background", Noun(), "blurred background") if behind else Change("state", anchor, "blurred")
    if whole(_WEATHER, new.name) and (not anchor.name or anchor.head in ("sky", "air") or anchor.is_a("place")):
        return Change("weather", Noun(), new.name)
    if whole(r".*<lighting>(?: effects?)?", new.name) and not (new.head == "light" and starts("an? ", text)):
        return Change("lighting", anchor, new.name)
    if (
        new.head in ("filter", "effect", "style", "look", "tone", "tint", "feel", "vibe", "aesthetic")
        and not anchor.name
    ):
        return Change("style", Noun(), new.name)
    if anchor.name and new.head in pairs("marks"):
        return Change("state", anchor, pairs("marks")[new.head])
    if anchor.name and relation:
        return Change("positional_addition", anchor, new.full_name, relation)
    if anchor.owner and anchor.is_a("body", "region"):
        return Change("alter_parts", replace(anchor, name=anchor.owner), new.full_name)
    if anchor.name and whole(_PATTERN, new.name):
        return Change("texture alter_parts", anchor, new.name)
    return Change("alter_parts" if anchor.name and new.is_a("worn") else "object_addition", anchor, new.full_name)


def gains(noun: Noun, text: str) -> list[Change]:
    """What "give the cat ..." and "let the cat have ..." ask for."""
    if posed := whole(r"(?:<determiner> )?((?:\w+ )?<body> (?:<expression>|\w+ed|out|in the air)\b.*)", text):
        return [Change("action", noun, f"with {posed[1]}")]
    return [_gains(noun, part) for part in split_list(without(r",? instead\b.*", text))]


def _gains(noun: Noun, text: str) -> Change:
    new = read_noun(text)
    adjectives = new.name.removesuffix(new.head).strip()
    if new.head in ("smile", "frown", "grin", "expression", "pose", "posture") or whole("<expression> face", new.name):
        return Change("action", noun, f"with a {new.name}")
    if whole(_PATTERN, new.name):
        return Change("texture", noun, new.name)
    if adjectives and property_of(Noun(new.head))[0] not in ("", "action"):
        return becomes(noun, adjectives if new.head != "style" else new.name, bare_noun=False)[0]
    if (new.is_a("body") or new.head in ("hair", "fur", "skin")) and whole(f"{_COLOR}|dark", adjectives):
        return Change("color", Noun(new.head), adjectives)
    if noun.is_scene or not noun.name or new.is_a("background") or (new.is_a("weather") and noun.head == "ground"):
        return _appears(text)
    return Change("alter_parts", noun, new.name)


def goes(text: str) -> list[Change]:
    return [_goes(part) for part in split_list(without(r" only$|,? to (?:reveal|restore|keep|show|make) .*", text))]


def _goes(text: str) -> Change:
    old = read_noun(text)
    if not old.name and within(r"\b(?:object|thing)s?\b", text):
        old = replace(old, name="object")
    bearer = Noun(old.owner) if old.owner else read_place(old.rest)[0]
    if whole("<background>", old.name):
        return Change("background", Noun(), "plain white background")
    if old.head in pairs("marks") and bearer.name:
        return Change("state", bearer, pairs("opposites")[pairs("marks")[old.head]])
    if old.is_a("liquid") and " of " not in old.name and bearer.is_a("container"):
        return Change("state", bearer, "empty")
    if old.is_a("weather") and not bearer.name:
        return Change("weather", Noun(), "clear day")
    if whole("colou?rs?", old.name):
        return Change("color", bearer, "gray") if bearer.name else Change("style", Noun(), "black and white")
    is_everything = old.name in ("scene", "image", "everything")
    return Change("" if is_everything else "object_removal", replace(old, definite=False), old.name)
