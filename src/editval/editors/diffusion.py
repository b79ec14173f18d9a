"""An editor that is a diffusers pipeline: one that takes an instruction, SDEdit or DiffEdit."""

from pathlib import Path
from typing import Any

from PIL import Image

from editval.editors.caller import seed_everything
from editval.editors.function import as_png
from editval.editors.pipelines import PipelineCall, check_pipeline, load_options, sdedit_class, taken_by, wrap_it
from editval.editors.spec import EditorSpec
from editval.editors.tasks import EditFailedError, Editor, Loaded, Result, Task
from editval.editors.weights import Lora, check_packages, weights_digest
from editval.support.errors import EditValError, InputError
from editval.vocabulary.prompts import Prompts

PIPELINES = ("instruct", "sdedit", "diffedit")


class DiffusersEditor(Editor):
    def __init__(self, spec: EditorSpec) -> None:
        try:
            import diffusers
            import torch
        except ImportError as error:
            raise InputError("a diffusers model needs the extra: pip install 'editval[diffusers]'") from error
        from editval.vision.devices import pick_device

        self._torch = torch
        self._kind = spec.pipeline or "instruct"
        options = load_options(spec.settings)
        self._lora = Lora(options["lora"], spec.folder) if "lora" in options else None
        device = str(pick_device(spec.device))
        folder = Path(spec.folder, str(spec.target))
        model = str(folder if folder.is_dir() else spec.target)
        try:
            index, commit = _index(diffusers, model, options.get("revision"))
            check_packages(index, str(spec.target))
            if expected := self._expected_class(diffusers, index, spec):
                check_pipeline(expected, self._kind, spec)
            # UNets are published for float16, and the large transformers for bfloat16.
            dtype = options.get("dtype", "float32" if device == "cpu" else "float16" if "unet" in index else "bfloat16")
            self._pipe = self._load(diffusers, model, options, getattr(torch, dtype))
            check_pipeline(type(self._pipe), self._kind, spec)
            if self._lora:
                self._lora.load_into(self._pipe)
            if options.get("offload"):
                self._pipe.enable_model_cpu_offload(device=device)
            else:
                self._pipe.to(device)
        except EditValError:
            raise
        except Exception as error:
            raise InputError(f"cannot load {spec.target} as a diffusers pipeline: {error}") from error
        self._pipe.set_progress_bar_config(disable=True)
        self._call = PipelineCall(self._pipe)
        details = {
            "class": type(self._pipe).__name__,
            "scheduler": type(getattr(self._pipe, "scheduler", None)).__name__,
            "revision": commit,
            "dtype": dtype,
            "device": device,
            "diffusers": diffusers.__version__,
            "torch": str(torch.__version__),
            "weights": weights_digest(folder) if folder.is_dir() else None,
            "lora": self._lora and self._lora.digest,
            "adjustments": self._call.adjustments(spec.settings),
            "given": ["mask"] if self._call.inpaints and self._kind != "diffedit" else None,
        }
        self.loaded = Loaded({name: value for name, value in details.items() if value or name == "revision"})

    def edit(self, task: Task, state: Path) -> Result:
        pictures = task.pictures()
        seed_everything(task.seed)
        if self._lora:
            self._lora.scale(self._pipe, task.settings.get("lora_scale", 1))
        # Noise drawn on the CPU is the same whatever device runs the model.
        settings = task.settings | {"generator": self._torch.Generator("cpu").manual_seed(task.seed)}
        if self._kind == "diffedit":
            output = self._diffedit(self._call.resized(pictures["image"], settings.get("size")), task.prompts, settings)
        else:
            prompt = getattr(task.prompts, settings.get("prompt_from", "instruction"))
            output = self._pipe(**self._call.arguments(pictures["images"], prompt, settings, pictures.get("mask")))
        if any(getattr(output, "nsfw_content_detected", None) or ()):
            raise EditFailedError("the safety checker blanked the image; --set safety_checker=false turns it off")
        return Result(as_png(output[0][0]))  # its first field, which is not always called `images`

    def _expected_class(self, diffusers: Any, index: dict[str, Any], spec: EditorSpec) -> Any:
        """The class that will run, or None for one that diffusers does not list."""
        name = str(index.get("_class_name"))
        if self._kind == "sdedit":
            if found := sdedit_class(name):
                return found
            raise InputError(f"{spec.target} is a {name}, for which diffusers has no SDEdit; leave out --pipeline")
        if self._kind != "diffedit" and name != "StableDiffusionDiffEditPipeline":
            if not name.isidentifier():  # the model brings its own code
                return None
            if "Modular" in name:
                raise wrap_it(spec.target, f"is a {name}, and editval does not run modular pipelines")
            if not (found := getattr(diffusers, name, None)):
                raise wrap_it(spec.target, f"is a {name}, which diffusers {diffusers.__version__} does not have")
            # It is a mere placeholder if it needs a package that is missing.
            return found if issubclass(found, diffusers.DiffusionPipeline) else None
        self._kind = "diffedit"
        if "text_encoder_2" in index or "unet" not in index:
            raise InputError(f"DiffEdit needs a Stable Diffusion 1 or 2 model, and this is a {name}")
        return diffusers.StableDiffusionDiffEditPipeline

    def _load(self, diffusers: Any, model: str, options: dict[str, Any], dtype: object) -> Any:
        given = {name: options[name] for name in ("revision", "variant") if name in options} | {"torch_dtype": dtype}
        if options.get("safety_checker") is False:
            given |= {"safety_checker": None, "requires_safety_checker": False}
        loader = diffusers.AutoPipelineForImage2Image if self._kind == "sdedit" else diffusers.DiffusionPipeline
        pipe = loader.from_pretrained(model, **given)
        if self._kind != "diffedit":
            return pipe
        # Inversion is only right when the sampler retraces its steps, so both are DDIM.
        parts = pipe.components | {
            "scheduler": diffusers.DDIMScheduler.from_config(pipe.scheduler.config),
            "inverse_scheduler": diffusers.DDIMInverseScheduler.from_config(pipe.scheduler.config),
            "requires_safety_checker": False,
        }
        wanted = diffusers.StableDiffusionDiffEditPipeline
        return wanted(**taken_by(wanted.__init__, parts))

    def _diffedit(self, image: Image.Image, prompts: Prompts, settings: dict[str, Any]) -> Any:
        pipe, source, target = self._pipe, prompts.source_caption, prompts.target_caption
        mask = pipe.generate_mask(
            image=image, source_prompt=source, target_prompt=target, **taken_by(pipe.generate_mask, settings)
        )
        latents = pipe.invert(image=image, prompt=source, **taken_by(pipe.invert, settings)).latents
        given = taken_by(pipe.__call__, {"negative_prompt": source} | settings)
        return pipe(prompt=target, mask_image=mask, image_latents=latents, **given)


def _index(diffusers: Any, model: str, revision: str | None) -> tuple[dict[str, Any], str | None]:
    """The model's list of parts and its commit. That of a modular pipeline is in a file of another name."""
    problems = []
    for kind in ("DiffusionPipeline", "ModularPipeline"):
        try:
            index, commit = getattr(diffusers, kind).load_config(model, revision=revision, return_commit_hash=True)
            return index, commit
        except OSError as error:
            problems.append(error)
    raise problems[0]
