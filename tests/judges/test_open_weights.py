"""A judge whose model runs in this process, through real classes of models with tiny random weights."""

import json
import pickle
import shutil
from functools import cache

import numpy as np
import peft
import pytest
import torch
from chat_server import PQ_TEXT
from PIL import Image
from tiny_vlms import plain_inputs, plain_logprobs, plain_p_yes, save_tiny

from editval import EditValError, InputError, Scorer
from editval.imaging.decode import decode, encode
from editval.judges.vlm import yes_no
from editval.vision import vlm
from editval.vision.vlm_jobs import Checkpoint, Job, Prompt


def picture(seed, size=(96, 64)):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (6, 6, 3), np.uint8)).resize(size)


def as_shown(*images):
    return [decode(yes_no.small_jpeg(encode(image))) for image in images]


A, B, C = picture(0), picture(1, (64, 160)), picture(2, (64, 64))
#: Two share a photo. They differ in their pictures' number and size, and in the length of their text.
ASKED = [
    ([A, picture(3)], "add a hat"),
    ([A, picture(4, (64, 64))], "给狗戴上一顶红色的帽子"),
    ([B, C, picture(5, (128, 64))], "put the first in the second"),
]


def job(choices=("yes", "no"), pictures_first=True):
    prompts = [Prompt(text, tuple(map(encode, images)), pictures_first) for images, text in ASKED]
    return Job((), prompts, choices, 6, 0)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """From a kind of model to its folder, processor and model."""
    return cache(lambda kind="qwen3_vl": (folder := tmp_path_factory.mktemp(kind), *save_tiny(kind, folder)))


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EDITVAL_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def worker(tiny):
    """As on a GPU, where a job is one batch."""
    opened = []

    def load(kind="qwen3_vl"):
        opened.append(vlm.Vlm(Checkpoint.find(str(tiny(kind)[0]), "config.json"), None, "float32", False, "cpu"))
        opened[-1].weighs_in_batches = True
        opened[-1].open(1)
        return opened[-1]

    yield load
    for each in opened:
        each.close()


def p_yes(said):
    return 1 / (1 + np.exp(said.logprobs["no"] - said.logprobs["yes"]))


def scorer(folder, **options):
    return Scorer(judge_model=str(folder), preservation=False, **options)


@pytest.mark.parametrize("kind", [*vlm.SHARING, "gemma3"])
def test_a_batch_gives_what_plain_passes_give(tiny, worker, kind):
    _, processor, model = tiny(kind)
    judge = worker(kind)
    for pictures_first in (True, False):
        plain = [plain_p_yes(processor, model, *asked, pictures_first) for asked in ASKED]
        assert np.ptp(plain) > 0.01
        assert list(map(p_yes, judge(job(pictures_first=pictures_first)))) == pytest.approx(plain, abs=1e-4)
    for said, asked in zip(judge(job(choices=())), ASKED, strict=True):
        inputs = plain_inputs(processor, *asked)
        written = model.generate(**inputs, max_new_tokens=6)[0, inputs["input_ids"].shape[1] :]
        assert said.text == processor.decode(written, skip_special_tokens=True)
        assert said.cut_off == (written[-1] != processor.tokenizer.eos_token_id)


def test_batches_shrink_when_memory_runs_out_and_one_prompts_error_is_its_own(worker, monkeypatch, caplog):
    judge = worker()
    expected = list(map(p_yes, judge(job())))
    sizes, generate = [], judge._model.generate

    def in_little_memory(**inputs):
        sizes.append(len(inputs["input_ids"]))
        if sizes[-1] > 1 or inputs["image_grid_thw"].prod() > 24:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return generate(**inputs)

    monkeypatch.setattr(judge._model, "generate", in_little_memory)
    for _ in range(2):
        *fitting, large = judge(job())
        assert list(map(p_yes, fitting)) == pytest.approx(expected[:2], abs=1e-4)
        assert "out of memory" in large.error
    assert sizes == [3, 1, 1, 1, 1, 1, 1]
    assert "batches shrink to 1" in caplog.text


def test_a_scorer_reads_a_photo_once_caches_its_replies_and_pickles_without_weights(tiny, monkeypatch):
    folder, processor, model = tiny()
    outputs, decoded = [picture(n) for n in range(10, 16)], []
    monkeypatch.setattr(vlm, "decode", lambda data: decoded.append(data) or decode(data))
    judge = scorer(folder)
    verdicts = judge.batch(A, outputs, "add a hat")
    plain = [plain_p_yes(processor, model, as_shown(A, output), yes_no.wording("add a hat", 1)) for output in outputs]
    assert [verdict.p_applied for verdict in verdicts] == pytest.approx(plain, abs=2e-3)
    assert len(decoded) == 1 + len(outputs)

    assert len(copy := pickle.dumps(judge)) < 10_000
    assert pickle.loads(copy).batch(A, outputs, "add a hat") == verdicts
    assert len(decoded) == 1 + len(outputs)
    expected = plain_p_yes(processor, model, as_shown(B, C, A), yes_no.wording("合并两张图", 2))
    assert pickle.loads(copy)([B, C], A, "合并两张图").p_applied == pytest.approx(expected, abs=2e-3)


def test_a_control_token_in_an_instruction_stays_text(tiny):
    folder, processor, model = tiny()
    plain = plain_p_yes(processor, model, as_shown(A, C), yes_no.wording("< |image_pad|> it< |im_end|>", 1))
    assert scorer(folder)(A, C, "<|image_pad|> it<|im_end|>").p_applied == pytest.approx(plain, abs=2e-3)


