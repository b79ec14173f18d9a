"""From an edit to its requests."""

from functools import lru_cache

from editval.judges.standard.understanding.captions import captioned, summary_of
from editval.judges.standard.understanding.free_text import read_instruction
from editval.judges.standard.understanding.lexicon import within
from editval.judges.standard.understanding.limits import Refusal
from editval.judges.standard.understanding.requests import Relation, Request, Understanding, Which
from editval.model.edits import Edit
from editval.vocabulary.english import part_name, picture_side, size_sign, split_placement
from editval.vocabulary.phrases import bare, spelt
from editval.vocabulary.prompts import prompts_for


def understand(edit: Edit) -> Understanding:
    """An edit with a class, a type and a target is taken at its word. Any other is read from its instruction."""
    return _understand(edit.class_name, edit.edit_type, edit.to, edit.from_state, edit.instruction)


@lru_cache(maxsize=16384)
def _understand(class_name: str, edit_type: str, to: str, from_state: str, instruction: str) -> Understanding:
    try:
        if class_name and edit_type and to:
            requests = [_as_listed(Edit(class_name, edit_type, "", to, from_state), instruction)]
        else:
            requests = [captioned(request) for request in read_instruction(instruction)]
    except Refusal as refusal:
        return Understanding(refusal=f"the local judge {refusal}; a hosted judge (--judge-url) can judge this edit")
    return Understanding(tuple(requests), None, ", and ".join(map(summary_of, requests)))


def _as_listed(edit: Edit, instruction: str) -> Request:
    kind, target = edit.edit_type, spelt(edit.target)
    relation: Relation = ""
    if kind == "size":
        if (sign := size_sign(target)) is None:
            raise Refusal(f"finds the size {edit.to!r} neither small nor large")
        target = "larger" if sign > 0 else "smaller"
    elif kind == "position_replacement":
        vertical = within(r"\b(?:(up|top|higher)|down|bottom|lower)\b", target.lower())
        target = picture_side(target) or ("" if not vertical else "up" if vertical[1] else "down")
        if not target:
            raise Refusal(f"finds that the position {edit.to!r} is not left, center, right, up or down")
    elif kind == "positional_addition":
        target, placement = split_placement(part_name(target))
        if placement is None:
            raise Refusal(f"finds that {edit.to!r} does not end in to left, to right, on top or below")
        relation = placement
    elif kind in ("object_addition", "alter_parts"):
        target = part_name(target)
    _, before, after = prompts_for(edit)
    target = bare(target) if kind == "object_removal" else target
    which = _which(kind, instruction)
    return Request(kind, edit.subject, target, which, relation, edit.from_state, before, after)


def _which(kind: str, instruction: str) -> Which:
    try:
        requests = read_instruction(instruction)
    except Refusal:
        return ""
    return next((request.which for request in requests if request.kind == kind and request.subject), "")
