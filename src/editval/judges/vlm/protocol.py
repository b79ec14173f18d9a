"""What a protocol is: a record of itself, questions about a case, and a verdict from their answers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from editval.judges.base import Case, Workspace
from editval.judges.vlm.replies import Parameters, Reply
from editval.model.edits import Edit
from editval.model.records import Citation, MetricInfo, ProtocolInfo
from editval.model.verdicts import Verdict
from editval.store.downloads import PinnedFile
from editval.support.errors import InputError
from editval.support.textfiles import read_json, read_text

MAX_RUBRIC_MIB = 1
_MAX_CONCURRENCY = 256
_MAX_TEMPERATURE = 2
_PRECISIONS = ("float32", "bfloat16", "float16")
#: Where the instruction goes. VIEScore writes the first, and ImgEdit the second.
_PLACEHOLDER = re.compile("<instruction>|<edit_prompt>")


@dataclass(frozen=True)
class ModelOptions:
    """Which model judges, and how. Without `url` it runs in this process, or on Ray."""

    model: str
    url: str | None = None
    concurrency: int = 4
    rubric: Path | None = None
    temperature: float | None = None
    lora: str | None = None
    precision: str | None = None
    remote_code: bool = False
    device: str = "auto"
    ray: str | None = None

    def __post_init__(self) -> None:
        if not self.model:
            raise InputError("give the judge's model with --judge-model")
        if self.url is not None and (self.lora or self.precision or self.remote_code):
            raise InputError("--judge-lora, --judge-precision and --judge-remote-code do not go with --judge-url")
        if self.precision not in (None, *_PRECISIONS):
            raise InputError(f"--judge-precision must be one of {', '.join(_PRECISIONS)}, not {self.precision!r}")
        if not 1 <= self.concurrency <= _MAX_CONCURRENCY:
            raise InputError(f"--judge-concurrency must be from 1 to {_MAX_CONCURRENCY}, not {self.concurrency}")
        if not 0 <= (self.temperature or 0) <= _MAX_TEMPERATURE:
            raise InputError(f"--judge-temperature must be from 0 to {_MAX_TEMPERATURE}, not {self.temperature}")

    @property
    def model_name(self) -> str:
        """A folder's place is no part of what a run says of it."""
        return Path(self.model).resolve().name if self.url is None and Path(self.model).is_dir() else self.model


class Shown(NamedTuple):
    """A picture of a question. `prepare` makes a PNG, JPEG or WebP file out of the files that have these digests."""

    prepare: Callable[..., bytes]
    digests: tuple[str, ...]

    def file(self, workspace: Workspace) -> bytes:
        return self.prepare(*map(workspace.data, self.digests))


@dataclass(frozen=True)
class Question:
    #: All that can change the reply, but for the model and its settings. Replies are cached under it.
    identity: tuple[object, ...]
    text: str
    pictures: Sequence[Shown]
    parameters: Parameters
    #: Gives the answer in a reply, or raises `NoAnswerError`.
    read: Callable[[Reply], Any]
    pictures_first: bool = False
    #: The one-word answers, if there are such. A model in this process weighs them instead of writing.
    choices: Sequence[str] = ()


class VlmProtocol(ABC):
    """Its wording is a value that JSON can hold. Other people's is downloaded or given, and only read as data."""

    name: ClassVar[str]
    #: For the help of `--protocol`, and for a paper.
    summary: ClassVar[str]
    description: ClassVar[str] = ""
    citation: ClassVar[Citation | None] = None
    #: The last is the default. Add one when what is sent, or how it is graded, changes.
    versions: ClassVar[Sequence[int]] = (1,)
    grades: ClassVar[Sequence[MetricInfo]] = ()
    #: The published wording, if that is not editval's own.
    download: PinnedFile | None = None
    wording: Any = None

    def __init__(self, options: ModelOptions, version: int, **parameters: float) -> None:
        self.options, self.version, self.parameters = options, version, parameters
        #: What sets this judge apart from the same model under the protocol as it usually is.
        self.settings: dict[str, str] = {}
        if options.temperature and not options.url and "logprobs" in parameters:
            raise InputError("this protocol reads the model's logits and draws nothing, so it takes no temperature")
        usual = parameters.get("temperature", None if options.url else 0)
        if options.temperature not in (None, usual):
            self.parameters["temperature"] = options.temperature or 0
            self.settings["temperature"] = f"{options.temperature:g}"

    @property
    def info(self) -> ProtocolInfo:
        return ProtocolInfo(
            name=self.name,
            version=self.version,
            judge=f"endpoint:{self.options.model}",
            description=self.description,
            citation=self.citation,
            settings=self.settings,
            published_rubric=(self.wording is None or self.is_published()) if self.download else None,
            grades=list(self.grades),
        )

    def is_published(self) -> bool:
        return False

    def unsupported(self, edit: Edit) -> str | None:
        return None

    def check_placeholder(self, text: str, place: str) -> None:
        if not _PLACEHOLDER.search(text):
            raise InputError(
                f"{place} has no <instruction> or <edit_prompt>, so the judge would not see the instruction"
            )

    @abstractmethod
    def read_wording(self) -> Any: ...

    @abstractmethod
    def questions(self, case: Case) -> Sequence[Question]: ...

    @abstractmethod
    def verdict(self, answers: Sequence[Any]) -> Verdict:
        """From what each of a case's questions read in its reply."""


class Grades(NamedTuple):
    """One reply's scores, in the order of its rubric's criteria."""

    scores: Sequence[float]
    explanation: str

    def numbered(self, name: str) -> dict[str, float]:
        return {f"{name}_{number}": float(score) for number, score in enumerate(self.scores, start=1)}


class Scale(NamedTuple):
    lowest: int
    highest: int

    def holds(self, score: object) -> bool:
        return isinstance(score, int | float) and not isinstance(score, bool) and self.lowest <= score <= self.highest

    def describe(self, **titles: str) -> list[MetricInfo]:
        return [MetricInfo(name=name, title=title, bounds=self, worst=self.lowest) for name, title in titles.items()]

    def is_applied(self, grades: Grades) -> bool:
        """A rubric's first criterion is whether the instruction was followed. It must reach the middle of the scale."""
        return grades.scores[0] >= (self.lowest + self.highest) / 2


def filled(text: str, case: Case) -> str:
    """Rubrics speak of one source and one output, so any further input pictures are explained at the end."""
    text = _PLACEHOLDER.sub(lambda _: case.instruction, text)
    if (count := len(case.digests.sources)) > 1:
        text += f"\nThere are {count + 1} images here: the editor was given the first {count}, and made the last."
    return text


def read_rubric(path: Path) -> Mapping[str, str] | str:
    """Texts by name from JSON, and one text from any other file."""
    text = read_text(path, MAX_RUBRIC_MIB)
    if path.suffix.lower() != ".json" and not re.match(r'\s*\{\s*"', text):
        return re.sub(r"\r\n?", "\n", text).strip()
    texts = read_json(path, MAX_RUBRIC_MIB)
    if not isinstance(texts, dict) or not texts:
        raise InputError(f"{path} is not a rubric: it must be a JSON object from names to texts")
    for name, text in texts.items():
        if not isinstance(text, str) or not text.strip():
            raise InputError(f"{path} is not a rubric: {name!r} must be a text, and not empty")
    return texts
