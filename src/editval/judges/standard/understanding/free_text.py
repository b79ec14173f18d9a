"""The requests of a whole instruction, whose clauses may lean on each other."""

from dataclasses import replace

from editval.judges.standard.understanding.clauses import clauses_of, is_consequence, is_statement, tidy
from editval.judges.standard.understanding.commands import read_clause
from editval.judges.standard.understanding.lexicon import pattern, starts, whole, within
from editval.judges.standard.understanding.limits import (
    LONGEST_INSTRUCTION,
    MOST_REQUESTS,
    Refusal,
    check_clause,
    check_language,
)
from editval.judges.standard.understanding.qualities import short
from editval.judges.standard.understanding.requests import Request

#: Changes that people describe at length. Several such clauses about one subject are one change.
_LOOKS = ("action", "weather", "style", "lighting", "state")
_ADDITIONS = ("object_addition", "positional_addition", "alter_parts")
#: In words. No longer clause can be read, and a limit keeps the reading quick.
_LONGEST_CLAUSE = 80
_QUOTED_LENGTH = 60
_IN_ITS_PLACE = r"replace (?:it|them) with (.+)|<adding> (.+) (?:[io]n (?:its|their) place|instead)"


def read_instruction(instruction: str) -> list[Request]:
    """Raises `Refusal` unless all that it asks for is understood."""
    if len(instruction) > LONGEST_INSTRUCTION:
        raise Refusal(f"reads at most {LONGEST_INSTRUCTION:,} characters of instruction")
    text = tidy(instruction)
    check_language(text)
    requests: list[Request] = []
    for clause in clauses_of(text):
        if not (requests and is_consequence(clause)):
            check_clause(clause)
            requests = _with_clause(requests, clause)
    if not requests:
        raise Refusal("found no change that the instruction asks for")
    if len(requests) > MOST_REQUESTS:
        raise Refusal(f"judges at most {MOST_REQUESTS} changes in one instruction")
    return requests


def _with_clause(requests: list[Request], clause: str) -> list[Request]:
    if len(clause.split()) > _LONGEST_CLAUSE:
        raise Refusal(f"reads at most {_LONGEST_CLAUSE} words in one clause")
    if requests and (amended := _amended(requests[-1], clause)):
        return [*requests[:-1], amended]
    last = requests[-1] if requests else Request("")
    if last.subject and last.kind != "object_removal":
        clause = pattern(r"\b(?:it|them)\b(?! <weather>)").sub(lambda _: f"the {last.subject}", clause, count=1)
    found = read_clause(clause)
    # More words on a pose or a look need not be understood: its captions are about the first.
    goes_on = is_statement(clause) or (last.kind == "action" and starts("<verb|noun_or_verb>", clause))
    if last.kind in _LOOKS and goes_on and not found:
        return requests
    if not found:
        shown = clause if len(clause) <= _QUOTED_LENGTH else clause[:_QUOTED_LENGTH] + "..."
        raise Refusal(f"could not work out what {shown!r} asks for")
    for request in found:
        requests = _merged(requests, request)
    return requests


def _amended(last: Request, clause: str) -> Request | None:
    """The request before, if the clause only completes it: "and put a sink in its place", "and make it red"."""
    if last.kind == "object_removal" and (successor := whole(_IN_ITS_PLACE, clause)):
        found = read_clause(f"replace the {last.subject} with {successor[1] or successor[2]}")
        return replace(found[0], which=last.which) if found else None
    if last.kind in _ADDITIONS and within(r"^(?:\w+ )?(?:it|them|they)\b", clause):
        found = read_clause(pattern(r"\b(?:it|them|they)\b").sub(lambda _: f"the {last.target}", clause, count=1))
        if found and found[0].kind in ("color", "texture", "lighting", "state", "shape"):
            return replace(last, target=f"{found[0].target} {last.target}")
        return last if found and found[0].kind in ("size", "action", "position_replacement") else None
    return None


def _merged(requests: list[Request], new: Request) -> list[Request]:
    for at, old in enumerate(requests):
        same_subject = new.subject in (old.subject, "") or (new.kind == "action" and new.subject == "person")
        if new.kind == old.kind and same_subject and new.which in (old.which, ""):
            if new.target == old.target:
                return requests
            if new.kind in _LOOKS:
                target = short(f"{old.target}, {new.target}") if new.kind == "action" else old.target
                return [*requests[:at], replace(old, target=target), *requests[at + 1 :]]
    return [*requests, new]
