"""What the page says, where it could mislead."""

import json
import re
from importlib import metadata

import pytest
from made_up_runs import (
    GRADED,
    L1,
    OLD_RULES,
    edit_list,
    graded_rows,
    manifest_for,
    random_rows,
    row,
    save_run,
    table_list,
)
from pages.sites import opens_on, page_text, save_official, table

from editval import report
from editval.api.compare import compare
from editval.api.submit import submit
from editval.cli.tables import print_summary
from editval.model.human import Exclusion, RatedItem, StudyRatings
from editval.model.records import Citation, MetricInfo, ProtocolInfo
from editval.store.runs import read_run
from editval.store.submissions import Result, read_result, write_submission
from editval.vocabulary.edit_types import PUBLISHED_TYPES

TABLE = table_list()
CITATION = Citation(text="Ng et al., 2024", key="ng", bibtex="@misc{ng, year = {2024}}")
CITED = GRADED.model_copy(update={"description": "the Mine protocol", "citation": CITATION})


def site_of(tmp_path, *runs, **options):
    return report(runs, tmp_path / "site", **options).parent


def paragraph(site):
    (text,) = page_text(site, r'class="paragraph">(.*?)</p>')
    return text


def ranking(site, name="automatic"):
    return [(r["Method"], r["Rank"]) for r in table(site, name) if not r["Section"].startswith("Quoted")]


def test_the_2023_table_stands_only_beside_the_official_list(tmp_path):
    rows = random_rows("a", edit_list(photos=1), 0.5)
    site = site_of(tmp_path, save_official(tmp_path / "official", rows))
    assert [(r["Section"], r["Rank"]) for r in table(site)[1:]] == [("Quoted 2023 figures", "")] * 8
    assert opens_on(site) == ["automatic", "human"]
    site = site_of(tmp_path, save_run(tmp_path / "custom", rows))
    for path in (site / "index.html", *(site / "tables").iterdir()):
        assert not any(words in path.read_text() for words in ("Pix2Pix", "Six types", "not run")), path
    assert table(site, "automatic-all-types") == table(site)


def test_a_run_of_some_types_opens_ranked_beside_a_full_submission(tmp_path):
    edits = edit_list([*PUBLISHED_TYPES, "color"], photos=2)
    submit(save_official(tmp_path / "full", random_rows("theirs", edits, 0.5)), tmp_path / "theirs.json")
    run = save_official(tmp_path / "run", random_rows("ours", edits[-4:], 1))
    assert opens_on(site_of(tmp_path, run))[0] == "automatic-all-types"
    site = site_of(tmp_path, run, tmp_path / "theirs.json")
    assert ranking(site) == ranking(site, "automatic-all-types") == [("ours", "1"), ("theirs", "2")]


def test_each_tables_gap_is_the_one_that_it_ranks_by(tmp_path):
    edits = edit_list([*PUBLISHED_TYPES, "color", "style"], photos=2)
    rows = [row("six", e, e.edit_type == "size") for e in edits]
    rows += [row("others", e, e.edit_type not in PUBLISHED_TYPES) for e in edits]
    run = save_official(tmp_path / "run", rows)
    six, every = page_text(site_of(tmp_path, run), r'<figure class="card chart gaps">.*?<ul>(.*?)</ul>')[:2]
    assert six.startswith("six − others +0.17")
    assert "With only 2 photos, no gap of any size" in page_text(tmp_path / "site", r'verdict-line">(.*?)<a')[0]
    gap = compare(run)["pairs"][0]["differences"]["overall"]
    assert every.startswith(f"others − six +0.12 [{-gap['high']:+.2f}, {-gap['low']:+.2f}]")


