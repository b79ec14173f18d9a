import json

import pytest
from helpers import editval
from hypothesis import given
from hypothesis import strategies as st
from made_up_runs import edit_list, manifest_for, random_rows, row, save_run
from study_support import crowd_rows, import_rows, make_run, make_study

from editval.api.report import report
from editval.api.submit import submit
from editval.store.submissions import read_result
from editval.support.errors import InputError

EDITS = edit_list()


def figures(index):
    return json.loads(index.with_name("report.json").read_text())


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private-folder")
    rows = random_rows("mine", EDITS, 0.5) + random_rows("blank", EDITS, 0)
    rows[0] = row("mine", EDITS[0], "unreadable", reason=f"{folder}/x.png: cut off")
    manifest = manifest_for(rows, controls=["blank"])
    manifest.methods[0].generation = {"editor": f"{folder}/edit.py:run", "seeds": [3], "outputs": {"x": str(folder)}}
    manifest.methods[0].unmatched = ["private-folder.png"]
    return save_run(folder / "run", rows, manifest, pictures=True)


@pytest.fixture(scope="module")
def text(run):
    return submit(run, run.with_name("mine.json")).run.path.read_text()


def test_a_submission_gives_the_runs_figures_and_nothing_private(run, tmp_path):
    file = tmp_path / "mine.json"
    editval(
        "submit", run, "--out", file, "--name", "Ours", "--description", "A test.", "--url", "https://example.org/p"
    )
    assert "private-folder" not in file.read_text()
    index = report(file, tmp_path / "site")
    expected = json.loads((run / "summary.json").read_text())["methods"]["mine"]
    assert figures(index)["automatic"][0]["methods"] == {"Ours": expected | {"submitted": True}}
    for words in ("A test.", 'href="https://example.org/p"', "…/edit.py:run"):
        assert words in index.read_text()


def test_a_run_beside_its_own_submission_counts_once(run, text, tmp_path):
    index = report([run.with_name("mine.json"), run, run], tmp_path / "site")
    assert list(figures(index)["automatic"][0]["methods"]) == ["mine", "blank"]
    for path in (tmp_path / "site").rglob("*.*"):
        assert b"private-folder" not in path.read_bytes(), path


def test_a_submission_cannot_bring_local_files_into_a_report(run, text, tmp_path):
    data = json.loads(text)
    data["manifest"]["benchmark"]["photos"] = json.loads((run / "manifest.json").read_text())["benchmark"]["photos"]
    (tmp_path / "s.json").write_text(json.dumps(data))
    report(tmp_path / "s.json", tmp_path / "site")
    assert not list((tmp_path / "site/images").iterdir())


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda d: d["rows"].pop(), "declares 24 rows for 'mine' and has 23"),
        (lambda d: d["rows"].append(d["rows"][3]), "row 25 repeats"),
        (lambda d: d["rows"][1].update(to="else"), "row 2 is of the edit"),
        (lambda d: d["rows"][1].update(method="else"), "row 2 is of the method"),
        (lambda d: d["rows"][1].update(applied=False, clean=True), "clean success"),
        (lambda d: d["rows"][0].update(applied=True), "rows.0: `applied`"),
        (lambda d: d["rows"][1].update(confidence=7), "rows.1.confidence"),
        (lambda d: d["rows"][1].update(confidence=float("nan")), "NaN"),
        (lambda d: d["rows"][1].update(reason="\ud800"), "Unicode"),
        (lambda d: d["manifest"]["benchmark"].update(sha256="0"), "digest"),
        (lambda d: d["manifest"]["benchmark"].update(official=True), "claims the official list"),
        (lambda d: d["manifest"]["benchmark"]["photos"].clear(), "no digest of the photo"),
        (lambda d: d["methods"]["mine"].update(url="javascript:go()"), "methods.mine.url"),
        (lambda d: d.update(format_version=99), "upgrade editval"),
        (lambda d: d.pop("manifest"), "manifest"),
        (lambda d: d.clear(), "not a submission"),
    ],
)
def test_a_bad_submission_is_refused_by_name_before_anything_is_written(run, text, tmp_path, spoil, words):
    data = json.loads(text)
    spoil(data)
    (tmp_path / "theirs.json").write_text(json.dumps(data))
    with pytest.raises(InputError, match=rf"theirs\.json.*{words}"):
        report([run, tmp_path / "theirs.json"], tmp_path / "site")
    assert not (tmp_path / "site").exists()


