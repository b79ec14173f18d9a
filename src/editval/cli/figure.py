"""`editval figure`."""

from pathlib import Path
from typing import Annotated

import typer

from editval.cli import console, options
from editval.cli.compare import By, Methods
from editval.cli.report import RankBy

app = typer.Typer()


@app.command()
def figure(
    context: typer.Context,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .pdf, .png or .svg file.")],
    runs: Annotated[list[Path] | None, typer.Argument(metavar="[RUN]...", help="Runs or submissions.")] = None,
    ids: Annotated[
        list[str] | None, typer.Option("--id", "--ids", metavar="A,B", help="These edits as the rows; repeatable.")
    ] = None,
    rows: Annotated[int | None, typer.Option(metavar="N", help="How many edits to draw (default: 5).")] = None,
    seed: Annotated[int, typer.Option(help="Which random sample of the edits.")] = 0,
    disagree: Annotated[bool, typer.Option("--disagree", help="The edits where the methods disagree most.")] = False,
    head_to_head: Annotated[
        str | None,
        typer.Option(metavar="OUTCOME", help="The edits that the first --method won, lost or tied; or both-fail."),
    ] = None,
    verdicts: Annotated[bool, typer.Option("--verdicts", help="Put the judge's verdict under each output.")] = False,
    chart: Annotated[bool, typer.Option("--chart", help="Draw success against preservation instead.")] = False,
    curve: Annotated[bool, typer.Option("--curve", help="Draw a measure over checkpoints or settings.")] = False,
    study: Annotated[Path | None, typer.Option(metavar="DIR", help="Draw a pairwise study's wins instead.")] = None,
    x: Annotated[
        str | None, typer.Option("--x", metavar="NAME", help="A chart's measure, or a curve's number.")
    ] = None,
    y: Annotated[str | None, typer.Option("--y", metavar="MEASURE", help="The vertical axis.")] = None,
    method: Methods = None,
    rank_by: RankBy = None,
    by: By = None,
    as_json: options.Json = False,
) -> None:
    """Draw a paper's grid of outputs, or a chart, and print the caption."""
    from editval.api.figure import figure
    from editval.cli.terminal import printable

    given = {name: value for name, value in context.params.items() if name not in ("method", "as_json")}
    drawn = figure(methods=method, **given)
    if as_json:
        console.print_json(drawn._asdict() | {"path": str(drawn.path)})
        return
    for title, text in (("Figure", drawn.path), ("Edits", ", ".join(drawn.edits)), ("Caption", drawn.caption)):
        if text:
            print(printable(f"{title}: {text}"))
