"""An editor that is a command line. It is split into words once and run without a shell, so a prompt stays one word."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from editval.editors.function import row_picture
from editval.editors.spec import EditorSpec, split_command
from editval.editors.tasks import ROW_VALUES, TEXTS, EditFailedError, Loaded, Made, Task
from editval.imaging.decode import decode, encode, read_bytes
from editval.model.variants import setting_text
from editval.support.errors import InputError, UnreadableImageError
from editval.support.names import did_you_mean
from editval.support.placeholders import fill, placeholders

_OFFERED = ("image", "input", *TEXTS, "class", "from", "seed", "state", *ROW_VALUES)
_SHELL_WORDS = {"|", "||", "&&", ";", "&", ">", ">>", "<", "2>", "2>&1"}
_LOG_BYTES = 4000


class CommandEditor:
    def __init__(self, spec: EditorSpec) -> None:
        self._folder = spec.folder
        self._edit = _words(str(spec.target), spec, (*_OFFERED, "output"))
        self._prepare = _words(str(spec.prepare), spec, _OFFERED) if spec.prepare else []
        for name in spec.settings:
            if name not in _needs(self._edit + self._prepare):
                raise InputError(f"the setting {name!r} is not used: the command line has no {{{name}}}")
        self.loaded = Loaded.asking_for(_needs(self._edit + self._prepare), spec.settings, _needs(self._prepare))

    def prepare(self, photo: bytes, task: Task, state: Path) -> None:
        self._run(self._prepare, photo, task, state)

    def edit(self, photo: bytes, task: Task, state: Path) -> Made:
        return Made(self._run(self._edit, photo, task, state))

    def _run(self, words: list[str], photo: bytes, task: Task, state: Path) -> bytes:
        # Beside `state`, in the worker's scratch folder, which is cleared even when this process is killed.
        with tempfile.TemporaryDirectory(dir=state.parent, ignore_cleanup_errors=True) as name:
            source, output, log = Path(name, "photo", "source.png"), Path(name, "output.png"), Path(name, "log")
            source.parent.mkdir()
            source.write_bytes(encode(decode(photo), compress_level=1))
            values = task.values | {name: setting_text(value) for name, value in task.settings.items()}
            values |= {"image": source, "input": source, "output": output, "state": state}
            for picture, data in task.pictures.items():
                values[picture] = path = Path(name, f"{picture}.png")
                path.write_bytes(encode(row_picture(picture, data), compress_level=1))
            with log.open("w+b") as file:
                command = [fill(word, values) for word in words]
                status = subprocess.call(command, cwd=self._folder, stdin=subprocess.DEVNULL, stdout=file, stderr=file)
                file.seek(max(0, log.stat().st_size - _LOG_BYTES))
                printed = file.read().decode(errors="replace").strip()
            if status:
                last = f": {printed.splitlines()[-1]}" if printed else ""
                raise EditFailedError(f"the command {ending(status)}{last}", printed)
            if words is self._prepare:
                return b""
            if not output.exists():
                raise EditFailedError("the command wrote nothing to {output}", printed)
            try:
                return checked_png(read_bytes(output))
            except UnreadableImageError as error:
                raise EditFailedError(f"the command's output is unreadable: {error}", printed) from error


def checked_png(data: bytes) -> bytes:
    """An image file as a PNG. One that is a PNG already stays as it is."""
    image = decode(data)
    return data if data.startswith(b"\x89PNG") else encode(image)


def ending(status: int) -> str:
    """How a process ended."""
    return (
        f"exited with status {status}"
        if status >= 0
        else f"was killed by signal {-status} ({signal.strsignal(-status)})"
    )


def _needs(words: list[str]) -> tuple[str, ...]:
    return tuple(name for word in words for name in placeholders(word))


def _words(line: str, spec: EditorSpec, offered: tuple[str, ...]) -> list[str]:
    words = [os.path.expanduser(word) for word in split_command(line)]  # noqa: PTH111 (Path would tidy other words)
    for word in words:
        if word in _SHELL_WORDS and f" {word} " in f"{line} ":
            raise InputError(f"the command line is run without a shell, so {word!r} cannot work; put it in a script")
    if re.match(r"\w+=", words[0]):
        raise InputError("the command line is run without a shell; to set a variable, start it with `env`")
    known = (*offered, *spec.settings)
    for name in _needs(words):
        if name not in known:
            raise InputError(f"unknown placeholder {{{name}}}: give --set {name}=VALUE, or {did_you_mean(name, known)}")
    spec.require(_needs(words), "the command line")
    program = str(Path(spec.folder, words[0])) if "/" in words[0] else words[0]
    if not placeholders(words[0]) and not shutil.which(program):
        raise InputError(f"the program {words[0]!r} was not found, or may not be run")
    return words
