"""A request in words: its captions for SigLIP, and its summary for a verdict's reason."""

from dataclasses import replace

from editval.judges.standard.understanding.lexicon import base_of, first_word, pairs, starts, whole, within, words
from editval.judges.standard.understanding.nouns import read_noun
from editval.judges.standard.understanding.requests import Request
from editval.model.edits import Edit
from editval.vocabulary.english import RELATION_WORDS
from editval.vocabulary.phrases import bare, gerund, with_article
from editval.vocabulary.prompts import prompts_for

_RELATIONS = {"near": "next to", "front": "in front of", "behind": "behind", "": "to"}
_RELATIONS.update(RELATION_WORDS.items())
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
_OF_THE_SCENE = ("weather", "lighting", "style", "background", "viewpoint", "object_addition", "alter_parts", "action")
_ASPECTS = {"action": "pose or action", "weather": "weather or time", "texture": "material or texture"}


def captioned(request: Request) -> Request:
    if request.kind == "lettering":
        return request
    before, after = (shown if shown.startswith("a photo") else f"a photo of {shown}" for shown in _shown(request))
    return replace(request, before=before, after=after)


def _shown(request: Request) -> tuple[str, str]:
    subject = request.subject or ("scene" if request.kind in _OF_THE_SCENE else "object")
    thing, target = with_article(subject), request.target
    match request.kind:
        case "positional_addition":
            return thing, f"{thing} with {with_article(target)} {_RELATIONS[request.relation]} it"
        case "position_replacement":
            return thing, f"{thing} {_PLACES[target]}"
        case "viewpoint":
            return thing, f"{thing} seen {target}" if target.startswith("from ") else f"{thing}, {target}"
        case "shape" if target in words("shape") and not whole(r"\w+(?:le|be|re|gon)", target):
            return thing, with_article(f"{target} {subject}")
        case "weather" | "lighting" | "state" | "action" | "style" | "background":
            opposite = pairs("opposites").get(first_word(target) if request.kind == "lighting" else target)
            before = _looking(request.kind, subject, opposite) if opposite else thing
            return before, _looking(request.kind, subject, target)
    prompts = prompts_for(Edit(subject, request.kind, "", target))
    return prompts.source_caption, prompts.target_caption


def _looking(kind: str, subject: str, look: str) -> str:
    """A description of the result, never a command."""
    first, _, rest = look.partition(" ")
    match kind:
        case "weather":
            return _in_weather(bare(look))
        case "style" if starts(r"(?:drawn|painted|sketched) ", look):
            return f"{with_article(subject)} {look}"
        case "style":
            return f"{with_article(subject)} in the style of {look}"
        case "background":
            where = "" if look.endswith("background") else " in the background"
            return f"{with_article(subject)} with {with_article(look)}{where}"
        case "lighting" if first in _LIGHT:
            return f"{with_article(subject)} {_LIGHT[first]} {rest}".strip()
        case "lighting":
            is_adjective = starts(r"\w+(?:ing|ed|er|lit)$|glowing|dark$|bright$|dim$", look)
            return f"{with_article(subject)}{',' if is_adjective else ' with'} {look}"
        case "action" if look != "open" and (verb := base_of(first_word(look), "verb", "noun_or_verb", "moving")):
            return f"{with_article(subject)} {gerund(verb)}{look.removeprefix(first_word(look))}"
        case "action" if rest and read_noun(look).is_a("gait") and not starts("<preposition>", look):
            return f"{with_article(subject)} in {with_article(look)}"
    return (
        f"{with_article(subject)} {look}" if rest or look in words("preposition") else with_article(f"{look} {subject}")
    )


def _in_weather(weather: str) -> str:
    if within("<scene|place>", weather):
        return with_article(weather)
    if whole(r".*\b(?:day|morning|afternoon|evening)", weather):
        return f"a scene on {with_article(weather)}"
    if whole(r".*\b(?:night|nighttime|midnight|noon|midday|dawn|dusk|twilight|sunrise|sunset|hour)", weather):
        return f"a scene at {weather}"
    if whole(r"\w+y|overcast", weather):
        return with_article(f"{weather} scene")
    return f"a scene where it is {weather}" if starts("raining|snowing", weather) else f"a scene in {weather}"


def summary_of(request: Request) -> str:
    """A command in the plainest words."""
    which = {"": "the", "all": "all the"}.get(request.which, f"the {request.which}")
    subject, target = f"{which} {request.subject}" if request.subject else "", request.target
    match request.kind:
        case "lettering":
            old = repr(request.from_state) if request.from_state else "the text"
            done = {"add": f"write {target!r}", "remove": f"remove {old}"}.get(
                request.operation, f"replace {old} with {target!r}"
            )
            return f"{done} on {subject}" if subject else done
        case "object_removal":
            return f"remove {which} {target}"
        case "object_addition" | "alter_parts" | "positional_addition":
            return (
                f"add {with_article(target)} {_RELATIONS[request.relation]} {subject}"
                if subject
                else f"add {with_article(target)}"
            )
        case "object_replacement":
            return f"replace {subject or 'something'} with {with_article(target)}"
        case "position_replacement":
            return f"move {subject} {target if target in ('up', 'down') else f'to the {target}'}"
        case "size":
            return f"make {subject} {target}"
    of = f" of {subject}" if subject and request.kind != "background" else ""
    return f"change the {_ASPECTS.get(request.kind, request.kind)}{of} to {target}"