def test_any_measure_ranks_and_a_setting_stands_as_a_method(tmp_path):
    rows = [row("flat", e, True, preserved=False, metrics={"l1": 0.5}) for e in TABLE]
    for strength, share in (("0.25", 2), ("1.0", 6)):
        given = {"variant": f"strength={strength}", "preserved": True, "metrics": {"l1": share / 100}}
        rows += [row("ours", e, n < share, **given) for n, e in enumerate(TABLE)]
    run = save_run(tmp_path / "run", rows, metrics=[L1])
    site = site_of(tmp_path, run, rank_by="clean")
    assert (opens_on(site), ranking(site, "clean-success")) == (["clean-success"], [("ours", "1"), ("flat", "2")])
    assert "ranked by clean success" in paragraph(site)
    assert [r["Clean success"] for r in table(site, "settings")] == ["0.75", "0.25"]
    site = site_of(tmp_path, run, rank_by="l1", each_setting=True)
    order = [("ours@strength=0.25", "1"), ("ours@strength=1.0", "2"), ("flat", "3")]
    assert (opens_on(site), ranking(site, "measure-l1"), ranking(site, "overview")) == (["measure-l1"], order, order)
    site = site_of(tmp_path, run, rank_by="preserved", methods=["flat", "ours@strength=1"])
    assert (opens_on(site), ranking(site, "overview")) == (["overview"], [("flat", "2"), ("ours@strength=1.0", "1")])
    assert not list((site / "tables").glob("measure-l1*"))


def test_a_graded_run_leads_with_its_grade_and_names_differing_snapshots(tmp_path):
    rows = graded_rows("a", TABLE, 3) + graded_rows("b", TABLE, 8, snapshot="big-2026-06-01")
    site = site_of(tmp_path, save_run(tmp_path / "run", rows, protocol=CITED))
    assert (opens_on(site), ranking(site)) == (["automatic"], [("b", "1"), ("a", "2")])
    mean = sum(r.metrics["overall"] for r in rows[8:]) / 8
    assert float(table(site)[0]["Mean of all categories"]) == pytest.approx(mean)
    assert float(table(site, "measure-sc")[0]["weather"]) == sum(r.metrics["sc"] for r in rows[8:12]) / 4
    for words in (
        "graded by the hosted model big (which answered as big-2026-01-01 and big-2026-06-01) under the Mine",
        "protocol (Ng et al., 2024)",
        "SC (0 to 10), PQ (0 to 10) and overall (0 to 10); missing and unreadable outputs get the lowest grade",
    ):
        assert words in paragraph(site)
    assert CITATION.bibtex in (site / "citation.bib").read_text()
    assert "share of edits" not in paragraph(site)
    for name in ("index.html", "tables/automatic.csv", "tables/automatic.md", "tables/paper.tex"):
        assert "different snapshots" in (site / name).read_text()


def test_lists_with_other_categories_get_tables_of_their_own(tmp_path):
    first = save_run(tmp_path / "first", random_rows("a", TABLE, 0.5))
    site = site_of(tmp_path, first, save_run(tmp_path / "second", random_rows("b", table_list(["hats", "cats"]), 0.5)))
    assert (ranking(site), ranking(site, "automatic-2")) == ([("a", "")], [("b", "")])
    assert "not run" not in (site / "index.html").read_text()
    assert (site / "tables/paper-2.tex").exists()


def test_the_paragraph_counts_what_each_method_ran_and_who_ran_it(tmp_path):
    rows = random_rows("whole", TABLE, 0.5) + [row("part", e, n < 3 or "missing") for n, e in enumerate(TABLE)]
    submit(save_run(tmp_path / "other", random_rows("theirs", TABLE, 0.5)), tmp_path / "theirs.json")
    site = site_of(tmp_path, save_run(tmp_path / "run", rows), tmp_path / "theirs.json")
    assert paragraph(site).startswith(
        "We evaluated these methods on edits.csv, a custom list of instructions: whole on all 8 edits; part on 3 of "
        "the 8 edits. We report results submitted for theirs on all 8 edits of the same list, with 4 source photos."
    )
    assert page_text(site, r'left-out">(.*?)</p>') == ["Not shown: part (not measured)."]
    assert "We evaluated" not in paragraph(site_of(tmp_path, tmp_path / "theirs.json"))


