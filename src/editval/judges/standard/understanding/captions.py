"""A request in words: its captions for SigLIP, and its summary for a verdict's reason."""

from dataclasses import replace

from editval.judges.standard.understanding.lexicon import base_of, starts, whole, within, without, words
from editval.judges.standard.understanding.requests import Request
from editval.model.edits import Edit
from editval.vocabulary.phrases import a, gerund
from editval.vocabulary.prompts import prompts_for

_RELATIONS = {
    "left": "to the left of",
    "right": "to the right of",
    "top": "on top of",
    "below": "below",
    "near": "next to",
    "front": "in front of",
    "behind": "behind",
}
_PLACES = {
    "left": "on the left",
    "right": "on the right",
    "center": "in the center",
    "up": "at the top",
    "down": "at the bottom",
}
_LIGHT = {
    "lit": "switched on and glowing brightly",
    "unlit": "switched off and dark",
    "brighter": "in bright light",
    "darker": "in dim light",
}
_OPPOSITE_LIGHT = {"brighter": "darker", "darker": "brighter"}


def captioned(request: Request) -> Request:
    before, after = _shown(request)
    return replace(request, before=_caption(before), after=_caption(after))


def _caption(shown: str) -> str:
    return shown if shown.startswith("a photo") else f"a photo of {shown}"


def _shown(request: Request) -> tuple[str, str]:
    kind, subject, target, earlier = request.kind, request.subject, request.target, request.from_state
    thing = a(subject or ("scene" if kind in ("weather", "lighting", "style", "background", "viewpoint") else "object"))
    match kind:
        case "object_addition" | "alter_parts" if not subject:
            return "a scene", f"a scene with {a(target)}"
        case "positional_addition":
            return thing, f"{thing} with {a(target)} {_RELATIONS[request.relation]} it"
        case "position_replacement":
            return thing, f"{thing} {_PLACES[target]}"
        case "weather":
            return _weather(earlier) if earlier else thing, _weather(target)
        case "lighting":
            earlier = earlier or _OPPOSITE_LIGHT.get(target, "")
            return _lit(thing, earlier) if earlier else thing, _lit(thing, target)
        case "state" | "action":
            return _being(subject or "scene", earlier, kind), _being(subject or "scene", target, kind)
        case "viewpoint":
            return thing, f"{thing} seen {target}" if target.startswith("from ") else f"{thing}, {target}"
        case "style":
            return f"{thing} in the style of {earlier}" if earlier else thing, f"{thing} in the style of {target}"
        case "background" if not subject or target.endswith("background"):
            return (
                f"{thing} with {a(earlier)} in the background" if earlier else thing,
                f"{thing} with {a(target)}{'' if target.endswith('background') else ' in the background'}",
            )
    prompts = prompts_for(Edit(subject or "object", kind, "", target, earlier))
    return prompts.source_caption, prompts.target_caption


def _weather(weather: str) -> str:
    weather = without("^(?:an?|the) ", weather)
    if within("<scene|place>", weather):
        return a(weather)
    if whole(r".*\b(?:day|morning|afternoon|evening)", weather):
        return f"a scene on {a(weather)}"
    if whole(r".*\b(?:night|nighttime|midnight|noon|midday|dawn|dusk|twilight|sunrise|sunset|hour)", weather):
        return f"a scene at {weather}"
    return f"a {weather} scene" if whole(r"\w+y|overcast", weather) else f"a scene in {weather}"


def _lit(thing: str, light: str) -> str:
    first, _, rest = light.partition(" ")
    if first in _LIGHT:
        return f"{thing} {_LIGHT[first]} {rest}".strip()
    return f"{thing}, {light}" if starts(r"\w+(?:ing|ed|er)\b|dark|bright|dim", light) else f"{thing} with {light}"


def _being(subject: str, how: str, kind: str) -> str:
    """ "A wet dog", "a dog on fire", "a dog raising its paw"."""
    first = how.partition(" ")[0].rstrip(",")
    is_verb = kind == "action" and first in words("verb", "noun_or_verb") and how != "open"
    if is_verb:
        return f"{a(subject)} {gerund(how) if not starts(r'[a-z]+,', how) else how}"
    if kind == "action" and first.endswith("s") and (verb := base_of(first, words("verb", "noun_or_verb"))):
        return f"{a(subject)} {gerund(verb + how[len(first) :])}"
    if " " not in how and not first.endswith("ing") and first not in words("preposition"):
        return a(f"{how} {subject}".strip())
    return f"{a(subject)} {how}"


def summary_of(request: Request) -> str:
    """A command in the plainest words."""
    which = {"": "the", "all": "all the"}.get(request.which, f"the {request.which}")
    subject, target = f"{which} {request.subject}" if request.subject else "", request.target
    match request.kind:
        case "object_removal":
            return f"remove {which} {target}"
        case "object_addition" | "alter_parts":
            link = "to" if request.kind == "alter_parts" else "by"
            return f"add {a(target)} {link} {subject}" if subject else f"add {a(target)}"
        case "positional_addition":
            return f"add {a(target)} {_RELATIONS.get(request.relation, 'by')} {subject}"
        case "object_replacement":
            return f"replace {subject or 'something'} with {a(target)}"
        case "position_replacement":
            return f"move {subject} {target if target in ('up', 'down') else f'to the {target}'}"
        case "size":
            return f"make {subject} {target}"
    aspect = {"action": "pose or action", "weather": "weather or time", "texture": "material or texture"}.get(
        request.kind, request.kind
    )
    of = f" of {subject}" if subject and request.kind != "background" else ""
    return f"change the {aspect}{of} to {target}"
