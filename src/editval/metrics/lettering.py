"""How closely an output spells the words that its instruction asked for."""

from statistics import fmean

from editval.judges.base import Case
from editval.judges.standard.understanding import understand
from editval.model.records import MetricInfo
from editval.vision.lettering import best_match, lines_of, read_text
from editval.vision.models import CHECKPOINTS


class TextMatch:
    """1 when the new words stand in the output, spelt right. An edit that asks for none has no value."""

    info = MetricInfo(
        name="text_match", title="Text match", bounds=(0, 1), worst=0, checkpoint="@".join(CHECKPOINTS["ocr"])
    )
    needs = ()
    cacheable = True

    def __call__(self, case: Case) -> float | None:
        wanted = [one.target for one in understand(case.edit).requests if one.kind == "lettering" and one.target]
        if not wanted:
            return None
        lines = lines_of(read_text(case.edited))
        return fmean(best_match(words, lines).likeness for words in wanted)
