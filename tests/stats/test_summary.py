import json
import random
import subprocess
import sys

import pytest
from made_up_runs import OLD_RULES, edit_list, manifest_for, random_rows, row, summary_of

from editval.stats.summary import summarise
from editval.vocabulary.edit_types import EDIT_TYPES, PUBLISHED_TYPES

SIX = edit_list()
SIZES = edit_list(["size"])


def method_of(outcomes, edits=SIZES, **options):
    return summary_of([row("a", e, o) for e, o in zip(edits, outcomes, strict=True)], **options)["methods"]["a"]


def test_missing_and_unreadable_are_visible_failures():
    cell = method_of([True, False, "missing", "unreadable"])["types"]["size"]
    assert (cell["state"], cell["score"], cell["n"], cell["coverage"]) == ("complete", 0.25, 4, 0.5)
    assert cell["counts"] == {"scored": 2, "missing": 1, "unreadable": 1, "unsupported": 0, "error": 0}


def test_only_unreadable_files_is_a_score_of_zero_with_width():
    cell = method_of(["unreadable", "missing", "missing", "missing"])["types"]["size"]
    assert (cell["state"], cell["score"], cell["low"]) == ("complete", 0, 0)
    assert cell["high"] > 0.4


def test_the_average_is_the_plain_mean_of_six():
    edits = edit_list(PUBLISHED_TYPES[:1], photos=40) + edit_list(PUBLISHED_TYPES[1:]) + edit_list(["color"])
    method = method_of([edit.edit_type in ("object_addition", "color") for edit in edits], edits)
    assert method["average"]["score"] == pytest.approx(1 / 6)
    assert method["overall"]["score"] == pytest.approx(2 / 7)
    assert (method["average"]["n"], method["rank"]) == (60, None)


def test_a_type_without_files_is_not_run_and_has_no_average():
    method = method_of(["missing" if edit.edit_type == "size" else True for edit in SIX], SIX)
    assert (method["types"]["size"]["state"], method["types"]["size"]["score"]) == ("not_run", None)
    assert method["average"] is method["overall"] is method["rank"] is method["clean"]["average"] is None


def test_an_error_is_never_a_score_and_is_not_ranked():
    method = method_of(["error"] + [True] * 23, SIX)
    cell = method["types"]["object_addition"]
    assert (cell["state"], cell["score"], cell["n"]) == ("incomplete", 1, 3)
    assert (method["average"]["state"], method["rank"]) == ("incomplete", None)
    assert method_of(["error"] * 4)["types"]["size"]["score"] is None


def test_unsupported_types_are_left_out():
    edits = edit_list(["size", "color"])
    rows = [row("a", edit, True if edit.edit_type == "size" else "unsupported") for edit in edits]
    summary = summary_of(rows, protocol=OLD_RULES)
    method = summary["methods"]["a"]
    assert (summary["judged_types"], method["types"]["color"]["state"]) == (["size"], "unsupported")
    assert (method["overall"]["score"], method["coverage"]) == (1, 1)
    assert summary["groups"][0]["averages"][0]["title"] == "Mean of 1 type"
    assert "cannot judge 4 of the 8 instructions, among them all of Color." in summary["notes"][0]
    assert method["clean"] is method["preservation"] is None


def test_variants_are_averaged_by_edit_and_each_is_reported():
    first, second = SIZES[:2]
    rows = [row("a", first, seed == 0, variant=f"seed_{seed}") for seed in range(4)]
    method = summary_of([*rows, row("a", second, True, variant="seed_0")])["methods"]["a"]
    assert (method["types"]["size"]["score"], method["types"]["size"]["n"]) == ((0.25 + 1) / 2, 2)
    assert [table["types"]["size"]["score"] for table in method["variants"].values()] == [1, 0, 0, 0]


def test_one_photo_under_several_ids_is_one_cluster():
    rows = [row("a", edit, False) for edit in edit_list(["size"], photos=30)]
    manifest = manifest_for(rows)
    apart = summarise(manifest, rows)["methods"]["a"]["types"]["size"]
    for image_id, photo in manifest.benchmark.photos.items():
        photo.sha256 = str(int(image_id) % 3)
    together = summarise(manifest, rows)["methods"]["a"]["types"]["size"]
    assert (apart["photos"], together["photos"], together["n"]) == (30, 3, 30)
    assert together["high"] > 3 * apart["high"]


def test_preservation_is_of_scored_outputs_and_clean_success_of_all():
    rows = [
        row("a", SIZES[0], True, subject_kept=0.9, rest_kept=0.8, preserved=True, dino_similarity=0.9),
        row("a", SIZES[1], True, rest_kept=0.2, preserved=False, dino_similarity=-0.1),
        row("a", SIZES[2], True, clean=None),
        row("a", SIZES[3], "missing"),
    ]
    method = summary_of(rows)["methods"]["a"]
    means = {name: (mean["score"], mean["n"]) for name, mean in method["preservation"].items()}
    assert means == {
        "subject_kept": (0.9, 1),
        "rest_kept": (0.5, 2),
        "preserved": (0.5, 2),
        "dino_similarity": (0.4, 2),
    }
    assert method["clean"]["types"]["size"]["score"] == 0.5


def test_ties_share_a_rank_and_controls_have_none():
    wins = {"control": 4, "low": 1, "high": 3, "also high": 3}
    rows = [row(name, edit, i < won) for name, won in wins.items() for i, edit in enumerate(SIZES)]
    methods = summary_of(rows, controls=["control"])["methods"]
    assert [(name, m["rank"]) for name, m in methods.items()] == [
        ("high", 1),
        ("also high", 1),
        ("low", 3),
        ("control", None),
    ]


def test_a_dropped_type_outside_the_published_average_changes_no_ranking():
    rows = [row("whole", edit, False) for edit in SIX + edit_list(["color"])] + [row("six", edit, True) for edit in SIX]
    summary = summary_of(rows)
    assert {name: method["rank"] for name, method in summary["methods"].items()} == {"six": 1, "whole": 2}
    assert (summary["ranked_by"], summary["groups"][0]["shared"]) == ("average", None)


def test_the_order_of_rows_changes_no_byte():
    edits = edit_list(EDIT_TYPES, 5, 2)
    rows = random_rows("a", edits, 0.4) + random_rows("b", edits, 0.6)
    manifest = manifest_for(rows)
    expected = json.dumps(summarise(manifest, rows), allow_nan=False)
    random.Random(0).shuffle(rows)
    assert json.dumps(summarise(manifest, rows)) == expected


def test_summaries_and_tables_import_nothing_heavy():
    code = "import sys, editval.stats.summary, editval.cli.tables; print({'torch', 'scipy.stats'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
