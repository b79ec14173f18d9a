"""What `editval edit` leaves in a method's folder. docs/editors.md describes the fields."""

import json
from collections.abc import Collection
from typing import Any, Literal

from pydantic import Field

from editval.model.records import Record
from editval.model.variants import Settings

RECORD_FILE = "editval-method.json"
RECORD_FORMAT = "editval-method"
#: Version 1 has only edits of nested lists, and neither `rows` nor the sizes of its outputs.
#: Version 2 lacks `hidden`, and `variant_settings`, which is derived on reading.
RECORD_VERSION = 3
_NAMES_SHOWN = 5
_PARTS = {"id": "id", "previous": "previous turn", "more_images": "list of pictures"}
#: What a model says of itself that makes it another method. Older records lack some, which then cannot be compared.
_MODEL_DETAILS = ("class", "revision", "dtype", "weights", "lora")


class OutputEntry(Record):
    #: None when the editor refused a seed.
    seed: int | None
    seconds: float | None = None
    prepare_seconds: float | None = None
    bytes: int | None = None
    width: int | None = None
    height: int | None = None
    #: The last failure's cause, until an attempt succeeds.
    error: str | None = None
    failures: int = 0


class RowInputs(Record):
    """The edit that an output is made from: its id, and the start of the SHA-256 of each of its pictures."""

    id: str
    photo: str
    mask: str | None = None
    reference: str | None = None
    more_images: str | None = None
    previous: str | None = None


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
    #: For the editor and each setting in which something is hidden that may be no secret: a short digest of it.
    hidden: dict[str, str] = Field(default_factory=dict)
    swept: list[str]
    seeds: list[int]
    variants: list[str]
    variant_settings: dict[str, Settings] = Field(default_factory=dict)
    prompts_version: str
    templates: dict[str, dict[str, str]] = Field(default_factory=dict)
    seconds_per_edit: float | None = None
    editval: str
    #: The `identity` of each edit that was planned.
    edits: list[tuple[str, ...]]
    photos: dict[str, str]
    #: These two are by the edit's output path without a variant.
    prompts: dict[str, dict[str, str]]
    rows: dict[str, RowInputs] = Field(default_factory=dict)
    outputs: dict[str, OutputEntry]

    def differences(self, new: "MethodRecord") -> list[str]:
        """Why the images of `new` cannot stand beside these. More edits, or more values of a sweep, can."""
        was, now = self._choices(), new._choices()
        open_ended = {"--seeds" if name == "seed" else f"--set {name}" for name in self.swept} & now.keys()
        return [
            f"{name} was {was.get(name, 'not given')} and is now {now.get(name, 'not given')}"
            for name in was | now
            if was.get(name) != now.get(name) and name not in open_ended
        ] + [
            f"{name} had another value where the record shows *** (pass a key that changes through the environment)"
            for name, mark in self.hidden.items()
            if new.hidden.get(name, mark) != mark
        ]

    def model_differences(self, now: dict[str, Any]) -> list[str]:
        """The same for the `details` of an editor that has loaded."""
        was = self.details
        changed = [name for name in _MODEL_DETAILS if name in was and was[name] != now.get(name)]
        added = [name for name in now.get("adjustments", []) if name not in was.get("adjustments", [])]
        return [f"the model's {name} was {was[name]} and is now {now.get(name)}" for name in changed] + [
            f"the pipeline is now given the {name}, and was not then" for name in added
        ]

    def changed_inputs(self, new: "MethodRecord") -> list[str]:
        """How `new` words or pictures the same edits otherwise. A caption that was lacking may be filled in."""
        changes = {
            "photo": [name for name, digest in self.photos.items() if new.photos.get(name, digest) != digest],
            "prompt of": [
                path
                for path, prompts in self.prompts.items()
                if path in new.prompts and any(text and text != new.prompts[path].get(n) for n, text in prompts.items())
            ],
        }
        for part in (*_PARTS, *["photo"] * (not changes["photo"]), *self.details.get("given", ())):
            changes[f"{_PARTS.get(part, part)} of"] = [
                path for path, row in self.rows.items() if getattr(new.rows.get(path, row), part) != getattr(row, part)
            ]
        return [
            f"the {what} {names[0]} has changed" + f", and so for {_some(names[1:])}" * (len(names) > 1)
            for what, names in changes.items()
            if names
        ]

    def forgetting(self, paths: Collection[str], image_ids: Collection[str]) -> "MethodRecord":
        """Without what it says of the prompts, rows and photos of those outputs and image ids."""
        gone = {"prompts": paths, "rows": paths, "photos": image_ids}
        return self.model_copy(
            update={name: {k: v for k, v in getattr(self, name).items() if k not in gone[name]} for name in gone}
        )

    def joined(self, new: "MethodRecord") -> "MethodRecord":
        tables = ("photos", "prompts", "rows", "variant_settings", "hidden")
        lists = ("code_digests", "seeds", "variants", "edits")
        update: dict[str, Any] = {name: _union(getattr(self, name), getattr(new, name)) for name in lists}
        update["settings"] = {
            name: _union(value, new.settings[name]) if name in self.swept else value
            for name, value in self.settings.items()
        }
        update |= {name: getattr(self, name) | getattr(new, name) for name in tables}
        update["outputs"] = new.outputs | self.outputs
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


def _some(names: list[str]) -> str:
    return ", ".join(names[:_NAMES_SHOWN]) + f" and {len(names) - _NAMES_SHOWN} more" * (len(names) > _NAMES_SHOWN)


def _union(old: list[Any], new: list[Any]) -> list[Any]:
    return list({json.dumps(item): item for item in (*old, *new)}.values())
