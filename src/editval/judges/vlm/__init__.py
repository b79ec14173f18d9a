"""Vision-language models as judges: a protocol says what is asked and how it is graded, and a model replies."""

from editval.judges.base import Judge
from editval.judges.vlm.editscore import EditScore
from editval.judges.vlm.imgedit import ImgEdit
from editval.judges.vlm.judge import VlmJudge
from editval.judges.vlm.protocol import ModelOptions, VlmProtocol
from editval.judges.vlm.rating import Rating
from editval.judges.vlm.viescore import VieScore
from editval.judges.vlm.yes_no import YesNo
from editval.model.records import ProtocolInfo
from editval.support.errors import InputError
from editval.support.names import resolve

__all__ = ["PROTOCOLS", "ModelOptions", "published_info", "vlm_judge"]

_KINDS: list[type[VlmProtocol | EditScore]] = [YesNo, Rating, VieScore, ImgEdit, EditScore]
PROTOCOLS = {kind.name: kind for kind in _KINDS}


def vlm_judge(protocol: str, options: ModelOptions) -> Judge:
    """`protocol` is a name, or NAME@VERSION. Its wording is downloaded unless it is given. No model is loaded."""
    chosen = _chosen(protocol, options)
    return chosen if isinstance(chosen, Judge) else VlmJudge(chosen)


def published_info(protocol: str, model: str) -> ProtocolInfo:
    """The identity of a server's model under a protocol's published wording, with no download."""
    return _chosen(protocol, ModelOptions(model, url="http://localhost")).info


def _chosen(text: str, options: ModelOptions) -> VlmProtocol | EditScore:
    name, _, version = text.partition("@")
    kind = PROTOCOLS[resolve(name, PROTOCOLS, "protocol")]
    if version not in ("", *map(str, kind.versions)):
        raise InputError(f"unknown protocol {text!r}; expected {' or '.join(f'{name}@{v}' for v in kind.versions)}")
    return kind(options, int(version or kind.versions[-1]))
