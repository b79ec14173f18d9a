"""An editor that is a diffusers pipeline: one that takes an instruction, SDEdit or DiffEdit."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from PIL import Image

from editval.editors.function import as_png, seed_everything
from editval.editors.spec import EditorSpec
from editval.editors.tasks import EditFailedError, Loaded, Made, Task
from editval.imaging.decode import decode
from editval.support.errors import EditValError, InputError
from editval.support.names import did_you_mean, resolve
from editval.vocabulary.prompts import Prompts

PIPELINES = ("instruct", "sdedit", "diffedit")
#: Settings that are fixed when the model is loaded, and those that this module reads for each edit.
_ON_LOAD = ("dtype", "revision", "variant", "offload", "safety_checker")
_PER_EDIT = ("size", "prompt_from")
_OURS_TO_GIVE = {"self", "kwargs", "generator", "output_type", "return_dict", "mask_image", "image_latents"}
_DTYPES = ("float32", "float16", "bfloat16")


class DiffusersEditor:
    def __init__(self, spec: EditorSpec) -> None:
        try:
            import diffusers
            import torch
        except ImportError as error:
            raise InputError("a diffusers model needs the extra: pip install 'editval[diffusers]'") from error
        self._torch = torch
        self._kind = spec.pipeline and resolve(spec.pipeline, PIPELINES, "pipeline")
        options = _load_options(spec.settings)
        device = _device(torch, spec.device)
        model = (
            str(Path(spec.folder, str(spec.target))) if Path(spec.folder, str(spec.target)).is_dir() else spec.target
        )
        try:
            config, commit = diffusers.DiffusionPipeline.load_config(
                model, revision=options.get("revision"), return_commit_hash=True
            )
            dtype = options.get("dtype") or _usual_dtype(device, "unet" in config)
            self._pipe = self._load(diffusers, model, options, getattr(torch, dtype))
            if options.get("offload"):
                self._pipe.enable_model_cpu_offload(device=device)
            else:
                self._pipe.to(device)
        except EditValError:
            raise
        except Exception as error:
            raise InputError(f"cannot load {spec.target} as a diffusers pipeline: {error}") from error
        self._pipe.set_progress_bar_config(disable=True)
        self._check(spec)
        self.loaded = Loaded(
            {
                "class": type(self._pipe).__name__,
                "scheduler": type(getattr(self._pipe, "scheduler", None)).__name__,
                "revision": commit,
                "dtype": dtype,
                "device": device,
                "diffusers": diffusers.__version__,
                "torch": str(torch.__version__),
            }
        )

    def prepare(self, photo: bytes, task: Task, state: Path) -> None:
        raise TypeError("a diffusers pipeline has no preparation step")

    def edit(self, photo: bytes, task: Task, state: Path) -> Made:
        seed_everything(task.seed)
        image = resized(decode(photo), task.settings.get("size") or self._native_size())
        # Noise drawn on the CPU is the same whatever device runs the model.
        shared = {"generator": self._torch.Generator("cpu").manual_seed(task.seed)}
        shared |= {name: value for name, value in task.settings.items() if name not in (*_ON_LOAD, *_PER_EDIT)}
        if self._kind == "diffedit":
            output = self._diffedit(image, task.prompts, shared)
        else:
            prompt = task.values[task.settings.get("prompt_from", "instruction")]
            output = self._pipe(**call_arguments(type(self._pipe), image, prompt, shared))
        if any(getattr(output, "nsfw_content_detected", None) or ()):
            raise EditFailedError("the safety checker blanked the image; --set safety_checker=false turns it off")
        return Made(as_png(output.images[0]))

    def _load(self, diffusers: Any, model: object, options: dict[str, Any], dtype: object) -> Any:
        given = {name: options[name] for name in ("revision", "variant") if name in options} | {"torch_dtype": dtype}
        if options.get("safety_checker") is False:
            given |= {"safety_checker": None, "requires_safety_checker": False}
        loader = diffusers.AutoPipelineForImage2Image if self._kind == "sdedit" else diffusers.DiffusionPipeline
        pipe = loader.from_pretrained(model, **given)
        if self._kind != "diffedit" and not hasattr(pipe, "generate_mask"):
            return pipe
        self._kind = "diffedit"
        # Inversion is only right when the sampler retraces its steps, so both are DDIM.
        parts = pipe.components | {
            "scheduler": diffusers.DDIMScheduler.from_config(pipe.scheduler.config),
            "inverse_scheduler": diffusers.DDIMInverseScheduler.from_config(pipe.scheduler.config),
            "requires_safety_checker": False,
        }
        wanted = diffusers.StableDiffusionDiffEditPipeline
        if "text_encoder_2" in parts or "unet" not in parts:
            raise InputError(f"DiffEdit needs a Stable Diffusion 1 or 2 model, and this is a {type(pipe).__name__}")
        return wanted(**_taken_by(wanted.__init__, parts))

    def _diffedit(self, image: Image.Image, prompts: Prompts, shared: dict[str, Any]) -> Any:
        pipe, source, target = self._pipe, prompts.source_caption, prompts.target_caption
        mask = pipe.generate_mask(
            image=image, source_prompt=source, target_prompt=target, **_taken_by(pipe.generate_mask, shared)
        )
        latents = pipe.invert(image=image, prompt=source, **_taken_by(pipe.invert, shared)).latents
        given = _taken_by(pipe.__call__, {"negative_prompt": source} | shared)
        return pipe(prompt=target, mask_image=mask, image_latents=latents, **given)

    def _check(self, spec: EditorSpec) -> None:
        pipe, name = self._pipe, type(self._pipe).__name__
        steps = [pipe.generate_mask, pipe.invert, pipe.__call__] if self._kind == "diffedit" else [pipe.__call__]
        takes = {parameter for step in steps for parameter in inspect.signature(step).parameters}
        if not {"image", "prompt"} <= takes:
            raise InputError(
                f"{spec.target} is a {name}, which takes no image and prompt; "
                "to edit with a text-to-image model, add --pipeline sdedit or --pipeline diffedit"
            )
        known = [*sorted(takes - _OURS_TO_GIVE), *_ON_LOAD, "size", *["prompt_from"] * (self._kind != "diffedit")]
        for setting in spec.settings:
            if setting not in known:
                raise InputError(f"{name} takes no setting {setting!r}; {did_you_mean(setting, known)}")

    def _native_size(self) -> int | None:
        """What a UNet was trained on. Such pipelines take a photo at any size, while the newer ones resize it."""
        side = getattr(getattr(getattr(self._pipe, "unet", None), "config", None), "sample_size", None)
        return side * getattr(self._pipe, "vae_scale_factor", 1) if isinstance(side, int) else None


def call_arguments(pipeline: type, image: Image.Image, prompt: str, shared: Mapping[str, Any]) -> dict[str, Any]:
    """FLUX Kontext, which fits its output to `max_area`, draws a square unless it is told the photo's shape."""
    takes = inspect.signature(pipeline.__call__).parameters
    shape = {"width": image.width, "height": image.height} if {"max_area", "width", "height"} <= takes.keys() else {}
    return {"image": image, "prompt": prompt, **shape, **_taken_by(pipeline.__call__, shared)}


