"""A side-by-side study, from `create` to the report."""

import csv
import io
import json
import re
import shutil
from collections import Counter
from itertools import product

import pytest
from PIL import Image
from study_support import (
    EDITORS,
    PAIRS_ON_PAPER,
    VOTES,
    command,
    import_rows,
    make_benchmark,
    make_chain,
    make_pairwise_study,
    make_run,
    make_study,
    pair_rows,
    pairs_found,
    shown_task,
    write_results,
)

from editval import report
from editval.api import study as api
from editval.api.submit import submit
from editval.pages.human import HumanBoard
from editval.stats.studies import Study
from editval.study.database import Rating
from editval.study.folder import read_design
from editval.study.ratings import assess_raters, read_study_ratings
from editval.support.errors import InputError


def batch_of(study):
    api.export(study, "https://example.org/s")
    with (study / "export/batch-001.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def exported(study, address):
    return (study / "export" / address.removeprefix("https://example.org/s/")).read_bytes()


def on_paper(design):
    """Two careful raters, and one who always says left."""
    rows = [pair_rows(design, f"W{n}", lambda c, n=n: [VOTES[c.first, c.second][c.image_id][n]]) for n in (0, 1)]
    return [*rows[0], *rows[1], *(row | {"WorkerId": "careless", "Answer.choice": "left"} for row in rows[0])]


@pytest.fixture(scope="module")
def rated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rated")
    import_rows(folder / "study", on_paper(make_pairwise_study(folder)))
    # The judge passes `painter` everywhere, and `smudger` on the third photo.
    make_run(folder, lambda method, edit: method == "painter" or (method, edit.image_id) == ("smudger", "3"), EDITORS)
    return folder


def test_the_figures_are_those_on_paper(rated):
    results = json.loads(command("results", "--study", rated / "study", "--run", rated / "run", "--json"))
    assert pairs_found(results) == PAIRS_ON_PAPER
    assert all(0 <= pair["low"] < pair["win_rate"] < pair["high"] <= 1 for pair in results["pairs"])
    assert [(own["method"], own["rank"]) for own in results["ranking"]] == [
        ("painter", 1),
        ("idler", 2),
        ("smudger", 3),
    ]
    assert results["rater_agreement"] == pytest.approx(5 / 9)
    assert (results["side_bias"]["n"], results["side_bias"]["ties"]) == (14, 4)
    # The raters prefer one side in 6 of the 9 comparisons. The judge differs on `smudger` and `idler`, on photo 3.
    assert [results["agreement"][key] for key in ("n", "agreed", "tied")] == [6, 5, 0]
    text = command("results", "--study", rated / "study", "--run", rated / "run")
    for said in ("painter against smudger", "0.75 [", "Bradley-Terry", "were for the left", "0.83 [", "careless"):
        assert said in text


def test_the_owners_file_says_which_method_was_on_which_side(rated, tmp_path):
    for _ in range(2):
        api.results(rated / "study", csv=tmp_path / "all.csv")
    with (tmp_path / "all.csv").open(newline="", encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["counted"] == "1" and not row["check"]]
    assert Counter(row.get(row["choice"], "tie") for row in rows) == {"painter": 9, "smudger": 2, "idler": 3, "tie": 4}


def test_the_report_and_a_submission_carry_it(rated, tmp_path):
    run, study = rated / "run", rated / "study"
    submit(run, tmp_path / "s.json", study=study, methods=["painter"], name="ours")
    assert "W0" not in (tmp_path / "s.json").read_text()
    renamed = {("ours", second): own for (first, second), own in PAIRS_ON_PAPER.items() if first == "painter"}
    for given, options, expected in (
        (run, {"study": study}, PAIRS_ON_PAPER),
        (tmp_path / "s.json", {}, renamed),
        (run, {"study": study, "methods": ["idler", "smudger"]}, {("idler", "smudger"): (3, 2, 1, 0.667)}),
    ):
        page = report(given, tmp_path / "site", **options)
        (human,) = json.loads(page.with_name("report.json").read_text())["human"]
        assert pairs_found(human) == expected
        assert "Win rate" in (page.parent / "tables/human-pairs.md").read_text()
        assert "In a side-by-side study of 3 edits" in page.read_text()


def test_a_paper_gets_mean_win_rates_or_those_against_one_method(rated, tmp_path):
    def cells(study):
        table = HumanBoard(Study("", read_study_ratings(study))).for_paper()
        return {row.name: [cell.text for cell in row.cells] for row in table.rows}

    of_all = cells(rated / "study")
    assert {name: (rate, strength[0]) for name, (rate, strength) in of_all.items()} == {
        "painter": ("0.83", "+"),
        "smudger": ("0.29", "-"),
        "idler": ("0.38", "-"),
    }
    import_rows(tmp_path / "study", on_paper(make_pairwise_study(tmp_path, pairwise=False, against="Painter")))
    assert cells(tmp_path / "study") == {"painter": ["–"], "smudger": ["0.25"], "idler": ["0.08"]}


def test_the_batch_shows_each_method_on_each_side_equally_and_blindly(tmp_path):
    make_benchmark(tmp_path, photos=4, methods=EDITORS)
    study, listed = tmp_path / "study", ("--edits", tmp_path / "edits.json", "--images", tmp_path / "images")
    text = command("create", *(tmp_path / name for name in EDITORS), "--study", study, "--pairwise", *listed)
    assert "too few photos to detect any lead" in text
    rows, design, sides = batch_of(study), read_design(study), Counter()
    assert list(rows[0]) == ["url_org", "url_left", "url_right", "prompt"]
    pngs = [exported(study, row[column]) for row in rows for column in ("url_left", "url_right")]
    assert (len(set(pngs)), len({len(png) for png in pngs})) == (2 * len(rows), 1)
    for row in rows:
        if (task := shown_task(design, row["url_left"])) not in design.checks:
            pictures = (Image.open(io.BytesIO(exported(study, row[side]))) for side in ("url_left", "url_right"))
            shown = [EDITORS[picture.getpixel((32, 24))[1] // 40] for picture in pictures]
            assert shown == task.cells[:2]
            sides[*shown, task.category] += 1
    assert (len(sides), set(sides.values())) == (12, {2})
    template = (study / "export/template.html").read_text()
    assert sorted(re.findall(r"\$\{(.*?)\}", template)) == sorted(rows[0])


def test_a_larger_study_detects_a_smaller_lead(tmp_path):
    benchmark = make_benchmark(tmp_path, {"color": ["red"]}, photos=40)
    methods = [tmp_path / "painter", tmp_path / "smudger"]
    small, large = (api.create(methods, tmp_path / str(n), benchmark, per_type=n, pairwise=True) for n in (10, 40))
    assert 0.5 < large["detectable_win_rate"] < 0.75 < small["detectable_win_rate"]


def test_the_owners_questions_stay_text_and_get_figures_of_their_own(tmp_path):
    asked = ["Follows=Which follows the instruction?", "Which looks <b>real</b> & ${prompt}?"]
    design, study = make_study(tmp_path, questions=asked, raters=1), tmp_path / "study"
    again = ["create", tmp_path / "painter", tmp_path / "smudger", "--edits", tmp_path / "edits.json"]
    again += ["--images", tmp_path / "images", "--study", tmp_path / "again", "--question", asked[0]]
    assert "Raters are asked: “Which follows the instruction?” (Follows)" in command(*again)
    batch_of(study)
    template = (study / "export/template.html").read_text()
    assert ("<b>real" in template, template.count("${prompt}")) == (False, 1)
    import_rows(study, pair_rows(design, "W", lambda _: (1, 0.5)))
    results = api.results(study)
    found = [(own["key"], own["title"], own["pairs"][0]["win_rate"]) for own in results["questions"]]
    assert found == [("choice", "Follows", 1), ("choice2", asked[1], 0.5)]
    assert (results["pairs"][0]["wins"], results["ranking"]) == (4, [])


@pytest.mark.parametrize("questions", [1, 2])
def test_no_fixed_answer_passes_three_checks(tmp_path, questions):
    design = make_study(tmp_path, questions=["A", "B"][:questions])
    for answers, start in product(product(range(3), repeat=questions), (0, 1)):
        ratings = [Rating(1, "link", "", check.id, answers, 20) for check in design.checks[start : start + 3]]
        assert not assess_raters(design, ratings)[0].counted


def test_a_missing_output_loses_and_weighs_its_share_however_little_is_rated(tmp_path):
    benchmark, study = make_benchmark(tmp_path, {"color": ["red"]}, photos=9), tmp_path / "study"
    for lost in ("painter/color/1", "painter/color/2", "painter/color/9", "smudger/color/9"):
        (tmp_path / lost / "red.png").unlink()
    made = api.create(
        [tmp_path / "painter", tmp_path / "smudger"], study, benchmark, pairwise=True, raters=2, per_type=8
    )
    assert (made["edits"], made["missing"]) == (8, 2)
    design = read_design(study)
    assert api.results(study)["pairs"][0]["win_rate"] is None
    for worker, photos, expected in (("A", "345", (3, 0, 1)), ("A", "345678", (6, 0, 2)), ("B", "345678", (12, 0, 4))):
        import_rows(study, pair_rows(design, worker, lambda c, photos=photos: [1] * (c.image_id in photos)))
        assert pairs_found(api.results(study)) == {("painter", "smudger"): (*expected, 0.75)}
    assert "12 ratings of 6 pairs of outputs" in HumanBoard(Study("", read_study_ratings(study))).sentences()[0]


def test_a_sweep_has_one_setting_an_edit_and_a_run_can_be_drawn_from(tmp_path):
    make_benchmark(tmp_path, photos=3)
    for path in list((tmp_path / "painter").rglob("*.png")):
        shutil.copy(path, path.with_stem(f"{path.stem}__seed1"))
    shutil.rmtree(tmp_path / "smudger/color")
    made = api.create_from_run(make_run(tmp_path, lambda *_: True), tmp_path / "study", pairwise=True)
    assert (made["items"], made["raters_per_item"], "expected_width" in made) == (3, 3, False)
    import_rows(tmp_path / "study", pair_rows(read_design(tmp_path / "study"), "W", lambda _: [1]))
    assert [api.results(tmp_path / "study")["agreement"][key] for key in ("n", "tied", "accuracy")] == [3, 3, 0]


def test_a_chained_edit_shows_each_sides_own_last_turn(tmp_path):
    benchmark, study = make_chain(tmp_path), tmp_path / "study"
    api.create([tmp_path / "ours", tmp_path / "theirs"], study, benchmark, pairwise=True, checks=0)
    reds = {
        row.pop("prompt"): {
            k: Image.open(io.BytesIO(exported(study, v))).getpixel((0, 0))[0] for k, v in row.items() if v
        }
        for row in batch_of(study)
    }
    first, second = reds["Merge them"], reds["Go on"]
    assert (first["url_org"], first["url_org2"], len(first), second["url_org"], len(second)) == (10, 20, 4, 10, 5)
    assert {(second[f"url_org_{side}"], second[f"url_{side}"]) for side in ("left", "right")} == {
        (200, 210),
        (100, 110),
    }


@pytest.mark.parametrize(
    "shape",
    [
        lambda side: {"Answer.choice": side.upper()},
        lambda side: {"Answer.choice": side.replace("tie", "About the same")},
        lambda side: {f"Answer.choice.{each}": str(each == side) for each in ("left", "tie", "right")},
        lambda side: {"Answer.taskAnswers": json.dumps([{"choice": {side: True}}])},
    ],
)
def test_every_shape_of_answer_gives_the_same(rated, tmp_path, shape):
    study = shutil.copytree(rated / "study", tmp_path / "study", ignore=shutil.ignore_patterns("*.sqlite"))
    rows = [shape(row.pop("Answer.choice")) | row for row in on_paper(read_design(study))]
    rows.append({"WorkerId": "unsure", "Input.url_left": rows[0]["Input.url_left"], "Answer.choice": "1"})
    outcome = api.import_results([write_results(tmp_path / "r.csv", rows, delimiter=";")], study)
    assert [row["reason"] for row in outcome["unplaced"]] == ["choice is '1', not one of left, tie, right"]
    assert pairs_found(api.results(study)) == PAIRS_ON_PAPER


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["painter"]}, "two methods or more"),
        ({"against": "paintr"}, "did you mean 'painter'"),
        ({"questions": list("abcdef")}, "number of questions"),
        ({"questions": ["A=x", "A=y"]}, "same title"),
        ({"questions": [" "]}, "--question"),
        ({"questions": ["x" * 301]}, "300 characters"),
    ],
)
def test_options_that_do_not_fit(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        make_study(tmp_path, pairwise=True, **options)
    assert not (tmp_path / "study").exists()
