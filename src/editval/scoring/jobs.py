"""What the driver and a scoring worker send each other, and the keys it is cached under. Nothing here names a path."""

import json
from dataclasses import dataclass, field

from editval.judges.local import ModelInput, Observation, Text
from editval.model.arrays import Floats
from editval.model.boxes import Box
from editval.model.verdicts import Digests, Failure, Mark
from editval.vision.models import CHECKPOINTS, PREPROCESSING, ModelKey


@dataclass
class Job:
    """Cases that share a source photo, with all that a worker needs to observe them."""

    #: Each one's plan and pictures.
    cases: list[tuple[object, Digests]]
    files: dict[str, bytes]
    texts: dict[Text, Floats]
    #: Digests whose features later jobs or runs will want, and those features as far as they are cached.
    keep: set[str]
    known: dict[str, bytes]


@dataclass
class JobResult:
    outcomes: list[Observation | Failure] = field(default_factory=list)
    features: dict[str, bytes] = field(default_factory=dict)
    device: str = ""


def model_key(model: ModelKey) -> str:
    return f"{'@'.join(CHECKPOINTS[model])}#{PREPROCESSING}"


def look_key(look: ModelInput) -> str:
    """Starts with the image's digest, so that the cache can list one image's features."""
    return f"{look.picture.digest}/{model_key(look.model)}/{','.join(map(str, look.view))}"


def text_key(text: Text) -> str:
    return f"{model_key(text.model)}/{text.text}"


def dump_outcome(outcome: Observation | Failure) -> bytes:
    return json.dumps(outcome.reason if isinstance(outcome, Failure) else [outcome.evidence, outcome.marks]).encode()


def load_outcome(data: bytes) -> Observation | Failure:
    value = json.loads(data)
    if isinstance(value, str):
        return Failure(value, "unreadable")
    return Observation(value[0], [Mark(image, label, Box(*box)) for image, label, box in value[1]])
