import json
import pickle
import random
from contextlib import closing
from pathlib import PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from tiny_benchmark import images_in, picture, record_of, write_benchmark

import editval
from editval.benchmarks.editval.layouts import NestedLayout
from editval.benchmarks.methods import scan_methods
from editval.editing.plan import Sweep, parse_seeds, parse_settings
from editval.editors.spec import EditorSpec
from editval.editors.tasks import Job, Task
from editval.editors.worker import Worker
from editval.imaging.decode import decode
from editval.model.edits import Edit
from editval.support.errors import EditValError, InputError
from editval.support.redact import Secrets
from editval.vocabulary.prompts import prompts_for

MANY = {"dog": {str(n): {"size": {"to": ["small", "large"]}, "color": {"to": ["red", "blue"]}} for n in range(12)}}


def noise(image, prompt, level=0):
    """It ignores its seed, and draws on the global generator."""
    return Image.new("RGB", (4, 4), (random.randrange(256), random.randrange(256), level))


def other(image, prompt, level=0):
    return image


@pytest.fixture
def benchmark(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_benchmark(tmp_path)


def outputs(folder, benchmark):
    (method,) = scan_methods([folder], editval.load_benchmark(**benchmark))
    assert not method.unmatched
    return method.outputs


def test_order_selection_and_resuming_change_nothing(benchmark, tmp_path):
    editval.edit(noise, "whole", **benchmark)
    editval.edit(noise, "parts", **benchmark, classes=["stop sign"])
    editval.edit(noise, "parts", **benchmark, limit=3)
    (tmp_path / "parts/position_replacement/3/left.png").write_bytes(b"cut off")
    result = editval.edit(noise, "parts", **benchmark)
    assert (result.made, result.skipped) == (3, 3)
    assert images_in(tmp_path / "parts") == images_in(tmp_path / "whole")
    assert len(set(images_in(tmp_path / "whole").values())) == 6


def test_a_trial_is_read_as_its_selection_and_its_failures_as_missing(benchmark, tmp_path):
    editval.edit(lambda image, to: None if to == "left" else image, "m", **benchmark, limit=2)
    found = {output.edit.to: bool(output.path) for output in outputs(tmp_path / "m", benchmark)}
    assert found == {"wine glass": True, "left": False}


def test_a_sweep_gives_variants_and_may_grow(benchmark, tmp_path):
    editval.edit(noise, "m", **benchmark, settings={"level": [1, 2]}, seeds=[0, 1])
    grown = editval.edit(noise, "m", **benchmark, settings={"level": [1, 2]}, seeds=7)
    found = outputs(tmp_path / "m", benchmark)
    assert (grown.made, len(found), all(output.path for output in found)) == (12, 36, True)
    assert {output.variant for output in found} == {f"level={n}_seed={s}" for n in (1, 2) for s in (0, 1, 7)}
    record = record_of(tmp_path / "m")
    assert (record["settings"], record["seeds"], record["prompts_version"]) == ({"level": [1, 2]}, [0, 1, 7], "1")
    assert record["prompts"]["size/1/small.png"]["instruction"] == "Make the dog smaller"
    assert len({entry["seed"] for entry in record["outputs"].values()}) == 18


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"editor": other}, "the editor was .*noise and is now .*other"),
        ({"settings": {"level": 2}}, "--set level was 1 and is now 2"),
        ({"settings": {"level": [1, 2]}}, "--set level was 1 and is now 1,2"),
        ({"settings": None}, "is now not given"),
        ({"seeds": 1}, "--seeds was 0 and is now 1"),
        ({"templates": "templates.json"}, "prompts' version"),
        ({"images": "others"}, "the photo 1 has changed"),
    ],
)
def test_other_settings_are_not_mixed_in(benchmark, tmp_path, change, message):
    (tmp_path / "templates.json").write_text('{"size": {"instruction": "Resize"}}')
    (tmp_path / "others").mkdir()
    (tmp_path / "others/1.png").write_bytes(picture(9))
    arguments = {"editor": noise, "out": "m", **benchmark, "settings": {"level": 1}, "types": ["size"]}
    editval.edit(**arguments)
    before = images_in(tmp_path / "m"), record_of(tmp_path / "m")
    with pytest.raises(InputError, match=message):
        editval.edit(**arguments | change)
    assert (images_in(tmp_path / "m"), record_of(tmp_path / "m")) == before


def test_overwrite_removes_only_its_own_images_and_only_once_the_editor_loads(benchmark, tmp_path):
    editval.edit(noise, "m", **benchmark, seeds=[0, 1])
    (tmp_path / "m/figure.png").write_bytes(b"mine")
    with pytest.raises(InputError):
        editval.edit(lambda image, prompt, typo: image, "m", **benchmark, overwrite=True)
    assert len(images_in(tmp_path / "m")) == 13
    editval.edit(other, "m", **benchmark, types=["color"], overwrite=True)
    assert set(images_in(tmp_path / "m")) == {"figure.png", "color/2/red.png"}


def test_a_folder_that_is_not_ours_is_left_alone(benchmark, tmp_path):
    with pytest.raises(InputError, match="left alone"):
        editval.edit(noise, "images", **benchmark, overwrite=True)
    editval.edit(noise, "m", **benchmark)
    record = record_of(tmp_path / "m") | {"outputs": {"../beside.png": {"seed": 1}}}
    (tmp_path / "m/editval-method.json").write_text(json.dumps(record))
    with pytest.raises(InputError, match="not an image in this folder"):
        editval.edit(noise, "m", **benchmark, overwrite=True)


