"""`editval table`, on runs whose figures are known."""

import csv
import json
import re
import shutil
import subprocess

import pytest
from helpers import editval
from made_up_runs import GRADED, L1, manifest_for, row, save_run, table_list
from pages.sites import opens_on, page_text
from pages.sites import table as exported
from study_support import EDITORS, VOTES, import_rows, make_pairwise_study, make_run, make_study, pair_rows

from editval import report
from editval.api import study
from editval.api.report import table
from editval.benchmarks.published import gedit, imgedit, published
from editval.model.records import Imported, MetricInfo
from editval.store.runs import read_run
from editval.support.errors import InputError

SCORE = MetricInfo(name="imgedit", title="ImgEdit score", bounds=(1, 5), worst=1)
GEDIT = table_list(gedit.CATEGORIES, 12, tags=lambda photo: ("intersection",) * (photo < 6))
IMGEDIT = table_list(imgedit.CATEGORIES, 12)
HEAD = "method,benchmark,judge,source"
BASELINES = f"""{HEAD},SC,PQ,Overall,Intersection Overall,Add,Hybrid
Old,GEdit-Bench,GPT-4.1,Wu et al. (2025),5.5,6.25,5.1,5.2,,
Old,ImgEdit,gpt-4.1,Wu et al. (2025),,,2.5,,2.75,-
Giant,gedit,GPT-4.1,Li (2026),9.9E+00,6.5,7.5,,,
"""


def published_run(folder, name, rows, judge="gpt-4.1-2025-04-14", imported=()):
    module, edits = (imgedit, IMGEDIT) if name == "imgedit" else (gedit, GEDIT)
    grades = {"name": "imgedit", "grades": [SCORE]} if module is imgedit else {}
    manifest = manifest_for(rows, edits, GRADED.model_copy(update={"judge": f"endpoint:{judge}", **grades}))
    record = published(name)
    about = {"name": record.title, "title": record.title, "citation": record.citation, "grouping": module.GROUPING}
    manifest.benchmark = manifest.benchmark.model_copy(update=about)
    for method in manifest.methods:
        method.imported = Imported(files=["result.json"]) if method.name in imported else None
    return save_run(folder, rows, manifest)


def graded(method, level, swing=0, **fields):
    """SC is `level`, and one more outside the intersection. Overall also swings from photo to photo."""
    return [
        row(method, e, True, metrics={"sc": level + (not e.tags), "pq": 7, "overall": level + step}, **fields)
        for e in GEDIT
        for step in [swing * (-1) ** int(e.image_id)]
    ]


def scored(method, level):
    return [row(method, e, True, metrics={"imgedit": level + (e.category == "compose")}) for e in IMGEDIT]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    (folder / "baselines.csv").write_text(BASELINES)
    published_run(folder / "gedit", "gedit", graded("ours", 8, 1) + graded("near", 7.9) + graded("weak", 3))
    published_run(folder / "imgedit", "imgedit", scored("ours", 4) + scored("weak", 2), imported=["weak"])
    return folder


@pytest.fixture
def lines(tmp_path):
    def written(*runs, **options):
        table(runs, tmp_path / "t.md", **options)
        found = [line for line in (tmp_path / "t.md").read_text().splitlines() if re.match(r"\| [^:]", line)]
        return [[cell.strip() for cell in line.split("|")[1:-1]] for line in found]

    return written


def test_gedit_has_three_grades_on_both_sets_with_the_best_marked(runs, lines):
    assert lines(runs / "gedit") == [
        ["Method", *(f"{s} {g}" for s in ("Full set", "Intersection subset") for g in ("SC", "PQ", "Overall"))],
        ["ours", "**8.50**≈", "**7.00**≈", "**8.00**≈", "**8.00**≈", "**7.00**≈", "**8.00**≈"],
        ["near", "<ins>8.40</ins>", "**7.00**≈", "<ins>7.90</ins>", "<ins>7.90</ins>", "**7.00**≈", "<ins>7.90</ins>"],
        ["weak", "3.50", "**7.00**≈", "3.00", "3.00", "**7.00**≈", "3.00"],
    ]
    assert lines(runs / "gedit", methods=["weak", "ours"], columns=["full set overall"])[1:] == [
        ["weak", "<ins>3.00</ins>"],
        ["ours", "**8.00**"],
    ]


