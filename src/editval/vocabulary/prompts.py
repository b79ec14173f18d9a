"""The words an editor is given for an edit: an instruction, and captions of the photo before and after."""

import re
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
    state = as_words(edit.from_state)
    state = "" if " or " in state or state.lower() == "none" else spelt(state)
    instruction, *shown = getattr(_Wordings(edit.subject), edit.edit_type)(spelt(edit.target), state)
    return Prompts(instruction, *(f"a photo {s}" if s.startswith("without ") else f"a photo of {s}" for s in shown))


def worded(edit: Edit) -> Edit:
    """An edit of a nested list, with the built-in instruction and captions."""
    return replace(edit, **prompts_for(edit)._asdict())


#: An instruction, then what the photo shows before and after.
_Words = tuple[str, str, str]


class _Wordings:
    """A method for each edit type, which takes the target and the starting state, if the list gives exactly one."""

    def __init__(self, subject: str) -> None:
        self.subject, self.the, self.one = subject, f"the {subject}", with_article(subject)

    def described(self, adjective: str) -> str:
        return with_article(f"{adjective} {self.subject}".strip())

    def object_addition(self, to: str, state: str) -> _Words:
        thing = with_article(part_name(to))
        return f"Add {thing} to the photo of {self.the}", self.one, f"{self.one} with {thing}"

    def positional_addition(self, to: str, state: str) -> _Words:
        thing, relation = split_placement(part_name(to))
        if relation:
            where = RELATION_WORDS[relation]
        elif near := re.fullmatch(r"(.+?) (behind|beside|inside|near|next to|in front)(?: of)?(?: it)?", thing):
            thing, where = near[1], near[2].replace("front", "front of")
        else:
            return self.object_addition(to, state)
        placed, it = f"{with_article(thing)} {where}", "them" if takes_they(self.subject) else "it"
        return f"Add {placed} {self.the}", self.one, f"{self.one} with {placed} {it}"

    def object_replacement(self, to: str, state: str) -> _Words:
        return f"Replace {self.the} with {with_article(to)}", self.one, with_article(to)

    def object_removal(self, to: str, state: str) -> _Words:
        return f"Remove the {bare(to)}", with_article(to), f"without {with_article(to)}"

    def position_replacement(self, to: str, state: str) -> _Words:
        def side(place: str) -> str:
            return (picture_side(place) if len(place.split()) == 1 else None) or bare(place.removeprefix("to "))

        def shown(place: str) -> str:
            preposition = {"left": "on", "right": "on", "center": "in"}.get(side(place), "at")
            return f"{self.one} {preposition} the {side(place)}" if place else self.one

        return f"Move {self.the} to the {side(to)} of the picture", shown(state), shown(to)

    def size(self, to: str, state: str) -> _Words:
        change = {1: "larger", -1: "smaller", None: to}[size_sign(to)]
        change = change if to.lower() in ("large", "small", "big", "enlarge", "shrink") else to
        result = {"larger": "large", "smaller": "small"}.get(change, to)
        after = self.described(result) if " " not in result else f"{self.one}, {result}"
        return f"Make {self.the} {change}", self.described(state), after

    def alter_parts(self, to: str, state: str) -> _Words:
        if gone := re.fullmatch(r"remove\s+(.+)", to, re.IGNORECASE):
            before, after = (f"{self.one} {link} {with_article(bare(gone[1]))}" for link in ("with", "without"))
            return f"Remove the {bare(gone[1])} from {self.the}", before, after
        part = part_name(to)
        if part.endswith(" toppings") and is_plural(topping := part.removesuffix(" toppings")):
            return f"Add {topping} to {self.the} as toppings", self.one, f"{self.one} topped with {topping}"
        link = "wearing" if part.rpartition(" ")[2] in _WORN else "with"
        return f"Add {with_article(part)} to {self.the}", self.one, f"{self.one} {link} {with_article(part)}"

    def color(self, to: str, state: str) -> _Words:
        only_adjective = _ADJECTIVE.fullmatch(to.lower())  # "golden", "multi-colored"
        instruction = f"Make {self.the} {to}" if only_adjective else f"Change the color of {self.the} to {to}"
        return instruction, self.described(state), self.described(to)

    def texture(self, to: str, state: str) -> _Words:
        def words(name: str) -> tuple[str, str]:
            if name.lower() in _MATERIALS:
                return f"Change the material of {self.the} to {name}", f"{self.one} made of {name}"
            if name.lower() == "tabby":
                return f"Give {self.the} tabby fur", self.described(name)
            if not name or _ADJECTIVE.fullmatch(name.lower()):
                return f"Make {self.the} {name}", self.described(name)
            if is_plural(name):
                return f"Cover {self.the} with {name}", f"{self.one} covered with {name}"
            surface = name if name.endswith(("texture", "pattern", "print", "finish")) else f"{name} texture"
            return f"Give {self.the} {with_article(surface)}", f"{self.one} with {with_article(surface)}"

        return words(to)[0], words(state)[1], words(to)[1]

    def shape(self, to: str, state: str) -> _Words:
        def words(shape: str) -> tuple[str, str]:
            if not shape or _ADJECTIVE.fullmatch(shape.lower()):
                return f"Make {self.the} {shape}", self.described(shape)
            if self.subject.endswith(("bag", "pack", "purse")):  # the list names kinds of bag by their first word
                shape += " bag" if shape in _BAGS else " pack" if shape == "hydration" else ""
            form = f"the shape of {with_article(shape.removesuffix(' shape'))}"
            return f"Give {self.the} {form}", f"{self.one} in {form}"

        return words(to)[0], words(state)[1], words(to)[1]

    def style(self, to: str, state: str) -> _Words:
        manner = f"in the style of {re.sub(r'[ -]style$', '', to, flags=re.IGNORECASE)}"
        return f"Redraw the photo of {self.the} {manner}", self.one, f"{self.one} {manner}"

    def background(self, to: str, state: str) -> _Words:
        def place(name: str) -> str:
            if name.lower() in _ONE_OF_A_KIND:
                return f"the {name.replace('vatican', 'Vatican')}"
            return name if name[0].isupper() and name.lower() not in _SETTINGS else with_article(name)

        def shown(name: str) -> str:
            if name.lower() in _SETTINGS:
                return f"{self.one} {_SETTINGS[name.lower()]} {place(name)}"
            return f"{self.one} with {place(name)} in the background" if name else self.one

        return f"Change the background behind {self.the} to {place(to)}", shown(state), shown(to)

    def viewpoint(self, to: str, state: str) -> _Words:
        def side(view: str) -> str:
            view = bare(view.removeprefix("from ").removesuffix(" view"))
            return view if view in ("above", "below", "behind", "underneath", "overhead", "afar") else f"the {view}"

        before, after = (f"{self.one} seen from {side(view)}" if view else self.one for view in (state, to))
        return f"Show {self.the} from {side(to)}", before, after

    def action(self, to: str, state: str) -> _Words:
        def shown(action: str) -> str:
            if action in ("", "open", "close"):
                return self.described(action.replace("close", "closed"))
            return f"{self.one} {gerund(verb_phrase(action, self.subject))}"

        if to in ("open", "close"):
            return f"{to.title()} {self.the}", shown(state), shown(to)
        verb = "Show" if is_gerund(to) else "Make"
        return f"{verb} {self.the} {verb_phrase(to, self.subject)}", shown(state), shown(to)
