"""OWL-ViT, SigLIP 2 and DINOv2 as batch functions.

Resizing is part of the metric, so it is done here with Pillow and not left to whichever image processor
transformers picks for the installed packages.
"""

import gc
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

import numpy as np
import torch
import transformers
from PIL import Image

from editval.model.arrays import Features, Floats
from editval.support.errors import InputError, ModelError
from editval.vision import linear
from editval.vision.models import CHECKPOINTS, ModelKey

T = TypeVar("T")
R = TypeVar("R")

# side, filter, channel means, channel deviations
_INPUTS = {
    "owl": (768, Image.Resampling.BICUBIC, (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)),
    "siglip": (224, Image.Resampling.BILINEAR, (0.5, 0.5, 0.5), (0.5, 0.5, 0.5)),
    "dino": (224, Image.Resampling.BICUBIC, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
}
_CPU_BATCH = 1
_ACCELERATOR_BATCH = 32
_TEXT_BATCH = 32


def pick_device(name: str) -> Any:
    """The torch device called `name`; for "auto", CUDA or MPS when present."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        device = torch.device(name)
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"device {name!r} cannot be used here: {str(error).splitlines()[0]}") from error
    return device


def thread_count() -> int:
    return int(torch.get_num_threads())


def set_thread_count(count: int) -> None:
    torch.set_num_threads(count)


def pixels(model: ModelKey, image: Image.Image) -> Any:
    """The model's input tensor for an RGB image, squashed to its square."""
    side, resample, mean, deviation = _INPUTS[model]
    tensor = torch.from_numpy(np.array(image.resize((side, side), resample))).permute(2, 0, 1).contiguous().float()
    return tensor.div_(255).sub_(torch.tensor(mean)[:, None, None]).div_(torch.tensor(deviation)[:, None, None])


def load(loader: Any, model: ModelKey, **options: Any) -> Any:
    """Load a pinned checkpoint, from disk when it is there so that scoring needs no network."""
    name, revision = CHECKPOINTS[model]
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return loader.from_pretrained(_snapshot(name, revision), **options)
    except Exception as error:  # the hub client and the weight readers raise many unrelated types
        raise ModelError(
            f"cannot load {name} at revision {revision}: {error}\n"
            f"Without a network, run `hf download {name} --revision {revision}` on another machine "
            "and copy its Hugging Face cache (HF_HOME) here."
        ) from error


def _snapshot(name: str, revision: str) -> str:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    files = ["config.json", "model.safetensors", *_TOKENIZER_FILES.get(name, [])]
    cached = all(isinstance(try_to_load_from_cache(name, file, revision=revision), str) for file in files)
    return str(snapshot_download(name, revision=revision, allow_patterns=files, local_files_only=cached))


_TOKENIZER_FILES = {
    CHECKPOINTS["owl"].name: ["tokenizer_config.json", "special_tokens_map.json", "vocab.json", "merges.txt"],
    CHECKPOINTS["siglip"].name: ["tokenizer_config.json", "special_tokens_map.json", "tokenizer.json"],
}


def in_batches(run: Callable[[Sequence[T]], list[R]], items: Sequence[T], size: int) -> tuple[list[R], int]:
    """Run `items` in batches, halving the batch when memory runs out. Returns the results and the size that fitted."""
    results: list[R] = []
    while len(results) < len(items):
        batch = items[len(results) : len(results) + size]
        try:
            results += run(batch)
        except RuntimeError as error:
            if "out of memory" not in str(error).lower() or len(batch) == 1:
                raise
            size = len(batch) // 2
            torch.cuda.empty_cache()
    return results, size


class Encoders:
    """Loads each image tower on first use and keeps it. Threads may share it. SigLIP's text tower, the largest
    part by far, is dropped after each call.
    """

    def __init__(self, device: str = "auto") -> None:
        self.device = pick_device(device)
        # Batches gain almost nothing on a CPU, and a batch of one gives the same bits whatever else is in the run.
        self.batch = _CPU_BATCH if self.device.type == "cpu" else _ACCELERATOR_BATCH
        self._batch = dict.fromkeys(CHECKPOINTS, self.batch)
        self._loading = threading.Lock()
        # On an accelerator one thread computes at a time, while the others decode and align.
        self._turn: AbstractContextManager[object] = nullcontext() if self.batch == 1 else threading.Lock()
        self._towers: dict[ModelKey, Any] = {}
        torch.backends.cudnn.allow_tf32 = False

    def tower(self, model: ModelKey) -> Any:
        loader = {"owl": "OwlViTForObjectDetection", "siglip": "SiglipVisionModel", "dino": "Dinov2Model"}[model]
        with self._loading:
            if model not in self._towers:
                self._towers[model] = self._load(getattr(transformers, loader), model)
        return self._towers[model]

    def _load(self, loader: Any, model: ModelKey) -> Any:
        # By default transformers may swap layers for GPU kernels from the Hub, which no revision here pins.
        tower = load(loader, model, use_kernels=False)
        if self.device.type == "cpu" and linear.onednn_is_faster():
            linear.use_onednn(tower)
        return tower.eval().to(self.device)

    def images(self, model: ModelKey, images: Sequence[Image.Image]) -> list[Features]:
        tower = self.tower(model)
        forward = {"owl": _owl, "siglip": _siglip, "dino": _dino}[model]

        def run(batch: Sequence[Image.Image]) -> list[Features]:
            inputs = torch.stack([pixels(model, image) for image in batch])
            with self._turn, torch.inference_mode():
                arrays = {name: out.cpu().numpy() for name, out in forward(tower, inputs.to(self.device)).items()}
            return [{name: array[i].copy() for name, array in arrays.items()} for i in range(len(batch))]

        features, self._batch[model] = in_batches(run, images, self._batch[model])
        return features

    def texts(self, model: ModelKey, texts: Sequence[str]) -> list[Floats]:
        """Unit-length embeddings. Texts are padded to the length each model was trained with, and cut there."""
        tokenizer = load(transformers.AutoTokenizer, model)
        if model == "owl":
            tower, length = self.tower("owl").owlvit, 16
        else:
            tower, length = self._load(transformers.SiglipTextModel, model), 64

        def run(batch: Sequence[str]) -> list[Floats]:
            lowered = [text.lower() for text in batch]
            tokens = tokenizer(lowered, padding="max_length", max_length=length, truncation=True, return_tensors="pt")
            tokens = tokens.to(self.device)
            with torch.inference_mode():
                if model == "owl":
                    pooled = tower.text_projection(tower.text_model(**tokens).pooler_output)
                else:
                    pooled = tower(input_ids=tokens["input_ids"]).pooler_output
            return list(_unit(pooled).cpu().numpy())

        vectors, _ = in_batches(run, texts, _TEXT_BATCH)
        tower = tokenizer = None
        gc.collect()
        return vectors


def _unit(tensor: Any) -> Any:
    return torch.nn.functional.normalize(tensor, dim=-1)


def _owl(tower: Any, batch: Any) -> dict[str, Any]:
    """Everything of OWL-ViT that does not depend on the query: a logit is `(embeds · query + shift) * scale`."""
    grid = tower.image_embedder(pixel_values=batch)[0]
    patches = grid.flatten(1, 2)
    head = tower.class_head
    centre, size = tower.box_predictor(patches, grid).split(2, dim=-1)
    return {
        "embeds": _unit(head.dense0(patches)),
        "shift": head.logit_shift(patches)[..., 0],
        "scale": head.elu(head.logit_scale(patches))[..., 0] + 1,
        "boxes": torch.cat([centre - size / 2, centre + size / 2], dim=-1),
    }


def _siglip(tower: Any, batch: Any) -> dict[str, Any]:
    return {"embedding": _unit(tower(pixel_values=batch).pooler_output)}


def _dino(tower: Any, batch: Any) -> dict[str, Any]:
    tokens = _unit(tower(pixel_values=batch).last_hidden_state)
    return {"embedding": tokens[:, 0], "patches": tokens[:, 1:]}
