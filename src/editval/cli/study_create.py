"""`editval study create`, and the options that it shares with the other study commands."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from editval.cli import console, options
from editval.support.errors import InputError

Study = Annotated[Path, typer.Option("--study", metavar="DIR", help="The study's folder.")]
MinSeconds = Annotated[
    float | None,
    typer.Option(metavar="S", help="Flag raters whose median time an item is under this (at first 3; 0 for never)."),
]


def create(
    study: Study,
    methods: Annotated[
        list[Path] | None,
        typer.Argument(metavar="METHOD_DIR...", help="Folders of edited images. With --run, names of its methods."),
    ] = None,
    run: Annotated[
        Path | None,
        typer.Option("--run", metavar="RUN", help="Make the smallest study that corrects this run's scores."),
    ] = None,
    width: Annotated[
        float | None, typer.Option(metavar="W", help="With --run: the corrected interval to aim for (default: 0.25).")
    ] = None,
    per_type: Annotated[
        int | None,
        typer.Option("--per-type", "--per-category", metavar="N", help="Edits to draw of each category (default: 10)."),
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Take every edit.")] = False,
    raters: Annotated[
        int | None, typer.Option(metavar="N", help="Raters for each item (default: 3, and 1 with --run).")
    ] = None,
    checks: Annotated[int | None, typer.Option(metavar="N", help="Attention checks (default: 1 per 12 items).")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Seed of the sample.")] = 0,
    min_seconds: MinSeconds = None,
    keep_flagged: Annotated[bool, typer.Option("--keep-flagged", help="Count flagged raters' answers too.")] = False,
    edits: options.Edits = None,
    images: options.Images = None,
    benchmark: options.Benchmark = None,
    columns: options.Columns = None,
    templates: options.Templates = None,
    types: options.Types = None,
    classes: options.Classes = None,
    limit: options.Limit = None,
    as_json: options.Json = False,
) -> None:
    """Draw a sample of edits, and copy its images under blinded names."""
    from editval.api import study as api
    from editval.api.benchmark import load_benchmark
    from editval.cli.study_tables import print_created

    if every + (per_type is not None) + (width is not None) > 1:
        raise InputError("give only one of --all, --per-type and --width")
    listed = {"edits": edits, "images": images, "benchmark": benchmark, "columns": columns}
    selected = {"types": types, "classes": classes, "limit": limit}
    if run and (given := [name for name, value in (listed | selected | {"templates": templates}).items() if value]):
        raise InputError(f"--run takes the edits and their wording from the run; leave out --{given[0]}")
    if run is None and (width is not None or not methods):
        raise InputError("--width needs --run" if methods else "give at least one method folder, or a run with --run")
    shared: dict[str, Any] = {"checks": checks, "seed": seed, "min_seconds": min_seconds, "keep_flagged": keep_flagged}
    shared |= {name: value for name, value in (("raters", raters), ("width", width)) if value is not None}
    with console.progress() as progress:
        if run:
            names = [method.name for method in methods or ()]
            size = sys.maxsize if every else per_type
            made = api.create_from_run(run, study, methods=names, per_type=size, progress=progress, **shared)
        else:
            arguments: dict[str, Any] = listed | selected
            edit_list = load_benchmark(**arguments, progress=progress)
            size = None if every else 10 if per_type is None else per_type
            made = api.create(
                methods or (), study, edit_list, per_type=size, templates=templates, progress=progress, **shared
            )
    if as_json:
        return console.print_json(made)
    print_created(made)
