"""`{name}` in users' templates and command lines. Unlike `str.format`, it reaches no attribute and takes no format."""

import re
from collections.abc import Mapping

_PLACEHOLDER = re.compile(r"\{\{([A-Za-z_][\w-]*)\}\}|\{([A-Za-z_][\w-]*)\}")


def placeholders(text: str) -> list[str]:
    return [match[2] for match in _PLACEHOLDER.finditer(text) if match[2]]


def fill(text: str, values: Mapping[str, object]) -> str:
    """Values go in once, so braces in them stay. `{{name}}` gives the text `{name}`."""
    return _PLACEHOLDER.sub(lambda match: str(values[match[2]]) if match[2] else f"{{{match[1]}}}", text)
