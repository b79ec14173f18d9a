"""The figures of a pairwise study. docs/pairwise-study.md describes the fields."""

from typing import Any, Literal

from editval.model.human import Interval, StudySummary
from editval.model.records import Record


class PairScore(Interval):
    """The votes on two methods, as `first` fared. `n` is the number of edits that they are from."""

    first: str
    second: str
    wins: int
    ties: int
    losses: int
    #: A tie is half a win. None until someone has voted.
    win_rate: float | None = None
    #: The edits for which an output is missing. They are counted as lost by the method that lacks it.
    forfeits: int
    provisional: bool


class Strength(Record):
    """In the Bradley-Terry model, the difference of two strengths is the log odds of a win. Their mean is 0."""

    method: str
    rank: int | None
    strength: float
    low: float
    high: float


class SideBias(Interval):
    """The votes by side. `n` of them chose one."""

    left: int
    ties: int
    right: int
    left_share: float | None = None


class QuestionSummary(Record):
    #: The name of its answer in a results file.
    key: str
    title: str
    text: str
    pairs: list[PairScore]
    #: Best first. Empty unless votes link all the methods, of which there are 3 to 100.
    ranking: list[Strength]
    #: How often two raters of one comparison give the same answer, and Krippendorff's ordinal alpha.
    rater_agreement: float | None
    alpha: float | None
    side_bias: SideBias


class PairwiseSummary(StudySummary):
    kind: Literal["pairwise"] = "pairwise"
    methods: list[str]
    #: How many edits, on how many photos.
    edits: int
    photos: int
    questions: list[QuestionSummary]

    def as_json(self) -> dict[str, Any]:
        """The first question's figures stand at the top as well."""
        data = super().as_json()
        return {k: v for k, v in data["questions"][0].items() if k not in ("key", "title", "text")} | data


class Preference(Interval):
    """Of the `n` comparisons where the raters prefer one output, how many the judge `agreed` on or `tied`."""

    agreed: int
    tied: int
    #: A tie of the judge's is wrong in the first, and left out of the second.
    accuracy: float | None = None
    accuracy_when_decided: float | None = None


class PairsJudged(Record):
    """A pairwise study beside a scored run."""

    #: What the judge prefers an output by, in words.
    judged_by: str
    #: With the first question, and with each by its key.
    agreement: Preference
    agreement_by_question: dict[str, Preference]
