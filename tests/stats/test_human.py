import pytest

from editval.model.human import Exclusion, RatedItem, StudyRatings
from editval.stats.human import summarise_human
from editval.vocabulary.edit_types import PUBLISHED_TYPES


def item(q1s, photo="1", method="m", edit_type="size", **fields):
    answers = [(q1, 3, None) for q1 in q1s]
    return RatedItem(
        class_name="dog", edit_type=edit_type, image_id=photo, to="x", method=method, answers=answers, **fields
    )


def summary(*items, **fields):
    exclusion = Exclusion(rule="", applied=True, raters=3, flagged=0)
    return summarise_human(StudyRatings(exclusion=exclusion, items=items, **fields))


@pytest.mark.parametrize(
    ("q1s", "score"),
    [([2], 1), ([1], 0), ([3, 2, 0], 1), ([3, 1, 1], 0), ([3, 1], 0.5), ([0, 1, 2, 3], 0.5), ([], None)],
)
def test_an_item_takes_the_majority(q1s, score):
    assert item(q1s).score == score


def test_a_cell_counts_items_and_not_ratings():
    items = item([3, 3, 3, 3], "1"), item([0, 2], "2"), item([1], "3"), item([], "4"), item([], "5", missing=True)
    cell = summary(*items)["methods"]["m"]["size"]
    assert (cell["score"], cell["n"], cell["ratings"], cell["missing"], cell["unrated"]) == (1.5 / 4, 4, 7, 1, 1)
    assert (cell["q1"]["mean"], cell["q1"]["n"]) == (pytest.approx(5 / 3), 3)
    assert 0 < cell["q2"]["low"] < cell["q2"]["mean"] == cell["q2"]["high"] == 3
    assert cell["q3"]["mean"] is None


def test_missing_images_give_no_score_before_the_rest_is_rated():
    assert summary(item([], "1"), item([], "2", missing=True))["methods"]["m"]["size"]["score"] is None


def test_one_photo_under_two_ids_is_one_cluster():
    assert summary(item([3], "1"), item([0], "2"), photos={"1": "a", "2": "a"})["methods"]["m"]["size"]["photos"] == 1


def test_the_average_is_of_the_six_types_and_needs_them_all():
    whole = [item([3 * (t == "size")], edit_type=t, method=m) for t in PUBLISHED_TYPES for m in "ab"]
    found = summary(*whole, item([3], "2", "a"), item([3], method="a", edit_type="color"), item([3], method="part"))
    assert found["ranked_by"] == "average"
    assert found["standings"]["a"]["average"]["score"] == pytest.approx(1 / 6)
    assert found["standings"]["a"]["overall"]["score"] == pytest.approx(2 / 7)
    assert {method: row["rank"] for method, row in found["standings"].items()} == {"a": 1, "b": 1, "part": None}
