"""What a run stores: a row per verdict and a manifest. docs/formats.md describes the fields."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, computed_field, model_validator

from editval.model.edits import Edit, nested_id
from editval.support.errors import InputError

RUN_FORMAT = "editval-run"
RUN_FORMAT_VERSION = 3

Status = Literal["scored", "missing", "unreadable", "unsupported", "error"]
#: The statuses of an output that the editor failed to give.
FAILURES = ("missing", "unreadable")
Share = Annotated[float, Field(ge=0, le=1)]
#: The parts of an edit that only some judges and metrics use.
Extra = Literal["mask", "reference", "source_caption", "target_caption"]


class Record(BaseModel):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True, allow_inf_nan=False)


class Citation(Record):
    #: As it stands in a sentence: "Basu et al., 2023".
    text: str
    key: str = ""
    bibtex: str = ""


class MarkedBox(Record):
    """A box a verdict rests on, as (x1, y1, x2, y2) in fractions of that image's width and height."""

    image: Literal["source", "edited"]
    label: str
    box: tuple[float, float, float, float]


class EditRecord(Record):
    """An `Edit` as it is stored. The class, type and target are "" where the list does not give them."""

    id: str = ""
    instruction: str = ""
    category: str = ""
    class_name: str = Field("", validation_alias="class", serialization_alias="class")
    edit_type: str = ""
    image_id: str
    from_state: str = Field("", validation_alias="from", serialization_alias="from")
    to: str = ""
    more_images: tuple[str, ...] = ()
    mask: str = ""
    reference: str = ""
    previous: str = ""
    original: str = ""
    source_caption: str = ""
    target_caption: str = ""
    columns: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _named_by_its_meaning(self) -> Self:
        if not (self.id and self.category):
            self.id = self.id or nested_id((self.class_name, self.edit_type, self.image_id, self.to))
            self.category = self.category or self.edit_type
        return self

    @property
    def edit(self) -> Edit:
        return Edit(**{name: getattr(self, name) for name in EditRecord.model_fields})

    @classmethod
    def of(cls, edit: Edit, **others: Any) -> Self:
        return cls.model_validate({name: getattr(edit, name) for name in EditRecord.model_fields} | others)


class ScoreRow(EditRecord):
    """One line of scores.jsonl. A measure that does not apply, or was not taken, is None."""

    method: str
    variant: str = ""
    status: Status
    #: None without a verdict, and from a judge that gives only grades.
    applied: bool | None = None
    #: The judge's probability that its verdict is right: 0.5 is a toss-up.
    confidence: Share | None = None
    reason: str = ""
    boxes: list[MarkedBox] = Field(default_factory=list)
    #: How well the subject and the rest are kept; 0.5 and more is "mostly preserved".
    subject_kept: Share | None = None
    rest_kept: Share | None = None
    preserved: bool | None = None
    #: Applied and preserved. None where the protocol measures no preservation.
    clean: bool | None = None
    dino_similarity: float | None = None
    #: The measurements behind the verdict.
    evidence: dict[str, float] = Field(default_factory=dict)
    #: A graded protocol's grades and the `--metrics`, by name. The manifest describes each.
    metrics: dict[str, float] = Field(default_factory=dict)
    #: How a hosted judge was asked, and which snapshot of its model answered.
    asked: dict[str, str] = Field(default_factory=dict)
    #: The output, relative to its method's folder.
    file: str | None = None
    sha256: str | None = None
    #: For a turn of a chain, the output that was its source, relative to the method's folder.
    source_file: str | None = None
    #: Whether the judge's accuracy on this kind of edit is unknown.
    unvalidated: bool = False

    @model_validator(mode="after")
    def _verdict_only_when_scored(self) -> Self:
        graded_only = self.status == "scored" and self.metrics
        if (self.status == "scored") != (self.applied is not None) and not graded_only:
            raise ValueError("`applied` must be true or false when the status is `scored`, and null otherwise")
        return self

    @computed_field  # type: ignore[prop-decorator]
    @property
    def p_applied(self) -> float | None:
        if self.applied is None:
            return None
        confidence = 1.0 if self.confidence is None else self.confidence
        return confidence if self.applied else round(1 - confidence, 6)


class Photo(Record):
    sha256: str
    path: str | None = None
    #: Photos that are steps on one scene share this name, and are resampled together.
    scene: str | None = None

    @property
    def cluster(self) -> str:
        """Equal for photos that statistics must not take as independent."""
        return self.scene or self.sha256


class Average(Record):
    """An average that a benchmark publishes: the plain mean of its categories' scores, unless it is `pooled`."""

    #: Its name in a summary. The one that the benchmark ranks by is "average".
    key: str
    title: str
    categories: list[str]
    #: Every edit weighs the same, instead of every category.
    pooled: bool = False
    #: Only the edits with this tag count.
    tag: str | None = None


class Grouping(Record):
    """A benchmark's categories and averages."""

    #: What the benchmark calls a category: "category" or "type".
    noun: str = "category"
    #: Each category's heading, in column order. A selection need not have edits of them all.
    categories: dict[str, str] = Field(default_factory=dict)
    averages: list[Average] = Field(default_factory=list)

    def in_order(self, categories: Iterable[str]) -> list[str]:
        given = set(categories)
        return [name for name in self.categories if name in given] + sorted(given.difference(self.categories))

    def title(self, category: str) -> str:
        return self.categories.get(category, category)


