import json
import shutil

import pytest
from PIL import Image
from study_support import command, crowd_rows, import_rows, make_benchmark, make_run, make_study

from editval import report, score
from editval.api import study as api
from editval.model.human import Exclusion
from editval.study.folder import read_design
from editval.study.ratings import read_study_ratings
from editval.study.sample import draw_sample
from editval.support.errors import InputError


def painter_wins(item):
    return (3, 3, 3) if item.method == "painter" else (0, 1, 1)


@pytest.fixture
def study(tmp_path):
    """One careful worker, one who slipped in one of two checks, and two bad ones who say the opposite."""
    design = make_study(tmp_path, min_seconds=None)
    rows = crowd_rows(design, "W-careful", painter_wins)
    rows += crowd_rows(design, "W-slipped", painter_wins)[:-2]
    rows[-1] |= dict.fromkeys(("Answer.q1", "Answer.q2", "Answer.q3"), 3)
    rows += crowd_rows(design, "W-careless", lambda item: (0, 0, 0), lambda kind: (0, 0, 0))
    rows += crowd_rows(design, "W-hasty", lambda item: (0, 0, 0), seconds=2)
    import_rows(tmp_path / "study", rows)
    return tmp_path / "study"


def painter(results):
    return results["methods"]["painter"]["color"]["score"]


def test_flagged_raters_are_left_out_and_the_rule_is_stated(study):
    results = api.results(study)
    flags = {rater["name"]: rater["flags"] for rater in results["raters"]}
    assert flags == {"W-careful": [], "W-slipped": [], "W-careless": ["failed checks"], "W-hasty": ["rushed"]}
    assert (painter(results), results["alpha"]) == (1, {"q1": 1, "q2": 1, "q3": 1})
    text = command("results", "--study", study)
    for said in (
        "more than a third",
        "under 3 seconds",
        "2 of 4 raters, and left out",
        "W-hasty",
        "16 of its 24 ratings",
    ):
        assert said in text


def test_the_rule_can_be_switched_off_once_or_for_good(study):
    assert painter(json.loads(command("results", "--study", study, "--keep-flagged", "--json"))) == 0.5
    assert api.results(study, min_seconds=0)["exclusion"]["flagged"] == 1
    assert read_study_ratings(study).exclusion.applied
    api.results(study, keep_flagged=True, save_rule=True)
    assert {len(item.answers) for item in read_study_ratings(study).items} == {4}
    assert painter(api.results(study, keep_flagged=False)) == 1


def test_the_owner_overrules_a_flag_either_way_and_the_results_say_so(study):
    assert "3 of 4 raters count" in command("overrule", "--study", study, "--keep", "W-hasty")
    api.overrule(study, exclude=["crowd:W-careful"])
    results = api.results(study)
    assert painter(results) == 0.5
    assert [rater["name"] for rater in results["raters"] if rater["counted"]] == ["W-hasty", "W-slipped"]
    exclusion = read_study_ratings(study).exclusion
    assert (exclusion.flagged, exclusion.overruled_kept, exclusion.overruled_excluded, exclusion.counted) == (
        2,
        1,
        1,
        2,
    )
    assert "overruled the rule, and counted 1 flagged rater and left out 1" in command("results", "--study", study)
    api.overrule(study, exclude=["W-careless"])
    assert Exclusion(**api.results(study, keep_flagged=True)["exclusion"]).counted == 2
    with pytest.raises(InputError, match="did you mean 'W-hasty'"):
        api.overrule(study, reset=["W-careful", "W-hastu"])
    assert painter(api.results(study)) == 0.5
    api.overrule(study, reset=["W-careful", "W-hasty", "W-careless"])
    assert (painter(api.results(study)), read_study_ratings(study).exclusion.overruling) == (1, "")


def test_what_is_said_of_flagged_raters_is_what_became_of_them(study):
    def said(*options):
        return command("results", "--study", study, *options)

    api.overrule(study, keep=["W-hasty"])
    assert "Flagged: 2 of 4 raters, and 1 of those left out." in said()
    api.overrule(study, keep=["W-careless"])
    assert "Flagged: 2 of 4 raters, but counted all the same." in said()
    assert Exclusion(rule="", applied=True, raters=1, flagged=0).outcome == "No rater is flagged."


