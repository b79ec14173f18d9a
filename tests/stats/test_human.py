from itertools import product

import pytest

from editval.model.human import Exclusion, RatedItem, StudyRatings
from editval.model.records import Average, Grouping
from editval.pages.human import HumanBoard, human_tables
from editval.stats.human import human_summary
from editval.stats.studies import Study
from editval.vocabulary.edit_types import BY_EDIT_TYPE, PUBLISHED_TYPES


def item(q1s, photo="1", method="m", edit_type="size", **fields):
    answers = [(q1, 3, None) for q1 in q1s]
    return RatedItem(
        class_name="dog", edit_type=edit_type, image_id=photo, to="x", method=method, answers=answers, **fields
    )


def summary(*items, **fields):
    exclusion = Exclusion(rule="", applied=True, raters=3, flagged=0)
    ratings = StudyRatings(exclusion=exclusion, items=items, **{"grouping": BY_EDIT_TYPE} | fields)
    return human_summary(ratings).as_json()


@pytest.mark.parametrize(
    ("q1s", "score"),
    [([2], 1), ([1], 0), ([3, 2, 0], 1), ([3, 1, 1], 0), ([3, 1], 0.5), ([0, 1, 2, 3], 0.5), ([], None)],
)
def test_an_item_takes_the_majority(q1s, score):
    assert item(q1s).score == score


def test_a_cell_counts_items_and_not_ratings():
    items = item([3, 3, 3, 3], "1"), item([0, 2], "2"), item([1], "3"), item([], "4"), item([], "5", missing=True)
    cell = summary(*items)["methods"]["m"]["size"]
    assert (cell["score"], cell["n"], cell["ratings"], cell["missing"], cell["unrated"]) == (
        0.4,
        4,
        7,
        1,
        1,
    )
    assert (cell["q1"]["mean"], cell["q1"]["n"]) == (pytest.approx(5 / 3), 3)
    assert 0 < cell["q2"]["low"] < cell["q2"]["mean"] == cell["q2"]["high"] == 3
    assert cell["q3"]["mean"] is None


def test_missing_images_give_no_score_before_the_rest_is_rated():
    assert summary(item([], "1"), item([], "2", missing=True))["methods"]["m"]["size"]["score"] is None


def test_missing_images_weigh_what_they_do_in_the_sample():
    def cell(rated):
        items = [item([3] * (n < rated), str(n), missing=n >= 14) for n in range(16)]
        return summary(*items)["methods"]["m"]["size"]

    early, finished = cell(2), cell(14)
    assert (early["score"], early["provisional"]) == (0.875, True)
    assert (finished["score"], finished["provisional"]) == (0.875, False)
    assert early["low"] < finished["low"] < 0.875 < early["high"]


def test_an_average_weighs_each_categorys_missing_images_by_its_own_sample():
    items = [item([3] * (n < 2), str(n), missing=n >= 4) for n in range(8)]
    items += [item([3 * n], str(n), edit_type="color") for n in range(2)]
    assert summary(*items, item([], edit_type="style", missing=True))["standings"]["m"]["overall"]["score"] == (
        pytest.approx((0.5 + 0.5 + 0) / 3)
    )


def test_a_cell_is_provisional_until_its_items_have_all_their_raters():
    cells = summary(item([3, 3]), item([3], edit_type="color"), raters_per_item=2)["methods"]["m"]
    assert (cells["size"]["provisional"], cells["color"]["provisional"]) == (False, True)


def test_pooled_and_tagged_averages_follow_the_benchmark():
    items = [item([3], "1"), item([3], "2"), item([0], "1", edit_type="color"), item([3], "2", edit_type="color")]
    both = {"title": "", "categories": ["size", "color"]}
    averages = [Average(key="average", pooled=True, **both), Average(key="easy", tag="easy", **both)]
    standing = summary(
        *items,
        grouping=Grouping(averages=averages),
        population={"size": 10, "color": 30},
        tags={"easy": [items[0].id, items[3].id]},
    )["standings"]["m"]
    assert [standing[key]["score"] for key in ("average", "easy", "overall")] == pytest.approx([25 / 40, 1, 0.75])