class BenchmarkInfo(Record):
    name: str
    #: What a paper calls a published benchmark, such as "the EditVal benchmark", and whom it cites for it.
    title: str = ""
    citation: Citation | None = None
    #: Whether it is EditVal's published list.
    official: bool
    #: Of the whole list's content, so that neither its layout nor a selection changes it.
    sha256: str
    total_edits: int
    #: The `types`, `classes` and `limit` that were asked for.
    selection: dict[str, Any] = Field(default_factory=dict)
    edits: list[EditRecord]
    #: Every picture of the selected edits, by its id: inputs, masks and references.
    photos: dict[str, Photo]
    #: False for a run of a release that did not record its edits' masks, references, captions and other columns.
    recorded_extras: bool = True
    grouping: Grouping = Field(default_factory=Grouping)
    #: For each tag, the ids of the selected edits that have it.
    tags: dict[str, list[str]] = Field(default_factory=dict)


class MetricInfo(Record):
    """A number in the rows' `metrics`."""

    name: str
    title: str
    higher_is_better: bool = True
    #: The least and the greatest value, where it has them.
    bounds: tuple[float, float] | None = None
    #: What a missing or unreadable output gets. With None it gets no value, and is left out of the mean.
    worst: float | None = None
    #: The model that measures it, as NAME@REVISION, or a digest of the user's function.
    checkpoint: str | None = None
    #: What the output was compared with, in words.
    compared_with: str | None = None
    uses: list[Extra] = Field(default_factory=list)


class ProtocolInfo(Record):
    """A judge as a run records it. Runs are ranked together only when their `identity` is equal."""

    name: str
    version: int
    #: "local", or a kind and a name: "endpoint:" or "model:" and the model's, "function:" and the function's, or
    #: "custom:" and the identity of a user's `Judge`.
    judge: str = "local"
    #: Whether it says if an edit was applied. If not, it gives only grades.
    verdicts: bool = True
    uses: list[Extra] = Field(default_factory=list)
    #: What a paper calls a published protocol, such as "the VIEScore protocol", and whom it cites for it.
    description: str = ""
    citation: Citation | None = None
    #: Checkpoint name to revision.
    models: dict[str, str] = Field(default_factory=dict)
    #: A digest of the judge's own fitted weights, wording or code.
    fingerprint: str | None = None
    #: What else changes its answers, such as the temperature and the precision.
    settings: dict[str, str] = Field(default_factory=dict)
    #: Whether a graded protocol had its published wording, and not a user's own.
    published_rubric: bool | None = None
    #: The grades that the judge gives. The last is the one that methods are ranked by.
    grades: list[MetricInfo] = Field(default_factory=list)
    #: The local judge that measured preservation, where another judge gave the verdicts.
    preservation_by: str | None = None
    #: The checkpoint behind `dino_similarity`; None when the protocol measures no preservation.
    similarity_model: str | None = None
    unvalidated_types: list[str] = Field(default_factory=list)

    @property
    def identity(self) -> str:
        """All but what only describes it, which earlier releases did not store."""
        describing = {"description": True, "citation": True, "uses": True, "grades": {"__all__": {"uses"}}}
        describing["fingerprint"] = bool(self.published_rubric)  # the version then names the wording
        return self.model_dump_json(exclude={name: part for name, part in describing.items() if part})  # type: ignore[arg-type]


class Imported(Record):
    """Results that a benchmark's own scripts wrote. editval saw none of their pictures."""

    #: The files' names.
    files: list[str]
    #: The figures that the scripts' own arithmetic gives, by their titles.
    script_figures: dict[str, float] = Field(default_factory=dict)
    #: Why they differ from editval's, where they do.
    notes: list[str] = Field(default_factory=list)


class MethodInfo(Record):
    name: str
    path: str | None = None
    control: bool = False
    #: What `editval edit` recorded: editor, settings, prompts, seeds and times.
    generation: dict[str, Any] | None = None
    #: The settings that tell its variants apart, "seed" among them, by the variants' names.
    variants: dict[str, dict[str, JsonValue]] = Field(default_factory=dict)
    imported: Imported | None = None
    unmatched: list[str] = Field(default_factory=list)


class Manifest(Record):
    format: Literal["editval-run"] = "editval-run"
    format_version: int = RUN_FORMAT_VERSION
    #: False from the start of a run until its last file is written.
    complete: bool = True
    created: str
    benchmark: BenchmarkInfo
    protocol: ProtocolInfo
    methods: list[MethodInfo]
    #: The `--metrics` that were asked for. A protocol's grades are described in it.
    metrics: list[MetricInfo] = Field(default_factory=list)
    device: str | None = None
    #: Package name to version, `editval` and `python` among them.
    packages: dict[str, str] = Field(default_factory=dict)


def check_measure_names(names: Iterable[str]) -> None:
    """Grades and metrics become columns beside a row's own fields."""
    taken = {*ScoreRow.model_fields, "p_applied", "class", "from"}
    for name in names:
        if name in taken:
            raise InputError(f"a run already has a measure called {name!r}; give each grade and metric its own name")
        taken.add(name)


def loggable(numbers: Mapping[tuple[str, ...], float | None]) -> dict[str, float]:
    """Under names such as "editval/ours/applied", of the characters that W&B, TensorBoard and MLflow all take."""
    flat: dict[str, float] = {}
    for parts, value in numbers.items():
        name = re.sub(r"[^\w./-]+|(?<![^/])\.+(?![^/])", "_", "/".join(filter(None, parts)))
        while name in flat:
            name += "_"
        if value is not None:
            flat[name] = float(value)
    return flat


def first_problem(error: ValidationError) -> str:
    """A validation error as one line that names the field."""
    problem = error.errors()[0]
    place = ".".join(str(part) for part in problem["loc"])
    message = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message