@pytest.mark.parametrize(
    ("protocol", "words"),
    [
        (OLD_RULES, "judged by editval {version} under the 2023 protocol, version 1."),
        (
            ProtocolInfo(
                name="yes-no",
                version=1,
                judge="model:acme/vlm",
                models={"acme/vlm": "a" * 40},
                settings={"precision": "bfloat16"},
            ),
            "judged by the open-weight model acme/vlm (precision bfloat16; revision aaaaaaa), which editval",
        ),
        (
            ProtocolInfo(name="standard", version=1, judge="endpoint:big", models={"big": "question 1"}),
            "judged by the hosted model big, which editval {version} asked whether each edit was applied.",
        ),
        (
            ProtocolInfo(name="custom", version=1, judge="function:/home/me/j.py:f", preservation_by="standard 2"),
            "a custom function, …/j.py:f, which editval {version} called. Preservation was measured by editval's local",
        ),
    ],
)
def test_the_paragraph_names_the_judge(tmp_path, protocol, words):
    rows = [row("a", edit, True) for edit in TABLE[:3]] + [row("a", TABLE[3], "unsupported")]
    text = paragraph(site_of(tmp_path, save_run(tmp_path / "run", rows, protocol=protocol)))
    assert words.format(version=manifest_for(rows).packages["editval"]) in text
    assert f"computed with editval {metadata.version('editval')}." in text
    assert "The judge ruled on 75% of the edits" in text
    assert ("agreement with people" in text) == (protocol.judge != "local")


def test_submitted_ratings_have_the_boards_names_a_mark_and_their_raters(tmp_path):
    for team, answer, raters in (("north", 3, 7), ("south", 0, 1)):
        run = save_run(tmp_path / team, [row("ours", edit, bool(answer)) for edit in TABLE])
        result = submit(run, tmp_path / f"{team}.json")
        listed = result.run.manifest.benchmark
        ratings = StudyRatings(
            benchmark_sha256=listed.sha256,
            grouping=listed.grouping,
            raters_per_item=2,
            exclusion=Exclusion(rule="A rule.", applied=True, raters=raters + 1, flagged=1),
            items=[RatedItem.of(edit, method="ours", answers=[(answer, 3, 3)] * min(raters, 2)) for edit in TABLE],
        )
        write_submission(Result(read_result(result.run.path).run, True, result.descriptions, ratings))
    site = site_of(tmp_path, tmp_path / "south.json", tmp_path / "north.json")
    assert ranking(site) == ranking(site, "human") == [("ours (north)", "1"), ("ours (south)", "2")]
    assert [(r["Submitted"], r["Raters"], r["weather state"]) for r in table(site, "human")] == [
        ("yes", "7", "complete"),
        ("yes", "1", "complete provisional"),
    ]
    assert page_text(site, r'id="view-human".*?<th scope="row">(.*?)</th>') == ["ours (north)‡ submitted7 raters"]
    assert "ours (south)‡ (1 rater)" in (site / "tables/human.md").read_text()
    assert list(json.loads((site / "report.json").read_text())["human"][0]["methods"]) == [
        "ours (north)",
        "ours (south)",
    ]


