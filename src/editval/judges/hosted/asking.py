"""Asking a hosted judge about every readable output. Preservation stays the local judge's."""

import json
import os
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import httpx2

from editval.judges.base import Workspace
from editval.judges.hosted.endpoint import (
    DIALECTS,
    QUESTION_VERSION,
    Endpoint,
    NoAnswerError,
    messages,
    question,
    read_answer,
)
from editval.model.edits import Edit
from editval.model.records import ProtocolInfo
from editval.model.verdicts import Case, Failure, Outcome, Verdict
from editval.support import http
from editval.support.errors import UnreadableImageError
from editval.support.fingerprint import digest_json
from editval.support.pools import on_threads
from editval.vocabulary.edit_types import EDIT_TYPES

_TIMEOUT = 180
_MAX_REPLY = 4 * 2**20
#: After this many requests in a row fail, with retries, the rest are not sent.
_GIVE_UP_AFTER = 8


class HostedJudge:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        # The local judge's agreement with people says nothing of this model's, so no type counts as validated.
        self.info = ProtocolInfo(
            name="standard",
            version=QUESTION_VERSION,
            judge=f"endpoint:{endpoint.model}",
            models={endpoint.model: f"question {QUESTION_VERSION}"},
            unvalidated_types=list(EDIT_TYPES),
        )

    def unsupported(self, edit: Edit) -> None:
        return None

    def judge(self, cases: Sequence[Case], workspace: Workspace) -> Mapping[Case, Outcome]:
        """Replies that answer are stored and never paid for twice. The others are errors, and are asked again."""
        endpoint = self._endpoint
        asked = [http.public_url(endpoint.address), endpoint.model, QUESTION_VERSION]
        keys = {case: digest_json([*asked, question(case.edit), case.source, case.edited]) for case in cases}
        replies: dict[str, bytes | Failure] = dict(workspace.cache.get("replies", set(keys.values())))
        pending = {key: case for case, key in keys.items() if key not in replies}
        api_key = (os.environ.get("EDITVAL_JUDGE_API_KEY") or os.environ.get("OPENAI_API_KEY") or "").strip()
        with http.client(_TIMEOUT, api_key) as client:
            ask = _Asker(endpoint, client, workspace, api_key)
            for done, (case, reply) in enumerate(on_threads(ask, pending.values(), endpoint.concurrency), start=1):
                replies[keys[case]] = reply
                if isinstance(reply, bytes):
                    workspace.cache.put({"replies": {keys[case]: reply}})
                workspace.progress(f"Asking {endpoint.model}", done, len(pending))
        return {case: _verdict(endpoint, replies[keys[case]]) for case in cases}


def _verdict(endpoint: Endpoint, reply: bytes | Failure) -> Outcome:
    if isinstance(reply, Failure):
        return reply
    applied, p_yes = read_answer(json.loads(reply))
    reason = f"{endpoint.model} answered {'yes' if applied else 'no'}"
    if p_yes is None:
        return Verdict(applied, 1.0, f"{reason}, with no probability")
    return Verdict(applied, max(p_yes, 1 - p_yes), reason)


class _Asker:
    def __init__(self, endpoint: Endpoint, client: httpx2.Client, workspace: Workspace, api_key: str) -> None:
        self._endpoint, self._client, self._workspace, self._api_key = endpoint, client, workspace, api_key
        self._dialect = 0
        self._failures: list[str] = []
        self._lock = threading.Lock()

    def __call__(self, case: Case) -> bytes | Failure:
        with self._lock:
            if len(self._failures) >= _GIVE_UP_AFTER:
                return Failure(f"not asked after {_GIVE_UP_AFTER} failures in a row, the last: {self._failures[-1]}")
        source = self._workspace.image(case.source)
        try:
            edited = self._workspace.image(case.edited)
        except UnreadableImageError as error:
            return Failure(str(error), "unreadable")
        try:
            reply = self._answer({"model": self._endpoint.model, "messages": messages(case.edit, source, edited)})
        except http.HttpError as error:
            with self._lock:
                self._failures.append(str(error))
            return Failure(str(error))
        except NoAnswerError as error:
            return Failure(str(error))
        with self._lock:
            self._failures.clear()
        return json.dumps(reply).encode()

    def _answer(self, body: dict[str, Any]) -> Any:
        """Try the dialects from the one that worked last. A refusal is not asked again in a form that forbids it."""
        dialect = self._dialect
        while True:
            try:
                reply = self._post(body | DIALECTS[dialect])
            except http.HttpError as error:
                if error.status not in (400, 422) or dialect == len(DIALECTS) - 1:
                    raise
            else:
                try:
                    read_answer(reply)
                except NoAnswerError:
                    if dialect > 0 or not _ran_out_of_tokens(reply):
                        raise
                else:
                    self._dialect = dialect
                    return reply
            dialect += 1

    def _post(self, body: dict[str, Any]) -> Any:
        text = http.request(self._client, "POST", self._endpoint.address, json=body, max_bytes=_MAX_REPLY).text
        if len(self._api_key) >= 8:  # a server that echoes the key must not get it into a file
            text = text.replace(self._api_key, "***")
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise NoAnswerError(f"the reply is not JSON: {text[:200]!r}") from error


def _ran_out_of_tokens(reply: Any) -> bool:
    """A reasoning model spends a short reply's tokens before it answers."""
    try:
        choice = reply["choices"][0]
        content = (choice["message"].get("content") or "<think>").lstrip()
        return bool(choice["finish_reason"] == "length" and content.startswith("<think>"))
    except (KeyError, IndexError, TypeError, AttributeError):
        return False
