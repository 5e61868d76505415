"""The `Sandbox` whose programs and workspaces are on other machines."""

import asyncio
import os
from collections.abc import Collection, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

from msgspec import structs

from runback.core.errors import Halt, SandboxFault, refuse_below_one
from runback.core.execution import Isolation, Outcome, Program
from runback.core.workspace import Difference, Environment, SnapshotLost, Source, Workspace
from runback.sandbox.remote import wire
from runback.sandbox.remote.lineage import History, Moment
from runback.sandbox.remote.sessions import Berth, Session
from runback.sandbox.remote.workspace import ONLY_HERE, RemoteWorkspace


class Fleet(NamedTuple):
    programs: Berth
    workspaces: Sequence[Berth]
    """One for each machine. A workspace and all its forks stay in one."""


class RemoteSandbox:
    """Use it with `async with`. Its snapshots end with it; if it `keeps` them, no sooner.

    `workers` is how many programs it keeps busy, by default as many as the other side has.
    """

    isolation: Isolation = "none"
    gaps: tuple[str, ...] = ()

    def __init__(
        self, fleet: AbstractAsyncContextManager[Fleet], workers: int | None, keeps: bool
    ) -> None:
        refuse_below_one(workers=workers)
        self._opening, self._keeps, self.workers = fleet, keeps, workers or 0
        self._ending = AsyncExitStack()
        self._moments: dict[str, Moment] = {}
        self._chores: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as ending:
            self._fleet = fleet = await ending.enter_async_context(self._opening)
            for berth in {fleet.programs, *fleet.workspaces}:
                ending.push_async_callback(berth.close)
            greeting = (await fleet.programs.session()).link.greeting
            self.isolation, self.gaps = greeting.isolation, greeting.gaps
            # Unless the user has set a bound, the next program is there when one ends.
            self._places = asyncio.Semaphore(self.workers or min(2 * greeting.workers, 4096))
            self.workers = self.workers or greeting.workers
            self._ending = ending.pop_all()
        return self

    async def __aexit__(self, *exception: object) -> None:
        async with self._ending:
            await asyncio.gather(*self._chores, return_exceptions=True)

    async def run(self, program: Program) -> Outcome:
        return (await self._run(program))[0]

    async def run_pair(self, first: Program, second: Program) -> tuple[Outcome, Outcome]:
        one, other = await self._run(first, second)
        return one, other

    async def open(
        self,
        origin: Environment | str,
        *,
        beside: Workspace | None = None,
        mounts: Sequence[Path] = (),
        network: bool | None = None,
    ) -> Workspace:
        if beside is not None and not isinstance(beside, RemoteWorkspace):
            raise TypeError("`beside` must be a workspace of this sandbox")
        if mounts:
            origin = await asyncio.to_thread(_with_copies, origin, mounts)
        start = self._moment(origin) if isinstance(origin, str) else origin
        if beside:
            berth = beside.history.berth
        elif isinstance(start, Moment):
            berth = start.history.berth
        else:
            berth = min(self._fleet.workspaces, key=lambda each: each.load)
        workspace = RemoteWorkspace(History(berth, start, network), beside, self._moments)
        try:
            await workspace.start()
        except BaseException:
            await workspace.close()
            raise
        return workspace

    async def compare(self, before: str, after: str) -> list[Difference]:
        one, other = self._moment(before), self._moment(after)

        async def compare(session: Session) -> list[Difference]:
            await one.ensure_in(session)
            await other.ensure_in(session)
            return await session.ask(wire.Compare(before, after), list[Difference])

        return await other.history.berth.again_if_dropped(compare)

    async def read(self, snapshot: str, path: str, limit: int) -> bytes | None:
        moment = self._moment(snapshot)

        async def read(session: Session) -> bytes | None:
            await moment.ensure_in(session)
            return await session.ask(wire.ReadAt(snapshot, path, limit), bytes | None)

        return await moment.history.berth.again_if_dropped(read)

    async def release(self, snapshots: Collection[str]) -> None:
        if not self._keeps:
            await self._forget(set(snapshots))

    def collect(self, named: set[str]) -> None:
        self._chores.add(chore := asyncio.create_task(self._forget(self._moments.keys() - named)))
        chore.add_done_callback(self._chores.discard)

    async def _run(self, *programs: Program) -> list[Outcome]:
        call = wire.Run(programs)
        async with self._places:
            return await self._fleet.programs.again_if_dropped(lambda s: s.ask(call, list[Outcome]))

    async def _forget(self, names: set[str]) -> None:
        for name in names:
            self._moments.pop(name, None)
        for berth in self._fleet.workspaces:
            if (session := berth.live) and (held := names & session.snapshots):
                session.snapshots -= held
                await session.tidy(wire.Release(tuple(held)))

    def _moment(self, name: str) -> Moment:
        if name not in self._moments:
            raise SnapshotLost(
                f"the snapshot {name!r:.60} is missing: a remote one ends with its command"
            )
        return self._moments[name]


def _with_copies(origin: Environment | str, mounts: Sequence[Path]) -> Environment:
    """A file cannot be mounted from afar, but a workspace can start with a copy."""
    if isinstance(origin, str) or any(map(os.path.isdir, mounts)):
        raise Halt(ONLY_HERE)
    try:
        copies = {str(path): _source(path, path.stat().st_mtime_ns) for path in mounts}
    except OSError as error:
        raise SandboxFault(str(error)) from None
    return structs.replace(origin, files=origin.files | copies)


@lru_cache(1024)
def _source(path: Path, modified: int) -> Source:
    return Source.of(path)
