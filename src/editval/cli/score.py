"""score, check and cache."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from editval.cli import console
from editval.cli.options import Device, Json, Protocol, Templates, judge_options, list_options, takes

app = typer.Typer()


@app.command()
@takes(list_options, judge_options)
def score(
    methods: Annotated[list[str], typer.Argument(metavar="[NAME=]DIR...", help="A folder of outputs per method.")],
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run folder. Repeat the command to resume.")],
    templates: Templates = None,
    controls: Annotated[bool, typer.Option("--controls", help="Add five rows of outputs that do no edit.")] = False,
    metrics: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B",
            help="Any of l1, l2, psnr, ssim, clip_i, clip_t, clip_dir, dino, text_match and FILE.py:NAME. "
            "clip=CHECKPOINT takes CLIP's three with that model.",
        ),
    ] = None,
    rank_by: Annotated[
        str | None, typer.Option(metavar="MEASURE", help="Rank by clean, p_applied, preserved, a grade or a metric.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 if an output is missing or unreadable.")] = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Judge folders of edited images and print the table."""
    from editval.api import score as api
    from editval.cli.tables import print_summary

    options |= {"templates": templates, "controls": controls, "metrics": metrics or (), "rank_by": rank_by}
    with console.progress() as progress:
        run = api.score(methods, out, progress=progress, **options)
    (console.print_json if as_json else print_summary)(run.summary)
    print(f"The run is in {out}. `editval report` makes pages of it.", file=sys.stderr)
    statuses = {row.status for row in run.rows}
    if "error" in statuses or (strict and statuses & {"missing", "unreadable"}):
        raise typer.Exit(1)


@app.command("import")
def import_results(
    results: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="GEdit's CSV files or their folder, or ImgEdit's JSON.")
    ],
    benchmark: Annotated[str, typer.Option(metavar="NAME", help="gedit, gedit-cn or imgedit.")],
    method: Annotated[str, typer.Option(metavar="NAME", help="The editor's name.")],
    judge_model: Annotated[str, typer.Option(metavar="NAME", help="The model that graded them, as in gpt-4.1.")],
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run folder.")],
    edits: Annotated[str | None, typer.Option(metavar="FILE", help="The benchmark's list or data set.")] = None,
    as_json: Json = False,
) -> None:
    """Make a run of the results of a benchmark's own scripts."""
    from editval.api import importing
    from editval.cli.terminal import print_tables
    from editval.model.summary import Summary
    from editval.pages.table import Cell, Table

    run = importing.import_results(
        results, out, benchmark=benchmark, method=method, judge_model=judge_model, edits=edits
    )
    imported, grades = run.manifest.methods[0].imported, Summary.model_validate(run.summary).methods[method].metrics
    assert imported is not None
    if as_json:
        console.print_json(run.summary | {"imported": imported.model_dump()})
    else:
        rows = []
        for title, grade, average in importing.figure_titles(run.manifest):
            ours = grades[grade].averaged(average.key)
            rows.append(
                [title, Cell(ours.score, ours.low, ours.high) if ours else None, imported.script_figures.get(title)]
            )
        heading = f"{method} on {run.manifest.benchmark.name}, graded by {judge_model} (imported)"
        print_tables(Table.of(heading, ["Figure", "editval [95% interval]", "The script"], rows, notes=imported.notes))
    print(f"The run is in {out}. `editval table` and `editval compare` take it.", file=sys.stderr)


@app.command()
def check(
    class_name: Annotated[str, typer.Option("--class_", "--class", help="The main object.")],
    edit_type: Annotated[str, typer.Option("--edit_dimension", help="The edit type.")],
    to: Annotated[str, typer.Option("--to", help="The target.")],
    source: Annotated[Path, typer.Option("--orig_path", help="The source photo.")],
    edited: Annotated[Path, typer.Option("--edited_path", help="The edited image.")],
    from_state: Annotated[str, typer.Option("--from", help="The state before the edit, or None.")] = "",
    edit_model: Annotated[str, typer.Option("--edit_model", help="Ignored, as in the 2023 script.")] = "",
    protocol: Protocol = "standard",
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Judge one pair, with the 2023 script's flags."""
    from editval.api import score as api

    row = api.check(class_name, edit_type, from_state, to, source, edited, protocol=protocol, device=device)
    if as_json:
        console.print_json(row.model_dump(mode="json"))
    else:
        print(f"The score for edit dimension : {edit_type} for the edited image is {int(bool(row.applied))}")
        print(f"{row.reason} (confidence {row.confidence:.2f})", file=sys.stderr)


@app.command()
def cache(
    prune: Annotated[bool, typer.Option("--prune", help="Drop what was not used for 30 days.")] = False,
    unused_days: Annotated[int | None, typer.Option(metavar="N", help="Drop what was not used for N days.")] = None,
    max_size: Annotated[str | None, typer.Option(metavar="SIZE", help="Drop entries until it fits, as in 2GB.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Drop every entry. Downloads stay.")] = False,
    as_json: Json = False,
) -> None:
    """Show the cache's size, and prune it."""
    from editval.api import cache as api

    if prune and unused_days is None and max_size is None:
        unused_days = 30
    found = api.cache(unused_days=0 if clear else unused_days, max_size=max_size)
    if as_json:
        console.print_json(found)
        return
    print(f"{found['path']}: {found['bytes'] / 1e6:,.1f} MB")
    for kind, size in found["kinds"].items():
        print(f"  {kind:13}{size['entries']:>9,} entries {size['bytes'] / 1e6:>10,.1f} MB")
    if clear or unused_days is not None or max_size is not None:
        print(f"Dropped {found['pruned']:,} entries.")
