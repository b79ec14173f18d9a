"""The one table that the terminal, the page and every export draw, with its rounding, marks and footnotes."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Literal, NamedTuple, Self

from editval.model.comparison import Gap
from editval.model.summary import Measure
from editval.stats.notes import percent
from editval.stats.ranking import rank
from editval.support.names import counted

SUBMITTED, IMPORTED = "‡", "¶"
_NO_SCORE = {"not_run": "not run", "unsupported": "unsupported", "incomplete": "incomplete", "unrated": "not rated"}
_MARKS = {
    "*": "Unvalidated: too few labelled examples to check the judge on such edits.",
    "†": "Incomplete: the judge failed on some outputs, so the figure is not ranked.",
    "§": "Provisional: some items still lack raters, so the figure may change.",
    SUBMITTED: "Submitted: the results are as their authors gave them, and could not be checked against images.",
    IMPORTED: "Imported from the results of the benchmark's own scripts.",
}
MOST_DECIMALS = 6


def decimals(measure: Measure, values: Iterable[float | None]) -> int:
    """Two, or for a metric as many as give the largest of its values three digits."""
    largest = max((abs(value) for value in values if value), default=1)
    return min(max(2 - math.floor(math.log10(largest)), 2), MOST_DECIMALS) if measure.kind == "metric" else 2


def in_sentence(title: str) -> str:
    """ "Mean of all types" starts with a small letter there, and "DINO similarity" and "ImgEdit score" do not."""
    return title[0].lower() + title[1:] if title.partition(" ")[0][1:].islower() else title


def listed(names: Iterable[str]) -> str:
    *head, last = list(names) or [""]
    return f"{', '.join(head)} and {last}" if head else last


def plain_marks(marks: list[str]) -> str:
    """Where nothing can be raised, a letter would join the word before it."""
    return "".join(f"[{mark}]" if mark.isalpha() else mark for mark in marks)


class Column(NamedTuple):
    title: str
    #: The key of the category or the average. With "", a measure is under the average that ranks.
    key: str = ""
    #: A "share" is a method's coverage or its share judged, which `key` names.
    kind: Literal["category", "average", "measure", "share"] = "category"
    #: The least and the greatest value, where there are such.
    bounds: tuple[float, float] | None = (0, 1)
    higher_is_better: bool = True
    measure: str = "applied"
    #: The headings above its own, outermost first.
    over: tuple[str, ...] = ()

    @property
    def address(self) -> tuple[str, bool, str]:
        """Equal for columns of the same figures."""
        return self.measure, self.kind == "category", self.key

    @property
    def full_title(self) -> str:
        return " ".join([*self.over, self.title])

    def share(self, value: float) -> float:
        """Where a value lies between the bounds."""
        least, most = self.bounds or (0, 1)
        return (value - least) / (most - least) if most > least else 0.0


@dataclass(frozen=True)
class Cell:
    score: float | None = None
    low: float | None = None
    high: float | None = None
    n: int | None = None
    coverage: float | None = None
    #: The share of the outputs that the judge ruled on.
    judged: float | None = None
    state: str = ""
    unvalidated: bool = False
    provisional: bool = False
    decimals: int = 2
    #: The gallery's address for the outputs behind it.
    link: str | None = None
    #: A difference shows its plus sign.
    signed: bool = False
    #: What stands in place of a score, and what follows its interval in the terminal.
    words: str = ""
    detail: str = ""
    #: The standard deviation over seeds.
    spread: float | None = None
    #: 1 is in bold, and 2 underlined.
    place: int | None = None
    #: Marks that the table's `legend` explains.
    tags: tuple[str, ...] = ()

    def _number(self, value: float) -> str:
        return f"{value:{'+' * self.signed}.{self.decimals}f}"

    @property
    def text(self) -> str:
        return self.words or (_NO_SCORE.get(self.state, "–") if self.score is None else self._number(self.score))

    @property
    def interval(self) -> list[str]:
        """Its two ends, or nothing."""
        return [] if self.low is None or self.high is None else [self._number(self.low), self._number(self.high)]

    @property
    def brackets(self) -> str:
        return f"[{', '.join(self.interval)}]" if self.interval else ""

    @property
    def spread_text(self) -> str:
        return "" if self.spread is None else f"± {self.spread:.{self.decimals}f}"

    def __str__(self) -> str:
        return " ".join(
            filter(None, [self.text + plain_marks(self.marks), self.spread_text, self.brackets, self.detail])
        )

    @property
    def marks(self) -> list[str]:
        own = "*" * self.unvalidated + "†" * (self.state == "incomplete") + "§" * self.provisional
        return [] if self.score is None else [*own, *self.tags]

    def sizes(self, judged: bool) -> list[str]:
        """The number of edits, the coverage and, if asked for, the share judged."""
        shares = ((self.coverage, ""), (self.judged if judged else None, " judged"))
        known = [percent(share) + words for share, words in shares if share is not None]
        return [f"n={self.n}", *known] if self.n and self.score is not None else []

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
    #: From a submission, which cannot be checked against images.
    submitted: bool = False
    #: How many people's answers count, on a human board.
    raters: int | None = None
    imported: bool = False
    tags: tuple[str, ...] = ()

    @property
    def marks(self) -> list[str]:
        return [*SUBMITTED * self.submitted, *IMPORTED * self.imported, *self.tags]

    def label(self, text: Callable[[str], str] = str, raised: Callable[[list[str]], str] = plain_marks) -> str:
        """For a table that has no column for who gave the results. The functions write words, and marks."""
        raters = "" if self.raters is None else f" ({counted(self.raters, 'rater')})"
        return text(self.name) + raised(self.marks) + raters


class Gaps(NamedTuple):
    """Whether the methods of a section really differ."""

    #: What the differences are of, in words, and who is best on what evidence.
    measure: str
    verdict: str
    #: How many differences the intervals are corrected for. It is 0 where there are too many methods to compare.
    comparisons: int = 0
    #: Best first.
    names: Sequence[str] = ()
    #: The first method minus the second, of every pair. There is none for a pair with nothing to compare.
    gaps: Mapping[tuple[str, str], Gap] = {}
    #: How many edits the first loses to the second, with the gallery's address for them.
    losses: Mapping[tuple[str, str], tuple[int, str]] = {}
    #: The difference at the end of a bar.
    reach: float = 1
    decimals: int = 2


@dataclass
class Section:
    """Rows that may be compared with each other."""

    title: str
    note: str
    rows: list[Row]
    kind: Literal["ranked", "unranked", "controls", "quoted"] = "ranked"
    gaps: Gaps | None = None

    def order_by(self, columns: list[Column], chosen: Column, *, fixed: bool = False) -> None:
        """Best first, unless their order is `fixed`. Only a ranked section's rows get their places."""
        index = columns.index(chosen)
        scores = {number: row.cells[index].comparable for number, row in enumerate(self.rows)}
        places = rank(scores, higher_is_better=chosen.higher_is_better)
        for number, place in places.items():
            self.rows[number].rank = place if self.kind == "ranked" else None
        self.rows = self.rows if fixed else [self.rows[number] for number in places]