def test_the_file_of_answers_replaces_only_its_own_kind(study, tmp_path):
    imported = tmp_path / "results.csv"
    before = imported.read_bytes()
    with pytest.raises(InputError, match="left alone"):
        api.results(study, csv=imported)
    assert imported.read_bytes() == before
    for keep_flagged in (False, True):
        api.results(study, csv=tmp_path / "all.csv", keep_flagged=keep_flagged)
    assert ",0\n" not in (tmp_path / "all.csv").read_text()


def test_an_unfinished_study_weighs_missing_images_by_their_share(tmp_path):
    benchmark = make_benchmark(tmp_path, {"color": ["red"]}, photos=16, methods=["painter"])
    for photo in (1, 2):
        (tmp_path / f"painter/color/{photo}/red.png").unlink()
    study = tmp_path / "study"
    api.create([tmp_path / "painter"], study, benchmark, per_type=None, raters=1)
    import_rows(study, crowd_rows(read_design(study), "W", lambda i: (3, 3, 3) if i.image_id in ("3", "4") else None))
    results = api.results(study, make_run(tmp_path, lambda *_: True, ["painter"]))
    for cell in (results["methods"]["painter"]["color"], results["corrected"]["painter"]):
        assert (cell["score"], cell["provisional"]) == (0.875, True)
    assert results["agreement"]["ranking"]["methods"]["painter"]["people"] == 0.875
    assert "0.88§" in command("results", "--study", study)


def test_categories_that_wait_for_raters_keep_their_weight_beside_one_with_no_images(tmp_path):
    benchmark = make_benchmark(tmp_path, {name: ["x"] for name in ("color", "size", "style")}, 4, ["painter"])
    for path in tmp_path.glob("painter/style/*/x.png"):
        path.write_text("cut off")
    study = tmp_path / "study"
    api.create([tmp_path / "painter"], study, benchmark)
    import_rows(study, crowd_rows(read_design(study), "W", lambda i: (3, 3, 3) if i.category == "color" else None))
    run = score(
        [tmp_path / "painter"], tmp_path / "run", edits=benchmark, judge=lambda source, edited, instruction: True
    )
    cell = api.results(study, run.path)["corrected"]["painter"]
    assert (cell["score"], cell["borrowed_types"]) == (pytest.approx(2 / 3), ["size"])


def test_the_report_keeps_the_order_of_methods_that_was_asked_for(study, tmp_path):
    page = report(make_run(tmp_path, lambda *_: True), tmp_path / "site", study=study, methods=["smudger", "painter"])
    for name in ("human", "human-questions"):
        text = (page.parent / f"tables/{name}.csv").read_text()
        assert text.index("smudger") < text.index("painter")


def test_ratings_for_reports_name_nobody_and_have_no_checks(study, tmp_path):
    ratings = read_study_ratings(study)
    assert len(ratings.items) == 8
    assert "W-" not in ratings.model_dump_json()
    api.results(study, csv=tmp_path / "all.csv")
    assert (tmp_path / "all.csv").read_text().count("W-") == 46


