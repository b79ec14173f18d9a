"""A human study's answers, with nothing about who gave them, and its figures. docs/study.md describes the fields."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Generic, Literal, NamedTuple, Self, TypeVar

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from editval.model.records import EditRecord, Grouping, Record
from editval.support.names import counted

RATINGS_FORMAT_VERSION = 3
MAX_RATERS_PER_ITEM = 1000
#: The lowest answer to q1 that counts as applied: "Adequately applied".
APPLIED_FROM = 2

Figure = TypeVar("Figure")
#: One rater's answer to one task: for each question the number of the chosen option, or None if it has no answer.
Answers = tuple[Annotated[int, Field(ge=0, le=3)] | None, ...]


class Question(NamedTuple):
    key: str
    title: str
    text: str
    options: tuple[str, ...]
    #: What a results file has for each option.
    values: tuple[str, ...] = ("0", "1", "2", "3")
    #: Asked only of a task that names a main object.
    of_subject: bool = False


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
        of_subject=True,
    ),
    Question(
        "q3",
        "Rest kept",
        "Apart from the edit, how well is the rest of the image preserved?",
        ("Completely changed", "Some parts are preserved", "Most parts are preserved", "Perfectly preserved"),
    ),
)


#: The options of a side-by-side question, as they are numbered.
LEFT, TIE, RIGHT = range(3)
MAX_QUESTIONS = 5


class SideBySide(Record):
    """A question that is answered with the better of two outputs."""

    title: str = Field(default="Better edit", min_length=1, max_length=60)
    text: str = Field(default="Which is the better edit of the photo?", min_length=1, max_length=300)

    def numbered(self, number: int) -> Question:
        key = f"choice{number}" if number > 1 else "choice"
        return Question(key, self.title, self.text, ("Left", "About the same", "Right"), ("left", "tie", "right"))


class Compared(Record):
    """Two methods' outputs for one edit. The order of `answers` means nothing."""

    id: str
    image_id: str
    first: str
    second: str
    variants: tuple[str, str] = ("", "")
    #: Whether `first` is shown on the right.
    swapped: bool = False
    #: Where an output is missing, nobody is asked, and this is the outcome: 1 if `first` wins, and 0 if it loses.
    forfeit: Literal[0, 1] | None = None
    answers: list[Answers] = Field(default_factory=list)

    @property
    def missing(self) -> bool:
        return self.forfeit is not None

    def flipped(self) -> Self:
        """The same comparison, as `second` fared."""
        names = {"first": self.second, "second": self.first, "variants": self.variants[::-1]}
        forfeit = None if self.forfeit is None else 1 - self.forfeit
        return self.model_copy(update={**names, "swapped": not self.swapped, "forfeit": forfeit})

    def votes(self, question: int) -> list[float]:
        """1 for `first`, 0 for `second` and 0.5 for neither."""
        sides = (side for answers in self.answers if (side := answers[question]) is not None)
        return [side / 2 if self.swapped else 1 - side / 2 for side in sides]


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
        lead = sum(1 if q1 >= APPLIED_FROM else -1 for q1, *_ in self.answers if q1 is not None)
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
    def outcome(self) -> str:
        """How many raters are flagged and what became of their answers, as a sentence."""
        if not self.flagged:
            return "No rater is flagged."
        left_out = self.raters - self.counted - self.overruled_excluded
        fate = "and left out" if left_out == self.flagged else f"and {left_out} of those left out"
        flagged = f"{self.flagged} of {counted(self.raters, 'rater')}"
        return f"Flagged: {flagged}, {fate if left_out else 'but counted all the same'}."

    @property
    def overruling(self) -> str:
        """What the owner decided against the rule, as a sentence. "" if nothing."""
        excluded = self.overruled_excluded + (0 if self.applied else self.upheld)
        decisions = [f"counted {counted(self.overruled_kept, 'flagged rater')}"] if self.overruled_kept else []
        decisions += [f"left out {counted(excluded, 'rater')} whom it counts"] if excluded else []
        return f"The study's owner overruled the rule, and {' and '.join(decisions)}." if decisions else ""


class SampleInfo(Record):
    """What a study's design and its ratings both say of the sample."""

    format: str
    format_version: int
    #: The edit list's name and `Benchmark.digest`. A 2023 results file does not say which list it used: both are None.
    benchmark_name: str | None = None
    benchmark_sha256: str | None = None
    #: Image id to the SHA-256 of its source photo, where known.
    photos: dict[str, str] = Field(default_factory=dict)
    #: By image id, the scene of each photo that is a step in editing one. Such photos are resampled together.
    scenes: dict[str, str] = Field(default_factory=dict)
    grouping: Grouping = Field(default_factory=Grouping)
    #: For each tag, the ids of the sampled edits that have it.
    tags: dict[str, list[str]] = Field(default_factory=dict)
    raters_per_item: int | None = Field(default=None, ge=1, le=MAX_RATERS_PER_ITEM)
    #: Only a pairwise study has them.
    questions: list[SideBySide] = Field(default_factory=list, max_length=MAX_QUESTIONS)

    def cluster(self, image_id: str) -> str:
        """Equal for photos that statistics must not take as independent."""
        return self.scenes.get(image_id) or self.photos.get(image_id, image_id)


