"""`editval figure`."""

from pathlib import Path
from typing import Annotated

import typer

from editval.cli import console, options
from editval.cli.compare import Methods, Runs
from editval.cli.report import RankBy

app = typer.Typer()


@app.command()
def figure(
    context: typer.Context,
    runs: Runs,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .pdf, .png or .svg file.")],
    ids: Annotated[
        list[str] | None, typer.Option("--id", "--ids", metavar="A,B", help="These edits as the rows; repeatable.")
    ] = None,
    rows: Annotated[int | None, typer.Option(metavar="N", help="How many edits to draw (default: 5).")] = None,
    seed: Annotated[int, typer.Option(help="Which random sample of the edits.")] = 0,
    disagree: Annotated[bool, typer.Option("--disagree", help="The edits where the methods disagree most.")] = False,
    verdicts: Annotated[bool, typer.Option("--verdicts", help="Put the judge's verdict under each output.")] = False,
    chart: Annotated[bool, typer.Option("--chart", help="Draw success against preservation instead.")] = False,
    x: Annotated[str | None, typer.Option("--x", metavar="MEASURE", help="The chart's horizontal axis.")] = None,
    y: Annotated[str | None, typer.Option("--y", metavar="MEASURE", help="The chart's vertical axis.")] = None,
    method: Methods = None,
    rank_by: RankBy = None,
    as_json: options.Json = False,
) -> None:
    """Draw a paper's grid of outputs, or its chart, and print the caption."""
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
