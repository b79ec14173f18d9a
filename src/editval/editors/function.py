"""An editor that is a Python function."""

import asyncio
import inspect
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from editval.editors.caller import seed_everything
from editval.editors.spec import EditorSpec, Target, label
from editval.editors.tasks import ROW_VALUES, TEXTS, EditFailedError, Editor, Loaded, Result, Task
from editval.imaging.decode import MAX_PIXELS, encode
from editval.imaging.from_memory import as_image
from editval.support.errors import InputError
from editval.support.names import did_you_mean
from editval.support.user_code import import_function

_OFFERED = ("image", "images", *TEXTS, "from_state", "edit", "seed", "state")


class FunctionEditor(Editor):
    def __init__(self, spec: EditorSpec) -> None:
        self._edit = _Call(spec.target, spec, (*_OFFERED, "prepared") if spec.prepare else _OFFERED, unnamed=2)
        self._prepare = _Call(spec.prepare, spec, _OFFERED, unnamed=1) if spec.prepare else None
        self._prepared: Any = None
        to_prepare = self._prepare.needs if self._prepare else ()
        needs, name = (*self._edit.needs, *to_prepare), self._edit.name
        if unused := [setting for setting in spec.settings if setting not in needs]:
            raise InputError(f"{name} takes no setting {unused[0]!r}; its signature is {self._edit.signature}")
        spec.require_all_inputs(needs, name, "give it a parameter `images`, which gets the list of them")
        self.loaded = Loaded.asking_for(needs, spec.settings, to_prepare)

    def prepare(self, task: Task, state: Path) -> None:
        assert self._prepare is not None
        self._prepared = None  # it may hold a model, which should be gone before the next one is made
        self._prepared = self._prepare(task.values | task.pictures() | {"state": state})

    def edit(self, task: Task, state: Path) -> Result:
        return Result(as_png(self._edit(task.values | task.pictures() | {"state": state, "prepared": self._prepared})))


def as_png(returned: object) -> bytes:
    """From a Pillow image, an array or a tensor."""
    if isinstance(returned, np.ndarray) and returned.dtype == np.uint8 and returned.shape[2:] in ((3,), (4,)):
        returned = Image.fromarray(returned)  # as Pillow reads it, however few rows it has
    try:
        image = returned if isinstance(returned, Image.Image) else as_image(returned)
    except InputError as error:
        raise EditFailedError(f"returned {error}") from error
    if not 0 < image.width * image.height <= MAX_PIXELS:
        raise EditFailedError(f"returned an image of {image.width}×{image.height} pixels")
    if image.mode in ("F", "I"):
        raise EditFailedError(f"returned an image of mode {image.mode}, whose range is not known; convert it to RGB")
    return encode(image if image.mode in ("RGB", "RGBA", "L", "LA", "P", "I;16") else image.convert("RGB"))


class _Call:
    """A function, and the value that each of its parameters gets. The first `unnamed` may have any name."""

    def __init__(self, target: Target, spec: EditorSpec, offered: tuple[str, ...], unnamed: int) -> None:
        self.name = label("function", target)
        self._function = target if callable(target) else import_function(target, Path(spec.folder), "editor")
        try:
            self.signature = inspect.signature(self._function)
        except (TypeError, ValueError) as error:
            raise InputError(f"cannot read the parameters of {self.name}; wrap it in a plain function") from error
        known = (*offered, *spec.settings)
        self._positional: list[str] = []
        self._named: dict[str, str] = {}
        #: Parameters that keep their default for an edit that has no such value.
        self._optional: set[str] = set()
        for position, (name, parameter) in enumerate(self.signature.parameters.items()):
            by_place = ("image", "prompt")[position:unnamed]
            if parameter.kind is parameter.VAR_POSITIONAL:
                self._positional += [*self._named.values(), *by_place] if by_place else []
                self._named = {} if by_place else self._named
            elif parameter.kind is parameter.VAR_KEYWORD:
                self._named |= {setting: setting for setting in spec.settings}
            elif value := self._value_for(parameter, known, by_place[0] if by_place else None, spec.on_table):
                if parameter.kind is parameter.POSITIONAL_ONLY:
                    self._positional.append(value)
                else:
                    self._named[name] = value
                    if parameter.default is not parameter.empty and value in spec.lacking.keys() - spec.settings:
                        self._optional.add(value)
        self.needs = (*self._positional, *self._named.values())
        #: A function may call the one photo `images`, and not expect a list. The first call to succeed settles it.
        self._in_doubt = self.needs[:1] == ("images",) and spec.most_inputs[0] == 1 and "images" not in spec.settings
        self._takes_list = True
        spec.require([*self._positional, *(n for n in self._named.values() if n not in self._optional)], self.name)

    def __call__(self, values: dict[str, Any]) -> Any:
        try:
            result = self._run(values, as_list=self._takes_list)
        except (AttributeError, TypeError) as error:
            if not self._in_doubt:
                raise
            try:
                result, self._takes_list = self._run(values, as_list=False), False
            except (AttributeError, TypeError):
                raise error from None
        self._in_doubt = False
        return result

    def _run(self, values: dict[str, Any], *, as_list: bool) -> Any:
        values = values if as_list else values | {"images": values["image"]}
        seed_everything(values["seed"])
        named = {key: values[n] for key, n in self._named.items() if n not in self._optional or values.get(n)}
        result = self._function(*(values[n] for n in self._positional), **named)
        return asyncio.run(result) if inspect.iscoroutine(result) else result

    def _value_for(
        self, parameter: inspect.Parameter, known: tuple[str, ...], by_place: str | None, on_table: bool
    ) -> str | None:
        """None leaves it to its default.

        On a nested list, the names of `ROW_VALUES` come last, so a function may go on using them for its own ends.
        """
        name, required = parameter.name, parameter.default is parameter.empty
        by_place = by_place if required and by_place not in self.signature.parameters else None
        if name in known or (name in ROW_VALUES and on_table and by_place != "image"):
            return name
        if by_place or not required:
            return by_place
        if name in ROW_VALUES:
            return name
        remedy = "--prepare" if name == "prepared" else f"--set {name}=VALUE"
        hint = did_you_mean(name, (*known, *ROW_VALUES))
        raise InputError(f"{self.name} needs a value for {name!r}: give {remedy}, or {hint}")
