"""`editval fetch`, `inspect` and `prompts`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from editval.benchmarks.published import NAMES, published
from editval.cli import console, options
from editval.support.events import log
from editval.support.names import counted, first_few, windows_advice

app = typer.Typer()

_FILES_SHOWN = 10


class _WithBenchmarks(TyperCommand):
    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Benchmarks"):
            formatter.write_dl([(name, published(name).help) for name in NAMES])


@app.command(cls=_WithBenchmarks)
def fetch(
    benchmark: options.Benchmark = None,
    coco: Annotated[Path | None, typer.Option(metavar="DIR", help="Take the photos from this COCO folder.")] = None,
    edits: Annotated[str | None, typer.Option(metavar="FILE", help="A copy of the list, or hf:ORG/NAME.")] = None,
    columns: options.Columns = None,
    encoding: options.Encoding = None,
    edits_url: Annotated[str | None, typer.Option(metavar="URL", help="Address of a mirror's list.")] = None,
    photos_url: Annotated[str | None, typer.Option(metavar="URL", help="Base address of its photos.")] = None,
    as_json: options.Json = False,
) -> None:
    """Download a benchmark's list and photos ahead of time (default: EditVal's)."""
    from editval.api import benchmark as api

    texts = {"benchmark": benchmark, "encoding": encoding, "edits_url": edits_url, "photos_url": photos_url}
    with console.progress() as progress:
        got = api.fetch(coco=coco, edits=edits, columns=columns, **texts, progress=progress)
    if as_json:
        return console.print_json(got)
    kept = got["photos"] - got["downloaded"] - got["copied"]
    sources = {"downloaded": got["downloaded"], "copied": got["copied"], "already there": kept}
    print(f"{got['edits']} edits in {got['edits_path']}")
    print(f"{got['photos']} photos in {got['images_path']} ({', '.join(f'{n} {k}' for k, n in sources.items() if n)})")


@app.command(cls=_WithBenchmarks)
@options.takes(options.list_options)
def inspect(
    methods: Annotated[list[str] | None, typer.Argument(metavar="[METHOD_DIR]...", help="Folders of outputs.")] = None,
    readings: Annotated[bool, typer.Option("--readings", help="Show how the local judge reads each edit.")] = False,
    as_json: options.Json = False,
    **listed: Any,
) -> None:
    """Count the edits, and check folders of edited images before scoring."""
    from editval.api import benchmark as api

    selected = api.load_benchmark(**listed, fetch_photos=False)
    with console.progress() as progress:
        found = api.inspect(selected, methods or [], progress, readings=readings)
    if as_json:
        return console.print_json(found)
    heading = "Edit type" if found["noun"] == "type" else "Category"
    _print_benchmark(found, heading)
    if readings:
        _print_readings(found["readings"])
    for name, method in found["methods"].items():
        _print_method(name, method, heading)


@app.command()
@options.takes(options.list_options)
def prompts(
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="A .jsonl or .csv file (default: stdout).")] = None,
    templates: options.Templates = None,
    as_json: options.Json = False,
    **listed: Any,
) -> None:
    """Export each edit's instruction, captions, source photo and output path."""
    from editval.api import prompts as api
    from editval.api.benchmark import load_benchmark

    if out is not None:
        api.check_prompts_file(out, listed["edits"])
    with console.progress() as progress:
        rows = api.prompt_rows(load_benchmark(**listed, fetch_photos=False), templates, progress)
    if out is not None:
        api.write_prompts(rows, out)
        log.info(f"Wrote the prompts of {counted(len(rows), 'edit')} to {out}")
    if as_json:
        console.print_json(rows)
    elif out is None:
        print(api.as_jsonl(rows), end="")


def _print_benchmark(found: dict[str, Any], heading: str) -> None:
    name = found["name"] + (" (the official list)" if found["official"] else "")
    selection = f", selected by {', '.join(f'--{option}' for option in found['selection'])}" * bool(found["selection"])
    of_classes = f", {len(found['classes'])} classes" if found["classes"] else ""
    print(f"{name}: {counted(found['edits'], 'edit')}, {counted(found['photos'], 'photo')}{of_classes}{selection}")
    if found["images_path"] is None:
        print("Source photos: no folder given (--images)")
    else:
        missing = found["sought"]
        damaged = f", {len(found['unreadable_photos'])} unreadable" * bool(found["unreadable_photos"])
        print(
            f"Source photos: {found['photos'] - len(missing)} of {found['photos']} in {found['images_path']}{damaged}"
        )
        if missing:
            print(f"  missing: {first_few(missing)}{windows_advice(missing[0])}")
    _print_table((heading, "Edits"), list(found["types"].items()))
    classes = [
        (name, sum(counts.values()), ", ".join(f"{edit_type} {n}" for edit_type, n in counts.items()))
        for name, counts in found["classes"].items()
    ]
    if classes:
        _print_table(("Class", "Edits", f"By {found['noun']}"), classes)
    for warning in found["warnings"]:
        log.warning(warning)


def _print_readings(readings: dict[str, dict[str, Any]]) -> None:
    for name, reading in readings.items():
        outcome = f"refused: {reading['refusal']}" if reading["refusal"] else f"read as: {reading['summary']}"
        print(f"\n{name}: {reading['instruction']}\n  {outcome}")
    refused = sum(bool(reading["refusal"]) for reading in readings.values())
    print(f"\nThe local judge reads {len(readings) - refused} of the {counted(len(readings), 'instruction')}.")


def _print_method(name: str, method: dict[str, Any], heading: str) -> None:
    lacks = ", ".join(f"{len(method[kind])} {kind}" for kind in ("missing", "unreadable", "unmatched"))
    print(f"\n{name}: {method['found']} of {method['expected']} outputs found, {lacks}")
    if method["variants"]:
        print(f"Variants: {first_few(method['variants'])}")
    for kind, count in method["set_aside"].items():
        print(f"Set aside as {kind}: {counted(count, 'file')}")
    rows = [
        (edit_type, *counts.values(), "not run" if edit_type in method["not_run"] else "")
        for edit_type, counts in method["types"].items()
    ]
    _print_table((heading, "Expected", "Found", "Missing", "Unreadable", ""), rows)
    why = method["why_missing"]
    _print_files("Missing", [f"{file}: {why[file]}" if file in why else file for file in method["missing_where_run"]])
    _print_files("Unreadable", [f"{item['file']}: {item['reason']}" for item in method["unreadable"]])
    hints = {item["file"]: item["likely"] for item in method["unmatched"]}
    _print_files("Unmatched", [f"{file}: did you mean {likely}?" if likely else file for file, likely in hints.items()])
    for warning in method["warnings"]:
        log.warning(f"{name}: {warning}")


def _print_files(title: str, lines: list[str]) -> None:
    if lines:
        print(f"\n{title}:", *lines[:_FILES_SHOWN], sep="\n  ")
    if len(lines) > _FILES_SHOWN:
        print(f"  ... and {len(lines) - _FILES_SHOWN} more; --json lists them all")


def _print_table(header: Sequence[str], rows: Sequence[Sequence[str | int]]) -> None:
    """Plain columns, since importing Rich would take longer than the rest of `inspect`."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(header, *rows, strict=True)]
    aligns = [">" if isinstance(cell, int) else "<" for cell in rows[0]]
    print()
    for row in (header, *rows):
        print("  ".join(f"{cell:{a}{w}}" for cell, a, w in zip(row, aligns, widths, strict=True)).rstrip())
