"""Drawing the qualitative grid: a row for each edit, with its instruction, its source and each method's output."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from editval.pages.figures.canvas import LINE_INCHES, wrap

#: The longer side of each picture, in pixels.
PICTURE_PIXELS = 512

# Lengths are in inches.
_CELL = 1.15
_INSTRUCTION = 1.3
_GAP = 0.04
#: A row has its source's shape, within these ratios of height to width.
_FLATTEST, _TALLEST = 0.5, 1.35
_MOST_HEADING_LINES = 5
_MOST_INSTRUCTION_LINES = 16


class Tile(NamedTuple):
    #: A picture, or the words that stand in for it.
    content: Image.Image | str
    #: Set under the picture.
    note: str = ""


class GridRow(NamedTuple):
    instruction: str
    #: The source, then the outputs.
    tiles: list[Tile]


def draw_grid(headings: list[list[str]], rows: list[GridRow], *, resample: bool) -> Figure:
    """Each part of a heading starts a line. Without `resample`, the file holds the pictures' own pixels.

    Positions are measured from the top left corner, in inches.
    """
    titles = [
        [line for part in heading if part for line in wrap(part, _CELL - _GAP, _MOST_HEADING_LINES)]
        for heading in headings
    ]
    instructions = [wrap(row.instruction, _INSTRUCTION - 2 * _GAP, _MOST_INSTRUCTION_LINES) for row in rows]
    notes = [[wrap(tile.note, _CELL, 2) if tile.note else [] for tile in row.tiles] for row in rows]
    pictures = [_picture_height(row) for row in rows]
    heights = [
        max(picture + LINE_INCHES * max(map(len, own)), LINE_INCHES * len(lines)) + _GAP
        for picture, lines, own in zip(pictures, instructions, notes, strict=True)
    ]
    lefts = [_INSTRUCTION + column * (_CELL + _GAP) for column in range(len(headings))]
    top = LINE_INCHES * max(map(len, titles)) + _GAP
    width, height = lefts[-1] + _CELL, top + sum(heights)

    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    interpolation = "lanczos" if resample else "none"
    for left, lines in zip(lefts, titles, strict=True):
        axes.text(left + _CELL / 2, top - _GAP, "\n".join(lines), ha="center", va="bottom")
    for row, lines, own, picture, row_height in zip(rows, instructions, notes, pictures, heights, strict=True):
        axes.text(0, top + max(picture, LINE_INCHES * len(lines)) / 2, "\n".join(lines), va="center")
        for left, tile, note in zip(lefts, row.tiles, own, strict=True):
            x, y = left + _CELL / 2, top + picture / 2
            if isinstance(tile.content, str):
                axes.add_patch(Rectangle((left, top), _CELL, picture, facecolor="0.94"))
                axes.text(x, y, tile.content, ha="center", va="center", color="0.35")
            else:  # whole, and never stretched
                scale = min(_CELL / tile.content.width, picture / tile.content.height) / 2
                across, down = scale * tile.content.width, scale * tile.content.height
                extent = (x - across, x + across, y + down, y - down)
                axes.imshow(np.asarray(tile.content), extent=extent, aspect="auto", interpolation=interpolation)
            if note:
                axes.text(x, top + picture + _GAP / 2, "\n".join(note), ha="center", va="top", size="small")
        top += row_height
    axes.set(xlim=(0, width), ylim=(height, 0))
    return figure


def _picture_height(row: GridRow) -> float:
    shapes = [tile.content.height / tile.content.width for tile in row.tiles if not isinstance(tile.content, str)]
    return _CELL * min(max(shapes[0] if shapes else _FLATTEST, _FLATTEST), _TALLEST)
