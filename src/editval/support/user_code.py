"""Loading a user's function from `file.py:name` or `module:name`. Its `role` is "editor", "judge" or "metric"."""

import importlib
import importlib.util
import inspect
import math
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum
from functools import partial, reduce
from os import PathLike, fspath
from pathlib import Path
from types import ModuleType
from typing import Any

from editval.support.errors import InputError
from editval.support.fingerprint import digest_json
from editval.support.names import did_you_mean

FUNCTION = re.compile(r"(?P<place>.+\.py|[^\W\d][\w.]*):(?P<name>[^\W\d][\w.]*)|(?P<file>.+\.py)")
_SETTINGS = (bool, int, float, str, bytes, tuple, frozenset, PathLike, Enum)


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
        self.digest = digest_json([self.name, *sources, *_bound_values(self.call)])[:16]


def _bound_values(target: Any) -> Iterator[str]:
    """What makes two functions of one source differ: a partial's arguments, a closure's cells, an object's fields.

    A list or a dictionary in a closure or an object is more often a record of calls than a setting, and is left out.
    """
    if isinstance(target, partial):
        yield _described([target.args, target.keywords])
        yield from _bound_values(target.func)
        return
    owner = getattr(target, "__self__", target)
    values = {} if inspect.isroutine(owner) or inspect.ismodule(owner) else getattr(owner, "__dict__", {})
    if inspect.isfunction(target) and ("<locals>" in target.__qualname__ or target.__name__ == "<lambda>"):
        with suppress(ValueError):  # a cell that is not filled yet
            values = {
                **inspect.getclosurevars(target).nonlocals,
                "": target.__defaults__,
                **(target.__kwdefaults__ or {}),
            }
    if settings := {name: value for name, value in values.items() if isinstance(value, _SETTINGS)}:
        yield _described(settings)


def _described(value: Any) -> str:
    """The same in every process, which the `repr` of most objects is not."""
    if isinstance(value, dict | set | frozenset):
        return str(sorted(map(_described, value.items() if isinstance(value, dict) else value)))
    if isinstance(value, list | tuple):
        return str(list(map(_described, value)))
    if callable(value) and hasattr(value, "__qualname__"):
        return f"{value.__module__}:{value.__qualname__}"
    if hasattr(value, "tolist"):
        return digest_json(repr(value.tolist()))
    return re.sub(r" at 0x[0-9a-f]+", "", repr(value), flags=re.IGNORECASE)


def anchored(value: Any) -> Any:
    """A file, a folder or "file.py:name" by its absolute path, so that another process finds it. Else as it is."""
    if not isinstance(value, str | PathLike):
        return value
    match = FUNCTION.fullmatch(text := fspath(value))
    path = Path(place := (match and match["place"]) or text).expanduser()
    return f"{path.absolute()}{text.removeprefix(place)}" if path.exists() and (not match or path.is_file()) else value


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
