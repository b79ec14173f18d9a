"""L1, L2, PSNR and SSIM, on RGB from 0 to 1, with the output resized to what it is compared with."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image

from editval.judges.base import Case
from editval.model.arrays import Floats
from editval.model.records import Extra, MetricInfo

#: The PSNR of equal images, which would be infinite.
MAX_PSNR = 100.0
_SSIM_WINDOW = 11


def _l1(a: Floats, b: Floats) -> float:
    return float(np.abs(a - b).mean())


def _l2(a: Floats, b: Floats) -> float:
    return float(np.square(a - b).mean())


def _psnr(a: Floats, b: Floats) -> float:
    return -10 * math.log10(max(_l2(a, b), 10 ** (-MAX_PSNR / 10)))


def _ssim(a: Floats, b: Floats) -> float | None:
    """As Wang et al. (2004) define it: a Gaussian window with a deviation of 1.5 pixels."""
    from skimage.metrics import structural_similarity

    if min(a.shape[:2]) < _SSIM_WINDOW:
        return None
    options = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False}
    return float(structural_similarity(a, b, data_range=1, channel_axis=2, **options))


class Formula(NamedTuple):
    title: str
    compute: Callable[[Floats, Floats], float | None]
    bounds: tuple[float, float]
    higher_is_better: bool


FORMULAS = {
    "l1": Formula("L1", _l1, (0, 1), False),
    "l2": Formula("L2", _l2, (0, 1), False),
    "psnr": Formula("PSNR", _psnr, (0, MAX_PSNR), True),
    "ssim": Formula("SSIM", _ssim, (-1, 1), True),
}


@dataclass(frozen=True)
class PixelMetric:
    name: str
    #: In words: the reference, the source, or either.
    target: str
    #: Black out the mask in both pictures, then measure the whole frame, as PIE-Bench does.
    outside_mask: bool = False
    cacheable = True

    @property
    def info(self) -> MetricInfo:
        formula = FORMULAS[self.name]
        return MetricInfo(
            name=self.name + "_outside" * self.outside_mask,
            title=formula.title + " outside the mask" * self.outside_mask,
            higher_is_better=formula.higher_is_better,
            bounds=formula.bounds,
            compared_with=self.target,
            uses=["reference", *self.needs],
        )

    @property
    def needs(self) -> tuple[Extra, ...]:
        return ("mask",) if self.outside_mask else ()

    def __call__(self, case: Case) -> float | None:
        size = (target := case.reference or case.source).size
        a, b = (np.asarray(image) / 255 for image in (target, case.edited.resize(size, Image.Resampling.BICUBIC)))
        if self.outside_mask and case.mask is not None:
            outside = np.asarray(case.mask.resize(size, Image.Resampling.NEAREST))[..., None] < 128
            if not outside.any():
                return None
            a, b = a * outside, b * outside
        return FORMULAS[self.name].compute(a, b)
