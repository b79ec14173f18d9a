"""Attention checks: a real item whose edited picture is swapped for one with answers that are beyond doubt."""

import random
from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

from PIL import Image, ImageOps

from editval.imaging.decode import decode, encode
from editval.study.design.pictures import OutputFile
from editval.study.folder import CheckKind, Item
from editval.study.quality import ITEMS_PER_CHECK
from editval.support.names import fold
from editval.vocabulary.what_stays import changes_surroundings

KINDS: tuple[CheckKind, ...] = ("unchanged", "ruined")
#: Two of each kind.
_FEWEST = 4
_TILES_A_SIDE = 12


class CheckPlan(NamedTuple):
    kind: CheckKind
    #: The item whose source, words, size and shape it takes.
    item: Item
    seed: int

    def draw(self, source: Image.Image, like: OutputFile) -> Image.Image:
        framed = ImageOps.fit(source, like.size) if like.framing == "cropped" else source.resize(like.size)
        image = _scrambled(framed, random.Random(self.seed)) if self.kind == "ruined" else framed
        # A loss that no eye sees, so that the file is no copy of the source's.
        return decode(encode(image, "JPEG", quality=95, subsampling=0))


def usual_check_count(items: int) -> int:
    return max(_FEWEST, items // ITEMS_PER_CHECK)


def plan_checks(items: Sequence[Item], count: int, seed: int) -> list[CheckPlan]:
    """Equally many of each kind, on different edits for as long as there are any."""
    dice = random.Random(seed)
    one_an_edit = {item.edit_id: item for item in dice.sample(items, len(items))}
    waiting = list(one_an_edit.values())
    plans = []
    for kind in islice(cycle(KINDS), count):
        item = next((item for item in waiting if _is_clear(kind, item)), waiting[0])
        waiting.remove(item)
        waiting.append(item)
        plans.append(CheckPlan(kind, item, dice.getrandbits(32)))
    return plans


def _is_clear(kind: CheckKind, item: Item) -> bool:
    """Whether a careful rater could not defend an answer that fails."""
    if kind == "ruined":
        return not changes_surroundings(item.edit)
    return not (item.subject and fold(item.to) == fold(item.from_state))


def _scrambled(image: Image.Image, dice: random.Random) -> Image.Image:
    """Shuffled tiles in inverted colours, which keep a photo's grain and none of its content."""
    width, height = (-(-side // _TILES_A_SIDE) for side in image.size)
    inverted = ImageOps.invert(image.resize((width * _TILES_A_SIDE, height * _TILES_A_SIDE)))
    corners = [(x * width, y * height) for x in range(_TILES_A_SIDE) for y in range(_TILES_A_SIDE)]
    scrambled = Image.new("RGB", inverted.size)
    for (x, y), corner in zip(corners, dice.sample(corners, len(corners)), strict=True):
        scrambled.paste(inverted.crop((x, y, x + width, y + height)).rotate(dice.choice((0, 180))), corner)
    return scrambled.resize(image.size)
