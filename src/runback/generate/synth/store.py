"""A synthesis's folder. Tasks are only ever added to it, each whole or not at all."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from runback.core.chat import Sampling
from runback.core.errors import BadInput
from runback.core.files import writing
from runback.core.journal import Journal
from runback.core.result_files import replace_file
from runback.generate.synth.made import Made, write_files
from runback.runs.orders import open_to_work
from runback.tasks.formats.synthesized import FOLDERS, JOURNAL, ROWS, parts_of
from runback.tasks.load import load_tasks
from runback.tasks.problem import Problem

_DRAFTS, AUDITS = ".drafts", "audit.jsonl"


class Order(Struct, frozen=True, kw_only=True):
    """What a resume may not change."""

    source: str
    settings: dict[str, Any]
    model: str | None
    seed: int
    sampling: Sampling


class _Audited(Struct):
    task_id: str


class Store:
    def __init__(self, folder: Path, journal: Journal) -> None:
        self.folder, self.journal, self.drafts = folder, journal, folder / _DRAFTS

    def problems(self) -> Sequence[Problem]:
        """Those of earlier sittings, as the user has left them."""
        parts = (part for part in parts_of(self.folder) if not _is_empty(part))
        return [problem for part in parts for problem in load_tasks(part)]

    def add(self, tasks: Sequence[Made]) -> None:
        for made in tasks:
            if made.row is None:
                self._place(made.files, "", Path(FOLDERS, made.id))
            for name, content in made.files.items() if made.row else ():
                self._place({name: content}, name, Path(name))
        if lines := b"".join(made.line for made in tasks if made.row):
            self._append(lines)

    def write_audits(self, audits: Mapping[str, str]) -> None:
        """Each is a line, by its task's id. Those that a longer sitting wrote before stay."""
        lines: dict[str, bytes] = {}
        with suppress(OSError, ValueError):
            for line in (self.folder / AUDITS).read_bytes().splitlines():
                lines[msgspec.json.decode(line, type=_Audited).task_id] = line
        lines |= {name: line.encode() for name, line in audits.items()}
        replace_file(self.folder / AUDITS, lines.values())

    def mend(self) -> None:
        """Take back the half of a row that a kill may have left."""
        for size in self.journal.fact("appending_at", list[int]) or ():
            with writing(path := self.folder / ROWS), path.open("r+b") as file:
                file.seek(size)
                file.truncate(size + file.read().rfind(b"\n") + 1)
        self.journal.set_fact("appending_at", [])
        shutil.rmtree(self.drafts, ignore_errors=True)

    def _place(self, files: dict[str, bytes], part: str, where: Path) -> None:
        path, scratch = self.folder / where, self.drafts / "placing"
        if os.path.lexists(path):
            if part and not (path.is_file() and path.read_bytes() == files[part]):
                raise BadInput(f"{path} has been changed, and stays as it is: choose another --out")
            return
        shutil.rmtree(scratch, ignore_errors=True)
        write_files(files, scratch)
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            (scratch / part).rename(path)

    def _append(self, lines: bytes) -> None:
        with writing(path := self.folder / ROWS), path.open("a+b") as file:
            if size := file.tell():
                file.seek(size - 1)
                lines = lines if file.read() == b"\n" else b"\n" + lines
            self.journal.set_fact("appending_at", [size])
            file.write(lines)
        self.journal.set_fact("appending_at", [])


@contextmanager
def open_store(folder: Path, order: Order) -> Iterator[Store]:
    """A new one, or the one that this order began."""
    with open_to_work(folder, JOURNAL, order, begun=lambda: bool(parts_of(folder))) as journal:
        store = Store(folder.resolve(), journal)
        store.mend()
        try:
            yield store
        finally:
            shutil.rmtree(store.drafts, ignore_errors=True)


def _is_empty(path: Path) -> bool:
    return not (any(path.iterdir()) if path.is_dir() else path.stat().st_size)
