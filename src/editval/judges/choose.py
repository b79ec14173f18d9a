"""From the options of `editval score` to a judge."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from editval.judges.base import Judge
from editval.judges.custom import OwnJudge, own_judge
from editval.judges.local import Preserver
from editval.support.errors import InputError
from editval.support.names import resolve

if TYPE_CHECKING:
    from editval.judges.hosted.protocol import HostedProtocol
    from editval.judges.standard.judge import Standard

GRADED_PROTOCOLS = ("viescore", "imgedit")
PROTOCOLS = ("standard", "2023", *GRADED_PROTOCOLS)
MAX_CONCURRENCY = 256


@dataclass(frozen=True)
class JudgeOptions:
    protocol: str = "standard"
    function: OwnJudge | None = None
    url: str | None = None
    model: str | None = None
    concurrency: int = 4
    rubric: Path | None = None
    #: None leaves it to the judge.
    preservation: bool | None = None


def choose_judge(options: JudgeOptions) -> tuple[Judge, Preserver | None]:
    """The judge, and the local judge that measures preservation, if that is wanted. No model is loaded."""
    protocol = resolve(str(options.protocol), PROTOCOLS, "protocol")
    hosted = options.url is not None or options.model is not None
    if protocol in GRADED_PROTOCOLS:
        if options.function is not None or not hosted:
            raise InputError(
                f"the {protocol} protocol is graded by a hosted model: give --judge-url and --judge-model"
                + (", and no --judge" if options.function is not None else "")
            )
        return _hosted(protocol, options), _standard() if options.preservation else None
    if options.rubric is not None:
        raise InputError("--rubric is the wording of a graded protocol; add --protocol viescore or --protocol imgedit")
    if protocol == "2023":
        if hosted or options.function is not None or options.preservation:
            raise InputError(
                "the 2023 protocol has its own fixed judge, so it takes no --judge-url, --judge or --preservation"
            )
        from editval.judges.legacy import Legacy

        return Legacy(), None
    if options.function is not None:
        if hosted:
            raise InputError("give either --judge or --judge-url, not both")
        return own_judge(options.function), _standard() if options.preservation else None
    if hosted:
        return _hosted(protocol, options), None if options.preservation is False else _standard()
    local = _standard()
    return local, None if options.preservation is False else local


def _standard() -> "Standard":
    from editval.judges.standard.judge import Standard

    return Standard()


def _hosted(protocol: str, options: JudgeOptions) -> Judge:
    if not options.url or not options.model:
        raise InputError("a hosted judge needs both --judge-url and --judge-model")
    if not 1 <= options.concurrency <= MAX_CONCURRENCY:
        raise InputError(f"--judge-concurrency must be from 1 to {MAX_CONCURRENCY}, not {options.concurrency}")
    from editval.judges.hosted.endpoint import Endpoint
    from editval.judges.hosted.judge import HostedJudge
    from editval.support.http import check_url

    check_url(options.url)
    endpoint = Endpoint(options.url, options.model, options.concurrency)
    return HostedJudge(endpoint, _hosted_protocol(protocol, options.rubric))


def _hosted_protocol(name: str, rubric: Path | None) -> "HostedProtocol":
    """A graded protocol's wording is downloaded here, unless it is given or cached."""
    from editval.judges.hosted import imgedit, rubrics, viescore, yes_no

    if name == viescore.NAME:
        return viescore.VieScore(rubrics.viescore_rubric(rubric))
    if name == imgedit.NAME:
        return imgedit.ImgEdit(rubrics.imgedit_rubric(rubric))
    return yes_no.YesNo()
