"""ImgEdit-Bench's basic protocol (Ye et al.): a rubric for each category, and three scores from 1 to 5."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from editval.imaging.decode import encode
from editval.judges.base import Case, Workspace
from editval.judges.hosted.grades import Grades, Scale
from editval.judges.hosted.protocol import Parameters, Part, Question, image_part, text_part
from editval.judges.hosted.replies import NoAnswerError, Reply, one_line
from editval.judges.hosted.rubrics import IMGEDIT_TEXTS_DIGEST, filled
from editval.model.edits import Edit
from editval.model.records import ProtocolInfo
from editval.model.verdicts import Verdict
from editval.support.fingerprint import digest_json
from editval.support.names import fold

NAME = "imgedit"
#: Raise this when what is sent, or how it is graded, changes. The wording has its own digest.
VERSION = 1
_SCALE = Scale(1, 5)
_CRITERIA = 3
#: A name, a colon and a number, once Markdown's emphasis is taken off.
_SCORE_LINE = re.compile(r"[^:]+: *(-?\d{1,9}(?:\.\d+)?)(?: ?/ ?5)?\.?")
#: How PNG, JPEG and WebP files start. Chat endpoints take no other kind.
_SENT_AS_IT_IS = re.compile(rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP", re.DOTALL)


@dataclass(frozen=True)
class ImgEdit:
    #: A text for each category, or one for them all.
    rubric: Mapping[str, str] | str

    @property
    def parameters(self) -> Parameters:
        return {}

    def info(self, model: str) -> ProtocolInfo:
        return ProtocolInfo(
            name=NAME,
            version=VERSION,
            judge=f"endpoint:{model}",
            fingerprint=digest_json(self.rubric),
            published_rubric=digest_json(self.rubric) == IMGEDIT_TEXTS_DIGEST,
            grades=[_SCALE.describe(NAME, "ImgEdit score")],
        )

    def unsupported(self, edit: Edit) -> str | None:
        if self._text(edit.category):
            return None
        return (
            f"the rubric has no text for the category {edit.category!r}, only for {', '.join(self.rubric)}; "
            "give one that has with --rubric"
        )

    def questions(self, case: Case) -> list[Question]:
        text = filled(self._text(case.edit.category), case.edit.instruction)

        def content(workspace: Workspace) -> list[Part]:
            return [
                text_part(text),
                *(_whole_file(digest, workspace) for digest in (case.digests.source, case.digests.edited)),
            ]

        return [Question((NAME, VERSION, text, case.digests.source, case.digests.edited), content)]

    def read(self, reply: Reply) -> Grades:
        lines = [re.sub(r"[*_`]", "", line).strip() for line in reply.text.splitlines()]
        scores = [float(found[1]) for line in lines if (found := _SCORE_LINE.fullmatch(line))]
        if len(scores) != _CRITERIA or not all(score.is_integer() and _SCALE.holds(score) for score in scores):
            raise NoAnswerError(
                f"the reply lacks three lines of a name, a colon and a whole number from 1 to 5: {reply.text[:200]!r}"
            )
        sentences = (line if line.endswith((".", "!", "?", ":")) else f"{line}." for line in lines if line)
        return Grades(scores, one_line(" ".join(sentences)))

    def verdict(self, answers: Sequence[Grades], model: str) -> Verdict:
        (grades,) = answers
        mean = round(sum(grades.scores) / len(grades.scores), 2)
        applied = _SCALE.is_applied(grades)
        return Verdict(applied, 1.0, grades.explanation, evidence=grades.numbered(NAME), metrics={NAME: mean})

    def _text(self, category: str) -> str:
        if isinstance(self.rubric, str):
            return self.rubric
        alike = (text for name, text in self.rubric.items() if fold(name) == fold(category))
        return self.rubric.get(category) or next(alike, "")


def _whole_file(digest: str, workspace: Workspace) -> Part:
    """The official script sends a file's own bytes, and calls them PNG whatever they are."""
    data = workspace.data(digest)
    return image_part(data if _SENT_AS_IT_IS.match(data) else encode(workspace.image(digest)), "image/png")
