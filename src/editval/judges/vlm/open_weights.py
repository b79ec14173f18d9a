"""A model of transformers that runs in this process, or on Ray."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import groupby
from typing import Any

from editval.judges.base import Workspace
from editval.judges.vlm.judge import Keep
from editval.judges.vlm.protocol import ModelOptions, Question
from editval.judges.vlm.replies import NoAnswerError, Reply
from editval.model.records import ProtocolInfo
from editval.model.verdicts import Failure
from editval.support.events import log
from editval.vision.vlm_jobs import Checkpoint, Job, Prompt, Said

#: A job is the largest batch, and what a kill can lose.
_JOB_ON_GPU, _JOB_ON_CPU = 16, 4
#: For a protocol that sets no limit.
_MAX_TOKENS = 512
#: A model that gives the offered answers less than this in all was about to say something else.
_LITTLE_PROBABILITY = 0.1


class OpenWeights:
    """It holds no weights: the workspace's workers load them when a reply is not cached."""

    def __init__(self, options: ModelOptions) -> None:
        self.model = Checkpoint.find(options.model, "config.json")
        self.lora = Checkpoint.find(options.lora, "adapter_config.json") if options.lora else None
        on_gpu = _is_gpu(options.device)
        self._job_size = _JOB_ON_GPU if on_gpu else _JOB_ON_CPU
        self._precision = options.precision or ("bfloat16" if on_gpu else "float32")
        self._make = partial(_worker, self.model, self.lora, self._precision, options.remote_code)
        self.identity: Sequence[str] = (self.model.revision, self.lora.revision if self.lora else "")
        self._warned = False

    def described(self, info: ProtocolInfo) -> ProtocolInfo:
        models, settings = {self.model.name: self.model.revision}, {"precision": self._precision}
        if self.lora:
            models[f"{self.lora.name} (adapter)"] = self.lora.revision
            settings["adapter"] = self.lora.name
        changes = {"judge": f"model:{self.model.name}", "models": models, "settings": settings | info.settings}
        return info.model_copy(update=changes)

    def ask(self, questions: Mapping[str, Question], cached: Sequence[Reply], workspace: Workspace, keep: Keep) -> None:
        if not questions:
            return
        file = lru_cache(2 * self._job_size)(lambda picture: picture.file(workspace))

        def job(keys: list[str]) -> Job:
            own = [questions[key] for key in keys]
            prompts = [Prompt(q.text, tuple(map(file, q.pictures)), q.pictures_first) for q in own]
            wanted = {"max_tokens": _MAX_TOKENS, "temperature": 0, **own[0].parameters}
            return Job(keys, prompts, own[0].choices, int(wanted["max_tokens"]), wanted["temperature"])

        groups = list(_groups(questions, self._job_size))
        with workspace.workers(repr((*self.identity, self._precision)), self._make, len(groups)) as pool:
            for done, results in pool(map(job, groups)):
                for key, said in zip(done.keys, results, strict=True):
                    keep(key, self._reply(said, questions[key], done))

    def _reply(self, said: Said, question: Question, job: Job) -> Reply | Failure:
        if said.error:
            return Failure(f"{self.model.name} failed: {said.error[:300]}")
        if job.choices and not self._warned and sum(map(math.exp, said.logprobs.values())) < _LITTLE_PROBABILITY:
            self._warned = True
            log.warning(
                f"{self.model.name} is unlikely to start its reply with any of {', '.join(job.choices)}, so their "
                "probabilities may mean little. A model that reasons first is better asked to write its grades."
            )
        parameters = (
            {"logprobs": True} if job.choices else {"max_tokens": job.max_tokens, "temperature": job.temperature}
        )
        reply = Reply.of(said.text, said.cut_off, said.logprobs, parameters)
        try:
            question.read(reply)
        except NoAnswerError as error:
            return Failure(str(error))
        return reply


def _groups(questions: Mapping[str, Question], most: int) -> Iterator[list[str]]:
    """Questions that start alike lie side by side, in one job if they fit. One about a lone picture shares nothing."""

    def start(key: str) -> tuple[Any, ...]:
        question = questions[key]
        before_output = [picture.digests for picture in question.pictures[:-1]]
        return before_output, "" if question.pictures_first else question.text

    for _, of_a_kind in groupby(sorted(questions, key=start), lambda key: len(questions[key].pictures) > 1):
        job: list[str] = []
        for _, alike in groupby(of_a_kind, start):
            keys = list(alike)
            for piece in (keys[first : first + most] for first in range(0, len(keys), most)):
                if len(job) + len(piece) > most:
                    yield job
                    job = []
                job += piece
        yield job


def _is_gpu(device: str) -> bool:
    """The precision is part of the identity, so it is settled here, before any Ray worker has a say."""
    if device != "auto":
        return device != "cpu"
    from editval.vision.devices import pick_device

    return bool(pick_device(device).type != "cpu")


def _worker(*arguments: Any) -> object:
    from editval.vision.vlm import Vlm

    return Vlm(*arguments)
