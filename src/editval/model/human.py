"""What a human study hands to reports and submissions: answers per item, and nothing about who gave them."""

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from editval.model.records import EditRecord, Grouping, Record

RATINGS_FORMAT_VERSION = 2
#: The lowest answer to q1 that counts as applied: "Adequately applied".
APPLIED_FROM = 2

Answer = Annotated[int, Field(ge=0, le=3)]
#: One rater's answers to q1, q2 and q3. Only an imported file can lack the last two.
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


class StudyRatings(Record):
    format: Literal["editval-ratings"] = "editval-ratings"
    format_version: int = Field(default=RATINGS_FORMAT_VERSION, ge=1, le=RATINGS_FORMAT_VERSION)
    #: The edit list's name and `Benchmark.digest`. A 2023 results file does not say which list it used: both are None.
    benchmark_name: str | None = None
    benchmark_sha256: str | None = None
    #: Image id to the SHA-256 of its source photo, where known.
    photos: dict[str, str] = Field(default_factory=dict)
    grouping: Grouping = Field(default_factory=Grouping)
    #: Category to the number of edits that the sample was drawn from. Empty when unknown.
    population: dict[str, int] = Field(default_factory=dict)
    raters_per_item: int | None = None
    exclusion: Exclusion
    items: list[RatedItem]
