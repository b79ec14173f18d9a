"""A vision-language model behind an OpenAI-style chat endpoint, as a judge."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from editval.judges.base import BuiltInJudge, Case, Workspace
from editval.judges.hosted.asking import Asker
from editval.judges.hosted.chat import Chat, Usage
from editval.judges.hosted.endpoint import Endpoint
from editval.judges.hosted.protocol import HostedProtocol, Question
from editval.judges.hosted.replies import NoAnswerError, Reply
from editval.model.edits import Edit
from editval.model.verdicts import Failure, Outcome
from editval.support import http
from editval.support.errors import UnreadableImageError
from editval.support.events import log
from editval.support.fingerprint import digest_json
from editval.support.names import counted
from editval.support.pools import on_threads

_DECODING_THREADS = 4


class HostedJudge(BuiltInJudge):
    several_sources = False

    def __init__(self, endpoint: Endpoint, protocol: HostedProtocol) -> None:
        self.info = protocol.info(endpoint.model)
        self._endpoint, self._protocol = endpoint, protocol
        self._chat = Chat(endpoint, protocol)
        self._asker = Asker(endpoint, self._chat)
        self._snapshots: Counter[str] = Counter()
        #: `score` calls `judge` once. A `Scorer` calls it for every picture, and reports only the first call.
        self._log_level = logging.INFO

    def unsupported(self, edit: Edit) -> str | None:
        return self._protocol.unsupported(edit)

    def judge(self, cases: Sequence[Case]) -> list[Outcome]:
        """Replies that answer are stored and never paid for twice. The others are errors, and are asked again."""
        workspace = cases[0].workspace
        asked = {case: {self._key(q): q for q in self._protocol.questions(case)} for case in cases}
        replies: dict[str, Reply | Failure] = {}
        replies |= self._cached({key for questions in asked.values() for key in questions}, workspace)
        open_cases = [case for case in cases if not asked[case].keys() <= replies.keys()]
        unreadable = _unreadable(open_cases, workspace)
        pending = {
            key: question
            for case in open_cases
            for key, question in asked[case].items()
            if key not in replies and case.digests.edited not in unreadable
        }
        replies |= self._ask(pending, len(replies), workspace)
        self._warn_of_mixed_snapshots(replies.values())
        return [
            unreadable.get(case.digests.edited) or self._outcome([replies[key] for key in asked[case]])
            for case in cases
        ]

    def _key(self, question: Question) -> str:
        return digest_json([http.public_url(self._endpoint.address), self._endpoint.model, *question.identity])

    def _cached(self, keys: Iterable[str], workspace: Workspace) -> dict[str, Reply]:
        """The first release also cached replies that were cut off. Those are asked for again."""
        usable = {}
        for key, stored in workspace.cache.get("replies", keys).items():
            with suppress(NoAnswerError):
                self._protocol.read(reply := Reply.parse(stored))
                self._chat.note_accepted(reply)
                usable[key] = reply
        return usable

    def _ask(self, pending: Mapping[str, Question], cached: int, workspace: Workspace) -> dict[str, Reply | Failure]:
        level, self._log_level = self._log_level, logging.DEBUG
        from_cache = f"; the cache has the answers to {cached} more" if cached else ""
        log.log(level, "Sending %s to %s%s.", counted(len(pending), "request"), self._endpoint.model, from_cache)
        if not pending:
            return {}
        self._chat.usage = Usage()
        try:
            return self._asker.ask(pending, workspace)
        finally:
            log.log(level, "%s", _in_words(self._chat.usage, self._endpoint.model))

    def _outcome(self, results: Sequence[Reply | Failure]) -> Outcome:
        replies = []
        for result in results:
            if isinstance(result, Failure):
                return result
            replies.append(result)
        verdict = self._protocol.verdict([self._protocol.read(reply) for reply in replies], self._endpoint.model)
        asked = {
            "snapshot": " + ".join(sorted({reply.snapshot for reply in replies} - {""})),
            "parameters": " + ".join(dict.fromkeys(map(_asked_with, replies))),
        }
        return replace(verdict, asked={name: value for name, value in asked.items() if value})

    def _warn_of_mixed_snapshots(self, replies: Iterable[Reply | Failure]) -> None:
        known = len(self._snapshots)
        self._snapshots.update(reply.snapshot for reply in replies if isinstance(reply, Reply) and reply.snapshot)
        if len(self._snapshots) > max(known, 1):
            log.warning(
                "the replies of %s come from different snapshots, which may judge differently: %s. "
                "Give one snapshot's name as --judge-model to have it judge every output.",
                self._endpoint.model,
                ", ".join(f"{name} ({counted(count, 'reply')})" for name, count in self._snapshots.most_common()),
            )


def _unreadable(cases: Sequence[Case], workspace: Workspace) -> dict[str, Failure]:
    """By the output's digest. They are found first, so that the count of requests is right."""

    def problem(digest: str) -> Failure | None:
        try:
            workspace.image(digest)
        except UnreadableImageError as error:
            return Failure(str(error), "unreadable")
        return None

    for source in dict.fromkeys(case.digests.source for case in cases):
        workspace.check_source(source)
    outputs = dict.fromkeys(case.digests.edited for case in cases)
    return {digest: failure for digest, failure in on_threads(problem, outputs, _DECODING_THREADS) if failure}


def _asked_with(reply: Reply) -> str:
    if reply.parameters is None:
        return "not recorded"
    return ", ".join(f"{name}={json.dumps(value)}" for name, value in reply.parameters.items()) or "none"


def _in_words(usage: Usage, model: str) -> str:
    replies = counted(usage.replies, "reply")
    if usage.replies and usage.uncounted == usage.replies:
        return f"{model} gave {replies}, and did not say how many tokens they used."
    total = usage.tokens_read + usage.tokens_written
    uncounted = f", {usage.uncounted} of which gave no count" if usage.uncounted else ""
    split = f"{usage.tokens_read:,} in, {usage.tokens_written:,} out"
    return f"{model} used {total:,} tokens ({split}) for {replies}{uncounted}."
