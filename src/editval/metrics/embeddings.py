"""CLIP-I, CLIP-T, CLIP-dir and DINO: cosines between embeddings."""

from collections import OrderedDict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image

from editval.judges.base import Case
from editval.model.arrays import Floats
from editval.model.records import Extra, MetricInfo
from editval.support.errors import ModelError
from editval.support.fingerprint import digest_bytes, digest_file, digest_json
from editval.vision.models import Family

if TYPE_CHECKING:
    from editval.vision.embedders import Embedder

#: What MagicBrush's and Emu Edit's figures are measured with.
PAPERS_CHECKPOINTS: dict[Family, str] = {"clip": "openai/clip-vit-base-patch32", "dino": "facebook/dino-vits16"}
_RECENT_IMAGES = 16


class Cosine(NamedTuple):
    title: str
    family: Family
    needs: tuple[Extra, ...] = ()
    #: None for the reference or the source.
    compared_with: str | None = None


COSINES = {
    "clip_i": Cosine("CLIP-I", "clip"),
    "clip_t": Cosine("CLIP-T", "clip", ("target_caption",), "the target caption"),
    "clip_dir": Cosine(
        "CLIP-dir", "clip", ("source_caption", "target_caption"), "the change from the source caption to the target's"
    ),
    "dino": Cosine("DINO", "dino"),
}


class Checkpoint:
    """A model that several metrics share. It is loaded for the first value that is not cached."""

    def __init__(self, family: Family, name: str, device: str) -> None:
        self._family, self._name, self._device = family, name, device
        self._recent: OrderedDict[str, Floats] = OrderedDict()
        if Path(name).is_dir():
            files = sorted(path for path in Path(name).iterdir() if path.is_file())
            self._revision = digest_json([digest_file(path) for path in files])[:16]
            self.label = f"{Path(name).resolve().name}@{self._revision}"
        else:
            self._revision = _hub_revision(name)
            self.label = f"{name}@{self._revision}"

    @cached_property
    def embedder(self) -> "Embedder":
        from editval.vision.embedders import Embedder

        return Embedder(self._family, self._name, self._revision, self._device)

    def image(self, image: Image.Image) -> Floats:
        key = f"{image.size}{digest_bytes(image.tobytes())}"
        self._recent[key] = self._recent.pop(key) if key in self._recent else self.embedder.image(image)
        if len(self._recent) > _RECENT_IMAGES:
            self._recent.popitem(last=False)
        return self._recent[key]


def _hub_revision(name: str) -> str:
    """The commit that is on disk, or else the Hub's newest."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(name, "config.json")
        return Path(cached if isinstance(cached, str) else hf_hub_download(name, "config.json")).parent.name
    except Exception as error:  # the hub client raises many unrelated types
        raise ModelError(
            f"cannot get {name} from Hugging Face: {str(error).strip().splitlines()[0]}\n"
            "Give a folder or another checkpoint after the metric's name, as in --metrics clip_i=FOLDER"
        ) from error


@dataclass(frozen=True)
class EmbeddingMetric:
    name: str
    target: str
    checkpoint: Checkpoint
    cacheable = True

    @property
    def info(self) -> MetricInfo:
        cosine = COSINES[self.name]
        return MetricInfo(
            name=self.name,
            title=cosine.title,
            bounds=(-1, 1),
            checkpoint=self.checkpoint.label,
            compared_with=cosine.compared_with or self.target,
            uses=list(cosine.needs or ["reference"]),
        )

    @property
    def needs(self) -> tuple[Extra, ...]:
        return COSINES[self.name].needs

    def __call__(self, case: Case) -> float:
        image, text, edit = self.checkpoint.image, self.checkpoint.embedder.text, case.edit
        edited = image(case.edited)
        if self.name == "clip_t":
            return _cosine(edited, text(edit.target_caption))
        if self.name == "clip_dir":
            return _cosine(edited - image(case.source), text(edit.target_caption) - text(edit.source_caption))
        return _cosine(edited, image(case.reference or case.source))


def _cosine(a: Floats, b: Floats) -> float:
    """0 where one has no length: an unchanged image moved in no direction."""
    length = float(np.linalg.norm(a) * np.linalg.norm(b))
    return float(np.clip(a @ b / length, -1, 1)) if length else 0.0
