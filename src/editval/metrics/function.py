"""A user's own function as a metric."""

import inspect
import re
from collections.abc import Callable
from typing import Any

from editval.judges.base import Case
from editval.model.records import Extra, MetricInfo
from editval.support.errors import EditValError, InputError
from editval.support.user_code import UserFunction, as_number

#: The parameters that it may name, and the parts of an edit that its values then depend on.
_BY_NAME: dict[str, tuple[Extra, ...]] = {
    "instruction": (),
    "sources": (),
    "reference": ("reference",),
    "mask": ("mask",),
    "edit": ("source_caption", "target_caption"),
}


class FunctionMetric:
    """Called as `metric(source, edited)`, and given by name whichever of `_BY_NAME` it has parameters for."""

    needs = ()
    cacheable = False

    def __init__(self, target: str | Callable[..., Any]) -> None:
        self._function = function = UserFunction(target, "metric")
        try:
            signature = inspect.signature(function.call)
            further = list(signature.parameters.values())[2:]
            self._named = {p.name: p.name for p in further if p.name in _BY_NAME}
            if further and further[0].name not in _BY_NAME and further[0].default is further[0].empty:
                self._named[further[0].name] = "instruction"  # the third, as for a judge
            signature.bind(None, None, **self._named)
        except (TypeError, ValueError) as error:
            wanted = f"(source, edited), and may take {', '.join(_BY_NAME)}"
            raise InputError(f"the metric {function.name} must take {wanted}: {error}") from error
        name = re.split(r"[:.]", function.name)[-1].strip("<>")
        self.info = MetricInfo(
            name=name,
            title=name,
            higher_is_better=bool(getattr(function.call, "higher_is_better", True)),
            checkpoint=f"{function.name}@{function.digest}",
            compared_with="the reference or the source" if "reference" in self._named else "the source",
            uses=[extra for name in self._named.values() for extra in _BY_NAME[name]],
        )

    def __call__(self, case: Case) -> float | None:
        edit = case.edit
        # Copies, since the next metric is given the same pictures.
        reference, mask = (
            image.copy() if name in self._named and (image := getattr(case, name)) else None
            for name in ("reference", "mask")
        )
        sources = [image.copy() for image in case.sources]
        offered = dict(zip(_BY_NAME, (edit.instruction, sources, reference, mask, edit), strict=True))
        named = {parameter: offered[value] for parameter, value in self._named.items()}
        problem = f"the metric {self._function.name}, on the edit {edit.id!r},"
        try:
            value = self._function.call(sources[0], case.edited.copy(), **named)
        except Exception as error:
            raise EditValError(f"{problem} raised {type(error).__name__}: {error}") from error
        if value is not None and as_number(value) is None:
            raise EditValError(f"{problem} returned {value!r:.80}, not a finite number or None")
        return as_number(value)
