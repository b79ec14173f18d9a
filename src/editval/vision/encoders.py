"""OWL-ViT, SigLIP 2 and DINOv2 as batch functions.

Resizing is part of the metric, so it is done here with Pillow and not left to whichever image processor
transformers picks for the installed packages.
"""

import gc
import platform
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
import transformers
from PIL import Image

from editval.model.arrays import Features, Floats
from editval.support.errors import ModelError
from editval.vision.devices import pick_device
from editval.vision.lettering import read_text
from editval.vision.models import CHECKPOINTS, NORMALISATION, ModelKey
from editval.vision.process import quiet_loading
from editval.vision.weights import checked_folder

T = TypeVar("T")
R = TypeVar("R")

# side, filter, channel means, channel deviations
_INPUTS = {
    "owl": (768, Image.Resampling.BICUBIC, *NORMALISATION["clip"]),
    "siglip": (224, Image.Resampling.BILINEAR, (0.5, 0.5, 0.5), (0.5, 0.5, 0.5)),
    "dino": (224, Image.Resampling.BICUBIC, *NORMALISATION["dino"]),
}
_CPU_BATCH = 1
_ACCELERATOR_BATCH = 32
_TEXT_BATCH = 32
_HAS_MKL = torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()


def pixels(model: ModelKey, image: Image.Image) -> Any:
    """The model's input tensor for an RGB image, squashed to its square."""
    side, resample, mean, deviation = _INPUTS[model]
    tensor = torch.from_numpy(np.array(image.resize((side, side), resample))).permute(2, 0, 1).contiguous().float()
    return tensor.div_(255).sub_(torch.tensor(mean)[:, None, None]).div_(torch.tensor(deviation)[:, None, None])


def load(loader: Any, model: ModelKey, **options: Any) -> Any:
    """Load a pinned checkpoint."""
    name, revision = CHECKPOINTS[model]
    try:
        folder = checked_folder(model)
        with quiet_loading():
            return loader.from_pretrained(str(folder), **options)
    except ModelError:
        raise
    except Exception as error:  # the hub client and the weight readers raise many unrelated types
        raise ModelError(
            f"cannot load {name} at revision {revision}: {error}\n"
            f"Without a network, run `hf download {name} --revision {revision}` on another machine "
            "and copy its Hugging Face cache (HF_HOME) here."
        ) from error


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


class _OneDnnLinear(torch.nn.Linear):  # type: ignore[misc]
    def forward(self, inputs: Any) -> Any:
        return torch.nn.functional.linear(inputs.to_mkldnn(), self.weight, self.bias).to_dense()