def test_imgedit_has_nine_categories_under_their_papers_names(runs, lines):
    head, ours, weak = lines(runs / "imgedit")
    assert " ".join(head) == "Method Add Adjust Extract Replace Remove Background Style Hybrid Action Overall"
    assert [re.sub(r"[^\d.]", "", cell) for cell in ours[1:]] == ["4.00"] * 7 + ["5.00", "4.00", "4.11"]
    assert weak[0] == "weak¶"


def test_benchmarks_and_judges_are_groups_of_columns_in_one_row(runs, lines, tmp_path, caplog):
    qwen = published_run(tmp_path / "qwen", "gedit", graded("mine", 6), judge="Qwen/Qwen2.5-VL-72B-Instruct")
    options = {
        "columns": ["full set overall", "ImgEdit-Bench/overall"],
        "labels": ["ours=Ours (k=1)", "mine=Ours (k=1)"],
    }
    assert lines(runs / "gedit", qwen, runs / "imgedit", methods=["weak", "ours", "mine"], **options) == [
        [
            "Method",
            "GEdit-Bench-EN, gpt-4.1-2025-04-14 Full set Overall",
            "GEdit-Bench-EN, Qwen/Qwen2.5-VL-72B-Instruct Full set Overall",
            "ImgEdit-Bench Overall",
        ],
        ["weak", "<ins>3.00</ins>", "–", "<ins>2.11</ins>¶"],
        ["Ours (k=1)", "**8.00**", "6.00", "**4.11**"],
    ]
    assert (tmp_path / "t.md").read_text().count("GEdit-Bench-EN (Liu") == 1
    assert caplog.text.count("ranked apart: they differ in the judge") == caplog.text.count("ranked apart") == 1


def test_quoted_rows_are_marked_and_get_no_interval_or_test(runs, lines, tmp_path, caplog):
    options = {"quoted": runs / "baselines.csv", "columns": ["full set sc", "imgedit/add"], "intervals": True}
    _, old, giant, ours, *_ = lines(runs / "gedit", runs / "imgedit", **options)
    assert old == ["Old<sup>a</sup>", "5.50", "<ins>2.75</ins>"]
    assert giant == ["Giant<sup>b</sup>", "**9.90**", "–"]
    assert re.fullmatch(r"<ins>8.50</ins> \[.*\]", ours[1])
    for words in ("<sup>b</sup> Quoted from Li (2026).", "Quoted figures, judged by GPT-4.1, take part in no test."):
        assert words in (tmp_path / "t.md").read_text()
    table(runs / "gedit", tmp_path / "t.csv", quoted=options["quoted"], columns=["sc"])
    assert 'Giant,9.90,,,"b Quoted from Li (2026), judged by GPT-4.1."' in (tmp_path / "t.csv").read_text()
    assert "not comparable" not in caplog.text
    assert [r[0] for r in lines(runs / "gedit", quoted=options["quoted"], methods=["ours", "old"])] == [
        "Method",
        "ours",
        "Old<sup>a</sup>",
    ]
    assert "the rows of ImgEdit are left out" in caplog.text


