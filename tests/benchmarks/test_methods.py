import json
from pathlib import PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

import editval
from editval.benchmarks.editval.layouts import NestedLayout
from editval.benchmarks.methods import scan_methods
from editval.model.edits import Edit

EDITS = [
    Edit("pizza", "object_addition", "42", "wine"),
    Edit("pizza", "object_addition", "42", "wine glass"),
    Edit("pizza", "positional_addition", "42", "wine glass to left"),
    Edit("pizza", "shape", "42", "heart-shaped"),
    Edit("cup", "style", "my_photo-2", "Art Nouveau Modern"),
    Edit("cup", "size", "4", "small"),
]
LAYOUTS = [
    "{type}/{id}/{to}{setting}",
    "{type}/{id}/{id}_{type}_{to}{setting}",
    "{type}/{to}/{id}/{id}{setting}",
    "{id}_{type}_{to}{setting}",
    "{id}/{type}_{to}{setting}",
]


@pytest.mark.parametrize("layout", LAYOUTS)
@given(
    edit=st.sampled_from(EDITS),
    case=st.sampled_from([str, str.upper, str.title]),
    separator=st.sampled_from([" ", "_", "-"]),
    padding=st.integers(0, 12),
    setting=st.sampled_from(["", "_1.5_6.5", "_seed3"]),
    suffix=st.sampled_from([".png", ".JPG", ".webp"]),
)
def test_every_layout_in_any_spelling(layout, edit, case, separator, padding, setting, suffix):
    def spell(name):
        return case(name.translate(str.maketrans(" _-", separator * 3)))

    image_id = edit.image_id.zfill(padding) if edit.image_id.isdigit() else spell(edit.image_id)
    path = layout.format(type=spell(edit.edit_type), id=image_id, to=spell(edit.to), setting=setting) + suffix
    assert NestedLayout(EDITS).match(PurePosixPath(path))[:2] == ((edit,), setting[1:])


def scan(tmp_path, files, listed=None):
    listed = listed or {"dog": {str(i): {"size": {"to": ["small"]}} for i in (1, 2, 3)}}
    (tmp_path / "edits.json").write_text(json.dumps(listed))
    for name in files:
        (tmp_path / "m" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "m" / name).touch()
    (method,) = scan_methods([tmp_path / "m"], editval.load_benchmark(tmp_path / "edits.json"))
    return method, [(o.edit.image_id, o.variant, o.path is not None) for o in method.outputs]


def test_stray_files_are_ignored_and_misnamed_ones_get_a_suggestion(tmp_path):
    strays = ["size/1/._small.png", "__MACOSX/size/1/small.png", ".DS_Store", "Thumbs.db", "size/1/1_unedited.png"]
    method, outputs = scan(tmp_path, [*strays, "size/1/small.png", "size/2/smal.png", "sise/3/small.jpg"])
    assert outputs == [("1", "", True), ("2", "", False), ("3", "", False)]
    assert dict(method.unmatched) == {"size/2/smal.png": "size/2/small.png", "sise/3/small.jpg": "size/3/small.jpg"}


def test_a_hole_in_a_sweep_is_missing(tmp_path):
    _, outputs = scan(
        tmp_path, [f"size/{name}.png" for name in ("1/small_a", "1/small_b", "2/small_a", "2/small_b", "3/small_a")]
    )
    assert outputs[-2:] == [("3", "a", True), ("3", "b", False)]


def test_one_spare_file_makes_no_holes_and_two_formats_both_count(tmp_path):
    files = ["1/small.png", "1/small_again.png", "2/small.png", "3/small.png", "3/small.jpg"]
    method, outputs = scan(tmp_path, [f"size/{name}" for name in files])
    assert [found for *_, found in outputs] == [True] * 5
    assert "both count" in method.warnings[0]


def test_a_class_folder_tells_two_edits_of_one_name_apart(tmp_path):
    listed = {name: {"1": {"size": {"to": ["small"]}}} for name in ("dog", "cat")}
    method, _ = scan(tmp_path, ["dog/size/1/small.png", "Cat/size/1/small.png"], listed)
    assert [(o.edit.class_name, o.variant, o.path.parts[-4]) for o in method.outputs] == [
        ("dog", "", "dog"),
        ("cat", "", "Cat"),
    ]


def test_a_link_in_a_circle_ends(tmp_path):
    (tmp_path / "m").mkdir()
    (tmp_path / "m/again").symlink_to(tmp_path / "m")
    assert scan(tmp_path, ["size/1/small.png"])[1][:2] == [("1", "", True), ("2", "", False)]
