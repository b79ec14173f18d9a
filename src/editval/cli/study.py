"""`editval study`: create, serve, export, import, overrule and results."""

import json
import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from editval.cli import console, options
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.names import counted

app = typer.Typer(no_args_is_help=True, help="Have people rate edits: on a site of your own, or on a crowd platform.")

Study = Annotated[Path, Option("--study", metavar="DIR", help="The study's folder.")]
MinSeconds = Annotated[
    float | None, Option(metavar="S", help="Flag raters with a shorter median time (at first 3; 0 for never).")
]
_MAX_LISTED = 50


@app.command()
@options.takes(options.list_options)
def create(
    study: Study,
    methods: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME=]DIR...", help="Methods' folders. With --run, their names.")
    ] = None,
    run: Annotated[Path | None, Option("--run", metavar="RUN", help="A scored run to draw the outputs from.")] = None,
    width: Annotated[
        float | None, Option(metavar="W", help="With --run: the corrected interval to aim for (default: 0.25).")
    ] = None,
    per_type: Annotated[
        int | None, Option("--per-type", "--per-category", metavar="N", help="Edits of each category (default: 10).")
    ] = None,
    every: Annotated[bool, Option("--all", help="Take every edit.")] = False,
    raters: Annotated[
        int | None, Option(metavar="N", help="Raters for each item (default: 3; to correct a run, 1).")
    ] = None,
    checks: Annotated[int | None, Option(metavar="N", help="Attention checks (default: 1 per 12 items).")] = None,
    seed: Annotated[int, Option(metavar="N", help="Seed of the sample.")] = 0,
    min_seconds: MinSeconds = None,
    keep_flagged: Annotated[bool, Option("--keep-flagged", help="Count flagged raters' answers too.")] = False,
    pairwise: Annotated[bool, Option("--pairwise", help="Ask which of two methods' outputs is better.")] = False,
    against: Annotated[
        str | None, Option(metavar="METHOD", help="Pair this method with each of the others (default: all pairs).")
    ] = None,
    question: Annotated[
        list[str] | None, Option(metavar="[TITLE=]TEXT", help="Your own question for --pairwise. Up to five.")
    ] = None,
    templates: options.Templates = None,
    as_json: options.Json = False,
    **listed: Any,
) -> None:
    """Draw a sample of edits, and copy its images under blinded names."""
    from editval.api import study as api
    from editval.api.benchmark import load_benchmark
    from editval.cli.study_tables import print_created

    if every + (per_type is not None) + (width is not None) > 1:
        raise InputError("give only one of --all, --per-type and --width")
    if run and (given := [name for name, value in (listed | {"templates": templates}).items() if value]):
        raise InputError(f"--run takes the edits and their wording from the run; leave out --{given[0]}")
    if width is not None and (pairwise or against or question):
        raise InputError("--width sizes a study that corrects a score; size a pairwise one with --per-type or --all")
    if run is None and (width is not None or not methods):
        raise InputError("--width needs --run" if methods else "give at least one method folder, or a run with --run")
    shared: dict[str, Any] = {"checks": checks, "seed": seed, "min_seconds": min_seconds, "keep_flagged": keep_flagged}
    shared |= {"pairwise": pairwise, "against": against, "questions": question or ()}
    shared |= {name: value for name, value in (("raters", raters), ("width", width)) if value is not None}
    with console.progress() as progress:
        shared["progress"] = progress
        if run:
            names = [Path(method).name for method in methods or ()]
            size = sys.maxsize if every else per_type
            made = api.create_from_run(run, study, methods=names, per_type=size, **shared)
        else:
            edit_list = load_benchmark(**listed, progress=progress)
            size = None if every else api.USUAL_PER_TYPE if per_type is None else per_type
            made = api.create(methods or (), study, edit_list, per_type=size, templates=templates, **shared)
    if as_json:
        return console.print_json(made)
    print_created(made)


@app.command()
def serve(
    study: Study,
    host: Annotated[
        str | None, Option(metavar="ADDRESS", help="At first 127.0.0.1; 0.0.0.0 opens it to the network.")
    ] = None,
    port: Annotated[int | None, Option(metavar="N", help="At first 8000; 0 takes any free one.")] = None,
    public_url: Annotated[str | None, Option(metavar="URL", help="The site's address behind a proxy.")] = None,
    invite: Annotated[list[str] | None, Option(metavar="A,B", help="Print a personal link for each.")] = None,
    per_rater: Annotated[int | None, Option(metavar="N", help="At most N items for one rater.")] = None,
    completion_code: Annotated[str | None, Option(metavar="CODE", help="Prolific's completion code.")] = None,
    forget_options: Annotated[bool, Option("--forget-options", help="Drop the options of earlier times.")] = False,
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
    base_url: Annotated[str | None, Option(metavar="URL", help="Where the exported folder will be hosted.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: export, in the study's folder.")] = None,
    batch_size: Annotated[int, Option(metavar="N", help="Rows in each CSV.")] = 500,
    remaining: Annotated[bool, Option("--remaining", help="Only the tasks that still need raters.")] = False,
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
        Path | None, Option(metavar="FILE", help="For a 2023 study: check and spell its edits by this list.")
    ] = None,
    images: Annotated[Path | None, Option(metavar="DIR", help="With --edits: record which photos it had.")] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="The files' encoding, if not Unicode.")] = None,
    as_json: options.Json = False,
) -> None:
    """Add a crowd platform's results to a study. A 2023 study's results make a new one."""
    from editval.api import study as api
    from editval.api.benchmark import load_benchmark

    if images is not None and not (edits and images.is_dir()):
        raise InputError("--images takes a folder of photos, and needs --edits")
    listed = load_benchmark(edits, images, fetch_photos=False) if edits else None
    outcome = api.import_results(files, study, listed, encoding=encoding)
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
    keep: Annotated[list[str] | None, Option(metavar="RATER", help="Count this rater, though flagged.")] = None,
    exclude: Annotated[list[str] | None, Option(metavar="RATER", help="Leave this rater out.")] = None,
    reset: Annotated[list[str] | None, Option(metavar="RATER", help="Let the rule decide again.")] = None,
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

    print_raters(outcome["raters"])
    print(f"\n{sum(rater['counted'] for rater in outcome['raters'])} of {len(outcome['raters'])} raters count.")


@app.command()
def results(
    study: Study,
    run: Annotated[Path | None, Option("--run", metavar="RUN", help="A scored run to compare and correct.")] = None,
    keep_flagged: Annotated[
        bool | None,
        Option("--keep-flagged/--exclude-flagged", help="Whether flagged raters count, this once."),
    ] = None,
    min_seconds: MinSeconds = None,
    save_rule: Annotated[bool, Option("--save-rule", help="Keep this rule for serve, report and submit.")] = False,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Also write every answer, with its rater.")] = None,
    as_json: options.Json = False,
) -> None:
    """Show the human leaderboard, or the win rates, and the raters' quality.

    With --run, or if the study was made from a run, also the agreement with the judge and the corrected score.
    """
    from editval.api import study as api

    found = api.read_results(study, run, keep_flagged, min_seconds, save_rule, csv)
    if as_json:
        return console.print_json(found.as_json())
    from editval.cli.study_tables import print_results

    print_results(found)