def test_a_figure_of_another_judge_is_warned_of_and_never_the_best(runs, lines, tmp_path, caplog):
    (tmp_path / "q.csv").write_text("Method;Benchmark;Judge;Source;sc (↑);size\nGiant;gedit;gpt-4.1-mini;Li;9,9;7B")
    _, giant, ours = lines(
        runs / "gedit", quoted=tmp_path / "q.csv", methods=["Giant", "ours"], columns=["full set sc"]
    )
    assert (giant[1], ours[1]) == ("9.90", "8.50")
    assert "by the judge gpt-4.1-mini, and the runs on GEdit-Bench-EN by gpt-4.1-2025-04-14" in caplog.text
    assert "has no 'size'" in caplog.text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("method,benchmark,judge,SC\na,gedit,x,1", "no column called source"),
        (f"{HEAD},SC\na,gedit,,Li,1", "line 2: a quoted row needs its judge"),
        (f"{HEAD},SC\na,gedit,x,Li,75", "line 2, SC: 75 is outside the scale of 0 to 10"),
        (f"{HEAD},SC\na,gedit,x,Li,high", "line 2, SC: 'high' is not a number"),
        (f"{HEAD},G_SC\na,gedit,x,Li,7", "a has no figure; head each with one of .*sc, pq, overall"),
        (f"{HEAD},SC,Full set SC\na,gedit,x,Li,7,8", "name one figure, and they differ"),
        (f"{HEAD},SC\n", "has no rows"),
    ],
)
def test_a_bad_quoted_file_is_explained(runs, tmp_path, text, words):
    (tmp_path / "q.csv").write_text(text)
    with pytest.raises(InputError, match=words):
        table(runs / "gedit", tmp_path / "t.tex", quoted=tmp_path / "q.csv")
    assert not (tmp_path / "t.tex").exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"methods": ["ourz"]}, "did you mean 'ours'"),
        ({"columns": ["Hybrid"]}, "no column is called 'Hybrid'"),
        ({"labels": {"theirs": "Theirs"}}, "must be a row's name"),
        ({"decimals": 9}, "from 0 to 6 decimals"),
    ],
)
def test_a_bad_choice_is_explained(runs, tmp_path, options, words):
    with pytest.raises(InputError, match=words):
        table(runs / "gedit", tmp_path / "t.tex", **options)


@pytest.mark.parametrize("name", ["paper.tex", "notes.md", "baselines.csv"])
def test_only_its_own_file_is_replaced(runs, tmp_path, name):
    for _ in range(2):
        table(runs / "imgedit", tmp_path / name)
    (tmp_path / name).write_text(BASELINES)
    with pytest.raises(InputError, match="left alone"):
        table(runs / "imgedit", tmp_path / name)
    assert (tmp_path / name).read_text() == BASELINES


def test_an_altered_list_is_named_and_does_not_compete_with_quoted_figures(runs, tmp_path, caplog):
    run = read_run(runs / "gedit")
    run.manifest.benchmark.name += " (older list)"
    made = table(run, tmp_path / "t.tex", quoted=runs / "baselines.csv")
    assert made.caption.startswith("Results on GEdit-Bench-EN (older list; Liu et al., 2025)")
    assert [(own.name, own.cells[0].place) for own in made.rows[1:3]] == [("Giant", None), ("ours", 1)]
    assert "not its published list" in caplog.text


def test_seeds_give_their_mean_and_standard_deviation(tmp_path):
    rows = [own for seed, level in enumerate((4, 5, 9)) for own in graded("a", level, variant=f"seed={seed}")]
    table(published_run(tmp_path / "run", "gedit", rows), tmp_path / "t.csv", columns=["full set overall"], decimals=3)
    with (tmp_path / "t.csv").open(encoding="utf-8-sig") as file:
        assert [line[:3] for line in csv.reader(file)] == [
            ["Method", "Full set Overall", "Full set Overall SD"],
            ["a", "6.000", "2.646"],
        ]


def test_the_settings_of_a_sweep_are_rows(lines, tmp_path):
    rows = [own for steps in (4, 8) for own in graded("a", steps, variant=f"steps={steps}")]
    run = published_run(tmp_path / "run", "gedit", rows)
    assert [line[0] for line in lines(run, methods=["a@*"])[1:]] == ["a@steps=4", "a@steps=8"]
    with pytest.raises(InputError, match="a has no setting 'steps=5'"):
        lines(run, methods=["a@steps=5"])


