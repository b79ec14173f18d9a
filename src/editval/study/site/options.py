"""How a study is served. The study remembers this, so that a restart gives its raters the same site."""

from collections.abc import Mapping
from typing import Self

from editval.model.records import Record
from editval.study.database import Database


class ServingOptions(Record):
    """Only the fields that were given are stored."""

    host: str = "127.0.0.1"
    port: int = 8000
    public_url: str | None = None
    per_rater: int | None = None
    completion_code: str | None = None

    @classmethod
    def remembered(cls, database: Database) -> Self:
        with database.transaction(write=False) as db:
            stored = db.execute("SELECT value FROM settings WHERE name = 'serving'").fetchone()
        return cls.model_validate_json(stored[0]) if stored else cls()

    def remember(self, database: Database) -> None:
        """Port 0 asks for any free port this once, and is not kept."""
        given = self.model_dump_json(exclude_unset=True, exclude=None if self.port else {"port"})
        with database.transaction() as db:
            db.execute("INSERT OR REPLACE INTO settings VALUES ('serving', ?)", (given,))

    def as_flags(self, other_than: Mapping[str, object]) -> str:
        given = self.model_dump(exclude_unset=True, exclude=set(other_than))
        return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in given.items())
