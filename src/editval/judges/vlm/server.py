"""A model behind an OpenAI-style chat endpoint: as many of a question's parameters as it takes, and when to stop."""

import base64
import json
import logging
import os
import random
import re
import threading
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import Future, as_completed
from contextlib import suppress
from dataclasses import replace
from queue import SimpleQueue

import httpx2

from editval.judges.base import Workspace
from editval.judges.vlm.judge import Keep
from editval.judges.vlm.protocol import ModelOptions, Question
from editval.judges.vlm.replies import CutOffError, NoAnswerError, Parameters, Reply
from editval.model.records import ProtocolInfo
from editval.model.verdicts import Failure
from editval.support import http
from editval.support.events import log
from editval.support.names import counted

#: Seconds for one reply. A reasoning model on a user's own machine can take minutes.
_TIMEOUT = 300
_MAX_REPLY_BYTES = 64 * 2**20
_SHORTEST_SECRET = 8
#: After the server has failed this many requests in a row, with retries, the rest are not sent.
_GIVE_UP_AFTER = 8
#: The `max_tokens` that are tried in turn after a reply was cut off, while the server refuses them. 0 sets no limit.
_ROOM_TO_FINISH = (8192, 0, 2048, 512)
#: These say that something is wrong with one request, such as its pictures, and nothing about the next.
_BAD_REQUEST = (400, 413, 415, 422, 451)
#: A server may refuse a parameter with any of these.
_REFUSALS = (400, 403, 422, 500, 501)
_FILTER = re.compile(r"content.?(filter|polic|management)|moderation|safety|flagged|inappropriate|prohibited", re.I)
_PARAMETER = re.compile(r"\b(top_logprobs|logprobs?|log probabilit|temperature|max_tokens)", re.I)
_AZURE = re.compile(r"^https://[^/]+\.azure\.(com|us|cn)(/|$)|/openai/deployments/")
_INTERRUPTED = "interrupted"
_MEDIA_TYPES = {b"\x89": "png", b"\xff": "jpeg", b"R": "webp"}


class Server:
    """It remembers what the server refused. It holds no lock, so that a fork cannot copy one that is taken."""

    def __init__(self, options: ModelOptions) -> None:
        http.check_url(url := options.url or "")
        # The address may be the server's root, its base (`…/v1`) or the route itself.
        base, mark, query = url.partition("?")
        base = base.rstrip("/").removesuffix("/chat/completions")
        self.address = f"{base}{'/v1' if base.count('/') == 2 else ''}/chat/completions{mark}{query}"
        self.options = options
        self.identity: Sequence[str] = (http.public_url(self.address), options.model)
        self.refused: set[str] = set()
        #: The parameters that some reply was asked with, so that the server cannot be refusing them.
        self.accepted: set[str] = set()
        #: The place in `_ROOM_TO_FINISH` that last gave a whole reply, if one was needed.
        self.room: int | None = None
        self.unexplained_refusals = 0
        #: `score` asks once. A `Scorer` asks for every picture, and reports only the first time.
        self._log_level = logging.INFO

    @property
    def api_key(self) -> str:
        names = [
            "EDITVAL_JUDGE_API_KEY",
            *["AZURE_OPENAI_API_KEY"] * bool(_AZURE.search(self.address)),
            "OPENAI_API_KEY",
        ]
        return next(filter(None, (os.environ.get(name, "").strip() for name in names)), "")

    def described(self, info: ProtocolInfo) -> ProtocolInfo:
        return info.model_copy(update={"judge": f"endpoint:{self.options.model}"})

    def ask(self, questions: Mapping[str, Question], cached: Sequence[Reply], workspace: Workspace, keep: Keep) -> None:
        self.accepted.update({name for reply in cached for name in reply.parameters or ()})
        level, self._log_level = self._log_level, logging.DEBUG
        from_cache = f"; the cache has the answers to {len(cached)} more" if cached else ""
        log.log(level, f"Sending {counted(len(questions), 'request')} to {self.options.model}{from_cache}.")
        if not questions:
            return
        with http.client(_TIMEOUT, self.api_key) as client:
            call = _Call(self, client, workspace)
            try:
                call.ask_all(questions, keep)
                refused = {key: questions[key] for key in call.unexplained}
                self.unexplained_refusals += len(refused)
                # One refusal is no reason to suspect a parameter.
                if refused and self.unexplained_refusals > 1 and call.find_refusal(questions[call.unexplained[0]]):
                    call.ask_all(refused, keep)
            finally:
                log.log(level, _cost(call.paid, self.options.model))


