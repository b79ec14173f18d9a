import json

import pytest
from helpers import editval
from study_support import command, crowd_rows, import_rows, make_benchmark, make_study, write_results

from editval.api import study as api
from editval.model.human import QUESTIONS
from editval.study.crowd.answers import read_answers
from editval.study.database import Database, stored_ratings
from editval.study.folder import read_design
from editval.support.errors import InputError

BUCKET = "https://bucket.example.org/study"
#: Three workers' q1. On paper: addition (1 + 0) / 2, and action (1/2 + 1) / 2, as its first item has a rejection.
Q1 = {
    "object_addition/7/7_object_addition_wine+glass_1.5_6.5.png": (3, 2, 0),
    "object_addition/7/7_object_addition_wine+glass_2.0_6.5.png": (1, 1, 3),
    "action/11635/11635_action_stand.png": (2, 1, "rejected"),
    "action/12/12_action_sit.png": (2, 2, 2),
}


def plain(answers):
    return {f"Answer.q{n}": answer for n, answer in enumerate(answers, start=1)}


def ticked(answers, words=("false", "true")):
    return {f"Answer.q{n}_{k}.{k}": words[k == answer] for n, answer in enumerate(answers, start=1) for k in range(4)}


def as_json(answers):
    form = {f"q{n}_{k}": {str(k): k == answer} for n, answer in enumerate(answers, start=1) for k in range(4)}
    return {"Answer.taskAnswers": json.dumps([form])}


def rows_2023(shape=plain):
    return [
        {
            "AssignmentId": f"A{worker}X{number}",
            "WorkerId": f"W{worker}",
            "AssignmentStatus": "Rejected" if q1 == "rejected" else "Submitted",
            "WorkTimeInSeconds": 30,
            "Input.url_edit": f"{BUCKET}/pix2pix/{path}",
            "Input.prompt": "Change the café’s dog",
            "Input.class_name": "dog",
            **shape((3 if q1 == "rejected" else q1, 2, 0)),
        }
        for number, (path, answers) in enumerate(Q1.items())
        for worker, q1 in enumerate(answers)
    ]


def scores(study):
    cells = api.results(study)["methods"]["pix2pix"]
    return {name: (cell["score"], cell["n"], cell["q2"]["mean"], cell["q3"]["mean"]) for name, cell in cells.items()}


ON_PAPER = {"object_addition": (0.5, 2, 2, 0), "action": (0.75, 2, 2, 0)}


@pytest.mark.parametrize(
    ("shape", "dialect"),
    [
        (plain, {}),
        (ticked, {}),
        (as_json, {}),
        (lambda answers: plain(f"{answer},0" for answer in answers), {"delimiter": ";", "encoding": "cp1252"}),
        (lambda answers: ticked(answers, ("FALSCH", "WAHR")), {"delimiter": ";", "encoding": "utf-8-sig"}),
        (lambda answers: ticked(answers, ("0", "1")), {}),
        (as_json, {"delimiter": "\t", "encoding": "utf-16"}),
    ],
)
def test_every_shape_and_its_resaved_form_give_the_score_on_paper(tmp_path, shape, dialect):
    import_rows(tmp_path / "clean", rows_2023())
    resaved = write_results(tmp_path / "resaved.csv", rows_2023(shape), **dialect)
    outcome = api.import_results([resaved], tmp_path / "study")
    assert (outcome["added"], outcome["rejected"], outcome["unplaced"]) == (11, 1, [])
    assert scores(tmp_path / "study") == ON_PAPER
    assert api.import_results([resaved], tmp_path / "clean")["already_there"] == 11


def test_the_commands_need_no_edit_list_and_a_second_import_changes_nothing(tmp_path):
    study, results = tmp_path / "study", write_results(tmp_path / "results.csv", rows_2023(ticked))
    assert "11 ratings added" in command("import", results, "--study", study)
    before = {path: path.read_bytes() for path in study.glob("[!.]*")}
    assert "0 ratings added, 11 already there" in command("import", results, "--study", study)
    assert {path: path.read_bytes() for path in study.glob("[!.]*")} == before
    cell = json.loads(command("results", "--study", study, "--json"))["methods"]["pix2pix"]["action"]
    assert (cell["score"], cell["n"]) == (0.75, 2)
    with pytest.raises(InputError, match="has no images"):
        api.export(study)


def test_a_file_in_another_encoding_is_read_by_its_name(tmp_path):
    rows = [row | {"Input.prompt": "Собака"} for row in rows_2023(lambda given: ticked(given, ("ЛОЖЬ", "ИСТИНА")))]
    results = write_results(tmp_path / "r.csv", rows, encoding="cp1251")
    command("import", results, "--study", tmp_path / "study", "--encoding", "cp1251")
    assert scores(tmp_path / "study") == ON_PAPER


