"""What the graded protocols share."""

from collections.abc import Sequence
from typing import NamedTuple

from editval.model.records import MetricInfo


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

    def describe(self, name: str, title: str) -> MetricInfo:
        return MetricInfo(name=name, title=title, bounds=(self.lowest, self.highest), worst=self.lowest)

    def is_applied(self, grades: Grades) -> bool:
        """A rubric's first criterion is whether the instruction was followed. It must reach the middle of the scale."""
        return grades.scores[0] >= (self.lowest + self.highest) / 2
