"""ImgEdit-Bench's basic protocol: a rubric for each category, and three scores from 1 to 5."""

import re
from collections.abc import Mapping, Sequence

from editval.imaging.decode import decode, encode
from editval.judges.base import Case
from editval.judges.vlm.protocol import Grades, Question, Scale, Shown, VlmProtocol, filled, read_rubric
from editval.judges.vlm.replies import NoAnswerError, one_line, untagged
from editval.model.edits import Edit
from editval.model.records import Citation
from editval.model.verdicts import Verdict
from editval.store.downloads import PinnedFile
from editval.support.errors import InputError
from editval.support.fingerprint import digest_json
from editval.support.names import fold

_SCALE = Scale(1, 5)
_CRITERIA = 3
#: A name, a colon and a number, once Markdown's emphasis is taken off.
_SCORE_LINE = re.compile(r"([^:]+): *(-?\d{1,9}(?:\.\d+)?)(?: ?/ ?5)?\.?")
#: A line that sums up the others is no criterion, unless the rubric has that line.
_SUMMING_UP = re.compile(r"\b(average|avg|mean|overall|total|sum|final)\b|^\W*(score|rating)$|平均|总|综合", re.I)
#: How PNG, JPEG and WebP files start. Chat endpoints take no other kind.
_SENT_AS_IT_IS = re.compile(rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP", re.DOTALL)
#: Of the published texts, however a copy is indented.
_PUBLISHED_TEXTS = "3a2c9e33a0b024d52ef023ab02a1850adf8b47c691afde2d6b3f7d26384da95d"


class ImgEdit(VlmProtocol):
    name = "imgedit"
    summary = "ImgEdit's grades from 1 to 5"
    description = "the ImgEdit protocol"
    citation = Citation(
        text="Ye et al., 2025",
        key="ye2025imgedit",
        bibtex="@article{ye2025imgedit, title={{ImgEdit}: A Unified Image Editing Dataset and Benchmark}, "
        "author={Ye, Yang and others}, journal={arXiv preprint arXiv:2505.20275}, year={2025}}",
    )
    grades = _SCALE.describe(imgedit="ImgEdit score")
    download: PinnedFile = PinnedFile(
        what="ImgEdit's wording",
        url="https://raw.githubusercontent.com/PKU-YuanGroup/ImgEdit/547185d12c08267a862b94248576e1746e479937"
        "/Benchmark/Basic/prompts.json",
        sha256="f9468dc848776ee0a6c2e2c31e678c7224e9cb61b013747c8c52d4a05627b5a0",
        cached_as="rubrics/imgedit_prompts.json",
        mirror_variable="EDITVAL_IMGEDIT_RUBRIC_URL",
        by_hand="give it with --rubric",
    )
    #: A text for each category, or one for them all.
    wording: Mapping[str, str] | str

    def read_wording(self) -> Mapping[str, str] | str:
        if (path := self.options.rubric or self.download.fetch()).suffix.lower() == ".py":
            raise InputError(f"{path} is not a rubric for imgedit: give JSON like prompts.json, or a text file")
        texts = read_rubric(path)
        for name, text in ({"": texts} if isinstance(texts, str) else texts).items():
            self.check_placeholder(text, f"{path}: the rubric for {name!r}" if name else str(path))
        return texts

    def is_published(self) -> bool:
        return digest_json(self.wording) == _PUBLISHED_TEXTS

    def unsupported(self, edit: Edit) -> str | None:
        if self._text(edit.category):
            return None
        return (
            f"the rubric has no text for the category {edit.category!r}, only for {', '.join(self.wording)}; give one "
            "of those in the list's `category` column or as a Scorer's `category`, or your own text with --rubric"
        )

    def questions(self, case: Case) -> list[Question]:
        rubric = self._text(case.edit.category)
        text, digests = filled(rubric, case), (*case.digests.sources, case.digests.edited)
        identity, pictures = (self.name, self.version, text, *digests), [Shown(_whole_file, (d,)) for d in digests]
        return [Question(identity, text, pictures, self.parameters, lambda reply: read(reply.text, rubric))]

    def verdict(self, answers: Sequence[Grades]) -> Verdict:
        return verdict_of(answers[0])

    def _text(self, category: str) -> str:
        if isinstance(self.wording, str):
            return self.wording
        alike = (text for name, text in self.wording.items() if fold(name) == fold(category))
        return self.wording.get(category) or next(alike, "")


def read(text: str, rubric: str = "") -> Grades:
    """The three scores in a reply. Raises `NoAnswerError`."""
    lines = [re.sub(r"[*_`]", "", line).strip() for line in untagged(text).splitlines()]
    named = dict.fromkeys((found[1], float(found[2])) for line in lines if (found := _SCORE_LINE.fullmatch(line)))
    criteria = [(name, score) for name, score in named if not _SUMMING_UP.search(name) or f"{name}:" in rubric]
    scores = list(dict(criteria).values())
    if not len(criteria) == len(scores) == _CRITERIA or not all(s.is_integer() and _SCALE.holds(s) for s in scores):
        raise NoAnswerError(f"the reply lacks three criteria, each with a whole number from 1 to 5: {text[:200]!r}")
    sentences = (line if line.endswith((".", "!", "?", ":")) else f"{line}." for line in lines if line)
    return Grades(scores, one_line(" ".join(sentences)))


def verdict_of(grades: Grades) -> Verdict:
    metrics = {"imgedit": round(sum(grades.scores) / len(grades.scores), 2)}
    return Verdict(_SCALE.is_applied(grades), 1.0, grades.explanation, (), grades.numbered("imgedit"), metrics)


def _whole_file(data: bytes) -> bytes:
    return data if _SENT_AS_IT_IS.match(data) else encode(decode(data))