def test_a_whole_mechanical_turk_file_with_short_rows(tmp_path, shared):
    fixed = (shared / "editval/mturk_results_header.csv").read_text().strip().replace('"', "").split(",")
    path = write_results(tmp_path / "results.csv", [dict.fromkeys(fixed, "") | row for row in rows_2023(ticked)])
    path.write_text(path.read_text().replace("\n", ",Approve,Reject\n", 1))
    api.import_results([path], tmp_path / "study")
    assert scores(tmp_path / "study") == ON_PAPER


@pytest.mark.parametrize(
    ("address", "prompt", "expected"),
    [
        ("m/action/11635/11635_action_stand_1.5_6.5.png", "", ("m", "action", "11635", "stand", "1.5_6.5")),
        ("my%20model/size/9/9_size_small.jpg?v=2", "", ("my model", "size", "9", "small", "")),
        ("size/alter_parts/9/9_alter_parts_add_tie_7.png", "", ("size", "alter_parts", "9", "add tie", "7")),
        (
            "m/positional-addition/9/9_positional-addition_bag below.png",
            "",
            ("m", "positional_addition", "9", "bag below", ""),
        ),
        ("m/style/9/9_style_1950s_seed3.png", "", ("m", "style", "9", "1950s", "seed3")),
        ("m/shape/9/9_shape_boeing_747_2.png", "Make it a Boeing 747", ("m", "shape", "9", "boeing 747", "2")),
        ("m/color/a_1/red.png", "", ("m", "color", "a_1", "red", "")),
    ],
)
def test_method_and_edit_come_from_the_address(tmp_path, address, prompt, expected):
    import_rows(tmp_path / "study", [{"Input.url_edit": f"{BUCKET}/{address}", "Input.prompt": prompt, "Answer.q1": 2}])
    [item] = read_design(tmp_path / "study").items
    assert (item.method, item.edit_type, item.image_id, item.to, item.variant) == expected


def test_an_edit_list_spells_the_edits_and_refuses_others(tmp_path):
    benchmark = make_benchmark(tmp_path, {"color": ["Dark-red"]}, methods=())
    rows = [{"Input.url_edit": f"m/color/1/1_color_{to}.png", "Answer.q1": 2} for to in ("dark_red_best", "blue")]
    outcome = api.import_results([write_results(tmp_path / "r.csv", rows)], tmp_path / "study", benchmark)
    [item] = read_design(tmp_path / "study").items
    assert (item.class_name, item.to, item.variant) == ("dog", "Dark-red", "best")
    assert list(read_design(tmp_path / "study").photos) == ["1"]
    assert "no edit of the list" in outcome["unplaced"][0]["reason"]


def test_rows_that_cannot_be_placed_are_listed_and_the_rest_is_taken(tmp_path):
    rows = rows_2023()
    rows[0]["Input.url_edit"] = f"{BUCKET}/cat.png"
    rows[1]["Input.url_edit"] = f"{BUCKET}/pix2pix/action/12/12_unedited.png"
    rows[2]["Answer.q1"] = ""
    rows[3]["Answer.q2"] = "7"
    rows.append(rows[4] | {"AssignmentId": "again", "Answer.q1": 3})
    done = editval("study", "import", write_results(tmp_path / "r.csv", rows), "--study", tmp_path / "study")
    assert "7 ratings added" in done.stdout
    for line, reason in ((2, "does not end in"), (3, "names no target"), (4, "q1 is not"), (5, "'7'"), (14, "already")):
        assert reason in done.stderr.split(f"line {line}: ")[1].splitlines()[0]


@pytest.mark.parametrize(
    ("row", "answers"),
    [
        ({"Answer.q1": "adequately applied", "Answer.q2": "", "Answer.quality": "good"}, (2, None, None)),
        ({"Answer.q1.0": "false", "Answer.q1.3": "True", "Answer.q2_1.on": "true"}, (3, 1, None)),
        ({"Answer.taskAnswers": '[{"q1": "0", "q2": {"3": true, "1": false}, "q3": 1}]'}, (0, 3, 1)),
    ],
)
def test_other_templates_answers(row, answers):
    assert read_answers(row, QUESTIONS) == answers


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"Answer.q1_0.0": "true", "Answer.q1_2.2": "true"}, "several answers: 0 and 2"),
        ({"Answer.q1_2.2": "maybe"}, "neither true nor false"),
        ({"Answer.q1": "2.5"}, "not one of 0, 1, 2, 3"),
        ({"Answer.taskAnswers": "[" * 9000}, "not valid JSON"),
        ({"Answer.taskAnswers": "[" * 90_000}, "over the limit"),
        ({"Answer.taskAnswers": "[3]"}, "not answered"),
    ],
)
def test_an_unclear_answer_is_never_guessed(row, reason):
    with pytest.raises(ValueError, match=reason):
        read_answers(row, QUESTIONS)


