"""Getting one usable reply out of a server, with as many of the protocol's parameters as it takes."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, replace

import httpx2

from editval.judges.hosted.endpoint import Endpoint
from editval.judges.hosted.protocol import HostedProtocol, Parameters, Part
from editval.judges.hosted.replies import CutOffError, NoAnswerError, Reply
from editval.support import http
from editval.support.events import log

#: The `max_tokens` of a second try at a reply that was cut off.
ROOM_TO_FINISH = 8192
_MAX_REPLY_BYTES = 64 * 2**20
_SHORTEST_SECRET = 8
#: A server may refuse a parameter with any of these.
_REFUSALS = (400, 403, 422, 500, 501)
_FILTER = re.compile(r"content.?(filter|polic|management)|moderation|safety|flagged|inappropriate|prohibited", re.I)
_PARAMETER = re.compile(r"\b(top_logprobs|logprobs?|log probabilit|temperature|max_tokens)", re.I)


@dataclass
class Usage:
    """What was paid for, replies that could not be used included."""

    replies: int = 0
    #: The replies that came without a count of tokens.
    uncounted: int = 0
    tokens_read: int = 0
    tokens_written: int = 0


class Chat:
    """It lasts as long as its judge, and remembers what the server refused. Threads may share it."""

    def __init__(self, endpoint: Endpoint, protocol: HostedProtocol) -> None:
        self.usage = Usage()
        self._endpoint, self._protocol = endpoint, protocol
        self._refused: set[str] = set()
        #: The parameters that some reply was asked with, so that the server cannot be refusing them.
        self._accepted: set[str] = set()
        self._needs_room = False
        self._lock = threading.Lock()

    def ask(self, client: httpx2.Client, content: list[Part]) -> Reply:
        """A reply that holds an answer. Raises `HttpError` or `NoAnswerError`."""
        reply = self._reply(client, content, self._parameters(self._needs_room))
        try:
            self._protocol.read(reply)
        except CutOffError:
            if (roomy := self._parameters(room=True)) == reply.parameters:
                raise
            reply = self._reply(client, content, roomy)
            self._protocol.read(reply)
            self._needs_room = True
        return reply

    def note_accepted(self, reply: Reply) -> None:
        with self._lock:
            self._accepted.update(reply.parameters or ())

    def find_unnamed_refusal(self, client: httpx2.Client, content: list[Part]) -> bool:
        """For a server that refuses requests without saying why. Returns whether it now takes them.

        The request is sent unchanged, then without each parameter in turn, then without them all. A parameter that
        the server is known to take is never left out.
        """
        parameters = self._parameters(self._needs_room)
        suspects = [name for name in ("logprobs", "temperature", "max_tokens") if name in parameters]
        if not (suspects := [name for name in suspects if name not in self._accepted]):
            return False
        for names in dict.fromkeys([(), *((name,) for name in suspects), tuple(suspects)]):
            with suppress(http.HttpError, NoAnswerError):
                self._reply(client, content, _without(parameters, *names))
                self._note_refused(names)
                return True
        return False

    def _parameters(self, room: bool) -> Parameters:
        wanted = {**self._protocol.parameters, **({"max_tokens": ROOM_TO_FINISH} if room else {})}
        with self._lock:
            return _without(wanted, *self._refused)

    def _reply(self, client: httpx2.Client, content: list[Part], parameters: Parameters) -> Reply:
        """A parameter that an error names is left out. It stays out only if that made the request succeed."""
        try:
            return self._post(client, content, parameters)
        except http.HttpError as error:
            if (name := _blamed(error, parameters)) is None:
                raise
        reply = self._reply(client, content, _without(parameters, name))
        self._note_refused((name,))
        return reply

    def _note_refused(self, names: tuple[str, ...]) -> None:
        with self._lock:
            for name in sorted(set(names) - self._refused):
                self._refused.add(name)
                log.warning("%s refuses the parameter %s, so it is asked without it", self._endpoint.model, name)

    def _post(self, client: httpx2.Client, content: list[Part], parameters: Parameters) -> Reply:
        body = {"model": self._endpoint.model, "messages": [{"role": "user", "content": content}], **parameters}
        data, headers = json.dumps(body).encode(), {"Content-Type": "application/json"}
        address = self._endpoint.address
        text = http.request(client, "POST", address, content=data, headers=headers, max_bytes=_MAX_REPLY_BYTES).text
        if len(key := self._endpoint.api_key) >= _SHORTEST_SECRET:  # an echoed key must not get into a file
            text = text.replace(key, "***")
        reply = replace(Reply.parse(text), parameters=dict(parameters))
        self.note_accepted(reply)
        read, written = reply.tokens or (0, 0)
        with self._lock:
            self.usage.replies += 1
            self.usage.uncounted += reply.tokens is None
            self.usage.tokens_read += read
            self.usage.tokens_written += written
        return reply


def is_filtered(error: http.HttpError) -> bool:
    return _FILTER.search(error.said) is not None


def _blamed(error: http.HttpError, parameters: Parameters) -> str | None:
    """The first of the parameters sent that the error names."""
    if error.status not in _REFUSALS or is_filtered(error):
        return None
    for word in map(str.lower, _PARAMETER.findall(error.said)):
        name = "logprobs" if "log" in word and word not in parameters else word
        if name in parameters:
            return name
    return None


def _without(parameters: Parameters, *names: str) -> Parameters:
    """`top_logprobs` is an error without `logprobs`."""
    dropped = {*names, "top_logprobs"} if "logprobs" in names else names
    return {name: value for name, value in parameters.items() if name not in dropped}
