"""Reading the text in a picture with RapidOCR, and finding given words in it. This module imports without a model."""

import re
import threading
import unicodedata
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from editval.model.arrays import Features
from editval.model.boxes import Box

#: Words this alike are the same words, misspelt or misread.
SAME_WORDS = 0.7
#: A larger picture is read at this size, in pixels.
_LONGEST_SIDE = 768
#: A Chinese character is a word by itself.
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+")
#: Many typefaces draw these alike.
_LOOKALIKES = str.maketrans("0i1", "oll")
_LOADING = threading.Lock()


class Line(NamedTuple):
    text: str
    box: Box
    #: How sure the model is of its text, from 0.5 to 1.
    score: float


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    # The callers share out the cores. By default a small picture would be enlarged, at many times the cost.
    threads = {"EngineConfig.onnxruntime.intra_op_num_threads": 1}
    return RapidOCR(
        params={"Global.log_level": "critical", "Global.use_cls": False, "Det.limit_side_len": 32, **threads}
    )


def read_text(image: Image.Image) -> Features:
    """The lines of a picture in reading order, as arrays that can be cached."""
    with _LOADING:
        engine = _engine()
    (image := image.copy()).thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    found = engine(image)
    texts = getattr(found, "txts", None) or ()
    corners = np.reshape(found.boxes if texts else [], (-1, 4, 2)) / image.size
    boxes = np.concatenate([corners.min(axis=1), corners.max(axis=1)], axis=1)
    return {"texts": np.array(texts, str), "boxes": boxes, "scores": np.array(found.scores if texts else [])}


def lines_of(features: Features) -> list[Line]:
    rows = zip(*(features[name].tolist() for name in ("texts", "boxes", "scores")), strict=True)
    return [Line(text, Box(*box), score) for text, box, score in rows if words_of(text)]


def words_of(text: str) -> list[str]:
    """Without case, accents or punctuation. The OCR drops the space in "The CAFE", so a capital parts words too."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    plain = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return _WORD.findall(plain.translate(_LOOKALIKES))


class Match(NamedTuple):
    #: The share of their letters that the asked and the found words have in common. It is 1 only for the same spelling.
    likeness: float
    lines: tuple[Line, ...] = ()


def matches(text: str, lines: Sequence[Line]) -> Iterator[Match]:
    """From each word of `lines`, the run of whole words that is most like `text`. It may go on over further lines."""
    wanted = "".join(words_of(text))
    words = [(word, line) for line in lines for word in words_of(line.text)]
    for start in range(len(words)):
        best, letters = Match(0.0), ""
        for end in range(start, len(words)):
            letters += words[end][0]
            if (likeness := SequenceMatcher(None, wanted, letters, autojunk=False).ratio()) > best.likeness:
                best = Match(likeness, tuple(dict.fromkeys(line for _, line in words[start : end + 1])))
            if len(letters) >= len(wanted):
                break
        yield best


def best_match(text: str, lines: Sequence[Line]) -> Match:
    return max(matches(text, lines), key=lambda match: match.likeness, default=Match(0.0))
