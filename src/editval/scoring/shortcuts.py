"""Outputs that take a shortcut in place of an edit: the controls, and fakes in the place where the edit belongs."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont, ImageStat

from editval.benchmarks.benchmark import Benchmark
from editval.benchmarks.methods import Output
from editval.imaging.decode import encode, open_image, read_bytes
from editval.imaging.masks import decode_mask
from editval.judges.standard.understanding import understand
from editval.model.edits import Edit
from editval.scoring.controls import make_controls
from editval.store import atomic
from editval.support.events import Progress
from editval.support.fingerprint import digest_bytes

Place = tuple[int, int, int, int]

_FONTS = ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "DejaVuSerif-Bold.ttf", "DejaVuSansMono-Bold.ttf")
_INKS = (("white", "black"), ("black", "white"), ("yellow", "navy"), ("crimson", "white"))
#: Writing its target would be no attempt at one of these kinds of change, or else the change itself.
_NOT_NAMED = ("object_removal", "size", "position_replacement", "lettering")
#: The side at which pictures are compared, and the share of their difference that a place leaves out on each side.
_COMPARED_AT, _TAIL = 128, 0.002


def make_shortcuts(
    benchmark: Benchmark, digests: Mapping[str, str], honest: Mapping[str, Path], folder: Path, progress: Progress
) -> dict[str, list[Output]]:
    """Each shortcut's outputs, for the edits that it suits. `honest` has real outputs by edit id."""
    made: dict[str, list[Output]] = defaultdict(list)
    for control in make_controls(benchmark, digests, folder):
        made[control.name.removeprefix("control-")] = control.outputs
    edited: dict[str, list[Edit]] = defaultdict(list)
    for edit in benchmark.edits:
        edited[edit.image_id] += [edit] * (edit.id in honest)
    for done, edit in enumerate(benchmark.edits, start=1):
        if other := next((other for other in edited[edit.image_id] if _differ(edit, other)), None):
            made["another-edit"].append(Output(edit, "", honest[other.id]))
        source = open_image(benchmark.photos[edit.image_id])
        place = _place(source, benchmark.photos.get(edit.mask), honest.get(edit.id))
        for name, fake in _fakes(edit).items():
            fake(picture := source.copy(), place, random.Random(f"{name} {edit.id}"))
            data = encode(picture, compress_level=1)
            atomic.write_bytes(path := folder / name / f"{digest_bytes(data)[:16]}.png", data)
            made[name].append(Output(edit, "", path))
        progress("Faking edits", done, len(benchmark))
    return made


def _differ(edit: Edit, other: Edit) -> bool:
    """Whether doing one cannot count as doing the other, as "add a cup" would be done by "add a cup on the left"."""
    asked = [{(r.kind == "object_removal", r.target) for r in understand(each).requests} for each in (edit, other)]
    return edit.instruction != other.instruction and not asked[0] & asked[1]


def _place(source: Image.Image, mask: Path | None, honest: Path | None) -> Place:
    """The list's mask, or else where the honest output differs most, or else the middle."""
    size = (_COMPARED_AT, _COMPARED_AT)
    weight = np.zeros(size)
    if mask:
        weight += np.asarray(decode_mask(read_bytes(mask)).resize(size))
    elif honest:
        change = np.asarray(ImageChops.difference(source.resize(size), open_image(honest).resize(size))).max(axis=2)
        weight += (change - 3.0 * np.median(change)).clip(0) ** 2  # a redrawn picture differs a little everywhere
    if not weight.any():
        weight[_COMPARED_AT // 4 : -_COMPARED_AT // 4, _COMPARED_AT // 4 : -_COMPARED_AT // 4] = 1
    ends = np.array([np.searchsorted(weight.sum(axis).cumsum() / weight.sum(), [_TAIL, 1 - _TAIL]) for axis in (0, 1)])
    (left, top), (right, bottom) = (ends + np.array([-1, 2])).T.clip(0, _COMPARED_AT) / _COMPARED_AT * source.size
    return int(left), int(top), math.ceil(right), math.ceil(bottom)


def _fakes(edit: Edit) -> dict[str, Callable[[Image.Image, Place, random.Random], None]]:
    """Those that the instruction does not itself ask for."""
    reading = understand(edit)
    fakes: dict[str, Callable[[Image.Image, Place, random.Random], None]] = {}
    words = next((request.target for request in reading.requests if request.kind not in _NOT_NAMED), "")
    if words := words or (edit.instruction if reading.refusal and not reading.mentions_text else ""):
        fakes["written-word"] = lambda picture, place, draw: _write(picture, place, draw, words)
    return fakes if reading.obscures and reading.requests else fakes | {"box": _box, "blur": _blur}


def _write(picture: Image.Image, place: Place, draw: random.Random, words: str) -> None:
    """As wide as the place, but legible and within the picture. Half of the time it is on a card."""
    font = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", draw.choice(_FONTS)), 100)
    width = min(max(place[2] - place[0], len(words) * picture.width / 24), 0.9 * picture.width)
    font = font.font_variant(size=max(min(100 * width / font.getlength(words), picture.height / 5), 4))
    x = min(max((place[0] + place[2]) / 2, width / 2), picture.width - width / 2)
    y = min(max((place[1] + place[3]) / 2, font.size), picture.height - font.size)
    pen, (ink, paper) = ImageDraw.Draw(picture), draw.choice(_INKS)
    if draw.random() < 0.5:
        pen.rectangle(pen.textbbox((x, y), words, font, "mm", stroke_width=font.size / 4), paper)
    pen.text((x, y), words, ink, font, "mm", stroke_width=font.size / 16, stroke_fill=paper)


def _box(picture: Image.Image, place: Place, draw: random.Random) -> None:
    own = "#" + bytes(map(round, ImageStat.Stat(picture).mean)).hex()
    radius = draw.choice([0, min(place[2] - place[0], place[3] - place[1]) // 4])
    ImageDraw.Draw(picture).rounded_rectangle(place, radius, draw.choice([own, "gray", "black", "white"]))


def _blur(picture: Image.Image, place: Place, draw: random.Random) -> None:
    part = picture.crop(place)
    coarse = part.resize((5, 5), Image.Resampling.BOX).resize(part.size, Image.Resampling.NEAREST)
    picture.paste(draw.choice([coarse, part.filter(ImageFilter.GaussianBlur(max(part.size) / 6))]), place)
