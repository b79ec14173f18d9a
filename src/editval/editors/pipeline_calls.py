"""The arguments that make a diffusers pipeline edit a photo as its makers intend. They are read off its signature."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from PIL import Image

#: What pipelines call the photo. All but the first take a list.
PHOTO_ARGUMENTS = ("image", "images", "input_images")
#: Qwen-Image and FLUX guide only when they are given a negative prompt. Qwen's makers give this one.
_BLANK_NEGATIVE_PROMPT = " "
#: OmniGen refuses a prompt that does not say where the photo stands in it.
_PHOTO_TAG = "<img><|image_1|></img>"
_UNET_MULTIPLE = 8


class PipelineCall:
    def __init__(self, pipe: Any) -> None:
        self._pipe = pipe
        self._defaults = {name: p.default for name, p in inspect.signature(pipe.__call__).parameters.items()}
        self._unet = getattr(pipe, "unet", None)
        self._latent_scale = getattr(pipe, "vae_scale_factor", 1)
        sized = {"width", "height"} <= self._defaults.keys()
        #: UNets and image-to-image pipelines that take a width and a height draw a square unless they are told.
        self._squashes = sized and (self._unet is not None or "strength" in self._defaults)
        #: So does FLUX Kontext, but it takes only the shape from them, and chooses the area.
        self._needs_shape = self._squashes or (sized and "max_area" in self._defaults)
        self.inpaints = "mask_image" in self._defaults
        self._is_omnigen = "use_input_image_size_as_output" in self._defaults

    def arguments(
        self, photo: Image.Image, prompt: str, settings: Mapping[str, Any], mask: Image.Image | None = None
    ) -> dict[str, Any]:
        """`settings` that the pipeline takes override the rest."""
        given = taken_by(self._pipe.__call__, settings)
        shape, photo = photo.width / photo.height, self.resized(photo, settings.get("size"))
        name = next(name for name in PHOTO_ARGUMENTS if name in self._defaults)
        arguments: dict[str, Any] = {name: photo if name == "image" else [photo], "prompt": prompt}
        if mask is not None:
            arguments["mask_image"] = mask.resize(photo.size, Image.Resampling.NEAREST)
        if self._needs_shape:
            # Where the user sets one side, the other follows from it.
            arguments["width"] = self._side(given["height"] * shape) if given.get("height") else photo.width
            arguments["height"] = self._side(given["width"] / shape) if given.get("width") else photo.height
        if self._is_omnigen:
            arguments["prompt"] = prompt if _PHOTO_TAG in prompt else f"{_PHOTO_TAG} {prompt}"
            arguments["use_input_image_size_as_output"] = not given.keys() & {"width", "height"}
        if ((self._defaults | given).get("true_cfg_scale") or 1) > 1:
            arguments["negative_prompt"] = _BLANK_NEGATIVE_PROMPT
        return arguments | given

    def adjustments(self, settings: Mapping[str, list[Any]]) -> list[str]:
        """Where these calls differ from the pipeline's defaults. Images made without one are another method's."""
        scales = settings.get("true_cfg_scale") or [self._defaults.get("true_cfg_scale")]
        guided = any(isinstance(scale, int | float) and scale > 1 for scale in scales)
        return [
            *["blank negative prompt"] * (guided and "negative_prompt" not in settings),
            *["photo's shape"] * (self._squashes and not {"width", "height"} <= settings.keys()),
        ]

    def resized(self, photo: Image.Image, size: int | None) -> Image.Image:
        """To about the area of a square of that side or of the model's own, with the photo's shape."""
        size = size or self._native_size()
        if size is None:
            return photo
        scale = size / (photo.width * photo.height) ** 0.5
        return photo.resize(
            (self._side(photo.width * scale), self._side(photo.height * scale)), Image.Resampling.LANCZOS
        )

    def _side(self, length: float) -> int:
        """A transformer takes latents in patches of 2 by 2."""
        multiple = max(_UNET_MULTIPLE, 2 * self._latent_scale if self._squashes and self._unet is None else 0)
        return int(max(1, round(length / multiple)) * multiple)

    def _native_size(self) -> int | None:
        """The side that the model was trained on. None for a pipeline that resizes the photo by itself."""
        if self._squashes and isinstance(height := self._defaults["height"], int):
            return height
        side = getattr(getattr(self._unet, "config", None), "sample_size", None)
        if side is None and self._squashes:
            side = getattr(self._pipe, "default_sample_size", None)
        return int(side * self._latent_scale) if isinstance(side, int) else None


def taken_by(function: Callable[..., Any], values: Mapping[str, Any]) -> dict[str, Any]:
    takes = inspect.signature(function).parameters
    return {name: value for name, value in values.items() if name in takes}
