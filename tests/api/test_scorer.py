"""The in-memory scorer, with the real models."""

import json
import multiprocessing
import os
import pickle
import random
import runpy
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from chat_server import ok
from loopback import serving
from PIL import Image
from samples import ADD_CUP, edited, photo, write_set

import editval
from editval.store.cache import Cache
from editval.vision import encoders

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def scorer():
    return editval.Scorer(device="cpu")


def as_tensor(image):
    return torch.from_numpy(np.array(image)).permute(2, 0, 1) / 255


def test_it_gives_the_verdict_of_score_and_stores_no_image(scorer, tmp_path):
    folders, benchmark = write_set(tmp_path, {"m": {ADD_CUP: edited(ADD_CUP)}})
    (row,) = editval.score(folders, tmp_path / "run", **benchmark).rows
    with Cache() as cache:
        before = cache.sizes()
        (verdict,) = scorer.batch([tmp_path / "images/garage.png"], as_tensor(edited(ADD_CUP))[None], row.edit)
        assert cache.sizes() == before
    assert (verdict.applied, verdict.clean, verdict.reason) == (True, True, row.reason)
    assert (verdict.p_applied, verdict.rest_kept) == pytest.approx((row.p_applied, row.rest_kept), abs=1e-3)
    assert verdict.reward > 0.5


def test_doing_nothing_and_junk_get_no_reward(scorer):
    source = photo("garage")
    noise = np.random.default_rng(0).random((64, 64, 3))
    verdicts = scorer.batch(source, [source, np.zeros((64, 64, 3)), noise], "Add a cup")
    assert [(verdict.applied, verdict.reward) for verdict in verdicts] == [(False, 0)] * 3


def test_an_unsupported_instruction_has_no_reward_and_is_said(scorer, caplog):
    verdict = scorer(photo("garage"), photo("garage"), "把摩托车变成蓝色")
    assert (verdict.status, verdict.applied, verdict.reward) == ("unsupported", None, None)
    assert verdict.reason in caplog.text


def test_the_caller_s_settings_neither_reach_the_models_nor_change(scorer, monkeypatch):
    def settings():
        return torch.get_float32_matmul_precision(), torch.backends.cudnn.allow_tf32

    def state():
        generators = (torch.get_rng_state().tolist(), random.getstate(), np.random.get_state()[1].tolist())
        return settings(), torch.get_num_threads(), transformers.logging.get_verbosity(), generators

    def watched(tower, batch):
        during.append((*settings(), torch.is_autocast_enabled("cpu")))
        return real(tower, batch)

    during, real = [], encoders._dino
    monkeypatch.setattr(encoders, "_dino", watched)
    photos = [Image.effect_noise((64, 64), 40) for _ in range(2)]
    torch.set_float32_matmul_precision("medium")
    try:
        before = state()
        with torch.autocast("cpu"):
            editval.Scorer(device="cpu").batch(photos, photos, "Add a cup")
        assert state() == before
    finally:
        torch.set_float32_matmul_precision("highest")
    assert before[0] == ("medium", True)
    assert set(during) == {("highest", False, False)}


def test_a_function_s_probability_is_the_reward():
    scorer = editval.Scorer(judge=lambda source, edited, instruction: np.asarray(edited).mean() / 255)
    verdicts = scorer.batch(torch.zeros(2, 3, 8, 8), np.ones((2, 8, 8, 3)) * [[[[0.2]]], [[[0.8]]]], ["a", "b"])
    assert [(verdict.applied, verdict.reward, verdict.clean) for verdict in verdicts] == [
        (False, 0.2, None),
        (True, 0.8, None),
    ]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (([np.zeros((8, 8, 3))] * 2, np.zeros((3, 8, 8, 3)), "x"), "2 sources for 3 outputs"),
        ((np.zeros((8, 8, 3)), [np.zeros((8, 8, 3)), -np.ones((8, 8, 3))], "x"), "output 1: values from -1"),
        (("nowhere.png", np.zeros((8, 8, 3)), "x"), "source 0, nowhere.png: No such file"),
        ((np.zeros((8, 8, 3)), np.zeros((8, 8, 3)), " "), "an instruction must be some text"),
    ],
)
def test_bad_input_is_refused_by_name(arguments, said):
    with pytest.raises(editval.InputError, match=said):
        editval.Scorer(judge=lambda *_: True).batch(*arguments)


