import io

import pytest
from made_up_runs import edit_list, random_rows, row, summary_of
from rich.console import Console

from editval.cli import tables
from editval.vocabulary.edit_types import EDIT_TYPES


@pytest.fixture
def printed(monkeypatch):
    def lines(summary):
        text = io.StringIO()
        monkeypatch.setattr(tables, "stdout", lambda: Console(file=text, width=80, markup=False, emoji=False))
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
            figure = f"{cell['score']:.2f} [{cell['low']:.2f}, {cell['high']:.2f}]  24 100%"
            assert any(line.startswith(edit_type) and figure in line for line in text.splitlines())
    assert "shape*" in text
    assert "* Unvalidated" in text
    assert "acme/dino" in text


def test_every_gap_is_said_in_words(printed):
    outcomes = [True, "missing", "unreadable", "error"] + ["missing"] * 4 + ["unsupported"] * 4
    edits = edit_list(["size", "color", "style"])
    rows = [row("a", edit, outcome) for edit, outcome in zip(edits, outcomes, strict=True)]
    rows += [row("blank", edit, "unsupported" if edit.edit_type == "style" else False) for edit in edits]
    text = " ".join(printed(summary_of(rows, controls=["blank"])).split())
    for words in (
        "0.33![",
        "color not run",
        "1 missing and 1 unreadable",
        "failed on 1",
        "protocol: style",
        "Controls",
    ):
        assert words in text


def test_each_setting_is_shown(printed):
    rows = [row("a", edit, cfg == 7, variant=f"cfg={cfg}") for edit in edit_list(["size"]) for cfg in (3, 7)]
    text = printed(summary_of(rows))
    assert "cfg=3" in text
    assert [line.split()[1] for line in text.splitlines() if line.startswith("size")] == ["0.50", "0.00"]


def test_names_are_not_markup_or_terminal_codes(printed):
    text = printed(summary_of([row("[red]x:smile:\x1b[2J", edit, True) for edit in edit_list(["size"])]))
    assert r"[red]x:smile:\x1b[2J" in text
