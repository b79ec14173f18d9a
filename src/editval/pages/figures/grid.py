"""The qualitative grid: a row for each edit, with its instruction, its inputs and each method's output."""

import math
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from editval.model.records import FAILURES, ScoreRow
from editval.pages.figures.canvas import LINE_INCHES, Drawn, save_figure, wrap
from editval.pages.figures.choice import GridColumn, RowChoice, choose_columns, choose_rows, edits_of, fitting
from editval.pages.pictures import Pictures
from editval.pages.table import listed
from editval.stats.boards import Board
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.names import counted

#: The longer side of each picture, in pixels.
PICTURE_PIXELS = 512

# Lengths are in inches.
_PAGE = 7
_WIDEST_CELL = 1.15
_INSTRUCTION = 1.2
_GAP = 0.04
#: A row has its source's shape, within these ratios of height to width.
_FLATTEST, _TALLEST = 0.5, 1.35
#: More pictures than this in a row would be too small on a page, so the methods go on in a further block.
_MOST_CELLS = 7
#: If an instruction needs more lines than this beside its pictures, they all stand above theirs.
_MOST_BESIDE = 6
_MOST_TURNS = 4
_MOST_HEADING_LINES = 5
_MOST_INSTRUCTION_LINES = 16


def write_grid(
    out: Path, boards: Sequence[Board], choice: RowChoice, *, controls: Collection[str], verdicts: bool
) -> Drawn:
    """Only the named `controls` get columns. `verdicts` puts the judge's under each output."""
    pictures, edits = Pictures(boards), edits_of(boards)
    columns, left_out = choose_columns(boards, controls=controls, by_setting=not choice.outcome)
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

    # The real source of a chained edit is each method's output of the turn before, so those rows go above it.
    shown: list[str] = []
    for key in chosen:
        turns = [key]
        while (before := edits[turns[0]].previous) and shown[-1:] != [before] and len(turns) < _MOST_TURNS:
            turns.insert(0, before)
        shown += turns
    most = max(len(edits[key].inputs) for key in shown)
    rows, reworded = [], False
    for above, key in zip([None, *shown], shown, strict=False):
        edit, given = edits[key], {column.rows[key].instruction for column in columns if key in column.rows}
        reworded |= len(given) > 1
        tiles = [*map(picture, edit.inputs), *[Tile("")] * (most - len(edit.inputs))]
        if edit.previous:
            first = tiles[0]._replace(note="the chain's first photo")
            tiles[0] = Tile("own output above") if edit.previous == above else first
        tiles += [output(column, key) for column in columns]
        instruction = given.pop() if len(given) == 1 else edit.instruction
        rows.append(GridRow(f"[{edit.category}] {instruction}" if choice.by else instruction, tiles))
    if lost:
        gone = f"gone or changed since scoring, such as {pictures.recorded_path(lost[0])}"
        if all(isinstance(tile.content, str) for row in rows for tile in row.tiles):
            raise InputError(f"the figure's pictures are all {gone}")
        log.warning(f"the figure lacks {counted(len(lost), 'picture')}, {gone}")
    titles = [column.title for column in columns]
    words = [*titles, *(text for row in rows for text in (row.instruction, *(tile.note for tile in row.tiles)))]
    headings = [["Source"], *([f"Input {n}"] for n in range(2, most + 1)), *([c.method, c.setting] for c in columns)]
    save_figure(out, lambda: _draw(headings, rows, most, resample=out.suffix.lower() == ".png"), words)

    caption = ["Each row has an instruction, its source photo and each method's output.", how, *left_out, *crowded_out]
    caption += ["A later turn stands under the turn whose outputs it edits."] * any(edits[k].previous for k in chosen)
    if several := [column.title for column in columns if column.first_of_several]:
        caption.append(f"Where {listed(several)} made several outputs for an edit, the first by name is shown.")
    caption += ["Some methods were given the instruction in other words."] * reworded
    caption += ["Under each output is what the judge said of it."] * verdicts
    return Drawn(out, " ".join(caption), titles, [edits[key].id for key in chosen])


