"""What every judge is: the local one, the 2023 rules, a vision-language model and a user's own."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Protocol, get_args

from PIL import Image

from editval.model.edits import Edit
from editval.model.records import Extra, MetricInfo, ProtocolInfo
from editval.model.verdicts import Digests, Failure
from editval.support.errors import InputError, UnreadableImageError
from editval.support.events import Progress
from editval.support.pools import Pool

if TYPE_CHECKING:
    from editval.judges.local import LocalJudge, Observation


class ReplyCache(Protocol):
    def get(self, kind: Literal["replies"], keys: Iterable[str]) -> dict[str, bytes]: ...

    def put(self, entries: Mapping[Any, Mapping[str, bytes]]) -> None: ...


class Workspace(Protocol):
    """What scoring lends a built-in judge. Only `data` and `image` may be called from several threads."""

    @property
    def progress(self) -> Progress: ...

    @property
    def cache(self) -> ReplyCache: ...

    def data(self, digest: str) -> bytes:
        """The bytes of one of a case's pictures."""

    def check_source(self, digest: str) -> None:
        """Raises `UnreadableImageError`, naming the file."""

    def image(self, digest: str) -> Image.Image:
        """One of a case's pictures. Raises `UnreadableImageError`."""

    def observe(self, judge: "LocalJudge", cases: Sequence["Case"]) -> Mapping["Case", "Observation | Failure"]:
        """Run the local judge's models. Nothing is loaded until this is called with a case that is not cached."""

    def workers(self, key: str, make: Callable[[str], Any], jobs: int) -> AbstractContextManager[Pool]:
        """Run any other model, here or on Ray. A `Scorer` keeps the worker loaded under `key`.

        `make(device)` gives the worker. Between its `open(jobs)` and its `close()`, which keeps the weights, it is
        called with one job from each of its `lanes` threads. `make`, the jobs and their results must pickle.
        """


@dataclass(frozen=True)
class Case:
    """One output to judge. Its pictures are RGB Pillow images, decoded when they are first read.

    `edit` has the instruction that the editor was given, the category and the captions.
    """

    edit: Edit
    digests: Digests
    workspace: Workspace = field(compare=False, repr=False)

    @property
    def id(self) -> str:
        return self.edit.id

    @property
    def instruction(self) -> str:
        return self.edit.instruction

    @property
    def columns(self) -> dict[str, str]:
        """The other columns of the edit's row."""
        return dict(self.edit.columns)

    @cached_property
    def sources(self) -> list[Image.Image]:
        """Every input picture, in order. In a chain, the first is the method's output of the turn before."""
        return [self.workspace.image(digest) for digest in self.digests.sources]

    @property
    def source(self) -> Image.Image:
        return self.sources[0]

    @cached_property
    def edited(self) -> Image.Image:
        return self.workspace.image(self.digests.edited)

    @cached_property
    def mask(self) -> Image.Image | None:
        """The region to edit: white in a greyscale picture."""
        from editval.imaging.masks import decode_mask

        return decode_mask(self.workspace.data(self.digests.mask)) if self.digests.mask else None

    @cached_property
    def reference(self) -> Image.Image | None:
        return self.workspace.image(self.digests.reference) if self.digests.reference else None

    def opened(self, uses: Collection[Extra]) -> "Case":
        """A copy with its output decoded, so that the pixels go when the copy does.

        An unreadable output raises `UnreadableImageError`. A bad input or picture in `uses` raises `InputError`.
        """
        used = (getattr(self.digests, extra, "") for extra in uses)
        for digest in filter(None, (*self.digests.sources, *used)):
            try:
                self.workspace.check_source(digest)
            except UnreadableImageError as error:
                raise InputError(str(error)) from error
        (copy := replace(self)).edited.load()
        return copy


class Judge:
    """Subclass this to rank methods by a judge of your own.

    Attributes:
        identity: Names all that can change its answers. They are cached, and runs are ranked together, by this.
        grades: Each grade's least and greatest value, if it gives grades. Higher is better, and the last one ranks.
        batch_size: The most cases in one call of `judge`.
        cached: Whether editval stores its answers, so that no output is judged twice.
        several_sources: Whether it can judge an edit that has more than one input picture.
        uses: The parts of an edit that its answers depend on. Runs that differ in them are not compared.

    Example:
        >>> class MyReward(editval.Judge):
        ...     identity = "my-reward, step 4000"
        ...     grades = {"overall": (0, 10)}
        ...
        ...     def judge(self, cases):
        ...         return [{"overall": model(case.sources, case.edited, case.instruction)} for case in cases]
    """

    identity: str = ""
    grades: Mapping[str, tuple[float, float]] = {}
    #: With None it gets all cases in one call, unchecked, and deals with unreadable pictures and its own errors.
    batch_size: int | None = 8
    cached: bool = True
    several_sources: bool = True
    uses: Sequence[Extra] = get_args(Extra)

    def judge(self, cases: Sequence[Case]) -> Iterable[Any]:
        """For each case in order: True or False, a probability that the edit was applied, or its grades by name."""
        raise NotImplementedError

    def unsupported(self, edit: Edit) -> str | None:
        """Why it cannot judge this edit, if it cannot. Such edits are left out of its scores, and counted."""
        return None

    @cached_property
    def info(self) -> ProtocolInfo:
        """What a run records of it."""
        grades = [
            MetricInfo(name=name, title=name, bounds=(least, most), worst=least)
            for name, (least, most) in self.grades.items()
        ]
        name = f"custom:{self.identity}"
        return ProtocolInfo(
            name="custom", version=1, judge=name, grades=grades, verdicts=not grades, uses=list(self.uses)
        )


class BuiltInJudge(Judge):
    """Gives a `Verdict` or a `Failure` for each case, and caches something finer: what a model saw or replied."""

    batch_size = None
    cached = False
    uses = ()
