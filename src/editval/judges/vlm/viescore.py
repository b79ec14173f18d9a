"""VIEScore as GEdit-Bench runs it: two questions an output, graded from 0 to 10."""

import ast
import json
import math
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import Image

from editval.imaging.decode import decode, encode
from editval.judges.base import Case
from editval.judges.vlm import protocol
from editval.judges.vlm.protocol import Grades, ModelOptions, Question, Scale, Shown, VlmProtocol
from editval.judges.vlm.replies import NoAnswerError, one_line
from editval.model.records import Citation
from editval.model.verdicts import Verdict
from editval.store.downloads import PinnedFile
from editval.support.errors import InputError
from editval.support.fingerprint import digest_bytes, digest_json
from editval.support.textfiles import read_text

_SCALE = Scale(0, 10)
_SCORE_LIST = re.compile(r"\bscores?[\"'*]*\s*[:=]\s*(\[[^\[\]]*\])", re.I)
#: The constants that VIEScore joins, a line apart, into its questions about semantic consistency and quality.
_CONSTANTS = (
    ("_context_no_delimit", "_prompts_0shot_two_image_edit_rule", "_prompts_0shot_tie_rule_SC"),
    ("_context_no_delimit", "_prompts_0shot_rule_PQ"),
)


def _file_digest(data: bytes) -> str:
    """Of the words of the two questions. The file's other constants are never used."""
    try:
        return _words_digest(_from_python(data, "the download"))
    except InputError:
        return digest_bytes(data)


class VieScore(VlmProtocol):
    name = "viescore"
    summary = "GEdit-Bench's grades from 0 to 10"
    description = "the VIEScore protocol"
    citation = Citation(
        text="Ku et al., 2024",
        key="ku2024viescore",
        bibtex="@inproceedings{ku2024viescore, title={{VIEScore}: Towards Explainable Metrics for Conditional Image "
        "Synthesis Evaluation}, author={Ku, Max and others}, booktitle={Proceedings of ACL}, year={2024}}",
    )
    grades = _SCALE.describe(sc="Semantic consistency", pq="Perceptual quality", overall="VIEScore overall")
    download: PinnedFile = PinnedFile(
        what="VIEScore's wording",
        url="https://raw.githubusercontent.com/stepfun-ai/Step1X-Edit/570eba6ebda0c45c013983a483afbf2fd12bfcbc"
        "/GEdit-Bench/viescore/vie_prompts.py",
        sha256="17cd240772f56e28f92638b1979bba956faf1ae21d628ce54360e5a3f843bbf2",
        digest=_file_digest,
        cached_as="rubrics/vie_prompts.py",
        mirror_variable="EDITVAL_VIESCORE_RUBRIC_URL",
        by_hand="give it with --rubric",
    )

    def __init__(self, options: ModelOptions, version: int) -> None:
        super().__init__(options, version, max_tokens=1400)

    def read_wording(self) -> list[str]:
        """From the official Python file, or from JSON with the two questions."""
        if (path := self.options.rubric or self.download.fetch()).suffix.lower() == ".py":
            sc, pq = _from_python(read_text(path, protocol.MAX_RUBRIC_MIB), path)
        else:
            texts = protocol.read_rubric(path)
            named = {} if isinstance(texts, str) else {name.lower(): text for name, text in texts.items()}
            if not ((sc := named.get("sc", "")) and (pq := named.get("pq", ""))):
                raise InputError(f'{path} is no rubric: give vie_prompts.py, or JSON with the texts "sc" and "pq"')
        self.check_placeholder(sc, f"{path}: the question about consistency (sc)")
        return [sc, pq]

    def is_published(self) -> bool:
        return _words_digest(self.wording) == self.download.sha256

    def questions(self, case: Case) -> list[Question]:
        (sc, pq), source, edited = self.wording, case.digests.source, case.digests.edited
        sources, output = [Shown(_jpeg, (d, d)) for d in case.digests.sources], Shown(_jpeg, (edited, source))

        def question(text: str, pictures: list[Shown], *more: str) -> Question:
            identity = (self.name, self.version, text, len(pictures) > 1, source, edited, *more)
            return Question(identity, text, pictures, self.parameters, lambda reply: read(reply.text))

        return [question(protocol.filled(sc, case), [*sources, output], *case.digests.more), question(pq, [output])]

    def verdict(self, answers: Sequence[Grades]) -> Verdict:
        consistency, quality = answers
        metrics = grades(min(consistency.scores), min(quality.scores))
        reason = f"SC {metrics['sc']:g}: {consistency.explanation} PQ {metrics['pq']:g}: {quality.explanation}"
        evidence = consistency.numbered("sc") | quality.numbered("pq")
        return Verdict(_SCALE.is_applied(consistency), 1.0, reason, evidence=evidence, metrics=metrics)


def grades(sc: float, pq: float) -> dict[str, float]:
    return {"sc": float(sc), "pq": float(pq), "overall": math.sqrt(sc * pq)}


def read(text: str) -> Grades:
    scores, explanation = _scores_and_reasoning(text)
    if scores is None:
        raise NoAnswerError(f"the reply has no list of scores: {text[:200]!r}")
    scores = scores if isinstance(scores, list) else [scores]
    if not scores or not all(map(_SCALE.holds, scores)):
        raise NoAnswerError(f"the scores are not numbers from 0 to 10: {text[:200]!r}")
    return Grades(scores, one_line(explanation or "no explanation given"))


def _scores_and_reasoning(text: str) -> tuple[Any, Any]:
    """From JSON anywhere in the text, else from a bare list or number, else from the only `score: [...]` in it."""
    with suppress(ValueError, RecursionError):
        found = json.loads(text[text.index("{") : text.rindex("}") + 1], strict=False)
        return found.get("score"), found.get("reasoning")
    with suppress(ValueError, RecursionError):
        return json.loads(text.strip("`").removeprefix("json")), None
    with suppress(ValueError, RecursionError):
        (listed,) = set(_SCORE_LIST.findall(text))
        return json.loads(listed), text
    return None, None


def _jpeg(data: bytes, sized_like: bytes) -> bytes:
    return encode(decode(data).resize(decode(sized_like).size, Image.Resampling.BICUBIC), "JPEG")


def _words_digest(texts: Sequence[str]) -> str:
    return digest_json([text.split() for text in texts])


def _from_python(source: str | bytes, place: Path | str) -> list[str]:
    """The two questions, from the top-level `NAME = "text"` of a Python file, which is parsed and never run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"{place} cannot be read as Python: {error}") from error
    constants = {}
    for statement in module.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Constant(value=str(text))):
                constants[name] = text
    if lacking := sorted({name for names in _CONSTANTS for name in names} - constants.keys()):
        raise InputError(f"{place} does not set {', '.join(lacking)} to a plain string; the file is read, never run")
    return ["\n".join(constants[name] for name in names) for names in _CONSTANTS]
