"""A workspace in the user's own hands: run commands in it, and go back to any step or fork it."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from concurrent.futures import CancelledError
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path, PurePath
from typing import NamedTuple, Self, TypeVar

from msgspec import Struct

from runback.core import workspace as core
from runback.core.blocking import Kept
from runback.core.errors import BadInput
from runback.core.execution import Limits, OwnedSandbox
from runback.core.stage import Stage
from runback.core.workspace import Environment, SnapshotLost, Source, Stopped
from runback.runs.provisions import sandbox_for
from runback.runs.sites import Site, Where
from runback.sandbox.images.names import image_named
from runback.tasks.load import Tasks, TaskSet, as_task_set
from runback.tasks.problem import Problem
from runback.tasks.shell import ShellTask

T = TypeVar("T")
Content = str | bytes | Path
"""Text, bytes, or the host's file or folder to copy."""

_LARGEST_READ = 256 << 20


class Executed(Struct, frozen=True, kw_only=True):
    """What one command did in a workspace."""

    output: str
    """Standard output and error, in the order of writing. What is not UTF-8 is escaped."""
    exit_code: int
    stopped: Stopped | None
    """Why it did not end by itself: a limit, a wait for input, or the death of its shell."""
    seconds: float


class _Start(NamedTuple):
    sandbox: OwnedSandbox
    task: ShellTask
    first: core.Workspace


class Workspace:
    """Made by `workspace` and by `fork`. Calls on one take turns; forks work side by side."""

    def __init__(self, kept: Kept[_Start], live: core.Workspace) -> None:
        self._kept, self._turn = kept, asyncio.Lock()
        self._live: core.Workspace | None = live
        self._ending = ExitStack()
        self._left_behind: tuple[str, ...] = ()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def left_behind(self) -> tuple[str, ...]:
        """The processes that were running at the snapshot which it was forked from or restored."""
        return self._left_behind

    def execute(self, command: str, seconds: float = 60) -> Executed:
        """Run it in the live shell. Whatever it does is told in the result, and never raised."""
        if not isinstance(command, str):
            raise BadInput(f"a command is text, not a {type(command).__name__}")
        if not (isinstance(seconds, int | float) and 0 < seconds < math.inf):
            raise BadInput(f"seconds must be a finite number above 0, not {seconds!r:.60}")
        ran = self._do(lambda live: live.execute(str(command), float(seconds)))
        output = ran.stdout.decode(errors="backslashreplace")
        return Executed(
            output=output, exit_code=ran.exit_code, stopped=ran.stopped, seconds=ran.seconds
        )

    def read(self, path: str) -> bytes | None:
        """`None` unless it is a regular file, reached through no link."""
        content = self._do(lambda live: live.read(_path(path), _LARGEST_READ + 1))
        if content and len(content) > _LARGEST_READ:
            raise BadInput(f"cannot read {path}: it is larger than {_LARGEST_READ >> 20} MB")
        return content

    def write(self, path: str, content: Content) -> None:
        """It replaces whatever is at the path, and makes the folders on the way."""
        self._put(_files({path: content}))

    def snapshot(self) -> str:
        """The name of its files, directory and exported variables as they are now."""
        return self._do(lambda live: live.snapshot())

    def restore(self, snapshot: str) -> None:
        """Go to a snapshot. The processes that are running now are ended."""

        async def move(live: core.Workspace) -> None:
            self._live = opened = await self._open(snapshot)
            await live.close()  # First, for its services may hold the host's ports.
            await self._revive(opened)

        self._do(move)

    def fork(self, snapshot: str | None = None) -> "Workspace":
        """Another workspace, at a snapshot or where this one is now."""

        async def branch(live: core.Workspace) -> Workspace:
            opened = await self._open(await live.snapshot() if snapshot is None else snapshot)
            fork = Workspace(self._kept, opened)
            await fork._revive(opened)
            return fork

        return self._do(branch)

    def close(self) -> None:
        """End its processes. To close the one that `workspace` made is to close all its forks."""

        async def end() -> None:
            async with self._turn:
                live, self._live = self._live, None
                if live:
                    await live.close()

        with self._ending:
            if self._kept.is_open:
                self._kept.wait_for(end())

    def _put(self, files: core.Files) -> None:
        if trouble := self._do(lambda live: live.put(files)):
            raise BadInput(f"cannot write {trouble}")

    async def _open(self, snapshot: str) -> core.Workspace:
        if not isinstance(snapshot, str):
            raise BadInput(f"a snapshot is named by text, not by a {type(snapshot).__name__}")
        try:
            return await self._kept.value.sandbox.open(snapshot)
        except SnapshotLost as lost:
            raise BadInput(str(lost)) from None

    async def _revive(self, live: core.Workspace) -> None:
        self._left_behind = live.left_behind
        await self._kept.value.task.revive(live)

    def _do(self, act: Callable[[core.Workspace], Awaitable[T]]) -> T:
        async def in_turn() -> T:
            async with self._turn:
                if self._live is None:
                    raise BadInput("the workspace is closed")
                return await act(self._live)

        if self._kept.is_open:
            with suppress(CancelledError):  # It was closed meanwhile, from another thread.
                return self._kept.wait_for(in_turn())
        raise BadInput("the workspace is closed")


