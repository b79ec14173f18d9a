"""What goes to an editor and what comes back. All of it pickles, and none of it names the output folder."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from editval.model.edits import Edit
from editval.vocabulary.prompts import Prompts

#: What an editor may ask for by name, besides the settings.
TEXTS = ("prompt", "instruction", "source_caption", "target_caption", "class_name", "edit_type", "image_id", "to")
RESERVED = (*TEXTS, "class", "from", "from_state", "image", "input", "output", "edit", "seed", "state", "prepared")
PICTURES = ("mask", "reference")
#: What a table's row gives too. These are not reserved: a setting of the same name comes first.
ROW_VALUES = ("id", "category", *PICTURES)


@dataclass(frozen=True)
class Task:
    """One image to make. `name` is the driver's label for it."""

    name: str
    edit: Edit
    prompts: Prompts
    seed: int
    settings: dict[str, Any] = field(default_factory=dict)
    #: The files of those `PICTURES` that the editor asks for.
    pictures: dict[str, bytes] = field(default_factory=dict, repr=False)

    @property
    def values(self) -> dict[str, Any]:
        edit = self.edit
        return {
            "id": edit.id,
            "category": edit.category,
            **self.pictures,
            **self.settings,
            **self.prompts._asdict(),
            "prompt": self.prompts.instruction,
            "class_name": edit.subject,
            "class": edit.subject,
            "edit_type": edit.edit_type,
            "image_id": edit.image_id,
            "from_state": edit.from_state,
            "from": edit.from_state,
            "to": edit.to,
            "edit": edit,
            "seed": self.seed,
        }


class Job(NamedTuple):
    """Tasks on one photo, which is given as the bytes of its file. `seed` is for the preparation step."""

    photo: bytes
    tasks: tuple[Task, ...]
    seed: int


class Result(NamedTuple):
    """A task's PNG file, or else the cause of its failure in a line and at length."""

    name: str
    image: bytes | None
    seconds: float = 0.0
    error: str = ""
    detail: str = ""
    #: Counted once, on the first task that used the preparation.
    prepare_seconds: float = 0.0
    #: False when the editor refused the seed.
    seeded: bool = True
    #: Whether the failure means that further edits would fail too, as when a quota is used up.
    ends_run: bool = False


class Loaded(NamedTuple):
    """What an editor says of itself once it is ready."""

    details: dict[str, Any]
    #: The values its preparation step asks for. Tasks on a photo that agree in these share one preparation.
    prepare_needs: tuple[str, ...] = ()

    @classmethod
    def asking_for(cls, names: Collection[str], settings: Collection[str], prepare_needs: tuple[str, ...]) -> "Loaded":
        """An editor that sees the mask or the right answer has an easier task, so its record says so."""
        pictures = [name for name in PICTURES if name in names and name not in settings]
        return cls({"given": pictures} if pictures else {}, prepare_needs)

    @property
    def pictures(self) -> list[str]:
        return list(self.details.get("given", ()))


class Made(NamedTuple):
    png: bytes
    seeded: bool = True


class EditFailedError(Exception):
    """One edit failed, and the others can go on unless it `ends_run`."""

    def __init__(self, cause: str, detail: str = "", ends_run: bool = False) -> None:
        super().__init__(cause, detail, ends_run)
        self.cause, self.detail, self.ends_run = cause, detail, ends_run


class Editor(Protocol):
    """`state` is a scratch folder that lasts as long as one preparation."""

    loaded: Loaded

    def prepare(self, photo: bytes, task: Task, state: Path) -> None: ...

    def edit(self, photo: bytes, task: Task, state: Path) -> Made: ...
