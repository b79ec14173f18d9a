import json
import random
from dataclasses import replace
from pathlib import Path

import pytest
from made_up_runs import (
    GRADED,
    L1,
    OLD_RULES,
    PSNR,
    STANDARD,
    edit_list,
    graded_rows,
    manifest_for,
    random_rows,
    row,
    save_run,
    table_list,
    with_metrics,
)
from typer.testing import CliRunner

from editval.api.compare import compare
from editval.cli import app
from editval.model.records import Average
from editval.store.runs import Run
from editval.support.errors import InputError
from editval.vocabulary.edit_types import PUBLISHED_TYPES

EDITS = edit_list(PUBLISHED_TYPES[:5], 40) + edit_list(["alter_parts"], 7, 2) + edit_list(["color"], 40)


def gaps(comparison, pair=0):
    return comparison["pairs"][pair]["differences"]


def run_of(rows, **options):
    return Run(Path("run"), manifest_for(rows, **options), rows)


def printed(*arguments):
    result = CliRunner().invoke(app, ["compare", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_a_real_gap_is_found_across_runs_and_a_small_type_says_it_cannot_tell(tmp_path):
    runs = [
        save_run(tmp_path / name, random_rows(name, EDITS, rate)) for name, rate in (("weak", 0.1), ("strong", 0.9))
    ]
    found = json.loads(printed(*runs, "--json"))
    assert found["comparisons"] == 9
    assert gaps(found)["average"]["better"] == gaps(found)["size"]["better"] == "strong"
    assert gaps(found)["alter_parts"]["words"] == "14 edits on 7 photos cannot separate any two methods"
    assert sum(gap["alpha"] for gap in gaps(found).values()) == pytest.approx(0.05)
    for gap in gaps(found).values():
        assert gap["low"] <= gap["uncorrected"][0] <= gap["difference"] <= gap["uncorrected"][1] <= gap["high"]
    text = printed(*runs)
    assert "mean of all types: strong is better" in text
    assert text.index("Mean of all types") < text.index("Average of six types")
    assert f"a true gap of about {gaps(found)['overall']['detectable']:.2f} or more" in text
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
        ({"protocol": STANDARD.model_copy(update={"version": 2})}, r"version \(1, against 2\)"),
        ({"protocol": STANDARD.model_copy(update={"judge": "endpoint:big"})}, "the judge"),
        ({"protocol": STANDARD.model_copy(update={"models": {"acme/detector": "b"}})}, "revisions .acme/detector"),
        ({"protocol": STANDARD.model_copy(update={"fingerprint": "f" * 64})}, r"weights.*none recorded.*ffffffff\)"),
        ({"protocol": STANDARD.model_copy(update={"preservation_by": "standard 9"})}, "preservation.*by standard 9"),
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


def test_a_primary_comparison_is_not_corrected(tmp_path):
    edits = table_list(photos=60)
    wins = {"ours": 34, "baseline": 27, "c": 9, "d": 5}
    run = save_run(tmp_path / "run", [row(name, e, int(e.image_id) < won) for name, won in wins.items() for e in edits])
    usual, declared = compare(run), compare(run, primary=("baseline", "ours"))
    assert (gaps(usual)["overall"]["better"], gaps(declared)["overall"]["better"]) == (None, "ours")
    assert [gaps(declared)["overall"][end] for end in ("low", "high")] == gaps(usual)["overall"]["uncorrected"]
    assert [pair["primary"] for pair in declared["pairs"]] == [True] + [False] * 5
    assert declared["comparisons"] == usual["comparisons"] - 1
    assert "(primary, not corrected): ours is better" in printed(run, "--primary", "ours", "baseline")
    with pytest.raises(InputError, match="both are ours"):
        compare(run, primary=("ours", "Ours"))
    with pytest.raises(InputError, match="must be one with c"):
        compare(run, primary=("ours", "baseline"), against="c")


def test_a_gap_of_the_detectable_size_is_found_about_four_times_in_five():
    edits, draw = table_list(["all"], 100), random.Random(0)

    def trial(gap):
        rates = {"a": 0.5 + gap / 2, "b": 0.5 - gap / 2}
        return gaps(compare(run_of([row(n, e, draw.random() < rate) for n, rate in rates.items() for e in edits])))[
            "all"
        ]

    size = trial(0)["detectable"]
    assert 0.68 <= sum(trial(size)["better"] == "a" for _ in range(60)) / 60 <= 0.92


def test_a_lower_metric_is_the_better_and_can_rank():
    edits = table_list(photos=15)
    rows = with_metrics(random_rows("rough", edits, 0.9), 0.06) + with_metrics(random_rows("fine", edits, 0.2), 0.05)
    run = run_of(rows, metrics=[L1, PSNR])
    by_verdict, by_l1 = compare(run, measure="psnr"), compare(run, rank_by="l1")
    assert (by_verdict["methods"], gaps(by_verdict)["overall"]["better"]) == (["rough", "fine"], "fine")
    assert (by_l1["measure"], by_l1["methods"], gaps(by_l1)["overall"]["better"]) == ("l1", ["fine", "rough"], "fine")
    gap = gaps(by_l1)["overall"]
    expected = sum(own.metrics["l1"] * (1 if own.method == "fine" else -1) for own in rows) / len(edits)
    assert gap["low"] < gap["difference"] == pytest.approx(expected)
    assert gap["high"] - gap["low"] < 0.003


def test_differences_are_those_of_the_summary_for_every_measure_and_average(tmp_path):
    edits = table_list(["overall", "b"], 9, lambda photo: ("odd",) * (photo % 2))[:-4]
    both = ["overall", "b"]
    averages = [
        Average(key="pooled", title="Pooled", categories=both, pooled=True),
        Average(key="odd", title="Odd", categories=both, tag="odd"),
    ]
    rows = random_rows("a", edits, 0.8) + random_rows("b", edits, 0.2)
    run = save_run(tmp_path / "run", rows, edits=edits, averages=averages)
    a, b = json.loads((run / "summary.json").read_text())["methods"].values()
    for measure, key, cell in (
        ("applied", "pooled", lambda own: own["averages"]["pooled"]),
        ("applied", "overall", lambda own: own["overall"]),
        ("applied", "category:overall", lambda own: own["types"]["overall"]),
        ("clean", "odd", lambda own: own["clean"]["averages"]["odd"]),
        ("rest_kept", "overall", lambda own: own["preservation"]["rest_kept"]),
    ):
        expected = cell(a)["score"] - cell(b)["score"]
        assert gaps(compare(run, measure=measure))[key]["difference"] == pytest.approx(expected)


def test_a_graded_run_is_compared_by_its_last_grade_and_names_differing_snapshots(tmp_path):
    edits = table_list(photos=15)
    runs = [
        save_run(tmp_path / name, graded_rows(name, edits, mean, snapshot=f"big-{name}"), protocol=GRADED)
        for name, mean in (("may", 3), ("june", 8))
    ]
    found = compare(runs)
    assert (found["measure"], gaps(found)["overall"]["better"]) == ("overall", "june")
    assert gaps(found)["overall"]["low"] > 3
    assert "big-june (june), big-may (may)" in found["notes"][0]
    assert "2 different snapshots" in printed(*runs)


def test_settings_are_compared_as_methods():
    edits = table_list(photos=15)
    rows = [row("ours", edit, cfg > 1, variant=f"cfg={cfg}", preserved=cfg < 9) for cfg in (1, 5, 9) for edit in edits]
    with pytest.raises(InputError, match="add --each-setting"):
        compare(run_of(rows))
    assert compare(run_of(rows), each_setting=True, rank_by="clean")["methods"][0] == "ours@cfg=5"
    found = compare(run_of(rows + random_rows("base", edits, 0.1)), against="ours@cfg=5")
    assert (found["methods"], gaps(found)["overall"]["better"]) == (["ours@cfg=5", "base"], "ours@cfg=5")


def test_each_pair_has_the_edits_won_tied_and_lost_with_the_largest_gap_first(tmp_path, monkeypatch):
    edits = table_list(["all"], photos=6)
    sure = {"ours": (0.9, 0.4, 0.1, 0.8, 0.2, None), "base": (0.3, 0.6, 0.9, 0.7, 0.1, 0.55)}
    rows = [
        row(name, e, "missing") if p is None else row(name, e, p > 0.5, confidence=max(p, 1 - p), metrics={"l1": 1 - p})
        for name, own in sure.items()
        for e, p in zip(edits, own, strict=True)
    ]
    run = save_run(tmp_path / "run", rows, metrics=[L1])

    def outcomes(**options):
        (pair,) = compare(run, methods=["ours", "base"], **options)["pairs"]
        assert [pair[count] for count in ("wins", "ties", "losses")] == [len(pair[k]) for k in ("won", "tied", "lost")]
        return ["".join(edit[-1] for edit in pair[key]) for key in ("won", "tied", "lost", "both_fail")]

    assert outcomes() == ["0", "34", "251", "4"]
    assert outcomes(measure="l1") == ["034", "", "21", ""]
    assert "Lost, largest gap first: e0-2, e0-5, e0-1" in printed(run, "--method", "ours", "--method", "base")
    monkeypatch.setattr("editval.model.comparison.MAX_LISTED", 10)
    crowd = compare(run_of(rows + random_rows("third", edits, 0.5), metrics=[L1]))["pairs"][0]
    assert (crowd["won"], crowd["wins"] + crowd["ties"] + crowd["losses"]) == (None, 6)


def by_difficulty(name, outcome, column="difficulty"):
    edits = [replace(e, columns={column: "hard" if int(e.image_id) < 10 else "easy"}) for e in table_list(photos=30)]
    rows = [row(name, edit, outcome(edit)) for edit in edits]
    return Run(Path(name), manifest_for(rows), rows)


def test_a_column_regroups_stored_runs_and_a_category_that_was_not_run_stays_out():
    ours = by_difficulty("ours", lambda edit: True)
    base = by_difficulty("base", lambda e: "missing" if e.category == "lettering" else int(e.image_id) >= 10, "other")
    found = gaps(compare([ours, base], by="Difficulty"))
    assert {key: (gap["difference"], gap["n"]) for key, gap in found.items()} == {
        "overall": (0.5, 30),
        "hard": (1, 10),
        "easy": (0, 20),
    }
    assert found["overall"]["title"] == "Mean of all difficulty groups"


def test_a_column_that_is_unknown_or_that_runs_disagree_on_is_refused():
    runs = [by_difficulty(name, lambda edit: True) for name in "ab"]
    with pytest.raises(InputError, match="unknown column 'dificulty'; did you mean 'difficulty'"):
        compare(runs, by="dificulty")
    runs[1].manifest.benchmark.edits[0].columns = {"difficulty": "easy"}
    with pytest.raises(InputError, match="disagree on the difficulty of 'e0-0'"):
        compare(runs, by="difficulty")


def test_many_methods_get_a_line_each(tmp_path):
    edits = table_list(photos=25)
    run = save_run(tmp_path / "run", [row(f"m{n}", edit, n < 10) for n in range(30) for edit in edits])
    lines = printed(run).splitlines()
    assert len(lines) < 45
    tallies = {line.split()[0]: line.split()[-3:] for line in lines if line.startswith("m")}
    assert (tallies["m0"], tallies["m29"]) == (["20", "0", "9"], ["0", "10", "19"])
    assert printed(run, "--against", "m0").count("m0 is better") == 20
