"""The command `report`."""

from pathlib import Path
from typing import Annotated

import typer

from editval.cli import console, options

app = typer.Typer()

Runs = Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders and submission files.")]
Study = Annotated[Path | None, typer.Option(metavar="DIR", help="A human study, for the Human Study leaderboard.")]


@app.command()
def report(
    runs: Runs,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder or an earlier report.")],
    study: Study = None,
    title: Annotated[str, typer.Option(help="The page's heading.")] = "EditVal results",
    image_size: Annotated[int, typer.Option(metavar="PIXELS", help="Longer side of the gallery's pictures.")] = 512,
    as_json: options.Json = False,
) -> None:
    """Write leaderboards, charts and a gallery as a static site."""
    from editval.api.report import report

    with console.progress() as progress:
        index = report(runs, out, study=study, title=title, image_size=image_size, progress=progress)
    if as_json:
        console.print_json({"index": str(index), "figures": str(index.with_name("report.json"))})
    else:
        print(f"Report: {index}")
