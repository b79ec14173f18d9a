"""Each metric against an independent implementation, through `editval.score`."""

import numpy as np
import pytest
import torch
import transformers
from PIL import Image, ImageDraw
from samples import photo

import editval
from editval.cli.tables import print_summary
from editval.vision import encoders
from editval.vision.embedders import Embedder
from editval.vision.weights import checked_folder

SOURCE = photo("coffee").resize((72, 48))
REFERENCE = photo("cat").resize((60, 40))
OUTPUT = photo("coffee").rotate(4).resize((64, 64))
CAPTIONS = ("a cup of coffee", "a sleeping cat")


@pytest.fixture
def measure(tmp_path):
    mask = Image.new("L", SOURCE.size)
    mask.paste(255, (0, 0, 36, 48))
    (tmp_path / "mine").mkdir()
    pictures = {"photo": SOURCE, "right": REFERENCE, "mask": mask, "mine/masked": OUTPUT, "mine/referenced": OUTPUT}
    for name, image in (pictures | {"mine/idle": SOURCE}).items():
        image.save(tmp_path / f"{name}.png")
    rows = [
        "masked,photo.png,x,,mask.png",
        "referenced,photo.png,x,right.png,",
        "idle,photo.png,x,,",
        "lost,photo.png,x,,",
    ]
    header = "id,image,instruction,reference,mask,source_caption,target_caption\n"
    (tmp_path / "edits.csv").write_text(header + "".join(f"{row},{','.join(CAPTIONS)}\n" for row in rows))

    def run(metrics):
        options = {"edits": tmp_path / "edits.csv", "judge": lambda *_: True, "metrics": metrics, "device": "cpu"}
        scored = editval.score(tmp_path / "mine", tmp_path / "run", **options)
        return {row.id: row.metrics for row in scored.rows}, {info.name: info for info in scored.manifest.metrics}

    return run


def tensor(image):
    return torch.from_numpy(np.array(image)).permute(2, 0, 1)[None].double() / 255


def ssim(a, b):
    """Equation 13 of Wang et al. (2004), with their 11 by 11 window."""
    line = torch.exp(-(torch.arange(-5.0, 6).double() ** 2) / (2 * 1.5**2))
    window = (torch.outer(line, line) / line.sum() ** 2).expand(3, 1, 11, 11)

    def mean(x):
        return torch.nn.functional.conv2d(x, window, groups=3)

    luminance = (2 * mean(a) * mean(b) + 0.01**2) / (mean(a) ** 2 + mean(b) ** 2 + 0.01**2)
    variances = mean(a * a) - mean(a) ** 2 + mean(b * b) - mean(b) ** 2
    return (luminance * (2 * (mean(a * b) - mean(a) * mean(b)) + 0.03**2) / (variances + 0.03**2)).mean()


def pixel_metrics(target, keep=1, suffix=""):
    a, b = tensor(target) * keep, tensor(OUTPUT.resize(target.size)) * keep
    l1, l2 = torch.nn.L1Loss()(a, b), torch.nn.MSELoss()(a, b)
    values = {"l1": l1, "l2": l2, "psnr": 10 * torch.log10(1 / l2), "ssim": ssim(a, b)}
    return {name + suffix: value.item() for name, value in values.items()}


def test_pixel_metrics_against_the_reference_the_source_and_outside_a_mask(measure):
    values, infos = measure("l1,l2,PSNR,ssim")
    right_half = torch.arange(72) >= 36
    assert values["referenced"] == pytest.approx(pixel_metrics(REFERENCE), abs=1e-5)
    assert values["masked"] == pytest.approx(
        pixel_metrics(SOURCE) | pixel_metrics(SOURCE, right_half, "_outside"), abs=1e-5
    )
    assert (values["idle"], values["lost"]) == ({"l1": 0, "l2": 0, "psnr": 100, "ssim": 1}, {})
    assert (infos["l1"].higher_is_better, infos["l1"].compared_with) == (False, "the reference, or else the source")
    assert measure("l1,l2,PSNR,ssim")[0] == values


def test_a_mask_s_transparent_part_is_the_edit(measure, tmp_path):
    mask = SOURCE.convert("RGBA")
    mask.paste((0, 0, 0, 0), (0, 0, 36, 48))
    white = measure("l1")[0]["masked"]
    mask.save(tmp_path / "mask.png")
    assert measure("l1")[0]["masked"] == white


def test_dino_equals_the_library_s_own_processing(measure):
    """The papers' facebook/dino-vits16 is loaded by the same class. This uses the judge's DINOv2, which is at hand."""
    folder = checked_folder("dino")
    processor = transformers.BitImageProcessorPil(
        size={"shortest_edge": 256}, image_mean=[0.485, 0.456, 0.406], image_std=[0.229, 0.224, 0.225]
    )
    with torch.inference_mode():
        tokens = transformers.AutoModel.from_pretrained(folder)(**processor([OUTPUT, SOURCE], return_tensors="pt"))
    values, infos = measure(f"dino={folder}")
    assert values["masked"]["dino"] == pytest.approx(
        torch.cosine_similarity(*tokens.last_hidden_state[:, 0], dim=0).item(), abs=1e-4
    )
    assert values["idle"]["dino"] == pytest.approx(1)
    assert "@" in infos["dino"].checkpoint


