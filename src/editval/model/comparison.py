"""Paired differences between methods. `Comparison.as_json()` is the body of `editval compare --json`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from editval.model.summary import Measure

#: The most ids of edits that the JSON lists for all pairs together.
MAX_LISTED = 1_000_000
Verdict = Literal["differ", "not_separated", "too_few_photos", "not_compared"]


class Gap(NamedTuple):
    """The first method minus the second, on one category or one average."""

    title: str
    is_average: bool
    verdict: Verdict
    words: str
    #: The categories that it is taken over.
    types: tuple[str, ...]
    #: The rest are unset when the verdict is `not_compared`.
    better: str | None = None
    difference: float | None = None
    #: The interval that misses at `alpha`, and the one that misses at 5%. None is "without limit".
    low: float | None = None
    high: float | None = None
    uncorrected: tuple[float | None, float | None] = (None, None)
    alpha: float | None = None
    n: int = 0
    photos: int = 0
    #: The smallest true gap that this test would find four times in five. None when it could find none.
    detectable: float | None = None

    def as_json(self) -> dict[str, Any]:
        if self.verdict == "not_compared":
            return {name: getattr(self, name) for name in ("title", "is_average", "verdict", "words")}
        return self._asdict() | {"types": list(self.types), "uncorrected": list(self.uncorrected)}


class Outcomes(NamedTuple):
    """The ids of the edits that two methods both have, from the first one's side. The largest gap is first."""

    won: list[str]
    tied: list[str]
    lost: list[str]
    #: Where both are below the middle of a verdict's or a grade's scale. These are among the three above.
    both_fail: list[str]


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    #: Whether the two have a value for the same edits. If not, they are compared on those that both have.
    same_edits: bool
    #: By the key of an average or the name of a category.
    differences: dict[str, Gap]
    #: The key of the difference over the most edits. None when the two have nothing to compare.
    lead: str | None
    #: Whether that difference was declared beforehand, and so is not corrected.
    primary: bool
    #: How many edits the first method wins, ties and loses.
    wins: int
    ties: int
    losses: int
    #: Which those are. A large field has too many to list them all beforehand.
    outcomes: Callable[[], Outcomes]

    @property
    def leading(self) -> Gap | None:
        return None if self.lead is None else self.differences[self.lead]


@dataclass(frozen=True)
class Comparison:
    measure: Measure
    #: How many differences the intervals are corrected for.
    comparisons: int
    pairs: list[Pair]

    def as_json(self) -> dict[str, Any]:
        listed = sum(pair.wins + pair.ties + pair.losses for pair in self.pairs) <= MAX_LISTED
        pairs = [
            {name: value for name, value in vars(pair).items() if name != "outcomes"}
            | {"differences": {key: gap.as_json() for key, gap in pair.differences.items()}}
            | (pair.outcomes()._asdict() if listed or len(self.pairs) == 1 else dict.fromkeys(Outcomes._fields))
            for pair in self.pairs
        ]
        return {"comparisons": self.comparisons, "pairs": pairs}
