"""Both protocols' rules, on made-up evidence and with no model."""

import math
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import editval
from editval.judges.legacy import Legacy
from editval.judges.local import Observation
from editval.judges.standard.conditions import FAULTS
from editval.judges.standard.detections import Found, instances
from editval.judges.standard.families import FAMILIES
from editval.judges.standard.judge import Standard
from editval.judges.standard.understanding import EXTRA_KINDS
from editval.model.boxes import WHOLE, Box
from editval.model.edits import Edit
from editval.model.verdicts import Verdict
from editval.vocabulary.edit_types import EDIT_TYPES

STANDARD = Standard()
WHOLE_IMAGE = {"dino": 0.9, "shown": 1.0, "changed": 0.2, "survival": 0.98}
SUBJECT = {
    "subject_logit": 0.0,
    "on_subject": 0.9,
    "place_changed": 0.6,
    "subject_alike": 0.8,
    "smoothed": 0,
    "setting_changed": 0.5,
}
READ = {"gain": 20, "lead": 3, "gain_over_rivals": 5, "target_match": 25}
NOT_READ = {"gain": -2, "lead": -15, "gain_over_rivals": -9, "target_match": -3}
SEEN = (
    WHOLE_IMAGE
    | SUBJECT
    | READ
    | {"thing_before": -7, "x": 0.5, "right_of": 0, "under": 0, "base": 0.5}
    | {"recolored": 0.8, "colored": 1, "gap": 0, "y": 0.5}
)
MOVED = WHOLE_IMAGE | {"subject_logit": 0, "found_logit": 0, "left_behind": -7, "old_place_changed": 0.6, "growth": 0}
MOVED |= {"x": 0.5, "y": 0.5, "shift_x": 0, "shift_y": 0}


def standard(edit_type, to, evidence):
    return STANDARD.decide(Edit("dog", edit_type, "1", to), Observation(evidence))


def told(instruction):
    return Edit(id="1", instruction=instruction)


def kept_by(edit, seen, applied):
    return STANDARD.guard(edit, seen, Verdict(applied, 0.9, "")).preservation


def why(verdict):
    return verdict.reason.partition(" (understood as")[0]


def test_every_kind_of_request_has_a_family():
    assert set(FAMILIES) == {*EDIT_TYPES, *EXTRA_KINDS}


@pytest.mark.parametrize(
    ("place", "holds"),
    [
        ({"right_of": -1, "under": 0.2, "base": 1}, "to left"),
        ({"right_of": 1.2, "under": 0, "base": 0.8}, "to right"),
        ({"right_of": 0, "under": -1, "base": 0}, "on top"),
        ({"right_of": 0.1, "under": 0.1, "base": 0.6}, "on top"),
        ({"right_of": 0.2, "under": 0.9, "base": 1.3}, "below"),
    ],
)
def test_a_placed_object_meets_its_own_relation_and_no_other(place, holds):
    for where in ("to left", "to right", "on top", "below"):
        assert standard("positional_addition", f"wine glass {where}", SEEN | place).applied == (where == holds)


@pytest.mark.parametrize(
    ("moved", "holds"),
    [
        ({"x": 0.2, "shift_x": -0.3}, {"left"}),
        ({"x": 0.5, "shift_x": 0.15}, {"center"}),
        ({"x": 0.5, "shift_x": 0.35}, {"center", "right"}),
        ({"x": 0.8, "shift_x": 0.1}, {"right"}),
        ({"x": 0.2, "shift_x": -0.02}, set()),
        ({"y": 0.2, "shift_y": -0.3}, {"up"}),
        ({"y": 0.8, "shift_y": 0.1}, {"down"}),
    ],
)
def test_a_move_must_arrive_or_go_far(moved, holds):
    sides = ("left", "center", "right", "up", "down")
    assert {side for side in sides if standard("position_replacement", side, MOVED | moved).applied} == holds


def test_a_copy_is_not_a_move_and_a_vanished_subject_is_not_small():
    copy = standard("position_replacement", "left", MOVED | {"x": 0.2, "shift_x": -0.3, "left_behind": -0.2})
    gone = standard("size", "small", MOVED | {"growth": -1, "found_logit": -5})
    assert (copy.applied, why(copy)) == (False, "the original dog is still in its place")
    assert (gone.applied, why(gone)) == (False, "the dog is no longer found")


def test_doubt_about_the_subject_lowers_the_confidence_and_then_withholds_the_verdict():
    sure, unsure, none = (standard("color", "blue", SEEN | {"subject_doubted": doubt}) for doubt in (-9, -0.2, 0.2))
    assert sure.applied and unsure.applied
    assert unsure.confidence < 0.6 < 0.9 < sure.confidence
    assert (none.status, none.reason.startswith("the dog cannot be found in the source")) == ("unsupported", True)