def test_clip_metrics_equal_the_library_s_own_forward_pass(measure, tmp_path):
    """The real class with small random weights, and CLIP's real vocabulary as OWL-ViT ships it."""
    torch.manual_seed(0)
    small = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = transformers.CLIPModel(transformers.CLIPConfig(text_config=small, vision_config=small, projection_dim=16))
    tokenizer = encoders.load(transformers.AutoTokenizer, "owl")
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "clip")
    images = transformers.CLIPImageProcessorPil()([SOURCE, OUTPUT, REFERENCE], return_tensors="pt")
    with torch.inference_mode():
        found = model.eval()(**images, **tokenizer(list(CAPTIONS), padding=True, return_tensors="pt"))
    (source, output, reference), (before, after) = found.image_embeds, found.text_embeds
    expected = {
        "clip_i": output @ reference,
        "clip_t": output @ after,
        "clip_dir": torch.cosine_similarity(output - source, after - before, dim=0),
    }
    values, infos = measure([f"{name}={tmp_path / 'clip'}" for name in expected])
    assert values["referenced"] == pytest.approx({name: value.item() for name, value in expected.items()}, abs=1e-4)
    assert values["idle"]["clip_dir"] == 0
    assert measure(f"clip={tmp_path / 'clip'}") == (values, infos)
    assert infos["clip_t"].compared_with == "the target caption"
    with pytest.raises(editval.EditValError, match="not a CLIP checkpoint"):
        measure(f"clip_i={checked_folder('dino')}")


def test_dino_s_layer_norms_have_the_epsilon_of_its_authors_code(tmp_path):
    small = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    transformers.ViTModel(transformers.ViTConfig(**small)).save_pretrained(tmp_path)
    model = Embedder("dino", str(tmp_path), None, "cpu")._model
    assert {layer.eps for layer in model.modules() if isinstance(layer, torch.nn.LayerNorm)} == {1e-6}


def test_nothing_is_outside_a_mask_over_the_whole_picture(measure, tmp_path):
    Image.new("L", SOURCE.size, 255).save(tmp_path / "mask.png")
    assert measure("psnr,l1,ssim")[0]["masked"].keys() == {"psnr", "l1", "ssim"}


def test_a_user_s_function_gets_what_it_asks_for(measure):
    def widths(source, edited, reference):
        return None if reference is None else torch.tensor([[reference.width - edited.width]])

    widths.higher_is_better = False
    values, infos = measure([widths])
    assert (values["referenced"], values["masked"]) == ({"widths": -4}, {})
    assert not infos["widths"].higher_is_better


@pytest.mark.parametrize(
    ("metrics", "said"),
    [
        ("psrn", "did you mean 'psnr'"),
        ("l1=some/model", "takes no checkpoint"),
        ("nowhere.py:f", "the metric's file nowhere.py does not exist"),
        (lambda source, edited: float("nan"), "on the edit 'idle', returned nan"),
        (lambda source: 0, r"must take \(source, edited\)"),
    ],
)
def test_a_metric_that_cannot_be_had_is_named(measure, metrics, said):
    with pytest.raises(editval.EditValError, match=said):
        measure(metrics)


def test_a_missing_reference_is_named_before_any_work(measure, tmp_path):
    (tmp_path / "right.png").unlink()
    with pytest.raises(editval.InputError, match=r"lacks 1 of .*: right\.png\. .* column 'reference'"):
        measure("l1")
    assert not (tmp_path / "run").exists()


def test_a_method_with_no_average_still_shows_its_metrics(measure, tmp_path, capsys):
    (tmp_path / "edits.csv").write_text("id,image,instruction,category\nidle,photo.png,x,a\nlost,photo.png,x,b\n")
    measure("psnr")
    print_summary(editval.Run.open(tmp_path / "run").summary)
    assert "100.0" in capsys.readouterr().out


def test_text_match_is_full_only_for_the_right_spelling(tmp_path):
    Image.new("RGB", (320, 160), "white").save(tmp_path / "photo.png")
    (tmp_path / "mine").mkdir()
    for name, word in {"right": "BAKERY", "wrong": "BAKARY", "other": "BAKERY"}.items():
        image = Image.open(tmp_path / "photo.png")
        ImageDraw.Draw(image).text((30, 50), word, "black", font_size=56)
        image.save(tmp_path / f"mine/{name}.png")
    rows = ["right,photo.png,Write 'BAKERY' on the wall", "wrong,photo.png,Write 'BAKERY' on the wall"]
    (tmp_path / "edits.csv").write_text("\n".join(["id,image,instruction", *rows, "other,photo.png,Add a cat"]))
    options = {"edits": tmp_path / "edits.csv", "judge": lambda *_: True, "metrics": "text_match"}
    run = editval.score(tmp_path / "mine", tmp_path / "run", **options)
    assert [row.metrics.get("text_match") for row in run.rows] == [1, pytest.approx(5 / 6, abs=1e-5), None]
