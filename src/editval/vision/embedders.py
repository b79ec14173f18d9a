"""CLIP and DINO as editing papers use them: any checkpoint, behind the centre crop that its authors' code makes."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

from editval.model.arrays import Floats
from editval.support.errors import ModelError
from editval.vision.devices import pick_device
from editval.vision.models import NORMALISATION, Family
from editval.vision.process import full_precision, quiet_loading

_DINO_SHORT_SIDE, _DINO_CROP = 256, 224
#: As in DINO's own code. Its checkpoints on the Hub fall back on the 1e-12 of transformers' ViT.
_DINO_EPSILON = 1e-6


class Embedder:
    """Gives unit-length embeddings. `checkpoint` is a name on the Hub, with its `revision`, or a folder."""

    def __init__(self, family: Family, checkpoint: str, revision: str | None, device: str) -> None:
        self._family, self._device = family, pick_device(device)
        source = {} if Path(checkpoint).is_dir() else {"revision": revision}
        loader = transformers.CLIPModel if family == "clip" else transformers.AutoModel
        mended = {"layer_norm_eps": _DINO_EPSILON} if family == "dino" else {}
        try:
            with quiet_loading():
                model, loading = loader.from_pretrained(
                    checkpoint, **source, **mended, dtype=torch.float32, use_kernels=False, output_loading_info=True
                )
                # transformers fills in absent weights at random. The pooler is not used.
                if absent := [name for name in loading["missing_keys"] if not name.startswith("pooler.")]:
                    raise ValueError(f"it is not a {family.upper()} checkpoint, since it lacks {min(absent)}")
                if family == "clip":
                    self._tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint, **source)
        except Exception as error:  # the hub client and the weight readers raise many unrelated types
            raise ModelError(f"cannot load {checkpoint}: {error}") from error
        self._model = model.eval().to(self._device)

    def image(self, image: Image.Image) -> Floats:
        if self._family == "clip":
            side = self._model.config.vision_config.image_size
            pixels = self._pixels(_centre(image, side, side))
            return self._run(lambda model: model.visual_projection(model.vision_model(pixels).pooler_output))
        pixels = self._pixels(_centre(image, _DINO_SHORT_SIDE, _DINO_CROP))
        return self._run(lambda model: model(pixel_values=pixels).last_hidden_state[:, 0])

    def text(self, text: str) -> Floats:
        length = self._model.config.text_config.max_position_embeddings
        tokens = self._tokenizer([text], truncation=True, max_length=length, return_tensors="pt").to(self._device)
        return self._run(lambda model: model.text_projection(model.text_model(tokens["input_ids"]).pooler_output))

    def _pixels(self, image: Image.Image) -> Any:
        mean, deviation = NORMALISATION[self._family]
        values = ((np.asarray(image) / 255 - mean) / deviation).astype(np.float32)
        return torch.from_numpy(values).permute(2, 0, 1)[None].to(self._device)

    def _run(self, forward: Any) -> Floats:
        with full_precision(), torch.inference_mode(), torch.autocast(self._device.type, enabled=False):
            return np.asarray(torch.nn.functional.normalize(forward(self._model), dim=-1)[0].cpu().numpy())


def _centre(image: Image.Image, short_side: int, crop: int) -> Image.Image:
    """With torchvision's rounding, since the papers' scripts use its `Resize` and `CenterCrop`."""
    width, height = (int(short_side * extent / min(image.size)) for extent in image.size)
    left, top = (round((extent - crop) / 2) for extent in (width, height))
    return image.resize((width, height), Image.Resampling.BICUBIC).crop((left, top, left + crop, top + crop))
