"""Paired differences between methods. `Comparison.as_json()` is the body of `editval compare --json`."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from editval.model.summary import Measure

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


class Pair(NamedTuple):
    first: str
    second: str
    #: Whether the two have a value for the same edits. If not, they are compared on those that both have.
    same_edits: bool
    #: By the key of an average or the name of a category.
    differences: dict[str, Gap]
    #: The key of the difference over the most edits. None when the two have nothing to compare.
    lead: str | None
    #: Whether that difference was declared beforehand, and so is not corrected.
    primary: bool = False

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
        pairs = [
            pair._asdict() | {"differences": {key: gap.as_json() for key, gap in pair.differences.items()}}
            for pair in self.pairs
        ]
        return {"comparisons": self.comparisons, "pairs": pairs}
