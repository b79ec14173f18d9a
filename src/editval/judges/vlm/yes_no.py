"""The plain question: was the instruction carried out, yes or no?"""

import json
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from PIL import Image

from editval.imaging.decode import decode, encode
from editval.judges.base import Case
from editval.judges.vlm.protocol import ModelOptions, Question, Shown, VlmProtocol
from editval.judges.vlm.replies import NoAnswerError, Reply
from editval.model.records import ProtocolInfo
from editval.model.verdicts import Verdict
from editval.support.errors import InputError
from editval.vocabulary.edit_types import EDIT_TYPES

ONE_WORD = {"temperature": 0, "max_tokens": 16, "logprobs": True, "top_logprobs": 20}
_LONGEST_SIDE = 768
#: The confidence of a stated answer that the model found the less likely of the two.
_BARELY = 0.501

_BOXED = re.compile(r"(?:<\|begin_of_box\|>|<answer>|\\boxed\{(?:\\text(?:bf)?\{)?)[\s*_\"']*(yes|no)[\s*_\"'.!]*[<}]")
_LABELLED_LAST = re.compile(r"\b(?:answer|verdict)(?: is)?[\W_]{1,12}(yes|no)[\W_]*\Z")
_ALONE_LAST = re.compile(r"\n[ *_\"'`]*(yes|no)[\W_]*\Z")
#: "No, it is red" is an answer. "No image was attached" and "No, wait" are not.
_FIRST = re.compile(
    r"\A[\W_]*(?:json\W*)?(?:<?answer\W*)?(yes|no)[*_\"'`]* *(?:$|[.,!:;\r\n}–—]|- )(?!\W*(?:wait|actually)\b)"
)
_REFUSAL = re.compile(r"\b(i can(no|['’])t|i['’]m (sorry|unable)|i am (sorry|unable)|i won['’]t)\b")


class Answer(NamedTuple):
    yes: bool
    #: The model's probability of the word that it said, against the other word.
    confidence: float | None


class YesNo(VlmProtocol):
    name = "standard"
    summary = "a vision-language model answers yes or no"

    def __init__(self, options: ModelOptions, version: int) -> None:
        super().__init__(options, version, **ONE_WORD)

    @property
    def info(self) -> ProtocolInfo:
        # The local judge's agreement with people says nothing of this model's, so no type counts as validated.
        models = {self.options.model: f"question {self.version}"}
        return super().info.model_copy(update={"models": models, "unvalidated_types": list(EDIT_TYPES)})

    def read_wording(self) -> str:
        if self.options.rubric is not None:
            raise InputError("--rubric is the wording of a graded protocol; add --protocol viescore or imgedit")
        return wording("", 1)

    def questions(self, case: Case) -> list[Question]:
        digests = (*case.digests.sources, case.digests.edited)
        text = wording(case.instruction, len(case.digests.sources))
        pictures = [Shown(small_jpeg, (digest,)) for digest in digests]
        identity, choices = (self.version, text, *digests), ("yes", "no")
        return [Question(identity, text, pictures, self.parameters, read, pictures_first=True, choices=choices)]

    def verdict(self, answers: Sequence[Answer]) -> Verdict:
        ((yes, confidence),) = answers
        reason = f"{self.options.model_name} answered {'yes' if yes else 'no'}"
        reason += "" if confidence else ", with no probability"
        return Verdict(yes, confidence or 1.0, reason, unvalidated=True)


def read(reply: Reply) -> Answer:
    """The stated answer decides. The logprobs only say how sure it is."""
    text = reply.text.lower()
    if (stated := _stated(text)) is None:
        raise NoAnswerError(f"the model answered neither yes nor no: {reply.text[:200]!r}")
    word = stated[1]
    repeats = len(re.findall(rf"\b{word}\b", text[stated.end(1) :]))
    try:
        return Answer(word == "yes", _confidence(word, repeats, reply.logprobs or []))
    except (KeyError, TypeError, AttributeError, OverflowError):  # damaged logprobs do not spoil the answer
        return Answer(word == "yes", None)


def wording(instruction: str, sources: int) -> str:
    given, last, made_of = "image is an original photo", "second", "it"
    if sources > 1:
        given, last, made_of = f"{sources} images are originals", "last", "them"
    return (
        f"The first {given}. The {last} is what an image editor made of {made_of}, given this instruction: "
        f"{json.dumps(instruction, ensure_ascii=False)}\n"
        "Was the instruction carried out, at least adequately? Ignore resizing, cropping and other changes. "
        f"If the {last} image only shows what the first already did, it was not. Answer with one word, yes or no."
    )


def small_jpeg(data: bytes) -> bytes:
    image = decode(data)
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE), Image.Resampling.LANCZOS)
    return encode(image, "JPEG", quality=92)


def _stated(text: str) -> re.Match[str] | None:
    """An answer that is marked as one wins. Otherwise it stands first or on the last line, and those must agree."""
    if marked := [*_BOXED.finditer(text)] or [*_LABELLED_LAST.finditer(text)]:
        return marked[-1]
    first, last = _FIRST.search(text), _ALONE_LAST.search(text)
    if _REFUSAL.search(text) or (first and last and first[1] != last[1]):
        return None
    return first or last


def _confidence(word: str, repeats: int, tokens: list[dict[str, Any]]) -> float | None:
    """Reasoning comes before the answer and may use the same word, so the answer's token is counted from the end."""
    following = [token["token"] for token in tokens[1:]] + [""]
    uses = [
        token
        for token, after in zip(tokens, following, strict=False)
        if _letters(token) == word and not re.match("[a-z]", after)
    ]
    if not uses:
        return None
    token = uses[max(len(uses) - 1 - repeats, 0)]
    options = {entry["token"]: entry for entry in (*(token.get("top_logprobs") or []), token)}.values()
    said, other = (
        sum(math.exp(option["logprob"]) for option in options if _letters(option) == name)
        for name in (word, "no" if word == "yes" else "yes")
    )
    if not math.isfinite(said + other):
        return None
    # If the other word is not among the likeliest, it has at most what is left.
    return max(said / (said + other) if other else min(said, 1.0), _BARELY)


def _letters(entry: dict[str, Any]) -> str:
    return re.sub(r"[^a-z]", "", entry["token"].lower())