def test_the_worst_editor_is_last_though_only_it_ran_every_category(tmp_path, capsys):
    edits = table_list(["hats", "cats", "bats"], photos=30)

    def rows(method, applied, lacking=""):
        return [row(method, e, "missing" if e.category == lacking else int(e.image_id) < applied) for e in edits]

    run = save_run(tmp_path / "run", rows("worst", 3) + rows("good", 27, "hats") + rows("best", 28, "cats"))
    site = site_of(tmp_path, run)
    assert ranking(site) == ranking(site, "overview") == [("best", "1"), ("good", "2"), ("worst", "3")]
    assert page_text(site, r'verdict-line">(.*?)<a')[0] == (
        "best ranks first of 3 in “Applied”, with 0.93 on 30 edits. It is significantly better than worst. "
        "These edits cannot separate it from good."
    )
    assert "good − worst +0.80" in page_text(site, r'<figure class="card chart gaps">.*?<ul>(.*?)</ul>')[0]
    print_summary(read_run(run).summary)
    terminal = capsys.readouterr().out
    assert re.findall(r"^(\d) +(\w+) +(\S+)", terminal, re.M)[0] == ("1", "best", "0.93")
    names = ("index.html", "tables/automatic.csv", "tables/automatic.md", "tables/automatic.tex", "tables/paper.tex")
    for text in (terminal, *((site / name).read_text() for name in names)):
        assert re.search(r"Left out: hats \(.*cats \(", text)
    assert r"best & \textbf{0.93}" in (site / "tables/paper.tex").read_text()
    assert "on the 30 edits that they share" in paragraph(site)
    fixed = site_of(tmp_path, run, methods=["worst", "best", "good"])
    assert ranking(fixed) == ranking(fixed, "overview") == [("worst", "3"), ("best", "1"), ("good", "2")]


def test_one_coverage_stands_in_the_terminal_and_the_paper(tmp_path, capsys):
    edits = table_list(["hats", "cats"], photos=5)
    rows = [row("a", e, "missing" if e.id in ("e0-0", "e0-1") else True, metrics={"l1": 0.1}) for e in edits]
    run = save_run(tmp_path / "run", rows + random_rows("b", edits, 1), metrics=[L1])
    print_summary(read_run(run).summary)
    assert re.search(r"^2 +a .* 80% +100%", capsys.readouterr().out, re.M)
    assert re.search(r"^a & .* & 80\\% \\\\$", (site_of(tmp_path, run) / "tables/paper.tex").read_text(), re.M)


def test_a_category_that_the_judge_declines_is_named_and_counted_in_edits(tmp_path):
    edits = table_list(["hats", "cats", "poems"])
    rows = [row(name, e, "unsupported" if e.category == "poems" else True) for name in "ab" for e in edits]
    site = site_of(tmp_path, save_run(tmp_path / "run", rows))
    assert "Mean of all" not in (site / "index.html").read_text()
    assert "poems" in table(site)[0]["Notes"]
    assert "ruled on 67% of the edits; the others are left out, among them all of poems." in paragraph(site)


def test_the_unvalidated_mark_follows_the_verdicts(tmp_path):
    rows = [row("a", edit, True).model_copy(update={"unvalidated": edit.id == "e1-0"}) for edit in TABLE]
    site = site_of(tmp_path, save_run(tmp_path / "run", rows))
    assert [table(site)[0][f"{name} state"] for name in ("weather", "lettering")] == [
        "complete",
        "complete unvalidated",
    ]
    assert "not been validated on some or all of the edits in lettering" in paragraph(site)


def test_a_judge_of_grades_only_shows_no_applied(tmp_path, capsys):
    grade = MetricInfo(name="overall", title="overall", bounds=(0, 10), worst=0)
    protocol = ProtocolInfo(name="custom", version=1, judge="custom:mine 4", grades=[grade], verdicts=False)
    rows = [row(name, e, "scored", metrics={"overall": level}) for name, level in (("a", 3), ("b", 7)) for e in TABLE]
    run = save_run(tmp_path / "run", rows, protocol=protocol)
    site = site_of(tmp_path, run)
    assert ranking(site) == [("b", "1"), ("a", "2")]
    assert "graded by a custom judge, “mine 4”" in paragraph(site)
    print_summary(read_run(run).summary)
    (shown,) = page_text(site, r'<header id="top">(.*?)<section id="gallery"')
    for text in (shown, capsys.readouterr().out, *(path.read_text() for path in (site / "tables").iterdir())):
        assert "applied" not in text.lower()
