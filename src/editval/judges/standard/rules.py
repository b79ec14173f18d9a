"""From evidence to a verdict. Pure functions: no image, no model.

An edit is applied when all of its conditions hold. Each gives log-odds, and the weakest decides and is the reason.
One condition, that the content became the target, has fitted weights. The others are geometry, set by hand.
"""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from editval.judges.standard.questions import FAINT, GEOMETRIC_TYPES, SURE, question_for
from editval.model.edits import Edit
from editval.vocabulary.english import RELATION_WORDS, picture_side, size_sign, split_placement

Evidence = Mapping[str, float]
#: For each group of types, a weight per piece of evidence, and a "bias".
Weights = Mapping[str, Mapping[str, float]]

_CERTAIN = 7.0
_LEAST_GROWTH = math.log(1.25)
_LEAST_SHIFT = 0.08


class Condition(NamedTuple):
    log_odds: float
    if_met: str
    if_not: str


def group_of(edit_type: str) -> str | None:
    """Which fitted weights a type uses."""
    if edit_type in GEOMETRIC_TYPES:
        return None
    if edit_type in ("action", "shape", "style", "texture", "viewpoint"):
        return "property"
    return "removal" if edit_type == "object_removal" else "content"


def conditions(edit: Edit, evidence: Evidence, weights: Weights) -> list[Condition]:
    """The first says what was asked for. `weights` may be empty, which leaves the fitted condition out."""
    if "unchanged" in evidence:
        return [Condition(-_CERTAIN, "", "nothing changed, apart from framing, compression or a slight tint")]
    if "blank" in evidence:
        return [Condition(-_CERTAIN, "", "the image is one flat colour")]
    if edit.edit_type in GEOMETRIC_TYPES:
        return [*(_size if edit.edit_type == "size" else _position)(edit, evidence), *_same_subject(edit, evidence)]
    found = list(_placing(edit, evidence))
    if own := weights.get(group_of(edit.edit_type) or ""):
        log_odds = sum(weight * (1.0 if name == "bias" else evidence.get(name, 0.0)) for name, weight in own.items())
        found.insert(0, Condition(log_odds, *_content_words(edit)))
    return found


def conclude(found: list[Condition]) -> tuple[bool, float, str]:
    """Applied or not, the confidence in that, and why."""
    weakest = min(found, key=lambda condition: condition.log_odds)
    applied = weakest.log_odds > 0
    failed = found[0] if found[0].log_odds <= 0 else weakest
    reason = ", ".join(condition.if_met for condition in found if condition.if_met) if applied else failed.if_not
    return applied, 1 / (1 + math.exp(-min(abs(weakest.log_odds), _CERTAIN))), reason


def _content_words(edit: Edit) -> tuple[str, str]:
    question = question_for(edit)
    if edit.edit_type == "object_removal":
        return f"the {question.subject} is gone from its place", f"the {question.subject} can still be seen"
    if question.thing:
        return f"what changed now shows '{question.thing}'", f"what changed does not show a new '{question.thing}'"
    shown = question.after.removeprefix("a photo of ")
    return f"it became {shown}", f"it did not become {shown}"


def _placing(edit: Edit, evidence: Evidence) -> Iterator[Condition]:
    subject = question_for(edit).subject
    if "on_subject" in evidence and evidence["subject_logit"] > SURE:
        yield Condition(40 * (evidence["on_subject"] - 0.15), "", f"the change is not on the {subject}")
    if "thing_before" in evidence and edit.edit_type != "object_replacement":
        earlier = evidence["thing_before"]
        new = max(3 * (SURE - earlier), 3 * (evidence["thing_logit"] - earlier - 1), evidence["gain"] - 6)
        yield Condition(new, "", f"the source already had '{question_for(edit).thing}' there")
    if edit.edit_type == "object_removal" and evidence["subject_logit"] > SURE:
        yield Condition(3 * (evidence["drop"] - 0.3), "", f"the {subject} is found as surely as before")
    if edit.edit_type == "background":
        yield Condition(40 * (evidence["around_subject"] - 0.1), "", "most of the background is as it was")
    if edit.edit_type == "style":
        yield Condition(40 * (evidence["changed"] - 0.1), "", "most of the picture is as it was")
    if edit.edit_type == "positional_addition" and (relation := split_placement(edit.target)[1]):
        across, down = evidence["right_of"], evidence["under"]
        margin = {
            "left": min(-across - 0.25, -across - abs(down) / 2),
            "right": min(across - 0.25, across - abs(down) / 2),
            # On a bench or a table, a thing stands within the subject's box, not above it.
            "top": min(max(-down, 0.85 - evidence["foot"]), 1.1 - abs(across)),
            "below": min(down - 0.2, 1.1 - abs(across)),
        }[relation]
        where = f"{RELATION_WORDS[relation]} the {subject}"
        yield Condition(10 * margin, where, f"the new object is not {where}")


def _size(edit: Edit, evidence: Evidence) -> Iterator[Condition]:
    growth = evidence["growth"]
    said = f"the {edit.subject} covers {math.exp(growth):.2f} times its earlier area"
    yield Condition(12 * ((size_sign(edit.target) or 0) * growth - _LEAST_GROWTH), said, said)


def _position(edit: Edit, evidence: Evidence) -> Iterator[Condition]:
    x, shift, side = evidence["x"], evidence["shift"], picture_side(edit.target)
    said = f"the {edit.subject} went from {x - shift:.0%} to {x:.0%} of the picture's width"
    if side == "center":
        margin = min(abs(x - shift - 0.5) - abs(x - 0.5) - _LEAST_SHIFT, 0.14 - abs(x - 0.5))
    else:
        sign = 1 if side == "right" else -1
        margin = min(sign * shift - _LEAST_SHIFT, sign * (x - 0.5) - 0.05)
    yield Condition(40 * margin, said, said)


def _same_subject(edit: Edit, evidence: Evidence) -> Iterator[Condition]:
    """It is the subject that is in the new box, and it has left the old one."""
    before = evidence["subject_logit"]
    surest = max(before, evidence["found_logit"])  # between two guesses at a box, any growth or shift is chance
    yield Condition(2 * (surest - FAINT), "", f"no {edit.subject} is found in either image")
    lost = max(evidence["found_logit"] - (before - 2.0), evidence["found_logit"] - SURE)
    yield Condition(3 * lost, "", f"the {edit.subject} is no longer found")
    left = min(40 * (evidence["old_changed"] - 0.08), 3 * (before - 0.7 - evidence["left_behind"]))
    yield Condition(left, "", f"the original {edit.subject} is still in its place")
