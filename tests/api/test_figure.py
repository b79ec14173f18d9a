import json
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import editval
from made_up_runs import L1, OLD_RULES, row, save_run, table_list
from matplotlib import font_manager
from PIL import Image
from study_support import VOTES, import_rows, make_pairwise_study, make_study, pair_rows

from editval.api.figure import figure
from editval.api.submit import submit
from editval.model.edits import Edit
from editval.pages.figures import curve
from editval.store.runs import read_run
from editval.support.errors import InputError

PRICED = Edit(image_id="0", id="a,b", instruction=r"$5 or $\frac <b>", category="weather")
CHINESE = Edit(image_id="1", id="cn", instruction="把天空变成日落" * 4, category="weather")
EDITS = [*table_list(), PRICED, CHINESE]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """`_base` lacks one output and fails one edit. The sweep applies fewer edits at 2 than at 10, and keeps more."""
    rows = [row("_base", e, {"e0-0": "missing", "e1-1": False}.get(e.id, True), preserved=True) for e in EDITS]
    rows += [row("ours", e, True, variant="steps=10", preserved=False) for e in EDITS]
    rows += [row("ours", e, e.id != "e1-2", variant="steps=2", preserved=True) for e in EDITS]
    rows += [row("blank", e, False, preserved=True) for e in EDITS]
    return save_run(tmp_path_factory.mktemp("figure") / "run", rows, controls=["blank"], pictures=True)


def texts(svg):
    return [node.text for node in ElementTree.parse(svg).iterfind(".//{*}text")]


def test_the_command_needs_only_runs_and_a_file(run, tmp_path):
    drawn = json.loads(editval("figure", run, "--out", tmp_path / "new/grid.pdf", "--json").stdout)
    assert drawn["methods"] == ["ours@steps=2", "ours@steps=10", "_base"]
    assert len(drawn["edits"]) == 5
    assert "random sample (seed 0) of the 10 edits" in drawn["caption"]
    assert (tmp_path / "new/grid.pdf").read_bytes().startswith(b"%PDF")


def test_a_pdf_of_latin_text_embeds_truetype(run, tmp_path):
    assert b"/Type3" not in figure(run, tmp_path / "grid.pdf", ids="a,b", verdicts=True).path.read_bytes()


def test_each_picture_is_in_its_row_and_column(run, tmp_path):
    drawn = figure(run, tmp_path / "grid.png", ids=["e1-3,e0-1"], methods=["_base", "blank"])
    assert (drawn.edits, drawn.methods) == (["e1-3", "e0-1"], ["_base", "blank"])
    assert "chosen by hand" in drawn.caption
    scored, pixels = read_run(run), np.asarray(Image.open(drawn.path).convert("RGB"))
    folders = {method.name: method.path for method in scored.manifest.methods}

    def middle(path):
        """Each made-up picture has a colour of its own."""
        return np.median(np.argwhere((pixels == Image.open(path).getpixel((80, 80))).all(axis=2)), axis=0)

    places = []
    for edit in drawn.edits:
        rows = [r for r in scored.rows if r.id == edit and r.method in drawn.methods]
        source = scored.manifest.benchmark.photos[rows[0].image_id].path
        places.append([middle(source), *(middle(f"{folders[r.method]}/{r.file}") for r in rows)])
    down, across = np.moveaxis(places, 2, 0)
    assert (np.diff(down, axis=0) > 200).all() and (abs(np.diff(down, axis=1)) < 20).all()
    assert (np.diff(across, axis=1) > 200).all() and (abs(np.diff(across, axis=0)) < 20).all()


