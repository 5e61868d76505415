"""Harbor's task folders, the format of Terminal-Bench 2: one, or a folder of them."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from runback.core.errors import BadInput
from runback.tasks.formats.format import Format, Layout, Original
from runback.tasks.formats.harbor_read import read_task
from runback.tasks.formats.harbor_write import write_tasks
from runback.tasks.formats.rows import OnBad

if TYPE_CHECKING:
    from runback.tasks.load import Tasks

DEEPEST = 4
"""How many levels below the given folder a task's may lie."""


def write_harbor(tasks: "Tasks", out: str | Path) -> list[Path]:
    """Write each task as a Harbor folder inside `out`, and return their paths.

    Nothing is overwritten. Raises `BadInput`, before it writes any, for a task that Harbor could
    not grade as runback does.
    """
    from runback.tasks.load import as_task_set  # It imports every format.

    return write_tasks(list(as_task_set(tasks)), Path(out))


def is_task(folder: Path) -> bool:
    """Also one that lacks its `task.toml`, which must be named and not passed over."""
    exists = os.path.lexists
    return exists(folder / "task.toml") or (
        exists(folder / "instruction.md") and exists(folder / "tests")
    )


def _task_folders(path: Path, depth: int, seen: set[str]) -> Iterator[Path]:
    if not os.path.isdir(path) or (real := os.path.realpath(path)) in seen:
        return
    seen.add(real)
    if is_task(path):
        yield path
    elif depth and os.access(path, os.R_OK | os.X_OK):
        for name in sorted(os.listdir(path)):
            if not name.startswith((".", "__MACOSX")):
                yield from _task_folders(path / name, depth - 1, seen)


def _find(path: Path) -> Iterator[Path]:
    return _task_folders(path.parent if path.name == "task.toml" else path, DEEPEST, set())


def holds_tasks(path: Path) -> bool:
    return any(_find(path))


def _read(path: Path, on_bad: OnBad) -> Iterator[Original]:
    for folder in _find(path):
        try:
            problem = read_task(folder)
        except BadInput as error:
            on_bad(error)
        else:
            yield Original(problem, folder=folder)


FORMATS: list[Format] = []
LAYOUTS = [Layout("Harbor", holds_tasks, _read)]
