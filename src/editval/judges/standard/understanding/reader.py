"""From an edit to its requests."""

from dataclasses import replace
from functools import lru_cache
from typing import cast

from editval.judges.standard.understanding.captions import captioned, summary_of
from editval.judges.standard.understanding.clauses import clauses_of, is_consequence, tidy
from editval.judges.standard.understanding.commands import read_clause
from editval.judges.standard.understanding.lexicon import pattern, starts, whole, within
from editval.judges.standard.understanding.limits import (
    LONGEST_INSTRUCTION,
    MOST_REQUESTS,
    Refusal,
    check_clause,
    check_text,
)
from editval.judges.standard.understanding.requests import Relation, Request, Understanding, Which
from editval.model.edits import Edit
from editval.vocabulary.english import part_name, picture_side, size_sign, split_placement
from editval.vocabulary.phrases import bare, spelt
from editval.vocabulary.prompts import prompts_for

_QUOTED_LENGTH = 60


def understand(edit: Edit) -> Understanding:
    """An edit with a class, a type and a target is taken at its word. Any other is read from its instruction."""
    return _understand(edit.class_name, edit.edit_type, edit.to, edit.from_state, edit.instruction)


@lru_cache(maxsize=16384)
def _understand(class_name: str, edit_type: str, to: str, from_state: str, instruction: str) -> Understanding:
    try:
        if class_name and edit_type and to:
            requests = [_as_listed(Edit(class_name, edit_type, "", to, from_state), instruction)]
        else:
            requests = [captioned(request) for request in _read(instruction)]
    except Refusal as refusal:
        return Understanding(refusal=f"the local judge {refusal}; a hosted judge (--judge-url) can judge this edit")
    return Understanding(tuple(requests), None, ", and ".join(map(summary_of, requests)))


def _as_listed(edit: Edit, instruction: str) -> Request:
    kind, target, relation = edit.edit_type, spelt(edit.target), ""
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
    return Request(
        kind, edit.subject, target, _which(kind, instruction), cast(Relation, relation), edit.from_state, before, after
    )


def _which(kind: str, instruction: str) -> Which:
    try:
        return next((request.which for request in _read(instruction) if request.kind == kind and request.subject), "")
    except Refusal:
        return ""


def _read(instruction: str) -> list[Request]:
    if len(instruction) > LONGEST_INSTRUCTION:
        raise Refusal(f"reads at most {LONGEST_INSTRUCTION:,} characters of instruction")
    text = tidy(instruction)
    check_text(text)
    requests: list[Request] = []
    for clause in clauses_of(text):
        if requests and is_consequence(clause):
            continue
        check_clause(clause)
        if requests and _is_successor(requests[-1], clause):
            clause = pattern(
                r"^\w+ (?:it with |them with )?(.+?)(?: in (?:its|their) place| instead| on its place| there)?$"
            ).sub(rf"replace the {requests[-1].subject.replace(chr(92), '')} with \1", clause)
            which = requests.pop().which
            requests += [replace(found, which=which) for found in read_clause(clause)]
            continue
        found = read_clause(_with_antecedent(clause, requests))
        if not found and not (
            requests and starts(r"(?:the|this|it|its|his|her|he|she|they|their|an?|all|there|as|with)\b", clause)
        ):
            shown = clause if len(clause) <= _QUOTED_LENGTH else clause[:_QUOTED_LENGTH] + "..."
            raise Refusal(f"could not work out what {shown!r} asks for")
        requests += found
    requests = _merged(requests)
    if not requests:
        raise Refusal("found no change that the instruction asks for")
    if len(requests) > MOST_REQUESTS:
        raise Refusal(f"judges at most {MOST_REQUESTS} changes in one instruction")
    return requests


def _is_successor(last: Request, clause: str) -> bool:
    """Whether the clause says what takes the place of what was just removed."""
    return last.kind == "object_removal" and bool(
        whole(r"replace (?:it|them) with .+|<adding> .+ (?:[io]n (?:its|their) place|instead)", clause)
    )


def _with_antecedent(clause: str, earlier: list[Request]) -> str:
    """With "it" as the subject of the request before."""
    named = earlier[-1].subject if earlier and earlier[-1].kind != "object_removal" else ""
    return pattern(r"\b(?:it|them)\b(?! <weather>)").sub(lambda _: f"the {named}", clause, count=1) if named else clause


def _merged(requests: list[Request]) -> list[Request]:
    """Without repeats. Several movements of one subject are one pose."""
    merged: dict[tuple[str, ...], Request] = {}
    for request in requests:
        one_look = request.kind in ("action", "weather", "style", "lighting")
        key = (request.kind, request.subject, request.which, "" if one_look else request.target)
        merged.setdefault(key, request)
    return list(merged.values())