def test_a_figure_on_fewer_edits_is_never_bold(lines, tmp_path):
    edits = table_list(["all"], 6)
    rows = [row("whole", e, True, metrics={"l1": 0.5}) for e in edits] + [
        row("other", e, True, metrics={"l1": 0.6}) for e in edits
    ]
    rows += [row("part", e, True, metrics={"l1": 0.1}) for e in edits[:4]] + [
        row("part", e, "missing") for e in edits[4:]
    ]
    found = dict(lines(save_run(tmp_path / "run", rows, metrics=[L1]), columns=["l1"]))
    assert (found["part"], found["whole"].rstrip("≈")) == ("0.100∘", "**0.500**")


def test_figures_on_as_many_but_other_edits_do_not_compete(lines, tmp_path):
    edits = table_list(["all"], 6)
    rows = [
        row(name, edit, "missing") if edit in lacking else row(name, edit, True, metrics={"l1": l1})
        for name, l1, lacking in (("a", 0.1, edits[:2]), ("b", 0.2, edits[4:]))
        for edit in edits
    ]
    assert lines(save_run(tmp_path / "run", rows, metrics=[L1]), columns=["l1"])[1:] == [
        ["a", "0.100∘"],
        ["b", "0.200∘"],
    ]


def test_a_few_unreadable_grades_leave_the_usual_table(runs, lines, tmp_path):
    rows = [row("best", GEDIT[0], "error"), *graded("best", 8)[1:], *graded("weak", 3)]
    head, best, weak = lines(published_run(tmp_path / "run", "gedit", rows, imported=["best"]))
    assert head == [*lines(runs / "gedit")[0], "Judged"]
    assert (best[3], weak[3]) == ("**8.00**", "<ins>3.00</ins>")


def test_names_that_differ_in_punctuation_are_other_rows(lines, tmp_path):
    run = published_run(tmp_path / "run", "gedit", graded("Edit++", 8) + graded("Edit+", 3))
    (tmp_path / "q.csv").write_text(
        f"{HEAD},SC\nEdit,gedit,GPT-4.1,Li,5\nEdit 1.1,gedit,GPT-4.1,Li,6\nEdit 11,gedit,x,Li,7"
    )
    found = lines(run, quoted=tmp_path / "q.csv", methods=["edit+", "Edit", "Edit 1.1"])
    assert [line[0].partition("<")[0] for line in found[1:]] == ["Edit+", "Edit", "Edit 1.1"]


def test_a_column_of_the_list_gives_the_columns(lines, tmp_path):
    rows = [
        row("a", edit, edit.image_id < "2").model_copy(
            update={"columns": {"level": "easy" if edit.image_id < "3" else "hard"}}
        )
        for edit in table_list()
    ]
    run = save_run(tmp_path / "run", rows)
    assert [line[:3] for line in lines(run, by="level")] == [["Method", "easy", "hard"], ["a", "0.67", "0.00"]]
    first = exported(report(run, tmp_path / "site", by="level").parent)[0]
    assert (first["easy n"], first["hard n"]) == ("6", "2")


def test_the_caption_is_fit_to_print_and_the_provenance_is_a_comment(runs, tmp_path):
    given = [runs / "gedit", runs / "imgedit", "--quoted", runs / "baselines.csv", "--out", tmp_path / "t.tex"]
    caption = json.loads(editval("table", *given, "--json").stdout)["caption"]
    sentences = re.split(r"(?<=[a-z0-9)]\.) (?=[A-Z])", caption)
    assert len(set(sentences)) == len(sentences) > 3
    assert "Liu et al., 2025" in caption
    comments, _, body = (tmp_path / "t.tex").read_text().partition(r"\begin{table*}")
    assert re.search(r"^% List digest: [0-9a-f]{64}$", comments, re.M)
    assert not re.search(r"[0-9a-f]{8}|-\{\}-|editval compare", body.partition(r"\label")[0])


