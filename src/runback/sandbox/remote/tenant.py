"""The far side of a session: one caller's calls, carried out in a sandbox that is there."""

import asyncio
from typing import assert_never

from runback.core.errors import BadInput, Halt, SandboxFault
from runback.core.execution import Sandbox
from runback.core.release import release
from runback.core.workspace import SnapshotLost, Workspace
from runback.sandbox.remote import wire
from runback.sandbox.remote.uploads import Inbox

MOST_WORKSPACES = 512
"""That one session may have open."""


def refuse_other_release(hello: wire.Hello) -> None:
    if hello.release != release():
        raise Halt(
            f"the sandbox is runback {release()}, and its caller {hello.release:.40}: "
            "install the same on both"
        )


class Tenant:
    def __init__(self, sandbox: Sandbox, inbox: Inbox) -> None:
        self._sandbox, self._inbox = sandbox, inbox
        self._open: dict[int, Workspace] = {}
        self._turns: dict[int, asyncio.Lock] = {}
        """A call that was cancelled may still be ending when the next one comes."""
        self._snapshots: dict[str, str] = {}
        """The sandbox's names, by the caller's."""

    @property
    def holds_work(self) -> bool:
        return bool(self._open or self._snapshots)

    async def perform(self, call: wire.Call) -> object:
        match call:
            case wire.Run((first, second)):
                return await self._sandbox.run_pair(first, second)
            case wire.Run((only,)):
                return [await self._sandbox.run(only)]
            case wire.Open():
                return await self._start(call)
            case wire.Within(number, wire.Close()) if number not in self._turns:
                return None
            case wire.Within(number, act):
                async with self._turns.get(number) or asyncio.Lock():
                    return await self._act(number, act)
            case wire.Compare(before, after):
                return await self._sandbox.compare(self._snapshot(before), self._snapshot(after))
            case wire.ReadAt(snapshot, path, limit):
                return await self._sandbox.read(self._snapshot(snapshot), path, limit)
            case wire.Release(names):
                own = [self._snapshots.pop(name) for name in {*names} & self._snapshots.keys()]
                await self._sandbox.release(own)
            case wire.Upload():
                await self._inbox.take(call)
            case _:
                raise BadInput("`programs` must be one program, or two")
        return None

    async def _start(self, call: wire.Open) -> wire.Opened:
        if call.workspace in self._turns:
            raise BadInput(f"the `workspace` {call.workspace} is open already")
        if len(self._turns) >= MOST_WORKSPACES:
            raise SandboxFault(
                f"a session may have {MOST_WORKSPACES} workspaces open: lower --concurrency"
            )
        given = call.origin
        origin = self._snapshot(given) if isinstance(given, str) else self._inbox.environment(given)
        beside = None if call.beside is None else self._workspace(call.beside)
        async with self._turns.setdefault(call.workspace, asyncio.Lock()):
            try:
                opened = await self._sandbox.open(origin, beside=beside, network=call.network)
            except BaseException:
                del self._turns[call.workspace]
                raise
            self._open[call.workspace] = opened
        return wire.Opened(opened.root, opened.online, opened.left_behind)

    async def _act(self, number: int, act: wire.Act) -> object:
        workspace = self._workspace(number)
        match act:
            case wire.Execute(command, seconds):
                return await workspace.execute(command, seconds)
            case wire.RunBash(command, seconds, stdin, variables):
                return await workspace.run(command, seconds, stdin=stdin, variables=variables)
            case wire.Put(files):
                return await workspace.put(self._inbox.files(files))
            case wire.Read(path, limit):
                return await workspace.read(path, limit)
            case wire.Changes():
                return await workspace.changes()
            case wire.Snap(name):
                self._snapshots[name] = await workspace.snapshot()
                return workspace.busy
            case wire.Close():
                del self._open[number], self._turns[number]
                await workspace.close()
                return None
        assert_never(act)

    def _workspace(self, number: int) -> Workspace:
        if number not in self._open:
            raise BadInput(f"this session has no `workspace` {number}")
        return self._open[number]

    def _snapshot(self, name: str) -> str:
        if name not in self._snapshots:
            raise SnapshotLost(f"this session has no snapshot {name!r:.60}")
        return self._snapshots[name]