@given(st.data())
def test_any_one_wrong_value_is_refused_or_reported(text, tmp_path_factory, data):
    whole = json.loads(text)
    inner = whole
    while True:
        key = data.draw(st.sampled_from(list(inner) if isinstance(inner, dict) else range(len(inner))))
        if not (isinstance(inner[key], dict | list) and inner[key] and data.draw(st.integers(0, 5))):
            break
        inner = inner[key]
    inner[key] = data.draw(st.sampled_from([None, -1, 1e300, "", "<b>", [], {}, True]))
    folder = tmp_path_factory.mktemp("fuzz")
    (folder / "s.json").write_text(json.dumps(whole))
    try:
        assert "<b>" not in str(
            report(folder / "s.json", folder / "site").with_name("tables").joinpath("automatic.md").read_text()
        )
    except InputError as error:
        assert "s.json" in str(error)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_submission_saved_by_windows_reads_the_same(run, text, tmp_path, encoding):
    (tmp_path / "s.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_result(tmp_path / "s.json").run.rows == read_result(run.with_name("mine.json")).run.rows


def test_only_a_submission_is_overwritten(run, text):
    submit(run, run.with_name("mine.json"))
    assert run.with_name("mine.json").read_text() == text
    before = (run / "manifest.json").read_text()
    assert "left alone" in editval("submit", run, "--out", run / "manifest.json", status=2).stderr
    assert (run / "manifest.json").read_text() == before


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"methods": ["mien"]}, "did you mean 'mine'"),
        ({"methods": ["mine", "blank"], "name": "x"}, "--name is for one method"),
        ({"url": "example.org"}, "--url must start"),
    ],
)
def test_bad_options(run, tmp_path, options, words):
    with pytest.raises(InputError, match=words):
        submit(run, tmp_path / "s.json", **options)


@pytest.fixture
def studied(tmp_path):
    """Everyone calls the painter's edits applied, and of the smudger's only the colour ones."""
    design = make_study(tmp_path)

    def answer(item):
        return (3 if item.method == "painter" or item.edit_type == "color" else 1, 2, 2)

    import_rows(tmp_path / "study", [r for n in range(3) for r in crowd_rows(design, f"WORKER{n}", answer)])
    return make_run(tmp_path, lambda method, edit: True), tmp_path / "study"


def test_a_study_reaches_the_report_directly_or_through_submissions_without_its_raters(studied, tmp_path):
    run, study = studied
    files = [submit(run, tmp_path / f"{m}.json", study=study, methods=[m]).run.path for m in ("smudger", "painter")]
    assert "painter" not in files[0].read_text()
    editval("report", run, "--study", study, "--out", tmp_path / "direct")
    for index in (
        tmp_path / "direct/index.html",
        report(files, tmp_path / "a"),
        report(files, tmp_path / "b", study=study),
    ):
        (human,) = figures(index)["human"]
        assert {m: (s["rank"], s["overall"]["score"]) for m, s in human["standings"].items()} == {
            "painter": (1, 1),
            "smudger": (2, 0.5),
        }
        mark = "‡" * (index.parent.name == "a")  # only there do the ratings come from the submissions
        assert f"| smudger{mark} (3 raters) | 0.00 [" in (index.parent / "tables/human.md").read_text()
        for path in [*files, *index.parent.rglob("*.*")]:
            assert b"WORKER" not in path.read_bytes(), path
            assert str(tmp_path).encode() not in path.read_bytes(), path


def test_a_study_of_other_images_is_not_submitted(studied, tmp_path, caplog):
    _, study = studied
    changed = next((tmp_path / "painter").rglob("*.png"))
    changed.write_bytes((tmp_path / "images/1.png").read_bytes())
    run = make_run(tmp_path, lambda method, edit: True)
    with pytest.raises(InputError, match="people rated another image"):
        submit(run, tmp_path / "s.json", study=study)
    report(run, tmp_path / "site", study=study)
    assert "people rated another image" in caplog.text
