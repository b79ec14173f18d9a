"""From an edit to its requests."""

from functools import lru_cache

from editval.judges.standard.understanding.captions import captioned, summary_of
from editval.judges.standard.understanding.free_text import read_instruction
from editval.judges.standard.understanding.kinds import likeliest, probabilities
from editval.judges.standard.understanding.lexicon import within
from editval.judges.standard.understanding.requests import Refusal, Relation, Request, Understanding, Which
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
            read = read_instruction(instruction, lambda clause, kinds: likeliest(kinds, probabilities(clause)))
            requests = [captioned(request) for request in read]
    except Refusal as refusal:
        why = f"the local judge {refusal}; another judge (--judge-model, --judge-url) can judge this edit"
        return Understanding((), why, "", *_may_appear(instruction.lower()))
    asked = " ".join(f"{each.kind} {each.target}" for each in requests if each.kind != "object_removal")
    return Understanding(tuple(requests), None, ", and ".join(map(summary_of, requests)), *_may_appear(asked.lower()))


def _may_appear(asked: str) -> tuple[bool, bool]:
    """A blur or a cover, and writing. An instruction in another script may ask for either."""
    unknown = r"|[^\W\x00-\u024f]"
    return bool(within("<obscuring>" + unknown, asked)), bool(within('<lettering|inscribed>|["“]' + unknown, asked))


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
    """By the grammar alone, so that a listed edit needs no sentence model."""
    try:
        requests = read_instruction(instruction, lambda _, kinds: kind if kind in kinds else kinds[0])
    except Refusal:
        return ""
    return next((request.which for request in requests if request.kind == kind and request.subject), "")
