"""A user's own wording, from a JSON file of templates."""

import re
import unicodedata
from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path

from editval.model.edits import Edit
from editval.support.errors import InputError
from editval.support.fingerprint import digest_json
from editval.support.names import did_you_mean, resolve
from editval.support.placeholders import fill, placeholders
from editval.support.textfiles import read_json
from editval.vocabulary.edit_types import EDIT_TYPES
from editval.vocabulary.english import RELATION_WORDS, part_name, split_placement
from editval.vocabulary.phrases import with_article
from editval.vocabulary.prompts import PROMPTS_VERSION, Prompts

FORMAT_VERSION = 1
MAX_LENGTH = 2000
_FIELDS = ("class", "a_class", "from", "to", "a_to", "thing", "a_thing", "where", *Prompts._fields)


@dataclass(frozen=True)
class Wording:
    """`templates` maps an edit type, or "default", to the prompts it overrides. The rest stay the list's."""

    templates: dict[str, dict[str, str]] = field(default_factory=dict)

    @property
    def version(self) -> str:
        """The built-in version, then a digest of the templates if there are any."""
        return f"{PROMPTS_VERSION}+{digest_json(self.templates)[:8]}" if self.templates else str(PROMPTS_VERSION)

    def prompts_for(self, edit: Edit) -> Prompts:
        built_in = Prompts(edit.instruction, edit.source_caption, edit.target_caption)
        templates = self.templates.get("default", {}) | self.templates.get(edit.edit_type, {})
        if not templates:
            return built_in
        thing = part_name(edit.target)
        thing, relation = split_placement(thing) if edit.edit_type == "positional_addition" else (thing, None)
        values = built_in._asdict() | {
            "class": edit.subject,
            "a_class": with_article(edit.subject),
            "from": edit.from_state,
            "to": edit.target,
            "a_to": with_article(edit.target),
            "thing": thing,
            "a_thing": with_article(thing),
            "where": RELATION_WORDS[relation] if relation else "",
        }
        return built_in._replace(**{name: " ".join(fill(text, values).split()) for name, text in templates.items()})


def read_wording(path: Path | None) -> Wording:
    if path is None:
        return Wording()
    data = read_json(path, max_mib=1)
    example = '{"size": {"instruction": "Make the {class} {to}"}}'
    if not isinstance(data, dict):
        raise InputError(f"{path}: expected an object, as in {example}")
    if str(data.pop("format_version", FORMAT_VERSION)) != str(FORMAT_VERSION):
        raise InputError(f"{path}: this editval reads templates of format_version {FORMAT_VERSION}")
    templates: dict[str, dict[str, str]] = {}
    for name, entry in data.items():
        place = f"{path} > {name}"
        edit_type = _resolved(name, ("default", *EDIT_TYPES), "edit type", place, templates)
        if not isinstance(entry, dict) or not entry:
            raise InputError(f"{place}: expected an object with {', '.join(Prompts._fields)} or some, as in {example}")
        templates[edit_type] = {}
        for key, text in entry.items():
            prompt = _resolved(key, Prompts._fields, "prompt", place, templates[edit_type])
            templates[edit_type][prompt] = _checked(text, f"{place} > {key}")
    if not templates:
        raise InputError(f"{path} holds no templates; write them as in {example}")
    return Wording(templates)


def _resolved(name: str, valid: tuple[str, ...], what: str, place: str, taken: Container[str]) -> str:
    if (resolved := resolve(name, valid, what, place)) in taken:
        raise InputError(f"{place}: the {what} {resolved!r} is given twice")
    return resolved


def _checked(text: object, place: str) -> str:
    if not isinstance(text, str) or not text.strip() or len(text) > MAX_LENGTH:
        raise InputError(f"{place}: expected a text of 1 to {MAX_LENGTH} characters")
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if any(c < " " or "\ud800" <= c <= "\udfff" for c in text):
        raise InputError(f"{place}: the text has a control character in it")
    for name in placeholders(text):
        if name not in _FIELDS:
            raise InputError(f"{place}: unknown placeholder {{{name}}}; {did_you_mean(name, _FIELDS)}")
    if {"{", "}"} & set(re.sub(r"\{\{\w+\}\}|\{[A-Za-z_]+\}", "", text)):
        raise InputError(f"{place}: a brace is not part of a placeholder such as {{to}}")
    return text
