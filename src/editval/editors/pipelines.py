"""What a diffusers pipeline can edit, and the arguments that make it do so as its makers intend.

Both are read off its signature, so that a mistake is met before any weights are downloaded.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PIL import Image

from editval.editors.spec import EditorSpec
from editval.support.errors import InputError
from editval.support.names import did_you_mean
from editval.vocabulary.prompts import Prompts

#: editval's own settings: those that are fixed when the model is loaded, and those that are read for each edit.
ON_LOAD = ("dtype", "revision", "variant", "offload", "safety_checker", "lora")
PER_EDIT = ("size", "prompt_from", "lora_scale")
_OURS_TO_GIVE = {"self", "kwargs", "generator", "output_type", "return_dict", "mask_image", "image_latents"}
_MANY_PICTURES = {"num_frames", "frames", "layers"}
_DTYPES = ("float32", "float16", "bfloat16")
#: What pipelines call the photo. All but the first take a list.
PHOTO_ARGUMENTS = ("image", "images", "input_images")
#: Qwen-Image and FLUX guide only when they are given a negative prompt. Qwen's makers give this one.
_BLANK_NEGATIVE_PROMPT = " "
#: OmniGen refuses a prompt that does not say where each picture stands in it.
_PHOTO_TAG = "<img><|image_{}|></img>"
#: Families that combine a list of pictures in one edit. To others a list is a batch, and no signature tells them apart.
_SIZED_BY_THE_LAST = ("QwenImageEditPlus", "QwenImage21", "JoyImageEditPlus")
_COMBINING = (*_SIZED_BY_THE_LAST, "Flux2", "OmniGen", "GlmImage", "BriaFiboEdit", "BriaFibo2", "ZImageOmni")
_USUAL_SIDE, _USUAL_MULTIPLE = 1024, 32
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
        self, images: Sequence[Image.Image], prompt: str, settings: Mapping[str, Any], mask: Image.Image | None = None
    ) -> dict[str, Any]:
        """`settings` that the pipeline takes override the rest."""
        given = taken_by(self._pipe.__call__, settings)
        shape = images[0].width / images[0].height
        family = type(self._pipe).__name__
        # GLM-Image takes only a list, and has no size of its own.
        is_glm, size = family.startswith("GlmImage"), settings.get("size")
        side = (self._defaults | given).get("output_resolution") or size or _USUAL_SIDE
        photo, *more = (image.resize(_fitted(image, side)) if is_glm else self.resized(image, size) for image in images)
        name = next(name for name in PHOTO_ARGUMENTS if name in self._defaults)
        listed = more or is_glm or name != "image"
        arguments: dict[str, Any] = {name: [photo, *more] if listed else photo, "prompt": prompt}
        if is_glm or (more and family.startswith(_SIZED_BY_THE_LAST)):
            arguments["width"], arguments["height"] = _fitted(images[0], side)
        if mask is not None:
            arguments["mask_image"] = mask.resize(photo.size, Image.Resampling.NEAREST)
        if self._needs_shape:
            # Where the user sets one side, the other follows from it.
            arguments["width"] = self._side(given["height"] * shape) if given.get("height") else photo.width
            arguments["height"] = self._side(given["width"] / shape) if given.get("width") else photo.height
        if self._is_omnigen:
            tags = (_PHOTO_TAG.format(number + 1) for number in range(len(images)))
            arguments["prompt"] = " ".join([*(tag for tag in tags if tag not in prompt), prompt])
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
        width, height = (self._side(length * scale) for length in photo.size)
        return photo.resize((width, height), Image.Resampling.LANCZOS)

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


def _fitted(image: Image.Image, side: int) -> tuple[int, int]:
    """Its shape at about the area of a square of that side, in lengths that every current model takes."""
    scale = side / (image.width * image.height) ** 0.5 / _USUAL_MULTIPLE
    width, height = (max(1, round(length * scale)) * _USUAL_MULTIPLE for length in image.size)
    return width, height


def wrap_it(model: object, problem: str) -> InputError:
    return InputError(
        f"{model} {problem}. No weights were downloaded. Call it from a function of your own: in mine.py, load it as "
        "its model card says and write `def edit(image, instruction)` to return one picture, such as the last frame; "
        "then run `editval edit mine.py`"
    )


def taken_by(function: Callable[..., Any], values: Mapping[str, Any]) -> dict[str, Any]:
    takes = inspect.signature(function).parameters
    return {name: value for name, value in values.items() if name in takes}


def load_options(settings: Mapping[str, list[Any]]) -> dict[str, Any]:
    """The settings that are fixed on loading, once all of editval's own have been checked."""
    for name in ON_LOAD:
        if len(settings.get(name, [])) > 1:
            raise InputError(f"{name} is fixed on loading, so it cannot be swept; use a folder for each value")
    for name, valid in (("dtype", _DTYPES), ("prompt_from", Prompts._fields)):
        for value in settings.get(name, []):
            if value not in valid:
                raise InputError(f"{name} cannot be {value!r}; {did_you_mean(str(value), valid)}")
    if not all(type(value) is bool for name in ("offload", "safety_checker") for value in settings.get(name, [])):
        raise InputError("offload and safety_checker are true or false")
    if not all(type(size) is int and 8 <= size <= 8000 for size in settings.get("size", [])):
        raise InputError("size is a side in pixels, from 8 to 8000, as in --set size=512")
    if not all(isinstance(lora, str) and lora for lora in settings.get("lora", [])):
        raise InputError("lora is a file, a folder or a Hub id, as in --set lora=runs/7/lora.safetensors")
    if not all(type(scale) in (int, float) and "lora" in settings for scale in settings.get("lora_scale", [])):
        raise InputError("lora_scale is a number, and needs --set lora=WEIGHTS")
    return {name: settings[name][0] for name in ON_LOAD if name in settings}


