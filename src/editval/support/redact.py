"""Keeping secrets out of records and logs, and what belongs to one machine out of text that will be published."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from editval.support.fingerprint import digest_json

#: The value of one of these names is a secret, however short.
_SURE_NAME = r"(?:api[_-]?key|secret|password|authorization|(?:access|auth|api|hf)[_-]token)"
#: Names with these endings also have harmless values, such as a learned token, so only a long value is hidden.
_LIKELY_NAME = r"(?:key|token|secret|password|passwd|authorization)"
_SHORTEST_LIKELY = 8
_OPTION = r"(?<![\w-])--?[\w-]{0,40}"
#: A value that starts with "<" is a learned token, and one that starts with "{" a placeholder.
_VALUE = r"[^\s'\"<{][^\s'\"]*"
#: Each pattern keeps its first group and hides the rest.
_LIKELY_SECRET = re.compile(
    rf"((?:{_OPTION}{_LIKELY_NAME}\s|{_LIKELY_NAME}=|bearer\s)['\"]?)[^\s'\"<{{&]{{{_SHORTEST_LIKELY},}}", re.I
)
#: Only a long unbroken run tells a key from a name such as `hf_flux2_step_1000`.
_LIKELY_KEY = re.compile(r"()\b(?:sk-|hf_)(?=[\w-]*[A-Z\d])[A-Za-z\d][\w-]{19,}")
_SECRETS = (
    re.compile(
        rf"((?:(?<![a-z\d]){_SURE_NAME}['\"]?[=:]\s?|{_OPTION}{_SURE_NAME}\s|(?<![\w-])--token[= ])"
        rf"['\"]?(?:(?:bearer|basic|token) )?+|(?<!\w)(?-i:Bearer) ){_VALUE}",
        re.I,
    ),
    _LIKELY_SECRET,
    re.compile(r"(://)[^/\s@]+(?=@)"),
    re.compile(r"()\b(?:sk-|hf_)(?=[\w-]{0,200}[A-Za-z\d]{20})(?=[\w-]*[A-Z\d]|[a-z]{20,}\b)[A-Za-z\d][\w-]*"),
    _LIKELY_KEY,
)
_SECRET_FIELD = re.compile(rf"(?:[\w-]+[_-])?{_SURE_NAME}|token|key", re.I)

_ADDRESS = re.compile(r"\b(?!file:)([a-z][a-z0-9+]{1,15}://)(?:[^\s/@]*@)?([^\s?#\"']*)(?:[?#][^\s\"']*)?", re.I)
# A folder's name may have spaces, but a path ends at an option or at the start of another path.
_FOLDER = r"[^\s\\/\"']+(?: (?![-~])[^\s\\/\"']+){0,4}[\\/]+"
_FOLDERS = re.compile(rf"(?<![\w./\\…}}])(?:file://|~\w*|[A-Za-z]:|\.\.)?(?<!:(?=//))[\\/]+(?:{_FOLDER})+")
_MAX_TEXT = 4000

#: What is published of the record that `editval edit` left.
GENERATION_FIELDS = ("editor", "details", "settings", "seeds", "prompts_version", "seconds_per_edit")


def hide_secrets(text: str, mark: str = "***", *, sure_only: bool = False) -> str:
    """Put `mark` in place of the values of names such as `api_key`, of logins, and of text shaped like a key."""
    for pattern in _SECRETS:
        text = text if sure_only and pattern in (_LIKELY_SECRET, _LIKELY_KEY) else pattern.sub(rf"\g<1>{mark}", text)
    return text


class Secrets:
    """Hides what `hide_secrets` does, and known values wherever they stand.

    Those are the `key`, and the values of environment variables and `named` pairs whose names are like a secret's.
    """

    def __init__(self, named: Iterable[tuple[str, object]] = (), key: str | None = None) -> None:
        pairs = list(named)
        sure = {*_secrets_in("", dict(os.environ)), (key or "").strip()}
        self._sure = sure | {secret for pair in pairs for secret in _secrets_in(*pair, _SURE_NAME)}
        self._all = sure | {secret for pair in pairs for secret in _secrets_in(*pair)}

    def mark(self, value: Any) -> str:
        """Tells apart values that `hide` makes equal and that may be no secrets, as `state_key=model_ema` is none.

        It is "" if there are none such, and too short to confirm a guess. Sure secrets may change without changing it.
        """
        shown = self.hide(value, sure_only=True)
        return "" if shown == self.hide(value) else digest_json(shown)[:4]

    def hide(self, value: Any, *, sure_only: bool = False) -> Any:
        """For every text in a JSON value."""
        if isinstance(value, dict):
            return {name: self.hide(item, sure_only=sure_only) for name, item in value.items()}
        if isinstance(value, list):
            return [self.hide(item, sure_only=sure_only) for item in value]
        if not isinstance(value, str):
            return value
        for secret in sorted(filter(None, self._sure if sure_only else self._all), key=len, reverse=True):
            value = value.replace(secret, "***")
        return hide_secrets(value, sure_only=sure_only).encode(errors="replace").decode()


def _secrets_in(name: str, value: object, names: str = _LIKELY_NAME) -> list[str]:
    if isinstance(value, dict):
        return [secret for pair in value.items() for secret in _secrets_in(*pair, names)]
    if not isinstance(value, str) or len(value) < _SHORTEST_LIKELY or value.startswith("<"):
        return []
    return [value] if re.search(f"{names}$", name, re.I) else []


def redact_text(text: str) -> str:
    """Paths keep only their last part. Addresses lose their login and query, and secrets their value."""
    text = text[:_MAX_TEXT]
    if "/" in text or "\\" in text:
        home = str(Path.home())
        text = re.sub(rf"(?<![\w.]){re.escape(home)}(?![\w.-])", "~", text) if len(home) > 1 else text
        text = _FOLDERS.sub("…/", _ADDRESS.sub(r"\1\2", text))
    return hide_secrets(text, "…")


def redact(value: Any) -> Any:
    """`redact_text` for every text in a JSON value."""
    if isinstance(value, dict):
        return {redact_text(k): "…" if _SECRET_FIELD.fullmatch(k) else redact(v) for k, v in value.items()}
    if isinstance(value, list):
        return [redact(item) for item in value]
    return redact_text(value) if isinstance(value, str) else value


def public_generation(generation: dict[str, Any] | None) -> dict[str, Any] | None:
    if generation is None:
        return None
    return {name: redact(generation[name]) for name in GENERATION_FIELDS if generation.get(name) is not None}
