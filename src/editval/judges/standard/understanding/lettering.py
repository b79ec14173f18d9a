"""Clauses about the words in a picture."""

from collections.abc import Mapping
from typing import Literal

from editval.judges.standard.understanding.clauses import QUOTE
from editval.judges.standard.understanding.lexicon import pattern, starts, whole, within, without
from editval.judges.standard.understanding.nouns import read_noun, read_place
from editval.judges.standard.understanding.requests import Refusal, Request

_SAYS = r"\b(?:says?|saying|reads?|reading|spells?|spelling|written)\b"
# A quotation that only tells where the new words go, or whose look they take.
_LANDMARK = (
    r"\b(?:below|above|under|beneath|over|after|before|beside|next to|near|left of|right of|on|it with)"
    rf" (?:the (?:\w+ ){{0,2}})?{QUOTE}|, on .* that says {QUOTE}|between {QUOTE} and {QUOTE}"
)
_OLD_TO_NEW = rf"<changing> (.*?)\b(?:with|to|into|by|for|as)\b(?:(?!<preposition>)[\w :-]){{0,40}}({QUOTE})(.*)"
_OTHER_SCRIPT = r"(?![\u3400-\u9fff\u1e00-\u1eff])[^\W\x00-\u024f\uff00-\uffef]"


def is_lettering(clause: str) -> bool:
    """The quotation in "remove the 'STOP' sign" or "in the style of 'Peanuts'" only tells which is meant."""
    if starts(r"(?:re)?write\b|type\b|label\b|annotate\b|translate(?! the \w+ to the)|make the <lettering>", clause):
        return True
    if within(rf"style of .*{QUOTE}|{QUOTE} style|\bnumber of\b|(?:called|named|look) {QUOTE}", clause):
        return False
    named = read_noun(without(r"^<removing>|^\w+|\bline of\b", clause).replace(" characters", " text"))
    if named.is_a("lettering") or within(rf"{QUOTE}(?: \w+)?$|<lettering> (?:\d|and )", named.name):
        return not (starts("<adding|removing>", clause) and within(rf"{QUOTE} (?!<lettering>)\w+$", named.name))
    if starts("<removing>", clause):
        return False
    return bool(within(rf"(?:{_SAYS}|<lettering>|\bto|\bwith|\binto)[ :]+{QUOTE}|\b(?:says?|saying|written)\b", clause))


def read_lettering(clause: str, quotes: Mapping[str, str]) -> list[Request]:
    def quoted(text: str) -> list[str]:
        return [quotes[stand_in] for stand_in in pattern(QUOTE).findall(text)]

    def request(operation: Literal["add", "replace", "remove"], old: str, new: str) -> Request:
        if within(_OTHER_SCRIPT, old + new):
            raise Refusal("reads lettering only in Latin letters and Chinese characters")
        bearer = read_place(without(rf"{QUOTE}|:|\b(?:with|to|into|using) .*|\bin the same [^,]*", clause))[0]
        subject = "" if bearer.is_a("lettering", "region", "background") else bearer.name
        return Request("lettering", subject, new, bearer.which, from_state=old, operation=operation)

    # "Remove the white text" is of some of it, and nothing tells the judge which.
    is_clear = within(QUOTE, clause) or starts(r"<removing> (?:<determiner> |of )*<lettering>", clause)
    if starts("<removing>", clause) and is_clear and not within(r"\b(?:but|except|only)\b", clause):
        return [request("remove", old, "") for old in quoted(without(_LANDMARK, clause)) or [""]]
    if (said := whole(rf"(?!<adding>|write).*{_SAYS} ({QUOTE})(?:,? instead of ({QUOTE}))?[\w ]*", clause)) and not (
        within(rf"{QUOTE}.*{_SAYS}|\bwritten\b", clause)
    ):
        return [request("replace", quotes.get(said[2], ""), quotes[said[1]])]
    if change := whole(_OLD_TO_NEW, clause):
        olds, further = quoted(change[1]), whole(rf".*?(?:,| and) ([\w ]*{QUOTE}.*)", change[3])
        if len(olds) < 2 and (further or not quoted(without(_LANDMARK, change[3]))):
            first = request("replace", "".join(olds), quotes[change[2]])
            return [first, *(read_lettering(f"change {further[1]}", quotes) if further else [])]
    elif within(r"^(?:<adding>|write|type|print|label|engrave|there|give)|\bwritten\b", clause) and (
        not within(rf"\b(?:to|around|through) (?:the \w+ )?{QUOTE}|instead of|in place of", clause)
        and not within(rf"{QUOTE}(?![ ,]*(?:and )?{QUOTE}).*{QUOTE}", without(_LANDMARK, clause))  # not a plain list
        and (news := quoted(without(_LANDMARK, clause)))
    ):
        return [request("add", "", new) for new in news]
    raise Refusal("judges lettering only when quoted words are added, replaced or removed")
