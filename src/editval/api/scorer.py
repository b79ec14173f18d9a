"""`editval.Scorer`: the judge of `editval score`, on images in memory."""

import os
from collections import OrderedDict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from editval.imaging.decode import encode, read_bytes
from editval.imaging.from_memory import ValueRange, as_image, checked_range
from editval.judges.base import Case
from editval.judges.choose import JudgeOptions, choose_judge
from editval.judges.custom import OwnJudge
from editval.model.edits import Edit
from editval.model.records import ScoreRow
from editval.model.verdicts import Digests, Failure, Outcome, Verdict
from editval.scoring.judgement import Judgement, Judgements
from editval.scoring.models import Models
from editval.scoring.observe import worker_of
from editval.scoring.panel import Panel
from editval.scoring.run import outcome_fields
from editval.scoring.workspace import ScoringWorkspace, TrainingCache
from editval.support.errors import InputError
from editval.support.events import log, no_progress
from editval.support.fingerprint import digest_bytes
from editval.support.user_code import anchored

#: A path, a Pillow image, a NumPy array or a torch tensor.
Picture = Any


class _Given(NamedTuple):
    """One output with all that it is judged by."""

    source: Picture
    output: Picture
    instruction: str | Edit
    category: str | None
    mask: Picture
    reference: Picture
    columns: Mapping[str, object] | None


class Scorer:
    """Judges images in memory, with its models kept loaded. The verdicts are those of `editval.score`.

    It may be pickled, forked, and called from several threads.

    Args:
        protocol: "standard", "2023", or a graded protocol such as "viescore".
        judge: Your own: an `editval.Judge`, a function `judge(source, edited, instruction)`, or "file.py:name".
        judge_model: A vision-language model that judges: from the Hub or a folder, or else at `judge_url`.
        judge_url: An OpenAI-style endpoint.
        judge_concurrency: Requests to it at a time.
        judge_temperature: What the model samples at. The default is the protocol's.
        judge_lora: A LoRA adapter for a model in this process.
        judge_precision: "float32", "bfloat16" or "float16". The default is bfloat16 on a GPU.
        judge_remote_code: Whether to run the code that comes with the model.
        rubric: A file with the wording of a graded protocol.
        preservation: Whether to measure damage. By default yes, except with `judge` or a graded protocol.
        device: "auto", "cpu", "cuda", "cuda:N" or "mps".
        value_range: Black and white in arrays of floats, as in `(-1, 1)`. Values beyond them are clamped. Without it
            floats run from 0 to 1, and any that are well outside are refused.

    Example:
        >>> scorer = editval.Scorer()
        >>> verdict = scorer("dog.jpg", pipeline_output, "remove the dog")
        >>> verdict.applied, verdict.reward
    """

    def __init__(
        self,
        protocol: str = "standard",
        *,
        judge: OwnJudge | None = None,
        judge_url: str | None = None,
        judge_model: str | None = None,
        judge_concurrency: int = 4,
        judge_temperature: float | None = None,
        judge_lora: str | None = None,
        judge_precision: str | None = None,
        judge_remote_code: bool = False,
        rubric: str | PathLike[str] | None = None,
        preservation: bool | None = None,
        device: str = "auto",
        value_range: ValueRange | None = None,
    ) -> None:
        self.__setstate__((JudgeOptions.among(locals()), checked_range(value_range)))
        for local in self._panel.local_judges:
            self._models.load(*worker_of(local, self._models))

    def __getstate__(self) -> tuple[JudgeOptions, ValueRange | None]:
        """Only the options travel. The copy loads its models when it is first called."""
        return self._options, self._range

    def __setstate__(self, state: tuple[JudgeOptions, ValueRange | None]) -> None:
        options, self._range = state
        self._panel = Panel(*choose_judge(options))
        paths = {name: getattr(options, name) for name in ("judge", "rubric", "judge_lora")}
        paths |= {} if options.judge_url else {"judge_model": options.judge_model}
        self._options = replace(options, **{name: anchored(value) for name, value in paths.items()})
        self._models = Models(options.device, resident=True)
        self._features: OrderedDict[str, bytes] = OrderedDict()
        self._warned: set[str] = set()
        self._born_in = os.getpid()

    def __call__(
        self,
        source: Picture,
        edited: Picture,
        instruction: str | Edit,
        *,
        category: str | None = None,
        mask: Picture = None,
        reference: Picture = None,
        columns: Mapping[str, object] | None = None,
    ) -> Judgement:
        """Judge one output.

        Args:
            source: The photo, as a path, a Pillow image, an array or a tensor, or a list of several input pictures.
                Floats run from 0 to 1 and `uint8` from 0 to 255, with the channels first or last.
            edited: The editor's output, likewise.
            instruction: What the editor was told, or one of a benchmark's `edits`.
            category: The kind of edit, for a rubric that depends on it, as ImgEdit's does.
            mask: With `reference` and `columns`, what a judge of your own finds in its case.

        Returns:
            The `Judgement`. A range or shape that is not certain raises `InputError`.
        """
        return self._judge([_Given(source, edited, instruction, category, mask, reference, columns)], "the {role}")[0]

    def batch(
        self,
        sources: Iterable[Picture],
        outputs: Iterable[Picture],
        instructions: Iterable[str | Edit] | str | Edit,
        *,
        category: Iterable[str] | str | None = None,
        mask: Picture = None,
        reference: Picture = None,
        columns: Iterable[Mapping[str, object]] | Mapping[str, object] | None = None,
    ) -> Judgements:
        """Judge several outputs at once, which is quicker than one by one.

        Args:
            sources: A photo for each output, or one for all: in a list, or as one array or tensor. An edit with
                several input pictures has a list in its place, as in `[[person, hat]]`.
            outputs: A list of pictures, or an array or tensor whose first axis is the batch.
            instructions: One for each output, or one for all. So are `category`, `mask`, `reference` and `columns`.

        Returns:
            A list with a `Judgement` for each output, in order. Its `numbers()` are their means, for a log.

        Example:
            >>> verdicts = scorer.batch(photo, candidates, "make the car red")
            >>> best = max(range(len(candidates)), key=lambda i: verdicts[i].reward)
        """
        edited = _listed(outputs)
        given = {"sources": sources, "outputs": edited, "instructions": instructions, "categories": category}
        lists = []
        for name, value in (given | {"masks": mask, "references": reference, "rows of columns": columns}).items():
            if len(each := _listed(value)) not in (1, len(edited)):
                raise InputError(f"{len(each)} {name} for {len(edited)} outputs; give one for each, or one for all")
            lists.append(each if len(each) == len(edited) else each * len(edited))
        return self._judge([_Given(*parts) for parts in zip(*lists, strict=True)], "{role} {number}")

    def _judge(self, given: Sequence[_Given], naming: str) -> Judgements:
        pictures: dict[str, Path | bytes] = {}
        digests: dict[tuple[int, bool], str] = {}

        def digest(picture: Picture, role: str, number: int) -> str:
            if picture is None and role in ("mask", "reference"):
                return ""
            if (key := (id(picture), role == "mask")) not in digests:
                data = _as_file(picture, naming.format(role=role, number=number), None if key[1] else self._range)
                pictures[digests.setdefault(key, digest_bytes(data))] = data
            return digests[key]

        asked = []
        for n, one in enumerate(given):
            several = isinstance(one.source, list | tuple) and one.source
            source, *more = (digest(picture, "source", n) for picture in several or [one.source])
            others = digest(one.mask, "mask", n), digest(one.reference, "reference", n)
            asked.append((_as_edit(one, more), Digests(source, digest(one.output, "output", n), tuple(more), *others)))
        if os.getpid() == self._born_in:
            return self._ask(asked, pictures)
        # OpenMP's threads do not survive a fork, and the thread that forked would wait for them for ever.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(self._ask, asked, pictures).result()

    def _ask(self, asked: Sequence[tuple[Edit, Digests]], pictures: Mapping[str, Path | bytes]) -> Judgements:
        with TrainingCache(self._features) as cache:
            workspace = ScoringWorkspace(pictures, cache, self._models, no_progress)
            cases = [Case(edit, digests, workspace) for edit, digests in asked]
            outcomes: dict[Case, Outcome] = {
                case: Failure(reason, "unsupported") for case in cases if (reason := self._panel.unsupported(case.edit))
            }
            outcomes |= self._panel.outcomes([case for case in dict.fromkeys(cases) if case not in outcomes], workspace)
        return Judgements(self._judgement(case, outcomes[case]) for case in cases)

    def _judgement(self, case: Case, outcome: Outcome) -> Judgement:
        topic, warning = (outcome.warning,) * 2 if isinstance(outcome, Verdict) else (outcome.status, outcome.reason)
        if warning and topic not in self._warned:
            self._warned.add(topic)
            log.warning(f"{case.instruction!r}: {warning} (said once; see each verdict's status and reason)")
        return Judgement.of(ScoreRow.of(case.edit, method="", **outcome_fields(outcome)), self._panel.judge.info.grades)


