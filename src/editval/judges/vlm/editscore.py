"""EditScore, a reward model for edits, through its makers' package."""

import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, redirect_stdout
from dataclasses import replace
from functools import cached_property, partial
from importlib import metadata
from typing import Any

from editval.judges.base import Case, Judge
from editval.judges.vlm.judge import model_of
from editval.judges.vlm.protocol import ModelOptions
from editval.judges.vlm.replies import one_line
from editval.model.records import Citation
from editval.model.verdicts import Failure
from editval.support.errors import InputError, ModelError
from editval.support.pools import on_threads
from editval.support.redact import redact_text

#: How the package marks the random score that it puts in place of a reply that it cannot read.
_GUESSED = "guess_if_cannot_parse"
_GRADES = ("prompt_following", "consistency", "perceptual_quality", "overall")
_BACKBONES = {"qwen3_vl": "qwen3vl", "qwen2_5_vl": "qwen25vl"}


class EditScore(Judge):
    name = "editscore"
    summary = "EditScore's grades from 0 to 10"
    description = "the EditScore protocol"
    citation = Citation(
        text="Luo et al., 2025",
        key="luo2025editscore",
        bibtex="@article{luo2025editscore, title={{EditScore}: Unlocking Online {RL} for Image Editing via "
        "High-Fidelity Reward Modeling}, author={Luo, Xin and others}, journal={arXiv:2509.23909}, year={2025}}",
    )
    grades = dict.fromkeys(_GRADES, (0, 10))
    versions = (1,)
    several_sources = False
    uses = ()

    def __init__(self, options: ModelOptions, version: int = 1) -> None:
        if options.rubric or options.precision or options.remote_code or options.temperature is not None:
            raise InputError("EditScore's package sets its own wording, precision and temperature")
        try:
            settings = {"package": f"editscore {metadata.version('editscore')}"}
        except metadata.PackageNotFoundError as error:
            raise InputError("the editscore protocol needs its makers' package: pip install editscore") from error
        self._hosted, self.batch_size = bool(options.url), options.concurrency if options.url else 1
        self._model: Any = model_of(options if options.url else replace(options, precision="bfloat16", device="cuda"))
        self.identity = "EditScore"
        own = {"name": self.name, "description": self.description, "citation": self.citation, "settings": settings}
        self.info = self._model.described(super().info.model_copy(update=own))

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_scorer"}

    def judge(self, cases: Sequence[Case]) -> list[Any]:
        with ExitStack() as stack:
            stack.enter_context(redirect_stdout(sys.stderr))  # the package prints, and stdout is for results
            if not self._hosted:  # and it seeds every generator
                from editval.vision.vlm import random_state_kept

                stack.enter_context(random_state_kept())
            answers = dict(on_threads(partial(_grades, self._scorer), cases, len(cases)))
        return [answers[case] for case in cases]

    @cached_property
    def _scorer(self) -> Any:
        try:
            from editscore import EditScore as Scorer

            if self._hosted:
                return Scorer("openai", self._model.address, self._model.api_key, self._model.options.model)
            from editval.vision.devices import pick_device

            pick_device("cuda")
            model, lora = (checkpoint and checkpoint.files() for checkpoint in (self._model.model, self._model.lora))
            if (kind := json.loads((model / "config.json").read_text())["model_type"]) not in _BACKBONES:
                raise ValueError(f"its package takes Qwen3-VL or Qwen2.5-VL, and not {kind}")
            return Scorer(_BACKBONES[kind], model_name_or_path=str(model), lora_path=lora and str(lora))
        except Exception as error:
            raise ModelError(f"cannot load EditScore: {error}") from error


def _grades(scorer: Any, case: Case) -> Mapping[str, object] | Failure:
    try:
        result = scorer.evaluate([case.source, case.edited], case.instruction)
    except Exception as error:  # the batch's other replies are paid for
        return Failure(f"EditScore raised {type(error).__name__}: {one_line(redact_text(str(error)), 200)}")
    reason = f"{result['SC_reasoning']} {result['PQ_reasoning']}"
    if _GUESSED in reason:
        return Failure(f"EditScore could not read the model's reply, and drew a random score: {one_line(reason, 200)}")
    return {name: result[name] for name in _GRADES} | {"reason": one_line(reason)}
