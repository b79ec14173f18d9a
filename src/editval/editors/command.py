"""An editor that is a command line. It is split into words once and run without a shell, so a prompt stays one word."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from PIL import Image

from editval.editors.spec import EditorSpec, split_command
from editval.editors.tasks import ROW_VALUES, TEXTS, EditFailedError, Editor, Loaded, Result, Task
from editval.imaging.decode import decode, encode, read_bytes
from editval.model.variants import setting_text
from editval.support.errors import InputError, UnreadableImageError
from editval.support.names import did_you_mean
from editval.support.placeholders import fill, placeholders

_OFFERED = ("image", "images", "input", *TEXTS, "class", "from", "seed", "state", *ROW_VALUES)
_SHELL_WORDS = {"|", "||", "&&", ";", "&", ">", ">>", "<", "2>", "2>&1"}
_LOG_BYTES = 4000


class CommandEditor(Editor):
    def __init__(self, spec: EditorSpec) -> None:
        self._folder = spec.folder
        self._edit = _words(str(spec.target), spec, (*_OFFERED, "output"))
        self._prepare = _words(str(spec.prepare), spec, _OFFERED) if spec.prepare else []
        needs = _needs(self._edit + self._prepare)
        if unused := [setting for setting in spec.settings if setting not in needs]:
            raise InputError(f"the setting {unused[0]!r} is not used: the command line has no {{{unused[0]}}}")
        spec.require_all_inputs(needs, "the command line", "use {images} for them all, or add {image2} and so on")
        self.loaded = Loaded.asking_for(needs, spec.settings, _needs(self._prepare))

    def prepare(self, task: Task, state: Path) -> None:
        self._run(self._prepare, task, state)

    def edit(self, task: Task, state: Path) -> Result:
        return Result(self._run(self._edit, task, state))

    def _run(self, words: list[str], task: Task, state: Path) -> bytes:
        # Beside `state`, in the worker's scratch folder, which is cleared even when this process is killed.
        with tempfile.TemporaryDirectory(dir=state.parent, ignore_cleanup_errors=True) as scratch:
            output, log, pictures = Path(scratch, "output.png"), Path(scratch, "log"), task.pictures()
            paths = [_saved(image, scratch, "source.png") for image in pictures.pop("images", [pictures["image"]])]
            values = task.values | {name: setting_text(value) for name, value in task.settings.items()}
            values |= {"image": paths[0], "input": paths[0], "output": output, "state": state}
            for name in pictures.keys() & set(_needs(words)) - {"image"}:
                values[name] = _saved(pictures[name], scratch, f"{name}.png")
            command = [
                fill(word, {"images": path} | values)
                for word in words
                for path in (paths if "images" in placeholders(word) else paths[:1])
            ]
            with log.open("w+b") as file:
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


def _saved(image: Image.Image, scratch: str, name: str) -> Path:
    """Alone in a folder, for scripts that take one."""
    path = Path(tempfile.mkdtemp(dir=scratch), name)
    image.save(path, compress_level=1)
    return path


def checked_png(data: bytes) -> bytes:
    """An image file as a PNG. One that is a PNG already stays as it is."""
    image = decode(data)
    return data if data.startswith(b"\x89PNG") else encode(image)


def ending(status: int) -> str:
    """How a process ended."""
    if status >= 0:
        return f"exited with status {status}"
    return f"was killed by signal {-status} ({signal.strsignal(-status)})"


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