@cache
def onednn_is_faster() -> bool:
    """torch gives linear layers to MKL, which leaves AVX-512 unused on AMD processors. oneDNN is as precise."""
    if not (torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"):
        return False
    cpuinfo = Path("/proc/cpuinfo")
    return "AuthenticAMD" in (cpuinfo.read_text(errors="replace") if cpuinfo.exists() else platform.processor())


def use_onednn(model: Any) -> None:
    """In place, with no copy of the weights. The model must stay on the CPU."""
    for layer in model.modules():
        if type(layer) is torch.nn.Linear:
            layer.__class__ = _OneDnnLinear


class _PackedLinear(torch.nn.Module):  # type: ignore[misc]
    """MKL rearranges a layer's weights for every product, a sixth of the work for a small image. This does it once."""

    def __init__(self, layer: Any, tokens: int) -> None:
        super().__init__()
        self.packed, self.bias = torch.ops.mkl._mkl_reorder_linear_weight(layer.weight.data, tokens), layer.bias
        self.shape_only, self.tokens = torch.empty(1).expand(layer.weight.shape), tokens

    def forward(self, batch: Any) -> Any:
        pictures = batch.unflatten(1, (1, self.tokens))  # raises for another length, which the packing does not fit
        product = torch.ops.mkl._mkl_linear
        return torch.cat([product(one, self.packed, self.shape_only, self.bias, self.tokens) for one in pictures])


def pack_weights(model: Any, layers: Any, tokens: int) -> None:
    """In place, for the linear `layers` of a model on the CPU that always see so many `tokens`."""
    for parent in list(layers.modules()):
        for name, child in parent.named_children():
            if type(child) is torch.nn.Linear:
                setattr(parent, name, _PackedLinear(child, tokens))
    for weights in model.parameters():  # the checkpoint's file stays in memory while any of them points into it
        weights.data = weights.data.clone()


class Encoders:
    """Loads each tower on first use and keeps it. Threads may share it. Run it under `process.full_precision`."""

    def __init__(self, device: str = "auto") -> None:
        self.device = pick_device(device)
        # Batches gain almost nothing on a CPU, and a batch of one gives the same bits whatever else is in the run.
        self.batch = _CPU_BATCH if self.device.type == "cpu" else _ACCELERATOR_BATCH
        self._batch = dict.fromkeys(CHECKPOINTS, self.batch)
        self._loading = threading.RLock()
        # On an accelerator one thread loads or computes at a time, while the others decode and align.
        self._turn: AbstractContextManager[object] = nullcontext() if self.batch == 1 else threading.Lock()
        self._towers: dict[ModelKey, Any] = {}
        self._readers: dict[ModelKey, tuple[Any, Any]] = {}

    def tower(self, model: ModelKey) -> Any:
        loader = {"owl": "OwlViTForObjectDetection", "siglip": "SiglipVisionModel", "dino": "Dinov2Model"}[model]
        with self._loading:
            if model not in self._towers:
                self._towers[model] = self._load(getattr(transformers, loader), model)
        return self._towers[model]

    def _load(self, loader: Any, model: ModelKey) -> Any:
        # By default transformers may swap layers for GPU kernels from the Hub, which no revision here pins.
        tower = load(loader, model, use_kernels=False, dtype=torch.float32)
        if self.device.type == "cpu" and onednn_is_faster():
            use_onednn(tower)
        elif self.device.type == "cpu" and loader is transformers.SiglipVisionModel and _HAS_MKL:
            pack_weights(tower, tower.encoder, tower.embeddings.num_patches)
        with self._turn:
            return tower.eval().to(self.device)

    def images(self, model: ModelKey, images: Sequence[Image.Image]) -> list[Features]:
        if model == "ocr":
            return [read_text(image) for image in images]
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
        """Unit-length embeddings. Texts are cut at the length that each model was trained with."""
        tokenizer, tower = self._reader(model)
        # OWL-ViT reads left to right and pools at the text's end, so padding changes nothing. SigLIP reads all of it.
        padding, length = ("longest", 16) if model == "owl" else ("max_length", 64)

        def run(batch: Sequence[str]) -> list[Floats]:
            lowered = [text.lower() for text in batch]
            with self._loading:  # a fast tokenizer is not for two threads
                tokens = tokenizer(lowered, padding=padding, max_length=length, truncation=True, return_tensors="pt")
            with self._turn, torch.inference_mode():
                tokens = tokens.to(self.device)
                if model == "owl":
                    pooled = tower.text_projection(tower.text_model(**tokens).pooler_output)
                else:
                    pooled = tower(input_ids=tokens["input_ids"]).pooler_output
                return list(_unit(pooled).cpu().numpy())

        return in_batches(run, texts, _TEXT_BATCH)[0]

    def free_text_towers(self) -> None:
        """SigLIP's is the largest part of all the models, and its tokenizer is large too."""
        with self._loading:
            if read := set(self._readers):
                self._readers.clear()
                if "owl" in read:  # loaded again, the text half of its file is never read into memory
                    del self._towers["owl"]
                gc.collect()
            if "siglip" in read:  # packing holds its weights twice for a moment, so it goes before the other towers
                self.tower("siglip")

    def _reader(self, model: ModelKey) -> tuple[Any, Any]:
        with self._loading:
            if model not in self._readers:
                tower = self.tower("owl").owlvit if model == "owl" else self._load(transformers.SiglipTextModel, model)
                self._readers[model] = load(transformers.AutoTokenizer, model), tower
            return self._readers[model]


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
