"""Checkpoints on disk. A folder has its name only once it is whole, so a kill leaves no half."""

import os
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import msgspec
from msgspec import Struct

from runback.core.files import writing
from runback.core.result_files import read_record
from runback.generate.curriculum.history import History
from runback.training.lessons import Lesson
from runback.training.records import FORMAT_VERSION, Evaluation, Outcome, Progress

CHECKPOINTS, MODEL = "checkpoints", "model"
TRAINER, STATE = "trainer.safetensors", "state.json"
"""What a checkpoint has besides the model."""

_KEPT = 2


class State(Struct, kw_only=True):
    """All that a run has to remember, but for its tensors."""

    format_version: int = FORMAT_VERSION
    steps: list[Progress] = []
    evaluations: list[Evaluation] = []
    untrained: dict[str, list[Outcome | None]] = {}
    """For each held-out set."""
    histories: dict[int, History] = {}
    """For the curriculum, by the tasks' positions."""
    lessons: list[Lesson] = []
    """Those that the loop remembers."""

    @property
    def step(self) -> int:
        return len(self.steps)

    @property
    def is_evaluated(self) -> bool:
        return all(each.step == self.step for each in self.evaluations[-1:])


def state_in(folder: Path) -> State:
    """That of the latest checkpoint, if there is one."""
    found = checkpoints_in(folder)
    return read_record(found[-1] / STATE, State, FORMAT_VERSION, -1) if found else State()


def checkpoints_in(folder: Path) -> list[Path]:
    """The latest comes last. Each is named by its step."""
    found = (path for path in (folder / CHECKPOINTS).glob("*") if path.name.isdecimal())
    return sorted(found, key=lambda path: int(path.name))


@asynccontextmanager
async def new_checkpoint(folder: Path, state: State) -> AsyncIterator[Path]:
    """Where to write the tensors. Once that is done, all but the latest few go."""
    with writing(home := folder / CHECKPOINTS):
        yield (draft := _fresh(home / ".partial"))
        (draft / STATE).write_bytes(msgspec.json.encode(state))
        _put(draft, home / str(state.step))
        for old in checkpoints_in(folder)[:-_KEPT]:
            shutil.rmtree(old.replace(_fresh(home / ".old")))


def publish(checkpoint: Path, folder: Path) -> Path:
    """Its model alone, as the folder's result."""
    with writing(folder / MODEL):
        draft = _fresh(folder / f".{MODEL}.partial")
        ignored = shutil.ignore_patterns(TRAINER, STATE)
        shutil.copytree(
            checkpoint, draft, ignore=ignored, copy_function=shutil.copyfile, dirs_exist_ok=True
        )
        _put(draft, folder / MODEL)
    return folder / MODEL


def _fresh(path: Path) -> Path:
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(parents=True)
    return path


def _put(draft: Path, target: Path) -> None:
    for path in (*draft.rglob("*"), draft):
        _flush(path)
    old = target.replace(_fresh(target.with_name(".old"))) if target.exists() else None
    draft.replace(target)
    _flush(target.parent)
    if old:
        shutil.rmtree(old)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
