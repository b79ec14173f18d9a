"""The command `report`."""

from pathlib import Path
from typing import Annotated

import typer

from editval.cli import console, options
from editval.cli.compare import By, EachSetting, Methods, Runs, Study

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
    by: By = None,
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
            by=by,
            progress=progress,
        )
    table = index.parent / "tables" / "paper.tex"
    if as_json:
        console.print_json({"index": str(index), "figures": str(index.with_name("report.json")), "table": str(table)})
    else:
        print(f"Table for a paper: {table} (with intervals: paper-intervals.tex)")
        print(f"Report: {index}")