def _verdict(row: ScoreRow, board: Board) -> str:
    if (grades := board.manifest.protocol.grades) and grades[-1].name in row.metrics:
        return f"{grades[-1].title} {row.metrics[grades[-1].name]:.1f}"
    if row.applied is None:
        return "not judged"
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


def _draw(headings: list[list[str]], rows: list[GridRow], inputs: int, *, resample: bool) -> Figure:
    """No wider than a page, so the labels keep their size. Each block repeats the first columns, the `inputs`.

    Without `resample`, the file holds the pictures' own pixels.
    """
    outputs = range(inputs, len(headings))
    blocks = np.array_split(outputs, math.ceil(len(outputs) / max(_MOST_CELLS - inputs, 3)))
    cells = inputs + len(blocks[0])
    is_brief = all(
        len(wrap(row.instruction, _INSTRUCTION - 2 * _GAP, _MOST_BESIDE + 1)) <= _MOST_BESIDE for row in rows
    )
    indent = _INSTRUCTION if is_brief else 0
    cell = min(_WIDEST_CELL, (_PAGE - indent) / cells - _GAP)
    width = indent + cells * (cell + _GAP) - _GAP
    figure = Figure()
    axes, bottom = figure.add_axes((0, 0, 1, 1)), -LINE_INCHES
    for block in ([*range(inputs), *block] for block in blocks):
        own = [row._replace(tiles=[row.tiles[column] for column in block]) for row in rows]
        bottom = _draw_block(axes, [headings[column] for column in block], own, (indent, cell), bottom + LINE_INCHES)
    for image in axes.images:
        image.set_interpolation("lanczos" if resample else "none")
    figure.set_size_inches(width, bottom)
    axes.set(xlim=(0, width), ylim=(bottom, 0))
    axes.set_axis_off()
    return figure


def _draw_block(
    axes: Axes, headings: list[list[str]], rows: list[GridRow], widths: tuple[float, float], top: float
) -> float:
    """Returns its lower edge, in inches from the top. Each part of a heading starts a line."""
    indent, cell = widths
    lefts = [indent + column * (cell + _GAP) for column in range(len(headings))]
    titles = [[line for part in own if part for line in wrap(part, cell, _MOST_HEADING_LINES)] for own in headings]
    top += LINE_INCHES * max(map(len, titles)) + _GAP
    for left, lines in zip(lefts, titles, strict=True):
        axes.text(left + cell / 2, top - _GAP, "\n".join(lines), ha="center", va="bottom")
    for row in rows:
        lines = wrap(row.instruction, (indent or lefts[-1] + cell) - 2 * _GAP, _MOST_INSTRUCTION_LINES)
        notes = [wrap(tile.note, cell, 3) if tile.note else [] for tile in row.tiles]
        shapes = [tile.content.height / tile.content.width for tile in row.tiles if not isinstance(tile.content, str)]
        height = cell * min(max(*shapes[:1], _FLATTEST, 0), _TALLEST)
        beside = LINE_INCHES * len(lines) if indent else 0
        if indent:
            axes.text(0, top + max(height, beside) / 2, "\n".join(lines), va="center")
        else:
            top += LINE_INCHES * len(lines) + 2 * _GAP
            axes.text(0, top - _GAP, "\n".join(lines), va="bottom")
        for left, (content, _), note in zip(lefts, row.tiles, notes, strict=True):
            x, y = left + cell / 2, top + height / 2
            if isinstance(content, str):
                axes.add_patch(Rectangle((left, top), cell, height, facecolor="0.94" if content else "none"))
                axes.text(x, y, "\n".join(wrap(content, cell, 3)), ha="center", va="center", color="0.35")
            else:  # whole, and never stretched
                across, down = np.multiply(content.size, min(cell / content.width, height / content.height) / 2)
                axes.imshow(np.asarray(content), extent=(x - across, x + across, y + down, y - down), aspect="auto")
            if note:
                axes.text(x, top + height + _GAP / 2, "\n".join(note), ha="center", va="top", size="small")
        top += max(height + LINE_INCHES * max(map(len, notes)), beside) + _GAP
    return top