def check_pipeline(pipeline: Any, kind: str, spec: EditorSpec) -> None:
    """Refuse a pipeline class that cannot edit in that way, with those settings, or from what the list gives."""
    name = pipeline.__name__
    steps = [pipeline.generate_mask, pipeline.invert, pipeline.__call__] if kind == "diffedit" else [pipeline.__call__]
    takes = {parameter for step in steps for parameter in inspect.signature(step).parameters}
    if "prompt" not in takes or not takes & set(PHOTO_ARGUMENTS):
        if not sdedit_class(name):
            raise wrap_it(spec.target, f"is a {name}, which takes no image and prompt")
        advice = "add --pipeline sdedit" + " or --pipeline diffedit" * (name == "StableDiffusionPipeline")
        raise InputError(
            f"{spec.target} is a {name}, which takes no image; to edit with a text-to-image model, {advice}"
        )
    if takes & _MANY_PICTURES or "Prior" in name:
        raise wrap_it(spec.target, f"is a {name}, which returns frames, layers or embeddings, and not one picture")
    required = (n for n, p in inspect.signature(pipeline.__call__).parameters.items() if p.default is p.empty)
    unmet = {*required, *takes & {"control_image"}} - {*_OURS_TO_GIVE, *PHOTO_ARGUMENTS, "prompt", *spec.settings}
    if unmet:
        raise wrap_it(spec.target, f"is a {name}, which also needs {', '.join(sorted(unmet))}")
    if not name.startswith(_COMBINING):
        spec.require_all_inputs((), f"a {name}", f"these families do: {', '.join(_COMBINING)}")
    if kind != "diffedit" and "mask_image" in takes:
        spec.require(["mask"], f"a {name}")
    own = [setting for setting in (*ON_LOAD, *PER_EDIT) if (kind, setting) != ("diffedit", "prompt_from")]
    known = [*sorted(takes - _OURS_TO_GIVE), *own]
    for setting in spec.settings:
        if setting not in known:
            raise InputError(f"{name} takes no setting {setting!r}; {did_you_mean(setting, known)}")
    if "lora" in spec.settings and not hasattr(pipeline, "load_lora_weights"):
        raise InputError(f"diffusers cannot load a LoRA into a {name}")
    if kind == "diffedit":
        spec.require(("source_caption", "target_caption"), "DiffEdit")
    else:
        spec.require(spec.settings.get("prompt_from", []), "--set prompt_from")


def sdedit_class(name: str) -> Any:
    """The pipeline of the same family that noises a photo and redraws it, or None."""
    from diffusers.pipelines import auto_pipeline

    known = auto_pipeline.SUPPORTED_TASKS_MAPPINGS
    families = [family for task in known for family, pipeline in task.items() if pipeline.__name__ == name]
    found = auto_pipeline.AUTO_IMAGE2IMAGE_PIPELINES_MAPPING.get(families[0]) if families else None
    return found if found and "strength" in inspect.signature(found.__call__).parameters else None
