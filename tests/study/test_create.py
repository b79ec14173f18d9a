import json
import shutil
from collections import Counter
from itertools import product

import pytest
from PIL import Image, PngImagePlugin
from study_support import METHODS, command, make_benchmark, make_study

from editval.api import study as api
from editval.study.folder import image_path, read_design
from editval.study.kinds import ABSOLUTE
from editval.study.sample import draw_sample
from editval.support.errors import InputError


def test_the_command_draws_ten_a_type_for_three_raters(tmp_path):
    make_benchmark(tmp_path, {"size": ["small"], "color": ["red", "blue"]}, photos=7)
    listed = ("--edits", tmp_path / "edits.json", "--images", tmp_path / "images")
    text = command("create", *(tmp_path / method for method in METHODS), "--study", tmp_path / "study", *listed)
    design = read_design(tmp_path / "study")
    drawn = [{item.edit for item in design.items if item.method == method} for method in METHODS]
    assert drawn[0] == drawn[1]
    assert Counter(edit.edit_type for edit in drawn[0]) == {"size": 7, "color": 10}
    assert (design.raters_per_item, len(design.checks)) == (3, 4)
    assert "38 min in all, for 114 ratings" in text


def test_the_sample_follows_the_seed_and_not_the_order(tmp_path):
    edits = make_benchmark(tmp_path, photos=30, methods=()).edits
    assert draw_sample(edits, 5, 0) == draw_sample(edits[::-1], 5, 0) != draw_sample(edits, 5, 1)
    assert (
        set(draw_sample(edits, 5, 0)) < set(draw_sample(edits, 8, 0)) < set(draw_sample(edits, None, 0)) == set(edits)
    )


def test_the_same_inputs_give_the_same_study(tmp_path):
    assert make_study(tmp_path / "a") == make_study(tmp_path / "b") != make_study(tmp_path / "c", seed=1)


def test_copies_tell_no_method_by_name_format_or_metadata(tmp_path):
    benchmark = make_benchmark(tmp_path)
    notes = PngImagePlugin.PngInfo()
    notes.add_text("parameters", "made by painter")
    Image.new("RGB", (1536, 512), "teal").save(tmp_path / "painter/color/1/red.png", pnginfo=notes)
    Image.new("RGB", (3072, 1024), "teal").save(tmp_path / "smudger/color/1/red.png", "JPEG", comment="smudger")
    api.create([tmp_path / method for method in METHODS], tmp_path / "study", benchmark)
    design = read_design(tmp_path / "study")
    copies = list((tmp_path / "study/images").iterdir())
    assert sorted(path.stem for path in copies) == design.image_names
    assert not any(method.encode() in path.name.encode() + path.read_bytes() for path in copies for method in METHODS)
    ours = [item for item in design.items if item.edit.key == ("dog", "color", "1", "red")]
    painted, smudged = (Image.open(image_path(tmp_path / "study", item.id)) for item in ours)
    assert (painted.size, painted.getpixel((9, 9))) == ((1536, 512), (0, 128, 128))
    assert (smudged.size, smudged.format) == ((1536, 512), "PNG")


def test_no_fixed_answer_passes_more_than_one_kind_of_check():
    for answers, subject in product(product(range(4), repeat=3), ("", "dog")):
        assert sum(ABSOLUTE.passes(kind, subject, answers) for kind in ABSOLUTE.checks) <= 1


def test_a_blank_answer_passes_no_check():
    assert ABSOLUTE.passes("unchanged", "dog", (0, None, 3))
    assert not ABSOLUTE.passes("unchanged", "dog", (0, 3, None))
    assert not ABSOLUTE.passes("ruined", "", (3, None, None))


def test_gaps_are_failures_and_a_type_that_was_not_run_is_not(tmp_path, caplog):
    benchmark = make_benchmark(tmp_path, photos=3)
    (tmp_path / "painter/color/1/red.png").unlink()
    (tmp_path / "painter/color/2/red.png").write_text("cut off")
    shutil.rmtree(tmp_path / "smudger/color")
    made = api.create([tmp_path / method for method in METHODS], tmp_path / "study", benchmark)
    assert (made["items"], made["missing"]) == (7, 2)
    assert "painter has no usable image for 2 of its 6 items" in caplog.text
    assert "smudger has no files for color" in caplog.text
    assert list(api.results(tmp_path / "study")["methods"]["smudger"]) == ["object_addition"]


def test_every_setting_of_a_drawn_edit_is_an_item(tmp_path):
    benchmark = make_benchmark(tmp_path)
    for path in list((tmp_path / "painter").rglob("*.png")):
        shutil.copy(path, path.with_stem(f"{path.stem}__seed1"))
    api.create([tmp_path / "painter"], tmp_path / "study", benchmark, per_type=1)
    assert Counter(item.variant for item in read_design(tmp_path / "study").items) == {"": 2, "seed1": 2}


def test_no_folder_is_overwritten_and_a_failure_leaves_none(tmp_path):
    benchmark = make_benchmark(tmp_path)
    api.create([tmp_path / "painter"], tmp_path / "study", benchmark)
    for folder, message in (("study", "already holds a study"), ("images", "left alone"), ("painter/s", "inside")):
        with pytest.raises(InputError, match=message):
            api.create([tmp_path / "painter"], tmp_path / folder, benchmark)
    (tmp_path / "images/2.png").write_text("cut off")
    with pytest.raises(InputError, match=r"2\.png"):
        api.create([tmp_path / "painter"], tmp_path / "new", benchmark)
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("option", [{"raters": 0}, {"per_type": 0}, {"checks": -1}, {"min_seconds": float("nan")}])
def test_options_out_of_range(tmp_path, option):
    with pytest.raises(InputError, match="must be"):
        make_study(tmp_path, **option)


def test_a_later_format_is_refused(tmp_path):
    make_study(tmp_path)
    path = tmp_path / "study/study.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 4}))
    with pytest.raises(InputError, match="upgrade editval"):
        api.results(path.parent)


@pytest.mark.parametrize(("target", "message"), [("study", "levels of symbolic links"), ("gone", "does not exist")])
def test_a_link_that_leads_nowhere_is_named(tmp_path, target, message):
    benchmark, study = make_benchmark(tmp_path), tmp_path / "study"
    study.symlink_to(target)
    for action in (
        lambda: api.create([tmp_path / "painter"], study, benchmark),
        lambda: api.import_results([tmp_path / "results.csv"], study),
        lambda: api.serve(study, print),
        lambda: api.export(study),
        lambda: api.results(study),
    ):
        with pytest.raises(InputError, match=message):
            action()
