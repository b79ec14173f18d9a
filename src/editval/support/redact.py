"""Taking what belongs to one machine or person out of text that will be published."""

import re
from pathlib import Path
from typing import Any

_ADDRESS = re.compile(r"\b(?!file:)([a-z][a-z0-9+]{1,15}://)(?:[^\s/@]*@)?([^\s?#\"']*)(?:[?#][^\s\"']*)?", re.I)
# A folder's name may have spaces, but a path ends at an option or at the start of another path.
_FOLDER = r"[^\s\\/\"']+(?: (?![-~])[^\s\\/\"']+){0,4}[\\/]+"
_FOLDERS = re.compile(rf"(?<![\w./\\…}}])(?:file://|~\w*|[A-Za-z]:|\.\.)?(?<!:(?=//))[\\/]+(?:{_FOLDER})+")
_SECRET = r"(?:\w+[_-])*(?:api[_-]?key|secret|password|authorization|(?:access|auth|api|hf)[_-]token)"
_SECRET_NAME = re.compile(rf"{_SECRET}|token|key", re.I)
_SECRET_IN_TEXT = re.compile(
    rf"((?<![\w])(?:{_SECRET}[=:]\s?|--(?:{_SECRET}|token)[= ]|Bearer ))(?:Bearer )?[^\s\"']+", re.I
)
_MAX_TEXT = 4000

#: What is published of the record that `editval edit` left.
GENERATION_FIELDS = ("editor", "details", "settings", "seeds", "prompts_version", "seconds_per_edit")


def redact_text(text: str) -> str:
    """Paths keep only their last part. Addresses lose their login and query, and named secrets their value."""
    text = text[:_MAX_TEXT]
    if "/" in text or "\\" in text:
        home = str(Path.home())
        text = re.sub(rf"(?<![\w.]){re.escape(home)}(?![\w.-])", "~", text) if len(home) > 1 else text
        text = _FOLDERS.sub("…/", _ADDRESS.sub(r"\1\2", text))
    return _SECRET_IN_TEXT.sub(r"\1…", text)


def redact(value: Any) -> Any:
    """`redact_text` for every text in a JSON value."""
    if isinstance(value, dict):
        return {redact_text(k): "…" if _SECRET_NAME.fullmatch(k) else redact(v) for k, v in value.items()}
    if isinstance(value, list):
        return [redact(item) for item in value]
    return redact_text(value) if isinstance(value, str) else value


def public_generation(generation: dict[str, Any] | None) -> dict[str, Any] | None:
    if generation is None:
        return None
    return {name: redact(generation[name]) for name in GENERATION_FIELDS if generation.get(name) is not None}
