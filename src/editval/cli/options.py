"""Options that several commands share."""

import re
from pathlib import Path
from typing import Annotated

import typer

Edits = Annotated[
    str | None,
    typer.Option(
        "--edits", metavar="FILE", help="A table of edits, a nested list or hf:ORG/NAME (default: EditVal's)."
    ),
]
Benchmark = Annotated[
    str | None,
    typer.Option(
        "--benchmark",
        metavar="NAME",
        help="editval, gedit, gedit-cn, imgedit or magicbrush. --edits and --images then say where its files are.",
    ),
]
Columns = Annotated[
    list[str] | None,
    typer.Option("--columns", metavar="OURS=YOURS,…", help="A table's own column names, as in instruction=prompt."),
]
Templates = Annotated[Path | None, typer.Option(metavar="FILE", help="JSON file that overrides the prompts' wording.")]
Images = Annotated[Path | None, typer.Option("--images", metavar="DIR", help="Folder of source photos.")]
Types = Annotated[
    list[str] | None,
    typer.Option("--types", "--categories", metavar="A,B", help="Only these edit types or categories."),
]
Classes = Annotated[list[str] | None, typer.Option("--classes", metavar="A,B", help="Only these classes.")]
Limit = Annotated[int | None, typer.Option("--limit", metavar="N", help="Only N edits, spread over the categories.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON on stdout.")]
Device = Annotated[str, typer.Option("--device", help="auto, cpu, cuda, cuda:1 or mps.")]
Ray = Annotated[
    str | None,
    typer.Option("--ray", metavar="[ADDRESS]", help="Run on Ray: the cluster at ADDRESS, or else this machine."),
]


def with_ray_address(arguments: list[str]) -> list[str]:
    """Typer has no options whose value may be left out, so a bare `--ray` becomes `--ray=` before it parses."""

    def is_address(word: str) -> bool:
        return word in ("auto", "local") or bool(re.fullmatch(r"(\w+://)?[\w.:\[\]-]+:\d+", word))

    following = [*arguments[1:], ""]
    return ["--ray=" if a == "--ray" and not is_address(b) else a for a, b in zip(arguments, following, strict=False)]
