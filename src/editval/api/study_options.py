"""Checking the options that the study's functions share."""

import math
import re
from urllib.parse import quote, urlsplit

from editval.study import folder as files
from editval.support.errors import InputError


def changed_rule(rule: files.Rule, keep_flagged: bool | None, min_seconds: float | None) -> files.Rule:
    check_range("--min-seconds", min_seconds, 0, 3600)
    return files.Rule(
        exclude=rule.exclude if keep_flagged is None else not keep_flagged,
        forgive_one_slip=rule.forgive_one_slip,
        min_seconds=rule.min_seconds if min_seconds is None else min_seconds,
    )


def check_range(option: str, value: float | None, least: float, most: float = math.inf) -> None:
    if value is not None and not least <= value <= most:
        allowed = f"at least {least}" if most == math.inf else f"from {least} to {most}"
        raise InputError(f"{option} must be {allowed}, not {value}")


def web_address(option: str, url: str) -> str:
    """Without its last slash, and with nothing in it that could end an HTML attribute."""
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not re.fullmatch(r"[\w.:\[\]-]+", parts.netloc) or set("?#") & set(url):
        raise InputError(f"{option} must be an address like https://example.org/study, with no query, not {url!r}")
    return f"{parts.scheme}://{parts.netloc}{quote(parts.path, safe='/%').rstrip('/')}"
