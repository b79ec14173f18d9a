"""`editval study`: create, serve, export, import, overrule and results."""

import json
import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from editval.cli import console, options
from editval.cli.study_create import MinSeconds, Study, create
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.names import counted

app = typer.Typer(no_args_is_help=True, help="Have people rate edits: on a site of your own, or on a crowd platform.")
app.command()(create)

_MAX_LISTED = 50


@app.command()
def serve(
    study: Study,
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="At first 127.0.0.1; 0.0.0.0 opens it to the network.")
    ] = None,
    port: Annotated[int | None, typer.Option(metavar="N", help="At first 8000; 0 takes any free one.")] = None,
    public_url: Annotated[str | None, typer.Option(metavar="URL", help="The site's address behind a proxy.")] = None,
    invite: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Print a personal link for each.")] = None,
    per_rater: Annotated[int | None, typer.Option(metavar="N", help="At most N items for one rater.")] = None,
    completion_code: Annotated[str | None, typer.Option(metavar="CODE", help="Prolific's completion code.")] = None,
    forget_options: Annotated[
        bool, typer.Option("--forget-options", help="Drop the options of earlier times.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Run the rating site and print its links.

    The study remembers the options, so a restart needs none of them.
    """
    from editval.api import study as api

    def show(links: dict[str, Any]) -> None:
        if as_json:
            print(json.dumps({"format_version": 1, **links}))  # on one line, since the command goes on
        else:
            print(f"Invitation, for any number of raters:\n  {links['invitation']}")
            for name, link in links["personal"].items():
                first = links["invited_before"].get(name)
                note = f" (the same link that {first} already has)" if first else ""
                print(f"Personal link for {name}{note}:\n  {link}")
            if links["options"]["completion_code"]:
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
        forget_options=forget_options,
    )


@app.command()
def export(
    study: Study,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Where the exported folder will be hosted.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: export, in the study's folder.")] = None,
    batch_size: Annotated[int, typer.Option(metavar="N", help="Rows in each CSV.")] = 500,
    remaining: Annotated[bool, typer.Option("--remaining", help="Only the tasks that still need raters.")] = False,
    as_json: options.Json = False,
) -> None:
    """Write tasks, images and a template for a crowd platform.

    The format is Mechanical Turk's, which Turkle also takes.
    """
    from editval.api import study as api

    written = api.export(study, base_url, out=out, batch_size=batch_size, remaining=remaining)
    if as_json:
        return console.print_json(written)
    if not written["tasks"]:
        return print("Every item has all its raters, so there is no task to publish.")
    print(f"1. Upload {Path(written['out']) / 'images'} ({written['images']} files) to {written['base_url']}/images/")
    print(f"2. Make a project from {written['template']}")
    print(f"3. Publish the {written['tasks']} tasks:")
    for batch, raters in written["assignments"].items():
        print(f"   {batch}, with {counted(raters, 'assignment')} a task")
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
def overrule(
    study: Study,
    keep: Annotated[list[str] | None, typer.Option(metavar="RATER", help="Count this rater, though flagged.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="RATER", help="Leave this rater out.")] = None,
    reset: Annotated[list[str] | None, typer.Option(metavar="RATER", help="Let the rule decide again.")] = None,
    as_json: options.Json = False,
) -> None:
    """Count a flagged rater, or leave out one who is not flagged.

    The results, the report and a submission say that you did.
    """
    from editval.api import study as api

    outcome = api.overrule(study, keep=keep or (), exclude=exclude or (), reset=reset or ())
    if as_json:
        return console.print_json(outcome)
    from editval.cli.study_tables import print_raters

    print_raters(console.stdout(), outcome["raters"])
    print(f"\n{sum(rater['counted'] for rater in outcome['raters'])} of {len(outcome['raters'])} raters count.")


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

    With --run, or if the study was made from a run, also the agreement with the judge and the corrected score.
    """
    from editval.api import study as api

    summary = api.results(study, run, keep_flagged=keep_flagged, min_seconds=min_seconds, save_rule=save_rule, csv=csv)
    if as_json:
        return console.print_json(summary)
    from editval.cli.study_tables import print_results

    print_results(summary)
