"""What SigLIP reads in one place, before and after. Cosines are times 100, which is about its own logits."""

from dataclasses import dataclass

import numpy as np

from editval.judges.local import Embeddings, Text
from editval.judges.standard.questions import Question
from editval.model.arrays import Floats

# A rival this close to the target is another word for it.
_SYNONYM = 0.93
# About how far an embedding moves when a picture is only compressed or redrawn.
_NOISE = 0.3


@dataclass(frozen=True)
class Reading:
    #: How far the place moved towards the target, and away from the rivals' mean.
    gain: float
    #: How far the target leads all rivals together, less any lead that it had in the source.
    lead: float
    #: How much more the target gained than the rival that gained most.
    gain_over_rivals: float
    #: How closely the change follows the direction from the rivals to the target.
    target_match: float


def read(before: Floats, after: Floats, question: Question, texts: Embeddings) -> Reading:
    wanted = texts[Text("siglip", question.wanted)]
    rivals = np.stack([texts[Text("siglip", text)] for text in question.rivals])
    if (distinct := _cosines(rivals, wanted) < _SYNONYM).any():
        rivals = rivals[distinct]
    step = after - before
    led, leads = (
        100 * float(view @ wanted) - float(np.logaddexp.reduce(100 * _cosines(rivals, view)))
        for view in (before, after)
    )
    towards_target = _unit(wanted - rivals.mean(axis=0))
    damped = step / (float(np.linalg.norm(step)) + _NOISE)
    return Reading(
        gain=100 * float(step @ towards_target),
        lead=leads - max(led, 0.0),
        gain_over_rivals=100 * float(step @ wanted - _cosines(rivals, step).max()),
        target_match=100 * float(damped @ towards_target),
    )


def _cosines(rows: Floats, vector: Floats) -> Floats:
    return np.asarray(np.einsum("rd,d->r", rows, vector))


def _unit(vector: Floats) -> Floats:
    return np.asarray(vector / (np.linalg.norm(vector) + 1e-6))
