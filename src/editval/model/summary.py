"""The figures of a run or a leaderboard. `Summary.as_json()` is summary.json, which docs/statistics.md describes."""

from typing import Any, Literal

from pydantic import Field

from editval.model.records import Average, Grouping, MetricInfo, ProtocolInfo, Record

State = Literal["complete", "incomplete", "not_run", "unsupported"]
#: The keys of the average that a benchmark ranks by, and of the plain mean of all categories.
AVERAGE, OVERALL = "average", "overall"


class Measure(MetricInfo):
    """A number that each output has, and that methods can be ranked and compared by."""

    #: A "success" is applied or clean. A "preservation" measure is a mean over all judged outputs, not by category.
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
    #: The share of the rows that are not `unsupported`. None for a metric, which needs no judge.
    judged: float | None = None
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
    """Every measure of a method, or of one of its variants. The inherited fields are those of edits applied."""

    #: Both are None where preservation was not measured.
    clean: Scores | None
    preservation: dict[str, Cell | None] | None
    #: Grades and metrics, by name.
    metrics: dict[str, Scores] = Field(default_factory=dict)

    def scores(self, measure: Measure) -> Scores | None:
        """None for a preservation measure, and for a metric that this method was not scored with."""
        if measure.kind == "success":
            return self.clean if measure.name == "clean" else self
        return None if measure.kind == "preservation" else self.metrics.get(measure.name)

    def figure(self, measure: Measure, average: str) -> Cell | None:
        """The one figure for a measure, under the average with that key. Preservation has only one mean."""
        if measure.kind == "preservation":
            return (self.preservation or {}).get(measure.name)
        scores = self.scores(measure)
        return scores.averaged(average) if scores else None


class MethodSummary(Performance):
    control: bool
    #: Its place in `Summary.groups`, and its rank in that group.
    group: int
    rank: int | None = None
    edits: int
    counts: dict[str, int]
    coverage: float | None
    judged: float | None
    variants: dict[str, Performance]
    #: How many judged outputs lack preservation in a run that measures it. They are clean when applied.
    preservation_unknown: int = 0
    #: How many verdicts each snapshot of a hosted model gave.
    snapshots: dict[str, int] = Field(default_factory=dict)


class Group(Record):
    """Methods that have the same edits, and so are ranked together."""

    #: The categories of its selection that the protocol judges, in column order.
    categories: list[str]
    #: The averages worth showing. There is at least one. `overall` is left out where `average` has the same edits.
    averages: list[Average]
    #: The key of the average that ranks it.
    ranked_by: str

    @property
    def headline(self) -> Average:
        return next(average for average in self.averages if average.key == self.ranked_by)


class BenchmarkSummary(Record):
    name: str
    official: bool
    sha256: str
    total_edits: int
    selection: dict[str, Any]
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
    #: Every measure that the methods have, and the name of the one that they are ranked by.
    measures: dict[str, Measure]
    measure: str
    groups: list[Group]
    #: That of the first group.
    ranked_by: str
    #: In leaderboard order: by group, the ranked ones first, and the controls last.
    methods: dict[str, MethodSummary]
    #: Sentences that must stand beside the figures.
    notes: list[str]

    def figure(self, method: str, measure: str | None = None) -> Cell | None:
        """A method's figure under the average that ranks its group. The default measure is the one that ranks."""
        own = self.methods[method]
        return own.figure(self.measures[measure or self.measure], self.groups[own.group].ranked_by)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")
