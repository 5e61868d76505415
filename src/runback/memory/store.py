"""The memory's file. Any number of processes may use it at once: writers take turns."""

import json
import os
import sqlite3
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import msgspec
from msgspec import structs

from runback.core.database import Format
from runback.core.errors import BadInput
from runback.core.files import writing
from runback.core.mounts import refuse_network
from runback.core.records import to_json
from runback.memory.entries import Entry, Lesson, Origin, Type, steps_in
from runback.solve.skills import LONGEST_NAME

FORMAT = Format("memory", b"rbmm", 1)

_PATIENCE = 120
"""In seconds, for another writer to end."""
_COLUMNS = "id, type, utility, uses, wins, name, cue, text, outline, origin, attached"
_CONTENT, _SLOTS = "type, gist, name, cue, text, outline, steps, attached", ", ".join("?" * 8)
_ASSISTED = "oracle_assisted"
_AMONG = "IN (SELECT value FROM json_each(?))"


class Pruning(NamedTuple):
    """An entry goes once it has had so many `uses`, and its utility is `below` this."""

    below: float
    uses: int


class Damaged(BadInput):
    """One entry cannot be read."""


class Store:
    def __init__(self, path: Path, mode: Literal["ro", "rw", "rwc"]) -> None:
        self.path = path
        is_new = mode == "rwc" and not os.path.exists(path)
        if not (is_new or os.path.isfile(path)):
            raise BadInput(f"there is no memory at {path}: it is a file, which a run makes")
        if is_new:
            with writing(path):
                path.parent.mkdir(parents=True, exist_ok=True)
        if mode != "ro":
            refuse_network(path)
        # Only SQLite opens the file: to close it anywhere would drop all of this process's locks.
        is_writable = os.access(path.parent, os.W_OK) and (is_new or os.access(path, os.W_OK))
        if mode != "ro" and not is_writable:
            raise BadInput(f"cannot write {path}: it or its folder is read-only")
        # A reader too may have to roll back what a killed writer began.
        opening = "rwc" if is_new else "rw" if is_writable else "ro"
        with FORMAT.explained(path):
            uri = f"{path.absolute().as_uri()}?mode={opening}"
            self._db = sqlite3.connect(uri, uri=True, isolation_level=None, timeout=_PATIENCE)
            try:
                if mode == "rwc":
                    self._create()
                FORMAT.check(self._db, path)
                self._db.execute(f"PRAGMA query_only = {mode == 'ro'}")
            except BaseException:
                self._db.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._db.close()

    def _create(self) -> None:
        if self.rows("SELECT 1 FROM sqlite_master"):
            return
        with self.transaction():
            if not self.rows("SELECT 1 FROM sqlite_master"):  # Another process may have been first.
                schema = Path(__file__).with_name("schema.sql").read_text("utf-8")
                for statement in (*schema.split("\n\n"), *FORMAT.stamp):
                    self.rows(statement)
                self.set_fact("identity", uuid.uuid4().hex)

    def rows(self, query: str, *values: object) -> list[Any]:
        with FORMAT.explained(self.path):
            return self._db.execute(query, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, with no other writer in between."""
        with FORMAT.explained(self.path), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """All that is read is of one moment. Writers wait, so it must be short."""
        with FORMAT.explained(self.path), self._db:
            self._db.execute("BEGIN")
            yield

    def fact(self, name: str) -> str | None:
        found = self.rows("SELECT value FROM facts WHERE name = ?", name)
        return str(found[0][0]) if found else None

    def set_fact(self, name: str, value: str) -> None:
        self.rows("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, value)

    def entries(self, ids: Collection[int]) -> dict[int, Entry]:
        """Those that are still there."""
        found = self._select(f"WHERE id {_AMONG}", json.dumps([*ids]))
        return {entry.id: entry for entry in found}

    def entry(self, number: int) -> Entry:
        if not (found := self.entries([number])):
            raise BadInput(f"{self.path} has no entry {number}")
        return found[number]

    def listed(self, type: Type | None = None, limit: int | None = None) -> list[Entry]:
        """The most useful first."""
        order = "ORDER BY utility DESC, id LIMIT ?2"
        return self._select(f"WHERE ?1 IS NULL OR type = ?1 {order}", type, min(limit or -1, 2**62))

    def strengths(self) -> dict[str, float]:
        """For each type, how many entries it has, with each weighed from 0 to 1 by its utility."""
        return dict(self.rows("SELECT type, total(1 + utility) / 2 FROM entries GROUP BY type"))

    def knows(self, marks: Iterable[str]) -> bool:
        return bool(self.rows(f"SELECT 1 FROM marks WHERE mark {_AMONG}", json.dumps([*marks])))

    @property
    def assisted(self) -> bool:
        """Whether it was ever told anything hidden. That reaches utilities, and later lessons."""
        return bool(self.fact(_ASSISTED))

    def note(self, origin: Origin) -> None:
        """That it has learned from this. No entry's removal undoes that."""
        each = "SELECT value FROM json_each(?)"
        self.rows(f"INSERT OR IGNORE INTO marks {each}", json.dumps(origin.marks))
        if origin.oracle_assisted:
            self.set_fact(_ASSISTED, "true")

    def admit(self, episode: str) -> bool:
        """Whether it comes for the first time."""
        return bool(self.rows("INSERT OR IGNORE INTO episodes VALUES (?) RETURNING 1", episode))

    def add(self, lesson: Lesson, origin: Origin = Origin(), *, again: bool = False) -> int:
        """Its id. If an entry holds it already, that one's, unless it is to be added `again`.

        A skill's name is made unique.
        """
        if not again and (known := self.rows("SELECT id FROM entries WHERE gist = ?", lesson.gist)):
            return int(known[0][0])
        stem = lesson.name[: LONGEST_NAME - 8].rstrip("-")
        names = (f"{stem}-{n}" if n > 1 else lesson.name for n in count(1))
        lesson = structs.replace(lesson, name=next(n for n in names if self.named(n) is None))
        insert = f"INSERT INTO entries ({_CONTENT}, origin) VALUES ({_SLOTS}, ?) RETURNING id"
        return int(self.rows(insert, *_stored(lesson), to_json(origin))[0][0])

    def named(self, name: str) -> int | None:
        found = self.rows("SELECT id FROM entries WHERE name = ? AND name != ''", name)
        return int(found[0][0]) if found else None

    def rewrite(self, number: int, lesson: Lesson) -> None:
        update = f"UPDATE entries SET ({_CONTENT}) = ({_SLOTS}) WHERE id = ?"
        self.rows(update, *_stored(lesson), number)

    def set_origin(self, number: int, origin: Origin) -> None:
        self.rows("UPDATE entries SET origin = ? WHERE id = ?", to_json(origin), number)

    def set_utility(self, number: int, utility: float) -> None:
        if not -1 <= utility <= 1:
            raise BadInput(f"a utility is from -1 to 1, not {utility}")
        self.rows("UPDATE entries SET utility = ? WHERE id = ?", utility, number)

    def credit(self, ids: Iterable[int], won: bool, rate: float) -> None:
        """Move each utility that share of the way to 1, or to -1."""
        change = "utility = utility + ? * (? - utility), uses = uses + 1, wins = wins + ?"
        values = rate, 1 if won else -1, won, json.dumps([*ids])
        self.rows(f"UPDATE entries SET {change} WHERE id {_AMONG}", *values)

    def failing(self, pruning: Pruning) -> list[Entry]:
        return self._select("WHERE utility < ? AND uses >= ? ORDER BY id", *pruning)

    def remove(self, ids: Iterable[int]) -> None:
        self.rows(f"DELETE FROM entries WHERE id {_AMONG}", json.dumps([*ids]))

    def _select(self, clause: str, *values: object) -> list[Entry]:
        entries = []
        for row in self.rows(f"SELECT {_COLUMNS} FROM entries {clause}", *values):
            fields = dict(zip(_COLUMNS.split(", "), row, strict=True))
            try:  # People may edit the file with other tools.
                fields["lesson"] = fields | msgspec.json.decode(fields["attached"], type=dict)
                fields["origin"] = msgspec.json.decode(fields["origin"])
                entries.append(msgspec.convert(fields, Entry))
            except (ValueError, TypeError, RecursionError, BadInput) as error:
                what = f"entry {row[0]} of {self.path} is damaged ({error})"
                raise Damaged(f"{what}: `runback memory remove` deletes it") from None
        return entries


def _stored(lesson: Lesson) -> tuple[str, ...]:
    attached = {"files": lesson.files, "front": lesson.front} if lesson.name else {}
    texts = lesson.name, lesson.cue, lesson.text, lesson.outline, " ".join(steps_in(lesson.outline))
    return lesson.type, lesson.gist, *texts, to_json(attached)