def test_a_sample_follows_its_seed(run, tmp_path):
    first, again, other = (figure(run, tmp_path / f"{n}.svg", rows=2, seed=n // 2) for n in range(3))
    assert first.path.read_bytes() == again.path.read_bytes()
    assert first.edits != other.edits and "(seed 1)" in other.caption


def test_disagreement_is_between_outputs_that_exist(run, tmp_path):
    drawn = figure(run, tmp_path / "grid.svg", disagree=True, verdicts=True)
    assert sorted(drawn.edits) == ["e1-1", "e1-2"]
    assert "not typical" in drawn.caption and "disagree most in “Applied”" in drawn.caption
    assert texts(drawn.path).count("✗ not applied") == 2


def test_users_words_stay_text(run, tmp_path):
    words = texts(figure(run, tmp_path / "grid.svg", ids=["a,b", "cn", "e0-0"]).path)
    assert {PRICED.instruction, "_base", "no output"} <= set(words)
    lines = [line for line in words if not line.isascii()]
    assert len(lines) > 1 and "".join(lines) == CHINESE.instruction


def test_characters_without_a_font_are_named(run, tmp_path, caplog, monkeypatch):
    fonts = font_manager.fontManager
    monkeypatch.setattr(fonts, "ttflist", [font for font in fonts.ttflist if font.name == "DejaVu Sans"])
    figure(run, tmp_path / "grid.pdf", ids="cn", methods="_base")
    assert "no installed font has 变" in caplog.text


def test_the_chart_draws_a_sweep_as_a_curve_and_names_who_is_left_out(run, tmp_path):
    half = [row("half", e, e.category == "weather" or "missing") for e in EDITS]
    other = save_run(tmp_path / "other", half, pictures=True)
    drawn = figure([run, other], tmp_path / "chart.svg", chart=True)
    assert drawn.methods == ["ours@steps=2", "ours@steps=10", "_base", "blank"]
    assert {"ours (steps)", "2", "10", "_base", "controls", "Preserved", "Applied"} <= set(texts(drawn.path))
    assert "A curve joins" in drawn.caption and "Not shown: half (not measured)." in drawn.caption


def test_without_preservation_the_chart_takes_a_metric(tmp_path):
    rows = [row("a", edit, True, metrics={"l1": 0.1}) for edit in EDITS]
    with pytest.raises(InputError, match="Score with --preservation or --metrics"):
        figure(save_run(tmp_path / "plain", rows, protocol=OLD_RULES), tmp_path / "chart.svg", chart=True)
    drawn = figure(save_run(tmp_path / "run", rows, protocol=OLD_RULES, metrics=[L1]), tmp_path / "c.svg", chart=True)
    assert "L1 (lower is better)" in texts(drawn.path) and "compared with the source" in drawn.caption


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("a.jpg", {}, "must end in .pdf, .png or .svg"),
        ("a.png", {"ids": "e0-9"}, "no edit has the id 'e0-9'; did you mean"),
        ("a.png", {"rows": 0}, "from 1 to 40"),
        ("a.png", {"ids": "cn", "disagree": True}, "does not go with"),
        ("a.png", {"chart": True, "rows": 3}, "for the grid"),
        ("a.png", {"chart": True, "x": "nonsense"}, "unknown measure"),
        ("a.png", {"methods": "_base", "disagree": True}, "on no edit"),
    ],
)
def test_bad_options_are_named_and_nothing_is_written(run, tmp_path, name, options, words):
    with pytest.raises(InputError, match=words):
        figure(run, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.png", "a.pdf", "a.svg"])
def test_only_a_figure_is_replaced(run, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="left alone"):
        figure(run, tmp_path / name)
    assert (tmp_path / name).read_text() == "mine"
    (tmp_path / name).unlink()
    for edit in ("e0-1", "e0-2"):
        assert figure(run, tmp_path / name, ids=edit, methods="_base").edits == [edit]


def test_a_grid_needs_pictures(tmp_path):
    run = save_run(tmp_path / "gone", [row("a", EDITS[0], True)], pictures=True)
    submit(run, tmp_path / "a.json")
    shutil.rmtree(tmp_path / "gone-files")
    for given, words in ((run, "all gone or changed"), (tmp_path / "a.json", "holds no pictures")):
        with pytest.raises(InputError, match=words):
            figure(given, tmp_path / "grid.png")


@pytest.mark.parametrize(("outcome", "edits"), [("won", ["e0-0", "e1-1"]), ("lost", ["e1-2"])])
def test_head_to_head_rows_in_the_asked_order(run, tmp_path, outcome, edits):
    drawn = figure(run, tmp_path / "a.svg", methods=["ours@steps=2", "_base"], head_to_head=outcome)
    assert (sorted(drawn.edits), drawn.methods) == (edits, ["ours@steps=2", "_base"])
    assert "not typical" in drawn.caption and "wins 2, ties 7 and loses 1" in drawn.caption
    other = figure(run, tmp_path / "a.svg", methods=["_base", "ours"], head_to_head="lost", rows=1)
    assert (len(other.edits), other.methods) == (1, ["_base", "ours"])


def test_twelve_methods_wrap_within_a_page(tmp_path):
    names = [f"m{number}" for number in range(12)]
    run = save_run(tmp_path / "run", [row(name, EDITS[0], True) for name in names], pictures=True)
    path = figure(run, tmp_path / "a.svg", methods=names[::-1]).path
    assert [text for text in texts(path) if text in ("Source", *names)] == [
        "Source",
        *names[:5:-1],
        "Source",
        *names[5::-1],
    ]
    assert float(ElementTree.parse(path).getroot().get("width").removesuffix("pt")) <= 7.25 * 72


def test_further_inputs_the_turn_before_and_a_column_s_values_are_shown(tmp_path):
    first = Edit(image_id="0", id="t1", instruction="one", category="c", more_images=("1",), columns={"level": "easy"})
    later = Edit(image_id="0", id="t2", instruction="two", category="c", previous="t1", columns={"level": "hard"})
    run = save_run(tmp_path / "run", [row("a", first, True), row("a", later, True)], pictures=True)
    drawn = figure(run, tmp_path / "a.svg", ids="t2", by="level")
    assert texts(drawn.path) == ["Source", "Input 2", "a", "[easy] one", "[hard] two", "own output above"]
    assert (drawn.edits, len(ElementTree.parse(drawn.path).findall(".//{*}image"))) == (["t2"], 4)


def curves_of(tmp_path, monkeypatch, applied, **options):
    """`applied` has how many of 8 edits each method and variant applies. Gives the lines and the axis."""
    rows = [
        row(name, e, n < count, variant=variant)
        for (name, variant), count in applied.items()
        for n, e in enumerate(table_list())
    ]
    drawn = []
    monkeypatch.setattr(curve, "save_figure", lambda out, draw, words: drawn.append(draw().axes[0]))
    figure(save_run(tmp_path / "run", rows), tmp_path / "a.svg", curve=True, **options)
    (axes,) = drawn
    labels = [text.get_text() for text in axes.get_legend().get_texts()]
    return {
        label: line.get_xydata().tolist() for label, line in zip(labels, axes.lines, strict=True)
    }, axes.get_xlabel()


@pytest.mark.parametrize(
    ("method", "variant", "label", "axis"),
    [
        ("ours-step{step}", "seed{seed}", "ours", "step"),
        ("ours_{step}_seed{seed}", "", "ours", "Number in the name"),
        ("checkpoint-{step}", "seed_{seed}", "checkpoint", "checkpoint"),
        ("ours", "step_{step}_seed_{seed}", "ours", "step"),
        ("samples (step-{step})", "seed{seed}", "samples", "step"),
        ("v2", "num_steps={step}_seed={seed}", "v2", "num_steps"),
    ],
)
def test_a_curve_over_checkpoints_averages_seeds(tmp_path, monkeypatch, method, variant, label, axis):
    counts = {(500, 0): 1, (500, 1): 3, (2000, 0): 8, (2000, 1): 4}
    applied = {
        tuple(text.format(step=step, seed=seed) for text in (method, variant)): n for (step, seed), n in counts.items()
    }
    lines, across = curves_of(tmp_path, monkeypatch, applied | {("flux-2", ""): 4})
    assert (lines, across) == ({label: [[500, 0.25], [2000, 0.75]], "flux-2": [[0, 0.5], [1, 0.5]]}, axis)


def test_of_two_numbers_that_vary_alike_the_user_names_one(tmp_path, monkeypatch):
    applied = {(f"lr{lr}_step{step}k", ""): step for lr in ("1e-4", "1e-5") for step in (2, 4)}
    with pytest.raises(InputError, match="name the curve's number with --x: lr or step"):
        curves_of(tmp_path, monkeypatch, applied)
    points = [[2000, 0.25], [4000, 0.5]]
    assert curves_of(tmp_path, monkeypatch, applied, x="step")[0] == {"lr1e-4": points, "lr1e-5": points}
    with pytest.raises(InputError, match=r"no number .* varies"):
        curves_of(tmp_path, monkeypatch, {("a", "seed0"): 1, ("a", "seed1"): 2})


def test_a_pairwise_study_s_bars_from_either_side(tmp_path):
    design, study = make_pairwise_study(tmp_path), tmp_path / "study"
    with pytest.raises(InputError, match="nobody has compared any outputs"):
        figure(None, tmp_path / "a.svg", study=study)
    votes = {"1": [1], "2": [1], "3": [0.5]}
    import_rows(study, pair_rows(design, "W", lambda pair: votes[pair.image_id]))
    first, second = next(iter(VOTES))
    drawn = json.loads(editval("figure", "--study", study, "--out", tmp_path / "a.svg", "--json").stdout)
    words = texts(tmp_path / "a.svg")
    assert (len(drawn["methods"]), words.count("67%"), words.count("33%"), f"{first} vs. {second}" in words) == (
        3,
        3,
        3,
        True,
    )
    assert "1 rater on 3 edits" in drawn["caption"] and "provisional" in drawn["caption"]
    low, high = map(int, re.search(r"83% \[(\d+)%, (\d+)%\]", " ".join(words)).groups())
    turned = texts(figure(None, tmp_path / "a.svg", study=study, methods=[second, first]).path)
    assert {f"{second} vs. {first}", f"17% [{100 - high}%, {100 - low}%]"} <= set(turned)
    make_study(tmp_path / "plain")
    with pytest.raises(InputError, match="is no pairwise study"):
        figure(None, tmp_path / "a.svg", study=tmp_path / "plain/study")