def test_the_example_improves_and_picks_the_real_edit(scorer, monkeypatch, capsys):
    monkeypatch.setattr(editval, "Scorer", type("Loaded", (), {"__new__": lambda _: scorer}), raising=False)
    runpy.run_path(str(EXAMPLES / "training_loop.py"), run_name="__main__")
    untrained, trained, best = capsys.readouterr().out.splitlines()
    assert untrained == "step 0: mean reward 0.00"
    assert float(trained.split()[-1]) > 0.5
    assert best == "best of 3: number 1"


def brightness(source, edited, instruction):
    return np.asarray(edited).mean() / 255


def test_a_stated_range_lets_a_decoder_s_overshoot_in():
    decoded = torch.tensor([-1.3, 0.0, 1.2]).reshape(3, 1, 1, 1).expand(3, 3, 8, 8)
    verdicts = editval.Scorer(judge=brightness, value_range=(-1, 1)).batch(decoded, decoded, "x")
    assert [verdict.reward for verdict in verdicts] == pytest.approx([0, 0.5, 1], abs=0.01)
    with pytest.raises(editval.InputError, match="value_range"):
        editval.Scorer(judge=brightness).batch(decoded, decoded, "x")


def test_a_pickled_scorer_carries_no_weights_and_works_in_another_folder_and_process(scorer, tmp_path, monkeypatch):
    assert len(pickle.dumps(scorer)) < 2000
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text("def judge(source, edited, instruction):\n    return 0.75\n")
    stored = pickle.dumps(editval.Scorer(judge="mine.py:judge"))
    code = (
        "import pickle, sys, numpy; a = numpy.zeros((8, 8, 3)); print(pickle.load(sys.stdin.buffer)(a, a, 'x').reward)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], input=stored, cwd="/").strip() == b"0.75"


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_that_is_forked_during_another_thread_s_call_can_judge(scorer, monkeypatch):
    inside, forked, parent, real = threading.Event(), threading.Event(), os.getpid(), encoders._dino

    def held(tower, batch):
        if os.getpid() == parent:
            inside.set()
            forked.wait()
        return real(tower, batch)

    def judged():
        return scorer(photo("garage"), edited(ADD_CUP).resize((320, 240)), "Add a cup").reward

    monkeypatch.setattr(encoders, "_dino", held)
    context = multiprocessing.get_context("fork")
    answer = context.Queue()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(judged)
        assert inside.wait(120)
        child = context.Process(target=lambda: answer.put(judged()), daemon=True)
        child.start()
        forked.set()
    assert answer.get(timeout=120) == pytest.approx(running.result(), abs=1e-3)


def test_hosted_calls_from_several_threads_run_at_once():
    both = threading.Barrier(2, timeout=30)

    def answer(request):
        both.wait()
        return ok("Yes")

    with serving(answer) as server, ThreadPoolExecutor(2) as threads:
        scorer = editval.Scorer(judge_url=server.url, judge_model="at-once", preservation=False)
        verdicts = threads.map(lambda text: scorer(photo("garage"), photo("garage"), text), ["one", "two"])
        assert [verdict.applied for verdict in verdicts] == [True, True]


def test_the_imgedit_protocol_grades_text_that_is_given_a_category(tmp_path):
    (rubric := tmp_path / "rubric.json").write_text(
        json.dumps({"add": "Added? <edit_prompt>", "remove": "Gone? <edit_prompt>"})
    )
    with serving(lambda request: ok("A: 5\nB: 5\nC: 5" if b"Gone?" in request.body else "A: 1\nB: 1\nC: 1")) as server:
        scorer = editval.Scorer("imgedit", judge_url=server.url, judge_model="by-category", rubric=rubric)
        verdicts = scorer.batch(photo("garage"), [photo("garage")] * 2, "Do it", category=["add", "remove"])
    assert [verdict.reward for verdict in verdicts] == [0, 1]