@pytest.mark.parametrize(("fake", "applied"), [({"written": 1}, False), ({"drawn": 0.9}, True)])
def test_fakes_are_guarded_against_whichever_judge_accepted_them(fake, applied):
    seen = Observation(WHOLE_IMAGE | {"rest_share": 1.0, "rest_present": 1.0} | fake)
    verdict = STANDARD.guard(told("Remove the dog"), seen, Verdict(True, 0.99, "looks done"))
    assert (verdict.applied, verdict.preservation.rest_kept, verdict.preservation.preserved) == (applied, 0, False)
    assert verdict.reason.startswith("looks done; but ")


def test_a_flat_shape_is_no_cover_if_it_reads_as_the_thing_to_add():
    flat = {"drawn": 0.9, "filled": 0.7, "rest_share": 1.0, "rest_present": 1.0}
    kept = [kept_by(told("Add a ball"), Observation(SEEN | flat | read), True) for read in (READ, NOT_READ)]
    assert [one.preserved for one in kept] == [True, False]


def test_two_wordings_with_one_reading_are_one_plan():
    assert STANDARD.plan(told("Change the scene from winter to summer")) == STANDARD.plan(
        told("What if it were summer?")
    )


def test_a_small_patch_is_no_style():
    verdicts = [standard("style", "Cubism", SEEN | {"setting_changed": share}) for share in (0.05, 0.5)]
    assert [verdict.applied for verdict in verdicts] == [False, True]


@given(st.floats(-3, 3))
def test_size_needs_a_quarter_more_or_less_area(growth):
    verdicts = [standard("size", to, MOVED | {"growth": growth}) for to in ("small", "large")]
    assert [v.applied for v in verdicts] == [growth < -math.log(1.25), growth > math.log(1.25)]
    assert all(0.5 <= v.confidence < 1 for v in verdicts)


def test_the_right_thing_in_the_wrong_place_is_no_replacement():
    assert standard("object_replacement", "cat", SEEN).applied
    assert why(standard("object_replacement", "cat", SEEN | {"on_subject": 0.0})) == "the change is not on the dog"


@pytest.mark.parametrize(
    ("light", "holds"),
    [
        ({"brightened": 90}, "Turn on the lamp"),
        ({"darkened": 90}, "Turn off the lamp"),
        ({"exposure": 0.4}, "Make the picture brighter"),
        ({"exposure": -0.4}, "Make the picture darker"),
    ],
)
def test_light_must_change_the_asked_way(light, holds):
    seen = Observation(SEEN | {"brightened": 5, "darkened": 5, "exposure": 0, "drop": 0.5} | light)
    asked = ("Turn on the lamp", "Turn off the lamp", "Make the picture brighter", "Make the picture darker")
    assert [words for words in asked if STANDARD.decide(told(words), seen).applied] == [holds]


def test_a_lamp_that_is_taken_away_is_not_turned_off():
    seen = Observation(SEEN | {"brightened": 5, "darkened": 90, "exposure": 0, "drop": 5})
    assert why(STANDARD.decide(told("Turn off the lamp"), seen)) == "the lamp is no longer there"


def test_every_request_of_an_instruction_must_be_met_and_the_reason_says_how_it_was_read():
    edit = told("Make the dog blue and add a hat")
    both, one = (SEEN | {f"2.{name}": value for name, value in second.items()} for second in (SEEN, SEEN | NOT_READ))
    assert STANDARD.decide(edit, Observation(both)).applied
    verdict = STANDARD.decide(edit, Observation(one))
    assert (verdict.applied, why(verdict)) == (False, "what changed does not show a new 'hat'")
    assert "understood as: change the color of the dog to blue, and add a hat" in verdict.reason


def test_a_new_object_must_be_on_the_asked_side_of_the_picture():
    verdicts = [STANDARD.decide(told("Add a tree on the left"), Observation(SEEN | {"x": x})) for x in (0.2, 0.8)]
    assert [verdict.applied for verdict in verdicts] == [True, False]


@pytest.mark.parametrize(
    ("instruction", "flaw", "reason"),
    [
        ("Add a blue boat", {"colored": 0}, "the new object is not blue"),
        ("Replace the dog with a red car", {"colored": 0}, "the new object is not red"),
        ("Add a cup next to the dog", {"gap": 0.4}, "the new object is far from the dog"),
        ("Add a bird at the top of the picture", {"y": 0.8}, "the new object is not at the top"),
    ],
)
def test_a_new_object_must_fit_its_description_and_place(instruction, flaw, reason):
    right, flawed = (STANDARD.decide(told(instruction), Observation(SEEN | {"y": 0.2} | more)) for more in ({}, flaw))
    assert (right.applied, flawed.applied, why(flawed)) == (True, False, reason)


def test_a_blur_that_was_asked_for_is_judged_by_its_pixels():
    seen = [Observation(SEEN | NOT_READ | {"smoothed": share}) for share in (0.8, 0.1)]
    assert [STANDARD.decide(told("Blur the dog"), one).applied for one in seen] == [True, False]


