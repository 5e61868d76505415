"""From what the user calls the tasks, a file, a folder or a name, to problems."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, overload

from runback.core.errors import BadInput, refuse_below_one
from runback.tasks import hub
from runback.tasks.adapt import in_language, on_interpreter, tried_interpreter, with_outages
from runback.tasks.formats import apps, harbor, native
from runback.tasks.formats.detect import LAYOUTS, VARIANTS, read_problem
from runback.tasks.formats.files import SUFFIXES, read_rows
from runback.tasks.formats.format import Original
from runback.tasks.formats.own import read_as
from runback.tasks.formats.rows import OnBad, Row, refuse
from runback.tasks.formats.starter import STARTER_SETS, starter_originals
from runback.tasks.formats.synthesized import FOLDERS, ROWS, is_synthesized, parts_of
from runback.tasks.gym.make import gym_problems
from runback.tasks.own.kind import SHELF
from runback.tasks.problem import Problem


@dataclass(frozen=True, slots=True)
class Reading:
    """How a set was read. Its rows can take gigabytes, so they are read again and not kept."""

    paths: tuple[Path, ...]
    """With none, it is the starter set."""
    columns: Mapping[str, str] | None = None
    variant: str | None = None
    language: str | None = None
    interpreter: str | None = None
    outages: float = 0
    visible: int | None = None
    held: tuple[Original, ...] | None = None
    """Those from a pipe, which can be read only once."""

    def originals(self, on_bad: OnBad = refuse) -> Iterator[Original]:
        if self.held is not None:
            return iter(self.held)
        if not self.paths:
            return starter_originals()
        return chain.from_iterable(
            _read(part, self.columns, self.variant, on_bad) for part in _parts(self.paths)
        )

    def adapted(self, problem: Problem) -> Problem:
        problem = on_interpreter(in_language(problem, self.language, strict=True), self.interpreter)
        problem = with_outages(problem, self.outages)
        return problem.reveal(self.visible) if self.visible else problem


@dataclass(frozen=True, slots=True)
class TaskSet:
    """Tasks in their order, with where they were read from."""

    problems: Sequence[Problem]
    source: tuple[Path, ...] = ()
    """Where they came from, which programs must not see."""
    skipped: tuple[str, ...] = ()
    """Each bad row that was left out, with the reason."""
    reading: Reading | None = field(default=None, compare=False, repr=False)

    def __iter__(self) -> Iterator[Problem]:
        return iter(self.problems)

    def __len__(self) -> int:
        return len(self.problems)

    @overload
    def __getitem__(self, index: int) -> Problem: ...

    @overload
    def __getitem__(self, index: slice) -> "TaskSet": ...

    def __getitem__(self, index: int | slice) -> "Problem | TaskSet":
        if isinstance(index, slice):
            return replace(self, problems=self.problems[index])
        return self.problems[index]


Tasks = str | Path | TaskSet | Iterable[Problem]


def load_tasks(
    source: str | Path,
    *,
    limit: int | None = None,
    columns: Mapping[str, str] | None = None,
    visible: int | None = None,
    language: str | None = None,
    python: str | Path | None = None,
    variant: str | None = None,
    outages: float = 0,
    skip_bad: bool = False,
) -> TaskSet:
    """Read a file, a folder of files, or a known set. The format is detected.

    `columns` maps fields of the native format to a table's own. `visible` reveals that many
    tests of tasks that have none visible. `language` is that of standard-input answers, and
    `python` the interpreter or virtual environment for Python. `variant` is "fix" for HumanEvalPack
    or "instruct" for BigCodeBench. `outages` is the chance that a task's tool is down. With
    `skip_bad`, bad rows are listed in the result and left out.
    """
    refuse_below_one(limit=limit, visible=visible)
    if variant and variant not in VARIANTS:
        raise BadInput(f"unknown variant {variant!r}; the variants are: {', '.join(VARIANTS)}")
    if not 0 <= outages <= 1:
        raise BadInput(f"the rate of outages must be from 0 to 1, not {outages}")
    if columns:
        native.check_mapping(columns)
    interpreter = tried_interpreter(python) if python else None
    skipped: list[BadInput] = []
    on_bad = skipped.append if skip_bad else refuse

    is_starter = str(source) == "starter" and not Path(source).is_file()
    is_gym = str(source).startswith("gym:") and not os.path.exists(source)
    paths = () if is_starter or is_gym else tuple(_locate(str(source)))
    reading = Reading(paths, columns, variant, language, interpreter, outages, visible)
    if is_gym:
        found: Iterable[Problem] = gym_problems(str(source).removeprefix("gym:"), limit)
    else:
        if not all(path.is_file() or path.is_dir() for path in paths):
            reading = replace(reading, held=tuple(islice(reading.originals(on_bad), limit)))
        found = (original.problem for original in reading.originals(on_bad))
    if not (problems := list(map(reading.adapted, islice(found, limit)))):
        raise BadInput(
            f"{source} holds no tasks" + (f" but bad ones: {skipped[0]}" if skipped else "")
        )
    return TaskSet(problems, paths, tuple(map(str, skipped)), None if is_gym else reading)


def as_task_set(tasks: Tasks, limit: int | None = None) -> TaskSet:
    if isinstance(tasks, str | Path):
        return load_tasks(tasks, limit=limit)
    if not isinstance(tasks, Iterable):
        raise BadInput(f"tasks must be a path or a list of tasks, not a {type(tasks).__name__}")
    problems: dict[str, Problem] = {}
    for problem in islice(tasks, limit):
        if not hasattr(problem, "hidden"):
            raise BadInput(f"a {type(problem).__name__} is no task: make one with runback.task")
        if problem.id in problems:
            raise BadInput(f"the task id {problem.id!r} is used twice")
        problems[problem.id] = problem
    if not problems:
        raise BadInput("there are no tasks")
    if isinstance(tasks, TaskSet):
        return TaskSet(list(problems.values()), tasks.source, reading=tasks.reading)
    return TaskSet(list(problems.values()))


def task(id: str, **fields: Any) -> Problem:
    """A task of your own, from the fields of the native format, or those of its `kind`."""
    row = Row(f"task {id!r}", {"id": id, **fields})
    return read_as(SHELF.take(fields["kind"]), row) if "kind" in fields else native.NATIVE.read(row)


def would_join(tasks: TaskSet, new: Path, *, as_tasks: bool = False) -> bool:
    """Whether a new file, or with `as_tasks` a new set, would change what these load as."""
    path = Path(os.path.realpath(new))
    for source in (Path(os.path.realpath(each)) for each in tasks.source):
        within = [folder for folder in path.parents if folder.is_relative_to(source)]
        if path == source or any(map(harbor.is_task, within)):
            return True
        for part, *_ in _parts([source]) if within else ():
            is_table = path.name.endswith(SUFFIXES)
            is_listed = not (apps.is_apps_folder(part) or any(e.matches(part) for e in LAYOUTS))
            if is_table and is_listed and path.parent == part:
                return True
            if as_tasks and not (is_table or is_listed) and path.is_relative_to(part):
                return True
    return False


def _locate(source: str) -> list[Path]:
    """A file wins over a known set of the same name."""
    if os.path.exists(source):
        return [Path(source)]
    if source in STARTER_SETS:
        return [STARTER_SETS[source]]
    if source in hub.KNOWN_SETS or source.startswith("hf:"):
        return hub.fetch(hub.KNOWN_SETS.get(source) or source.removeprefix("hf:"))
    known = ", ".join(["starter", *STARTER_SETS, *hub.KNOWN_SETS])
    raise BadInput(f"there is no file {source}, and the known sets are: {known}")


def _parts(paths: Sequence[Path]) -> list[Sequence[Path]]:
    """A folder may hold rows and Harbor tasks side by side, as a synthesis's does."""
    is_mixed = os.path.isfile(paths[0] / ROWS) and harbor.holds_tasks(paths[0] / FOLDERS)
    if is_mixed or is_synthesized(paths[0]):
        return [[part] for part in parts_of(paths[0])]
    return [paths]


