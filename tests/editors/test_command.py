import json
import shlex
import sys

import psutil
import pytest
from helpers import editval as run
from tiny_benchmark import flags, images_in, record_of, write_benchmark

import editval
from editval.support.errors import InputError

PYTHON = f"{shlex.quote(sys.executable)} -S tool.py"
TOOL = """
import json, os, shutil, subprocess, sys

source, output, to = sys.argv[1:4]
with open("calls", "a") as calls:
    print(json.dumps(sys.argv[3:]), file=calls)
if to == "small":
    sys.exit("CUDA error: out of memory")
elif to == "large":
    child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(600)"])
    open("pid", "w").write(str(child.pid))
    child.wait()
elif to == "red":
    open(output, "w").write("not an image")
elif to != "left":
    shutil.copy(source, output)
"""


@pytest.fixture
def benchmark(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tool.py").write_text(TOOL)
    return write_benchmark(tmp_path)


def calls(folder):
    return [json.loads(line) for line in (folder / "calls").read_text().splitlines()]


def test_a_crash_a_hang_and_a_non_image_are_logged_and_the_rest_go_on(benchmark, tmp_path):
    command = ("edit", PYTHON + " {image} {output} {to}", "--out", "m", *flags(benchmark), "--timeout", 2, "--json")
    assert json.loads(run(*command, status=1).stdout)["failed"] == {
        "size/1/small.png": "the command exited with status 1: CUDA error: out of memory",
        "size/1/large.png": "timed out after 2 s",
        "color/2/red.png": "the command's output is unreadable: not an image in a format that Pillow reads",
        "position_replacement/3/left.png": "the command wrote nothing to {output}",
    }
    assert set(images_in(tmp_path / "m")) == {"object_addition/1/wine glass.png", "position_replacement/3/center.png"}
    pid = int((tmp_path / "pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_a_value_stays_one_word_and_a_key_stays_out_of_the_record(benchmark, tmp_path):
    target = 'Tom\'s "hat"; $HOME {seed}'
    benchmark = write_benchmark(tmp_path, {"dog": {"1": {"object_addition": {"to": [target]}}}})
    line = PYTHON + " {image} {output} {to} --fast={fast} '{{to}} {\"a\": 1}' --api-key made-up-secret"
    assert editval.edit(line, "m", **benchmark, settings={"fast": True}).made == 1
    assert calls(tmp_path) == [[target, "--fast=true", '{to} {"a": 1}', "--api-key", "made-up-secret"]]
    assert record_of(tmp_path / "m")["editor"].endswith("--api-key ***")


def test_a_preparation_runs_once_per_photo_and_its_state_reaches_the_edits(benchmark, tmp_path):
    prepare = PYTHON + " {image} {state}/tuned.png {image_id}"
    result = editval.edit("cp {state}/tuned.png {output}", "m", **benchmark, prepare=prepare, workers=2)
    assert (result.made, sorted(calls(tmp_path))) == (6, [["1"], ["2"], ["3"]])
    assert len(set(images_in(tmp_path / "m").values())) == 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cp {image} out.png", "needs {output}"),
        ("cp {image} {output} {promt}", "did you mean 'prompt'"),
        ("cat {image} > {output}", "without a shell"),
        ("no-such-program {output}", "was not found"),
        ("cp 'open {output}", "no closing quotation"),
    ],
)
def test_a_bad_command_line_is_refused(benchmark, line, message):
    with pytest.raises(InputError, match=message):
        editval.edit(line, "m", **benchmark)