@dataclass
class Table:
    """`name` is that of its exported files and its part of the address, and `label` that of its switch."""

    name: str
    label: str
    caption: str
    columns: list[Column]
    sections: list[Section]
    #: The column that the rows are in the order of, unless a section's note names another.
    sorted_by: Column | None = None
    #: What a reader must be told beside the figures.
    notes: list[str] = field(default_factory=list)
    #: The heading over the rows' names.
    corner: str = "Method"
    #: What each tag of its rows and cells means.
    legend: dict[str, str] = field(default_factory=dict)
    #: What only the author needs, such as digests.
    comments: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        title: str,
        headings: Sequence[str],
        rows: Iterable[Sequence[Cell | str | float | None]],
        notes: Iterable[str] = (),
    ) -> Self:
        """A table of one section. Each row starts with its name. A float is a score, and an int a count."""
        body = [Row(str(name), list(map(_as_cell, values))) for name, *values in rows]
        columns = [Column(heading, kind="measure", bounds=None) for heading in headings[1:]]
        return cls("", title, "", columns, [Section("", "", body, "unranked")], None, list(notes), headings[0])

    @property
    def rows(self) -> list[Row]:
        return [row for section in self.sections for row in section.rows]

    @property
    def partly_judged(self) -> bool:
        return any(cell.judged not in (None, 1) for row in self.rows for cell in row.cells)

    @property
    def footnotes(self) -> dict[str, str]:
        """What each mark that it has means."""
        marks = {mark for row in self.rows for mark in chain(row.marks, *(cell.marks for cell in row.cells))}
        return {mark: note for mark, note in (_MARKS | self.legend).items() if mark in marks}

    def by_heading(self) -> Iterator[Self]:
        """A table of one section for each heading over its columns, with the rows that have anything under it."""
        for over in dict.fromkeys(column.over for column in self.columns):
            own = self.keeping([column for column in self.columns if column.over == over].__contains__)
            rows = [row for row in own.rows if any(cell != Cell() for cell in row.cells)]
            yield replace(own, label=": ".join(over) or self.label, sections=[Section("", "", rows)])

    def rebuilt(self, columns: list[Column], cells: Callable[[Row], list[Cell]]) -> Self:
        sections = [replace(s, rows=[replace(row, cells=cells(row)) for row in s.rows]) for s in self.sections]
        return replace(self, columns=columns, sections=sections)

    def keeping(self, wanted: Callable[[Column], bool]) -> Self:
        kept = [index for index, column in enumerate(self.columns) if wanted(column)]
        return self.rebuilt([self.columns[index] for index in kept], lambda row: [row.cells[index] for index in kept])


def _as_cell(value: Cell | str | float | None) -> Cell:
    if isinstance(value, Cell):
        return value
    return Cell(words=str(value)) if isinstance(value, str | int) else Cell(value)


def first_shown(tables: list[Table]) -> Table:
    """The first of those in which most methods have the figure that ranks."""

    def ranked(table: Table) -> int:
        at = table.columns.index(table.sorted_by or table.columns[-1])
        return sum(row.cells[at].comparable is not None for s in table.sections if s.kind == "ranked" for row in s.rows)

    return max(tables, key=ranked)