def test_changed_code_is_pointed_out(benchmark, tmp_path, caplog):
    for angle in (90, 45):
        assert "code has changed" not in caplog.text
        (tmp_path / "turn.py").write_text(f"def edit(image, prompt): return image.rotate({angle})")
        result = editval.edit("turn.py", "m", **benchmark, limit=1)
    assert "code has changed" in caplog.text
    assert result.skipped == 1


def test_it_stops_early_when_everything_fails_and_goes_on_elsewhere_next_time(benchmark, tmp_path):
    calls = []
    benchmark = write_benchmark(tmp_path, MANY)
    for runs in (1, 2):
        with pytest.raises(EditValError, match="stopped early, since 5 edits in a row failed"):
            editval.edit(lambda edit: calls.append(edit), "m", **benchmark)
        assert len(set(calls)) == 5 * runs


def test_it_stops_when_the_editor_breaks_down_but_not_for_one_type_or_photo(benchmark, tmp_path):
    benchmark = write_benchmark(tmp_path, MANY)
    picky = lambda image, edit: image if edit.edit_type == "color" and edit.image_id != "0" else None  # noqa: E731
    assert editval.edit(picky, "picky", **benchmark).made == 22
    good = [None] * 3
    with pytest.raises(EditValError, match="25 edits in a row"):
        editval.edit(lambda image: good.pop() or image, "broken", **benchmark)
    assert len(images_in(tmp_path / "broken")) == 3


def test_a_worker_needs_only_a_pickled_spec_and_job():
    edit = Edit("dog", "size", "1", "small")
    job = Job((Task("a", edit, prompts_for(edit), 1, inputs=(picture(),)),), 0)
    spec, job = pickle.loads(pickle.dumps((EditorSpec("function", "editval.editors.demo:do_nothing"), job)))
    with closing(Worker(spec)) as worker:
        (result,) = pickle.loads(pickle.dumps(list(worker.run(job))))
    assert decode(result.image) == decode(picture())


VALUES = st.floats(allow_nan=False, allow_infinity=False) | st.integers() | st.text(max_size=150)
VALUES |= st.sampled_from(["a b", "a_b", "A-b", "a__b", "unedited", "../x", "glass", ""])


@given(st.lists(VALUES, min_size=2, max_size=4, unique_by=json.dumps), st.sampled_from(["cfg", "LR", "a-b"]))
def test_score_reads_back_every_variants_name(values, name):
    edits = (Edit("cup", "object_addition", "1", "wine"), Edit("cup", "object_addition", "1", "wine glass"))
    variants = Sweep.of({name: values}, 0).variants([name], Secrets(), room=49)
    assert len(variants) == len(values)
    for variant in variants:
        path = NestedLayout(edits).output_path(edits[0], variant)
        assert len(variant.encode()) <= 49
        assert path.parent == PurePosixPath("object_addition/1")
        assert NestedLayout(edits).match(path)[:2] == (edits[:1], variant)


def test_settings_and_seeds_as_typed():
    typed = ["a=1,2.5, .5,1e-3", "b=True,none", 'c="blurry, dark"', "d=007", "e=", "f=12e999"]
    assert parse_settings(typed) == {
        "a": [1, 2.5, 0.5, 0.001],
        "b": [True, "none"],
        "c": ["blurry, dark"],
        "d": ["007"],
        "e": [""],
        "f": ["12e999"],
    }
    assert parse_seeds("7, 0-2") == [7, 0, 1, 2]
    for bad in (["steps"], ["a=1", "a=2"], ["a=1,"], ["seed=1"], ["a b=1"], [f"{name}=1,2" for name in "abcdefghij"]):
        with pytest.raises(InputError):
            Sweep.of(parse_settings(bad), 0)
    for bad in ("", "-1", "3-1", "0-99999999999", "one"):
        with pytest.raises(InputError):
            parse_seeds(bad)


def test_a_secret_that_an_older_record_shows_does_not_stop_it_resuming(benchmark, tmp_path):
    line = "env Authorization=abc cp {image} {output}"
    editval.edit(line, "m", **benchmark, limit=1)
    (tmp_path / "m/editval-method.json").write_text(json.dumps(record_of(tmp_path / "m") | {"editor": line}))
    assert editval.edit(line, "m", **benchmark, limit=1).skipped == 1
    assert record_of(tmp_path / "m")["editor"] == line.replace("abc", "***")


def test_a_client_address_without_rays_client_is_refused_before_ray_starts(benchmark, monkeypatch):
    ray = pytest.importorskip("ray")
    monkeypatch.setattr(ray, "init", lambda *_, **__: pytest.fail("Ray was started"))
    monkeypatch.setattr("editval.support.ray_pool.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install .ray\[client\]"):
        editval.edit(noise, "m", **benchmark, ray="ray://127.0.0.1:1")


def test_each_variant_s_settings_come_from_the_record_whatever_its_version(benchmark, tmp_path):
    sweep = {"sampler": ["euler", "euler_a", "DPM++ 2M", "x" * 200], "num_steps": [20, 50]}
    editval.edit(lambda image, **_: image, "m", **benchmark, limit=1, settings=sweep | {"cfg": 7}, seeds=[0, 1])
    expected = [
        {"num_steps": n, "sampler": s, "seed": seed} for n in (20, 50) for s in sweep["sampler"] for seed in (0, 1)
    ]
    record = record_of(tmp_path / "m")
    for older in ({}, {"format_version": 2, "variant_settings": {}}):
        (tmp_path / "m/editval-method.json").write_text(json.dumps(record | older))
        (method,) = scan_methods(["m"], editval.load_benchmark(**benchmark))
        assert method.variants == dict(zip(record["variants"], expected, strict=True))
