"""The qualitative grid, from runs to a file and its caption."""

from collections.abc import Collection, Sequence
from pathlib import Path

from editval.model.records import FAILURES, ScoreRow
from editval.pages.figures.canvas import Drawn, save_figure
from editval.pages.figures.columns import GridColumn, choose_columns, fitting
from editval.pages.figures.draw_grid import PICTURE_PIXELS, GridRow, Tile, draw_grid
from editval.pages.figures.rows import RowChoice, Shown, choose_rows
from editval.pages.gallery import gallery_id
from editval.pages.paragraph import listed
from editval.pages.pictures import Pictures
from editval.stats.boards import Board
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.names import counted


def write_grid(
    out: Path, boards: Sequence[Board], choice: RowChoice, *, controls: Collection[str], verdicts: bool
) -> Drawn:
    """Only the named `controls` get columns. `verdicts` puts the judge's under each output."""
    pictures = Pictures(boards)
    edits = {
        gallery_id(record, listed_in): Shown(record.id, record.instruction, listed_in.photos[record.image_id].sha256)
        for listed_in in (board.manifest.benchmark for board in boards)
        for record in listed_in.edits
    }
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

    rows, reworded = [], False
    for key in chosen:
        given = {column.rows[key].instruction for column in columns if key in column.rows}
        reworded |= len(given) > 1
        instruction = given.pop() if len(given) == 1 else edits[key].instruction
        rows.append(GridRow(instruction, [picture(edits[key].source), *(output(column, key) for column in columns)]))
    if lost:
        gone = f"gone or changed since scoring, such as {pictures.recorded_path(lost[0])}"
        if all(isinstance(tile.content, str) for row in rows for tile in row.tiles):
            raise InputError(f"the figure's pictures are all {gone}")
        log.warning(f"the figure lacks {counted(len(lost), 'picture')}, {gone}")
    titles = [column.title for column in columns]
    words = [*titles, *(text for row in rows for text in (row.instruction, *(tile.note for tile in row.tiles)))]
    headings = [["Source"], *([column.method, column.setting] for column in columns)]
    save_figure(out, lambda: draw_grid(headings, rows, resample=out.suffix.lower() == ".png"), words)

    caption = ["Each row has an instruction, its source photo and each method's output.", how, *left_out, *crowded_out]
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
