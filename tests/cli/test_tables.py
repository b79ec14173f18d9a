import io
import re

import pytest
from made_up_runs import GRADED, L1, edit_list, graded_rows, random_rows, row, summary_of, table_list, with_metrics
from rich.console import Console

from editval.cli import tables, terminal
from editval.vocabulary.edit_types import EDIT_TYPES, type_title


@pytest.fixture
def printed(monkeypatch):
    def lines(summary):
        text = io.StringIO()
        console = Console(file=text, width=80, markup=False, emoji=False, force_terminal=True, color_system=None)
        for module in (tables, terminal):
            monkeypatch.setattr(module, "stdout", lambda: console)
        tables.print_summary(summary)
        return text.getvalue()

    return lines


def test_fourteen_types_fit_80_columns_with_no_figure_broken(printed):
    edits = edit_list(EDIT_TYPES, 12, 2)
    names = ["a-method-with-a-name-that-goes-on-and-on-and-on", "b", "c"]
    summary = summary_of([r for name in names for r in random_rows(name, edits, 0.5)])
    text = printed(summary)
    assert max(map(len, text.splitlines())) <= 80
    for method in summary["methods"].values():
        for edit_type, cell in method["types"].items():
            mark = "*" * (edit_type == "shape")
            figure = f"{cell['score']:.2f}{mark} [{cell['low']:.2f}, {cell['high']:.2f}] n=24 100%"
            assert any(line.startswith(type_title(edit_type)) and figure in line for line in text.splitlines())
    assert "* Unvalidated" in text
    assert "acme/dino" in text


def test_every_gap_is_said_in_words(printed):
    outcomes = [True, "missing", "unreadable", "error"] + ["missing"] * 4 + ["unsupported"] * 4
    edits = edit_list(["size", "color", "style"])
    rows = [row("a", edit, outcome) for edit, outcome in zip(edits, outcomes, strict=True)]
    rows += [row("blank", edit, "unsupported" if edit.edit_type == "style" else False) for edit in edits]
    text = " ".join(printed(summary_of(rows, controls=["blank"])).split())
    for words in (
        "0.33† [",
        "† Incomplete",
        "Color not run",
        "1 missing and 1 unreadable",
        "failed on 1",
        "protocol: Style",
        "Controls",
    ):
        assert words in text


def test_each_setting_is_shown(printed):
    rows = [row("a", edit, cfg == 7, variant=f"cfg={cfg}") for edit in edit_list(["size"]) for cfg in (3, 7)]
    text = printed(summary_of(rows))
    shown = [line.split()[:2] for line in text.splitlines() if line.startswith("cfg=")]
    assert shown == [["cfg=3", "0.00"], ["cfg=7", "1.00"]]


def test_a_list_with_one_category_and_a_long_name_is_ranked_in_one_table(printed):
    rows = with_metrics(random_rows("long-" * 14, table_list(["all"], 10), 1), 0.05)
    text = printed(summary_of(rows, metrics=[L1]))
    assert max(map(len, text.splitlines())) <= 80
    assert "score [95% interval]" not in text
    assert text.count("Ranking") == 1
    assert re.search(r"^.* 1\.00 \[0\.\d\d, 1\.00\] n=10 .* 100% +100%", text, re.M)
    assert re.search(
        r"L1 \(lower is better\).* 0\.0\d{3} \[.*L1: lower is better; compared with the source", text, re.S
    )


def test_each_methods_metrics_have_their_own_number_of_edits(printed):
    edits = table_list(["all"], 10)
    rows = random_rows("a", edits, 1) + random_rows("b", edits[1:], 1) + [row("b", edits[0], "missing")]
    text = printed(summary_of(with_metrics(rows, 0.05), metrics=[L1]))
    assert re.findall(r"^([ab]) +0\.0.* n=(\d+)", text, re.M) == [("a", "10"), ("b", "9")]


def test_a_graded_run_leads_with_its_last_grade(printed):
    edits = table_list()
    summary = summary_of([*graded_rows("a", edits[1:], 7), row("a", edits[0], "missing")], protocol=GRADED)
    text = printed(summary)
    assert text.splitlines()[2].startswith("Overall, from 0 to 10")
    assert "Applied" not in text
    assert "Given the lowest grade: 1 missing of a." in text
    for grade in summary["methods"]["a"]["metrics"].values():
        assert "{score:.2f} [{low:.2f}, {high:.2f}]".format(**grade["overall"]) in text


def test_the_share_judged_is_beside_the_scores(printed):
    text = printed(summary_of([row("a", e, "unsupported" if e.id == "e0-0" else True) for e in table_list()]))
    assert re.findall(r"^(\w+) .* (\d+%) judged", text, re.M) == [
        ("weather", "75%"),
        ("lettering", "100%"),
        ("Mean", "88%"),
    ]
    assert re.search(r"\ba .* n=7 .* 100% +88%", text, re.M)


def test_names_are_not_markup_or_terminal_codes(printed):
    text = printed(summary_of([row("[red]x:smile:\x1b[2J", edit, True) for edit in edit_list(["size"])]))
    assert r"[red]x:smile:\x1b[2J" in text
