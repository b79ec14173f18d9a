"""Tables of free-text edits through `editval edit`."""

import base64
import csv
import json
import shlex
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, reject, settings
from hypothesis import strategies as st
from loopback import serving
from PIL import Image
from published_samples import magicbrush_folder
from tiny_benchmark import images_in, picture, record_of, write_benchmark
from typer.testing import CliRunner

import editval
from editval.benchmarks.methods import scan_methods
from editval.cli import app
from editval.imaging.decode import decode
from editval.support.errors import InputError

SNOW = {"id": "snow", "image": "a.png", "instruction": 'Let it snow, "gently" {seed}', "category": "Weather"}
HAT = {"id": "hat", "image": "b.png", "instruction": "给狗戴上帽子", "category": "Things"}
PICTURES = {"mask": "mask.png", "reference": "c.png"}


@pytest.fixture(autouse=True)
def _photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, name in enumerate("abc"):
        Path(f"{name}.png").write_bytes(picture(number))
    Image.new("LA", (48, 36), (9, 0)).save("mask.png")


def table(*rows):
    with Path("edits.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list({name: None for row in rows for name in row}))
        writer.writeheader()
        writer.writerows(rows)
    return "edits.csv"


def turn(image, instruction):
    return image.rotate(180)


def made_by(editor, *rows, **options):
    result = editval.edit(editor, "m", edits=table(*rows), **options)
    assert not result.failed
    return result.made, result.skipped


def test_two_columns_go_through_the_command_and_score_finds_the_outputs():
    Path("mine.py").write_text("def edit(image, instruction): return image.rotate(180)")
    table(*({"image": image, "prompt": text} for image, text in (("a.png", "x"), ("a.png", "y"), ("b.png", "z"))))
    listed = "--edits edits.csv --columns instruction=prompt"
    done = CliRunner().invoke(app, f"edit mine.py --out m {listed} --seeds 0,1")
    assert f"Score it with: editval score m {listed} --out runs/m" in done.stdout
    (method,) = scan_methods([Path("m")], editval.load_benchmark("edits.csv", columns=["instruction=prompt"]))
    assert [output.edit.instruction for output in method.outputs if output.path] == list("xxyyzz")
    assert not method.unmatched + method.warnings


def test_a_function_asks_for_what_the_row_has():
    seen = []

    def editor(photo, text, id, category, target_caption, mask, reference):
        seen.append((text, id, category, target_caption, mask.getpixel((0, 0)), reference == decode(picture(2))))
        return photo

    made_by(editor, SNOW | PICTURES | {"target_caption": "snow"})
    assert seen == [(SNOW["instruction"], "snow", "Weather", "snow", 255, True)]
    assert record_of(Path("m"))["details"] == {"given": ["mask", "reference"]}


def test_a_parameter_with_a_default_keeps_it_where_the_row_has_no_value():
    seen = {}

    def editor(image, id, mask=None, source_caption="a photo"):
        seen[id] = (mask and mask.mode, source_caption)
        return image

    made_by(editor, SNOW | PICTURES, HAT | {"source_caption": "a dog"}, prepare=lambda image, mask=None: None)
    assert seen == {"snow": ("L", "a photo"), "hat": (None, "a dog")}


def test_settings_and_parameters_that_have_those_names_keep_their_meaning(tmp_path):
    seen = []

    def editor(reference, id, category="mine", mask=None):
        seen.append((reference == decode(picture(0)), id, category, mask))
        return reference

    editval.edit(editor, "nested", **write_benchmark(tmp_path), types=["color"])
    made_by(editor, SNOW | PICTURES, settings={"category": "set", "mask": 0})
    assert seen == [(False, "Change the color of the dog to red", "mine", None), (True, "snow", "set", 0)]


def test_a_command_line_asks_for_what_the_row_has():
    Path("tool.py").write_text(
        "import json, shutil, sys\nshutil.copy(sys.argv[1], sys.argv[2]); shutil.copy(sys.argv[3], 'got.png')\n"
        "json.dump(sys.argv[4:], open('words.json', 'w'))"
    )
    line = f"{shlex.quote(sys.executable)} -S tool.py " + "{reference} {output} {mask} {prompt} {id} {category}"
    made_by(line, SNOW | PICTURES, settings={"category": "set"})
    assert json.loads(Path("words.json").read_text()) == [SNOW["instruction"], "snow", "set"]
    assert decode(images_in(Path("m"))["snow.png"]) == decode(picture(2))
    assert Image.open("got.png").getpixel((0, 0)) == 255


def test_an_endpoint_gets_the_instruction():
    reply = json.dumps({"data": [{"b64_json": base64.b64encode(picture()).decode()}]}).encode()
    with serving(lambda request: (200, reply)) as server:
        made_by(server.url, SNOW, HAT)
    assert {sent.fields["prompt"].decode() for sent in server.requests} == {SNOW["instruction"], HAT["instruction"]}


@pytest.mark.parametrize(
    ("editor", "options", "message"),
    [
        (lambda image, target_caption: image, {}, "target_caption, which .* add a target_caption column"),
        (lambda image, source_caption: image, {}, "lacks for 1 of the 2 edits, such as 'hat'"),
        (lambda image, class_name: image, {}, "add a class column"),
        (lambda image, reference: image, {}, "lacks .* gone.png. The first is that of edits.csv, line 2"),
        (lambda image, mask: image, {}, "edits.csv, line 2, column 'mask': not an image"),
        (turn, {"prepare": lambda image, to: None}, "needs each edit's to"),
        ("cp {image} {output} {class}", {}, "the command line needs each edit's class"),
        (turn, {"templates": "templates.json"}, "a template needs {a_class}, which .* add a class column"),
    ],
)
def test_what_the_table_lacks_is_refused_before_anything_is_made(editor, options, message):
    Path("templates.json").write_text('{"default": {"instruction": "{instruction} near {a_class}"}}')
    Path("a.txt").write_text("text")
    broken = {"reference": "gone.png", "mask": "a.txt"}
    with pytest.raises(editval.EditValError, match=message):
        made_by(editor, SNOW | broken | {"source_caption": "a street"}, HAT | broken, **options)
    assert not Path("m").exists()


def test_templates_may_supply_the_captions():
    Path("templates.json").write_text('{"default": {"target_caption": "After: {instruction}"}}')
    seen = []
    made_by(lambda image, target_caption: seen.append(target_caption) or image, HAT, templates="templates.json")
    assert seen == ["After: 给狗戴上帽子"]


def test_new_rows_columns_and_order_resume_with_the_same_seeds(caplog):
    made_by(turn, SNOW)
    assert made_by(turn, HAT, SNOW | PICTURES | {"source_caption": "a street", "category": "Other"}) == (1, 1)
    editval.edit(turn, "whole", edits="edits.csv")
    grown, whole = ({n: e["seed"] for n, e in record_of(Path(f))["outputs"].items()} for f in ("m", "whole"))
    assert grown == whole
    assert not caplog.text
    assert made_by(turn, HAT) == (0, 1)
    assert "1 image of edits that edits.csv no longer has, such as snow.png" in caplog.text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"instruction": "Let it rain"}, "the prompt of snow.png has changed"),
        ({"image": "c.png"}, "the photo of snow.png has changed"),
        ({"mask": "b.png"}, "the mask of snow.png has changed"),
        ({"id": "sleet", "output": "snow.png"}, "the id of snow.png has changed"),
    ],
)
def test_a_changed_row_is_refused_until_its_image_is_deleted(change, message):
    def editor(image, mask=None):
        return image

    made_by(editor, SNOW | PICTURES, HAT)
    before = record_of(Path("m"))
    with pytest.raises(InputError, match=f"{message}.*delete their images"):
        made_by(editor, SNOW | PICTURES | change, HAT)
    assert record_of(Path("m")) == before
    Path("m/snow.png").unlink()
    assert made_by(editor, SNOW | PICTURES | change, HAT) == (1, 1)
    assert made_by(editor, SNOW | PICTURES | change, HAT) == (0, 2)
    with pytest.raises(InputError, match=message):
        made_by(editor, SNOW | PICTURES, HAT)