def test_agreement_and_correction_worked_out_on_paper(tmp_path):
    """People pass `painter` on photos 1 to 3 and `smudger` on 1. The judge passes them on 1 to 2, and on 1 to 4."""
    design = make_study(tmp_path, {"color": ["red"]}, photos=4)
    people, judge = {"painter": 3, "smudger": 1}, {"painter": 2, "smudger": 4}
    rows = crowd_rows(design, "W", lambda item: (3 * (int(item.image_id) <= people[item.method]), 3, 3))
    import_rows(tmp_path / "study", rows)
    run = make_run(tmp_path, lambda method, edit: int(edit.image_id) <= judge[method])
    results = api.results(tmp_path / "study", run)
    items, ranking = results["agreement"]["items"], results["agreement"]["ranking"]
    assert items["applied_by"] == {"both": 3, "judge_only": 3, "people_only": 1, "neither": 1}
    assert (items["accuracy"], items["kappa"], ranking["kendall_tau"]) == (0.5, 0, -1)
    assert ranking["methods"]["painter"] == {"people": 0.75, "judge": 0.5, "n": 4}
    # With everything rated, nothing is left for the judge to add.
    assert {m: (c["score"], c["judge"]) for m, c in results["corrected"].items()} == {
        "painter": (0.75, 0.5),
        "smudger": (0.25, 1),
    }
    assert "Human-corrected score" in command("results", "--study", tmp_path / "study", "--run", run)


def test_a_sample_corrects_a_lenient_judge(tmp_path):
    """People pass 40% of the edits, and the judge those and 20% more."""
    targets = {"color": [f"shade {letter}" for letter in "abcde"]}
    design = make_study(tmp_path, targets, photos=40, methods=["painter"], per_type=80)
    import_rows(tmp_path / "study", crowd_rows(design, "W", lambda item: (3 * (item.to[-1] in "ab"), 3, 3)))
    run = make_run(tmp_path, lambda method, edit: edit.to[-1] in "abc", ["painter"])
    cell = api.results(tmp_path / "study", run)["corrected"]["painter"]
    assert (cell["judge"], cell["n"], cell["outputs"]) == (0.6, 80, 200)
    assert cell["low"] < 0.4 < cell["high"] < 0.6
    assert cell["high"] - cell["low"] < cell["people_alone"]["high"] - cell["people_alone"]["low"]


def test_ratings_of_other_images_are_not_paired(study, tmp_path, caplog):
    Image.new("RGB", (9, 9)).save(tmp_path / "painter/color/1/red.png")
    assert api.results(study, make_run(tmp_path, lambda *_: True))["agreement"]["items"]["n"] == 7
    assert "painter: the run lacks 1 of the rated images" in caplog.text


def test_a_run_of_another_list_is_refused(study, tmp_path):
    make_benchmark(tmp_path / "other", photos=3)
    with pytest.raises(InputError, match="another one"):
        api.results(study, make_run(tmp_path / "other", lambda *_: True))


def test_a_2023_study_pairs_with_a_run_of_its_images(tmp_path):
    make_benchmark(tmp_path, {"object_addition": ["wine glass"], "color": ["red"]})
    for path in list(tmp_path.glob("painter/object_addition/*/*.png")):
        for setting in ("0.5", "0.05"):
            shutil.copy(path, path.with_name(f"{path.parent.name}_object_addition_wine_glass_best_{setting}.png"))
        path.unlink()
    addresses = [path.relative_to(tmp_path).as_posix() for path in tmp_path.glob("painter/object_addition/*/*.png")]
    import_rows(
        tmp_path / "study", [{"Input.url_edit": address, "Answer.q1": 3 * ("0.5" in address)} for address in addresses]
    )
    results = api.results(tmp_path / "study", make_run(tmp_path, lambda *_: True))
    assert results["agreement"]["items"]["applied_by"] == {"both": 2, "judge_only": 2, "people_only": 0, "neither": 0}
    assert results["corrected"]["painter"]["unrated_types"] == ["color"]


def test_a_type_whose_drawn_outputs_are_missing_still_lowers_the_corrected_score(tmp_path):
    benchmark = make_benchmark(tmp_path, photos=10)
    for edit in draw_sample(benchmark.select(["color"]).edits, 9, seed=0):
        (tmp_path / "painter" / benchmark.output_path(edit)).unlink()
    api.create([tmp_path / "painter"], tmp_path / "study", benchmark, per_type=4)
    import_rows(tmp_path / "study", crowd_rows(read_design(tmp_path / "study"), "W", painter_wins))
    cell = api.results(tmp_path / "study", make_run(tmp_path, lambda *_: True))["corrected"]["painter"]
    assert cell["score"] == pytest.approx(11 / 20)
