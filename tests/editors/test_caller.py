"""`editval.edit` inside a training loop."""

import asyncio
import contextvars
import random
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from tiny_benchmark import images_in, picture, record_of, write_benchmark

import editval
from editval.editors.caller import generators_restored
from editval.imaging.decode import decode

WAYS = pytest.mark.parametrize("way", [{}, {"timeout": None}, {"workers": 2}, {"workers": 2, "timeout": None}])


@pytest.fixture
def benchmark(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_benchmark(tmp_path)


def draws():
    return random.random(), random.gauss(), np.random.randn(), torch.randn(1).item()


def draws_after(work):
    for seed in (random.seed, np.random.seed, torch.manual_seed):
        seed(5)
    draws()
    work()
    return draws()


@WAYS
def test_the_generators_go_on_as_if_nothing_had_run(benchmark, way):
    def validate():
        assert editval.edit(lambda image: draws() and image, "m", **benchmark, **way).made == 6

    assert draws_after(validate) == draws_after(lambda: None)


@pytest.mark.parametrize(("error", "raised"), [(ValueError, editval.EditValError), (KeyboardInterrupt,) * 2])
def test_also_after_an_error(benchmark, error, raised):
    def editor(image):
        draws()
        raise error

    def validate():
        with pytest.raises(raised):
            editval.edit(editor, "m", **benchmark)

    assert draws_after(validate) == draws_after(lambda: None)


def test_the_generator_of_every_gpu_is_restored(monkeypatch):
    states = ["first", "second"]
    made_up = SimpleNamespace(
        is_available=lambda: True,
        is_initialized=lambda: True,
        device_count=lambda: 2,
        get_rng_state=states.__getitem__,
        set_rng_state=lambda state, device: states.__setitem__(device, state),
    )
    monkeypatch.setattr(torch, "cuda", made_up)
    with generators_restored():
        states[:] = ["seeded", "seeded"]
    assert states == ["first", "second"]


def test_a_gpu_that_has_not_started_keeps_the_callers_seed(monkeypatch):
    seeds = []
    torch.manual_seed(42)
    waiting = SimpleNamespace(is_available=lambda: True, is_initialized=lambda: False, manual_seed_all=seeds.append)
    monkeypatch.setattr(torch, "cuda", waiting)
    with generators_restored():
        seeds.append(7)
    assert seeds == [7, 42]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
def test_on_cuda(benchmark):
    def editor(image):
        assert (torch.ones(2, 2, device="cuda") @ torch.ones(2, 2, device="cuda")).dtype == torch.float16
        return torch.rand(3, 8, 8, device="cuda")

    before = torch.cuda.get_rng_state()
    with torch.autocast("cuda"):
        assert editval.edit(editor, "m", **benchmark).made == 6
    assert torch.equal(before, torch.cuda.get_rng_state())


@WAYS
def test_the_callers_modes_reach_the_editor_and_its_preparation(benchmark, way):
    step, seen = contextvars.ContextVar("step"), set()
    step.set(7)

    def editor(image):
        product = torch.ones(2, 2) @ torch.ones(2, 2)
        seen.add(
            (torch.is_grad_enabled(), torch.is_inference_mode_enabled(), product.dtype, product.is_meta, step.get())
        )
        return image

    def modes():
        seen.clear()
        assert editval.edit(editor, "m", **benchmark, **way, prepare=editor, limit=3, overwrite=True).made == 3
        (only,) = seen
        return only

    assert modes() == (True, False, torch.float32, False, 7)
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        assert modes() == (False, False, torch.bfloat16, False, 7)
    with torch.inference_mode(), torch.device("meta"):
        assert modes() == (False, True, torch.float32, True, 7)


def test_a_call_that_overruns_is_stopped(benchmark):
    stopped = threading.Event()

    def editor(image, to):
        try:
            while to == "small":
                time.sleep(0.01)
        finally:
            if to == "small":
                stopped.set()
        return image

    with torch.no_grad():
        result = editval.edit(editor, "m", **benchmark, types=["size"], timeout=1)
    assert result.failed == {"size/1/small.png": "timed out after 1 s"}
    assert stopped.wait(30)


def test_an_async_editor_works_under_a_running_loop_as_in_a_notebook(benchmark):
    async def editor(image):
        return image

    async def notebook():
        return editval.edit(editor, "m", **benchmark, limit=1)

    assert asyncio.run(notebook()).made == 1


def test_a_finished_folder_says_that_nothing_was_edited(benchmark, caplog):
    editval.edit(lambda image: image, "latest", **benchmark)
    assert not caplog.text
    assert editval.edit(lambda image: image, "latest", **benchmark).made == 0
    (warning,) = [record.message for record in caplog.records if "nothing was edited" in record.message]
    assert "already holds 6 images" in warning
    assert "overwrite=True" in warning


@pytest.mark.parametrize(
    "convert",
    [
        lambda pixels: pixels,
        lambda pixels: pixels / 255,
        lambda pixels: (pixels / 255).astype(np.float32)[None],
        lambda pixels: torch.tensor(pixels).permute(2, 0, 1),
        lambda pixels: (torch.tensor(pixels).permute(2, 0, 1)[None] / 255).requires_grad_(),
    ],
)
def test_an_array_or_a_tensor_is_saved_with_its_pixels_and_size(benchmark, tmp_path, convert):
    editval.edit(lambda image: convert(np.array(decode(picture()))), "m", **benchmark, types=["color"])
    assert decode(images_in(tmp_path / "m")["color/2/red.png"]) == decode(picture())
    entry = record_of(tmp_path / "m")["outputs"]["color/2/red.png"]
    assert (entry["width"], entry["height"]) == (48, 36)


def test_a_range_that_is_not_known_is_a_failure_that_names_it(benchmark):
    result = editval.edit(lambda image: torch.linspace(-1, 1, 192).view(3, 8, 8), "m", **benchmark, limit=1)
    assert [cause[:28] for cause in result.failed.values()] == ["returned values from -1 to 1"]