def resized(image: Image.Image, size: int | None) -> Image.Image:
    """To about the area of a square of that side, with its own shape and sides that divide by 8."""
    if size is None:
        return image
    scale = size / (image.width * image.height) ** 0.5
    width, height = (max(8, round(side * scale / 8) * 8) for side in image.size)
    return image.resize((width, height), Image.Resampling.LANCZOS)


def _taken_by(function: Callable[..., Any], values: Mapping[str, Any]) -> dict[str, Any]:
    takes = inspect.signature(function).parameters
    return {name: value for name, value in values.items() if name in takes}


def _load_options(settings: Mapping[str, list[Any]]) -> dict[str, Any]:
    for name in _ON_LOAD:
        if len(settings.get(name, [])) > 1:
            raise InputError(
                f"{name} is fixed when the model loads, so it cannot be swept; use a folder for each value"
            )
    for name, valid in (("dtype", _DTYPES), ("prompt_from", Prompts._fields)):
        for value in settings.get(name, []):
            if value not in valid:
                raise InputError(f"{name} cannot be {value!r}; {did_you_mean(str(value), valid)}")
    if not all(type(value) is bool for name in ("offload", "safety_checker") for value in settings.get(name, [])):
        raise InputError("offload and safety_checker are true or false")
    if not all(type(size) is int and 8 <= size <= 8000 for size in settings.get("size", [])):
        raise InputError("size is a side in pixels, from 8 to 8000, as in --set size=512")
    return {name: settings[name][0] for name in _ON_LOAD if name in settings}


def _device(torch: Any, name: str) -> str:
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        torch.zeros(1, device=name)
    except Exception as error:
        raise InputError(f"cannot use the device {name!r}: {str(error).splitlines()[0]}") from error
    return name


def _usual_dtype(device: str, has_unet: bool) -> str:
    """UNets are published for float16, and the large transformers for bfloat16."""
    return "float32" if device == "cpu" else "float16" if has_unet else "bfloat16"
