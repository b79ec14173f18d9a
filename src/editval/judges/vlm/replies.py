"""A chat completion: what the model said after any reasoning, and what the server says about it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

#: A request's optional fields, such as `temperature`.
Parameters = Mapping[str, float]

#: A cached reply is the server's JSON with this one field added. Replies of the first release lack it.
_ASKED_WITH = "editval_parameters"
_END_OF_REASONING = re.compile(
    r"</(?:think|thinking|thought|reasoning)>|◁/think▷|\[/THINK\]|<\|channel\|>final<\|message\|>"
)
_START_OF_REASONING = re.compile(r"<(?:think|thinking|thought|reasoning)>|◁think▷|\[THINK\]")
#: No answer to these questions is nearly as long, once its reasoning is taken off.
_LONGEST_ANSWER = 20_000
_LONGEST_EXPLANATION = 1000
_ANSWER_TAG = re.compile(r"</?answer>|<\|(?:begin|end)_of_box\|>")


class NoAnswerError(Exception):
    """The reply is a refusal, or does not hold what was asked for."""


class CutOffError(NoAnswerError):
    """The tokens ran out. What came may be reasoning, so it is no answer even if it looks like one."""


@dataclass(frozen=True)
class Reply:
    #: The server's JSON, whatever its shape.
    body: dict[str, Any]
    #: The parameters that it was asked with. None if they were not recorded.
    parameters: Parameters | None = None

    @classmethod
    def parse(cls, text: str | bytes) -> Self:
        try:
            body = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise NoAnswerError(f"the reply is not JSON: {text[:200]!r}") from error
        if not isinstance(body, dict):
            raise NoAnswerError(f"the reply is not a chat completion: {text[:200]!r}")
        parameters = body.pop(_ASKED_WITH, None)
        return cls(body, parameters)

    @classmethod
    def of(cls, text: str, cut_off: bool, logprobs: Mapping[str, float], parameters: Parameters) -> Self:
        """What a model in this process said, as a server would put it. `logprobs` are of the one-word answers."""
        likeliest = [{"token": word, "logprob": logprob} for word, logprob in logprobs.items()]
        tokens = [{"token": text, "logprob": logprobs[text], "top_logprobs": likeliest}] if logprobs else None
        choice = {"message": {"content": text}, "finish_reason": "length" if cut_off else "stop"}
        return cls({"choices": [{**choice, "logprobs": {"content": tokens}}]}, parameters)

    def dump(self) -> bytes:
        return json.dumps(self.body | {_ASKED_WITH: self.parameters}).encode()

    @property
    def text(self) -> str:
        """What the model said, without its reasoning. Raises `NoAnswerError`."""
        try:
            if self.body["choices"] == []:
                raise CutOffError("the reply is empty, as when the tokens run out")
            choice = self.body["choices"][0]
            message = choice.get("message") or {}
            if message.get("refusal") or choice.get("finish_reason") == "content_filter":
                raise NoAnswerError(f"the model refused: {one_line(message.get('refusal') or 'content filter', 200)}")
            # A server whose parser finds no end of the reasoning files the whole reply as reasoning.
            content = message.get("content") or message.get("reasoning_content") or message.get("reasoning") or ""
            if not isinstance(content, str):
                content = "".join(part.get("text", "") for part in content if part.get("type", "text") == "text")
        except (LookupError, TypeError, AttributeError) as error:
            raise NoAnswerError(f"the reply is not a chat completion: {one_line(self.body, 200)}") from error
        answer: str = _END_OF_REASONING.split(content)[-1].strip()
        if choice.get("finish_reason") == "length" or _START_OF_REASONING.match(answer):
            raise CutOffError(f"the reply was cut off before its end: {content[:200]!r}")
        if len(answer) > _LONGEST_ANSWER:
            raise NoAnswerError(f"the answer is over the limit of {_LONGEST_ANSWER:,} characters: {answer[:200]!r}")
        return answer

    @property
    def logprobs(self) -> Any:
        """An entry for each token, as the server gave them, or None."""
        logprobs = self.body["choices"][0].get("logprobs")
        return logprobs.get("content") if isinstance(logprobs, dict) else None

    @property
    def snapshot(self) -> str:
        """The model that answered. An alias such as `gpt-4o` stands for different ones over time."""
        model = self.body.get("model")
        return one_line(model, 200) if isinstance(model, str) else ""

    @property
    def tokens(self) -> tuple[int, int] | None:
        """The tokens read and written, if the server counts them."""
        match self.body.get("usage"):
            case {"prompt_tokens": int(read), "completion_tokens": int(written)}:
                return read, written
        return None


def untagged(text: str) -> str:
    return _ANSWER_TAG.sub("", text).strip()


def one_line(said: object, limit: int = _LONGEST_EXPLANATION) -> str:
    """A model's words, fit for a file. JSON can hold half of a surrogate pair, which UTF-8 cannot."""
    text = " ".join(str(said).split()).encode(errors="replace").decode()
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