def _read(
    paths: Sequence[Path], columns: Mapping[str, str] | None, variant: str | None, on_bad: OnBad
) -> Iterator[Original]:
    layout = next((each for each in LAYOUTS if not columns and each.matches(paths[0])), None)
    if layout and variant:
        raise BadInput(f"{paths[0]} has no variant {variant!r}")
    if layout:
        return _distinct(layout.read(paths[0], on_bad), paths[0], on_bad)
    read = partial(read_problem, variant=variant)
    if columns:
        read = partial(native.read_mapped, columns=columns)
    return _distinct(_from_rows(_rows(paths, on_bad), read, on_bad), paths[0], on_bad)


def _rows(paths: Sequence[Path], on_bad: OnBad) -> Iterator[tuple[Row, Path | None]]:
    """Positions run on from one file to the next, as they are ids where rows have none."""
    before = 0
    for path in paths:
        if apps.is_apps_folder(path):
            yield from ((row, Path(row.where)) for row in apps.read_apps_folder(path))
            continue
        files = [path]
        if path.is_dir():
            files = sorted(file for file in path.iterdir() if file.name.endswith(SUFFIXES))
        for file in files:
            last = -1
            for row in read_rows(file, on_bad):
                last = row.position
                yield row._replace(position=before + last, file=file), None
            before += last + 1


def _from_rows(
    rows: Iterable[tuple[Row, Path | None]], read: Callable[[Row], Problem], on_bad: OnBad
) -> Iterator[Original]:
    for row, folder in rows:
        try:
            problem = read(row)
        except BadInput as error:
            on_bad(error)
        else:
            yield Original(problem, row, read, folder)


def _distinct(originals: Iterable[Original], path: Path, on_bad: OnBad) -> Iterator[Original]:
    seen: set[str] = set()
    for original in originals:
        if (name := original.problem.id) in seen:
            where = original.row.where if original.row else path
            on_bad(BadInput(f"{where}: the task id {name!r} is used twice"))
        else:
            seen.add(name)
            yield original
