"""A leaderboard table, as the page and every export take it."""

from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Literal, NamedTuple, Self

from editval.pages.published import Figures
from editval.stats.scores import ranks
from editval.vocabulary.edit_types import PUBLISHED_TYPES, type_title

_NO_SCORE = {"not_run": "not run", "unsupported": "unsupported", "incomplete": "incomplete", "unrated": "not rated"}


class Column(NamedTuple):
    key: str
    title: str
    #: The highest possible value.
    top: float = 1
    average: bool = False


@dataclass(frozen=True)
class Cell:
    score: float | None = None
    low: float | None = None
    high: float | None = None
    n: int | None = None
    coverage: float | None = None
    state: str = ""
    unvalidated: bool = False
    #: The gallery's address for the edits behind it.
    link: str | None = None

    @classmethod
    def of(cls, figures: dict[str, Any] | None, **more: Any) -> Self:
        """From a cell of summary.json."""
        given: dict[str, Any] = {name: (figures or {}).get(name) for name in ("score", "low", "high", "n", "coverage")}
        given["state"] = figures.get("state", "complete") if figures else ""
        return cls(**given | more)

    @property
    def text(self) -> str:
        return _NO_SCORE.get(self.state, "–") if self.score is None else f"{self.score:.2f}"

    @property
    def marks(self) -> str:
        return "" if self.score is None else "*" * self.unvalidated + "†" * (self.state == "incomplete")

    @property
    def percent(self) -> str:
        """The coverage, never 100% while something is missing."""
        return "" if self.coverage is None else f"{1 if self.coverage == 1 else min(self.coverage, 0.99):.0%}"

    @property
    def comparable(self) -> float | None:
        """What it is sorted and ranked by."""
        return None if self.state == "incomplete" else self.score


@dataclass
class Row:
    name: str
    cells: list[Cell]
    rank: int | None = None
    link: str | None = None
    #: From a submission, whose verdicts cannot be checked against images.
    submitted: bool = False


@dataclass
class Section:
    """Rows that may be compared with each other. They are put in the order of their last cell."""

    title: str
    note: str
    rows: list[Row]
    kind: Literal["ranked", "unranked", "controls", "quoted"] = "ranked"

    def __post_init__(self) -> None:
        self.rows.sort(key=lambda row: (row.cells[-1].comparable is None, -(row.cells[-1].comparable or 0)))
        if self.kind == "ranked":
            scored = [(row, score) for row in self.rows if (score := row.cells[-1].comparable) is not None]
            places = ranks([score for _, score in scored])
            for row, score in scored:
                row.rank = places[score]


@dataclass
class Table:
    """`name` is that of its exported files, and `label` that of its switch."""

    name: str
    label: str
    caption: str
    columns: list[Column]
    sections: list[Section] = field(default_factory=list)

    @property
    def footnotes(self) -> list[str]:
        marks = {mark for section in self.sections for row in section.rows for c in row.cells for mark in c.marks}
        notes = {
            "*": "Unvalidated: too few labelled examples to check the judge on this type.",
            "†": "Incomplete: the judge failed on some outputs, so the figure is not ranked.",
        }
        return [f"{mark} {note}" for mark, note in notes.items() if mark in marks]


def type_columns(types: list[str] | tuple[str, ...]) -> list[Column]:
    return [Column(name, type_title(name)) for name in types]


AVERAGE = Column("average", "Average", average=True)
OVERALL = Column("overall", "Mean of all types", average=True)
PUBLISHED_COLUMNS = [*type_columns(PUBLISHED_TYPES), AVERAGE]


def quoted_section(figures: Figures, why: str) -> Section:
    rows = [
        Row(name, [Cell(score, state="quoted") for score in (*six, round(fmean(six), 6))])
        for name, six in figures.items()
    ]
    note = f"From Basu et al. (2023), arXiv 2310.02426. {why}, so they are not ranked with results made here."
    return Section("Quoted 2023 figures", note, rows, "quoted")
