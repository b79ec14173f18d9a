"""`editval cache`."""

import re
from typing import Any

from editval.store.cache import Cache
from editval.store.location import cache_dir
from editval.support.errors import InputError

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}


def cache(*, unused_days: int | None = None, max_size: str | None = None) -> dict[str, Any]:
    """The cache's contents, after pruning it if asked to. The downloaded benchmark is never pruned."""
    if unused_days is not None and unused_days < 0:
        raise InputError(f"the number of days cannot be negative: {unused_days}")
    max_bytes = None if max_size is None else _bytes(max_size)
    with Cache() as store:
        pruning = unused_days is not None or max_bytes is not None
        pruned = store.prune(unused_days=unused_days, max_bytes=max_bytes) if pruning else 0
        kinds = store.sizes()
    files = [path for path in cache_dir().rglob("*") if path.is_file()]
    downloads = [path.stat().st_size for path in files if not path.name.startswith(store.path.name)]
    return {
        "path": str(cache_dir()),
        "bytes": store.path.stat().st_size + sum(downloads),
        "kinds": kinds | {"downloads": {"entries": len(downloads), "bytes": sum(downloads)}},
        "pruned": pruned,
    }


def _bytes(size: str) -> int:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?([kmgt]?)i?b?", size.strip().lower())
    if not match:
        raise InputError(f"cannot read the size {size!r}; write it as 500MB or 2GB")
    return int(float(match[1]) * _UNITS[match[2]])
