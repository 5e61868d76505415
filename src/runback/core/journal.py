"""The journal: one SQLite file that holds everything a run did.

Each write is its own transaction in a write-ahead log, so `kill -9` loses nothing that had
returned. Records are stored as JSON, and read back as the type that the caller names.
"""

import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec

from runback.core.database import Format
from runback.core.mounts import refuse_network
from runback.core.records import to_json

T = TypeVar("T")

FORMAT_VERSION = 1
_FORMAT = Format("journal", b"rbck", FORMAT_VERSION)

_SCHEMA = f"""
BEGIN;
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE problems (position INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE episodes (position INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE effects (
    address TEXT NOT NULL,
    request_hash TEXT NOT NULL,
    kind TEXT NOT NULL,
    outcome TEXT NOT NULL,
    PRIMARY KEY (address, request_hash)
);
{"; ".join(_FORMAT.stamp)};
COMMIT;
"""

_NOWHERE = Path("in memory")
_BELOW = "address > ?1 || '/' AND address < ?1 || '0'"  # '0' is the character after '/'.


class Journal:
    """An open journal. One process writes it; any number may read."""

    def __init__(self, path: Path, *, writable: bool) -> None:
        self.path = path
        self._writable = writable
        if writable and path is not _NOWHERE:
            refuse_network(path)
        with self._explained():
            uri = f"{path.absolute().as_uri()}?mode={'rwc' if writable else 'ro'}"
            place = ":memory:" if path is _NOWHERE else uri
            self._db = sqlite3.connect(place, uri=True, isolation_level=None)
            try:
                self._prepare()
            except BaseException:
                self._db.close()
                raise

    @classmethod
    def in_memory(cls) -> Self:
        """For work that calls no model, and is cheaper to do again than to keep."""
        return cls(_NOWHERE, writable=True)

    def _prepare(self) -> None:
        if self._writable and not self._one("SELECT count(*) FROM sqlite_master"):
            self._db.executescript(_SCHEMA)
        _FORMAT.check(self._db, self.path)
        if self._writable:
            self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._writable:
            # Back to a single file, which can be copied, or opened on read-only storage.
            # With a reader attached this fails, and the log stays beside it.
            with suppress(sqlite3.Error):
                self._db.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE;")
        self._db.close()

    def recall(self, address: str, request_hash: str, kind: type[T]) -> T | None:
        """The outcome of exactly this request at this address, if it has one."""
        query = "SELECT outcome FROM effects WHERE address = ? AND request_hash = ?"
        return next(self._records(kind, query, address, request_hash), None)

    def record(self, address: str, request_hash: str, kind: str, outcome: object) -> bool:
        """Returns whether this was the first outcome of the request. A later one is not kept."""
        row = address, request_hash, kind, to_json(outcome)
        with self._explained():
            inserted = self._db.execute("INSERT OR IGNORE INTO effects VALUES (?, ?, ?, ?)", row)
        return inserted.rowcount == 1

    def model_calls(self) -> int:
        return int(self._one("SELECT count(*) FROM effects WHERE kind = 'model'"))

    def outcomes(self, kind: str, of: type[T]) -> Iterator[T]:
        """Of one kind of effect, in the order in which they were recorded."""
        return self._records(of, "SELECT outcome FROM effects WHERE kind = ? ORDER BY rowid", kind)

    def calls_at(self, address: str, of: type[T]) -> list[T]:
        """The model's replies at this address, adopted ones too, in the order of recording."""
        query = "SELECT outcome FROM effects WHERE address = ? AND kind IN ('model', 'adopted')"
        return list(self._records(of, f"{query} ORDER BY rowid", address))

    def calls_below(self, address: str, of: type[T]) -> dict[str, T]:
        """The latest reply at each address below this one."""
        query = f"SELECT address, outcome FROM effects WHERE kind = 'model' AND {_BELOW}"
        with self._explained():
            rows = self._db.execute(f"{query} ORDER BY rowid", (address,))
            return {place: msgspec.json.decode(outcome, type=of) for place, outcome in rows}

    def cost(self) -> float:
        """What all the recorded calls cost, whether or not an episode still uses them."""
        total = "total(json_extract(outcome, '$.usage.cost'))"
        return float(self._one(f"SELECT {total} FROM effects WHERE kind = 'model'"))

    def mentions(self, pattern: re.Pattern[str]) -> set[str]:
        """All that it matches in the outcomes of executions."""
        with self._explained():
            outcomes = self._db.execute("SELECT outcome FROM effects WHERE kind != 'model'")
            return {found for (outcome,) in outcomes for found in pattern.findall(outcome)}

    def forget_executions(self, address: str) -> None:
        """Those below this address. What a model, a person or a memory said stays."""
        kinds = "kind NOT IN ('model', 'adopted', 'person', 'memory')"
        self._one(f"DELETE FROM effects WHERE {kinds} AND {_BELOW}", address)

    def forget_all(self) -> None:
        self._one("DELETE FROM effects")

    def forget(self, kind: str) -> None:
        self._one("DELETE FROM effects WHERE kind = ?", kind)

    def forget_failed_calls(self) -> bool:
        """So that they are made again. Returns whether there were any."""
        failed = "kind = 'model' AND json_extract(outcome, '$.finish') = 'failed'"
        with self._explained():
            return self._db.execute(f"DELETE FROM effects WHERE {failed}").rowcount > 0

    def adopt(self, other: "Journal", address: str) -> None:
        """Take the other's effects below this address, so that they are not performed again.

        Its calls stay its own in `model_calls` and `cost`, since they were paid for once.
        """
        columns = "address, request_hash, replace(kind, 'model', 'adopted'), outcome"
        with other._explained():
            query = f"SELECT {columns} FROM effects WHERE {_BELOW}"
            rows = other._db.execute(query, (address,)).fetchall()
        with self.transaction():
            self._db.executemany("INSERT OR IGNORE INTO effects VALUES (?, ?, ?, ?)", rows)

    def fact(self, name: str, kind: type[T]) -> T | None:
        return next(self._records(kind, "SELECT value FROM facts WHERE name = ?", name), None)

    def set_fact(self, name: str, value: object) -> None:
        self._one("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, to_json(value))

    def problems(self, kind: type[T]) -> Iterator[T]:
        return self._records(kind, "SELECT record FROM problems ORDER BY position")

    def problem(self, position: int, kind: type[T]) -> T:
        return next(self._records(kind, "SELECT record FROM problems WHERE position = ?", position))

    def count_problems(self) -> int:
        return int(self._one("SELECT count(*) FROM problems"))

    def set_problems(self, problems: Iterable[object]) -> None:
        rows = enumerate(map(to_json, problems))
        with self._explained():
            self._db.execute("DELETE FROM problems")
            self._db.executemany("INSERT INTO problems VALUES (?, ?)", rows)

    def episodes(self, kind: type[T]) -> Iterator[T]:
        return self._records(kind, "SELECT record FROM episodes ORDER BY position")

    def episode(self, position: int, kind: type[T]) -> T | None:
        query = "SELECT record FROM episodes WHERE position = ?"
        return next(self._records(kind, query, position), None)

    def set_episode(self, position: int, episode: object) -> None:
        self._one("INSERT OR REPLACE INTO episodes VALUES (?, ?)", position, to_json(episode))

    def clear_episodes(self) -> None:
        """Episodes are derived from effects, so this loses nothing."""
        self._one("DELETE FROM episodes")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Within it, writes are all or nothing, and reads see one moment."""
        with self._explained(), self._db:
            self._db.execute("BEGIN")
            yield

    def _one(self, query: str, *values: object) -> Any:
        with self._explained():
            row: Sequence[Any] | None = self._db.execute(query, values).fetchone()
        return row and row[0]

    def _records(self, kind: type[T], query: str, *values: object) -> Iterator[T]:
        with self._explained():
            for (record,) in self._db.execute(query, values):
                yield msgspec.json.decode(record, type=kind)

    def _explained(self) -> AbstractContextManager[None]:
        return _FORMAT.explained(self.path)
