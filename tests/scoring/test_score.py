"""Scoring from folders to a run, with the real models."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import as_in_a_terminal
from helpers import editval as command
from samples import ADD_CAT, ADD_CUP, BLUE, CAT_ON_TOP, ENLARGE, MOVE_LEFT, REPLACE, edited, photo, write_set
from tiny_benchmark import flags

import editval
from editval.editors.controls import CONTROLS
from editval.store.cache import Cache
from editval.store.runs import read_run
from editval.vision import encoders


@pytest.fixture
def encoded(monkeypatch):
    """What reaches the real encoders, by model and pixels."""
    counts, real = Counter(), encoders.Encoders.images

    def counting(self, model, images):
        counts.update((model, hash(image.tobytes())) for image in images)
        return real(self, model, images)

    monkeypatch.setattr(encoders.Encoders, "images", counting)
    return counts


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EDITVAL_CACHE", str(tmp_path / "cache"))


def test_gaps_are_visible_failures_and_the_manifest_says_what_ran(tmp_path):
    outputs = {ADD_CAT: edited(ADD_CAT), ADD_CUP: None, ENLARGE: edited(ENLARGE), MOVE_LEFT: None, BLUE: edited(BLUE)}
    folders, benchmark = write_set(tmp_path, {"mine": outputs})
    broken = tmp_path / "mine/size/launch/large.png"
    broken.write_bytes(broken.read_bytes()[:5000])
    arguments = ("score", *folders, *flags(benchmark), "--out", tmp_path / "run", "--protocol", "2023")
    done = command(*arguments, "--json")
    assert "mine/size/launch/large.png is unreadable (cut off" in done.stderr
    run = read_run(tmp_path / "run")
    assert {row.edit.key: (row.status, row.applied) for row in run.rows} == {
        ADD_CAT.key: ("scored", True),
        ADD_CUP.key: ("missing", None),
        ENLARGE.key: ("unreadable", None),
        MOVE_LEFT.key: ("missing", None),
        BLUE.key: ("unsupported", None),
    }
    mine = json.loads(done.stdout)["methods"]["mine"]
    assert [mine["types"][name]["score"] for name in ("object_addition", "size", "position_replacement")] == [
        0.5,
        0,
        None,
    ]
    assert mine["average"] is None
    assert run.manifest.protocol.models == {"google/owlvit-base-patch32": "cbc355fb364588351c5d51c7f74465e8e7ec6f72"}
    assert set(run.manifest.benchmark.photos) == {"garage", "launch"}
    assert {"editval", "torch", "transformers"} <= set(run.manifest.packages)

    again = command(*arguments, "--strict", status=1, env={"PYTHONPROFILEIMPORTTIME": 1})
    assert "editval.scoring.run" in again.stderr
    assert "torch" not in again.stderr


def test_each_image_is_encoded_once_and_a_source_never_again(tmp_path, empty_cache, encoded):
    same = edited(ENLARGE)
    methods = {"a": {ENLARGE: same, MOVE_LEFT: same}, "b": {ENLARGE: same}, "c": {MOVE_LEFT: edited(MOVE_LEFT)}}
    (a, b, c), benchmark = write_set(tmp_path, methods)
    editval.score([a, b], tmp_path / "first", **benchmark)
    assert sorted(encoded.values()) == [1] * 4
    editval.score(c, tmp_path / "second", **benchmark)
    assert sorted(encoded.values()) == [1] * 6


def test_an_accelerator_s_batches_give_the_same_rows(tmp_path, empty_cache, monkeypatch):
    folders, benchmark = write_set(tmp_path, {"m": {edit: edited(edit) for edit in (ENLARGE, MOVE_LEFT)}})
    single = editval.score(folders, tmp_path / "single", **benchmark).rows
    monkeypatch.setenv("EDITVAL_CACHE", str(tmp_path / "other"))
    monkeypatch.setattr(encoders, "_CPU_BATCH", 8)
    batched = editval.score(folders, tmp_path / "batched", **benchmark).rows
    assert [row.applied for row in batched] == [row.applied for row in single] == [True, True]
    for one, other in zip(single, batched, strict=True):
        assert one.evidence == pytest.approx(other.evidence, abs=1e-3)


def test_a_judge_s_error_is_no_score_and_is_tried_again(tmp_path, empty_cache, monkeypatch):
    folders, benchmark = write_set(tmp_path, {"m": {ADD_CAT: edited(ADD_CAT)}})
    with monkeypatch.context() as patch:
        patch.setattr(encoders, "_owl", lambda *_: 1 / 0)
        run = editval.score(folders, tmp_path / "run", **benchmark, protocol="2023")
    assert (run.rows[0].status, run.rows[0].applied) == ("error", None)
    assert run.summary["methods"]["m"]["rank"] is None
    assert editval.score(folders, tmp_path / "run", **benchmark, protocol="2023").rows[0].applied


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
def test_a_stopped_run_resumes_to_the_same_result(tmp_path, monkeypatch, encoded, stop):
    edits = (ADD_CAT, ADD_CUP, CAT_ON_TOP, REPLACE, ENLARGE)
    folders, benchmark = write_set(tmp_path, {"m": {edit: edited(edit) for edit in edits}})
    whole = editval.score(folders, tmp_path / "whole", **benchmark, protocol="2023")
    monkeypatch.setenv("EDITVAL_CACHE", str(tmp_path / "cache"))
    arguments = ["score", *folders, *flags(benchmark), "--out", tmp_path / "run", "--protocol", "2023"]
    one_lane = os.environ | {"OMP_NUM_THREADS": "1"}
    line = [sys.executable, "-m", "editval", *arguments]
    with Cache() as cache, subprocess.Popen(line, env=one_lane, preexec_fn=as_in_a_terminal) as process:
        while not cache.sizes()["observations"]["entries"] and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(stop)
        assert process.wait(60) in (-signal.SIGKILL, 130)
    with pytest.raises(editval.InputError, match="did not finish"):
        read_run(tmp_path / "run")
    encoded.clear()
    resumed = editval.score(folders, tmp_path / "run", **benchmark, protocol="2023")
    assert 0 < len(encoded) < 6
    assert [(r.edit, r.applied, r.reason) for r in resumed.rows] == [(r.edit, r.applied, r.reason) for r in whole.rows]
    assert resumed.summary == whole.summary


def test_a_full_disk_leaves_the_earlier_run_whole(tmp_path, monkeypatch):
    folders, benchmark = write_set(tmp_path, {"m": {ADD_CAT: edited(ADD_CAT)}})
    first = editval.score(folders, tmp_path / "run", **benchmark, protocol="2023")

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        editval.score(folders, tmp_path / "run", **benchmark, protocol="2023")
    assert read_run(tmp_path / "run").rows == first.rows
    assert not list((tmp_path / "run").glob(".*.partial"))


def test_two_runs_share_the_cache(tmp_path):
    folders, benchmark = write_set(tmp_path, {"m": {edit: edited(edit) for edit in (ADD_CAT, ADD_CUP)}})

    def run(name):
        arguments = ("score", *folders, *flags(benchmark), "--out", tmp_path / name, "--protocol", "2023", "--json")
        return json.loads(command(*arguments, env={"EDITVAL_CACHE": tmp_path / "cache", "OMP_NUM_THREADS": 1}).stdout)

    with ThreadPoolExecutor() as threads:
        one, two = threads.map(run, ["one", "two"])
    assert one == two
    assert one["methods"]["m"]["types"]["object_addition"]["score"] == 1


@pytest.mark.parametrize("name", ["notes.txt", "manifest.json"])
def test_a_folder_that_is_not_a_run_is_left_alone(tmp_path, name):
    folders, benchmark = write_set(tmp_path, {"m": {ADD_CAT: None}})
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / name).write_text("{}")
    assert "left alone" in command("score", *folders, *flags(benchmark), "--out", tmp_path / "mine", status=2).stderr
    assert [(path.name, path.read_text()) for path in (tmp_path / "mine").iterdir()] == [(name, "{}")]


def test_a_bad_source_photo_is_the_user_s_error_and_no_method_s_failure(tmp_path):
    folders, benchmark = write_set(tmp_path, {"m": {ADD_CAT: edited(ADD_CAT)}})
    (tmp_path / "images/launch.png").write_bytes(b"not a photo")
    with pytest.raises(editval.InputError, match=r"launch\.png: not an image"):
        editval.score(folders, tmp_path / "run", **benchmark)


def test_controls_earn_nothing(tmp_path):
    _, benchmark = write_set(tmp_path, {"m": dict.fromkeys((ENLARGE, MOVE_LEFT, ADD_CUP))})
    run = editval.score([], tmp_path / "run", **benchmark, controls=True)
    assert Counter(row.method for row in run.rows if row.status == "scored") == dict.fromkeys(CONTROLS, 3)
    assert not any(row.applied for row in run.rows if row.method != "control-unrelated")
    assert not any(row.clean for row in run.rows)
    assert all(method.control for method in run.manifest.methods)


def test_check_takes_the_2023_flags_and_prints_its_sentence(tmp_path):
    photo("coffee").save(source := tmp_path / "a.png")
    asked = ("check", "--class_", "spoon", "--edit_dimension", "object_addition", "--from", "None", "--to", "cup")
    files = ("--orig_path", source, "--edited_path", source, "--edit_model", "any")
    sentence = "The score for edit dimension : object_addition for the edited image is {}\n"
    assert command(*asked, *files, "--protocol", "2023").stdout == sentence.format(1)
    assert command(*asked, *files).stdout == sentence.format(0)
    assert "b.png" in command(*asked, "--orig_path", source, "--edited_path", tmp_path / "b.png", status=2).stderr


def test_the_official_list_scores_with_stand_in_photos(shared, tmp_path):
    benchmark = editval.load_benchmark(shared / "editval/object.json", tmp_path / "images")
    photo("coffee").resize((96, 64)).save(stand_in := tmp_path / "stand-in.png")
    copies = [tmp_path / f"images/{int(image_id):012d}.png" for image_id in benchmark.image_ids]
    for path in copies + [tmp_path / "m" / benchmark.output_path(edit) for edit in benchmark.edits]:
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(stand_in, path)
    run = editval.score(tmp_path / "m", tmp_path / "run", edits=benchmark, protocol="2023")
    assert Counter(row.status for row in run.rows) == {"scored": 303, "unsupported": 343}
    assert run.manifest.benchmark.official
    assert run.summary["methods"]["m"]["average"]["n"] == 303
