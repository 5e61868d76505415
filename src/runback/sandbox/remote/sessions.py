"""The near side of a session, and the place of one that is replaced whenever it drops."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, TypeVar

from runback.core.errors import BadInput, SandboxFault
from runback.core.workspace import Source
from runback.sandbox.remote import wire
from runback.sandbox.remote.uploads import pieces_of

T = TypeVar("T")
Connect = Callable[[], Awaitable[wire.Link]]

TRIES = 4
_PIECE = 2 << 20
_SECONDS_TO_TIDY = 3


class Session:
    def __init__(self, link: wire.Link) -> None:
        self.link, self.dropped = link, False
        self.snapshots: set[str] = set()
        """Those that the other side holds."""
        self.rebuilding = asyncio.Lock()
        self._sent: set[str] = set()
        self._sending: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def ask(self, call: wire.Call, kind: type[T] | Any) -> T:
        packed, largest = wire.pack(call), self.link.greeting.largest
        if len(packed) > largest:
            raise SandboxFault(
                f"a call of {len(packed):,} bytes is over the server's {largest:,}: "
                "see its --max-body-mb"
            )
        try:
            answer: T = wire.unpack(await self.link.ask(packed), kind)
        except wire.Dropped:
            self.dropped = True
            raise
        return answer

    async def tidy(self, call: wire.Call) -> None:
        """Whatever comes of it. After Ctrl-C, a side that does not answer is not waited for."""
        caller = asyncio.current_task()
        try:
            async with asyncio.timeout(
                _SECONDS_TO_TIDY if caller and caller.cancelling() else None
            ):
                await self.ask(call, None)
        except TimeoutError:
            self.dropped = True
        except (wire.Dropped, BadInput):  # A workspace may never have opened.
            pass

    async def send(self, sources: Iterable[Source]) -> None:
        """Each only once."""
        for source in sources:
            async with self._sending[source.digest]:
                if source.digest in self._sent:
                    continue
                pieces = pieces_of(source, min(_PIECE, self.link.greeting.largest // 4))
                while piece := await asyncio.to_thread(next, pieces, None):
                    await self.ask(piece, None)
                self._sent.add(source.digest)


class Berth:
    """It connects when it is first needed."""

    def __init__(self, connect: Connect) -> None:
        self._connect, self._connecting = connect, asyncio.Lock()
        self._session: Session | None = None
        self.load = 0
        """How many workspaces are open here."""

    @property
    def live(self) -> Session | None:
        return None if self._session is None or self._session.dropped else self._session

    async def session(self) -> Session:
        async with self._connecting:
            if self._session and self._session.dropped:
                await self.close()
            self._session = self._session or Session(await self._connect())
            return self._session

    async def again_if_dropped(self, work: Callable[[Session], Awaitable[T]]) -> T:
        for _ in range(TRIES):
            try:
                return await work(self.live or await self.session())
            except wire.Dropped as dropped:
                why = dropped
                logging.getLogger("runback").info("the sandbox was lost: %s", why)
        raise SandboxFault(f"the sandbox was lost {TRIES} times over: {why}")

    async def close(self) -> None:
        session, self._session = self._session, None
        if session:
            session.dropped = True
            await session.link.close()