class _Call:
    """The requests of one call of the judge."""

    def __init__(self, server: Server, client: httpx2.Client, workspace: Workspace) -> None:
        self._server, self._client, self._workspace = server, client, workspace
        #: The tokens of each reply, those that could not be used included.
        self.paid: list[tuple[int, int] | None] = []
        #: The keys of the requests that were refused as bad, by something other than a content filter.
        self.unexplained: list[str] = []
        self._failures_in_a_row = 0
        #: Why no more requests are sent.
        self._stopped = ""
        #: A temperature that the user set is part of the judge's identity, so it is never left out.
        self._fixed = () if server.options.temperature is None else ("temperature",)

    def ask_all(self, questions: Mapping[str, Question], keep: Keep) -> None:
        """The threads are daemons, so that a second Ctrl-C need not wait for them."""
        waiting, lock = list(questions), threading.Lock()
        running: dict[str, Future[Reply | Failure]] = {}
        finished: SimpleQueue[str] = SimpleQueue()

        def work() -> None:
            while True:
                with lock:
                    if not waiting:
                        return
                    # While the server fails, any is next, lest a stretch of outputs that always fail end every run.
                    key = waiting.pop(random.randrange(len(waiting)) if self._failures_in_a_row else 0)
                    future = running[key] = Future()
                try:
                    future.set_result(self._outcome(key, questions[key]))
                except Exception as error:
                    future.set_exception(error)
                finished.put(key)

        try:
            for _ in waiting[: self._server.options.concurrency]:
                threading.Thread(target=work, daemon=True).start()
            for _ in questions:
                keep(key := finished.get(), running[key].result())
                del running[key]
        except BaseException as error:
            with lock:
                waiting.clear()
                self._stopped = _INTERRUPTED
            if running and isinstance(error, KeyboardInterrupt):
                replies = counted(len(running), "reply")
                log.warning(
                    f"interrupted: waiting for {replies} already paid for, to keep. Ctrl-C again leaves at once."
                )
                keys = {future: key for key, future in running.items()}
                for future in as_completed(keys):
                    if not future.exception():
                        keep(keys[future], future.result())
            raise

    def find_refusal(self, question: Question) -> bool:
        """For a server that refuses requests without saying why. Returns whether it now takes them.

        The request is sent unchanged, then without each parameter that may be the cause, then without them all.
        """
        parameters, taken = _without(question.parameters, self._server.refused), {*self._server.accepted, *self._fixed}
        suspects = [n for n in ("logprobs", "temperature", "max_tokens") if n in parameters and n not in taken]
        for names in dict.fromkeys([(), *((name,) for name in suspects), tuple(suspects)] if suspects else ()):
            with suppress(http.HttpError, NoAnswerError):
                self._reply(question, _without(parameters, names), self._fixed)
                self._note_refused(names)
                return True
        return False

    def _outcome(self, key: str, question: Question) -> Reply | Failure:
        if self._stopped:
            return Failure(self._stopped)
        outcome: Reply | Failure
        try:
            outcome = self._whole_reply(question)
        except NoAnswerError as error:
            outcome = Failure(str(error))
        except http.HttpError as error:
            outcome = Failure(str(error))
            if not _FILTER.search(error.said) or error.ends_run:
                self._note_failure(key, error)
                return outcome
        self._failures_in_a_row = 0
        return outcome

    def _note_failure(self, key: str, error: http.HttpError) -> None:
        if self._stopped:
            return
        if error.ends_run:
            self._stopped = f"not asked, since {error}"
        elif error.status in _BAD_REQUEST:
            self.unexplained.append(key)
        else:
            self._failures_in_a_row += 1
            if self._failures_in_a_row >= _GIVE_UP_AFTER:
                self._stopped = f"not asked after {_GIVE_UP_AFTER} failures in a row, the last: {error}"

    def _whole_reply(self, question: Question) -> Reply:
        """A reply that holds an answer. One that is cut off is asked for again, with more room."""
        server, usual = self._server, question.parameters.get("max_tokens", 0)
        steps = [step for step, room in enumerate(_ROOM_TO_FINISH) if room > usual or (usual and not room)]
        tries = [None, *steps] if server.room is None else [step for step in steps if step >= server.room]
        problem: Exception | None = None
        for step in tries:
            room = usual if step is None else _ROOM_TO_FINISH[step]
            wanted = {**question.parameters, "max_tokens": room}
            parameters = _without(wanted, {*server.refused, *(() if room else ["max_tokens"])})
            try:
                reply = self._reply(question, parameters, self._fixed if step is None else (*self._fixed, "max_tokens"))
                question.read(reply)
                server.room = server.room if step is None else step
                return reply
            except CutOffError as error:
                problem = error
                if "max_tokens" in server.refused or (step is not None and room):
                    break
            except http.HttpError as error:
                if step is None or error.status not in _REFUSALS or _FILTER.search(error.said):
                    raise
                problem = problem or error
        raise problem or AssertionError

    def _reply(self, question: Question, parameters: Parameters, fixed: Collection[str]) -> Reply:
        """A parameter that an error names is left out. It stays out only if that made the request succeed."""
        try:
            return self._post(question, parameters)
        except http.HttpError as error:
            words = map(str.lower, _PARAMETER.findall(error.said))
            named = ("logprobs" if "log" in word and word not in parameters else word for word in words)
            name = next((name for name in named if name in parameters and name not in fixed), None)
            if name is None or error.status not in _REFUSALS or _FILTER.search(error.said):
                raise
        reply = self._reply(question, _without(parameters, [name]), fixed)
        self._note_refused([name])
        return reply

    def _note_refused(self, names: Collection[str]) -> None:
        for name in sorted(set(names) - self._server.refused):
            self._server.refused.add(name)
            log.warning(f"{self._server.options.model} refuses the parameter {name}, so it is asked without it")

    def _post(self, question: Question, parameters: Parameters) -> Reply:
        files = (picture.file(self._workspace) for picture in question.pictures)
        urls = (f"data:image/{_MEDIA_TYPES[data[:1]]};base64,{base64.b64encode(data).decode()}" for data in files)
        content: list[object] = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
        content.insert(len(content) if question.pictures_first else 0, {"type": "text", "text": question.text})
        body = {"model": self._server.options.model, "messages": [{"role": "user", "content": content}], **parameters}
        text = http.request(
            self._client,
            "POST",
            self._server.address,
            content=json.dumps(body).encode(),
            headers={"Content-Type": "application/json"},
            max_bytes=_MAX_REPLY_BYTES,
            is_wanted=lambda: self._stopped != _INTERRUPTED,
        ).text
        if len(key := self._server.api_key) >= _SHORTEST_SECRET:  # an echoed key must not get into a file
            text = text.replace(key, "***")
        reply = replace(Reply.parse(text), parameters=parameters)
        self._server.accepted.update(parameters)
        self.paid.append(reply.tokens)
        return reply


def _without(parameters: Parameters, names: Collection[str]) -> Parameters:
    """`top_logprobs` is an error without `logprobs`."""
    dropped = {*names, "top_logprobs"} if "logprobs" in names else {*names}
    return {name: value for name, value in parameters.items() if name not in dropped}


def _cost(paid: Sequence[tuple[int, int] | None], model: str) -> str:
    replies, counts = counted(len(paid), "reply"), [*filter(None, paid)]
    if paid and not counts:
        return f"{model} gave {replies}, and did not say how many tokens they used."
    read, written = (sum(count[side] for count in counts) for side in (0, 1))
    uncounted = f", {len(paid) - len(counts)} of which gave no count" if len(counts) < len(paid) else ""
    return f"{model} used {read + written:,} tokens ({read:,} in, {written:,} out) for {replies}{uncounted}."