def _listed(given: Any) -> list[Any]:
    """An array of four axes is a batch, and one of fewer is a picture."""
    single = isinstance(given, str | PathLike | Image.Image | Edit | Mapping) or getattr(given, "ndim", 4) in (2, 3)
    return [given] if single or not isinstance(given, Iterable) else list(given)


def _as_file(picture: Picture, role: str, value_range: ValueRange | None) -> bytes:
    try:
        if isinstance(picture, str | PathLike):
            role = f"{role}, {picture}"
            return read_bytes(Path(picture))
        return encode(as_image(picture, value_range), "PPM")  # lossless, and far quicker than PNG
    except InputError as error:
        raise InputError(f"{role}: {error}") from error


def _as_edit(given: _Given, more: Sequence[str]) -> Edit:
    if isinstance(edit := given.instruction, str) and edit.strip():
        edit = Edit(image_id="photo", id="photo", category="all", instruction=" ".join(edit.split()))
    if not isinstance(edit, Edit):
        raise InputError(f"an instruction must be some text or an edit of a benchmark, not {edit!r:.60}")
    if len(more) < len(edit.more_images):
        raise InputError(f"the edit {edit.id!r} has {1 + len(edit.more_images)} input pictures; give them as a list")
    columns = {**edit.columns, **{name: str(value) for name, value in (given.columns or {}).items()}}
    return replace(edit, category=given.category or edit.category, more_images=tuple(more), columns=columns)