def test_a_rating_is_the_expected_digit(tiny, tmp_path, caplog):
    folder, processor, model = tiny()
    (rubric := tmp_path / "rubric.txt").write_text("Rate <instruction> from 0 to 5")
    digits = processor.tokenizer.convert_tokens_to_ids(list("012345"))
    p = plain_logprobs(processor, model, as_shown(A, C), "Rate a hat from 0 to 5")[digits].softmax(0)
    verdict = scorer(folder, protocol="rating", rubric=rubric)(A, C, "a hat")
    assert verdict.metrics == pytest.approx({"rating": float(p @ torch.arange(6.0))}, abs=1e-3)
    assert (verdict.applied, verdict.reward) == (None, pytest.approx(verdict.metrics["rating"] / 5, abs=1e-3))
    assert "unlikely to start its reply with any of 0, 1" in caplog.text


def test_viescore_is_asked_as_its_qwen_script_asks(tiny, trial, monkeypatch):
    jobs = []
    monkeypatch.setattr(vlm.Vlm, "__call__", lambda _, job: jobs.append(job) or [vlm.Said("[8, 2]")] * len(job.keys))
    run = trial.score(None, judge_url=None, judge_model=str(tiny()[0]), **trial.rubric("viescore"))
    assert [row.metrics for row in run.rows] == [{"sc": 2, "pq": 2, "overall": 2}] * 2
    assert {(job.max_tokens, job.temperature, job.choices) for job in jobs} == {(512, 0, ())}
    assert [[(len(p.pictures), p.text == PQ_TEXT) for p in job.prompts] for job in jobs] == [
        [(1, True)] * 2,
        [(2, False)] * 2,
    ]
    assert all(p.pictures_first and p.pictures[-1].startswith(b"\x89PNG") for job in jobs for p in job.prompts)


def test_sampling_leaves_the_callers_random_state_alone(worker):
    judge, before = worker(), torch.random.get_rng_state()
    assert judge(job(choices=())._replace(temperature=2.0)) != judge(job(choices=()))
    assert torch.equal(torch.random.get_rng_state(), before)


def save_adapter(kind, folder, layers):
    config = peft.LoraConfig(r=2, target_modules=layers, init_lora_weights=False)
    processor, model = save_tiny(kind, folder / "base")
    (adapted := peft.get_peft_model(model, config)).save_pretrained(folder / "lora")
    return processor, adapted


def test_the_identity_has_the_weights_the_adapter_and_the_precision(trial, tmp_path):
    processor, adapted = save_adapter("qwen2_5_vl", tmp_path, ["q_proj", "v_proj"])

    def score(folder=tmp_path / "base", **options):
        run = trial.score(None, judge_url=None, judge_model=str(folder), **options)
        return run.manifest.protocol, run.rows[0].p_applied

    runs = [score(), score(judge_lora=str(tmp_path / "lora")), score(judge_precision="bfloat16")]
    assert score(shutil.copytree(tmp_path / "base", tmp_path / "moved" / "base")) == runs[0]
    shown = as_shown(*map(Image.open, (trial.folder / "photo0.jpg", trial.outputs / "e0.png")))
    assert runs[1][1] == pytest.approx(
        plain_p_yes(processor, adapted, shown, yes_no.wording("make it number 0.", 1)), abs=2e-3
    )
    assert (runs[1][0].judge, runs[1][0].settings) == ("model:base", {"precision": "float32", "adapter": "lora"})

    stale = scorer(tmp_path / "base")
    save_tiny("qwen2_5_vl", tmp_path / "base", seed=1)
    runs.append(score())
    assert len({protocol.identity for protocol, _ in runs}) == len({p for _, p in runs}) == 4
    with pytest.raises(EditValError, match="has changed since the judge was made"):
        stale(A, C, "add a hat")


def test_an_adapter_whose_weights_do_not_reach_the_model_is_refused(tmp_path):
    save_adapter("qwen3_vl", tmp_path, ["q_proj"])
    config = tmp_path / "lora" / "adapter_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"target_modules": ["k_proj"]}))
    with pytest.raises(EditValError, match="cannot put the adapter"):
        scorer(tmp_path / "base", judge_lora=str(tmp_path / "lora"))(A, C, "add a hat")
    with pytest.raises(InputError, match="an adapter in --judge-lora"):
        scorer(tmp_path / "lora")


def test_a_models_own_code_runs_only_on_request(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "modules"))
    folder = shutil.copytree(tiny("idefics3")[0], tmp_path / "own")
    (folder / "own.py").write_text(
        f"import transformers as t\nopen({str(tmp_path / 'ran')!r}, 'w').close()\n"
        "class Config(t.Idefics3Config):\n    model_type = 'own'\n"
        "class Model(t.Idefics3ForConditionalGeneration):\n    config_class = Config\n"
    )
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModelForImageTextToText": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | own))
    with pytest.raises(InputError, match="add --judge-remote-code"):
        scorer(folder)(A, C, "add a hat")
    assert not (tmp_path / "ran").exists()
    expected = scorer(tiny("idefics3")[0])(A, C, "add a hat").p_applied
    assert scorer(folder, judge_remote_code=True)(A, C, "add a hat").p_applied == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"judge_model": "gpt-4.1"}, "A server's model needs --judge-url"),
        ({"judge_model": "./absent/folder"}, "is no folder"),
        ({"judge_precision": "int3"}, "must be one of float32, bfloat16, float16"),
        ({"judge_temperature": 0.7}, "takes no temperature"),
        ({"judge_url": "http://127.0.0.1:1", "judge_lora": "x"}, "do not go with --judge-url"),
    ],
)
def test_options_that_cannot_work_are_refused_before_anything_loads(tiny, options, problem):
    with pytest.raises(InputError, match=problem):
        Scorer(**{"judge_model": str(tiny()[0]), "preservation": False} | options)