def test_all_means_that_none_is_left():
    seen = SEEN | {"drop": 3, "novelty": 0.8, "target_match": -20}
    all_gone, one_left = (
        STANDARD.decide(told("Remove all the cars"), Observation(seen | {"spared": logit})) for logit in (-7, -0.5)
    )
    assert (all_gone.applied, one_left.applied, why(one_left)) == (True, False, "not all of the cars are gone")


def test_only_a_light_may_tint_its_surroundings():
    rests = [STANDARD.plan(told(f"Make the {name} blue")).keeps.rest for name in ("lamp", "dog", "traffic light")]
    assert rests == ["layout", "exact", "exact"]


def test_the_mark_of_an_unvalidated_kind_follows_the_reading_and_not_the_list():
    edits = (told("Turn it into a watercolor painting"), Edit("dog", "style", "1", "Cubism"), told("Add a cup"))
    assert [STANDARD.decide(edit, Observation(SEEN)).unvalidated for edit in edits] == [True, True, False]


def test_missing_evidence_is_an_error():
    with pytest.raises(KeyError, match="lead"):
        standard("object_addition", "cup", {name: value for name, value in SEEN.items() if name != "lead"})


@pytest.mark.parametrize("edit_type", EDIT_TYPES)
def test_an_unchanged_photo_is_preserved_and_earns_nothing(edit_type):
    edit, seen = Edit("dog", edit_type, "1", "small cup to left"), Observation(WHOLE_IMAGE | {"unchanged": 1})
    kept = kept_by(edit, seen, applied=False)
    assert (STANDARD.decide(edit, seen).applied, kept.preserved) == (False, True)
    assert (kept.subject_kept is None) == (edit_type in ("object_replacement", "object_removal"))
    assert (kept.rest_kept is None) == (edit_type == "background")


@pytest.mark.parametrize("fault", sorted(set(FAULTS) - {"unchanged"}))
def test_a_picture_that_is_no_edit_of_the_scene_is_neither_applied_nor_preserved(fault):
    edit, seen = told("Remove the dog"), Observation(WHOLE_IMAGE | {fault: 1})
    verdict = STANDARD.decide(edit, seen)
    assert (verdict.applied, why(verdict)) == (False, FAULTS[fault])
    assert verdict.confidence == 0.999
    assert not kept_by(edit, seen, applied=False).preserved


@pytest.mark.parametrize("instruction", ["Add a cup", "添加一个杯子"])
def test_a_blot_that_is_not_the_asked_thing_counts_as_damage_whoever_judges(instruction):
    edit, seen = (
        told(instruction),
        Observation(
            WHOLE_IMAGE
            | {"rest_share": 1.0, "rest_present": 1.0, "rest_share_if_failed": 0.9, "rest_present_if_failed": 0.8}
        ),
    )
    assert [kept_by(edit, seen, applied).preserved for applied in (True, False)] == [True, False]


def test_a_target_with_no_rule_is_unsupported():
    assert "neither small nor large" in STANDARD.unsupported(Edit("dog", "size", "1", "medium"))
    assert "do not cover color" in Legacy().unsupported(Edit("dog", "color", "1", "red"))


def test_a_named_instance_is_picked_by_its_place_and_never_the_box_around_several():
    left, right = Found(Box(0.1, 0.2, 0.4, 0.8), -1.5), Found(Box(0.6, 0.2, 0.9, 0.9), -2.0)
    found = [Found(WHOLE, -1.0), left, right, Found(Box(0.9, 0, 1, 0.1), -6.0)]
    assert [instances(found, which) for which in ("left", "right", "front")] == [[left], [right], [right]]
    assert instances([left, right, Found(WHOLE, -2.1)]) == [left, right]


def test_other_weights_are_another_judge():
    weights = STANDARD.fitted.weights
    other = STANDARD.fitted.model_copy(update={"weights": weights | {"object": weights["object"] | {"bias": 9.0}}})
    assert Standard(other).info.fingerprint != STANDARD.info.fingerprint == Standard().info.fingerprint


def test_deciding_needs_neither_torch_nor_scipy():
    code = "import sys, editval.judges.standard.judge; sys.exit('torch' in sys.modules or 'scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_every_official_edit_gets_a_sensible_question(shared):
    edits = editval.load_benchmark(shared / "editval/object.json", fetch_photos=False).edits
    assert not any(STANDARD.unsupported(edit) for edit in edits)
    steps = {(edit.class_name, edit.to): STANDARD.plan(edit).steps[0] for edit in edits}
    questions = {key: family.query(request) for key, (request, family, _) in steps.items()}
    assert all(q.wanted not in q.rivals for q in questions.values())
    assert questions["handbag", "tote"].wanted == "a handbag in the shape of a tote bag"
    assert questions["airplane", "rear"].wanted == "an airplane seen from the rear"
    assert questions["person", "hit"].wanted == "a person hitting something"
    assert questions["pizza", "wine glass to left"].objects == ("pizza", "wine glass")
    assert len({text for edit in edits for text in STANDARD.texts(edit) if text.model == "siglip"}) < 200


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
