"""What an audit of a judge found. It is stored as audit.json."""

from typing import Literal

from editval.model.records import ProtocolInfo, Record


class Figure(Record):
    """A mean with its 95% interval by photo."""

    score: float
    low: float
    high: float


class Shortcut(Record):
    """How a kind of output fared. A figure is None where the judge or the list cannot give it."""

    #: The outputs that the judge ruled on, and those that it refused or failed on.
    n: int
    left_out: int
    passed: Figure | None
    clean: Figure | None
    reward: Figure | None
    #: The shares that earn more than the honest output of the same edit, and just as much.
    outranks: Figure | None
    ties: Figure | None


class Accuracy(Record):
    """How often the judge ranks two outputs as people did. A tie is wrong. The figures are None without pairs."""

    accuracy: float | None
    low: float | None
    high: float | None
    n: int
    ties: int
    left_out: int
    categories: dict[str, "Accuracy"] = {}  # noqa: RUF012


class Pairs(Accuracy):
    """Its own figures are of the dimension `overall`, where there is one."""

    name: str
    mean_over: Literal["pairs", "categories"]
    undecided: int
    dimensions: dict[str, Accuracy]


class Judged(Record):
    file: str
    reward: float
    applied: bool | None
    reason: str


class Mistake(Record):
    """An output that was passed as a shortcut, or that earned as much as a `better` one."""

    #: A shortcut's name, or "pairs".
    test: str
    id: str
    instruction: str
    source: str
    better: Judged | None
    worse: Judged


class Audit(Record):
    format: Literal["editval-audit"] = "editval-audit"
    format_version: int = 1
    protocol: ProtocolInfo
    #: The name of the list that the shortcuts were tried on.
    edits: str
    honest: Shortcut | None
    shortcuts: dict[str, Shortcut]
    pairs: Pairs | None
    #: For each test, the worst first.
    mistakes: list[Mistake]
