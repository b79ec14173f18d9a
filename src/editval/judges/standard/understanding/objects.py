"""Things that come and go: what "add", "give" and "remove" ask for."""

from dataclasses import replace

from editval.judges.standard.understanding.changes import becomes, property_of, style_name
from editval.judges.standard.understanding.lexicon import starts, states_of_marks, whole, within, without
from editval.judges.standard.understanding.nouns import Noun, read_noun, read_place, split_list
from editval.judges.standard.understanding.qualities import described, request
from editval.judges.standard.understanding.requests import Request

#: What is left when a subject is cut out, or its background is removed.
NO_BACKGROUND = "plain white background"
_PATTERN = r".*\b(?:pattern|texture|print|finish|stripes|dots|spots)"
_POSED = r"(?:(?:its|his|her|their|the|both) )?((?:\w+ )?<body> (?:<expression>|\w+ed|out|in the air)\b.*)"


def appears(text: str) -> list[Request]:
    """New objects and their places, or weather, light or a mark."""
    if swapped := whole(r"(.+?),? (?:instead of|[io]n (?:the )?place of|rather than|to replace|replacing) (.+)", text):
        return becomes(read_noun(swapped[2]), swapped[1])
    if gone := whole(r"no (?:more )?(.+)", text):
        return goes(gone[1])
    return _all_or_none([_one_appears(part) for part in split_list(text)])


def _all_or_none(found: list[Request | None]) -> list[Request]:
    return [each for each in found if each] if all(found) else []


def _one_appears(text: str) -> Request | None:
    new = read_noun(text)
    anchor, relation = read_place(new.rest)
    if not new.name:
        return None
    if new.is_a("background"):
        return request("background", Noun(), new.name)
    outdoors = not anchor.name or anchor.head in ("sky", "air") or anchor.is_a("place")
    if outdoors and whole(r".*<weather>(?: effect| sky| atmosphere)?", new.name):
        return request("weather", Noun(), new.name)
    is_lamp = new.head == "light" and starts("an? ", text)
    if whole(r".*<lighting>(?: effects?)?", new.name) and not is_lamp:
        return request("lighting", anchor, new.name)
    if new.head in ("filter", "effect", "style", "look", "tone", "tint") and not anchor.name:
        return request("style", Noun(), style_name(new.name))
    if anchor.name and new.head in states_of_marks():
        return request("state", anchor, states_of_marks()[new.head][0])
    if anchor.name and whole(_PATTERN, new.name):
        return request("texture", anchor, new.name)
    if anchor.name and relation:
        return replace(request("positional_addition", anchor, new.full_name), relation=relation)
    if anchor.owner and anchor.is_a("body", "region"):
        return request("alter_parts", replace(anchor, name=anchor.owner), new.full_name)
    return request("alter_parts" if anchor.name and new.is_a("worn") else "object_addition", anchor, new.full_name)


def gains(noun: Noun, text: str) -> list[Request]:
    """What "give the cat ..." and "let the cat have ..." ask for."""
    if gone := whole(r"(?:no|less) (?:more )?(.+)", text):
        return goes(gone[1])
    if posed := whole(_POSED, text):
        return [request("action", noun, f"with {posed[1]}")]
    return _all_or_none([_one_gained(noun, part) for part in split_list(without(r",? instead\b.*", text))])


def _one_gained(noun: Noun, text: str) -> Request | None:
    new = read_noun(text)
    adjectives = new.name.removesuffix(new.head).strip()
    if new.head in ("smile", "frown", "grin", "expression", "pose", "posture") or whole("<expression> face", new.name):
        return request("action", noun, f"with a {new.name}")
    if whole(_PATTERN, new.name):
        return request("texture", noun, new.name)
    if adjectives and property_of(Noun(new.head))[0] not in ("", "action"):
        found = becomes(noun, adjectives if new.head != "style" else new.name)
        return found[0] if found else None
    is_own = adjectives and (new.is_a("body") or new.head in ("hair", "fur", "skin"))
    if is_own and (change := described(Noun(new.head), adjectives)) and change.kind == "color":
        return change
    if noun.is_scene or not noun.name or new.is_a("background") or (new.is_a("weather") and noun.head == "ground"):
        return _one_appears(text)
    return request("alter_parts", noun, new.name) if new.name else None


def goes(text: str) -> list[Request]:
    return _all_or_none([_one_goes(part) for part in split_list(text)])


def _one_goes(text: str) -> Request | None:
    old = read_noun(text)
    if not old.name and within(r"\b(?:object|thing)s?\b", text):
        old = replace(old, name="object")
    if (
        not old.name
        or old.name in ("scene", "image", "everything")
        or within(r"\b(?:except|but|other than|apart from)\b", old.rest)
    ):
        return None
    bearer = Noun(old.owner) if old.owner else read_place(old.rest)[0]
    if whole("<background>", old.name):
        return request("background", Noun(), NO_BACKGROUND)
    if old.head in states_of_marks() and bearer.name:
        there, gone = states_of_marks()[old.head]
        return request("state", bearer, gone, there)
    if old.is_a("liquid") and " of " not in old.name and bearer.is_a("container"):
        return request("state", bearer, "empty", f"full of {old.name}")
    if old.is_a("weather") and not bearer.name:
        return request("weather", Noun(), "clear day", old.name)
    if whole("colou?rs?", old.name):
        return request("color", bearer, "gray") if bearer.name else request("style", Noun(), "black and white")
    return Request("object_removal", old.name, old.name, old.which)
