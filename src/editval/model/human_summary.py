"""The figures of a human study. docs/study.md describes the fields."""

from typing import Any

from pydantic import Field

from editval.model.human import Exclusion
from editval.model.records import Grouping, Record


class MeanAnswer(Record):
    """The mean of the items' mean answers to one question, from 0 to 3. None if nobody answered it."""

    mean: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    photos: int = 0


class HumanCell(Record):
    """The share of items that most raters call applied, with its 95% interval. None until someone has rated it."""

    score: float | None = None
    low: float | None = None
    high: float | None = None
    #: The items with a score. `missing` of them have no image, and `unrated` more have no rating that counts.
    n: int = 0
    photos: int = 0
    ratings: int
    missing: int
    unrated: int
    #: Some item still lacks raters, so the figures may change.
    provisional: bool
    q1: MeanAnswer
    q2: MeanAnswer
    q3: MeanAnswer


class Standing(Record):
    """A method's averages. Each is None if the method lacks a score for one of its categories."""

    #: The benchmark's own, by `Average.key`.
    averages: dict[str, HumanCell | None]
    #: The plain mean of all the study's categories.
    overall: HumanCell | None
    rank: int | None = None

    def cell(self, key: str) -> HumanCell | None:
        return self.overall if key == "overall" else self.averages.get(key)


class HumanSummary(Record):
    #: By method, best first, and then by category.
    methods: dict[str, dict[str, HumanCell]]
    standings: dict[str, Standing]
    #: The categories that have items, in column order.
    types: list[str]
    grouping: Grouping = Field(default_factory=Grouping)
    #: The average behind the ranks: "average" or "overall".
    ranked_by: str
    items: int
    ratings: int
    raters_per_item: int | None
    provisional: bool
    exclusion: Exclusion
    #: Krippendorff's ordinal alpha, by question.
    alpha: dict[str, float | None]

    def as_json(self) -> dict[str, Any]:
        """A standing has its averages beside `overall`, and always an `average`."""
        data = self.model_dump(mode="json")
        for method, standing in data["standings"].items():
            averages = standing.pop("averages")
            data["standings"][method] = {"average": None, **averages, **standing}
        return data
