"""The real pipeline classes, with tiny random weights."""

import inspect
import json
import string
from contextlib import closing

import pytest
from helpers import editval as run
from PIL import Image
from tiny_benchmark import flags, images_in, picture, record_of, write_benchmark

from editval.editors.diffusion import DiffusersEditor, call_arguments
from editval.editors.hosts import InProcess
from editval.editors.spec import EditorSpec
from editval.editors.tasks import EditFailedError, Task
from editval.imaging.decode import decode
from editval.model.edits import Edit
from editval.support.errors import InputError
from editval.vocabulary.prompts import prompts_for

diffusers = pytest.importorskip("diffusers")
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


def save_pipeline(folder, pipeline, channels):
    import torch
    from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer

    torch.manual_seed(0)
    tokens = ["<|startoftext|>", "<|endoftext|>", *(c + end for c in string.ascii_lowercase for end in ("", "</w>"))]
    small = {"block_out_channels": (8, 8), "layers_per_block": 1, "norm_num_groups": 4}
    pipeline(
        unet=diffusers.UNet2DConditionModel(
            sample_size=16,
            in_channels=channels,
            cross_attention_dim=8,
            attention_head_dim=2,
            down_block_types=("DownBlock2D", "CrossAttnDownBlock2D"),
            up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"),
            **small,
        ),
        vae=diffusers.AutoencoderKL(
            down_block_types=("DownEncoderBlock2D",) * 2, up_block_types=("UpDecoderBlock2D",) * 2, **small
        ),
        text_encoder=CLIPTextModel(
            CLIPTextConfig(
                vocab_size=len(tokens),
                hidden_size=8,
                intermediate_size=8,
                num_hidden_layers=1,
                num_attention_heads=2,
                bos_token_id=0,
                eos_token_id=1,
            )
        ),
        tokenizer=CLIPTokenizer(vocab={token: i for i, token in enumerate(tokens)}, merges=[], model_max_length=77),
        scheduler=diffusers.PNDMScheduler(skip_prk_steps=True, steps_offset=1),
        safety_checker=None,
        feature_extractor=None,
        requires_safety_checker=False,
    ).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    return {
        "pix2pix": save_pipeline(folder / "pix2pix", diffusers.StableDiffusionInstructPix2PixPipeline, 8),
        "sd": save_pipeline(folder / "sd", diffusers.StableDiffusionPipeline, 4),
    }


def task(to="red", seed=1, **settings):
    edit = Edit("dog", "color", "1", to)
    return Task("out.png", edit, prompts_for(edit), seed, {"num_inference_steps": 3} | settings)


@pytest.mark.parametrize(
    ("model", "pipeline", "name", "setting"),
    [
        ("pix2pix", None, "StableDiffusionInstructPix2PixPipeline", {"image_guidance_scale": 9.0}),
        ("sd", "sdedit", "StableDiffusionImg2ImgPipeline", {"prompt_from": "target_caption"}),
        ("sd", "diffedit", "StableDiffusionDiffEditPipeline", {"mask_thresholding_ratio": 0.5}),
    ],
)
def test_the_image_follows_the_photo_prompt_seed_and_settings(models, tmp_path, model, pipeline, name, setting):
    settings = {key: [value] for key, value in setting.items()}
    editor = DiffusersEditor(EditorSpec("diffusers", models[model], None, settings, pipeline=pipeline, device="cpu"))
    assert editor.loaded.details["class"] == name
    cases = [(0, task()), (1, task()), (0, task("blue")), (0, task(seed=2)), (0, task(**setting)), (0, task())]
    made = [editor.edit(picture(photo), one, tmp_path).png for photo, one in cases]
    assert made[0] == made[-1]
    assert len(set(made)) == 5
    assert decode(made[0]).size == (40, 24)


@pytest.mark.parametrize("offload", [False, True])
@pytest.mark.parametrize(("model", "pipeline"), [("pix2pix", None), ("sd", "sdedit"), ("sd", "diffedit")])
def test_a_pipeline_runs_on_cuda(models, tmp_path, model, pipeline, offload):
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs an NVIDIA GPU")
    editor = DiffusersEditor(EditorSpec("diffusers", models[model], None, {"offload": [offload]}, pipeline=pipeline))
    assert (editor.loaded.details["device"], editor.loaded.details["dtype"]) == ("cuda", "float16")
    first, other, again = (editor.edit(picture(), task(seed=seed), tmp_path).png for seed in (1, 2, 1))
    assert first == again != other


def test_the_command_sweeps_a_pipeline_and_survives_a_bad_value(models, tmp_path):
    options = ("--pipeline", "sdedit", "--set", "num_inference_steps=4", "--set", "strength=0.5,7", "--limit", 2)
    command = ("edit", models["sd"], "--out", tmp_path / "m", *options, *flags(write_benchmark(tmp_path)), "--json")
    failed = json.loads(run(*command, status=1).stdout)["failed"]
    assert [name.rpartition("__")[2] for name in images_in(tmp_path / "m")] == ["strength=0.5.png"] * 2
    assert [cause.startswith("ValueError: The value of strength") for cause in failed.values()] == [True] * 2
    record = record_of(tmp_path / "m")
    assert record["editor"].endswith("/sd --pipeline sdedit")
    assert record["details"]["diffusers"] == diffusers.__version__


def test_an_image_that_the_safety_checker_blanks_is_a_failure(models, tmp_path, monkeypatch):
    flagged = lambda self, image, device, dtype: (image * 0, [True])  # noqa: E731
    monkeypatch.setattr(diffusers.StableDiffusionInstructPix2PixPipeline, "run_safety_checker", flagged)
    with closing(InProcess(EditorSpec("diffusers", models["pix2pix"], device="cpu"))) as host:
        host.load()
        with pytest.raises(EditFailedError, match="safety checker"):
            host.call("edit", (picture(), task(), tmp_path), None)


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        ("sd", {}, "add --pipeline sdedit"),
        ("pix2pix", {"image_guidance": [1], "safety_checker": [False]}, "did you mean 'image_guidance_scale'"),
        ("pix2pix", {"dtype": ["float32", "float16"]}, "cannot be swept"),
    ],
)
def test_a_model_that_cannot_do_what_is_asked_is_refused(models, model, settings, message):
    with pytest.raises(InputError, match=message):
        DiffusersEditor(EditorSpec("diffusers", models[model], settings=settings))


@pytest.mark.parametrize("name", ["FluxKontextPipeline", "QwenImageEditPipeline", "QwenImageEditPlusPipeline"])
def test_the_call_fits_the_signature_of_pipelines_whose_weights_are_too_large(name):
    pipeline = getattr(diffusers, name)
    shared = {"generator": object(), "num_inference_steps": 28, "true_cfg_scale": 4.0}
    arguments = call_arguments(pipeline, Image.new("RGB", (64, 48)), "Make it red", shared)
    assert {"image", "prompt", *shared} <= inspect.signature(pipeline.__call__).bind(None, **arguments).arguments.keys()
    assert arguments.get("width") == (64 if name == "FluxKontextPipeline" else None)
