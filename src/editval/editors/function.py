"""An editor that is a Python function."""

import asyncio
import inspect
import random
import sys
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from editval.editors.spec import EditorSpec, Target, label
from editval.editors.tasks import TEXTS, EditFailedError, Loaded, Made, Task
from editval.imaging.decode import MAX_PIXELS, decode, encode
from editval.support.errors import InputError
from editval.support.names import did_you_mean
from editval.support.user_code import import_function

_OFFERED = ("image", *TEXTS, "from_state", "edit", "seed", "state")


class FunctionEditor:
    def __init__(self, spec: EditorSpec) -> None:
        self._edit = _Call(spec.target, spec, (*_OFFERED, "prepared") if spec.prepare else _OFFERED, unnamed=2)
        self._prepare = _Call(spec.prepare, spec, _OFFERED, unnamed=1) if spec.prepare else None
        self._prepared: Any = None
        needs = self._prepare.needs if self._prepare else ()
        for name in spec.settings:
            if name not in (*self._edit.needs, *needs):
                raise InputError(
                    f"{self._edit.name} takes no setting {name!r}; its signature is {self._edit.signature}"
                )
        self.loaded = Loaded({}, needs)

    def prepare(self, photo: bytes, task: Task, state: Path) -> None:
        assert self._prepare is not None
        self._prepared = None  # it may hold a model, which should be gone before the next one is made
        self._prepared = self._prepare(task.values | {"image": decode(photo), "state": state})

    def edit(self, photo: bytes, task: Task, state: Path) -> Made:
        given = {"image": decode(photo), "state": state, "prepared": self._prepared}
        return Made(as_png(self._edit(task.values | given)))


def as_png(image: object) -> bytes:
    if isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.ndim == 3 and image.shape[2] in (3, 4):
        image = Image.fromarray(image)
    if not isinstance(image, Image.Image):
        what = "None" if image is None else f"a value of type {type(image).__name__}"
        raise EditFailedError(f"returned {what}, not a Pillow image")
    if not 0 < image.width * image.height <= MAX_PIXELS:
        raise EditFailedError(f"returned an image of {image.width}×{image.height} pixels")
    if image.mode in ("F", "I"):
        raise EditFailedError(f"returned an image of mode {image.mode}, whose range is not known; convert it to RGB")
    return encode(image if image.mode in ("RGB", "RGBA", "L", "LA", "P", "I;16") else image.convert("RGB"))


def seed_everything(seed: int) -> None:
    """Seed the global generators, so that an editor that ignores its seed still repeats itself."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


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
        for position, (name, parameter) in enumerate(self.signature.parameters.items()):
            by_place = ("image", "prompt")[position:unnamed]
            required = parameter.default is parameter.empty
            if parameter.kind is parameter.VAR_POSITIONAL:
                self._positional += [*self._named.values(), *by_place] if by_place else []
                self._named = {} if by_place else self._named
            elif parameter.kind is parameter.VAR_KEYWORD:
                self._named |= {setting: setting for setting in spec.settings}
            elif name in known or (required and by_place and by_place[0] not in self.signature.parameters):
                value = name if name in known else by_place[0]
                if parameter.kind is parameter.POSITIONAL_ONLY:
                    self._positional.append(value)
                else:
                    self._named[name] = value
            elif required:
                remedy = "--prepare" if name == "prepared" else f"--set {name}=VALUE"
                raise InputError(
                    f"{self.name} needs a value for {name!r}: give {remedy}, or {did_you_mean(name, known)}"
                )
        self.needs = (*self._positional, *self._named.values())

    def __call__(self, values: dict[str, Any]) -> Any:
        seed_everything(values["seed"])
        result = self._function(
            *(values[n] for n in self._positional), **{k: values[n] for k, n in self._named.items()}
        )
        return asyncio.run(result) if inspect.iscoroutine(result) else result
