"""`editval edit` and `editval demo`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from editval.cli import console, options

app = typer.Typer()
_SAME_LIST = ("benchmark", "edits", "images", "columns", "encoding")


@app.command()
@options.takes(options.list_options)
def edit(
    context: typer.Context,
    editor: Annotated[
        str,
        typer.Argument(
            metavar="EDITOR",
            help="file.py:name or module:name; a diffusers model id or folder; a quoted command line with {image}, "
            "{prompt} and {output}; or the address of an OpenAI-style images/edits endpoint.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="METHOD_DIR", help="Folder for the images. It names the method.")],
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=A[,B]", help="A setting for the editor. Several values are swept."),
    ] = None,
    seeds: Annotated[str, typer.Option(metavar="0,1,2", help="Base seeds. Each gives a variant.")] = "0",
    templates: options.Templates = None,
    prepare: Annotated[
        str | None, typer.Option(metavar="STEP", help="A function or command line to run once per photo, first.")
    ] = None,
    pipeline: Annotated[
        str | None, typer.Option(metavar="KIND", help="How to use a diffusers model: instruct, sdedit or diffedit.")
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The model to ask an endpoint for.")] = None,
    device: options.Device = "auto",
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="Limit for one edit; 0 for none.")] = 1800,
    workers: Annotated[
        int | None,
        typer.Option("--workers", "--concurrency", metavar="N", help="Edits at once (default: 1; 4 for an endpoint)."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the images of an earlier run.")] = False,
    ray: options.Ray = None,
    as_json: options.Json = False,
    **listed: Any,
) -> None:
    """Run an editor over the benchmark. Repeat the command to resume it and to retry failures."""
    from editval.api import edit as api
    from editval.editing.plan import parse_seeds, parse_settings

    with console.progress() as progress:
        given = {name: value for name, value in context.params.items() if name != "as_json"}
        given |= {"settings": parse_settings(settings or []), "seeds": parse_seeds(seeds), "progress": progress}
        result = api.edit(**given)
    if as_json:
        console.print_json({"format_version": 1, **vars(result), "path": str(result.path)})
    else:
        pace = f", {result.seconds_per_edit:g} s per edit" if result.seconds_per_edit else ""
        print(f"{out}: {result.made} made, {result.skipped} already there, {len(result.failed)} failed{pace}")
        if result.made or result.skipped:
            listed["columns"] = ",".join(listed["columns"] or ())
            same_list = [word for name in _SAME_LIST if listed[name] for word in (f"--{name}", listed[name])]
            run = "-".join(result.path.parts[1:][-2:]) if result.path.parent != Path.cwd() else result.path.name
            command = ["editval", "score", out, *same_list, "--out", Path("runs", run)]
            print(f"Score it with: {shlex.join(map(str, command))}")
    if result.failed:
        raise typer.Exit(1)


@app.command()
def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Folder for everything it makes.")] = Path("editval-demo"),
    device: options.Device = "auto",
    as_json: options.Json = False,
) -> None:
    """Edit five sample photos with two toy editors, score them and make a report."""
    from editval.api import demo as api
    from editval.cli.tables import print_summary

    with console.progress() as progress:
        run, page = api.demo(out, device=device, progress=progress)
    if as_json:
        console.print_json(run.summary)
    else:
        print_summary(run.summary)
    print(f"\nOpen the report: {page}", file=sys.stderr if as_json else sys.stdout)
    if any(row.status == "error" for row in run.rows):
        raise typer.Exit(1)