def test_the_source_is_saved_beside_each_output_where_the_benchmark_wants_it():
    for row, photo in ((SNOW, 0), (SNOW | {"image": "b.png"}, 1)):
        listed = replace(editval.load_benchmark(table(row)), source_copy_ending="_SRCIMG")
        editval.edit(turn, "m", edits=listed, overwrite=True)
        assert decode(images_in(Path("m"))["snow_SRCIMG.png"]) == decode(picture(photo))
    (method,) = scan_methods([Path("m")], listed)
    assert [output.path.name for output in method.outputs] == ["snow.png"]


def test_a_published_benchmark_is_edited_by_name(tmp_path):
    magicbrush_folder(tmp_path / "brush")
    listed = "--benchmark magicbrush --edits brush"
    done = CliRunner().invoke(app, ["edit", "cp {reference} {output}", "--out", "m", *listed.split()])
    assert f"Score it with: editval score m {listed} --out runs/m" in done.stdout
    (method,) = scan_methods([Path("m")], editval.load_benchmark("brush", benchmark="magicbrush"))
    assert [bool(output.path) for output in method.outputs] == [True] * 4


TWO = SNOW | {"image2": "b.png"}


def test_several_pictures_reach_a_function_a_command_and_an_endpoint_in_order():
    seen = {}
    both = [decode(picture(0)), decode(picture(1))]

    def editor(images, instruction, id, image2=None):
        seen[id] = (images, image2)
        return images[0]

    made_by(editor, TWO, HAT)
    assert seen == {"snow": (both, both[1]), "hat": (both[1:], None)}
    Path("last.sh").write_text('eval cp \\"\\${$#}\\" \\"$1\\"')
    for line in ("sh last.sh {output} {images}", "cp {image2} {output}"):
        made_by(line, TWO, overwrite=True)
        assert decode(images_in(Path("m"))["snow.png"]) == both[1]
    with pytest.raises(InputError, match=r"the list of pictures of snow\.png has changed"):
        made_by(line, TWO | {"image2": "c.png"})
    reply = json.dumps({"data": [{"b64_json": base64.b64encode(picture()).decode()}]}).encode()
    with serving(lambda request: (200, reply)) as server:
        made_by(server.url, TWO, overwrite=True)
    (sent,) = server.requests
    assert [decode(part.partition(b"\r\n\r\n")[2]) for part in sent.body.split(b'name="image[]"')[1:]] == both


