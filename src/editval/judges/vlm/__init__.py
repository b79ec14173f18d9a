"""Vision-language models as judges: a protocol says what is asked and how it is graded, and a model replies."""

from editval.judges.base import Judge
from editval.judges.vlm.imgedit import ImgEdit
from editval.judges.vlm.protocol import ModelOptions, VlmProtocol
from editval.judges.vlm.viescore import VieScore
from editval.judges.vlm.yes_no import YesNo
from editval.model.records import ProtocolInfo
from editval.support.names import resolve

__all__ = ["PROTOCOLS", "ModelOptions", "published_info", "vlm_judge"]

PROTOCOLS: dict[str, type[VlmProtocol]] = {protocol.name: protocol for protocol in (YesNo, VieScore, ImgEdit)}


def vlm_judge(protocol: str, options: ModelOptions) -> Judge:
    """The protocol's wording is downloaded unless it is given. No model is loaded."""
    from editval.judges.vlm.judge import VlmJudge
    from editval.judges.vlm.server import Server

    return VlmJudge(_protocol(protocol, options), Server(options))


def published_info(protocol: str, model: str) -> ProtocolInfo:
    """The identity of a server's model under a protocol's published wording, with no download."""
    return _protocol(protocol, ModelOptions(model, url="http://localhost")).info()


def _protocol(text: str, options: ModelOptions) -> VlmProtocol:
    return PROTOCOLS[resolve(text, PROTOCOLS, "protocol")](options, 1)
