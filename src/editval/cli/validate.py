"""validate and audit."""

import sys
from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any

import typer

from editval.cli import console
from editval.cli.options import Encoding, Json, judge_options, list_options, takes
from editval.support.events import log
from editval.support.names import counted, first_few

app = typer.Typer()

_MEASURES = {"accepted": "Accepted", "rejected": "Rejected", "balanced_accuracy": "Balanced", "kappa": "Kappa"}


@app.command()
def validate(
    run: Annotated[Path, typer.Argument(metavar="RUN")],
    labels: Annotated[Path, typer.Option(metavar="CSV", help="Columns: method, id, applied.")],
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Compare a run's verdicts, or its grades, with labels."""
    from editval.api import validate as api

    (console.print_json if as_json else _print_agreement)(api.validate(run, labels, encoding=encoding))


@app.command()
@takes(list_options, judge_options)
def audit(
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the page and audit.json.")],
    method: Annotated[
        str | None, typer.Argument(metavar="[METHOD_DIR]", help="Honest outputs for your list (default: the demo's).")
    ] = None,
    pairs: Annotated[
        str | None,
        typer.Option(
            metavar="TABLE",
            help="People's preferences: a table with the columns image, instruction, better and worse, "
            "hf:EditScore/EditReward-Bench or hf:TIGER-Lab/GenAI-Bench.",
        ),
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Try a judge on faked edits and on people's preferences."""
    from editval.api import audit as api
    from editval.cli.terminal import print_tables
    from editval.model.audit import Audit
    from editval.pages.audit import audit_tables

    with console.progress() as progress:
        found = api.audit(out, method, pairs=pairs, progress=progress, **options)
    if as_json:
        console.print_json(found)
    else:
        print_tables(*audit_tables(Audit.model_validate(found)))
    print(f"{out / 'index.html'} shows the pictures that the judge got wrong.", file=sys.stderr)


def _print_agreement(result: dict[str, Any]) -> None:
    from editval.cli.terminal import print_tables, say
    from editval.pages.table import Cell, Table

    def cell(found: dict[str, float] | None, unvalidated: bool = False) -> Cell:
        return Cell(found["score"], found["low"], found["high"], unvalidated=unvalidated) if found else Cell()

    def table(heading: str, parts: dict[str, Any]) -> Table:
        rows: list[list[Cell | str]] = [
            [name, f"{part['applied']}/{part['failed']}", *(cell(part[key], not part["validated"]) for key in shown)]
            for name, part in parts.items()
        ]
        return Table.of(f"Agreement by {heading}", [heading.capitalize(), "Yes/no", *shown.values()], rows, notes)

    notes = ["Yes/no: outputs labelled applied and failed. 95% intervals by photo."]
    shown = (_MEASURES if result["protocol"]["verdicts"] else {}) | {"auc": "AUC"}
    if not result["protocol"]["verdicts"]:
        notes.append("This judge gives only grades. AUC is the chance that an applied edit outranks a failed one.")
    if result["judged"] < 1:
        notes.append(f"The judge supports {result['judged']:.0%} of the labelled outputs; the figures are of those.")
    bands = [
        [f"{band['from']:.1f} to {band['to']:.1f}", band["right"]["n"], band["confidence"], cell(band["right"])]
        for band in result["calibration"]
    ]
    print_tables(
        table(result["noun"], result["types"] | {"all": result["all"]}),
        table("method", result["methods"]),
        Table.of("How often the judge is right", ["Confidence", "Verdicts", "Mean confidence", "Right"], bands),
    )
    if bands:
        say("", f"Disagreements, most confident first: {len(result['disagreements'])}")
    for row in result["disagreements"]:
        said = f"judged {'applied' if row['applied'] else 'failed'} ({row['confidence'] or 1:.2f})"
        say(f"  {row['method']}/{row['file'] or row['id']}: {said}: {row['reason']}")
    lines = defaultdict(list)
    for label in result["left_out"]:
        lines[label["why"]].append(str(label["line"]))
    for why, numbers in lines.items():
        log.warning(f"{counted(len(numbers), 'label')} left out ({why}): line {first_few(numbers)}")