@pytest.mark.parametrize(
    "editor", [turn, lambda *args, **kwargs: args[0], lambda image, image2: image, "cp {image} {output}"]
)
def test_an_editor_that_would_miss_a_picture_is_refused(editor):
    with pytest.raises(InputError, match=r"does not take the 3 input pictures of the edit 'snow'; .*images"):
        made_by(editor, TWO | {"image3": "c.png"})
    assert not Path("m").exists()


def chains():
    """Two chains of three turns, with the last turns first."""
    rows = [{"id": f"{n}1", "image": f"{n}.png", "instruction": "1", "category": "first"} for n in "ab"]
    rows += [
        {"id": f"{n}{k}", "previous": f"{n}{k - 1}", "instruction": str(k), "category": f"turn {k}"}
        for n in "ab"
        for k in (2, 3)
    ]
    return rows[::-1]


def mark(image, instruction, seed):
    """Each turn writes its seed into a pixel of its own."""
    image.putpixel((int(instruction), 0), tuple(seed.to_bytes(4)[1:]))
    return image


@pytest.mark.parametrize("options", [{}, {"workers": 3}, {"prepare": lambda image: None}])
def test_each_variant_edits_its_own_last_output(options):
    assert made_by(mark, *chains(), seeds=[0, 1], **options) == (12, 0)
    seeds = {name: entry["seed"] for name, entry in record_of(Path("m"))["outputs"].items()}
    (method,) = scan_methods(["m"], editval.load_benchmark("edits.csv"))
    for output in method.outputs:
        name, last = output.edit.id[0], int(output.edit.id[1])
        expected = decode(Path(f"{name}.png").read_bytes())
        for step in range(1, last + 1):
            mark(expected, step, seeds[f"{name}{step}__{output.variant}.png"])
        assert decode(output.path.read_bytes()) == expected
        assert output.source == (method.folder / f"{name}{last - 1}__{output.variant}.png" if last > 1 else None)


def test_a_failed_turn_fails_those_after_it_and_a_remade_one_remakes_them():
    broken = {"a1"}

    def editor(image, id):
        return None if id in broken else image.rotate(90)

    def found():
        (method,) = scan_methods(["m"], editval.load_benchmark("edits.csv"))
        return {output.edit.id: output.why_missing for output in method.outputs if not output.path}

    failed = editval.edit(editor, "m", edits=table(*chains())).failed
    assert (sorted(failed), failed["a3.png"]) == (["a1.png", "a2.png", "a3.png"], "the turn before it failed: a2.png")
    broken.clear()
    assert made_by(editor, *chains()) == (3, 3)
    Path("m/b1.png").write_bytes(b"cut off")
    assert found() == {f"b{k + 1}": f"the turn before it, b{k}, has no usable output" for k in (1, 2)}
    assert made_by(editor, *chains(), types=["turn 2"]) == (2, 2)
    assert list(found()) == ["b3"]
    assert made_by(editor, *chains()) == (1, 5)


