"""The qualitative grid: a row for each edit, with its instruction, its inputs and each method's output."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from editval.model.records import FAILURES, ScoreRow
from editval.pages.figures.canvas import LINE_INCHES, Drawn, save_figure, wrap
from editval.pages.figures.choice import GridColumn, RowChoice, choose_columns, choose_rows, edits_of, fitting
from editval.pages.paragraph import listed
from editval.pages.pictures import Pictures
from editval.stats.boards import Board
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.names import counted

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


def write_grid(
    out: Path, boards: Sequence[Board], choice: RowChoice, *, controls: Collection[str], verdicts: bool
) -> Drawn:
    """Only the named `controls` get columns. `verdicts` puts the judge's under each output."""
    pictures, edits = Pictures(boards), edits_of(boards)
    columns, left_out = choose_columns(boards, controls=controls)
    chosen, how = choose_rows(edits, columns, choice)
    columns, crowded_out = fitting(columns, chosen)
    lost: list[str] = []

    def picture(digest: str | None) -> Tile:
        if digest and (image := pictures.open(digest, PICTURE_PIXELS)):
            return Tile(image)
        lost.extend([digest] if digest and digest in pictures else [])
        return Tile("no picture")

    def output(column: GridColumn, key: str) -> Tile:
        row = column.rows.get(key)
        if row is None or row.status in FAILURES:
            return Tile("not run" if row is None else "no output" if row.status == "missing" else row.status)
        return picture(row.sha256)._replace(note=_verdict(row, column.board) if verdicts else "")

    # The real source of a chained edit is each method's output of the turn before, so that row goes above it.
    shown: list[str] = []
    for key in chosen:
        before = edits[key].previous
        shown += [before, key] if before and shown[-1:] != [before] else [key]
    most = max(len(edits[key].inputs) for key in shown)
    rows, reworded = [], False
    for above, key in zip([None, *shown], shown, strict=False):
        edit, given = edits[key], {column.rows[key].instruction for column in columns if key in column.rows}
        reworded |= len(given) > 1
        tiles = [*map(picture, edit.inputs), *[Tile("")] * (most - len(edit.inputs))]
        if edit.previous:
            first = tiles[0]._replace(note="first photo")
            tiles[0] = Tile("each method's\noutput above") if edit.previous == above else first
        tiles += [output(column, key) for column in columns]
        rows.append(GridRow(given.pop() if len(given) == 1 else edit.instruction, tiles))
    if lost:
        gone = f"gone or changed since scoring, such as {pictures.recorded_path(lost[0])}"
        if all(isinstance(tile.content, str) for row in rows for tile in row.tiles):
            raise InputError(f"the figure's pictures are all {gone}")
        log.warning(f"the figure lacks {counted(len(lost), 'picture')}, {gone}")
    titles = [column.title for column in columns]
    words = [*titles, *(text for row in rows for text in (row.instruction, *(tile.note for tile in row.tiles)))]
    headings = [["Source"], *([f"Input {n}"] for n in range(2, most + 1)), *([c.method, c.setting] for c in columns)]
    save_figure(out, lambda: draw_grid(headings, rows, resample=out.suffix.lower() == ".png"), words)

    caption = ["Each row has an instruction, its source photo and each method's output.", how, *left_out, *crowded_out]
    caption += ["A later turn stands under the turn whose outputs it edits."] * any(edits[k].previous for k in chosen)
    if several := [column.title for column in columns if column.first_of_several]:
        caption.append(f"Where {listed(several)} made several outputs for an edit, the first by name is shown.")
    caption += ["Some methods were given the instruction in other words."] * reworded
    caption += ["Under each output is what the judge said of it."] * verdicts
    return Drawn(out, " ".join(caption), titles, [edits[key].id for key in chosen])


def _verdict(row: ScoreRow, board: Board) -> str:
    if row.applied is None:
        return "not judged"
    if (grades := board.manifest.protocol.grades) and grades[-1].name in row.metrics:
        return f"{grades[-1].title} {row.metrics[grades[-1].name]:.1f}"
    return "✗ not applied" if not row.applied else "✓ applied, not preserved" if row.preserved is False else "✓ applied"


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
                axes.add_patch(Rectangle((left, top), _CELL, picture, facecolor="0.94" if tile.content else "none"))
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
