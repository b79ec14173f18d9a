"""The commands `report` and `table`."""

from pathlib import Path
from typing import Annotated

import typer

from editval.cli import console, options
from editval.cli.compare import By, EachSetting, Methods, Runs, Study

app = typer.Typer()

RankBy = Annotated[
    str | None, typer.Option(metavar="MEASURE", help="applied, clean, a preservation measure, a grade or a metric.")
]
Quoted = Annotated[Path | None, typer.Option(metavar="FILE", help="A CSV file of published figures to show too.")]


@app.command()
def report(
    runs: Runs,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder or an earlier report.")],
    study: Study = None,
    method: Methods = None,
    each_setting: EachSetting = False,
    rank_by: RankBy = None,
    by: By = None,
    quoted: Quoted = None,
    encoding: options.Encoding = None,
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
            quoted=quoted,
            encoding=encoding,
            progress=progress,
        )
    table = index.parent / "tables" / "paper.tex"
    if as_json:
        console.print_json({"index": str(index), "figures": str(index.with_name("report.json")), "table": str(table)})
    else:
        print(f"Table for a paper: {table} (with intervals: paper-intervals.tex)")
        print(f"Report: {index}")


@app.command()
def table(
    runs: Runs,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .tex, .md or .csv file.")],
    quoted: Quoted = None,
    encoding: options.Encoding = None,
    method: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A row: a method, a setting or a quoted method; repeatable."),
    ] = None,
    label: Annotated[
        list[str] | None, typer.Option(metavar="NAME=LABEL", help="Print a row under another name; repeatable.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only this measure, average, category or benchmark; repeatable."),
    ] = None,
    by: By = None,
    study: Study = None,
    intervals: Annotated[bool, typer.Option("--intervals", help="Put the 95% interval under each figure.")] = False,
    decimals: Annotated[int | None, typer.Option(metavar="N", help="How many to print (default: 2).")] = None,
    each_setting: EachSetting = False,
    rank_by: RankBy = None,
    as_json: options.Json = False,
) -> None:
    """Write a paper's main table as LaTeX, Markdown or CSV."""
    from editval.api.report import table
    from editval.cli.terminal import print_tables, say

    made = table(
        runs,
        out,
        quoted=quoted,
        encoding=encoding,
        methods=method,
        labels=label,
        columns=column,
        by=by,
        study=study,
        intervals=intervals,
        decimals=decimals,
        each_setting=each_setting,
        rank_by=rank_by,
    )
    if as_json:
        rows, columns = [row.name for row in made.rows], [own.full_title for own in made.columns]
        console.print_json({"path": str(out), "caption": made.caption, "rows": rows, "columns": columns})
    else:
        print_tables(*made.by_heading())
        say("", f"Caption: {made.caption}", f"Table: {out}")
