"""A file with a line for each sample or task, and what a second command keeps of it.

Lines at its start that still match their inputs stay. The rest move to `NAME.superseded`, from
which results are reused by key. That file goes only once all of its results are back.
"""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Generic, Protocol, TypeVar

import msgspec

from runback.core.files import locked, writing

_STREAMS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


class Line(Protocol):
    """A record whose first field is `task_id`."""

    @property
    def key(self) -> str:
        """A hash of all that it follows from."""

    @property
    def is_settled(self) -> bool:
        """If not, a resume tries again."""


L = TypeVar("L", bound=Line)


class ResumableFile(Generic[L]):
    def __init__(self, file: IO[bytes], kind: type[L]) -> None:
        self._file, self._kind = file, kind
        self._kept: Iterator[bytes] = iter(())
        self._to_skip = 0
        self._aside: IO[bytes] | None = None
        self._offsets: dict[str, int] = {}
        self.unclaimed: set[str | int] = set()
        """The superseded lines that nothing has asked for."""

    def keep(self, lines: IO[bytes], count: int) -> None:
        self._kept, self._to_skip = (lines.readline() for _ in range(count)), count

    def reuse(self, aside: IO[bytes]) -> None:
        self._aside, offset = aside, 0
        for line in aside:
            if (row := _row(line, self._kind)) is None:
                self.unclaimed.add(offset)
            elif row.is_settled:
                self._offsets[row.key] = offset
            offset += len(line)
        self.unclaimed.update(self._offsets)

    def recall(self, key: str) -> L | None:
        """The earlier result of the next input, if it has one that is settled."""
        self.unclaimed.discard(key)
        if line := next(self._kept, None):
            return _row(line, self._kind)
        if self._aside and key in self._offsets:
            self._aside.seek(self._offsets[key])
            return _row(self._aside.readline(), self._kind)
        return None

    def write(self, row: L) -> None:
        if self._to_skip:
            self._to_skip -= 1
        else:
            self._file.write(msgspec.json.encode(row) + b"\n")
            self._file.flush()


def superseded(path: Path) -> Path:
    return Path(f"{path}.superseded")


def is_stream(path: Path) -> bool:
    return path.parent in _STREAMS or (os.path.exists(path) and not os.path.isfile(path))


def is_cut_short(line: bytes) -> bool:
    """Whether it could be a line of ours that a kill ended."""
    return not line.endswith(b"\n") and b'{"task_id":'.startswith(line[:11])


@contextmanager
def open_resumable(
    path: Path, kind: type[L], keys: Iterable[str], stands: Callable[[L], bool] = lambda row: True
) -> Iterator[ResumableFile[L]]:
    """`keys` are those of the inputs, in order.

    `stands` is asked of each line in turn, where lines depend on more than their keys.
    """
    aside = superseded(path)
    with writing(path), ExitStack() as stack:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = stack.enter_context(path.open("ab"))
        results = ResumableFile(file, kind)
        if is_stream(path):
            yield results
            return
        stack.enter_context(locked(path))
        lines = stack.enter_context(path.open("rb"))
        count, size = _still_good(lines, kind, keys, stands)
        _set_aside(lines, size, aside)
        file.truncate(size)
        results.keep(stack.enter_context(path.open("rb")), count)
        with ExitStack() as reading:  # Windows deletes no file that is open.
            if aside.is_file():
                results.reuse(reading.enter_context(aside.open("rb")))
            yield results
        if results.unclaimed:
            logging.getLogger("runback").warning("other results are kept in %s", aside)
        else:
            aside.unlink(missing_ok=True)


def _still_good(
    lines: IO[bytes], kind: type[L], keys: Iterable[str], stands: Callable[[L], bool]
) -> tuple[int, int]:
    """How many lines at the start stay, and their size."""
    count = size = 0
    for key, line in zip(keys, lines, strict=False):
        row = _row(line, kind)
        if row is None or row.key != key or not row.is_settled or not stands(row):
            break
        count, size = count + 1, size + len(line)
    return count, size


def _set_aside(lines: IO[bytes], start: int, aside: Path) -> None:
    """All from `start` on, but for a line of ours that a kill cut short."""
    lines.seek(start)
    for line in lines:
        if not is_cut_short(line):
            with aside.open("ab") as file:
                file.write(line.removesuffix(b"\n") + b"\n")


def _row(line: bytes, kind: type[L]) -> L | None:
    with suppress(ValueError):
        return msgspec.json.decode(line, type=kind) if line.endswith(b"\n") else None
    return None
