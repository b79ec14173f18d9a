"""A study folder. study.json is the design and the key to the blinded names; ratings.sqlite has the answers."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError

from editval.model.edits import Edit, nested_id
from editval.model.human import Compared, SampleInfo
from editval.model.records import EditRecord, Record, first_problem
from editval.store import atomic
from editval.store.guards import check_ownership, check_version, sole_writer
from editval.store.migrations import add_instructions
from editval.study.kinds import ABSOLUTE, SOURCE, CheckKind, Kind, pairwise
from editval.support.errors import InputError
from editval.support.fingerprint import digest_json
from editval.support.names import fold
from editval.support.textfiles import read_json
from editval.vocabulary.edit_types import BY_EDIT_TYPE
from editval.vocabulary.what_stays import changes_surroundings, kept_subject

STUDY_FORMAT = "editval-study"
STUDY_FORMAT_VERSION = 3
DESIGN_FILE = "study.json"
IMAGES = "images"
#: Where the images lie until all of them are written.
UNFINISHED = ".creating"
MAX_MIB = 512

#: Says nothing of the method, the edit or whether the item is a check. An image's file is its name and ".png".
BlindName = Annotated[str, Field(pattern=r"^i[0-9a-f]{20}$")]


class Task(Record):
    """What a rater is shown."""

    id: BlindName
    #: By place, the inputs and then the outputs. A missing item has none, nor has a study that was imported.
    pictures: dict[Annotated[str, Field(pattern=r"^[a-z0-9_]+$")], BlindName] = Field(default_factory=dict)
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

    @property
    def cells(self) -> list[str]:
        """Under the kind's `columns`."""
        return [self.method, *self.edit.key, self.variant]

    def suits(self, check: CheckKind) -> bool:
        """Whether a careful rater could not defend a failing answer, if this were made such a check."""
        if check == "ruined":
            return not changes_surroundings(self.edit)
        return not (self.subject and fold(self.to) == fold(self.from_state))

    @classmethod
    def of(cls, edit: Edit, **others: Any) -> Self:
        same = ("category", "class_name", "edit_type", "image_id", "from_state", "to")
        fields = {name: getattr(edit, name) for name in same}
        return cls(**fields, edit_id=edit.id, prompt=edit.instruction, subject=kept_subject(edit), **others)


class Comparison(Task):
    """Two items of one edit, side by side."""

    edit_id: str
    category: str
    compared: Compared

    @property
    def method(self) -> str:
        return f"{self.compared.first} against {self.compared.second}"

    @property
    def cells(self) -> list[str]:
        pair, order = self.compared, -1 if self.compared.swapped else 1
        return [*(pair.first, pair.second)[::order], pair.image_id, *pair.variants[::order]]

    def suits(self, check: CheckKind) -> bool:
        return True


class Check(Task):
    kind: CheckKind
    #: Its `pictures` are a real task's, and one is swapped as it is shown. Before version 3 that one was stored.
    drawn: bool = False

    @classmethod
    def like(cls, task: Task, kind: CheckKind, name: str) -> Self:
        return cls(id=name, pictures=task.pictures, prompt=task.prompt, subject=task.subject, kind=kind, drawn=True)


class Rule(Record):
    """Whose answers are left out."""

    exclude: bool = True
    forgive_one_slip: bool = True
    min_seconds: float = Field(default=3.0, ge=0)