class StudyRatings(SampleInfo):
    format: Literal["editval-ratings"] = "editval-ratings"
    format_version: int = Field(default=RATINGS_FORMAT_VERSION, ge=1, le=RATINGS_FORMAT_VERSION)
    #: Category to the number of edits that the sample was drawn from. Empty when unknown.
    population: dict[str, int] = Field(default_factory=dict)
    exclusion: Exclusion
    #: In a pairwise study they only say which images were shown, and the answers are with the `comparisons`.
    items: list[RatedItem]
    comparisons: list[Compared] = Field(default_factory=list)

    @model_validator(mode="after")
    def _answers_fit_the_questions(self) -> Self:
        if any(len(given) != len(QUESTIONS) or given[0] is None for item in self.items for given in item.answers):
            raise ValueError("a rating has an answer to q1, and an answer or null for q2 and q3")
        for pair in self.comparisons:
            fits = (len(given) == len(self.questions) and RIGHT + 1 not in given for given in pair.answers)
            if not all(fits) or pair.first == pair.second or (pair.answers and pair.forfeit is not None):
                raise ValueError(f"the comparison of {pair.first!r} and {pair.second!r} on {pair.id!r} is impossible")
        return self

    def renamed(self, parts: Mapping[str, Iterable[RatedItem]], *, with_rivals: bool = False) -> Self:
        """Only these items, each under the name that it is listed by. A comparison needs both of its sides.

        With `with_rivals` one side is enough, and the other keeps the name that it has in the study.
        """
        items, names = [], defaultdict(list)
        for name, part in parts.items():
            for item in part:
                items.append(item.model_copy(update={"method": name}))
                names[item.method, item.id, item.variant].append(name)
        listed, comparisons = {item.method for item in self.items}, []
        for pair in self.comparisons:
            sides = list(zip((pair.first, pair.second), pair.variants, strict=True))
            new = [list(names[method, pair.id, variant]) for method, variant in sides]
            for own, (method, _) in zip(new, sides, strict=True) if any(new) else ():
                if not own and (with_rivals or method not in listed):
                    own.append(f"{method} (in the study)" if method in parts else method)
            comparisons += [pair.model_copy(update={"first": a, "second": b}) for a in new[0] for b in new[1]]
        return self.model_copy(update={"items": items, "comparisons": comparisons})

    def lacks_raters(self, item: RatedItem | Compared) -> bool:
        return not item.missing and len(item.answers) < (self.raters_per_item or 1)


class Interval(Record):
    """A 95% interval, clustered by photo, from `n` items."""

    low: float | None = None
    high: float | None = None
    n: int = 0
    photos: int = 0


class Score(Interval):
    score: float | None = None


class MeanAnswer(Interval):
    #: Of the items' mean answers to one question, from 0 to 3. None if nobody answered it.
    mean: float | None = None


class HumanCell(Score):
    """The share of items that most raters call applied. None until someone has rated it."""

    ratings: int
    #: `missing` of the `n` items have no image, and `unrated` more have no rating that counts.
    missing: int
    unrated: int
    #: Some item still lacks raters, so the figures may change.
    provisional: bool
    q1: MeanAnswer
    q2: MeanAnswer
    q3: MeanAnswer


class _Averaged(Record, Generic[Figure]):
    #: The benchmark's own, by `Average.key`. In JSON they stand beside the other fields, always with an `average`.
    averages: dict[str, Figure | None]

    @model_serializer(mode="wrap")
    def _flat(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields = dump(self)
        return {"average": None, **fields.pop("averages"), **fields}


class Means(_Averaged[HumanCell]):
    """A method's averages. Each is None if the method lacks a score for one of its categories."""

    #: The plain mean of all the categories, and the mean in which every edit of the list weighs the same.
    overall: HumanCell | None
    all_edits: HumanCell | None

    def cell(self, key: str) -> HumanCell | None:
        return self.overall if key == "overall" else self.averages.get(key)


class Standing(Means):
    #: On the edits that its group shares, where those are not all. They are then what it is ranked by.
    shared: Means | None = None
    rank: int | None = None


class RankedGroup(Record):
    """Methods that are ranked together."""

    methods: list[str]
    #: The average behind their ranks: "average" or "overall".
    ranked_by: str
    #: Of the edits that they share, and the sentence that says what is left out, if anything is.
    categories: list[str]
    note: str = ""


class StudySummary(Record):
    #: What was sampled for raters, and their ratings that count.
    items: int
    ratings: int
    raters_per_item: int | None
    provisional: bool
    exclusion: Exclusion

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


class HumanSummary(StudySummary):
    #: By method, best first, and then by category.
    methods: dict[str, dict[str, HumanCell]]
    standings: dict[str, Standing]
    #: The categories that have items, in column order.
    types: list[str]
    grouping: Grouping = Field(default_factory=Grouping)
    groups: list[RankedGroup]
    #: That of the first group.
    ranked_by: str
    #: Krippendorff's ordinal alpha, by question.
    alpha: dict[str, float | None]


class ItemAgreement(Record):
    """Of the items on which most raters agree, and the judge has an opinion."""

    n: int
    ties: int
    #: How many are called applied by `both`, `judge_only`, `people_only` and `neither`.
    applied_by: dict[str, int]
    accuracy: float | None = None
    low: float | None = None
    high: float | None = None
    kappa: float | None = None
    #: The chance that an item which people call applied outscores one which they do not. It needs no verdict.
    auc: float | None = None


class BothScores(Record):
    people: float
    judge: float
    n: int


class RankAgreement(Record):
    methods: dict[str, BothScores]
    kendall_tau: float | None
    spearman_rho: float | None


class Agreement(Record):
    items: ItemAgreement
    types: dict[str, ItemAgreement]
    ranking: RankAgreement


class CorrectedCell(Score):
    outputs: int
    #: The share that the judge calls applied. None unless it gave a verdict on every output.
    judge: float | None
    people_alone: Score
    judge_weight: float
    provisional: bool


class CorrectedMethod(CorrectedCell, _Averaged[CorrectedCell]):
    types: list[str]
    unrated_types: list[str]
    borrowed_types: list[str]


class Judged(Record):
    """A study beside a scored run."""

    agreement: Agreement
    corrected: dict[str, CorrectedMethod | None]
