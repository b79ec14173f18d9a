"""`editval.Scorer`: the judge of `editval score`, on images in memory."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from PIL import Image

from editval.api.benchmark import StrPath
from editval.api.judging import checked_device, make_panel
from editval.imaging.decode import encode, read_bytes
from editval.imaging.from_memory import as_image
from editval.judges.base import Case
from editval.model.edits import Edit
from editval.model.records import ScoreRow, Status
from editval.model.verdicts import Digests, Failure, Outcome, Verdict
from editval.scoring.models import Models
from editval.scoring.observe import preload
from editval.scoring.reward import reward
from editval.scoring.run import outcome_fields
from editval.scoring.workspace import ScoringWorkspace, TrainingCache
from editval.support.errors import InputError
from editval.support.events import log, no_progress
from editval.support.fingerprint import digest_bytes

#: A path, a Pillow image, a NumPy array or a torch tensor.
Picture = Any


@dataclass(frozen=True)
class Judgement:
    """What a `Scorer` says of one output. The fields mean what they do in a run's rows.

    Attributes:
        applied: Whether the edit was carried out. It and the other measures are None unless `status` is "scored".
        p_applied: The judge's probability that it was.
        clean: Applied, with the rest preserved. None where preservation is not measured.
        reason: Why, in one line. For another status, what went wrong.
        reward: From 0 to 1: `p_applied` times the lower of `subject_kept` and `rest_kept`. It is None for an
            unsupported instruction and for a judge's error, and 0 for an unreadable output file.
        status: "scored", "unsupported", "unreadable" or "error".
        metrics: A graded protocol's grades.
    """

    applied: bool | None
    p_applied: float | None
    clean: bool | None
    reason: str
    reward: float | None
    status: Status
    preserved: bool | None = None
    subject_kept: float | None = None
    rest_kept: float | None = None
    metrics: dict[str, float] = field(default_factory=dict)


class Scorer:
    """Judges images in memory, with its models kept loaded. The verdicts are those of `editval.score`.

    Args:
        protocol: "standard", "2023", or a graded protocol.
        judge: Your own `judge(source, edited, instruction)`, or "file.py:name".
        judge_url: With `judge_model`, an OpenAI-style endpoint that judges instead of the local models.
        judge_model: The model at that endpoint.
        judge_concurrency: Requests to it at a time.
        rubric: A file with the wording of a graded protocol.
        preservation: Whether to measure damage. By default yes, except with `judge` or a graded protocol.
        device: "auto", "cpu", "cuda", "cuda:N" or "mps".

    Example:
        >>> scorer = editval.Scorer()
        >>> verdict = scorer("dog.jpg", pipeline_output, "remove the dog")
        >>> verdict.applied, verdict.reward
    """

    def __init__(
        self,
        protocol: str = "standard",
        *,
        judge: str | Callable[..., Any] | None = None,
        judge_url: str | None = None,
        judge_model: str | None = None,
        judge_concurrency: int = 4,
        rubric: StrPath | None = None,
        preservation: bool | None = None,
        device: str = "auto",
    ) -> None:
        self._panel = make_panel(protocol, judge, judge_url, judge_model, judge_concurrency, rubric, preservation)
        self._models = Models(checked_device(device), resident=True)
        self._features: OrderedDict[str, bytes] = OrderedDict()
        self._warned: set[str] = set()
        for local in self._panel.local_judges:
            preload(local, self._models)

    def __call__(self, source: Picture, edited: Picture, instruction: str | Edit) -> Judgement:
        """Judge one output.

        Args:
            source: The photo, as a path, a Pillow image, an array or a tensor. Floats run from 0 to 1 and `uint8`
                from 0 to 255, with the channels first or last.
            edited: The editor's output, likewise.
            instruction: What the editor was told, or one of a benchmark's `edits`.

        Returns:
            The `Judgement`. A range or shape that is not certain raises `InputError`.
        """
        return self._judge([source], [edited], [instruction], numbered=False)[0]

    def batch(
        self, sources: Iterable[Picture], outputs: Iterable[Picture], instructions: Iterable[str | Edit] | str | Edit
    ) -> list[Judgement]:
        """Judge several outputs at once, which is quicker than one by one.

        Args:
            sources: A photo for each output, or one for all: in a list, or as one array or tensor.
            outputs: A list of pictures, or an array or tensor whose first axis is the batch.
            instructions: One for each output, or one for all.

        Returns:
            A `Judgement` for each output, in order.

        Example:
            >>> verdicts = scorer.batch(photo, candidates, "make the car red")
            >>> best = max(range(len(candidates)), key=lambda i: verdicts[i].reward)
        """
        edited = _listed(outputs)
        photos, texts = _listed(sources), _listed(instructions)
        for name, given in (("sources", photos), ("instructions", texts)):
            if len(given) not in (1, len(edited)):
                raise InputError(f"{len(given)} {name} for {len(edited)} outputs; give one for each, or one for all")
        photos, texts = (given if len(given) == len(edited) else given * len(edited) for given in (photos, texts))
        return self._judge(photos, edited, texts, numbered=True)

    def _judge(
        self, sources: Sequence[Picture], outputs: Sequence[Picture], instructions: Sequence[Any], *, numbered: bool
    ) -> list[Judgement]:
        pictures: dict[str, Path | bytes] = {}
        digests: dict[int, str] = {}

        def digest_of(picture: Picture, role: str, number: int) -> str:
            if id(picture) not in digests:
                data = _as_file(picture, f"{role} {number}" if numbered else f"the {role}")
                pictures[digests.setdefault(id(picture), digest_bytes(data))] = data
            return digests[id(picture)]

        with TrainingCache(self._features) as cache:
            workspace = ScoringWorkspace(pictures, cache, self._models, no_progress)
            cases = [
                Case(_as_edit(text), Digests(digest_of(source, "source", n), digest_of(edited, "output", n)), workspace)
                for n, (source, edited, text) in enumerate(zip(sources, outputs, instructions, strict=True))
            ]
            outcomes: dict[Case, Outcome] = {
                case: Failure(reason, "unsupported") for case in cases if (reason := self._panel.unsupported(case.edit))
            }
            outcomes |= self._panel.outcomes([case for case in dict.fromkeys(cases) if case not in outcomes], workspace)
        return [self._judgement(case, outcomes[case]) for case in cases]

    def _judgement(self, case: Case, outcome: Outcome) -> Judgement:
        topic, warning = (outcome.warning,) * 2 if isinstance(outcome, Verdict) else (outcome.status, outcome.reason)
        if warning and topic not in self._warned:
            self._warned.add(topic)
            log.warning(f"{case.edit.instruction!r}: {warning} (said once; see each verdict's status and reason)")
        row = ScoreRow.of(case.edit, method="", **outcome_fields(outcome))
        measures = (row.preserved, row.subject_kept, row.rest_kept, row.metrics)
        earned = reward(row, self._panel.judge.info.grades)
        return Judgement(row.applied, row.p_applied, row.clean, row.reason, earned, row.status, *measures)


def _listed(given: Any) -> list[Any]:
    """An array of four axes is a batch, and one of fewer is a picture."""
    single = isinstance(given, str | PathLike | Image.Image | Edit) or getattr(given, "ndim", 4) in (2, 3)
    return [given] if single or not isinstance(given, Iterable) else list(given)


def _as_file(picture: Picture, role: str) -> bytes:
    try:
        if isinstance(picture, str | PathLike):
            role = f"{role}, {picture}"
            return read_bytes(Path(picture))
        return encode(as_image(picture), "PPM")  # lossless, and far quicker than PNG
    except InputError as error:
        raise InputError(f"{role}: {error}") from error


def _as_edit(instruction: Any) -> Edit:
    if isinstance(instruction, Edit):
        return instruction
    if not isinstance(instruction, str) or not instruction.strip():
        raise InputError(f"an instruction must be some text or an edit of a benchmark, not {instruction!r:.60}")
    return replace(_FREE_TEXT, instruction=" ".join(instruction.split()))


_FREE_TEXT = Edit(image_id="photo", id="photo", category="all")
