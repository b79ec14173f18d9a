"""The `editval` command: arguments and printing. Each command imports its work late, so that --help is quick."""

import io
import logging
import sys
from typing import Annotated

import typer

import editval
from editval.cli import benchmark, compare, edit, figure, report, score, study, validate
from editval.cli.options import with_ray_address
from editval.support.errors import EditValError
from editval.support.events import log

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for module in (benchmark, edit, score, validate, report, figure, compare):
    app.add_typer(module.app)
app.add_typer(study.app, name="study")


def _version(asked: bool) -> None:
    if asked:
        print(f"editval {editval.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_version, is_eager=True, help="Show it.")] = False,
) -> None:
    """Benchmark text-guided image editors. Start with `editval demo`."""


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # sys.stderr is looked up each time, since a progress bar swaps it to keep itself below the messages.
        print(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage(), file=sys.stderr)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal cannot show must not end the command
        sys.stdout.reconfigure(errors="backslashreplace")
    log.handlers = [_Warnings()]
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app(with_ray_address(sys.argv[1:]), prog_name="editval")
    except EditValError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        print(f"error: {error.strerror or error}{place}. Finished work is kept.", file=sys.stderr)
        sys.exit(1)
