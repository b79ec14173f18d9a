"""One number for a training loop. docs/python.md gives the formula and how well it orders outputs."""

from collections.abc import Sequence

from editval.model.records import MetricInfo, ScoreRow

#: The judge is this sure only of an output that is unchanged or has lost the scene.
_SURELY_FAILED = 0.005


def reward(row: ScoreRow, grades: Sequence[MetricInfo] = ()) -> float | None:
    """From 0 to 1. None where the judge gave no verdict, which says nothing of the output."""
    if row.status == "unreadable":
        return 0.0
    if row.status != "scored":
        return None
    done = row.p_applied or 0.0
    if grades and (bounds := grades[-1].bounds):
        done = (row.metrics[grades[-1].name] - bounds[0]) / (bounds[1] - bounds[0])
    kept = min((share for share in (row.subject_kept, row.rest_kept) if share is not None), default=1.0)
    return 0.0 if done < _SURELY_FAILED else round(done * kept, 4)
