"""The wording of the graded protocols. It is other people's, so it is downloaded or given, and only read as data."""

import ast
import re
import warnings
from dataclasses import dataclass
from pathlib import Path

from editval.store.downloads import PinnedFile
from editval.support.errors import InputError
from editval.support.fingerprint import digest_bytes, digest_json
from editval.support.textfiles import read_json, read_text

_MAX_MIB = 1
#: Where the instruction goes. VIEScore writes the first, and ImgEdit the second.
_PLACEHOLDER = re.compile("<instruction>|<edit_prompt>")
#: The constants that VIEScore joins, a line apart, into its two questions about an edit.
_SC_CONSTANTS = ("_context_no_delimit", "_prompts_0shot_two_image_edit_rule", "_prompts_0shot_tie_rule_SC")
_PQ_CONSTANTS = ("_context_no_delimit", "_prompts_0shot_rule_PQ")


@dataclass(frozen=True)
class VieScoreRubric:
    #: About semantic consistency: whether the output follows the instruction and changes nothing else.
    sc: str
    #: About the perceptual quality of the output alone.
    pq: str

    @property
    def words_digest(self) -> str:
        return digest_json([self.sc.split(), self.pq.split()])


def viescore_digest(data: bytes) -> str:
    """Of the words of the two questions. The file's other constants are never used."""
    try:
        rubric = _joined(_string_constants(data, "the download"), "the download")
    except InputError:
        return digest_bytes(data)
    return rubric.words_digest


VIESCORE_FILE = PinnedFile(
    what="VIEScore's wording",
    url="https://raw.githubusercontent.com/stepfun-ai/Step1X-Edit/570eba6ebda0c45c013983a483afbf2fd12bfcbc"
    "/GEdit-Bench/viescore/vie_prompts.py",
    sha256="17cd240772f56e28f92638b1979bba956faf1ae21d628ce54360e5a3f843bbf2",
    digest=viescore_digest,
    cached_as="rubrics/vie_prompts.py",
    mirror_variable="EDITVAL_VIESCORE_RUBRIC_URL",
    by_hand="give it with --rubric",
)
IMGEDIT_FILE = PinnedFile(
    what="ImgEdit's wording",
    url="https://raw.githubusercontent.com/PKU-YuanGroup/ImgEdit/547185d12c08267a862b94248576e1746e479937"
    "/Benchmark/Basic/prompts.json",
    sha256="f9468dc848776ee0a6c2e2c31e678c7224e9cb61b013747c8c52d4a05627b5a0",
    cached_as="rubrics/imgedit_prompts.json",
    mirror_variable="EDITVAL_IMGEDIT_RUBRIC_URL",
    by_hand="give it with --rubric",
)
#: Of the texts in that file, however a copy is indented.
IMGEDIT_TEXTS_DIGEST = "3a2c9e33a0b024d52ef023ab02a1850adf8b47c691afde2d6b3f7d26384da95d"


def viescore_rubric(given: Path | None) -> VieScoreRubric:
    """From the official Python file, or from JSON with the two questions."""
    path = given or VIESCORE_FILE.fetch()
    if path.suffix.lower() == ".py":
        rubric = _joined(_string_constants(read_text(path, _MAX_MIB), path), path)
    else:
        texts = {name.lower(): text for name, text in _json_texts(path).items()} if _is_json(path) else {}
        if not texts.keys() >= {"sc", "pq"}:
            raise InputError(
                f'{path} is not a rubric for viescore: give vie_prompts.py, or JSON with the texts "sc" and "pq"'
            )
        rubric = VieScoreRubric(texts["sc"], texts["pq"])
    _check_placeholder(rubric.sc, f"{path}: the question about consistency (sc)")
    return rubric


def imgedit_rubric(given: Path | None) -> dict[str, str] | str:
    """A text for each category from JSON, or one text for them all from any other file."""
    path = given or IMGEDIT_FILE.fetch()
    if path.suffix.lower() == ".py":
        raise InputError(f"{path} is not a rubric for imgedit: give prompts.json, JSON of that shape or a text file")
    if not _is_json(path):
        text = re.sub(r"\r\n?", "\n", read_text(path, _MAX_MIB)).strip()
        _check_placeholder(text, str(path))
        return text
    texts = _json_texts(path)
    for category, text in texts.items():
        _check_placeholder(text, f"{path}: the rubric for {category!r}")
    return texts


def filled(text: str, instruction: str) -> str:
    return _PLACEHOLDER.sub(lambda _: instruction, text)


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json" or re.match(r'\s*\{\s*"', read_text(path, _MAX_MIB)) is not None


def _json_texts(path: Path) -> dict[str, str]:
    texts = read_json(path, _MAX_MIB)
    if not isinstance(texts, dict) or not texts:
        raise InputError(f"{path} is not a rubric: it must be a JSON object from names to texts")
    for name, text in texts.items():
        if not isinstance(text, str) or not text.strip():
            raise InputError(f"{path} is not a rubric: {name!r} must be a text, and not empty")
    return texts


def _check_placeholder(text: str, place: str) -> None:
    if not _PLACEHOLDER.search(text):
        raise InputError(f"{place} has no <instruction> or <edit_prompt>, so the judge would not see the instruction")


def _string_constants(source: str | bytes, place: Path | str) -> dict[str, str]:
    """The top-level `NAME = "text"` of a Python file, which is parsed and never run."""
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
    return constants


def _joined(constants: dict[str, str], place: Path | str) -> VieScoreRubric:
    if lacking := sorted({*_SC_CONSTANTS, *_PQ_CONSTANTS} - constants.keys()):
        raise InputError(f"{place} does not set {', '.join(lacking)} to a plain string; the file is read, never run")
    sc, pq = ("\n".join(constants[name] for name in names) for names in (_SC_CONSTANTS, _PQ_CONSTANTS))
    return VieScoreRubric(sc, pq)
