"""What can be known of a diffusers model from its `model_index.json`, and so before its weights are downloaded."""

import inspect
from collections.abc import Mapping
from importlib import metadata
from importlib.util import find_spec
from typing import Any

from editval.editors.pipeline_calls import PHOTO_ARGUMENTS
from editval.editors.spec import EditorSpec
from editval.support.errors import InputError
from editval.support.names import did_you_mean
from editval.vocabulary.prompts import Prompts

#: editval's own settings: those that are fixed when the model is loaded, and those that are read for each edit.
ON_LOAD = ("dtype", "revision", "variant", "offload", "safety_checker", "lora")
PER_EDIT = ("size", "prompt_from", "lora_scale")
_OURS_TO_GIVE = {"self", "kwargs", "generator", "output_type", "return_dict", "mask_image", "image_latents"}
_DTYPES = ("float32", "float16", "bfloat16")


def load_options(settings: Mapping[str, list[Any]]) -> dict[str, Any]:
    """The settings that are fixed on loading, once all of editval's own have been checked."""
    for name in ON_LOAD:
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
        advice = "call it from a function of your own"
        if sdedit_class(name):
            advice = "to edit with a text-to-image model, add --pipeline sdedit"
        advice += " or --pipeline diffedit" * (name == "StableDiffusionPipeline")
        raise InputError(f"{spec.target} is a {name}, which takes no image and prompt; {advice}")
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

    families = [
        family
        for mapping in auto_pipeline.SUPPORTED_TASKS_MAPPINGS
        for family, pipeline in mapping.items()
        if pipeline.__name__ == name
    ]
    found = auto_pipeline.AUTO_IMAGE2IMAGE_PIPELINES_MAPPING.get(families[0]) if families else None
    return found if found and "strength" in inspect.signature(found.__call__).parameters else None


def check_packages(index: Mapping[str, Any], spec: EditorSpec) -> None:
    """Refuse a model that would fail for want of a package only after tens of gigabytes had been fetched."""
    if "lora" in spec.settings and not find_spec("peft"):
        raise InputError("a LoRA needs the peft package: pip install peft")
    if not find_spec("torchvision") and (part := _part_that_needs_torchvision(index)):
        version, _, build = metadata.version("torch").partition("+")
        source = f" --index-url https://download.pytorch.org/whl/{build}" if build else ""
        raise InputError(
            f"{spec.target} needs torchvision for its {part}, and editval does not install that. No weights were "
            "downloaded. This installs the build that fits your torch: "
            f"pip install torchvision torch=={version}{source}"
        )


def _part_that_needs_torchvision(index: Mapping[str, Any]) -> str | None:
    """transformers has Pillow versions of its image processors, but not of its video processors and a few others."""
    import transformers

    if index.get("_class_name") == "OmniGenPipeline":
        return "OmniGenMultiModalProcessor"
    for entry in index.values():
        if (
            isinstance(entry, list | tuple)
            and len(entry) == 2
            and entry[0] == "transformers"
            and "Processor" in entry[1]
        ):
            part = getattr(transformers, entry[1], None)
            if getattr(part, "is_dummy", False):  # it stands in for a class whose packages are missing
                needed = "torchvision" in getattr(part, "_backends", ())
            else:
                needed = "video_processor" in getattr(part, "get_attributes", tuple)()
            if needed:
                return str(entry[1])
    return None
