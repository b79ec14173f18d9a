"""The figures of a run or a leaderboard. `Summary.as_json()` is summary.json, which docs/statistics.md describes."""

from typing import Any, Literal

from pydantic import Field, JsonValue

from editval.model.records import Average, Grouping, MetricInfo, ProtocolInfo, Record

State = Literal["complete", "incomplete", "not_run", "unsupported"]
#: The keys of the average that a benchmark ranks by, of the plain mean of all categories, and of that on shared edits.
AVERAGE, OVERALL, SHARED = "average", "overall", "shared"


class Measure(MetricInfo):
    """A number that each output has, and that methods can be ranked and compared by."""

    #: A "success" rests on verdicts. A "preservation" measure is a mean over all judged outputs, not by category.
    kind: Literal["success", "preservation", "grade", "metric"]


class Cell(Record):
    """A mean with its 95% interval. An unbounded metric on a single photo has a score and no interval."""

    state: State
    score: float | None = None
    low: float | None = None
    high: float | None = None
    #: How many edits have a value, and on how many distinct photos.
    n: int = 0
    photos: int = 0
    #: The share of the expected outputs that are usable images.
    coverage: float | None = None
    #: The share of the rows that the judge neither declined nor failed on. None for a metric, which needs no judge.
    judged: float | None = None
    #: Whether the judge's accuracy is unknown for some verdict behind it.
    unvalidated: bool = False
    #: The rows by status.
    counts: dict[str, int] = Field(default_factory=dict)

    @property
    def comparable(self) -> float | None:
        """The score, where it may be ranked."""
        return self.score if self.state == "complete" else None


class Scores(Record):
    """One measure by category, and averaged. An average is None when one of its categories has no score."""

    types: dict[str, Cell]
    average: Cell | None
    overall: Cell | None
    #: The benchmark's further averages, by key.
    averages: dict[str, Cell | None] = Field(default_factory=dict)

    def averaged(self, key: str) -> Cell | None:
        return {AVERAGE: self.average, OVERALL: self.overall, **self.averages}.get(key)


class Performance(Scores):
    """Every measure of a method, or of one of its variants. The inherited fields are those of edits applied.

    Under a judge that gives only grades, their cells have states and counts but no score.
    """

    #: Each is None where it was not measured.
    clean: Scores | None
    p_applied: Scores | None = None
    preservation: dict[str, Cell | None] | None
    #: Grades and metrics, by name.
    metrics: dict[str, Scores] = Field(default_factory=dict)
    #: All of these again on `Group.shared`, where there is that.
    shared: "Performance | None" = None

    def scores(self, measure: Measure) -> Scores | None:
        """None for a preservation measure, and for a metric that this method was not scored with."""
        if measure.kind == "success":
            return {"clean": self.clean, "p_applied": self.p_applied}.get(measure.name, self)
        return None if measure.kind == "preservation" else self.metrics.get(measure.name)

    def figure(self, measure: Measure, average: str) -> Cell | None:
        """The one figure for a measure, under the average with that key. Preservation has only one mean."""
        if average == SHARED and self.shared:
            return self.shared.figure(measure, OVERALL)
        if measure.kind == "preservation":
            return (self.preservation or {}).get(measure.name)
        scores = self.scores(measure)
        return scores.averaged(average) if scores else None


class MethodSummary(Performance):
    control: bool
    submitted: bool = False
    imported: bool = False
    #: Its place in `Summary.groups`, and its rank in that group.
    group: int
    rank: int | None = None
    edits: int
    counts: dict[str, int]
    coverage: float | None
    judged: float | None
    variants: dict[str, Performance]
    #: One for each seed, over all settings, where there are several.
    seeds: list[Performance] = Field(default_factory=list)
    #: How many judged outputs lack preservation in a run that measures it. They are clean when applied.
    preservation_unknown: int = 0
    #: How many verdicts each snapshot of a hosted model gave.
    snapshots: dict[str, int] = Field(default_factory=dict)


class Shared(Record):
    """The edits that methods are ranked on when they do not all have every edit."""

    edits: list[str]
    #: How many edits of each category are not among them, and the sentence that says so.
    left_out: dict[str, int]
    words: str
    #: The edits that most of the methods have no file for, and so were probably never given.
    not_given: list[str] = Field(default_factory=list)


class Group(Record):
    """Methods that are ranked together."""

    #: The categories of its selection that the protocol judges, in column order.
    categories: list[str]
    #: The averages worth showing. There is at least one. `overall` is left out where `average` has the same edits.
    averages: list[Average]
    #: The key of the average that ranks it.
    ranked_by: str
    shared: Shared | None = None

    @property
    def headline(self) -> Average:
        return next(average for average in self.averages if average.key == self.ranked_by)


class BenchmarkSummary(Record):
    name: str
    official: bool
    sha256: str
    total_edits: int
    selection: dict[str, JsonValue]
    grouping: Grouping
    #: The selection's number of edits, and of distinct photos.
    edits: int
    photos: int


class Summary(Record):
    format: Literal["editval-summary"] = "editval-summary"
    format_version: int = 1
    benchmark: BenchmarkSummary
    protocol: ProtocolInfo
    #: The selection's categories in column order, and those of them in which the protocol judges any edit.
    types: list[str]
    judged_types: list[str]
    #: Those with a verdict of unknown accuracy.
    unvalidated: list[str] = Field(default_factory=list)
    #: Every measure that the methods have, and the name of the one that they are ranked by.
    measures: dict[str, Measure]
    measure: str
    groups: list[Group]
    #: That of the first group.
    ranked_by: str
    #: In leaderboard order: by group, the ranked ones first, and the controls last.
    methods: dict[str, MethodSummary]
    #: Whether they are in the order that the user asked for instead.
    fixed_order: bool = False
    #: Sentences that must stand beside the figures.
    notes: list[str]

    def figure(self, method: str, measure: str | None = None) -> Cell | None:
        """A method's figure under the average that ranks its group. The default measure is the one that ranks."""
        own = self.methods[method]
        return own.figure(self.measures[measure or self.measure], self.groups[own.group].ranked_by)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")
