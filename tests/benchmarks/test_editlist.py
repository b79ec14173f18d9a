import json
from collections import Counter

import pytest

import editval
from editval.vocabulary.edit_types import EDIT_TYPES

GOOD = {"dog": {"7": {"size": {"from": [""], "to": ["small", "large"]}}}, "cat": {"7": {"color": {"to": ["red"]}}}}


def load(tmp_path, text, encoding="utf-8", **options):
    path = tmp_path / "edits.json"
    path.write_bytes((text if isinstance(text, str) else json.dumps(text, ensure_ascii=False)).encode(encoding))
    return editval.load_benchmark(path, **options)


def test_one_photo_may_stand_under_several_classes(tmp_path):
    assert [edit.key for edit in load(tmp_path, GOOD).edits] == [
        ("dog", "size", "7", "small"),
        ("dog", "size", "7", "large"),
        ("cat", "color", "7", "red"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encoding_and_layout_do_not_change_the_digest(tmp_path, encoding):
    listed = GOOD | {"café": {"8": {"style": {"to": ["naïve"]}}}}
    reordered = json.dumps(dict(reversed(listed.items())), indent=2, ensure_ascii=False).replace("\n", "\r\n")
    assert load(tmp_path, reordered, encoding).digest == load(tmp_path, listed).digest != load(tmp_path, GOOD).digest


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"dog": {"7": {"colour": {"to": ["red"]}}}}', "dog > 7: unknown edit type 'colour'; did you mean 'color'"),
        ('{"dog": {"7": {"size": {"too": ["small"]}}}}', "dog > 7 > size: unknown field 'too'; did you mean 'to'"),
        ('{"dog": {"7": {"size": {"to": "small"}}}}', "size > to: expected a list of texts"),
        ('{"dog": {"7": {"size": {"to": [3]}}}}', "to, item 1: expected text"),
        ('{"dog": {"7": {"size": {"to": []}}}}', "at least one target"),
        ('{"dog": {"7": {"size": {"to": ["small", "Small"]}}}}', "duplicate target 'Small'"),
        ('{"dog": {"7": {}, "7": {}}}', "dog: duplicate image id '7'"),
        ('{"dog": {}, "dog": {}}', "duplicate class 'dog'"),
        ('{"dog": {"../7": {}}}', "usable as a file name"),
        ('{"dog": [1]}', "dog: expected an object"),
        ('{"dog": {\n"7" {}}}', "line 2, column 5"),
        ("{}", "holds no edits"),
        ("", "empty"),
        ("[" * 100_000, "nested more than 32"),
    ],
    ids=lambda value: value[:40],
)
def test_an_error_names_the_place_and_the_cause(tmp_path, text, said):
    with pytest.raises(editval.InputError, match=said):
        load(tmp_path, text)


def test_a_selection_is_recorded_and_a_limit_spreads_over_types(tmp_path):
    assert {edit.edit_type for edit in load(tmp_path, GOOD, limit=2).edits} == {"size", "color"}
    chosen = load(tmp_path, GOOD, types=["Size,color"], classes="CAT")
    assert (len(chosen), chosen.selection) == (1, {"types": ["color", "size"], "classes": ["cat"]})
    with pytest.raises(editval.InputError, match="did you mean 'dog'"):
        load(tmp_path, GOOD, classes=["dogs"])


def test_the_official_list(shared):
    benchmark = editval.load_benchmark(shared / "editval/object.json", fetch_photos=False)
    counts = Counter(edit.edit_type for edit in benchmark.edits)
    assert (benchmark.official, len(benchmark), len(benchmark.image_ids), counts["alter_parts"]) == (True, 646, 91, 14)
    assert set(counts) == set(EDIT_TYPES) - {"object_removal"}