def test_a_category_of_one_photo_widens_a_pooled_interval_only_by_its_weight():
    def width(*more):
        items = [item([3 * (n % 4 > 0)], str(n)) for n in range(100)]
        pooled = Average(key="average", title="", categories=["size", "color"][: len(more) + 1], pooled=True)
        cell = summary(*items, *more, grouping=Grouping(averages=[pooled]))["standings"]["m"]["average"]
        return cell["high"] - cell["low"]

    assert width(item([3], "lone", edit_type="color")) == pytest.approx(width(), abs=0.005)


def test_a_mean_answers_interval_does_not_jump_at_the_best_answer():
    def low(last):
        return summary(*(item([3] * 9 + [3 if n else last], str(n // 2)) for n in range(16)))["methods"]["m"]["size"][
            "q1"
        ]["low"]

    assert low(3) == pytest.approx(low(2), abs=0.15)


def test_one_photo_under_two_ids_is_one_cluster():
    assert summary(item([3], "1"), item([0], "2"), photos={"1": "a", "2": "a"})["methods"]["m"]["size"]["photos"] == 1


def test_the_average_is_of_the_six_types_and_needs_them_all():
    whole = [item([3 * (t == "size")], edit_type=t, method=m) for t in PUBLISHED_TYPES for m in "ab"]
    found = summary(*whole, item([3], "2", "a"), item([3], method="a", edit_type="color"), item([3], method="part"))
    assert found["ranked_by"] == "average"
    assert found["standings"]["a"]["average"]["score"] == pytest.approx(1 / 6)
    assert found["standings"]["a"]["overall"]["score"] == pytest.approx(2 / 7)
    assert {method: row["rank"] for method, row in found["standings"].items()} == {"a": 1, "b": 1, "part": None}


def board(*items):
    exclusion = Exclusion(rule="", applied=True, raters=1, flagged=0)
    return HumanBoard(Study("s", StudyRatings(benchmark_sha256="own", exclusion=exclusion, items=items)))


def test_methods_that_each_lack_a_category_are_ranked_on_what_they_share():
    levels, lacking = {"best": 4, "good": 3, "worst": 1}, {"best": "color", "good": "style", "worst": None}
    shown = board(
        *(
            item([3 * (n < levels[method])], str(n), method, name)
            for method, name, n in product(levels, ("size", "color", "style"), range(4))
            if name != lacking[method]
        )
    )
    assert {method: own.rank for method, own in shown.figures.standings.items()} == {"best": 1, "good": 2, "worst": 3}
    for table in (human_tables([shown], quoting=False)[0], shown.for_paper()):
        assert [(row.rank, row.cells[-1].score, row.cells[-1].n) for row in table.rows] == [
            (1, 1, 4),
            (2, 0.75, 4),
            (3, 0.25, 4),
        ]
        assert "4 of the 12 edits. Left out: color (4 edits; not run by best)" in table.sections[0].note


def test_neither_a_lone_method_nor_the_first_to_be_rated_gets_a_rank():
    for items in ([item([3])], [item([3], method="a"), item([0], method="b"), item([], method="c")]):
        shown = board(*items)
        ranks = [row.rank for table in human_tables([shown], quoting=False) for row in table.rows]
        assert {*ranks, *(own.rank for own in shown.figures.standings.values())} == {None}


def test_the_three_questions_are_over_all_edits_and_not_over_categories():
    """`a` is better on nine edits of one category, and `b` by more on the other's only edit."""
    items = [item([q1], str(n), method) for method, q1 in (("a", 3), ("b", 2)) for n in range(9)]
    items += [item([0], method="a", edit_type="color"), item([3], method="b", edit_type="color")]
    table = human_tables([board(*items)], quoting=False)[-1]
    assert {row.name: row.cells[0].score for row in table.rows} == pytest.approx({"a": 2.7, "b": 2.1})