def test_a_later_rejection_withdraws_a_rating_until_it_is_approved(tmp_path):
    row = rows_2023()[0]
    for status, kept in (("Submitted", 1), ("Rejected", 0), ("Submitted", 0), ("Approved", 1)):
        import_rows(tmp_path / "study", [row | {"AssignmentStatus": status}])
        assert len(stored_ratings(tmp_path / "study")) == kept
    assert import_rows(tmp_path / "study", [row | {"Reject": "blank answers"}])["withdrawn"] == 1


@pytest.mark.parametrize("number", ["1200.0", "1,200", "1.200,00", "1.2E+03", "'1200"])
def test_a_resaved_number_is_the_same_worker_and_time(tmp_path, number):
    import_rows(tmp_path / "study", [rows_2023()[0] | {"WorkerId": number, "WorkTimeInSeconds": number}])
    assert [(rating.name, rating.seconds) for rating in stored_ratings(tmp_path / "study")] == [("1200", 1200)]


def test_rows_without_a_worker_count_once_each(tmp_path):
    rows = [{"Input.url_edit": "m/size/9/9_size_small.png", "Answer.q1": q1} for q1 in (2, 2, 0)]
    assert [import_rows(tmp_path / "study", order)["added"] for order in (rows, rows[::-1])] == [3, 0]


def test_anonymous_files_that_agree_all_count_and_each_only_once(tmp_path):
    rows = [{"Input.url_edit": f"m/size/{n}/{n}_size_small.png", "Answer.q1": 2} for n in range(4)]
    paths = [write_results(tmp_path / f"{name}.csv", rows) for name in "abc"]
    added = [api.import_results(given, tmp_path / "study")["added"] for given in (paths[:2], paths[2:], paths[::-1])]
    assert added == [8, 4, 0]


def test_anonymous_ratings_of_an_earlier_format_are_not_imported_twice(tmp_path):
    rows = [{"Input.url_edit": "m/size/9/9_size_small.png", "Answer.q1": 2}]
    paths = [write_results(tmp_path / f"{name}.csv", rows) for name in "ab"]
    api.import_results(paths[:1], tmp_path / "study")
    with Database(tmp_path / "study") as database:
        database.rows("UPDATE assignments SET ticket = ''")
    assert [api.import_results(paths, tmp_path / "study")["added"] for _ in range(2)] == [1, 0]


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["0.873", "12.873", "1,200"], [0.873, 12.873, 1200]),
        (["0,873", "12,873", "7"], [0.873, 12.873, 7]),
        (["1.2873E+01", "8,73e-1", "１２．５"], [12.873, 0.873, 12.5]),
        (["2,5", "1,200", "soon"], [2.5, 1.2, None]),
    ],
)
def test_a_time_may_have_three_decimals(tmp_path, cells, seconds):
    rows = [rows_2023()[0] | {"WorkerId": f"W{n}", "WorkTimeInSeconds": cell} for n, cell in enumerate(cells)]
    import_rows(tmp_path / "study", rows)
    assert [rating.seconds for rating in stored_ratings(tmp_path / "study")] == seconds


def test_an_answer_to_a_question_that_was_not_asked_is_not_counted(tmp_path):
    design = make_study(tmp_path, {"object_replacement": ["cat"], "color": ["red"]}, methods=["painter"])
    import_rows(tmp_path / "study", crowd_rows(design, "W", lambda _: (3, 1, 3)))
    cells = api.results(tmp_path / "study")["methods"]["painter"]
    assert {name: cell["q2"]["mean"] for name, cell in cells.items()} == {"object_replacement": None, "color": 1}


def test_results_go_to_the_study_they_came_from(tmp_path):
    design = make_study(tmp_path / "a")
    make_study(tmp_path / "b", seed=1)
    rows = crowd_rows(design, "W", lambda item: (3, 3, 3))
    for study, message in (("b/study", "not an edited image of this"), ("new", "give that study"), ("a", "left alone")):
        with pytest.raises(InputError, match=message):
            import_rows(tmp_path / study, rows)
    assert not (tmp_path / "new").exists()
    assert import_rows(tmp_path / "a/study", rows)["added"] == 12
    with pytest.raises(InputError, match="has no answers"):
        api.import_results(api.export(tmp_path / "a/study")["batches"], tmp_path / "a/study")
