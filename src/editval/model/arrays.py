"""Names for the array types that cross layers."""

from typing import Any

from numpy.typing import NDArray

Floats = NDArray[Any]
Mask = NDArray[Any]
#: What a model makes of one image or text, as named arrays.
Features = dict[str, Floats]
