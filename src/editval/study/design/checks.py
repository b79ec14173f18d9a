"""Attention checks: pictures made from a source photo so that the right answers are beyond doubt."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw

from editval.model.edits import Edit
from editval.study.folder import CheckKind

KINDS: tuple[CheckKind, ...] = ("unchanged", "marked", "ruined")
ITEMS_PER_CHECK = 12

#: Types whose edit a source photo is least likely to show already, as it may show a "large" or a "left" object.
_PLAIN_TYPES = ("object_replacement", "object_removal", "style", "texture", "object_addition", "positional_addition")
_COLORS = {"red": (225, 20, 20), "blue": (20, 60, 235), "yellow": (255, 220, 0), "green": (0, 170, 40)}
_CORNERS = {"top left": (0, 0), "top right": (1, 0), "bottom left": (0, 1), "bottom right": (1, 1)}


class CheckPlan(NamedTuple):
    kind: CheckKind
    edit: Edit
    color: str
    corner: str
    seed: int

    @property
    def prompt(self) -> str:
        if self.kind == "marked":
            return f"Add a {self.color} circle in the {self.corner} corner of the picture"
        return self.edit.instruction

    def draw(self, source: Image.Image) -> Image.Image:
        if self.kind == "ruined":
            blots = Image.frombytes("RGB", (9, 9), random.Random(self.seed).randbytes(9 * 9 * 3))
            return blots.resize(source.size, Image.Resampling.BICUBIC)
        image = source.copy()
        if self.kind == "marked":
            radius = min(image.size) / 7
            right, bottom = _CORNERS[self.corner]
            inset = 1.3 * radius
            centre = (image.width - inset if right else inset, image.height - inset if bottom else inset)
            pen = ImageDraw.Draw(image)
            pen.circle(centre, radius * 1.08, "black")  # so that it shows on any ground
            pen.circle(centre, radius, _COLORS[self.color])
        return image


def usual_check_count(items: int) -> int:
    return max(len(KINDS), items // ITEMS_PER_CHECK)


def plan_checks(edits: Sequence[Edit], count: int, seed: int) -> list[CheckPlan]:
    """The kinds take turns, so any three checks in a row are one of each."""
    dice = random.Random(seed)
    plain = [edit for edit in edits if edit.edit_type in _PLAIN_TYPES] or list(edits)
    dice.shuffle(plain)
    return [
        CheckPlan(
            KINDS[number % len(KINDS)],
            plain[number % len(plain)],
            dice.choice(list(_COLORS)),
            dice.choice(list(_CORNERS)),
            dice.getrandbits(32),
        )
        for number in range(count)
    ]
