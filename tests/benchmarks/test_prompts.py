import csv
import json
import re

import pytest
from helpers import editval
from hypothesis import given
from hypothesis import strategies as st
from tiny_benchmark import flags, write_benchmark
from typer.testing import CliRunner

from editval.benchmarks.editval.nested_list import read_edit_list
from editval.cli import app
from editval.model.edits import Edit
from editval.support.errors import InputError
from editval.support.fingerprint import digest_json
from editval.support.names import fold
from editval.vocabulary.edit_types import EDIT_TYPES
from editval.vocabulary.prompts import PROMPTS_VERSION, prompts_for, worded
from editval.vocabulary.templates import read_wording


@pytest.mark.parametrize(
    ("subject", "edit_type", "to", "instruction", "shown"),
    [
        ("desk", "object_addition", "umbrella", "Add an umbrella to the photo of the desk", "a desk with an umbrella"),
        ("desk", "object_addition", "pens", "Add pens to the photo of the desk", "a desk with pens"),
        ("owl", "object_replacement", "rice", "Replace the owl with rice", "rice"),
        ("bed", "positional_addition", "hat on top", "Add a hat on top of the bed", "a bed with a hat on top of it"),
        ("man", "positional_addition", "ox behind", "Add an ox behind the man", "a man with an ox behind them"),
        ("ox", "position_replacement", "centre", "Move the ox to the center of the picture", "an ox in the center"),
        ("egg", "size", "large", "Make the egg larger", "a large egg"),
        ("pie", "alter_parts", "add nuts toppings", "Add nuts to the pie as toppings", "a pie topped with nuts"),
        ("pig", "alter_parts", "add scarf", "Add a scarf to the pig", "a pig wearing a scarf"),
        ("mug", "shape", "cone", "Give the mug the shape of a cone", "a mug in the shape of a cone"),
        ("socks", "color", "orange", "Change the color of the socks to orange", "orange socks"),
        ("van", "background", "beach", "Change the background behind the van to a beach", "a van on a beach"),
        (
            "van",
            "style",
            "Goya style",
            "Redraw the photo of the van in the style of Goya",
            "a van in the style of Goya",
        ),
        ("van", "texture", "marble", "Change the material of the van to marble", "a van made of marble"),
        ("van", "viewpoint", "above", "Show the van from above", "a van seen from above"),
        ("fox", "action", "lay", "Make the fox lie down", "a fox lying down"),
        ("boy", "action", "wave hand", "Make the boy wave their hand", "a boy waving their hand"),
        (
            "boy",
            "action",
            "swing bat over head",
            "Make the boy swing the bat over their head",
            "a boy swinging the bat over their head",
        ),
        ("fox", "action", "swimming", "Show the fox swimming", "a fox swimming"),
    ],
)
def test_wording(subject, edit_type, to, instruction, shown):
    prompts = prompts_for(Edit(subject, edit_type, "1", to))
    assert (prompts.instruction, prompts.target_caption) == (instruction, f"a photo of {shown}")


def test_the_official_wording_is_clean_and_changes_only_with_its_version(shared):
    edits = read_edit_list(shared / "editval/object.json")
    words = [prompts_for(edit) for edit in edits]
    assert len({(edit.image_id, prompts.instruction) for edit, prompts in zip(edits, words, strict=True)}) == 646
    for prompts in words:
        assert prompts.source_caption != prompts.target_caption
        assert not re.search(r"_|  |\ba [aeiou]|\ban [^aeiou]|expresso|\bto (left|right)\b", " ".join(prompts))
    assert (PROMPTS_VERSION, digest_json(words)[:12]) == (1, "436964331875")


NAMES = st.lists(
    st.sampled_from(["add", "to", "the", "left", "view", "style", "a", "remove", "é", "{x}", "in"]), min_size=1
)
NAMES = (NAMES.map(" ".join) | st.text(min_size=1)).filter(fold)


@given(NAMES, st.sampled_from(EDIT_TYPES), NAMES, NAMES | st.just(""))
def test_any_edit_has_prompts(subject, edit_type, to, state):
    assert all(prompts_for(Edit(subject, edit_type, "1", to, state)))


def wording(tmp_path, templates):
    (tmp_path / "templates.json").write_text(json.dumps(templates))
    return read_wording(tmp_path / "templates.json")


def test_templates_override_only_what_they_name(tmp_path):
    own = wording(
        tmp_path,
        {
            "default": {"target_caption": "{target_caption}, 4k"},
            "Positional Addition": {"instruction": "Put {a_thing} {where} the {class}"},
        },
    )
    assert own.prompts_for(worded(Edit("stop_sign", "positional_addition", "1", "{class} to left"))) == (
        "Put a {class} to the left of the stop sign",
        "a photo of a stop sign",
        "a photo of a stop sign with a {class} to the left of it, 4k",
    )
    assert own.version not in (str(PROMPTS_VERSION), wording(tmp_path, {"size": {"instruction": "x"}}).version)


@pytest.mark.parametrize(
    ("templates", "message"),
    [
        ({"colour": {"instruction": "x"}}, "did you mean 'color'"),
        ({"size": {"instructions": "x"}}, "did you mean 'instruction'"),
        ({"size": {"instruction": "{clas}"}}, "size > instruction: unknown placeholder {clas}; did you mean 'class'"),
        ({"size": {"instruction": "{to.upper}"}}, "a brace"),
        ({"size": "Make it {to}"}, "expected an object"),
        ({"format_version": 2}, "format_version 1"),
        ([], "expected an object"),
    ],
)
def test_a_bad_template_is_named(tmp_path, templates, message):
    with pytest.raises(InputError, match=re.escape(message)):
        wording(tmp_path, templates)


def test_the_export_as_jsonl_and_csv(tmp_path):
    benchmark = write_benchmark(tmp_path, {"dog": {"7": {"object_addition": {"to": ['=café, "big"']}}}})
    for name in ("p.jsonl", "p.csv"):
        command = map(str, ("prompts", "--out", tmp_path / name, *flags(benchmark)))
        assert CliRunner().invoke(app, list(command), catch_exceptions=False).exit_code == 0
    row = json.loads((tmp_path / "p.jsonl").read_text())
    assert (row["class"], row["image_id"], row["to"]) == ("dog", "7", '=café, "big"')
    assert (row["source_path"], row["output_path"]) == (
        str(tmp_path / "images/7.jpg"),
        "object_addition/7/=café, _big_.png",
    )
    with (tmp_path / "p.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.DictReader(file)) == [row | {"to": "'" + row["to"]}]
    assert ".jsonl or .csv" in editval("prompts", "--out", benchmark["edits"], *flags(benchmark), status=2).stderr


@pytest.mark.parametrize("typed", ["café cup.", " cafe\u0301  cup ", "ｃａｆé_cup"])
def test_a_target_as_typed_gives_the_clean_one_s_prompts(typed):
    assert prompts_for(Edit("dog", "object_addition", "1", typed)) == prompts_for(
        Edit("dog", "object_addition", "1", "café cup")
    )


@pytest.mark.parametrize(("typed", "clean"), [("brown.", "brown"), ("cafe\u0301", "café"), ("None.", "")])
def test_a_state_as_typed_gives_the_clean_one_s_prompts(typed, clean):
    assert prompts_for(Edit("dog", "color", "1", "red", typed)) == prompts_for(Edit("dog", "color", "1", "red", clean))
