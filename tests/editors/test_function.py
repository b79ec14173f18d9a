import json
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest
from helpers import as_in_a_terminal
from helpers import editval as run
from PIL import Image
from tiny_benchmark import flags, images_in, record_of, write_benchmark

import editval
from editval.support.errors import InputError

TROUBLED = """
import os, pathlib, signal, time

def edit(image, prompt, edit):
    print("chatter")
    if pathlib.Path("trouble").exists():
        if edit.to == "small":
            os.kill(os.getpid(), signal.SIGKILL)
        if edit.to == "large":
            pathlib.Path("pid.part").write_text(str(os.getpid()))
            os.rename("pid.part", "pid")
            time.sleep(600)
        if edit.to == "red":
            return "a lovely picture"
        if edit.to == "center":
            raise MemoryError("out of VRAM")
    return image.rotate(180)
"""


@pytest.fixture
def benchmark(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(TROUBLED)
    return write_benchmark(tmp_path)


def test_a_crash_a_hang_and_a_non_image_cost_one_edit_each_and_are_retried(benchmark, tmp_path):
    (tmp_path / "trouble").touch()
    command = ("edit", "mine.py:edit", "--out", "m", *flags(benchmark), "--json")
    first = json.loads(run(*command, "--timeout", 2, status=1).stdout)
    assert first["made"] == 2
    assert first["failed"] == {
        "size/1/small.png": f"the editor crashed: its process was killed by signal 9 ({signal.strsignal(9)})",
        "size/1/large.png": "timed out after 2 s",
        "color/2/red.png": "returned a value of type str, not a Pillow image, an array or a tensor",
        "position_replacement/3/center.png": "MemoryError: out of VRAM",
    }
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))
    assert 'mine.py", line' in (tmp_path / "m/editval-failures.log").read_text()
    (tmp_path / "trouble").unlink()
    second = json.loads(run(*command).stdout)
    assert (second["made"], second["skipped"], second["failed"]) == (4, 2, {})
    assert all(
        entry["seconds"] >= 0 and "error" not in entry for entry in record_of(tmp_path / "m")["outputs"].values()
    )


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process_and_resumes(benchmark, tmp_path, stop):
    (tmp_path / "trouble").touch()
    command = [sys.executable, "-m", "editval", "edit", "mine:edit", "--out", "m", *flags(benchmark)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, preexec_fn=as_in_a_terminal) as driver:
        while not (tmp_path / "pid").exists():
            assert driver.poll() is None
            time.sleep(0.02)
        child = psutil.Process(int((tmp_path / "pid").read_text()))
        with pytest.raises(InputError, match="another editval is writing"):
            editval.edit("mine:edit", "m", **benchmark)
        driver.send_signal(stop)
    with suppress(psutil.NoSuchProcess):
        for _ in range(1000):
            if child.status() == psutil.STATUS_ZOMBIE:
                break
            time.sleep(0.02)
        assert child.status() == psutil.STATUS_ZOMBIE
    (tmp_path / "trouble").unlink()
    result = editval.edit("mine:edit", "m", **benchmark)
    assert (result.made, result.skipped) == (4, 2)


def test_parameters_are_filled_by_name(benchmark):
    seen = []

    def editor(photo, text, /, source_caption, target_caption, edit, seed, steps, unused=7, **rest):
        seen.append((photo.size, text, source_caption, target_caption, edit.to, type(seed), steps, unused, rest))
        return np.asarray(photo)

    assert editval.edit(editor, "m", **benchmark, types=["color"], settings={"steps": 3, "eta": 0.5}).made == 1
    words = ("Change the color of the dog to red", "a photo of a dog", "a photo of a red dog")
    assert seen == [((48, 36), *words, "red", int, 3, 7, {"eta": 0.5})]


def test_a_wrapped_function_gets_the_image_and_the_prompt(benchmark):
    seen = []
    editval.edit(lambda *args, **kwargs: seen.append(args[1:]) or args[0], "m", **benchmark, types=["color"])
    assert seen == [("Change the color of the dog to red",)]


def test_images_is_a_list_unless_the_function_can_only_take_the_photo(benchmark):
    listed, bare = [], []
    assert editval.edit(lambda images, prompt: listed.append(type(images)) or images[0], "a", **benchmark).made == 6
    assert (
        editval.edit(lambda images, prompt: bare.append(type(images)) or images.rotate(9), "b", **benchmark).made == 6
    )
    assert (listed, bare) == ([list] * 6, [list] + [Image.Image] * 6)
    failed = editval.edit(lambda images, prompt: images[0].rotat(9), "c", **benchmark, limit=1).failed
    assert "no attribute 'rotat'" in str(failed)


def test_each_call_gets_its_own_copy_of_the_photo(benchmark, tmp_path):
    def editor(image, prompt):
        image.paste(image.rotate(90))
        return image.convert("CMYK")

    editval.edit(editor, "m", **benchmark, types=["size"])
    assert len(set(images_in(tmp_path / "m").values())) == 1


def test_a_live_function_may_hang_or_exit(benchmark):
    release = threading.Event()

    def editor(image, to):
        if to == "small":
            release.wait()
        return sys.exit(3) if to == "large" else Image.new("RGB", (0, 0)) if to == "red" else image

    result = editval.edit(editor, "m", **benchmark, timeout=1)
    release.set()
    assert result.made == 3
    assert sorted(result.failed.values()) == ["SystemExit: 3", "returned an image of 0×0 pixels", "timed out after 1 s"]


def test_a_preparation_is_shared_as_far_as_what_it_asks_for_allows(benchmark):
    calls, used = [], []

    def editor(image, prepared):
        used.append(prepared)
        return image

    def invert(image, image_id):
        calls.append(image_id)
        return 1 / (int(image_id) - 2)

    result = editval.edit(editor, "a", **benchmark, prepare=invert, seeds=[0, 1])
    assert (calls, used) == (["1", "2", "3"], [-1] * 6 + [1] * 4)
    assert list(result.failed.values()) == ["preparation failed: ZeroDivisionError: division by zero"] * 2
    calls.clear()
    editval.edit(editor, "b", **benchmark, prepare=lambda image, to: calls.append(to), seeds=[0, 1], types=["size"])
    assert calls == ["small", "large"]


def test_a_preparation_is_made_again_after_a_crash(benchmark, tmp_path):
    (tmp_path / "two.py").write_text(
        "import os\nprepare = lambda image: image\n"
        "edit = lambda to, prepared: os._exit(1) if to == 'small' else prepared"
    )
    result = editval.edit("two.py", "m", **benchmark, prepare="two.py:prepare", types=["size"])
    assert (result.made, list(result.failed)) == (1, ["size/1/small.png"])


@pytest.mark.parametrize(
    ("editor", "options", "message"),
    [
        ("mine.py:edti", {}, "did you mean 'edit'"),
        ("absent.py:edit", {}, "does not exist"),
        ("broken.py", {}, r"No module named 'no_such_package' \(.*broken.py, line 1\)"),
        ("mine", {}, "cannot tell what editor"),
        (lambda image, prompt, sead: image, {}, "did you mean 'seed'"),
        (lambda image, prompt: image, {"settings": {"steps": 1}}, "takes no setting 'steps'"),
        ("mine.py", {"pipeline": "sdedit"}, "only for a diffusers model"),
    ],
)
def test_an_unusable_editor_is_refused_and_leaves_no_folder(benchmark, tmp_path, editor, options, message):
    (tmp_path / "broken.py").write_text("import no_such_package")
    with pytest.raises(InputError, match=message):
        editval.edit(editor, "m", **benchmark, **options)
    assert not (tmp_path / "m").exists()
