"""What a `Scorer` returns. docs/python.md gives the reward's formula and how well it orders outputs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Self, get_args

from editval.model.records import MetricInfo, ScoreRow, Status, loggable

#: The judge is this sure only of an output that is unchanged or has lost the scene.
_SURELY_FAILED = 0.005
_MEASURES = ("reward", "applied", "p_applied", "clean", "preserved", "subject_kept", "rest_kept")


@dataclass(frozen=True)
class Judgement:
    """What a `Scorer` says of one output. The fields mean what they do in a run's rows.

    Attributes:
        applied: Whether the edit was carried out. It and the other measures are None unless `status` is "scored".
            A judge that gives only grades leaves it, `p_applied` and `clean` None.
        p_applied: The judge's probability that it was.
        clean: Applied, with the rest preserved. None where preservation is not measured.
        reason: Why, in one line. For another status, what went wrong.
        reward: From 0 to 1: `p_applied`, or the last grade as a share of its scale, times the lower of `subject_kept`
            and `rest_kept`. It is None for an unsupported instruction and for a judge's error, and 0 for an
            unreadable output file.
        status: "scored", "unsupported", "unreadable" or "error".
        metrics: The judge's grades.
    """

    applied: bool | None
    p_applied: float | None
    clean: bool | None
    reason: str
    reward: float | None
    status: Status
    preserved: bool | None = None
    subject_kept: float | None = None
    rest_kept: float | None = None
    metrics: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, row: ScoreRow, grades: Sequence[MetricInfo]) -> Self:
        measures = (row.preserved, row.subject_kept, row.rest_kept, row.metrics)
        return cls(row.applied, row.p_applied, row.clean, row.reason, reward(row, grades), row.status, *measures)


class Judgements(list[Judgement]):
    """A batch's judgements, in order."""

    def numbers(self, prefix: str = "editval") -> dict[str, float]:
        """Each measure's mean over the outputs that have it, and each status's share, for an experiment's log."""
        values: dict[str, list[float]] = {}
        for judgement in self:
            statuses = {f"status/{name}": judgement.status == name for name in get_args(Status) if name != "missing"}
            measures = {name: getattr(judgement, name) for name in _MEASURES} | judgement.metrics | statuses
            for name, value in measures.items():
                values.setdefault(name, []).extend([] if value is None else [value])
        return loggable({(prefix, name): fmean(own) for name, own in values.items() if own})


def reward(row: ScoreRow, grades: Sequence[MetricInfo] = ()) -> float | None:
    """From 0 to 1. None where the judge gave no verdict, which says nothing of the output."""
    if row.status != "scored":
        return 0.0 if row.status == "unreadable" else None
    done = row.p_applied or 0.0
    if grades and (bounds := grades[-1].bounds):
        done = (row.metrics[grades[-1].name] - bounds[0]) / (bounds[1] - bounds[0])
    kept = min((share for share in (row.subject_kept, row.rest_kept) if share is not None), default=1.0)
    return 0.0 if done < _SURELY_FAILED else round(done * kept, 4)
