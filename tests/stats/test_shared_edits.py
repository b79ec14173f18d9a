"""Ranks where the methods do not all have the same edits."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_runs import L1, manifest_for, row, table_list

from editval.stats.boards import make_boards
from editval.store.runs import Run
from editval.store.submissions import Result

EDITS = table_list(["a", "b", "c"], photos=4)
_OUTCOMES = {"1": True, "0": False, ".": "missing", "u": "unsupported", "e": "error"}


def board_of(outcomes, **options):
    """A character for each edit of each method, with a space between categories."""
    rows = [
        row(name, edit, _OUTCOMES[mark], metrics={} if mark == "." else {"l1": number / 100})
        for name, marks in outcomes.items()
        for number, (edit, mark) in enumerate(zip(EDITS, marks.replace(" ", ""), strict=True))
    ]
    return make_boards([Result(Run(Path("run"), manifest_for(rows, metrics=[L1], **options), rows))])[0]


def places(board):
    return {name: (method.group, method.rank) for name, method in board.figures.methods.items()}


def test_the_only_complete_method_is_not_crowned():
    outcomes = {"worst": "1000 1000 1000", "best": "1111 .... 1111", "good": "1110 1110 ....", "idle": "0000 0000 0000"}
    board = board_of(outcomes, controls=["idle"])
    summary = board.figures
    assert places(board) == {"best": (0, 1), "good": (0, 2), "worst": (0, 3), "idle": (0, None)}
    assert [(cell.score, cell.n) for cell in map(summary.figure, summary.methods)] == [
        (1, 4),
        (0.75, 4),
        (0.25, 4),
        (0, 4),
    ]
    assert summary.figure("worst", "l1").n == 4
    assert summary.methods["worst"].overall.n == 12
    assert (
        "4 of the 12 edits. Left out: b (4 edits; not run by best), c (4 edits; not run by good)." in summary.notes[-1]
    )
    leading = board.compare(["best", "worst"], "applied", shared=True).pairs[0].leading
    assert (leading.difference, leading.n) == (0.75, 4)
    assert board.compare(["best", "worst"], "applied").pairs[0].leading.n == 8


def test_leaving_out_failures_gains_nothing():
    board = board_of({"honest": "1110 1110 1110", "picky": "11.. 11.. 11.."})
    assert (places(board), board.figures.groups[0].shared) == ({"honest": (0, 1), "picky": (0, 2)}, None)


def test_edits_that_most_methods_were_never_given_win_nothing():
    board = board_of({"wide": "1011 1011 1011", "x": "11.. 11.. 11..", "y": "11.. 11.. 10.."})
    assert places(board) == {"x": (0, 1), "y": (0, 2), "wide": (0, 3)}
    assert "Left out: 6 edits of a, b, c." in board.figures.groups[0].shared.words
    assert board.compare(["x", "wide"], "applied").pairs[0].leading.difference == 0.5


def test_what_is_left_of_a_category_does_not_weigh_as_much_as_a_whole_one():
    board = board_of({"wide": "1111 0000 0000", "x": "0... 1111 1111", "y": "1... 1100 1100"})
    assert [board.figures.figure(name).score for name in "xy"] == pytest.approx([8 / 9, 5 / 9])
    assert board.compare(["x", "y"], "applied").pairs[0].leading.difference == pytest.approx(3 / 9)
    assert board.figures.methods["x"].coverage == 1


def test_one_edit_that_most_methods_failed_to_make_is_a_failure():
    board = board_of({"robust": "1111 1111 1111", "x": "111. 1111 1111", "y": "111. 1111 1111"})
    assert places(board) == {"robust": (0, 1), "x": (0, 2), "y": (0, 2)}


def test_methods_that_made_other_edits_are_ranked_apart_and_a_lone_one_not_at_all():
    outcomes = {"p": "1111 11.. ....", "q": "1100 10.. ....", "r": ".... ..11 1...", "s": ".... ..10 0..."}
    board = board_of(outcomes | {"lone": ".... .... ...1"})
    assert places(board) == {"p": (0, 1), "q": (0, 2), "r": (1, 1), "s": (1, 2), "lone": (2, None)}
    assert (board.figures.figure("lone").score, board.figures.figure("lone").n) == (1, 1)
    assert board.figures.notes[-1].startswith("lone shares too few edits")
    assert board.compare(["p", "r"], "applied").pairs[0].leading is None


def test_an_output_without_a_verdict_or_a_metrics_value_is_left_out_for_all():
    board = board_of({"x": "u111 1111 1111", "y": "0111 1111 111."})
    summary = board.figures
    assert [(summary.figure(name).n, summary.figure(name, "l1").n) for name in "xy"] == [(11, 10)] * 2
    assert summary.figure("x", "l1").score == summary.figure("y", "l1").score


def test_missing_outputs_still_fail_where_they_are_all_that_is_shared_of_a_category():
    summary = board_of({"x": "1... 1111 uuuu", "y": "u111 1110 uuuu"}).figures
    assert [summary.figure(name).score for name in "xy"] == [0.5, 0.875]
    assert summary.figure("x").judged == summary.methods["x"].judged == pytest.approx(2 / 3)


def test_the_rival_of_an_incomplete_method_is_not_first():
    assert set(places(board_of({"x": "e111 1111 1111", "y": "0000 0000 0000"})).values()) == {(0, None)}


@settings(max_examples=40, deadline=None)
@given(
    st.lists(
        st.lists(st.sampled_from(["1101", "0100", "....", "1...", ".u0.", "uuuu"]), min_size=3, max_size=3),
        min_size=1,
        max_size=5,
    )
)
def test_ranked_methods_have_rivals_and_figures_on_the_same_number_of_edits(methods):
    board = board_of({f"m{number}": "".join(marks) for number, marks in enumerate(methods)})
    summary = board.figures
    for group in range(len(summary.groups)):
        ranked = [name for name, method in summary.methods.items() if method.group == group and method.rank]
        assert len(ranked) != 1
        assert len({summary.figure(name).n for name in ranked}) <= 1
        if ranked:
            first, second = (summary.figure(name).score for name in ranked[:2])
            gap = board.compare(ranked, "applied", shared=True).pairs[0].leading
            assert gap.difference == pytest.approx(first - second)