def test_the_report_has_the_same_latex_and_shows_quoted_rows_apart(runs, tmp_path):
    site = report(runs / "gedit", tmp_path / "site", quoted=runs / "baselines.csv").parent
    table(runs / "gedit", tmp_path / "paper.tex", quoted=runs / "baselines.csv")
    assert (site / "tables/paper.tex").read_text() == (tmp_path / "paper.tex").read_text()
    old = next(r for r in exported(site) if r["Method"] == "Old")
    fields = ("Section", "Rank", "Average", "Average low", "Intersection subset")
    assert [old[name] for name in fields] == ["Quoted from Wu et al. (2025)", "", "5.1", "", "5.2"]
    assert not any("Old" in text for text in page_text(site, r'class="card chart gaps">(.*?)</figure>'))


def test_a_pairwise_study_is_in_the_table_the_page_and_the_paragraph(lines, tmp_path, caplog):
    design = make_pairwise_study(tmp_path)
    make_run(tmp_path, lambda method, edit: method == "painter", EDITORS)
    lines(tmp_path / "run", study=tmp_path / "study")
    assert "has no rating that counts yet" in caplog.text
    votes = [pair_rows(design, f"W{n}", lambda c, n=n: [VOTES[c.first, c.second][c.image_id][n]]) for n in (0, 1)]
    import_rows(tmp_path / "study", votes[0] + votes[1])
    head, best, *_ = lines(tmp_path / "run", study=tmp_path / "study", columns=["applied"])
    assert (head[-1], best[0], best[-1][:3]) == ("Human study Strength", "painter", "**+")
    lines(tmp_path / "run", study=tmp_path / "study", methods=["idler"])
    assert "is left out, since it has no ratings of the chosen methods" in caplog.text
    site = report(tmp_path / "run", tmp_path / "site", study=tmp_path / "study", by="class", image_size=32).parent
    assert "not regrouped" in caplog.text
    assert "not regrouped" in page_text(site, r'id="about-human-pairs">(.*?)</p>')[0]
    assert opens_on(site)[1] == "human-pairs"
    results = study.results(tmp_path / "study")["pairs"]
    shown = [(int(r["Wins"]), int(r["Ties"]), float(r["Win rate"])) for r in exported(site, "human-pairs")]
    assert shown == [(pair["wins"], pair["ties"], pytest.approx(pair["win_rate"], abs=1e-6)) for pair in results]
    assert "In a side-by-side study of" in page_text(site, r'class="paragraph">(.*?)</p>')[0]
    assert re.search(r"Human study.*& \$-\$\d", (site / "tables/paper.tex").read_text(), re.DOTALL)


def test_a_study_of_another_list_joins_its_methods_rows_on_two_benchmarks(runs, lines, tmp_path):
    design = make_study(tmp_path, methods=("ours", "weak"), pairwise=True, raters=1)
    import_rows(tmp_path / "study", pair_rows(design, "W", lambda _: [1]))
    found = lines(runs / "gedit", runs / "imgedit", study=tmp_path / "study", columns=["overall"])
    assert [(line[0], line[-1]) for line in found[1:]] == [
        ("ours", "**1.00**"),
        ("near", "–"),
        ("weak", "<ins>0.00</ins>"),
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
def test_fifty_rows_fit_a_page_and_more_continue(runs, tmp_path, columns):
    for count in (47, 100):
        quotes = "".join(f"\nEditor_{n},gedit,GPT-4.1,Source {n % 30} & co,{n / 20},5" for n in range(count))
        (tmp_path / "q.csv").write_text(f"{HEAD},SC,Overall{quotes}")
        table(
            [runs / "gedit", runs / "imgedit"][: 1 + (count > 50)],
            tmp_path / f"t{count}.tex",
            quoted=tmp_path / "q.csv",
        )
    start = rf"\documentclass[{columns}]{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}"
    (tmp_path / "main.tex").write_text(start + r"\input{t47}\input{t100}\end{document}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "main.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert not re.search("Overfull|too large", done.stdout), done.stdout
    assert "(3 pages" in done.stdout
    assert r"\newlabel{tab:editval-t100}{{2}" in (tmp_path / "main.aux").read_text()
