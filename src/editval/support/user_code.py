"""Loading a user's function from `file.py:name` or `module:name`. Its `role` is "editor", "judge" or "metric"."""

import importlib
import importlib.util
import inspect
import math
import re
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from editval.support.errors import InputError
from editval.support.fingerprint import digest_json
from editval.support.names import did_you_mean

FUNCTION = re.compile(r"(?P<place>.+\.py|[^\W\d][\w.]*):(?P<name>[^\W\d][\w.]*)|(?P<file>.+\.py)")


class UserFunction:
    """A function, what records call it, and a digest of its code."""

    def __init__(self, target: str | Callable[..., Any], role: str) -> None:
        self.call = target if callable(target) else import_function(target, Path.cwd(), role)
        self.name = function_label(target, role)
        code = _plain_function(self.call)
        sources = []
        # A function that is given by its file is known by all of that file. One from Python may live in a training
        # script, whose other lines change without changing it.
        for part in (code,) if callable(target) else (code, inspect.getmodule(code)):
            with suppress(OSError, TypeError):
                sources.append(inspect.getsource(part))  # type: ignore[arg-type]
        self.digest = digest_json([self.name, *sources])[:16]


def as_number(value: object) -> float | None:
    """A finite number, also out of a NumPy or torch scalar. None for anything else."""
    if isinstance(value, str | bytes):
        return None
    try:
        number = float(value.item() if hasattr(value, "item") else value)  # type: ignore[arg-type]
    except (TypeError, ValueError, RuntimeError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def function_label(target: str | Callable[..., Any], role: str) -> str:
    """A file goes by its name alone, so that a project may move."""
    if callable(target):
        function = _plain_function(target)
        return f"{function.__module__}:{function.__qualname__}"
    place, name = split_function(target, role)
    return f"{Path(place).name}:{name}"


def _plain_function(target: Callable[..., Any]) -> Any:
    """The function in a `functools.partial`, or the class of a callable object."""
    function = getattr(target, "func", target)
    return function if hasattr(function, "__qualname__") else type(function)


def split_function(target: str, role: str) -> tuple[str, str]:
    """The file or module, and the name in it. A file alone stands for its `edit`, `judge` or `metric`."""
    match = FUNCTION.fullmatch(target)
    if not match:
        raise InputError(f"{target!r} does not name a function; write file.py:name or module:name")
    if match["file"]:
        return match["file"], "edit" if role == "editor" else role
    return match["place"], match["name"]


def import_function(target: str, folder: Path, role: str, also: type = type) -> Callable[..., Any]:
    place, name = split_function(target, role)
    path = (folder / Path(place).expanduser()).resolve() if place.endswith(".py") else None
    if path is not None and not path.is_file():
        raise InputError(f"the {role}'s file {place} does not exist")
    home = str(path.parent if path else folder)
    if home not in sys.path[:1]:
        sys.path.insert(0, home)
    try:
        module = _import_file(path) if path else importlib.import_module(place)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot import {place}: {type(error).__name__}: {error}{_last_line(error)}") from error
    try:
        function: Any = reduce(getattr, name.split("."), module)
    except AttributeError as error:
        names = [key for key, value in vars(module).items() if inspect.isfunction(value) or inspect.isclass(value)]
        hint = did_you_mean(name, names) if names else "it defines no function"
        raise InputError(f"{place} has no {name!r}; {hint}") from error
    if not callable(function) and not isinstance(function, also):
        raise InputError(f"{target} is of type {type(function).__name__}, not a function")
    return function  # type: ignore[no-any-return]


def _import_file(path: Path) -> ModuleType:
    """Under its own name, as its neighbours would import it, unless another module has that name."""
    for name in (path.stem.replace(".", "_"), f"_user_{path.stem}"):
        if name not in sys.modules:
            break
        if getattr(sys.modules[name], "__file__", None) == str(path):
            return sys.modules[name]
    found = importlib.util.spec_from_file_location(name, path)
    assert found is not None and found.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(found)
    try:
        # Not through the bytecode cache, which misses a change that keeps the file's size within the same second.
        exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _last_line(error: BaseException) -> str:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if "importlib" not in f.filename]
    return f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames and frames[-1].filename != __file__ else ""
