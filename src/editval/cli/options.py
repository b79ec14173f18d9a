"""Options that several commands share."""

import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from editval.benchmarks.published import NAMES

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
        help=f"One of {', '.join(NAMES)}. --edits and --images then say where its files are.",
    ),
]
Columns = Annotated[
    list[str] | None,
    typer.Option("--columns", metavar="OURS=YOURS,…", help="A table's own column names, as in instruction=prompt."),
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The list's text encoding, where it is not Unicode, as in cp1251.")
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
Protocol = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="standard; 2023, the released EditVal rules; or a rubric for --judge-model, such as viescore or imgedit.",
    ),
]
Command = Callable[..., None]


def _text(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def list_options(
    edits: Edits = None,
    images: Images = None,
    benchmark: Benchmark = None,
    columns: Columns = None,
    encoding: Encoding = None,
    types: Types = None,
    classes: Classes = None,
    limit: Limit = None,
) -> None:
    """The arguments of `load_benchmark`."""


def judge_options(
    protocol: Protocol = "standard",
    judge: Annotated[str | None, _text("FILE.py:NAME", "Your own function, or subclass of editval.Judge.")] = None,
    judge_model: Annotated[
        str | None, _text("NAME", "A vision-language model: from the Hub or a folder, or else at --judge-url.")
    ] = None,
    judge_url: Annotated[str | None, _text("URL", "An OpenAI-style endpoint.")] = None,
    judge_concurrency: Annotated[int, _text("N", "Requests to it at a time.")] = 4,
    judge_temperature: Annotated[float | None, _text("T", "Sample at this (default: the protocol's).")] = None,
    judge_lora: Annotated[str | None, _text("NAME", "A LoRA adapter for a model in this process.")] = None,
    judge_precision: Annotated[str | None, _text("TYPE", "float32, float16 or bfloat16 (a GPU's default).")] = None,
    judge_remote_code: Annotated[
        bool, typer.Option("--judge-remote-code", help="Run the code that comes with the model.")
    ] = False,
    rubric: Annotated[Path | None, _text("FILE", "The wording of a graded protocol.")] = None,
    preservation: Annotated[
        bool | None,
        typer.Option(help="Measure damage with the local models (default: yes, but not with --judge or grades)."),
    ] = None,
    device: Device = "auto",
    ray: Ray = None,
) -> None:
    """The fields of `JudgeOptions`."""


def takes(*groups: Command) -> Callable[[Command], Command]:
    """Give a command the options of these groups too, after its required ones. It gets them as `**options`."""

    def extend(command: Command) -> Command:
        own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        shared = [p for group in groups for p in inspect.signature(group).parameters.values()]
        required = sum(p.default is p.empty for p in own)
        parameters = [*own[:required], *shared, *own[required:]]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in parameters}
        return command

    return extend


def with_ray_address(arguments: list[str]) -> list[str]:
    """Typer has no options whose value may be left out, so a bare `--ray` becomes `--ray=` before it parses."""

    def is_address(word: str) -> bool:
        return word in ("auto", "local") or bool(re.fullmatch(r"(\w+://)?[\w.:\[\]-]+:\d+", word))

    following = [*arguments[1:], ""]
    return ["--ray=" if a == "--ray" and not is_address(b) else a for a, b in zip(arguments, following, strict=False)]
