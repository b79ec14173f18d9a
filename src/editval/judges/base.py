"""What every judge is: the local one, the 2023 rules, a hosted model and a user's function."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol

from PIL import Image

from editval.judges.local import LocalJudge, Observation
from editval.model.edits import Edit
from editval.model.records import ProtocolInfo
from editval.model.verdicts import Case, Failure, Outcome
from editval.support.events import Progress


class ReplyCache(Protocol):
    def get(self, kind: Literal["replies"], keys: Iterable[str]) -> dict[str, bytes]: ...

    def put(self, entries: Mapping[Any, Mapping[str, bytes]]) -> None: ...


class Workspace(Protocol):
    """What scoring lends a judge. Only `data` and `image` may be called from several threads."""

    @property
    def progress(self) -> Progress: ...

    @property
    def cache(self) -> ReplyCache: ...

    def data(self, digest: str) -> bytes:
        """The bytes of a case's source or output."""

    def check_source(self, digest: str) -> None:
        """Raises `UnreadableImageError`, naming the file."""

    def image(self, digest: str) -> Image.Image:
        """A case's source or output. Raises `UnreadableImageError`."""

    def observe(self, judge: LocalJudge, cases: Sequence[Case]) -> Mapping[Case, Observation | Failure]:
        """Run local models. Nothing is loaded until this is called with a case that is not cached."""


class Judge(Protocol):
    @property
    def info(self) -> ProtocolInfo:
        """Its identity: its own models, weights and wording, and nothing else."""

    def unsupported(self, edit: Edit) -> str | None:
        """Why it cannot judge this edit, if it cannot."""

    def judge(self, cases: Sequence[Case], workspace: Workspace) -> Mapping[Case, Outcome]:
        """An outcome for every case."""
