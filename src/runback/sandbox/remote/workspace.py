"""A workspace on another machine, which outlives the loss of that machine if it can."""

import socket
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypeVar

from runback.core.errors import Halt
from runback.core.workspace import Change, Files, Ran, snapshot_name
from runback.sandbox.remote import lineage, wire
from runback.sandbox.remote.lineage import History, Moment
from runback.sandbox.remote.sessions import Session

T = TypeVar("T")

ONLY_HERE = "your own agent runs from this machine's files, so it needs the sandbox to be here"


class RemoteWorkspace:
    """`moments` gets its snapshots."""

    root, online, busy = "", False, False
    left_behind: tuple[str, ...] = ()

    def __init__(
        self, history: History, beside: "RemoteWorkspace | None", moments: dict[str, Moment]
    ) -> None:
        self.history, self._beside, self._moments = history, beside, moments
        self._number = next(lineage.numbers)
        self._session: Session | None = None
        """In which it was last opened, or began to be."""
        self._is_whole = self._is_closed = False
        history.berth.load += 1

    async def start(self) -> None:
        opened = await self.history.berth.again_if_dropped(self._open_in)
        self.root, self.online, self.left_behind = opened.root, opened.online, opened.left_behind

    async def execute(self, command: str, seconds: float) -> Ran:
        self.left_behind, self.busy = (), False
        ran: Ran = await self._change(wire.Execute(command, seconds))
        return ran

    async def run(
        self, command: str, seconds: float, *, stdin: bytes = b"", variables: Mapping[str, str] = {}
    ) -> Ran:
        ran: Ran = await self._change(wire.RunBash(command, seconds, stdin, dict(variables)))
        return ran

    async def put(self, files: Files) -> str:
        trouble: str = await self._change(wire.Put(files))
        return trouble

    async def read(self, path: str, limit: int) -> bytes | None:
        call = wire.Within(self._number, wire.Read(path, limit))
        return await self._in_place(lambda session: session.ask(call, bytes | None))

    async def changes(self) -> list[Change]:
        call = wire.Within(self._number, wire.Changes())
        return await self._in_place(lambda session: session.ask(call, list[Change]))

    async def snapshot(self) -> str:
        name = snapshot_name()

        async def snap(session: Session) -> None:
            self.busy = await session.ask(wire.Within(self._number, wire.Snap(name)), bool)
            session.snapshots.add(name)

        await self._in_place(snap)
        self._moments[name] = Moment(name, self.history, self.history.length)
        return name

    async def listen(self) -> socket.socket:
        raise Halt(ONLY_HERE)

    async def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        self.history.berth.load -= 1
        if self._session and not self._session.dropped:
            await self._session.tidy(wire.Within(self._number, wire.Close()))

    async def _change(self, act: lineage.Change) -> Any:
        history = self.history
        if self.online and not history.broken:
            await history.berth.again_if_dropped(self._ensure_in)
            history.broken = "it was on the network, so its commands are not repeated"
        try:
            outcome = await self._in_place(lambda session: lineage.do(session, self._number, act))
        except BaseException:
            history.broken = history.broken or "one of its commands had been cut short"
            raise
        history.add(act, outcome)
        return outcome

    async def _in_place(self, work: Callable[[Session], Awaitable[T]]) -> T:
        async def attempt(session: Session) -> T:
            await self._ensure_in(session)
            return await work(session)

        return await self.history.berth.again_if_dropped(attempt)

    async def _ensure_in(self, session: Session) -> None:
        if self._is_closed:
            raise RuntimeError("the workspace is closed")
        if session is not self._session or not self._is_whole:
            await self._open_in(session)

    async def _open_in(self, session: Session) -> wire.Opened:
        history, beside = self.history, self._beside
        if isinstance(history.origin, Moment):
            await history.origin.ensure_in(session)
        if beside:
            await beside._ensure_in(session)
        if session is self._session:  # An earlier try was cut short.
            await session.ask(wire.Within(self._number, wire.Close()), None)
        self._session, self._is_whole = session, False
        neighbour = beside._number if beside else None
        opened = await history.relive(session, self._number, history.length, neighbour)
        self._is_whole = True
        return opened
