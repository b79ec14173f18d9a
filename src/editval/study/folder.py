"""A study folder. study.json is the design and the key to the blinded names; ratings.sqlite has the answers."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError

from editval.model.edits import Edit
from editval.model.records import Grouping, Record, first_problem
from editval.store import atomic
from editval.store.guards import check_ownership, check_version, sole_writer
from editval.study.migrations import upgrade_design
from editval.support.errors import InputError
from editval.support.textfiles import read_json
from editval.vocabulary.what_stays import kept_subject

STUDY_FORMAT = "editval-study"
STUDY_FORMAT_VERSION = 2
DESIGN_FILE = "study.json"
IMAGES = "images"
#: Where the images lie until all of them are written.
UNFINISHED = ".creating"
MAX_MIB = 512

#: Says nothing of the method, the edit or whether the item is a check. An image's file is its name and ".png".
BlindName = Annotated[str, Field(pattern=r"^i[0-9a-f]{20}$")]
#: Only a version 1 study has `marked` checks.
CheckKind = Literal["unchanged", "marked", "ruined"]


class Task(Record):
    """What a rater is shown. `id` also names the edited image. An imported study has no images and no `source`."""

    id: BlindName
    source: BlindName | None = None
    prompt: str = ""
    #: The main object that the second question is about. Without one, that question is not asked.
    subject: str = ""


class Item(Task):
    """One method's output for one edit. Its `prompt` is the instruction that the method was given."""

    edit_id: str
    category: str
    class_name: str = Field("", validation_alias="class", serialization_alias="class")
    edit_type: str = ""
    image_id: str
    from_state: str = Field("", validation_alias="from", serialization_alias="from")
    to: str = ""
    method: str
    variant: str = ""
    missing: bool = False
    sha256: str | None = None

    @property
    def edit(self) -> Edit:
        meaning = (self.class_name, self.edit_type, self.image_id, self.to, self.from_state)
        return Edit(*meaning, id=self.edit_id, instruction=self.prompt, category=self.category)

    @classmethod
    def of(cls, edit: Edit, **others: Any) -> Self:
        same = ("category", "class_name", "edit_type", "image_id", "from_state", "to")
        fields = {name: getattr(edit, name) for name in same}
        return cls(**fields, edit_id=edit.id, prompt=edit.instruction, subject=kept_subject(edit), **others)


class Check(Task):
    kind: CheckKind


class Rule(Record):
    """Whose answers are left out."""

    exclude: bool = True
    forgive_one_slip: bool = True
    min_seconds: float = Field(default=3.0, ge=0)


class Design(Record):
    format: Literal["editval-study"] = "editval-study"
    format_version: int = STUDY_FORMAT_VERSION
    #: True for a study that was recovered from 2023 results files.
    imported: bool = False
    benchmark_name: str | None = None
    benchmark_sha256: str | None = None
    photos: dict[str, str] = Field(default_factory=dict)
    #: By image id, the scene of each photo that is a step in editing one. Such photos are resampled together.
    scenes: dict[str, str] = Field(default_factory=dict)
    grouping: Grouping = Field(default_factory=Grouping)
    #: By category, the ids of the edits that the sample was drawn from.
    population: dict[str, list[str]] = Field(default_factory=dict)
    #: For each tag, the ids of the sampled edits that have it.
    tags: dict[str, list[str]] = Field(default_factory=dict)
    #: The run that the study was made from, relative to the study's folder.
    run: str | None = None
    seed: int | None = None
    per_type: int | None = None
    prompts_version: int | None = None
    raters_per_item: int | None = Field(default=None, ge=1)
    rule: Rule = Field(default_factory=Rule)
    items: list[Item] = Field(default_factory=list)
    checks: list[Check] = Field(default_factory=list)

    @property
    def shown_items(self) -> list[Item]:
        return [item for item in self.items if not item.missing]

    @property
    def tasks(self) -> list[Task]:
        """Everything that raters see, in the order of the blinded names, which is a shuffled one."""
        return sorted([*self.shown_items, *self.checks], key=lambda task: task.id)

    @property
    def image_names(self) -> list[str]:
        return sorted({name for task in self.tasks if task.source for name in (task.source, task.id)})


def blind_name(digest: str) -> str:
    """The leading letter keeps a spreadsheet from reading the name as a number."""
    return f"i{digest[:20]}"


def image_path(folder: Path, name: str) -> Path:
    return folder / IMAGES / f"{name}.png"


def read_design(folder: Path) -> Design:
    _check_reachable(folder)
    path = folder / DESIGN_FILE
    if not path.is_file():
        reason = f"it has no {DESIGN_FILE}" if folder.exists() else "no such folder"
        raise InputError(f"{folder} is not a study: {reason}. Make one with `editval study create`")
    data = read_json(path, MAX_MIB)
    if not isinstance(data, dict) or data.get("format") != STUDY_FORMAT:
        raise InputError(f"{path} is not the design of an editval study")
    check_version(data, STUDY_FORMAT_VERSION, path)
    try:
        return Design.model_validate(upgrade_design(data))
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error)}") from error
    except (TypeError, ValueError, KeyError) as error:
        raise InputError(f"{path} is not a whole study of format version 1: {error!r}") from error


def read_showable_design(folder: Path) -> Design:
    """The design of a study that can be put before raters."""
    design = read_design(folder)
    if design.imported:
        raise InputError(f"{folder} was imported from results files and has no images; use `editval study create`")
    if lost := [name for name in design.image_names if not image_path(folder, name).is_file()]:
        raise InputError(
            f"{folder / IMAGES} lacks {len(lost)} images, such as {lost[0]}.png. "
            "The same `editval study create` with another --study makes them again"
        )
    return design


def write_design(folder: Path, design: Design) -> None:
    atomic.write_json(folder / DESIGN_FILE, design.model_dump(mode="json"))


def check_vacant(folder: Path) -> None:
    _check_reachable(folder)
    if check_ownership(folder, DESIGN_FILE, STUDY_FORMAT, "a study", option="--study", harmless=[UNFINISHED]):
        raise InputError(f"{folder} already holds a study, which is left alone; choose another --study")


def _check_reachable(folder: Path) -> None:
    """`Path.exists` takes a loop of links, or a link to nothing, for a free name."""
    try:
        folder.stat()
    except FileNotFoundError as error:
        if folder.is_symlink():
            raise InputError(f"the study {folder} is a link to {folder.readlink()}, which does not exist") from error
    except OSError as error:
        raise InputError(f"cannot reach the study {folder}: {error.strerror}") from error


@contextmanager
def changing(folder: Path) -> Iterator[None]:
    """Hold the design for one writer. Ratings need no such lock."""
    with sole_writer(folder, patience=30):
        yield
