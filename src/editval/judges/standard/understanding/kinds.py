"""The model that decides among the kinds of change that the grammar allows, and doubts a reading that fits ill.

It is a logistic regression on a clause's embedding. scripts/fit_reader.py writes its weights to kinds.json.
"""

import json
from functools import cache
from importlib import resources

import numpy as np

from editval.judges.standard.understanding.lexicon import word_lists
from editval.judges.standard.understanding.requests import Refusal
from editval.model.arrays import Floats
from editval.store.cache import Cache
from editval.support.fingerprint import digest_json
from editval.vision.models import CHECKPOINTS

#: The class of clauses that ask for nothing that the judge could check, such as "improve the quality".
OTHER = "other"
#: A reading is refused when the model gives its kinds less probability than this.
LEAST_PROBABILITY = 0.06
_ALIKE = {"positional_addition": "object_addition", "alter_parts": "object_addition"}


def class_of(kind: str) -> str:
    """The model does not tell additions apart."""
    return _ALIKE.get(kind, kind)


@cache
def _weights() -> dict[str, list[float]]:
    """For each class, a weight for each dimension of the embedding, and then a bias."""
    return dict(json.loads(resources.files(__package__).joinpath("kinds.json").read_bytes()))


@cache
def wording() -> str:
    """A digest of the data that readings depend on."""
    return digest_json([word_lists(), _weights(), CHECKPOINTS["minilm"]])[:16]


def probabilities(clause: str) -> dict[str, float]:
    odds = np.exp(np.array(list(_weights().values())) @ np.append(_embedding(clause), 1))
    return dict(zip(_weights(), odds / odds.sum(), strict=True))


def _embedding(clause: str) -> Floats:
    """Cached, so that a further method, or a run that is repeated, does not load the model."""
    key = digest_json([CHECKPOINTS["minilm"], clause])
    with Cache() as stored:
        if not (data := stored.get("texts", [key]).get(key)):
            from editval.vision.sentences import embed

            stored.put({"texts": {key: (data := embed(clause).tobytes())}})
    return np.frombuffer(data, np.float32)


def likeliest(kinds: list[str], probability: dict[str, float]) -> str:
    if sum(probability[class_of(kind)] for kind in kinds) < LEAST_PROBABILITY:
        raise Refusal(f"is not sure what kind of change is asked for (perhaps {kinds[0].replace('_', ' ')})")
    return max(kinds, key=lambda kind: probability[class_of(kind)])
