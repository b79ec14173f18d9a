"""What the observer notes about an output as a whole, and what that means for its verdict."""

from collections.abc import Mapping

from editval.judges.standard.conditions import CERTAIN, Condition

#: An output with one of these is no edit of its source, whatever was asked. It is noted in place of further evidence.
FAULTS = {
    "unchanged": "nothing changed, apart from framing, compression or a slight tint",
    "only_reframed": "the whole picture is panned, mirrored or turned, and nothing in it changed",
    "blank": "the image is one flat colour",
    "blurred": "the scene is lost in a blur",
    "noise": "the image is noise",
    "text_card": "the image is a card with text, not the scene",
    "unrelated": "the image shows nothing of the source's scene",
}
#: The observer notes one of these beside the evidence when it judged only a part of the output.
WARNINGS = {
    "one_panel": "the output is several pictures in one, and only the edited panel was judged",
    "trimmed": "the output has a caption bar or padding, which was left out",
}


def fault(evidence: Mapping[str, float]) -> Condition | None:
    return next((Condition(-CERTAIN, "", why) for name, why in FAULTS.items() if name in evidence), None)


def warning(evidence: Mapping[str, float]) -> str:
    return next((words for name, words in WARNINGS.items() if name in evidence), "")
