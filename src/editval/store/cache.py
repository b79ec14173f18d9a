"""The cache of observations, features and endpoint replies: one SQLite file, keyed by content.

Any number of runs may share it. Every `put` is a transaction, so a kill or a full disk loses only that batch.
"""

import io
import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self, get_args

from editval.store.location import cache_dir
from editval.support.errors import EditValError

if TYPE_CHECKING:
    from editval.model.arrays import Features

Kind = Literal["observations", "features", "texts", "replies", "verdicts"]
KINDS: tuple[Kind, ...] = get_args(Kind)
_DAY = 86400
_KEYS_PER_QUERY = 500

# A child that is forked during another thread's query would find the file locked for ever.
_QUERYING = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_QUERYING.acquire, after_in_parent=_QUERYING.release, after_in_child=_QUERYING.release)


class Cache:
    def __init__(self) -> None:
        self.path: Path = cache_dir() / "cache-1.sqlite"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._explained():
            # The default rollback journal is kept: unlike WAL it also works in a home folder on a network disk.
            self._db = sqlite3.connect(self.path, timeout=120, isolation_level="IMMEDIATE")
            self._db.execute(
                "CREATE TABLE IF NOT EXISTS entries "
                "(kind TEXT, key TEXT, day INTEGER, size INTEGER, value BLOB, PRIMARY KEY (kind, key))"
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with _QUERYING:
            self._db.close()

    def get(self, kind: Kind, keys: Iterable[str]) -> dict[str, bytes]:
        """The entries that are there. They count as used today."""
        wanted = list(keys)
        found: dict[str, bytes] = {}
        for start in range(0, len(wanted), _KEYS_PER_QUERY):
            part = wanted[start : start + _KEYS_PER_QUERY]
            found |= self._select(kind, f"key IN ({','.join('?' * len(part))})", part)
        return found

    def get_under(self, kind: Kind, prefix: str) -> dict[str, bytes]:
        return self._select(kind, "key >= ? AND key < ?", [prefix, prefix + "\U0010ffff"])

    def _select(self, kind: Kind, condition: str, values: list[str]) -> dict[str, bytes]:
        with self._explained():
            query = f"SELECT key, day, value FROM entries WHERE kind = ? AND {condition}"
            rows = self._db.execute(query, [kind, *values]).fetchall()
            if stale := [(_today(), kind, key) for key, day, _ in rows if day < _today()]:
                with self._db:
                    self._db.executemany("UPDATE entries SET day = ? WHERE kind = ? AND key = ?", stale)
        return {key: value for key, _, value in rows}

    def put(self, entries: Mapping[Kind, Mapping[str, bytes]]) -> None:
        rows = [(kind, key, _today(), len(v), v) for kind, values in entries.items() for key, v in values.items()]
        if rows:
            with self._explained(), self._db:
                self._db.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", rows)

    def sizes(self) -> dict[str, dict[str, int]]:
        with self._explained():
            rows = self._db.execute("SELECT kind, count(*), sum(size) FROM entries GROUP BY kind").fetchall()
        empty: dict[str, dict[str, int]] = {kind: {"entries": 0, "bytes": 0} for kind in KINDS}
        return empty | {kind: {"entries": count, "bytes": size} for kind, count, size in rows}

    def prune(self, *, unused_days: int | None = None, max_bytes: int | None = None) -> int:
        """Drop what was not used lately, then as much as it takes to fit. Returns the number of entries dropped.

        Features go first, being large and cheap to make again; replies and verdicts last, as they cost most.
        """
        with self._explained():
            with self._db:
                order = "kind != 'features', kind IN ('replies', 'verdicts'), day"
                rows = self._db.execute(f"SELECT rowid, day, size FROM entries ORDER BY {order}").fetchall()
                doomed = {row for row, day, _ in rows if unused_days is not None and day <= _today() - unused_days}
                left = sum(size for row, _, size in rows if row not in doomed)
                for row, _, size in rows:
                    if max_bytes is not None and left > max_bytes and row not in doomed:
                        doomed.add(row)
                        left -= size
                self._db.executemany("DELETE FROM entries WHERE rowid = ?", [(row,) for row in doomed])
            self._db.execute("VACUUM")
        return len(doomed)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with _QUERYING:
                yield
        except sqlite3.OperationalError as error:
            raise EditValError(
                f"cannot use the cache {self.path}: {error}. If the disk is full, free some space and repeat the "
                "command, which resumes; EDITVAL_CACHE moves the cache."
            ) from error
        except sqlite3.DatabaseError as error:
            raise EditValError(f"the cache {self.path} is damaged ({error}); delete it, no run is lost") from error


def _today() -> int:
    return int(time.time() // _DAY)


def pack(features: "Features") -> bytes:
    import numpy as np

    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **features)
    return buffer.getvalue()


def unpack(data: bytes) -> "Features":
    import numpy as np

    return dict(np.load(io.BytesIO(data), allow_pickle=False))
