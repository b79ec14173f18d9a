"""A vision-language model behind an OpenAI-style chat endpoint, asked whether the edit was applied."""

import base64
import json
import math
import re
from dataclasses import dataclass
from typing import Any

from PIL import Image

from editval.imaging.decode import encode
from editval.model.edits import Edit

#: Raise this when the question or the images sent with it change.
QUESTION_VERSION = 1
_LONGEST_SIDE = 768
_YES_NO = {
    "type": "object",
    "properties": {"answer": {"type": "string", "enum": ["yes", "no"]}},
    "required": ["answer"],
    "additionalProperties": False,
}

#: Ways to ask, best first. The next is tried when a server rejects one.
DIALECTS: tuple[dict[str, Any], ...] = (
    {"temperature": 0, "max_tokens": 16, "logprobs": True, "top_logprobs": 20},
    {"response_format": {"type": "json_schema", "json_schema": {"name": "verdict", "strict": True, "schema": _YES_NO}}},
    {},
)


class NoAnswerError(Exception):
    """The reply is a refusal, or says neither yes nor no."""


@dataclass(frozen=True)
class Endpoint:
    url: str
    model: str
    concurrency: int = 4

    @property
    def address(self) -> str:
        """`url` may be the server's root, its base (`…/v1`) or the route itself."""
        base, mark, query = self.url.partition("?")
        base = base.rstrip("/").removesuffix("/chat/completions")
        return f"{base}{'/v1' if base.count('/') == 2 else ''}/chat/completions{mark}{query}"


def question(edit: Edit) -> str:
    return (
        "The first image is an original photo. The second is what an image editor made of it, given this instruction: "
        f"{json.dumps(edit.instruction, ensure_ascii=False)}\n"
        "Was the instruction carried out, at least adequately? Ignore resizing, cropping and other changes. "
        "If the second image only shows what the first already did, it was not. Answer with one word, yes or no."
    )


def messages(edit: Edit, source: Image.Image, edited: Image.Image) -> list[dict[str, Any]]:
    images = [{"type": "image_url", "image_url": {"url": _data_url(image)}} for image in (source, edited)]
    return [{"role": "user", "content": [*images, {"type": "text", "text": question(edit)}]}]


def _data_url(image: Image.Image) -> str:
    small = image.copy()
    small.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE), Image.Resampling.LANCZOS)
    return "data:image/jpeg;base64," + base64.b64encode(encode(small, "JPEG", quality=92)).decode()


def read_answer(reply: Any) -> tuple[bool, float | None]:
    """Yes or no, and the probability of yes where the reply has logprobs."""
    try:
        choice = reply["choices"][0]
        message = choice["message"]
        if message.get("refusal") or choice.get("finish_reason") == "content_filter":
            raise NoAnswerError(f"the model refused: {str(message.get('refusal') or 'content filter')[:200]}")
        content = message.get("content") or ""
        said = _word(content if isinstance(content, str) else "".join(part.get("text", "") for part in content))
        p_yes = _p_yes((choice.get("logprobs") or {}).get("content") or [])
    except (KeyError, IndexError, TypeError, AttributeError, ValueError, OverflowError) as error:
        raise NoAnswerError(f"the reply is not a chat completion: {str(reply)[:200]}") from error
    return (said == "yes", None) if p_yes is None else (p_yes > 0.5, p_yes)


def _word(content: str) -> str:
    """The answer must stand first and alone: "No, it is red" is one, "No image was attached" is not."""
    text = re.sub(r"(?s)^.*</think>", "", content).lower()
    found = re.match(r"[\W_]*(?:json\W*)?(?:answer\W*)?(yes|no)[*_\"'`]* *(?:$|[.,!:;\n}–—]|- )", text)
    if not found or re.search(r"\b(i can(no|['’])t|i['’]m (sorry|unable)|i am (sorry|unable)|i won['’]t)\b", text):
        raise NoAnswerError(f"the model answered neither yes nor no: {content[:200]!r}")
    return found[1]


def _p_yes(tokens: list[dict[str, Any]]) -> float | None:
    def word(entry: dict[str, Any]) -> str:
        return re.sub(r"[^a-z]", "", entry["token"].lower().replace("ġ", ""))

    for token in reversed(tokens) if any("</think>" in token["token"] for token in tokens) else tokens:
        if word(token) in ("yes", "no"):
            options = {entry["token"]: entry for entry in (*(token.get("top_logprobs") or []), token)}.values()
            yes, no = (sum(math.exp(o["logprob"]) for o in options if word(o) == name) for name in ("yes", "no"))
            if yes and no:
                return yes / (yes + no)
            # The other word is not among the likeliest, so it has at most what is left.
            certain = max(min(yes + no, 1.0), 0.5 + 1e-6)
            return certain if word(token) == "yes" else 1 - certain
    return None
