"""The commands `report` and `figure`."""

from pathlib import Path
from typing import Annotated

import typer

from editval.cli import console, options
from editval.cli.compare import EachSetting, Methods, Runs, Study

app = typer.Typer()

RankBy = Annotated[
    str | None, typer.Option(metavar="MEASURE", help="applied, clean, a preservation measure, a grade or a metric.")
]


@app.command()
def report(
    runs: Runs,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder or an earlier report.")],
    study: Study = None,
    method: Methods = None,
    each_setting: EachSetting = False,
    rank_by: RankBy = None,
    title: Annotated[str, typer.Option(help="The page's heading.")] = "EditVal results",
    image_size: Annotated[int, typer.Option(metavar="PIXELS", help="Longer side of the gallery's pictures.")] = 512,
    as_json: options.Json = False,
) -> None:
    """Write leaderboards, charts, a gallery and LaTeX tables as a static site."""
    from editval.api.report import report

    with console.progress() as progress:
        index = report(
            runs,
            out,
            study=study,
            title=title,
            image_size=image_size,
            methods=method,
            each_setting=each_setting,
            rank_by=rank_by,
            progress=progress,
        )
    table = index.parent / "tables" / "paper.tex"
    if as_json:
        console.print_json({"index": str(index), "figures": str(index.with_name("report.json")), "table": str(table)})
    else:
        print(f"Table for a paper: {table} (with intervals: paper-intervals.tex)")
        print(f"Report: {index}")


@app.command()
def figure(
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

    drawn = figure(
        runs,
        out,
        ids=ids,
        rows=rows,
        seed=seed,
        disagree=disagree,
        verdicts=verdicts,
        chart=chart,
        x=x,
        y=y,
        methods=method,
        rank_by=rank_by,
    )
    if as_json:
        console.print_json(drawn._asdict() | {"path": str(drawn.path)})
        return
    from editval.cli.terminal import printable

    print(printable(f"Figure: {drawn.path}"))
    if drawn.edits:
        print(printable(f"Edits: {', '.join(drawn.edits)}"))
    print(printable(f"Caption: {drawn.caption}"))
