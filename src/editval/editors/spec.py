"""Which editor the user means. A spec is plain data: nothing is imported, loaded or contacted to make one."""

import inspect
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, Literal

from editval.support.errors import InputError
from editval.support.fingerprint import digest_bytes, digest_file, digest_json
from editval.support.redact import Secrets
from editval.support.user_code import FUNCTION, function_label, split_function

Kind = Literal["function", "diffusers", "command", "endpoint"]
Target = str | Callable[..., Any]

_FORMS = (
    "give a function (file.py:name or module:name), a diffusers model (its id or folder), "
    "a quoted command line with {image} and {output}, or the address of an images/edits endpoint"
)


@dataclass(frozen=True)
class EditorSpec:
    kind: Kind
    target: Target
    prepare: Target | None = None
    #: Each setting's values, so that an editor can refuse one it does not take before the first edit.
    settings: dict[str, list[Any]] = field(default_factory=dict)
    #: Seconds for one edit; None waits for ever.
    timeout: float | None = None
    pipeline: str | None = None
    device: str = "auto"
    model: str | None = None
    api_key: str | None = field(default=None, repr=False)
    #: Where relative paths in `target` and `prepare` start.
    folder: str = field(default_factory=os.getcwd)
    #: Whether the edits are a table's rows, and not those of a nested list.
    on_table: bool = False
    #: The values that some selected edit lacks, by the name that an editor asks with, each with the advice to give.
    lacking: dict[str, str] = field(default_factory=dict)
    #: The selected edit with the most input pictures: how many, and its id.
    most_inputs: tuple[int, str] = (1, "")

    def require(self, names: Iterable[str], asker: str) -> None:
        for name in names:
            if name in self.lacking and name not in self.settings:
                raise InputError(f"{asker} needs each edit's {name}, {self.lacking[name]}")

    def require_all_inputs(self, asked: Iterable[str], asker: str, remedy: str) -> None:
        """An editor that saw only some of an edit's pictures would be scored on another task."""
        (count, edit), names = self.most_inputs, set(asked) - self.settings.keys()
        if "images" not in names and not names.issuperset(f"image{number}" for number in range(2, count + 1)):
            raise InputError(f"{asker} does not take the {count} input pictures of the edit {edit!r}; {remedy}")

    def secrets(self) -> Secrets:
        return Secrets(((name, value) for name, values in self.settings.items() for value in values), self.api_key)

    def hidden(self) -> dict[str, str]:
        """A record's `hidden`. A sweep may grow by values that are shown."""
        mark = self.secrets().mark
        marks = {f"--set {name}": "".join(sorted(map(mark, values))) for name, values in self.settings.items()}
        return {name: text for name, text in (marks | {"the editor": mark(self.title)}).items() if text}

    @property
    def title(self) -> str:
        """What a record and a report call the editor: its name, and the options that make it another method."""
        options = {"pipeline": self.pipeline, "model": self.model}
        options["prepare"] = None if self.prepare is None else label(self.kind, self.prepare)
        given = [f"--{name} {value}" for name, value in options.items() if value]
        return " ".join([label(self.kind, self.target), *given])

    @property
    def in_process(self) -> bool:
        """A live function cannot move to another process, and an endpoint has no need to."""
        return self.kind == "endpoint" or callable(self.target) or callable(self.prepare)


def kind_of(editor: Target) -> Kind:
    if callable(editor):
        return "function"
    if re.match(r"https?://", editor, re.IGNORECASE):
        return "endpoint"
    if "{output}" in editor:
        return "command"
    if os.path.isdir(editor):  # noqa: PTH112 (False, not an error, for a name that is too long)
        if not any(Path(editor).glob("*model_index.json")):
            raise InputError(f"the folder {editor} is not a diffusers pipeline: it has no model_index.json")
        return "diffusers"
    if re.search(r"\{\w+\}", editor):
        raise InputError("the command line needs {output}, the path that it must write the edited image to")
    if FUNCTION.fullmatch(editor):
        return "function"
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", editor):
        return "diffusers"
    raise InputError(f"cannot tell what editor {editor!r} is; {_FORMS}")


def split_command(line: str) -> list[str]:
    try:
        words = shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
    except ValueError as error:
        raise InputError(f"cannot read the command line: {str(error).lower()}") from error
    if not words:
        raise InputError("the command line is empty")
    return words


def label(kind: Kind, target: Target) -> str:
    """The editor's name in a record. A file or folder goes by the end of its path, so a project may move."""
    if callable(target) or kind == "function":
        return function_label(target, "editor")
    if kind == "endpoint":
        from editval.support.http import check_url, public_url

        check_url(target)
        return public_url(target).rstrip("/")
    if kind == "diffusers" and Path(target).is_dir():
        return "/".join(Path(target).resolve().parts[-2:]).lstrip("/")  # "run-7/final" says more than "final"
    if kind == "command":
        return " ".join(shlex.quote(word) if re.search(r"[\s'\"]|^$", word) else word for word in split_command(target))
    return target


def code_digest(spec: EditorSpec) -> str | None:
    """Of the source that the spec names directly, to notice that it was changed between two runs."""
    digests = [digest_file(path) for path in source_files(spec)]
    for target in filter(callable, (spec.target, spec.prepare)):
        with suppress(OSError, TypeError):
            digests.append(digest_bytes(inspect.getsource(getattr(target, "func", target)).encode()))
    return digest_json(digests)[:16] if digests else None


def source_files(spec: EditorSpec) -> list[Path]:
    texts = [text for text in (spec.target, spec.prepare) if isinstance(text, str)]
    return [path for text in texts for path in _files_named(spec, text) if path.is_file()]


def _files_named(spec: EditorSpec, target: str) -> list[Path]:
    if spec.kind == "command":
        scripts = [word for word in split_command(target) if word.endswith((".py", ".sh")) and len(word) < 255]
        return [Path(spec.folder, shutil.which(script) or script) for script in scripts]
    if spec.kind != "function":
        return []
    place, _ = split_function(target, "editor")
    if place.endswith(".py"):
        return [Path(spec.folder, Path(place).expanduser())]
    search: list[str] = [spec.folder, *sys.path]
    origin = None
    for part in place.split("."):
        found = PathFinder.find_spec(part, search)
        search, origin = (list(found.submodule_search_locations or []), found.origin) if found else ([], None)
    return [Path(origin)] if origin else []