PARTS = [
    "cat",
    "Cat",
    "_",
    "__",
    "-",
    " ",
    ":",
    "?",
    "/",
    ".",
    "0",
    "1",
    "seed=0",
    "original",
    "mask",
    ".png",
    "é",
    "__MACOSX",
]


@settings(max_examples=60, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.lists(st.sampled_from(PARTS), min_size=1, max_size=4).map("".join), min_size=2, max_size=4, unique=True
    ),
    st.sampled_from([{}, {"seeds": [0, 1]}, {"settings": {"mode": ["input", "a_", "A"]}}]),
)
@example(["cat", "cat_", "a_b", "a:b?"], {"seeds": [0, 1]})
@example(["__MACOSX/cat", "rank0/a", "rank1/a", "a_original", "a"], {})
def test_whatever_edit_writes_score_finds(monkeypatch, ids, options):
    monkeypatch.setattr("os.fsync", lambda _: None)  # names are tested here, and waiting for the disk is slow
    try:
        listed = editval.load_benchmark(table(*(SNOW | {"id": name} for name in ids)))
    except InputError:
        reject()
    with tempfile.TemporaryDirectory() as folder:
        made = editval.edit(lambda image, **_: image, folder, edits=listed, timeout=None, **options).made
        (method,) = scan_methods([folder], listed)
        written = record_of(Path(folder))["outputs"]
    assert [o.path for o in method.outputs] == [
        Path(folder, listed.output_path(o.edit, o.variant)) for o in method.outputs
    ]
    assert (len(method.outputs), len(written), method.unmatched, method.warnings) == (made, made, [], [])


@pytest.mark.parametrize("line", [False, True])
def test_values_that_look_like_secrets_are_hidden_and_still_told_apart(line):
    def run(state_key, api_key):
        if line:
            return made_by(f"env state_key={state_key} api_key={api_key} cp {{image}} {{output}}", SNOW)
        return made_by(lambda image, **_: image, SNOW, settings={"state_key": state_key, "api_key": api_key})

    run("model_ema", "made-up-key-1")
    assert "model_ema" not in Path("m/editval-method.json").read_text()
    assert run("model_ema", "made-up-key-2") == (0, 1)
    with pytest.raises(InputError, match="had another value where the record shows"):
        run("model_raw", "made-up-key-1")


def test_checkpoints_that_look_like_keys_are_told_apart_in_a_sweep_and_on_resuming():
    def run(*names, other=()):
        return made_by(lambda image, **_: image, SNOW, *other, settings={"weights": list(names)})

    names = [f"runs/hf_flux2_kontext_step_{step}" for step in (1000, 2000, 3000)]
    assert run(*names[:2]) == (2, 0)
    assert run(*names[1::-1], other=[HAT]) == (2, 2)
    with pytest.raises(InputError, match="had another value where the record shows"):
        run(*names[1:])


@pytest.mark.parametrize(("size", "warned"), [((96, 72), False), ((64, 64), True)])
def test_a_mask_reaches_the_editor_at_its_photo_s_size(size, warned, caplog):
    mask = Image.new("L", size)
    mask.paste(255, (0, 0, size[0] // 2, size[1]))
    mask.save("mask.png")
    made_by(lambda image, mask: mask, SNOW | PICTURES)
    seen = Image.open("m/snow.png")
    assert (seen.size, seen.getbbox(), "is stretched" in caplog.text) == ((48, 36), (0, 0, 24, 36), warned)


def test_a_mask_that_nothing_uses_may_be_missing_or_damaged():
    Path("bad.png").write_text("no picture")
    assert made_by(turn, SNOW | {"mask": "gone.png"}, HAT | {"mask": "bad.png", "reference": "lost.png"}) == (2, 0)
    run = editval.score(["m"], "run", edits="edits.csv", judge=lambda source, edited, instruction: True)
    assert [row.applied for row in run.rows] == [True, True]


def test_identical_captions_are_pointed_out(caplog):
    made_by(turn, SNOW | {"source_caption": "A street.", "target_caption": "a street"})
    assert "snow: the target caption equals the source caption" in caplog.text


def test_an_older_record_that_hides_a_setting_resumes_with_a_warning(caplog):
    options = {"settings": {"state_key": "model_ema"}}
    made_by(lambda image, **_: image, SNOW, **options)
    Path("m/editval-method.json").write_text(json.dumps(record_of(Path("m")) | {"format_version": 2, "hidden": {}}))
    assert made_by(lambda image, **_: image, SNOW, HAT, **options) == (1, 1)
    assert "hides part of --set state_key, which is assumed to be as it was" in caplog.text