def workspace(
    task: Problem | Tasks | None = None,
    *,
    files: Mapping[str, Content] | None = None,
    image: str | Path | None = None,
    allow_network: bool = False,
    folder: str | Path | None = None,
    sandbox: Where = None,
) -> Workspace:
    """A file system with a live Bash in it, in the sandbox. Use it with `with`, or `close` it.

    It is what an agent would start from in `task`, with nothing that is hidden of it. With no task
    it lies over `image`, or over the host's system folders. `files` are written into it. Snapshots
    end with it, unless they are kept in `folder`, from which a later process can restore them.
    """
    given, site = _files({} if files is None else files), Site(sandbox)
    if folder is not None and site.remote is not None:
        raise BadInput("a remote sandbox keeps no snapshot in a folder of this machine's")
    if task is None:
        tasks = TaskSet([])
        environment = Environment(image=None if image is None else image_named(image), network=True)
        shell = ShellTask(prompt="", environment=environment, seconds=60)
    elif image is not None:
        raise BadInput("a task has its own image: give a task or an image, not both")
    else:
        tasks = as_task_set(task if isinstance(task, Iterable | Path) else [task])
        shell = _shell_of(tasks)
    with ExitStack() as ending:
        kept = ending.enter_context(Kept(_started(tasks, shell, site, allow_network, folder)))
        first = Workspace(kept, kept.value.first)
        if given:
            first._put(given)
        first._ending = ending.pop_all()
    return first


@asynccontextmanager
async def _started(
    tasks: TaskSet, shell: ShellTask, site: Site, allow_network: bool, folder: str | Path | None
) -> AsyncIterator[_Start]:
    async with sandbox_for(
        tasks,
        (need for problem in tasks for need in problem.needs),
        tasks.source,
        site,
        snapshots=None if folder is None else Path(folder).absolute(),
        allow_network=allow_network,
    ) as sandbox:
        stage = Stage(sandbox)
        yield _Start(sandbox, shell, await stage.take((await shell.start(stage, 0)).state))


def _shell_of(tasks: TaskSet) -> ShellTask:
    if len(tasks) > 1:
        raise BadInput(f"a workspace is of one task, not {len(tasks)}: pick one from `load_tasks`")
    (problem,) = tasks
    if not isinstance(shell := problem.task(Limits()), ShellTask):
        raise BadInput(f"the task {problem.id!r} is not done in a shell, and has no workspace")
    return shell


def _files(files: Mapping[str, Content]) -> core.Files:
    if not isinstance(files, Mapping):
        raise BadInput(f"files must map paths to their contents, not be a {type(files).__name__}")
    for path in files:  # A file would take the place of all that is there.
        if {*_path(path).split("/")} <= {"", ".", ".."} and not isinstance(files[path], Path):
            raise BadInput(f"{path} is the working folder or one above it, and no file's path")
    return {_path(path): _content(path, content) for path, content in files.items()}


def _path(path: str) -> str:
    text = path.as_posix() if isinstance(path, PurePath) else path
    if not (isinstance(text, str) and text) or "\0" in text:
        raise BadInput(f"{path!r:.60} is not a path")
    return text


def _content(path: str, content: Content) -> bytes | Source:
    if isinstance(content, Path):
        return Source.of(content)
    if not isinstance(content, str | bytes):
        raise BadInput(f"{path} must be text, bytes or a Path, not a {type(content).__name__}")
    try:
        return content.encode() if isinstance(content, str) else content
    except UnicodeEncodeError as error:
        raise BadInput(f"the text of {path} cannot be UTF-8: {error.reason}") from None