class Design(SampleInfo):
    format: Literal["editval-study"] = "editval-study"
    format_version: int = STUDY_FORMAT_VERSION
    #: True for a study that was recovered from 2023 results files.
    imported: bool = False
    #: By category, the ids of the edits that the sample was drawn from.
    population: dict[str, list[str]] = Field(default_factory=dict)
    #: The run that the study was made from, relative to the study's folder.
    run: str | None = None
    seed: int | None = None
    per_type: int | None = None
    prompts_version: int | None = None
    rule: Rule = Field(default_factory=Rule)
    items: list[Item] = Field(default_factory=list)
    #: What the raters of a pairwise study see instead of the items.
    comparisons: list[Comparison] = Field(default_factory=list)
    #: Those of a crowd platform. On the site each rater meets as many, but others.
    checks: list[Check] = Field(default_factory=list)

    @cached_property
    def kind(self) -> Kind:
        return pairwise(self.questions) if self.questions else ABSOLUTE

    @property
    def shown_items(self) -> Sequence[Item | Comparison]:
        if self.questions:
            return [comparison for comparison in self.comparisons if not comparison.compared.missing]
        return [item for item in self.items if not item.missing]

    @property
    def tasks(self) -> list[Task]:
        """The items and checks in the order of their names, which is a shuffled one."""
        return sorted([*self.shown_items, *self.checks], key=lambda task: task.id)

    @property
    def image_names(self) -> list[str]:
        return sorted({name for task in self.tasks for name in task.pictures.values()})

    @property
    def places(self) -> dict[str, str]:
        """The caption of every place that a task has a picture in."""
        used = {place for task in self.shown_items for place in task.pictures}
        more = {f"{SOURCE}{number}": f"Input {number}" for number in range(2, len(used) + 1)}
        more |= {f"{SOURCE}_{place}": f"{caption} before" for place, caption in self.kind.outputs.items()}
        return {SOURCE: "Original", **{place: more[place] for place in more if place in used}, **self.kind.outputs}

    @cached_property
    def possible_checks(self) -> dict[CheckKind, list[Check]]:
        """A check of each kind for every task that suits it: shuffled, with one of each edit before a second of any."""
        possible: dict[CheckKind, list[Check]] = {}
        shuffled = sorted(self.shown_items, key=lambda task: task.id)
        secret = min((item.sha256 for item in self.items if item.sha256), default="")  # a task's id may be public
        for kind in self.kind.drawn_checks:
            by_edit = defaultdict(list)
            for task in [task for task in shuffled if task.suits(kind)] or shuffled:
                by_edit[task.edit_id].append(Check.like(task, kind, blind_name(secret, task.id, kind)))
            edits = list(by_edit.values())[:: -1 if possible else 1]  # the two kinds start from opposite ends
            possible[kind] = [check for turn in zip_longest(*edits) for check in turn if check]
        return possible

    @cached_property
    def check_by_id(self) -> dict[str, Check]:
        drawn = self.possible_checks.values() if self.checks else ()
        return {check.id: check for own in (self.checks, *drawn) for check in own}

    def draw_checks(self, count: int, lot: int = 0) -> list[Check]:
        """Equally many of each kind. Lots share no check for as long as the study has tasks to make others of."""
        kinds = list(self.possible_checks.values())
        turns = (divmod(number, len(kinds)) for number in range(lot * count, (lot + 1) * count))
        return [kinds[kind][turn % len(kinds[kind])] for turn, kind in turns]

    def checks_of(self, lot: int) -> list[Check]:
        """For one rater, or one later batch. A study of an earlier format has only those that it stored."""
        checks = self.draw_checks(len(self.checks), lot) if self.checks and self.checks[0].drawn else self.checks
        return list({check.id: check for check in checks}.values())


def blind_name(*parts: object) -> str:
    """The leading letter keeps a spreadsheet from reading the name as a number."""
    return f"i{digest_json(parts)[:20]}"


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
        return Design.model_validate(_upgraded(data))
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error)}") from error
    except (TypeError, ValueError, KeyError, AttributeError) as error:
        raise InputError(
            f"{path} is not a whole study of format version {data['format_version']}: {error!r}"
        ) from error


def _upgraded(stored: dict[str, Any]) -> dict[str, Any]:
    """Before version 3 a task had one `source`, and its id named its edited picture."""
    if stored["format_version"] == 1:
        stored = _from_version_1(stored)
    if stored["format_version"] < 3:
        for task in (*stored.get("items", ()), *stored.get("checks", ())):
            if task.get("source") and not task.get("missing"):
                task["pictures"] = {SOURCE: task["source"], "edit": task["id"]}
    return stored | {"format_version": STUDY_FORMAT_VERSION}


def _from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    """It knew nested lists only. It forgave no failed check, and keeps that rule so that it keeps its scores."""
    population, subjects = defaultdict(list), {}
    for class_name, edit_type, image_id, to in stored.get("population", ()):
        population[edit_type].append(nested_id((class_name, edit_type, image_id, to)))
    for item in stored.get("items", ()):
        record = EditRecord.model_validate({**item, "id": ""})
        add_instructions([record])
        item |= {"edit_id": record.id, "category": record.category, "prompt": item.get("prompt") or record.instruction}
        item["subject"] = subjects[item.get("source"), item["prompt"]] = kept_subject(record.edit)
    for check in stored.get("checks", ()):
        check["subject"] = subjects.get((check["source"], check["prompt"]), check["subject"])
    rule = {**stored.get("rule", {}), "forgive_one_slip": False}
    return stored | {"grouping": BY_EDIT_TYPE, "population": population, "rule": rule}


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


def changing(folder: Path) -> AbstractContextManager[None]:
    """Hold the design for one writer. Ratings need no such lock."""
    return sole_writer(folder, patience=30)
