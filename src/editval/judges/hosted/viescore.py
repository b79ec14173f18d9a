"""VIEScore (Ku et al.) as GEdit-Bench runs it: two questions an output, graded from 0 to 10."""

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from typing import Any

from PIL import Image

from editval.imaging.decode import encode
from editval.judges.base import Case, Workspace
from editval.judges.hosted.grades import Grades, Scale
from editval.judges.hosted.protocol import Parameters, Part, Question, image_part, text_part
from editval.judges.hosted.replies import NoAnswerError, Reply, one_line
from editval.judges.hosted.rubrics import VIESCORE_FILE, VieScoreRubric, filled
from editval.model.edits import Edit
from editval.model.records import ProtocolInfo
from editval.model.verdicts import Verdict
from editval.support.fingerprint import digest_json

NAME = "viescore"
#: Raise this when what is sent, or how it is graded, changes. The wording has its own digest.
VERSION = 1
_SCALE = Scale(0, 10)
_SCORE_LIST = re.compile(r"\bscores?[\"'*]*\s*[:=]\s*(\[[^\[\]]*\])", re.I)


@dataclass(frozen=True)
class VieScore:
    rubric: VieScoreRubric

    @property
    def parameters(self) -> Parameters:
        return {"max_tokens": 1400}

    def info(self, model: str) -> ProtocolInfo:
        return ProtocolInfo(
            name=NAME,
            version=VERSION,
            judge=f"endpoint:{model}",
            fingerprint=digest_json(astuple(self.rubric)),
            published_rubric=self.rubric.words_digest == VIESCORE_FILE.sha256,
            grades=[
                _SCALE.describe("sc", "Semantic consistency"),
                _SCALE.describe("pq", "Perceptual quality"),
                _SCALE.describe("overall", "VIEScore overall"),
            ],
        )

    def unsupported(self, edit: Edit) -> None:
        return None

    def questions(self, case: Case) -> list[Question]:
        return [
            _question(filled(self.rubric.sc, case.edit.instruction), case, with_source=True),
            _question(self.rubric.pq, case, with_source=False),
        ]

    def read(self, reply: Reply) -> Grades:
        text = reply.text
        scores, explanation = _scores_and_reasoning(text)
        if scores is None:
            raise NoAnswerError(f"the reply has no list of scores: {text[:200]!r}")
        scores = scores if isinstance(scores, list) else [scores]
        if not scores or not all(map(_SCALE.holds, scores)):
            raise NoAnswerError(f"the scores are not numbers from 0 to 10: {text[:200]!r}")
        return Grades(scores, one_line(explanation or "no explanation given"))

    def verdict(self, answers: Sequence[Grades], model: str) -> Verdict:
        consistency, quality = answers
        sc, pq = float(min(consistency.scores)), float(min(quality.scores))
        return Verdict(
            _SCALE.is_applied(consistency),
            1.0,
            f"SC {sc:g}: {consistency.explanation} PQ {pq:g}: {quality.explanation}",
            evidence=consistency.numbered("sc") | quality.numbered("pq"),
            metrics={"sc": sc, "pq": pq, "overall": math.sqrt(sc * pq)},
        )


def _question(text: str, case: Case, *, with_source: bool) -> Question:
    def content(workspace: Workspace) -> list[Part]:
        source = workspace.image(case.digests.source)
        edited = workspace.image(case.digests.edited).resize(source.size, Image.Resampling.BICUBIC)
        images = [source, edited] if with_source else [edited]
        return [text_part(text), *(image_part(encode(image, "JPEG"), "image/jpeg") for image in images)]

    return Question((NAME, VERSION, text, with_source, case.digests.source, case.digests.edited), content)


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
