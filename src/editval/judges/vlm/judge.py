"""A protocol and a model, as a judge."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

from editval.judges.base import BuiltInJudge, Case, Workspace
from editval.judges.vlm.protocol import ModelOptions, Question, VlmProtocol
from editval.judges.vlm.replies import NoAnswerError, Reply
from editval.model.edits import Edit
from editval.model.records import ProtocolInfo
from editval.model.verdicts import Failure, Outcome
from editval.support.errors import UnreadableImageError
from editval.support.events import log
from editval.support.fingerprint import digest_json
from editval.support.names import counted
from editval.support.pools import on_threads

_DECODING_THREADS = 4
#: Takes a question's key, and a reply that answers it or the reason why there is none.
Keep = Callable[[str, Reply | Failure], None]


class Model(Protocol):
    """Threads may share it, and it pickles."""

    #: All about it that can change a reply.
    identity: Sequence[str]

    def described(self, info: ProtocolInfo) -> ProtocolInfo:
        """A protocol's record, with this model in it."""

    def ask(self, questions: Mapping[str, Question], cached: Sequence[Reply], workspace: Workspace, keep: Keep) -> None:
        """Call `keep` for each question, from this thread. `cached` are its earlier replies to the other questions."""


def model_of(options: ModelOptions) -> Model:
    if options.url is None:
        from editval.judges.vlm.open_weights import OpenWeights

        return OpenWeights(options)
    from editval.judges.vlm.server import Server

    return Server(options)


class VlmJudge(BuiltInJudge):
    """Replies that answer are stored and never paid for twice. The others are errors, and are asked for again."""

    def __init__(self, protocol: VlmProtocol) -> None:
        self._protocol, self._model, self._name = protocol, model_of(protocol.options), protocol.options.model_name
        protocol.wording = protocol.read_wording()
        info = protocol.info.model_copy(update={"fingerprint": digest_json(protocol.wording)})
        self.info = self._model.described(info)
        self._snapshots: set[str] = set()

    def unsupported(self, edit: Edit) -> str | None:
        return self._protocol.unsupported(edit)

    def judge(self, cases: Sequence[Case]) -> list[Outcome]:
        workspace = cases[0].workspace
        asked = {case: {self._key(q): q for q in self._protocol.questions(case)} for case in cases}
        cached = _cached({key: q for own in asked.values() for key, q in own.items()}, workspace)
        open_cases = [case for case in cases if not asked[case].keys() <= cached.keys()]
        unreadable = _unreadable(open_cases, workspace)
        readable = (case for case in open_cases if case.digests.edited not in unreadable)
        pending = {key: question for case in readable for key, question in asked[case].items() if key not in cached}
        replies: dict[str, Reply | Failure] = dict(cached)

        def keep(key: str, reply: Reply | Failure) -> None:
            if isinstance(reply, Reply):
                workspace.cache.put({"replies": {key: reply.dump()}})
            replies[key] = reply
            workspace.progress(f"Asking {self._name}", len(replies) - len(cached), len(pending))

        self._model.ask(pending, list(cached.values()), workspace, keep)
        self._warn_of_mixed_snapshots(replies.values())
        return [unreadable.get(case.digests.edited) or self._outcome(asked[case], replies) for case in cases]

    def _key(self, question: Question) -> str:
        return digest_json([*self._model.identity, *question.identity, *sorted(self.info.settings.items())])

    def _outcome(self, questions: Mapping[str, Question], results: Mapping[str, Reply | Failure]) -> Outcome:
        replies = []
        for key in questions:
            if isinstance(result := results[key], Failure):
                return result
            replies.append(result)
        verdict = self._protocol.verdict([q.read(reply) for q, reply in zip(questions.values(), replies, strict=True)])
        asked = {
            "snapshot": " + ".join(sorted({reply.snapshot for reply in replies} - {""})),
            "parameters": " + ".join(dict.fromkeys(map(_asked_with, replies))),
        }
        return replace(verdict, asked={name: value for name, value in asked.items() if value})

    def _warn_of_mixed_snapshots(self, replies: Iterable[Reply | Failure]) -> None:
        found = Counter(reply.snapshot for reply in replies if isinstance(reply, Reply) and reply.snapshot)
        known, self._snapshots = self._snapshots, self._snapshots | found.keys()
        if len(self._snapshots) > max(len(known), 1):
            named = [*sorted(known - found.keys()), *(f"{s} ({counted(n, 'reply')})" for s, n in found.most_common())]
            log.warning(
                f"the replies of {self._name} come from different snapshots, which may judge differently: "
                f"{', '.join(named)}. Give one snapshot's name as --judge-model to have it judge every output."
            )


def _cached(questions: Mapping[str, Question], workspace: Workspace) -> dict[str, Reply]:
    """Earlier releases cached some replies that hold no answer. Those are asked for again."""
    usable = {}
    for key, stored in workspace.cache.get("replies", questions).items():
        with suppress(NoAnswerError):
            questions[key].read(reply := Reply.parse(stored))
            usable[key] = reply
    return usable


def _unreadable(cases: Sequence[Case], workspace: Workspace) -> dict[str, Failure]:
    """By the output's digest. They are found first, so that the count of requests is right."""

    def problem(digest: str) -> Failure | None:
        try:
            workspace.image(digest)
        except UnreadableImageError as error:
            return Failure(str(error), "unreadable")
        return None

    for source in dict.fromkeys(d for case in cases for d in (*case.digests.sources, case.digests.original) if d):
        workspace.check_source(source)
    outputs = dict.fromkeys(case.digests.edited for case in cases)
    return {digest: failure for digest, failure in on_threads(problem, outputs, _DECODING_THREADS) if failure}


def _asked_with(reply: Reply) -> str:
    if reply.parameters is None:
        return "not recorded"
    return ", ".join(f"{name}={json.dumps(value)}" for name, value in reply.parameters.items()) or "none"
