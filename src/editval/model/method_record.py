"""What `editval edit` leaves in a method's folder. docs/editors.md describes the fields."""

import json
from typing import Any, Literal

from pydantic import Field

from editval.model.records import Record

RECORD_FILE = "editval-method.json"
RECORD_FORMAT = "editval-method"
#: Version 1 has the same fields, and only edits of nested lists.
RECORD_VERSION = 2


class OutputEntry(Record):
    #: None when the editor refused a seed.
    seed: int | None
    seconds: float | None = None
    prepare_seconds: float | None = None
    bytes: int | None = None
    #: The last failure's cause, until an attempt succeeds.
    error: str | None = None
    failures: int = 0


class MethodRecord(Record):
    """No field holds a secret."""

    format: Literal["editval-method"] = "editval-method"
    format_version: int = RECORD_VERSION
    editor: str
    kind: str
    #: What the editor said of itself, such as a model's revision.
    details: dict[str, Any] = Field(default_factory=dict)
    code_digests: list[str] = Field(default_factory=list)
    #: A list of values for each of the `swept`, and the one value for the others.
    settings: dict[str, Any]
    swept: list[str]
    seeds: list[int]
    variants: list[str]
    prompts_version: str
    templates: dict[str, dict[str, str]] = Field(default_factory=dict)
    seconds_per_edit: float | None = None
    editval: str
    #: The `identity` of each edit that was planned.
    edits: list[tuple[str, ...]]
    photos: dict[str, str]
    #: By the edit's output path without a variant.
    prompts: dict[str, dict[str, str]]
    outputs: dict[str, OutputEntry]

    def differences(self, new: "MethodRecord") -> list[str]:
        """Why the images of `new` cannot stand beside these. More edits, or more values of a sweep, can."""
        was, now = self._choices(), new._choices()
        open_ended = {"--seeds" if name == "seed" else f"--set {name}" for name in self.swept} & now.keys()
        found = [
            f"{name} was {was.get(name, 'not given')} and is now {now.get(name, 'not given')}"
            for name in was | now
            if was.get(name) != now.get(name) and name not in open_ended
        ]
        for what, old, fresh in (("photo", self.photos, new.photos), ("prompt of", self.prompts, new.prompts)):
            changed = [name for name in old if name in fresh and old[name] != fresh[name]]
            if changed and not found:
                found.append(
                    f"the {what} {changed[0]} has changed" + f", with {len(changed) - 1} more" * (len(changed) > 1)
                )
        return found

    def joined(self, new: "MethodRecord") -> "MethodRecord":
        lists = ("code_digests", "seeds", "variants", "edits")
        update: dict[str, Any] = {name: _union(getattr(self, name), getattr(new, name)) for name in lists}
        update["settings"] = {
            name: _union(value, new.settings[name]) if name in self.swept else value
            for name, value in self.settings.items()
        }
        update |= {name: getattr(new, name) | getattr(self, name) for name in ("photos", "prompts", "outputs")}
        return new.model_copy(update=update | {"details": self.details})

    def _choices(self) -> dict[str, str]:
        settings = {
            f"--set {name}": ",".join(map(json.dumps, value if name in self.swept else [value]))
            for name, value in self.settings.items()
        }
        return {
            "the editor": self.editor,
            **settings,
            "--seeds": ",".join(map(str, self.seeds)),
            "the prompts' version": self.prompts_version,
        }


def _union(old: list[Any], new: list[Any]) -> list[Any]:
    return list({json.dumps(item): item for item in (*old, *new)}.values())
