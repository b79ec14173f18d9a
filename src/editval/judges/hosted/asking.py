"""Sending many questions at once, and knowing when to stop."""

import random
from collections.abc import Iterator, Mapping

import httpx2

from editval.judges.base import Workspace
from editval.judges.hosted.chat import Chat, is_filtered
from editval.judges.hosted.endpoint import Endpoint
from editval.judges.hosted.protocol import Question
from editval.judges.hosted.replies import NoAnswerError, Reply
from editval.model.verdicts import Failure
from editval.support import http
from editval.support.pools import on_threads

#: Seconds for one reply. A reasoning model on a user's own machine can take minutes.
_TIMEOUT = 300
#: After the server has failed this many requests in a row, with retries, the rest are not sent.
_GIVE_UP_AFTER = 8
#: These say that something is wrong with one request, such as its pictures, and nothing about the next.
_BAD_REQUEST = (400, 413, 415, 422, 451)


class Asker:
    def __init__(self, endpoint: Endpoint, chat: Chat) -> None:
        self._endpoint, self._chat = endpoint, chat
        self._unexplained_refusals = 0

    def ask(self, questions: Mapping[str, Question], workspace: Workspace) -> dict[str, Reply | Failure]:
        """A reply or a failure for each key. Usable replies are cached as they come, and no others."""
        with http.client(_TIMEOUT, self._endpoint.api_key) as client:
            first = _Round(self._endpoint, self._chat, client, workspace)
            replies = first.ask(questions)
            refused = {key: questions[key] for key in first.unexplained}
            self._unexplained_refusals += len(refused)
            # One refusal is no reason to suspect a parameter.
            if refused and self._unexplained_refusals > 1:
                sample = next(iter(refused.values())).content(workspace)
                if self._chat.find_unnamed_refusal(client, sample):
                    replies |= _Round(self._endpoint, self._chat, client, workspace).ask(refused)
        return replies


class _Round:
    """One pass over some questions."""

    def __init__(self, endpoint: Endpoint, chat: Chat, client: httpx2.Client, workspace: Workspace) -> None:
        self._endpoint, self._chat, self._client, self._workspace = endpoint, chat, client, workspace
        #: The keys of the requests that were refused as bad, by something other than a content filter.
        self.unexplained: list[str] = []
        self._server_failures: list[str] = []
        self._stopped: str | None = None

    def ask(self, questions: Mapping[str, Question]) -> dict[str, Reply | Failure]:
        replies: dict[str, Reply | Failure] = {}
        answered = on_threads(
            lambda key: self._ask(key, questions[key]), self._in_order(list(questions)), self._endpoint.concurrency
        )
        for key, reply in answered:
            replies[key] = reply
            if isinstance(reply, Reply):
                self._workspace.cache.put({"replies": {key: reply.dump()}})
            self._workspace.progress(f"Asking {self._endpoint.model}", len(replies), len(questions))
        return replies

    def _in_order(self, waiting: list[str]) -> Iterator[str]:
        """While the server fails, any question is next, lest a stretch of outputs that always fail end every run."""
        while waiting:
            yield waiting.pop(random.randrange(len(waiting)) if self._server_failures else 0)

    def _ask(self, key: str, question: Question) -> Reply | Failure:
        if self._stopped:
            return Failure(self._stopped)
        try:
            reply = self._chat.ask(self._client, question.content(self._workspace))
        except NoAnswerError as error:
            self._server_failures.clear()
            return Failure(str(error))
        except http.HttpError as error:
            self._note(key, error)
            return Failure(str(error))
        self._server_failures.clear()
        return reply

    def _note(self, key: str, error: http.HttpError) -> None:
        if error.ends_run:
            self._stopped = f"not asked, since {error}"
        elif is_filtered(error):
            self._server_failures.clear()
        elif error.status in _BAD_REQUEST:
            self.unexplained.append(key)
        else:
            self._server_failures.append(key)
            if len(self._server_failures) >= _GIVE_UP_AFTER:
                self._stopped = f"not asked after {_GIVE_UP_AFTER} failures in a row, the last: {error}"
