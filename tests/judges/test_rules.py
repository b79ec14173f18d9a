"""Both protocols' rules, on made-up evidence and with no model."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import editval
from editval.judges.legacy import Legacy
from editval.judges.local import Observation
from editval.judges.standard.judge import Standard
from editval.judges.standard.questions import question_for
from editval.model.edits import Edit
from editval.vocabulary.edit_types import EDIT_TYPES

STANDARD = Standard()
WHOLE_IMAGE = {"dino": 0.9, "shown": 1.0, "subject_logit": 0.0}
SEEN = WHOLE_IMAGE | {"gain": 20, "lead": 3, "lead_gain": 5, "heading": 25}
MOVED = WHOLE_IMAGE | {"found_logit": 0, "left_behind": -7, "old_changed": 0.6, "growth": 0, "shift": 0, "x": 0.5}


def standard(edit_type, to, evidence):
    return STANDARD.decide(Edit("dog", edit_type, "1", to), Observation(evidence))


@pytest.mark.parametrize(
    ("place", "holds"),
    [
        ({"right_of": -1, "under": 0.2, "foot": 1}, "to left"),
        ({"right_of": 1.2, "under": 0, "foot": 0.8}, "to right"),
        ({"right_of": 0, "under": -1, "foot": 0}, "on top"),
        ({"right_of": 0.1, "under": 0.1, "foot": 0.6}, "on top"),
        ({"right_of": 0.2, "under": 0.9, "foot": 1.3}, "below"),
    ],
)
def test_a_placed_object_meets_its_own_relation_and_no_other(place, holds):
    for where in ("to left", "to right", "on top", "below"):
        assert standard("positional_addition", f"wine glass {where}", SEEN | place).applied == (where == holds)


@pytest.mark.parametrize(
    ("x", "shift", "holds"), [(0.2, -0.3, "left"), (0.5, 0.3, "center"), (0.8, 0.3, "right"), (0.2, -0.02, None)]
)
def test_a_move_must_go_far_enough_and_arrive(x, shift, holds):
    for side in ("left", "center", "right"):
        assert standard("position_replacement", side, MOVED | {"x": x, "shift": shift}).applied == (side == holds)


def test_a_copy_is_not_a_move_and_a_vanished_subject_is_not_small():
    copy = standard("position_replacement", "left", MOVED | {"x": 0.2, "shift": -0.3, "left_behind": -0.2})
    gone = standard("size", "small", MOVED | {"growth": -1, "found_logit": -5})
    assert (copy.applied, copy.reason) == (False, "the original dog is still in its place")
    assert (gone.applied, gone.reason) == (False, "the dog is no longer found")


def test_a_subject_that_is_never_found_has_no_size():
    guesses = MOVED | {"growth": 1, "subject_logit": -5, "found_logit": -4.5}
    assert standard("size", "large", guesses).reason == "no dog is found in either image"
    assert standard("size", "large", guesses | {"found_logit": -1}).applied


def test_a_small_patch_is_no_style():
    assert [standard("style", "Cubism", SEEN | {"changed": share}).applied for share in (0.05, 0.5)] == [False, True]


@given(st.floats(-3, 3))
def test_size_needs_a_quarter_more_or_less_area(growth):
    verdicts = [standard("size", to, MOVED | {"growth": growth}) for to in ("small", "large")]
    assert [v.applied for v in verdicts] == [growth < -math.log(1.25), growth > math.log(1.25)]
    assert all(0.5 <= v.confidence < 1 for v in verdicts)


def test_the_right_thing_in_the_wrong_place_is_no_replacement():
    assert standard("object_replacement", "cat", SEEN | {"on_subject": 0.9}).applied
    assert standard("object_replacement", "cat", SEEN | {"on_subject": 0.0}).reason == "the change is not on the dog"


@pytest.mark.parametrize("edit_type", EDIT_TYPES)
def test_an_unchanged_photo_is_preserved_and_earns_nothing(edit_type):
    verdict = standard(edit_type, "small", WHOLE_IMAGE | {"unchanged": 1})
    assert (verdict.applied, verdict.preserved) == (False, True)
    assert (verdict.subject_kept is None) == (edit_type in ("object_replacement", "object_removal"))
    assert (verdict.rest_kept is None) == (edit_type == "background")


def test_a_blot_that_is_not_the_asked_thing_counts_as_damage():
    shares = {"rest_share": 1.0, "rest_share_if_failed": 0.4}
    assert standard("object_addition", "cup", SEEN | shares).preserved
    assert not standard("object_addition", "cup", SEEN | shares | {"lead": -15, "lead_gain": -9}).preserved


def test_a_target_with_no_rule_is_unsupported():
    assert "neither small nor large" in STANDARD.unsupported(Edit("dog", "size", "1", "medium"))
    assert "do not cover color" in Legacy().unsupported(Edit("dog", "color", "1", "red"))


def test_every_official_edit_gets_a_sensible_question(shared):
    edits = editval.load_benchmark(shared / "editval/object.json", fetch_photos=False).edits
    assert not any(STANDARD.unsupported(edit) for edit in edits)
    questions = {(edit.class_name, edit.to): question_for(edit) for edit in edits}
    assert all(q.wanted not in q.rivals and (q.before != q.after or not q.after) for q in questions.values())
    assert questions["handbag", "tote"].wanted == "a photo of a handbag in the shape of a tote bag"
    assert questions["airplane", "rear"].wanted == "a photo of an airplane seen from the rear"
    assert questions["person", "hit"].wanted == "a photo of a person hitting something"
    assert questions["pizza", "wine glass to left"].thing == "wine glass"


def legacy(edit_type, to, **boxes):
    evidence = {"class_logit": 0.0}
    for role, box in boxes.items():
        evidence |= {f"{role.strip('_')}_{corner}": v for corner, v in zip(("x1", "y1", "x2", "y2"), box, strict=True)}
    return Legacy().decide(Edit("dog", edit_type, "1", to), Observation(evidence)).applied


def test_the_2023_rules_keep_their_faults():
    main, above = (300, 200, 400, 300), (310, 50, 350, 190)
    assert legacy("positional_addition", "bag below", class_=main, target=above)
    assert not legacy("positional_addition", "bag on top", class_=main, target=above)
    assert legacy("size", "large", source=main, class_=(400, 200, 450, 300))
    assert legacy("position_replacement", "left", source=main, class_=(99, 200, 199, 300))
    assert not legacy("position_replacement", "left", source=main, class_=(100, 200, 200, 300))
    assert not legacy("position_replacement", "center", source=(0, 0, 50, 50), class_=main)
    assert [text.text for text in Legacy().texts(Edit("dog", "positional_addition", "1", "wine glass to left"))] == [
        "a photo of a wine",
        "a photo of a dog",
    ]
