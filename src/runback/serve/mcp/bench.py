"""One live workspace, of which a snapshot is kept before each change. One call at a time."""

import asyncio
import posixpath
import re
import shlex
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from itertools import count
from typing import NamedTuple

from runback.core.errors import BadInput, SandboxFault
from runback.core.execution import MB, Sandbox
from runback.core.stage import Stage
from runback.core.text import quote, shorten
from runback.core.workspace import Workspace
from runback.serve.mcp.openings import Start
from runback.tasks.shell import describe

START = "start"
MOST_NUMBERED, MOST_NAMED = 200, 100
MOST_FILES, MOST_BYTES = 200, 16 * MB

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_.-]{0,63}")


class _Point(NamedTuple):
    start: Start
    snapshot: str
    undo: str | None
    """The name of the point before the latest run on the way here."""


class _Place(NamedTuple):
    start: Start
    live: Workspace


class Bench:
    """The snapshot comes before the change, so a call that is cut short has nothing to record."""

    def __init__(self, sandbox: Sandbox, start: Callable[[], Start]) -> None:
        self.sandbox, self._start = sandbox, start
        self._place: _Place | None = None
        self._points: dict[str, _Point] = {}
        self._numbers = map(str, count(1))
        self._undo: str | None = None

    async def run(self, command: str, files: Mapping[str, str], seconds: float | None) -> str:
        contents = _contents(files)
        start, live = await self._here()
        self._undo = await self._keep(next(self._numbers))
        undoing = f"[To undo this, restore {self._undo}.]"
        seconds = min(seconds or start.task.seconds, start.task.seconds)
        for path, content in contents.items():
            ran = await live.run(_writing(path), seconds, stdin=content)
            if ran.exit_code or ran.stopped:
                why = describe(ran, seconds)
                return (
                    f"[A file could not be written, so the command was not run.]\n{why}\n{undoing}"
                )
        return f"{describe(await live.execute(command, seconds), seconds)}\n{undoing}"

    async def snapshot(self, name: str | None) -> str:
        if name is not None:
            if name == START or not _NAME.fullmatch(name):
                raise BadInput(
                    "a name is a letter and then up to 63 letters, digits, dots, dashes and "
                    f"underscores, and is not `{START}`"
                )
            if name in self._points:
                raise BadInput(f"there is a snapshot {name} already: choose another name")
            if len(self._named) >= MOST_NAMED:
                raise BadInput(f"at most {MOST_NAMED} snapshots can have names: give none")
        await self._here()
        name = await self._keep(name or next(self._numbers))
        return f"[To come back here, restore {name}.]"

    async def restore(self, name: str | None) -> str:
        if (name := self._undo if name is None else name) is None:
            raise BadInput("there is no run to undo")
        point, left = self._points.get(name), self._place
        if point is None and name != START:
            numbers = [each for each in self._points if each.isdigit()]
            spans = [f"{numbers[0]} to {numbers[-1]}"] if numbers else []
            known = shorten(", ".join([START, *spans, *self._named]), 1000)
            raise BadInput(f"there is no snapshot {name!r:.70}; these are kept: {known}")
        place = _Place(point.start, await self.sandbox.open(point.snapshot)) if point else None
        lines = [f"[Restored {name}.]"]
        try:
            with suppress(SandboxFault):  # A workspace that is broken must still be left.
                if left:
                    lines.append(
                        f"[To undo this, restore {await self._keep(next(self._numbers))}.]"
                    )
        finally:
            self._place, self._undo = place, point.undo if point else None
            if left:
                await left.live.close()  # First, for its services may hold the host's ports.
        start, live = await self._here()
        if live.left_behind:
            lines.insert(1, "[These are no longer running:]")
            lines.insert(2, quote("\n".join(live.left_behind), 500))
        if await start.task.revive(live):
            lines.append("[The services that the task began with were started again.]")
        return "\n".join(lines)

    @asynccontextmanager
    async def still(self) -> AsyncIterator[tuple[Start, str]]:
        """A snapshot of the workspace as it is, for as long as the block lasts."""
        start, live = await self._here()
        snapshot = await live.snapshot()
        try:
            yield start, snapshot
        finally:
            await self.sandbox.release([snapshot])

    @property
    def _named(self) -> list[str]:
        return [name for name in self._points if not name.isdigit()]

    async def _here(self) -> _Place:
        """Started by the first call, since a client waits only seconds for a server to answer."""
        if self._place is None:
            start, stage = await asyncio.to_thread(self._start), Stage(self.sandbox)
            try:
                seen = await start.task.start(stage, 0)
            except BaseException:
                await stage.close_workspaces()
                raise
            self._place = _Place(start, await stage.take(seen.state))
        return self._place

    async def _keep(self, name: str) -> str:
        assert self._place
        snapshot = await self._place.live.snapshot()
        self._points[name] = _Point(self._place.start, snapshot, self._undo)
        if old := [each for each in self._points if each.isdigit()][:-MOST_NUMBERED]:
            await self.sandbox.release([self._points.pop(each).snapshot for each in old])
        return name


def _contents(files: Mapping[str, str]) -> dict[str, bytes]:
    contents = {path: text.encode() for path, text in files.items()}
    if len(contents) > MOST_FILES or sum(map(len, contents.values())) > MOST_BYTES:
        raise BadInput(f"one run can write {MOST_FILES} files, and {MOST_BYTES // MB} MB in all")
    for path in contents:
        if not 0 < len(path) <= 1000 or "\0" in path:
            raise BadInput(f"{path!r:.60} is not a path")
    return contents


def _writing(path: str) -> str:
    """Not `put`, which would make each file a program, and so change its mode in the patch."""
    lead = '"$RUNBACK_ROOT"' if path.startswith("/") else "./"
    folder, file = (lead + shlex.quote(each) for each in (posixpath.dirname(path), path))
    return f"mkdir -p {folder} && cat >{file}"
