"""The commands `compare` and `submit`."""

from pathlib import Path
from typing import Annotated

import typer

from editval.cli import console, options

app = typer.Typer()

Runs = Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders and submission files.")]
Study = Annotated[Path | None, typer.Option(metavar="DIR", help="A human study, for the Human Study leaderboard.")]
Methods = Annotated[
    list[str] | None,
    typer.Option("--method", metavar="NAME", help="Only this method, or METHOD@SETTING; repeat it to set the order."),
]
EachSetting = Annotated[bool, typer.Option("--each-setting", help="Let each setting of a sweep stand as a method.")]
By = Annotated[str | None, typer.Option(metavar="COLUMN", help="Group by this column of the list, not by category.")]


@app.command()
def compare(
    runs: Runs,
    method: Methods = None,
    against: Annotated[str | None, typer.Option(metavar="NAME", help="Only the pairs with this method.")] = None,
    measure: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="applied, p_applied, clean, preserved, subject_kept, rest_kept, dino_similarity, a grade or a metric. "
            "Default: that of --rank-by, else the protocol's last grade, else applied.",
        ),
    ] = None,
    rank_by: Annotated[str | None, typer.Option(metavar="NAME", help="Order the methods by this measure.")] = None,
    primary: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="NAME NAME", help="The one comparison that you planned beforehand; it is not corrected."),
    ] = None,
    each_setting: EachSetting = False,
    by: By = None,
    controls: Annotated[bool, typer.Option("--controls", help="Compare the control rows too.")] = False,
    all_pairs: Annotated[bool, typer.Option("--all-pairs", help="Print every pair in full, however many.")] = False,
    as_json: options.Json = False,
) -> None:
    """Say which methods differ, over all the edits and by category."""
    from editval.api.compare import Asked, compared
    from editval.cli.comparison import print_comparison

    found = compared(runs, Asked(method, against, measure, controls, rank_by, primary, each_setting, by))
    if as_json:
        console.print_json(found.as_json())
    else:
        print_comparison(found, all_pairs=all_pairs)


@app.command()
def submit(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The JSON file to write.")],
    study: Study = None,
    method: Methods = None,
    name: Annotated[str | None, typer.Option(help="The name to show (default: its folder's).")] = None,
    description: Annotated[str, typer.Option(help="A few sentences about the method.")] = "",
    url: Annotated[str | None, typer.Option(help="Its paper or code.")] = None,
    each_setting: EachSetting = False,
    as_json: options.Json = False,
) -> None:
    """Write one small file that adds a method to a leaderboard."""
    from editval.api.submit import submit
    from editval.cli.terminal import printable

    result = submit(
        run, out, study=study, methods=method, name=name, description=description, url=url, each_setting=each_setting
    )
    names, rows = list(result.descriptions), len(result.run.rows)
    rated = len(result.ratings.items) if result.ratings else 0
    if as_json:
        console.print_json({"file": str(out), "methods": names, "rows": rows, "study_items": rated})
    else:
        held = f"{rows} rows" + (f" and {rated} study items" if rated else "")
        print(printable(f"Wrote {out} ({out.stat().st_size / 1000:.0f} kB): {held} of {', '.join(names)}."))
        print("Give it to `editval report` beside runs and other submissions.")
