"""A grade that seldom ties: the mean of the scores from 0 to 5, each weighted by the model's probability of it."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from editval.judges.base import Case
from editval.judges.vlm.protocol import ModelOptions, Question, Scale, Shown, VlmProtocol, filled, read_rubric
from editval.judges.vlm.replies import NoAnswerError, Reply, untagged
from editval.judges.vlm.yes_no import ONE_WORD, small_jpeg
from editval.model.records import ProtocolInfo
from editval.model.verdicts import Verdict
from editval.support.errors import InputError

_DIGITS = tuple("012345")
_STATED = re.compile(r"[\s*`\"']*(?:(?:score|rating)\W{1,6})?([0-5])(?: ?/ ?5)?[*`\"']*(?:\.?$|\.?\s*\n|[.:] )", re.I)
_WORDING = (
    "The first image is an original photo. The last is what an image editor made of it, given this instruction: "
    '"<instruction>"\n'
    "Rate the edit. 0: the instruction was not carried out. 1: barely. 2: in part. 3: it was carried out, but other "
    "things changed or it looks unnatural. 4: carried out, with small flaws. 5: carried out fully, with the rest "
    "unchanged. Answer with one digit from 0 to 5."
)


class Answer(NamedTuple):
    stated: int
    #: Of each score, if the model gave them.
    probabilities: Sequence[float] = ()


class Rating(VlmProtocol):
    name = "rating"
    summary = "an expected score from 0 to 5, out of a model's probabilities"
    description = "editval's rating protocol, which takes the expected score from the model's probabilities"
    grades = Scale(0, 5).describe(rating="Expected rating")

    def __init__(self, options: ModelOptions, version: int) -> None:
        super().__init__(options, version, **ONE_WORD)

    @property
    def info(self) -> ProtocolInfo:
        return super().info.model_copy(update={"verdicts": False, "published_rubric": self.options.rubric is None})

    def read_wording(self) -> str:
        if not isinstance(text := read_rubric(self.options.rubric) if self.options.rubric else _WORDING, str):
            raise InputError(f"{self.options.rubric} is not a rubric for rating: give a text file")
        self.check_placeholder(text, str(self.options.rubric))
        return text

    def questions(self, case: Case) -> list[Question]:
        text, digests = filled(self.wording, case), (*case.digests.sources, case.digests.edited)
        identity, pictures = (self.name, self.version, text, *digests), [Shown(small_jpeg, (d,)) for d in digests]
        return [Question(identity, text, pictures, self.parameters, read, pictures_first=True, choices=_DIGITS)]

    def verdict(self, answers: Sequence[Answer]) -> Verdict:
        ((stated, probabilities),) = answers
        reason = f"{self.options.model_name} rated it {stated}"
        if not probabilities:
            warning = "the server gave no probabilities, so the written score stands for the expected one"
            return Verdict(None, None, f"{reason}, with no probability", metrics={"rating": stated}, warning=warning)
        expected = sum(score * p for score, p in enumerate(probabilities))
        evidence = {f"p_{score}": round(p, 4) for score, p in enumerate(probabilities)}
        return Verdict(None, None, f"{reason}, and {expected:.2f} on average", (), evidence, {"rating": expected})


def read(reply: Reply) -> Answer:
    """Reasoning comes before the answer and may have the same digit, so the answer's token is counted from the end."""
    if not (stated := _STATED.match(text := untagged(reply.text))):
        raise NoAnswerError(f"the reply does not start with a score from 0 to 5: {reply.text[:200]!r}")
    with suppress(LookupError, TypeError, AttributeError, ArithmeticError):  # damaged logprobs spoil no answer
        uses = [token for token in reply.logprobs for _ in range(token["token"].count(stated[1]))]
        token = uses[-text.count(stated[1])]
        options = {entry["token"]: entry["logprob"] for entry in (*token["top_logprobs"], token)}
        weights = [sum(math.exp(p) for word, p in options.items() if word.strip() == digit) for digit in _DIGITS]
        if len(options) > 1 and math.isfinite(sum(weights)):
            return Answer(int(stated[1]), [weight / sum(weights) for weight in weights])
    return Answer(int(stated[1]))
