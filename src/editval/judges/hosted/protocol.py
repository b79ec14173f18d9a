"""What a way of judging gives the hosted judge: questions about a case, and a verdict from their replies."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from editval.judges.base import Case, Workspace
from editval.judges.hosted.replies import Reply
from editval.model.edits import Edit
from editval.model.records import ProtocolInfo
from editval.model.verdicts import Verdict

#: One part of a chat message, as it is sent.
Part = Mapping[str, object]
#: A request's optional fields, such as `temperature`.
Parameters = Mapping[str, int | bool]


@dataclass(frozen=True)
class Question:
    #: All that can change the reply, but for the server and the model. Replies are cached under it.
    identity: tuple[str | int, ...]
    #: Makes the message. It is called only when the reply is not cached.
    content: Callable[[Workspace], list[Part]]


class HostedProtocol(Protocol):
    @property
    def parameters(self) -> Parameters: ...

    def info(self, model: str) -> ProtocolInfo: ...

    def unsupported(self, edit: Edit) -> str | None: ...

    def questions(self, case: Case) -> Sequence[Question]: ...

    def read(self, reply: Reply) -> Any:
        """The answer in a reply. Raises `NoAnswerError`."""

    def verdict(self, answers: Sequence[Any], model: str) -> Verdict:
        """From what `read` gave for each of a case's questions."""


def text_part(text: str) -> Part:
    return {"type": "text", "text": text}


def image_part(data: bytes, media_type: str) -> Part:
    return {"type": "image_url", "image_url": {"url": f"data:{media_type};base64,{base64.b64encode(data).decode()}"}}
