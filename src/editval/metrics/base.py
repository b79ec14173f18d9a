"""What every metric is."""

from typing import Protocol

from editval.judges.base import Case
from editval.model.records import Extra, MetricInfo


class Metric(Protocol):
    @property
    def info(self) -> MetricInfo: ...

    @property
    def needs(self) -> tuple[Extra, ...]:
        """What an edit must have to get a value."""

    @property
    def cacheable(self) -> bool:
        """Whether `info`, the pictures, the instruction and the captions settle its value."""

    def __call__(self, case: Case) -> float | None:
        """None where it does not apply."""
