"""The real pipeline classes, with tiny random weights."""

import inspect
import json
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from importlib.util import find_spec
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from helpers import editval as run
from PIL import Image
from tiny_benchmark import flags, images_in, picture, record_of, write_benchmark

import editval
from editval.editors import diffusion
from editval.editors.diffusion import DiffusersEditor
from editval.editors.pipelines import PipelineCall, check_pipeline
from editval.editors.spec import EditorSpec, kind_of
from editval.editors.tasks import EditFailedError, Task
from editval.editors.worker import InProcess
from editval.imaging.decode import decode, encode
from editval.model.edits import Edit
from editval.support.errors import InputError
from editval.vocabulary.prompts import prompts_for

diffusers = pytest.importorskip("diffusers")
tiny = pytest.importorskip("tiny_pipelines")
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")


@pytest.fixture(autouse=True)
def _one_thread(monkeypatch):
    """Models this small spend their time waiting for a second thread."""
    import torch

    threads = torch.get_num_threads()
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Gives the folder of a model of tiny_pipelines.py, which is saved when it is first asked for."""
    folder = tmp_path_factory.mktemp("models")
    return cache(lambda name: tiny.saved(getattr(tiny, name), folder / name))


def editor_of(model, pipeline=None, **settings):
    lists = {name: [value] for name, value in settings.items()}
    return DiffusersEditor(EditorSpec("diffusers", str(model), None, lists, pipeline=pipeline, device="cpu"))


def index_only(folder, name, **parts):
    """A model whose weights are not there, as before a download."""
    (folder / "model_index.json").write_text(json.dumps({"_class_name": name, **parts}))
    return folder


def task(to="red", seed=1, photo=None, **settings):
    edit = Edit("dog", "color", "1", to)
    return Task("out.png", edit, prompts_for(edit), seed, {"num_inference_steps": 3} | settings, (photo or picture(),))


@pytest.mark.parametrize(
    ("model", "pipeline", "name", "setting"),
    [
        ("pix2pix", None, "StableDiffusionInstructPix2PixPipeline", {"image_guidance_scale": 9.0}),
        ("stable_diffusion", "sdedit", "StableDiffusionImg2ImgPipeline", {"prompt_from": "target_caption"}),
        ("stable_diffusion", "diffedit", "StableDiffusionDiffEditPipeline", {"mask_thresholding_ratio": 0.5}),
    ],
)
def test_the_image_follows_the_photo_prompt_seed_and_settings(models, tmp_path, model, pipeline, name, setting):
    settings = {key: [value] for key, value in setting.items()}
    editor = DiffusersEditor(EditorSpec("diffusers", models(model), None, settings, pipeline=pipeline, device="cpu"))
    assert editor.loaded.details["class"] == name
    cases = [task(), task(photo=picture(1)), task("blue"), task(seed=2), task(**setting), task()]
    made = [editor.edit(one, tmp_path).image for one in cases]
    assert made[0] == made[-1]
    assert len(set(made)) == 5
    assert decode(made[0]).size == (40, 24)


@pytest.mark.parametrize("offload", [False, True])
@pytest.mark.parametrize(
    ("model", "pipeline"), [("pix2pix", None), ("stable_diffusion", "sdedit"), ("stable_diffusion", "diffedit")]
)
def test_a_pipeline_runs_on_cuda(models, tmp_path, model, pipeline, offload):
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs an NVIDIA GPU")
    editor = DiffusersEditor(EditorSpec("diffusers", models(model), None, {"offload": [offload]}, pipeline=pipeline))
    assert (editor.loaded.details["device"], editor.loaded.details["dtype"]) == ("cuda", "float16")
    first, other, again = (editor.edit(task(seed=seed), tmp_path).image for seed in (1, 2, 1))
    assert first == again != other


def test_the_command_sweeps_a_pipeline_and_survives_a_bad_value(models, tmp_path):
    options = ("--pipeline", "sdedit", "--set", "num_inference_steps=4", "--set", "strength=0.5,7", "--limit", 2)
    command = (
        "edit",
        models("stable_diffusion"),
        "--out",
        tmp_path / "m",
        *options,
        *flags(write_benchmark(tmp_path)),
        "--json",
    )
    failed = json.loads(run(*command, status=1).stdout)["failed"]
    assert [name.rpartition("__")[2] for name in images_in(tmp_path / "m")] == ["strength=0.5.png"] * 2
    assert [cause.startswith("ValueError: The value of strength") for cause in failed.values()] == [True] * 2
    record = record_of(tmp_path / "m")
    assert record["editor"].endswith("/stable_diffusion --pipeline sdedit")
    assert record["details"]["diffusers"] == diffusers.__version__


def test_an_image_that_the_safety_checker_blanks_is_a_failure(models, tmp_path, monkeypatch):
    flagged = lambda self, image, device, dtype: (image * 0, [True])  # noqa: E731
    monkeypatch.setattr(diffusers.StableDiffusionInstructPix2PixPipeline, "run_safety_checker", flagged)
    with closing(InProcess(EditorSpec("diffusers", models("pix2pix"), device="cpu"))) as host:
        host.load()
        with pytest.raises(EditFailedError, match="safety checker"):
            host.call("edit", (task(), tmp_path), None)


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        ("stable_diffusion", {}, "add --pipeline sdedit"),
        ("pix2pix", {"image_guidance": [1], "safety_checker": [False]}, "did you mean 'image_guidance_scale'"),
        ("pix2pix", {"dtype": ["float32", "float16"]}, "cannot be swept"),
    ],
)
def test_a_model_that_cannot_do_what_is_asked_is_refused(models, model, settings, message):
    with pytest.raises(InputError, match=message):
        DiffusersEditor(EditorSpec("diffusers", models(model), settings=settings))


@pytest.mark.parametrize(
    ("model", "pipeline", "settings", "size"),
    [
        ("sdxl_pix2pix", None, {}, (40, 24)),
        ("sdxl_pix2pix", None, {"width": 64}, (64, 48)),
        ("sd3", "sdedit", {}, (40, 24)),
        ("flux", "sdedit", {"size": 56, "max_sequence_length": 16}, (64, 48)),
        ("qwen", "sdedit", {"size": 56}, (64, 48)),
        ("kontext", None, {"max_area": 64 * 48, "_auto_resize": False, "max_sequence_length": 16}, (64, 48)),
    ],
)
def test_the_photo_keeps_its_shape(models, tmp_path, model, pipeline, settings, size):
    made = editor_of(models(model), pipeline, **settings).edit(task(**settings), tmp_path)
    assert decode(made.image).size == size


@pytest.mark.parametrize("name", ["FluxImg2ImgPipeline", "QwenImageImg2ImgPipeline"])
def test_sdedit_works_at_the_models_own_area(name):
    pipe = getattr(tiny, name[:4].lower())(getattr(diffusers, name))
    arguments = PipelineCall(pipe).arguments([decode(picture())], "x", {})
    assert (arguments["width"], arguments["height"]) == arguments["image"].size == (296, 224)  # about 256 by 256


@pytest.mark.parametrize("name", ["QwenImageEditPipeline", "QwenImageEditPlusPipeline"])
def test_qwen_edits_with_guidance_and_at_its_own_size(name, monkeypatch):
    pipeline = getattr(diffusers, name)
    module = inspect.getmodule(pipeline)
    fit = module.calculate_dimensions
    monkeypatch.setattr(module, "calculate_dimensions", lambda area, ratio: fit(112**2, ratio))  # from a megapixel
    pipe, passes = tiny.qwen_edit(pipeline), []
    pipe.set_progress_bar_config(disable=True)
    pipe.transformer.register_forward_hook(lambda *_: passes.append(1))

    def passes_with(**settings):
        passes.clear()
        arguments = PipelineCall(pipe).arguments([decode(picture())], "Add snow", {"num_inference_steps": 1} | settings)
        assert pipe(**arguments).images[0].size == (128, 96)
        return len(passes)

    assert (passes_with(), passes_with(true_cfg_scale=1)) == (2, 1)
    if "Plus" in name:  # left alone, it takes the last picture's shape
        photos = [decode(picture()), decode(picture(1)).resize((30, 60))]
        arguments = PipelineCall(pipe).arguments(photos, "Add it", {"num_inference_steps": 1, "size": 112})
        assert (len(arguments["image"]), pipe(**arguments).images[0].size) == (2, (128, 96))
    assert (
        PipelineCall(pipe).arguments([decode(picture())], "x", {"negative_prompt": "blur"})["negative_prompt"] == "blur"
    )


def test_omnigen_gets_the_photo_as_input_images(tmp_path, monkeypatch):
    import torch
    from diffusers.pipelines.omnigen import pipeline_omnigen, processor_omnigen

    # These stand in for the little that it takes from torchvision.
    processor = processor_omnigen.OmniGenMultiModalProcessor
    monkeypatch.setattr(pipeline_omnigen, "OmniGenMultiModalProcessor", processor, raising=False)
    monkeypatch.setattr(processor_omnigen, "transforms", Mock(), raising=False)
    monkeypatch.setattr(processor, "process_image", lambda _, i: torch.tensor(np.array(i)).permute(2, 0, 1) / 128 - 1)
    monkeypatch.setattr(diffusion, "check_packages", lambda *_: None)
    photo = encode(decode(picture()).resize((64, 48)))
    editor = editor_of(tiny.saved(tiny.omnigen, tmp_path / "model"))
    made = editor.edit(task(photo=photo), tmp_path)
    assert decode(made.image).size == (64, 48)
    assert editor.edit(replace(task(), inputs=(photo, photo)), tmp_path).image != made.image


@pytest.mark.parametrize(
    ("name", "argument"),
    [("JoyImageEditPlusPipeline", "images"), ("Flux2Pipeline", "image"), ("LongCatImageEditPipeline", "image")],
)
def test_pipelines_that_size_the_photo_themselves_get_only_it_and_the_prompt(name, argument):
    pipeline, photo = getattr(diffusers, name), decode(picture())
    check_pipeline(pipeline, "instruct", EditorSpec("diffusers", name))
    arguments = PipelineCall(SimpleNamespace(__call__=partial(pipeline.__call__, None))).arguments([photo], "x", {})
    assert arguments == {argument: photo if argument == "image" else [photo], "prompt": "x"}


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("QwenImageEditPipeline", {"processor": ["transformers", "Qwen2VLProcessor"]}),
        ("Flux2Pipeline", {"tokenizer": ["transformers", "PixtralProcessor"]}),
        ("JoyImageEditPlusPipeline", {"processor": ["transformers", "Qwen3VLProcessor"]}),
        ("OmniGenPipeline", {}),
    ],
)
@pytest.mark.skipif(bool(find_spec("torchvision")), reason="torchvision is installed")
def test_a_lack_of_torchvision_is_said_before_any_weights_are_read(tmp_path, name, parts):
    with pytest.raises(InputError, match=r"needs torchvision .* pip install torchvision torch==\d"):
        editor_of(index_only(tmp_path, name, **parts))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("FluxKontextPipeline", {"guidance": 2}, "did you mean 'guidance_scale'"),
        ("FluxKontextPipeline", {"pipeline": "sdedit"}, "has no SDEdit"),
        ("FluxPipeline", {}, "add --pipeline sdedit$"),
        ("FluxPipeline", {"pipeline": "diffedit"}, "needs a Stable Diffusion 1 or 2"),
        ("PixArtAlphaPipeline", {}, "a function of your own"),
        ("ChronoEditPipeline", {}, "returns frames.* No weights were downloaded.* `def edit"),
        ("QwenImageLayeredPipeline", {}, "not one picture"),
        ("FluxControlImg2ImgPipeline", {}, "also needs control_image"),
        ("Flux3ModularPipeline", {}, "does not run modular pipelines.* `def edit"),
        ("Flux9Pipeline", {}, "which diffusers [0-9.]+ does not have"),
        ("FluxKontextPipeline", {"lora": "runs/absent.safetensors"}, "does not exist"),
        ("FluxKontextPipeline", {"lora_scale": 0.5}, "needs --set lora="),
    ],
)
def test_so_is_any_other_mistake(tmp_path, name, options, message):
    with pytest.raises(InputError, match=message):
        editor_of(index_only(tmp_path, name, feature_extractor=["transformers", "CLIPImageProcessor"]), **options)


def test_a_model_with_only_a_modular_index_is_refused_with_advice(tmp_path):
    (tmp_path / "modular_model_index.json").write_text('{"_class_name": "Flux3ModularPipeline"}')
    assert kind_of(str(tmp_path)) == "diffusers"
    with pytest.raises(InputError, match="does not run modular pipelines"):
        editor_of(tmp_path)


def test_glm_image_gets_a_list_and_a_size_that_its_own_checks_accept():
    pipe = object.__new__(diffusers.GlmImagePipeline)
    vars(pipe).update(vae_scale_factor=8, transformer=SimpleNamespace(config=SimpleNamespace(patch_size=2)))
    arguments = PipelineCall(pipe).arguments([decode(picture())], "x", {})
    pipe.check_inputs("x", arguments["height"], arguments["width"], None, image=arguments["image"])
    ((photo,),) = pipe._validate_and_normalize_images(arguments["image"], 1)
    assert photo.size == (arguments["width"], arguments["height"]) == (1184, 896)


def test_a_pipeline_that_would_take_several_pictures_for_a_batch_is_refused():
    spec = EditorSpec("diffusers", "model", most_inputs=(2, "both"))
    check_pipeline(diffusers.Flux2KleinPipeline, "instruct", spec)
    with pytest.raises(InputError, match="does not take the 2 input pictures of the edit 'both'; these families do"):
        check_pipeline(diffusers.FluxKontextPipeline, "instruct", spec)


def test_a_lora_is_applied_at_its_scale(models, tmp_path):
    peft = pytest.importorskip("peft")
    pipe = tiny.pix2pix()
    pipe.unet.add_adapter(peft.LoraConfig(r=2, lora_alpha=2, target_modules=["to_v"], init_lora_weights=False))
    layers = peft.get_peft_model_state_dict(pipe.unet)
    pipe.save_lora_weights(tmp_path / "lora", layers)
    plain = editor_of(models("pix2pix")).edit(task(), tmp_path).image
    for lora in (tmp_path / "lora", tmp_path / "lora/pytorch_lora_weights.safetensors"):
        tuned = editor_of(models("pix2pix"), lora=str(lora))
        off, half, whole = (tuned.edit(task(lora_scale=scale), tmp_path).image for scale in (0, 0.5, 1))
        assert plain == off != half != whole == tuned.edit(task(), tmp_path).image
    diffusers.FluxPipeline.save_lora_weights(tmp_path / "other", layers)
    with pytest.raises(InputError, match="has no weights for any part"):
        editor_of(models("pix2pix"), lora=str(tmp_path / "other"))


@pytest.fixture
def table(tmp_path, monkeypatch):
    """Two free-text edits. The pipeline runs in this process, which has imported diffusers already."""
    monkeypatch.setattr(EditorSpec, "in_process", True)
    (tmp_path / "a.png").write_bytes(picture())
    (tmp_path / "edits.csv").write_text("id,image,instruction\nsnow,a.png,let it snow\nhat,a.png,add a hat\n")
    return {"out": tmp_path / "m", "edits": tmp_path / "edits.csv", "settings": {"num_inference_steps": 2}}


def test_a_table_without_captions_suits_an_instruction_model_only(models, table):
    with pytest.raises(InputError, match="DiffEdit needs each edit's source_caption"):
        editval.edit(models("stable_diffusion"), **table, pipeline="diffedit")
    with pytest.raises(InputError, match="prompt_from needs each edit's target_caption"):
        editval.edit(models("pix2pix"), **table | {"settings": {"prompt_from": "target_caption"}})
    assert editval.edit(models("pix2pix"), **table).made == 2


def test_an_inpainting_model_gets_each_rows_mask(models, table, tmp_path):
    with pytest.raises(InputError, match="InpaintPipeline needs each edit's mask"):
        editval.edit(models("inpainting"), **table)
    table["edits"].write_text("image,instruction,mask\na.png,add a hat,mask.png\n")
    made = []
    for colour in ("white", "black"):
        Image.new("L", (12, 9), colour).save(tmp_path / "mask.png")
        editval.edit(models("inpainting"), **table, overwrite=True)
        made.append(decode(images_in(table["out"])["a.png"]))
    assert made[0] != made[1]
    assert (made[0].size, record_of(table["out"])["details"]["given"]) == ((40, 24), ["mask"])


def test_images_of_other_weights_or_of_a_squashing_call_are_not_added_to(table, tmp_path):
    model = tiny.saved(tiny.sdxl_pix2pix, tmp_path / "latest")
    editval.edit(model, **table, limit=1)
    record = record_of(table["out"])
    tiny.saved(tiny.sdxl_pix2pix, model, seed=1)
    with pytest.raises(InputError, match="the model's weights was"):
        editval.edit(model, **table)
    del record["details"]["weights"], record["details"]["adjustments"]  # as the first release wrote it
    (table["out"] / "editval-method.json").write_text(json.dumps(record))
    with pytest.raises(InputError, match="now given the photo's shape"):
        editval.edit(model, **table)
