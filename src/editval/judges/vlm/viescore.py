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
from editval.judges.vlm.replies import NoAnswerError, one_line, untagged
from editval.model.records import Citation
from editval.model.verdicts import Verdict
from editval.store.downloads import PinnedFile
from editval.support.errors import InputError
from editval.support.fingerprint import digest_bytes, digest_json
from editval.support.textfiles import read_text

_SCALE = Scale(0, 10)
_AREA = 512 * 512
_SCORE_LIST = re.compile(r"\bscores?[\"'*]*\s*(?:[:=]|(?:is|are|would be):?)[\s*]*(\[[^\[\]]*\])", re.I)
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
    """Version 1 follows `test_gedit_score.py`, and version 2 `run_gedit_score.py`."""

    name = "viescore"
    summary = "GEdit-Bench's grades from 0 to 10"
    description = "the VIEScore protocol"
    citation = Citation(
        text="Ku et al., 2024",
        key="ku2024viescore",
        bibtex="@inproceedings{ku2024viescore, title={{VIEScore}: Towards Explainable Metrics for Conditional Image "
        "Synthesis Evaluation}, author={Ku, Max and others}, booktitle={Proceedings of ACL}, year={2024}}",
    )
    versions = (1, 2)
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
        #: The scripts ask Qwen in a form of its own: PNG files before the text, and greedy decoding.
        self._as_qwen = not options.url or (version > 1 and "qwen" in options.model.lower())
        parameters = {"temperature": 0, "max_tokens": 512} if self._as_qwen else {"max_tokens": 1400}
        super().__init__(options, version, **parameters)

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
        (sc, pq), edited = self.wording, case.digests.edited
        source = (self.version > 1 and case.digests.original) or case.digests.source
        prepare = _png if self._as_qwen else _jpeg
        sources = [Shown(prepare, (d,) if self.version > 1 else (d, d)) for d in (source, *case.digests.more)]
        output = Shown(prepare, (edited,) if self.version > 1 else (edited, source))

        def question(rubric: str, text: str, pictures: list[Shown], *more: str) -> Question:
            identity = (self.name, self.version, text, len(pictures) > 1, source, edited, *more)
            return Question(identity, text, pictures, self.parameters, lambda r: read(r.text, rubric), self._as_qwen)

        consistency = question(sc, protocol.filled(sc, case), [*sources, output], *case.digests.more)
        return [consistency, question(pq, pq, [output])]

    def verdict(self, answers: Sequence[Grades]) -> Verdict:
        consistency, quality = answers
        metrics = grades(min(consistency.scores), min(quality.scores))
        reason = f"SC {metrics['sc']:g}: {consistency.explanation} PQ {metrics['pq']:g}: {quality.explanation}"
        evidence = consistency.numbered("sc") | quality.numbered("pq")
        return Verdict(_SCALE.is_applied(consistency), 1.0, reason, evidence=evidence, metrics=metrics)


def grades(sc: float, pq: float) -> dict[str, float]:
    return {"sc": float(sc), "pq": float(pq), "overall": math.sqrt(sc * pq)}


def read(text: str, rubric: str = "") -> Grades:
    """The scores in a reply: as many as in the last list of scores that the rubric spells out, if it has one."""
    scores, explanation = _scores_and_reasoning(untagged(text))
    if scores is None:
        raise NoAnswerError(f"the reply has no list of scores: {text[:200]!r}")
    scores = scores if isinstance(scores, list) else [scores]
    if not scores or not all(map(_SCALE.holds, scores)):
        raise NoAnswerError(f"the scores are not numbers from 0 to 10: {text[:200]!r}")
    wanted = [found.count(",") + 1 for found in _SCORE_LIST.findall(rubric) if not re.search(r"\.\.|…|\[\s*\]", found)]
    if wanted and len(scores) != wanted[-1]:
        raise NoAnswerError(f"the list of scores should have {wanted[-1]}, and has {len(scores)}: {text[:200]!r}")
    return Grades(scores, one_line(explanation or "no explanation given"))


def _scores_and_reasoning(text: str) -> tuple[Any, Any]:
    """From JSON anywhere in the text, else from a bare list or number, else from the only `score: [...]` in it."""
    with suppress(ValueError, RecursionError):
        found = json.loads(text[text.index("{") : text.rindex("}") + 1], strict=False)
        return found.get("score", found.get("scores")), found.get("reasoning")
    with suppress(ValueError, RecursionError):
        return json.loads(text.strip("`").removeprefix("json")), None
    with suppress(ValueError, RecursionError):
        (listed,) = {*_SCORE_LIST.findall(text), *re.findall(r"\n(\[[^\[\]]*\])\Z", text)}
        return json.loads(listed), text
    return None, None


def _sized(data: bytes, like: bytes | None = None) -> Image.Image:
    """To the size of another picture, or else to the scripts' area in its own shape, with their rounding."""
    image = decode(data)
    width = math.sqrt(_AREA * (ratio := image.width / image.height))
    size = decode(like).size if like else (max(int(width), 1), max(int(width / ratio), 1))
    return image.resize(size, Image.Resampling.BICUBIC)


def _jpeg(*files: bytes) -> bytes:
    return encode(_sized(*files), "JPEG")


def _png(*files: bytes) -> bytes:
    return encode(_sized(*files), compress_level=1)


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
