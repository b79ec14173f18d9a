"""What a human study hands to reports and submissions: answers per item, and nothing about who gave them."""

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from editval.model.records import EditRecord, Grouping, Record
from editval.support.names import counted

RATINGS_FORMAT_VERSION = 2
#: The lowest answer to q1 that counts as applied: "Adequately applied".
APPLIED_FROM = 2

Answer = Annotated[int, Field(ge=0, le=3)]
#: One rater's answers to q1, q2 and q3. q2 is not asked without a main object, and an imported file may lack q3.
Answers = tuple[Answer, Answer | None, Answer | None]


class Question(NamedTuple):
    key: str
    title: str
    text: str
    options: tuple[str, str, str, str]


#: The answer scales are those of the EditVal study (Basu et al., 2023), so that scores can be compared with it.
QUESTIONS = (
    Question(
        "q1",
        "Edit applied",
        "How well is the requested edit applied?",
        ("Not applied", "Minorly applied", "Adequately applied", "Perfectly applied"),
    ),
    Question(
        "q2",
        "Object kept",
        "Apart from the edit, how well is the main object preserved?",
        (
            "Object is completely changed",
            "Some parts are preserved",
            "Most parts are preserved",
            "Other properties of the object are perfectly preserved",
        ),
    ),
    Question(
        "q3",
        "Rest kept",
        "Apart from the edit, how well is the rest of the image preserved?",
        ("Completely changed", "Some parts are preserved", "Most parts are preserved", "Perfectly preserved"),
    ),
)


class RatedItem(EditRecord):
    """One sampled output of one method. `answers` is empty until someone rates it, and its order means nothing."""

    method: str
    variant: str = ""
    #: The method gave no usable image. Nobody sees the item, and it counts as a failure.
    missing: bool = False
    #: Of the output file, as in a run's rows. None for an imported 2023 study.
    sha256: str | None = None
    answers: list[Answers] = Field(default_factory=list)

    @model_validator(mode="after")
    def _no_answers_without_an_image(self) -> Self:
        if self.missing and self.answers:
            raise ValueError("an item without an image cannot have answers")
        return self

    @property
    def score(self) -> float | None:
        """The raters' majority on "is it applied?", with a tie as one half. None while unrated."""
        if not self.answers:
            return 0.0 if self.missing else None
        lead = sum(1 if q1 >= APPLIED_FROM else -1 for q1, _, _ in self.answers)
        return 1.0 if lead > 0 else 0.0 if lead < 0 else 0.5


class Exclusion(Record):
    #: The rule as a sentence, and whether flagged raters' answers were in fact left out.
    rule: str
    applied: bool
    raters: int = Field(ge=0)
    flagged: int = Field(ge=0)
    #: Raters whom the rule flags and the owner counts, and raters whom it does not flag and the owner leaves out.
    overruled_kept: int = Field(default=0, ge=0)
    overruled_excluded: int = Field(default=0, ge=0)
    #: Raters whom the rule flags and the owner leaves out too, whether or not the rule is applied.
    upheld: int = Field(default=0, ge=0)

    @property
    def counted(self) -> int:
        """The raters whose answers count."""
        left_out = self.flagged - self.overruled_kept if self.applied else self.upheld
        return self.raters - left_out - self.overruled_excluded

    @property
    def overruling(self) -> str:
        """What the owner decided against the rule, as a sentence. "" if nothing."""
        excluded = self.overruled_excluded + (0 if self.applied else self.upheld)
        decisions = [f"counted {counted(self.overruled_kept, 'flagged rater')}"] if self.overruled_kept else []
        decisions += [f"left out {counted(excluded, 'rater')} whom it counts"] if excluded else []
        return f"The study's owner overruled the rule, and {' and '.join(decisions)}." if decisions else ""


class StudyRatings(Record):
    format: Literal["editval-ratings"] = "editval-ratings"
    format_version: int = Field(default=RATINGS_FORMAT_VERSION, ge=1, le=RATINGS_FORMAT_VERSION)
    #: The edit list's name and `Benchmark.digest`. A 2023 results file does not say which list it used: both are None.
    benchmark_name: str | None = None
    benchmark_sha256: str | None = None
    #: Image id to the SHA-256 of its source photo, where known.
    photos: dict[str, str] = Field(default_factory=dict)
    #: By image id, the scene of each photo that is a step in editing one. Such photos are resampled together.
    scenes: dict[str, str] = Field(default_factory=dict)
    grouping: Grouping = Field(default_factory=Grouping)
    #: Category to the number of edits that the sample was drawn from. Empty when unknown.
    population: dict[str, int] = Field(default_factory=dict)
    #: For each tag, the ids of the sampled edits that have it.
    tags: dict[str, list[str]] = Field(default_factory=dict)
    raters_per_item: int | None = None
    exclusion: Exclusion
    items: list[RatedItem]

    def lacks_raters(self, item: RatedItem) -> bool:
        return not item.missing and len(item.answers) < (self.raters_per_item or 1)
