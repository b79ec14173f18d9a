"""What goes to an editor and what comes back. All of it pickles, and none of it names the output folder."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from editval.imaging.decode import decode
from editval.imaging.masks import decode_mask
from editval.model.edits import Edit
from editval.model.variants import Settings
from editval.vocabulary.prompts import Prompts

#: What an editor may ask for by name, besides the settings.
TEXTS = ("prompt", "instruction", "source_caption", "target_caption", "class_name", "edit_type", "image_id", "to")
RESERVED = (*TEXTS, "class", "from", "from_state", "image", "input", "output", "edit", "seed", "state", "prepared")
#: An editor that sees the mask or the right answer has an easier task, so its record says so.
AIDS = ("mask", "reference")
MORE_IMAGES = tuple(f"image{number}" for number in range(2, 33))
#: What a table's row gives too. These are not reserved: a setting of the same name comes first.
ROW_VALUES = ("id", "category", *AIDS, *MORE_IMAGES)


@dataclass(frozen=True)
class Task:
    """One image to make. `name` is the driver's label for it."""

    name: str
    edit: Edit
    prompts: Prompts
    seed: int
    settings: Settings = field(default_factory=dict)
    #: The files of its input pictures, with the source first, and of those `AIDS` that the editor asks for.
    inputs: tuple[bytes, ...] = field(default=(), repr=False)
    aids: dict[str, bytes] = field(default_factory=dict, repr=False)

    def pictures(self) -> dict[str, Any]:
        """Fresh copies, by the names that an editor asks with. The mask has the source's size."""
        images = [decode(data) for data in self.inputs]
        aids = {name: (decode_mask if name == "mask" else decode)(data) for name, data in self.aids.items()}
        if "mask" in aids:
            aids["mask"] = aids["mask"].resize(images[0].size, Image.Resampling.NEAREST)
        named = {**dict(zip(("image", *MORE_IMAGES), images, strict=False)), **aids, "images": images}
        return {name: value for name, value in named.items() if name not in self.settings}

    @property
    def values(self) -> dict[str, Any]:
        edit = self.edit
        values = {"id": edit.id, "category": edit.category, **self.aids, **self.settings, **self.prompts._asdict()}
        values |= {name: getattr(edit, name) for name in ("edit_type", "image_id", "from_state", "to")}
        values |= {"class_name": edit.subject, "class": edit.subject, "from": edit.from_state}
        return values | {"prompt": self.prompts.instruction, "edit": edit, "seed": self.seed}


class Job(NamedTuple):
    """Tasks with the same input pictures. `seed` is for the preparation step."""

    tasks: tuple[Task, ...]
    seed: int


class Result(NamedTuple):
    """A task's PNG file, or else the cause of its failure in a line and at length."""

    image: bytes | None
    error: str = ""
    detail: str = ""
    #: Whether the failure means that further edits would fail too, as when a quota is used up.
    ends_run: bool = False
    #: False when the editor refused the seed.
    seeded: bool = True
    name: str = ""
    seconds: float = 0.0
    #: Counted once, on the first task that used the preparation.
    prepare_seconds: float = 0.0


class EditFailedError(Exception):
    """One edit failed. The arguments are the cause, then optionally a `Result`'s `detail` and `ends_run`."""


class Loaded(NamedTuple):
    """What an editor says of itself once it is ready. `details["given"]` names the `AIDS` that it asks for."""

    details: dict[str, Any]
    #: The values its preparation step asks for. Tasks on a photo that agree in these share one preparation.
    prepare_needs: tuple[str, ...] = ()

    @classmethod
    def asking_for(cls, names: Collection[str], settings: Collection[str], prepare_needs: tuple[str, ...]) -> "Loaded":
        aids = [name for name in AIDS if name in names and name not in settings]
        return cls({"given": aids} if aids else {}, prepare_needs)


class Editor:
    """`state` is a scratch folder that lasts as long as one preparation."""

    loaded = Loaded({})

    def edit(self, task: Task, state: Path) -> Result:
        raise NotImplementedError

    def prepare(self, task: Task, state: Path) -> None:
        """Only functions and command lines have this step."""

    def close(self) -> None:
        """Release what outlives a call."""
