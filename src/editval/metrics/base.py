"""What every metric is."""

from dataclasses import dataclass
from typing import Literal, Protocol

from PIL import Image

from editval.model.edits import Edit
from editval.model.records import MetricInfo

#: What a metric needs of an edit, besides its source and output.
Need = Literal["mask", "source_caption", "target_caption"]


@dataclass(frozen=True)
class Pictures:
    """One output with all that it may be compared with."""

    edit: Edit
    source: Image.Image
    edited: Image.Image
    reference: Image.Image | None = None
    #: Greyscale, and white where the edit was meant to be.
    mask: Image.Image | None = None

    @property
    def target(self) -> Image.Image:
        return self.source if self.reference is None else self.reference


class Metric(Protocol):
    @property
    def info(self) -> MetricInfo: ...

    @property
    def needs(self) -> tuple[Need, ...]: ...

    @property
    def cacheable(self) -> bool:
        """Whether `info`, the pictures and the captions settle its value."""

    def __call__(self, pictures: Pictures) -> float | None:
        """None where it does not apply."""
