"""Finding the traces among files and folders: which task each is of, and whose it is."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, NoReturn

from runback.core.errors import BadInput
from runback.core.text import storable
from runback.runs.atif.files import Family, NotAtif, within
from runback.runs.atif.outcomes import Outcome, trial_in

_log = logging.getLogger("runback")


class Author(NamedTuple):
    agent: str
    model: str
    method: str = ""
    plan: str = ""
    """These two, of runback's own."""


@dataclass(frozen=True, slots=True)
class Trace:
    """Where one episode is. Its steps are read later, one trace at a time."""

    task_id: str
    author: Author
    folder: Path
    files: list[Path]
    outcome: Outcome | None = None
    """If it is known from elsewhere. A trial's agent writes its trajectory, and so has no say."""

    def read(self) -> Family:
        family = Family(self.folder)
        for file in self.files:
            family.add(file)
        return family


def traces_in(paths: Iterable[Path]) -> list[Trace]:
    """In the order of their paths. A continuation or a subagent's file is no trace of its own."""
    found: dict[Path, tuple[Trace, set[Path]]] = {}
    for path in paths:
        if not (os.path.isdir(path) or os.path.isfile(path)):
            raise BadInput(f"{path} is no file or folder")
        own = list(_below(path)) if path.is_dir() else [_of_a_file(path, path.parent)]
        if not own:
            raise BadInput(f"{path} holds no ATIF file and no Harbor trial")
        for place, trace, files in own:
            found.setdefault(Path(os.path.realpath(place)), (trace, files))
    belonging = {file for place, (_, files) in found.items() for file in files - {place}}
    whole = [found[place] for place in found if place not in belonging]
    if lost := belonging.difference(*(files for _, files in whole)):
        raise BadInput(f"{min(lost)} is in a circle of references, so no trace begins there")
    return [trace for trace, _ in whole]


_Found = tuple[Path, Trace, set[Path]]
"""A trace's place, the trace, and the real paths of all its files."""


def _below(top: Path) -> Iterator[_Found]:
    for name, folders, files in os.walk(top, onerror=_refuse):
        folder = Path(name)
        if found := _of_a_trial(folder):
            folders.clear()
            yield found
            continue
        folders[:] = sorted(each for each in folders if not each.startswith("."))
        for file in sorted(f for f in files if f.lower().endswith(".json") and f[0] != "."):
            if not within(top, folder / file):
                _log.warning("left out %s, which is no file in %s", folder / file, top)
                continue
            try:
                yield _of_a_file(folder / file, top)
            except NotAtif:
                continue


def _refuse(error: OSError) -> NoReturn:
    raise BadInput(f"cannot read {error.filename}: {error.strerror}")


def _of_a_trial(folder: Path) -> _Found | None:
    if (trial := trial_in(folder)) is None:
        return None
    family, files = Family(folder), trial.files
    try:
        for file in files:
            family.add(file)
    except BadInput as error:  # An agent that was killed leaves half a file, and still counts.
        _log.warning("%s; the trial is kept without its steps", error)
        files = []
    author = Author(trial.agent, trial.model)
    return folder, Trace(trial.task_id, author, folder, files, trial.outcome), family.files


def _of_a_file(path: Path, top: Path) -> _Found:
    family = Family(top)
    family.add(path)
    first = family.parts[0]
    models = first.agent.model_name, *(entry.model_name for entry in first.steps)
    author, task_id = Author(first.agent.name, next(filter(None, models), "")), _id_of(path, top)
    if own := first.exported:
        author, task_id = author._replace(method=own.method, plan=own.plan), own.task_id
    return path, Trace(task_id, author, top, [path]), family.files


def _id_of(path: Path, top: Path) -> str:
    """Its path in the folder that was given. A bare `trajectory.json` has its folder's."""
    name = path.relative_to(top).with_suffix("").as_posix().removesuffix(".trajectory")
    if path.stem == "trajectory":
        folder = Path(os.path.abspath(path.parent))
        folder = folder.parent if folder.name == "agent" else folder
        inner = Path(os.path.relpath(folder, top))
        name = folder.name if inner.as_posix() in (".", "..") else inner.as_posix()
    return storable(name)
