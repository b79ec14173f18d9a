"""The words an editor is given for an edit: an instruction, and captions of the photo before and after."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from editval.model.edits import Edit, as_words
from editval.vocabulary.english import RELATION_WORDS, is_plural, part_name, picture_side, size_sign, split_placement
from editval.vocabulary.phrases import bare, gerund, is_gerund, spelt, takes_they, verb_phrase, with_article

#: Raise this whenever the wording of any edit changes: images made from other words are another experiment.
PROMPTS_VERSION = 1

_WORN = {"sweater", "tie", "hat", "cap", "shirt", "apron", "scarf", "collar", "jacket", "coat", "glasses", "sunglasses"}
_MATERIALS = {
    *("steel", "leather", "plastic", "cheese", "glass", "ice", "wood", "hardwood", "metal", "stone", "marble", "gold"),
    *("silver", "brick", "paper", "wool", "denim", "velvet", "rubber", "concrete", "clay", "chocolate", "bronze"),
    *("copper", "iron", "cardboard", "porcelain", "bamboo", "wicker", "silk", "jelly", "granite", "fabric"),
}
_ADJECTIVE = re.compile(
    r"\w{2,}(?:ed|ic|ular|ish|ical|ous)|(?:furr|hair|shin|gloss|rust|fluff|curl|wav|fuzz|scal|spik|moss|mudd|bump)y"
    r"|shiny \w+|[\w -]+[ -](?:shaped|like|colou?red)"
    r"|wooden|golden|woolen|frozen|broken|torn|straight|smooth|rough|matte|wet|transparent"
    r"|square|oval|round|flat|tall|thin|wide|long|narrow|hexagonal|octagonal"
)
_BAGS = {"duffel", "messenger", "tote", "clutch", "crossbody", "hobo"}
_SETTINGS = dict.fromkeys(("house", "store", "forest", "desert", "grassland", "bathroom", "kitchen", "museum"), "in")
_SETTINGS |= dict.fromkeys(("street", "beach", "road", "farm"), "on")
_ONE_OF_A_KIND = {"sea", "ocean", "sky", "moon", "countryside", "vatican"}


class Prompts(NamedTuple):
    instruction: str
    source_caption: str
    target_caption: str


def prompts_for(edit: Edit) -> Prompts:
    """The built-in wording. The captions differ in the edit alone, as the methods that compare them need."""
    instruction, before, after = _WORDING[edit.edit_type](edit.subject, spelt(edit.target), _state(edit))
    return Prompts(instruction, _caption(before), _caption(after))


def worded(edit: Edit) -> Edit:
    """An edit of a nested list, with the built-in instruction and captions."""
    return replace(edit, **prompts_for(edit)._asdict())


#: An instruction, then what the photo shows before and after.
_Words = tuple[str, str, str]


def _state(edit: Edit) -> str:
    """`from` as words, if the list gives exactly one."""
    state = as_words(edit.from_state)
    return "" if " or " in state or state.lower() == "none" else spelt(state)


def _caption(shown: str) -> str:
    return f"a photo {shown}" if shown.startswith("without ") else f"a photo of {shown}"


def _addition(subject: str, to: str, state: str) -> _Words:
    thing = with_article(part_name(to))
    return f"Add {thing} to the photo of the {subject}", with_article(subject), f"{with_article(subject)} with {thing}"


def _positional(subject: str, to: str, state: str) -> _Words:
    thing, relation = split_placement(part_name(to))
    if relation is None:
        if near := re.fullmatch(r"(.+?) (behind|beside|inside|near|next to|in front)(?: of)?(?: it)?", thing):
            thing, where = near[1], near[2].replace("front", "front of")
        else:
            return _addition(subject, to, state)
    else:
        where = RELATION_WORDS[relation]
    after = f"{with_article(subject)} with {with_article(thing)} {where} {'them' if takes_they(subject) else 'it'}"
    return f"Add {with_article(thing)} {where} the {subject}", with_article(subject), after


def _replacement(subject: str, to: str, state: str) -> _Words:
    return f"Replace the {subject} with {with_article(to)}", with_article(subject), with_article(to)


def _removal(subject: str, to: str, state: str) -> _Words:
    return f"Remove the {bare(to)}", with_article(to), f"without {with_article(to)}"


def _position(subject: str, to: str, state: str) -> _Words:
    def side(place: str) -> str:
        return (picture_side(place) if len(place.split()) == 1 else None) or bare(place.removeprefix("to "))

    def shown(place: str) -> str:
        preposition = {"left": "on", "right": "on", "center": "in"}.get(side(place), "at")
        return f"{with_article(subject)} {preposition} the {side(place)}" if place else with_article(subject)

    return f"Move the {subject} to the {side(to)} of the picture", shown(state), shown(to)


def _size(subject: str, to: str, state: str) -> _Words:
    change = {1: "larger", -1: "smaller", None: to}[size_sign(to)]
    change = change if to.lower() in ("large", "small", "big", "enlarge", "shrink") else to
    result = {"larger": "large", "smaller": "small"}.get(change, to)
    after = _described(subject, result) if " " not in result else f"{with_article(subject)}, {result}"
    return f"Make the {subject} {change}", _described(subject, state), after


def _parts(subject: str, to: str, state: str) -> _Words:
    if gone := re.fullmatch(r"remove\s+(.+)", to, re.IGNORECASE):
        part = bare(gone[1])
        instruction = f"Remove the {part} from the {subject}"
        return (
            instruction,
            f"{with_article(subject)} with {with_article(part)}",
            f"{with_article(subject)} without {with_article(part)}",
        )
    part = part_name(to)
    if part.endswith(" toppings") and is_plural(topping := part.removesuffix(" toppings")):
        return (
            f"Add {topping} to the {subject} as toppings",
            with_article(subject),
            f"{with_article(subject)} topped with {topping}",
        )
    link = "wearing" if part.rpartition(" ")[2] in _WORN else "with"
    return (
        f"Add {with_article(part)} to the {subject}",
        with_article(subject),
        f"{with_article(subject)} {link} {with_article(part)}",
    )


def _described(subject: str, adjective: str) -> str:
    return with_article(f"{adjective} {subject}".strip())


def _color(subject: str, to: str, state: str) -> _Words:
    only_adjective = _ADJECTIVE.fullmatch(to.lower())  # "golden", "multi-colored"
    instruction = f"Make the {subject} {to}" if only_adjective else f"Change the color of the {subject} to {to}"
    return instruction, _described(subject, state), _described(subject, to)


def _texture(subject: str, to: str, state: str) -> _Words:
    def words(texture: str) -> tuple[str, str]:
        if texture.lower() in _MATERIALS:
            return f"Change the material of the {subject} to {texture}", f"{with_article(subject)} made of {texture}"
        if texture.lower() == "tabby":
            return f"Give the {subject} tabby fur", _described(subject, texture)
        if not texture or _ADJECTIVE.fullmatch(texture.lower()):
            return f"Make the {subject} {texture}", _described(subject, texture)
        if is_plural(texture):
            return f"Cover the {subject} with {texture}", f"{with_article(subject)} covered with {texture}"
        surface = with_article(
            texture if texture.endswith(("texture", "pattern", "print", "finish")) else f"{texture} texture"
        )
        return f"Give the {subject} {surface}", f"{with_article(subject)} with {surface}"

    return words(to)[0], words(state)[1], words(to)[1]


def _shape(subject: str, to: str, state: str) -> _Words:
    def words(shape: str) -> tuple[str, str]:
        if not shape or _ADJECTIVE.fullmatch(shape.lower()):
            return f"Make the {subject} {shape}", _described(subject, shape)
        if subject.endswith(("bag", "pack", "purse")):  # the list names kinds of bag by their first word
            shape += " bag" if shape in _BAGS else " pack" if shape == "hydration" else ""
        form = f"the shape of {with_article(shape.removesuffix(' shape'))}"
        return f"Give the {subject} {form}", f"{with_article(subject)} in {form}"

    return words(to)[0], words(state)[1], words(to)[1]


def _style(subject: str, to: str, state: str) -> _Words:
    manner = f"in the style of {re.sub(r'[ -]style$', '', to, flags=re.IGNORECASE)}"
    return f"Redraw the photo of the {subject} {manner}", with_article(subject), f"{with_article(subject)} {manner}"


def _background(subject: str, to: str, state: str) -> _Words:
    def place(name: str) -> str:
        if name.lower() in _ONE_OF_A_KIND:
            return f"the {name.replace('vatican', 'Vatican')}"
        return name if name[0].isupper() and name.lower() not in _SETTINGS else with_article(name)

    def shown(name: str) -> str:
        if name.lower() in _SETTINGS:
            return f"{with_article(subject)} {_SETTINGS[name.lower()]} {place(name)}"
        return f"{with_article(subject)} with {place(name)} in the background" if name else with_article(subject)

    return f"Change the background behind the {subject} to {place(to)}", shown(state), shown(to)


def _viewpoint(subject: str, to: str, state: str) -> _Words:
    def side(view: str) -> str:
        view = bare(view.removeprefix("from ").removesuffix(" view"))
        return view if view in ("above", "below", "behind", "underneath", "overhead", "afar") else f"the {view}"

    def shown(view: str) -> str:
        return f"{with_article(subject)} seen from {side(view)}" if view else with_article(subject)

    return f"Show the {subject} from {side(to)}", shown(state), shown(to)


def _action(subject: str, to: str, state: str) -> _Words:
    def shown(action: str) -> str:
        if action in ("", "open", "close"):
            return _described(subject, action.replace("close", "closed"))
        return f"{with_article(subject)} {gerund(verb_phrase(action, subject))}"

    if to in ("open", "close"):
        return f"{to.title()} the {subject}", shown(state), shown(to)
    verb = "Show" if is_gerund(to) else "Make"
    return f"{verb} the {subject} {verb_phrase(to, subject)}", shown(state), shown(to)


_WORDING: dict[str, Callable[[str, str, str], _Words]] = {
    "object_addition": _addition,
    "object_replacement": _replacement,
    "position_replacement": _position,
    "positional_addition": _positional,
    "size": _size,
    "alter_parts": _parts,
    "shape": _shape,
    "color": _color,
    "background": _background,
    "style": _style,
    "texture": _texture,
    "viewpoint": _viewpoint,
    "action": _action,
    "object_removal": _removal,
}
