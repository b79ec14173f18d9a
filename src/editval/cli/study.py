"""`editval study`: create, serve, export, import and results."""

import json
import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from editval.cli import console, options
from editval.support.errors import InputError
from editval.support.events import log

app = typer.Typer(no_args_is_help=True, help="Have people rate edits: on a site of your own, or on a crowd platform.")

Study = Annotated[Path, typer.Option("--study", metavar="DIR", help="The study's folder.")]
MinSeconds = Annotated[
    float | None,
    typer.Option(metavar="S", help="Flag raters whose median time an item is under this (at first 3; 0 for never)."),
]

_MAX_LISTED = 50


@app.command()
def create(
    methods: Annotated[list[Path], typer.Argument(metavar="METHOD_DIR...", help="Folders of edited images.")],
    study: Study,
    per_type: Annotated[
        int | None,
        typer.Option("--per-type", "--per-category", metavar="N", help="Edits to draw of each category (default: 10)."),
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Take every edit.")] = False,
    raters: Annotated[int, typer.Option(metavar="N", help="Raters for each item.")] = 3,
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

    if every and per_type is not None:
        raise InputError("give --all or --per-type, not both")
    with console.progress() as progress:
        made = api.create(
            methods,
            study,
            load_benchmark(
                edits,
                images,
                benchmark=benchmark,
                columns=columns,
                types=types,
                classes=classes,
                limit=limit,
                progress=progress,
            ),
            per_type=None if every else 10 if per_type is None else per_type,
            raters=raters,
            checks=checks,
            seed=seed,
            min_seconds=min_seconds,
            keep_flagged=keep_flagged,
            templates=templates,
            progress=progress,
        )
    if as_json:
        return console.print_json(made)
    minutes, folder = made["estimated_seconds"] / 60, shlex.quote(str(study))
    time = f"{minutes / 60:.1f} hours" if minutes > 90 else f"{max(round(minutes), 1)} min"
    print(f"{study}: {made['edits']} of {made['population']} edits (seed {seed}) for {', '.join(made['methods'])}")
    print(f"Items: {made['items']}, and {made['checks']} attention checks. Raters an item: {raters}.")
    print(f"Estimated rating time: {time} in all, for {made['ratings']} ratings at {made['seconds_per_rating']} s each")
    print(f"\nTo host it yourself:    editval study serve --study {folder}")
    print(f"For a crowd platform:   editval study export --study {folder} --base-url URL")


@app.command()
def serve(
    study: Study,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="0.0.0.0 opens it to the network.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any free one.")] = 8000,
    public_url: Annotated[str | None, typer.Option(metavar="URL", help="The site's address behind a proxy.")] = None,
    invite: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Print a personal link for each.")] = None,
    per_rater: Annotated[int | None, typer.Option(metavar="N", help="At most N items for one rater.")] = None,
    completion_code: Annotated[str | None, typer.Option(metavar="CODE", help="Prolific's completion code.")] = None,
    as_json: options.Json = False,
) -> None:
    """Run the rating site and print its links."""
    from editval.api import study as api

    def show(links: dict[str, Any]) -> None:
        if as_json:
            print(json.dumps({"format_version": 1, **links}))  # on one line, since the command goes on
        else:
            print(f"Invitation, for any number of raters:\n  {links['invitation']}")
            for name, link in links["personal"].items():
                print(f"Personal link for {name}:\n  {link}")
            if completion_code:
                print(f"Study URL to give Prolific:\n  {links['prolific']}")
            print(f"Progress and export, for you alone:\n  {links['owner']}")
        sys.stdout.flush()
        log.info("Ctrl+C stops the site. Every rating is saved as it is given, and the links stay the same.")

    api.serve(
        study,
        show,
        host=host,
        port=port,
        public_url=public_url,
        invite=invite or (),
        per_rater=per_rater,
        completion_code=completion_code,
    )


@app.command()
def export(
    study: Study,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Where the exported folder will be hosted.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: export, in the study's folder.")] = None,
    batch_size: Annotated[int, typer.Option(metavar="N", help="Rows in each CSV.")] = 500,
    as_json: options.Json = False,
) -> None:
    """Write tasks, images and a template for a crowd platform.

    The format is Mechanical Turk's, which Turkle also takes.
    """
    from editval.api import study as api

    written = api.export(study, base_url, out=out, batch_size=batch_size)
    if as_json:
        return console.print_json(written)
    print(f"1. Upload {Path(written['out']) / 'images'} ({written['images']} files) to {written['base_url']}/images/")
    print(f"2. Make a project from {written['template']}, with {written['raters_per_item']} assignments a task")
    print(f"3. Publish the {written['tasks']} tasks in {', '.join(written['batches'])}")
    print(f"4. Download the results: editval study import RESULTS.csv --study {shlex.quote(str(study))}")


@app.command("import")
def import_(
    files: Annotated[list[Path], typer.Argument(metavar="RESULTS.csv...", help="Results files of a crowd platform.")],
    study: Study,
    edits: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For a 2023 study: check and spell its edits by this list.")
    ] = None,
    images: Annotated[
        Path | None, typer.Option(metavar="DIR", help="With --edits: record which photos it had.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Add a crowd platform's results to a study. A 2023 study's results make a new one."""
    from editval.api import study as api
    from editval.api.benchmark import load_benchmark

    if images is not None and not (edits and images.is_dir()):
        raise InputError("--images takes a folder of photos, and needs --edits")
    outcome = api.import_results(files, study, load_benchmark(edits, images, fetch_photos=False) if edits else None)
    unplaced = outcome["unplaced"]
    for row in unplaced[:_MAX_LISTED]:
        log.warning(f"{row['file']}, line {row['line']}: {row['reason']}")
    if len(unplaced) > _MAX_LISTED:
        log.warning(f"and {len(unplaced) - _MAX_LISTED} more rows; --json lists them all")
    if as_json:
        return console.print_json(outcome)
    if outcome["created"]:
        print(f"Made the study {study} from the image addresses.")
    print(
        f"{outcome['added']} ratings added, {outcome['already_there']} already there, "
        f"{outcome['rejected']} rejected and left out, {len(unplaced)} not placed."
    )
    if outcome["withdrawn"]:
        print(f"{outcome['withdrawn']} ratings of an earlier import are now rejected, and were removed.")


@app.command()
def results(
    study: Study,
    run: Annotated[
        Path | None, typer.Option("--run", metavar="RUN", help="A scored run to compare and correct.")
    ] = None,
    keep_flagged: Annotated[
        bool | None,
        typer.Option(
            "--keep-flagged/--exclude-flagged", help="Count flagged raters or not (default: the study's rule)."
        ),
    ] = None,
    min_seconds: MinSeconds = None,
    save_rule: Annotated[
        bool, typer.Option("--save-rule", help="Keep this rule for serve, report and submit.")
    ] = False,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write every answer, with its rater.")] = None,
    as_json: options.Json = False,
) -> None:
    """Show the human leaderboard and the raters' quality.

    With --run, also the agreement with the judge and the human-corrected score.
    """
    from editval.api import study as api

    summary = api.results(study, run, keep_flagged=keep_flagged, min_seconds=min_seconds, save_rule=save_rule, csv=csv)
    if as_json:
        return console.print_json(summary)
    from editval.cli.study_tables import print_results

    print_results(summary)
