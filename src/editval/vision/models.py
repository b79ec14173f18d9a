"""The checkpoints in use, pinned. This module imports without torch."""

from typing import Literal, NamedTuple

ModelKey = Literal["owl", "siglip", "dino", "minilm", "ocr"]


class Checkpoint(NamedTuple):
    name: str
    revision: str


CHECKPOINTS: dict[ModelKey, Checkpoint] = {
    "owl": Checkpoint("google/owlvit-base-patch32", "cbc355fb364588351c5d51c7f74465e8e7ec6f72"),
    "siglip": Checkpoint("google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"),
    "dino": Checkpoint("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"),
    "minilm": Checkpoint("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"),
    "ocr": Checkpoint("RapidOCR PP-OCRv6 small", "3.10"),  # in that release's wheel
}

#: Raise this when decoding, resizing or an adapter changes the features. It is part of every cache key.
PREPROCESSING = 2

#: The kinds of checkpoint that the papers' metrics use, and the channel means and deviations of each one's input.
Family = Literal["clip", "dino"]
NORMALISATION: dict[Family, tuple[tuple[float, ...], tuple[float, ...]]] = {
    "clip": ((0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)),
    "dino": ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
}
