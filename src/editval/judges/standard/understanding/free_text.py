"""The requests of a whole instruction, whose clauses may lean on each other."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from editval.judges.standard.understanding.changes import Change
from editval.judges.standard.understanding.clauses import QUOTE, clauses_of, tidy
from editval.judges.standard.understanding.commands import read_clause
from editval.judges.standard.understanding.lettering import is_lettering, read_lettering
from editval.judges.standard.understanding.lexicon import is_deed, pairs, pattern, starts, whole, without, words
from editval.judges.standard.understanding.nouns import split_core
from editval.judges.standard.understanding.requests import Refusal, Request

#: Is given a clause and the kinds that its wording allows. It returns one of them, or refuses.
Chooser = Callable[[str, list[str]], str]

#: In characters, and in words. No more can be read, and limits keep the reading quick.
_LONGEST_INSTRUCTION, _LONGEST_CLAUSE = 2000, 80
#: More changes than this cannot be told apart in one picture.
_MOST_REQUESTS = 6
#: In words. SigLIP reads 64 tokens, and attends little to the end of a long caption.
_LONGEST_TARGET = 16
#: Changes that people describe at length. Several such clauses about one subject are one change.
_LOOKS = ("action", "weather", "style", "lighting", "state")
_STATEMENT = r"<determiner>|(?:it|he|she|they|there|as|with|\w+ing)\b|\w+s (?:<modal|linking>|now)"
# Talk that comes with a request: "this is my dog", "it is distracting".
_REMARK = (
    r"(?:this|that|here) is |my (?!.*<modal>).*<linking|verb>s? |i (?:think|hate|love|took|have|am|need this)\b"
    r"|(?:it|they) (?:is|are|looks?|ruins?|spoils?) (?!<color|material>)"
)
# What follows from an earlier change: "and fill the hole", "its shadow should go too", "make it look natural".
_CONSEQUENCE = (
    r"(?:fill|restore|repair|extend|complete|rebuild|reconstruct|smooth|clean|update) (?:up )?(?:the|any) (?:\w+ ){0,2}"
    r"<background|consequence>(?! (?:to|with|into) )|(?:\w+ )?(?:its|their) (?:\w+ )?<consequence>"
    r"|make (?:it|this|them) (?:look |appear )?(?:more )?(?:real|natural|photorealistic|fit|match|blend|merge)"
    r"|(?:adjust|update|correct) (?!.* to ).*<consequence>|.* (?:should match|more seamless)"
)
_ADJUSTMENT = r"(?!add|remove|replace).*<fitting>"
_AROUND_A_COLOR = r"^(?:(?:an?|in|solid) )*(?:(?:shade|tone|hue|colou?r) of )?| (?:colou?r|ones?)$"
_AROUND_A_STYLE = (
    r"^(?:(?:in|with|an?|the|<scene>(?= in)|style of) )+|[ -]style\b(?! of)| (?:picture|image|photo|version)$"
    r"|, \w+ing \w+ \w+.*"
)
_AROUND_A_DEED = r"^(?:an?|one|the)\b(?: \w+ one[:,])?|^(?:(?:it|he|she|they|<linking|degree>) )+| instead$"
_IT = r"\b(?:it|them|they)\b(?! <weather>)"
_IN_ITS_PLACE = r"replace (?:it|them) with (.+)|<adding> (.+) (?:[io]n (?:its|their) place|instead)"


def read_instruction(instruction: str, choose: Chooser) -> list[Request]:
    """Raises `Refusal` unless every clause is either understood or asks for nothing."""
    if len(instruction) > _LONGEST_INSTRUCTION:
        raise Refusal(f"reads at most {_LONGEST_INSTRUCTION:,} characters of instruction")
    text, quotes = tidy(instruction)
    clauses = clauses_of(text)
    requests: list[Request] = []
    for clause in clauses:
        if len(clause.split()) > _LONGEST_CLAUSE:
            raise Refusal(f"reads at most {_LONGEST_CLAUSE} words in one clause")
        follows = requests and starts(_CONSEQUENCE, clause)
        if not follows and not (clauses[1:] and starts(_REMARK, clause)):
            requests = _with_clause(requests, clause, quotes, choose)
    if not requests:
        raise Refusal("found no change that the instruction asks for")
    if len(requests) > _MOST_REQUESTS:
        raise Refusal(f"judges at most {_MOST_REQUESTS} changes in one instruction")
    return requests


def _with_clause(requests: list[Request], clause: str, quotes: Mapping[str, str], choose: Chooser) -> list[Request]:
    last = requests[-1] if requests else Request("")
    said = pattern(QUOTE).sub(lambda stand_in: f"'{quotes[stand_in[0]].lower()}'", clause)
    if is_lettering(clause):
        found = read_lettering(clause, quotes)
        choose(said, ["lettering"])
        if last.operation == "remove" and found[0].target and not found[0].from_state:
            return [*requests[:-1], replace(found[0], from_state=last.from_state, operation="replace"), *found[1:]]
        return requests + found
    clause = pattern(QUOTE).sub(lambda stand_in: quotes[stand_in[0]].lower(), clause)
    if last.kind == "object_removal" and (successor := whole(_IN_ITS_PLACE, clause)):
        requests, said = requests[:-1], f"replace the {last.which} {last.subject} with {successor[1] or successor[2]}"
        clause = said = without(r"\s", said)
    is_new = last.kind in ("object_addition", "positional_addition", "alter_parts")
    it = last.target if is_new or last.kind == "object_replacement" else last.subject
    about_last = starts(rf"(?:\w+ )?{_IT}", clause)
    if it and last.kind != "object_removal":
        clause = pattern(_IT).sub(lambda _: f"the {it}", clause, count=1)
    if not (changes := read_clause(clause)):
        # More words on a pose or a look need not be understood: its captions are about the first.
        goes_on = starts(_STATEMENT, clause) or (last.kind == "action" and is_deed(clause))
        if (last.kind and starts(_ADJUSTMENT, clause)) or (last.kind in _LOOKS and goes_on and "should" not in clause):
            return requests
        raise Refusal(f"could not work out what {said[:60] + '...' * (len(said) > 60)!r} asks for")
    for change in changes:
        new = _request(choose(said, change.kinds.split()), change)
        if is_new and about_last and new.kind in ("color", "texture", "lighting", "state", "shape"):
            return [*requests[:-1], replace(last, target=f"{new.target} {last.target}")]
        describes = last.kind == "style" or (is_new and new.kind in ("size", "action", "position_replacement"))
        if not (about_last and describes and new.kind != "color"):
            requests = _merged(requests, new)
    return requests


def _merged(requests: list[Request], new: Request) -> list[Request]:
    for at, old in enumerate(requests):
        same_subject = new.subject in (old.subject, "") or (new.kind == "action" and new.subject == "person")
        same_change = new.kind == old.kind and (new.target == old.target or new.kind in _LOOKS)
        if same_change and same_subject and new.which in (old.which, ""):
            target = _short(f"{old.target}, {new.target}") if new.kind == "action" and new != old else old.target
            return [*requests[:at], replace(old, target=target), *requests[at + 1 :]]
    return [*requests, new]


def _request(kind: str, change: Change) -> Request:
    """In one form, whichever way it was worded. What the source is said to show is no part of it."""
    _, noun, target, relation = change
    subject = "" if noun.is_scene else noun.name
    match kind:
        case "color":
            target = without(_AROUND_A_COLOR, split_core(target)[0])
            subject = without(r"^(?:<shade> )?<color>(?: and <color>)? (?=(?!one$)\w)", subject)
            subject = noun.owner if subject in words("region") - {"top"} and noun.owner else subject
        case "texture":
            target = without("^an? | ones?$", split_core(target.replace(",", ""))[0])
            subject = without(r"^<material> (?=(?!of )\w)", subject)
        case "style":
            target = without(_AROUND_A_STYLE, target)
        case "weather":
            target = without(r"^an? |(?<=\w) (?:scene|season|weather|time|one|version)$", target)
        case "action":
            target = without(_AROUND_A_DEED, target)
            if noun.is_a("body") and noun.owner:  # what a part of the body does is its owner's deed
                does = " " in target and is_deed(target) and target not in words("expression")
                subject, target = noun.owner, target if does else f"with {subject} {target}"
        case "lighting" | "state" | "shape" | "viewpoint" | "background":
            target = without("^an? | one$", target)
            subject = subject.removeprefix(f"{pairs('opposites').get(target)} ")
    return Request(kind, subject, _short(target or change.result), noun.which, relation)


def _short(text: str) -> str:
    """The first words of a description, ending on a word that means something."""
    tokens = text.replace(":", ",").split()
    kept = " ".join(tokens[:_LONGEST_TARGET])
    dangling = r"(?:,? (?:<determiner>|and|with|of|to|in|on|at|as|while))+$"
    return without(dangling, kept) if tokens[_LONGEST_TARGET:] else kept
