import json

import pytest
from helpers import editval
from made_up_runs import OLD_RULES, STANDARD, edit_list, manifest_for, random_rows, row, save_run

from editval.api.compare import compare
from editval.support.errors import InputError
from editval.vocabulary.edit_types import PUBLISHED_TYPES

EDITS = edit_list(PUBLISHED_TYPES[:5], 40) + edit_list(["alter_parts"], 7, 2) + edit_list(["color"], 40)


def gaps(comparison, pair=0):
    return comparison["pairs"][pair]["differences"]


def test_a_real_gap_is_found_across_runs_and_a_small_type_says_it_cannot_tell(tmp_path):
    runs = [
        save_run(tmp_path / name, random_rows(name, EDITS, rate)) for name, rate in (("weak", 0.1), ("strong", 0.9))
    ]
    found = json.loads(editval("compare", *runs, "--json").stdout)
    assert found["comparisons"] == 9
    assert gaps(found)["average"]["better"] == gaps(found)["size"]["better"] == "strong"
    assert gaps(found)["alter_parts"]["words"] == "14 edits on 7 photos cannot separate any two methods"
    assert sum(gap["alpha"] for gap in gaps(found).values()) == pytest.approx(0.05)
    for gap in gaps(found).values():
        assert gap["low"] <= gap["uncorrected"][0] <= gap["difference"] <= gap["uncorrected"][1] <= gap["high"]
    text = editval("compare", *runs).stdout
    assert "average of six types: strong is better" in text
    assert "alter_parts: 14 edits on 7 photos cannot separate" in text


def test_pairing_sees_a_gap_that_overlapping_intervals_hide(tmp_path):
    edits = edit_list(["size"], 100)
    rows = [row(name, edit, i < wins) for name, wins in (("a", 50), ("b", 40)) for i, edit in enumerate(edits)]
    found = compare(save_run(tmp_path / "run", rows))
    assert (gaps(found)["size"]["difference"], gaps(found)["size"]["better"]) == (0.1, "a")
    cells = [m["types"]["size"] for m in json.loads((tmp_path / "run/summary.json").read_text())["methods"].values()]
    assert cells[0]["low"] < cells[1]["high"]


def test_equal_methods_are_not_separated_among_many_comparisons(tmp_path):
    run = save_run(tmp_path / "run", [r for n in range(8) for r in random_rows(f"m{n}", EDITS, 0.5)])
    every = [gap for pair in compare(run)["pairs"] for gap in pair["differences"].values()]
    assert any(gap["uncorrected"][0] > 0 or gap["uncorrected"][1] < 0 for gap in every)
    assert not any(gap["better"] for gap in every)
    assert [pair["second"] for pair in compare(run, against="M3")["pairs"]] == ["m3"] * 7


def test_incomplete_and_unrun_types_are_not_compared(tmp_path):
    rows = [row("a", edit, True) for edit in EDITS]
    rows += [row("b", e, {"size": "error", "color": "missing"}.get(e.edit_type, False)) for e in EDITS]
    found = gaps(compare(save_run(tmp_path / "run", rows)))
    assert [scope for scope, gap in found.items() if gap["verdict"] == "not_compared"] == ["average", "size", "color"]


def test_other_selections_are_compared_on_the_edits_in_common(tmp_path):
    whole = save_run(tmp_path / "whole", [row("a", edit, int(edit.image_id) < 3) for edit in EDITS])
    part = [edit for edit in EDITS if int(edit.image_id) < 3]
    found = compare([whole, save_run(tmp_path / "part", [row("b", edit, True) for edit in part], whole_list=EDITS)])
    assert not found["pairs"][0]["same_edits"]
    assert (gaps(found)["size"]["difference"], gaps(found)["size"]["n"]) == (0, 3)


def test_clean_success_and_controls_on_request(tmp_path):
    rows = [row(name, edit, True, preserved=name == "gentle") for name in ("gentle", "blank") for edit in EDITS]
    run = save_run(tmp_path / "run", rows, controls=["blank"])
    with pytest.raises(InputError, match="add --controls"):
        compare(run)
    assert gaps(compare(run, controls=True))["average"]["difference"] == 0
    assert gaps(compare(run, against="blank", measure="clean"))["average"]["better"] == "gentle"


def test_one_name_in_two_runs_is_two_methods(tmp_path):
    runs = [save_run(tmp_path / name, random_rows("outputs", EDITS, 0.5)) for name in ("v1", "v2")]
    assert compare(runs)["methods"] == ["outputs (v1)", "outputs (v2)"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"protocol": OLD_RULES}, r"the protocol \(standard, against 2023\)"),
        ({"protocol": STANDARD.model_copy(update={"version": 2})}, r"version \(standard 1, against 2\)"),
        ({"protocol": STANDARD.model_copy(update={"judge": "endpoint:big"})}, "the judge"),
        ({"protocol": STANDARD.model_copy(update={"models": {"acme/detector": "b"}})}, "revisions .acme/detector"),
        ({"whole_list": EDITS + edit_list(["style"])}, "the edit list"),
        ({}, r"the content of 1 of the photos \(5\)"),
    ],
)
def test_unlike_runs_are_refused_with_what_differs(tmp_path, change, words):
    rows = random_rows("b", EDITS, 0.5)
    manifest = manifest_for(rows, **change)
    if not change:
        manifest.benchmark.photos["5"].sha256 = "another"
    runs = [save_run(tmp_path / "a", random_rows("a", EDITS, 0.5)), save_run(tmp_path / "b", rows, manifest)]
    with pytest.raises(InputError, match=words):
        compare(runs)
