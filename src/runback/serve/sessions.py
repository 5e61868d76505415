"""The server's side of `--sandbox URL`. All that a session holds ends with its connection."""

import asyncio
import time
from contextlib import closing, suppress

from starlette.websockets import WebSocket, WebSocketDisconnect

from runback.core.concurrency import first_of
from runback.core.errors import Halt, RunbackError
from runback.core.execution import MB
from runback.sandbox.remote import wire
from runback.sandbox.remote.tenant import Tenant, refuse_other_release
from runback.sandbox.remote.uploads import Inbox
from runback.serve.desk import Desk
from runback.serve.traffic import Overloaded

_SECONDS_FOR_A_FRAME = 60
_MOST_CALLS = 4096
"""Under way in one session. The next waits unread."""


class Session:
    def __init__(self, desk: Desk, socket: WebSocket) -> None:
        self._desk, self._terms, self._socket = desk, desk.terms, socket
        self._calls: dict[bytes, asyncio.Task[None]] = {}
        self._last_active = time.monotonic()

    async def serve(self) -> None:
        await self._socket.accept()
        with suppress(WebSocketDisconnect, TimeoutError):
            try:
                first = await asyncio.wait_for(self._frame(), _SECONDS_FOR_A_FRAME)
                hello: wire.Hello = wire.unpack(first, wire.Hello)
                refuse_other_release(hello)
                self._terms.vet_hello(hello)
                async with self._desk.sessions.one(self._terms.wait_seconds):
                    await self._host(hello)
            except Overloaded as refusal:
                await self._socket.send_bytes(wire.failure(Halt(str(refusal))))
            except RunbackError as refusal:
                await self._socket.send_bytes(wire.failure(refusal))

    async def _host(self, hello: wire.Hello) -> None:
        sandbox = self._desk.sandbox.annex(hello.preload, allow_network=hello.allow_network)
        greeting = wire.Greeting(
            isolation=sandbox.isolation,
            gaps=sandbox.gaps,
            workers=sandbox.workers,
            largest=self._desk.traffic.room,
        )
        with closing(Inbox(self._terms.max_upload_mb * MB)) as inbox:
            try:
                await self._socket.send_bytes(wire.pack(greeting))
                tenant = Tenant(sandbox, inbox)
                await first_of(self._listen(tenant), self._idle(tenant), self._drained())
            finally:
                for call in self._calls.values():
                    call.cancel()
                await asyncio.gather(*self._calls.values(), return_exceptions=True)
                await sandbox.close_workspaces()

    async def _listen(self, tenant: Tenant) -> None:
        traffic = self._desk.traffic
        while True:
            frame = await self._frame()
            number = frame[: wire.NUMBER_SIZE]
            size = int.from_bytes(frame[wire.NUMBER_SIZE : wire.HEAD_SIZE])
            if size > traffic.room or (size and number in self._calls):
                return
            if size:
                await traffic.hold(size)
                try:
                    call = await self._rest(frame[wire.HEAD_SIZE :], size)
                except BaseException:
                    traffic.let_go(size)
                    raise
                self._begin(tenant, number, call)
            elif number in self._calls:
                self._calls[number].cancel()
            while len(self._calls) >= _MOST_CALLS:
                await asyncio.wait(self._calls.values(), return_when=asyncio.FIRST_COMPLETED)

    async def _rest(self, beginning: bytes, size: int) -> bytes:
        call = bytearray(beginning)
        while len(call) < size:
            call += await asyncio.wait_for(self._frame(), _SECONDS_FOR_A_FRAME)
        return bytes(call[:size])

    def _begin(self, tenant: Tenant, number: bytes, call: bytes) -> None:
        def ended(_: object) -> None:
            del self._calls[number]
            self._desk.traffic.let_go(len(call))
            self._last_active = time.monotonic()

        self._calls[number] = asyncio.create_task(self._answer(tenant, number, call))
        self._calls[number].add_done_callback(ended)

    async def _answer(self, tenant: Tenant, number: bytes, packed: bytes) -> None:
        async def perform() -> object:
            call: wire.Call = wire.unpack(packed, wire.Call)
            self._terms.vet(call)
            return await tenant.perform(call)

        # During a drain a new call gets no answer, and its client asks again of the next server.
        with suppress(Overloaded, WebSocketDisconnect, RuntimeError), self._desk.traffic.work():
            await self._socket.send_bytes(number + await wire.answered(perform()))

    async def _idle(self, tenant: Tenant) -> None:
        """A client that has workspaces keeps them for as long as it answers pings."""
        idle = self._terms.idle_seconds
        while True:
            if self._calls or tenant.holds_work:
                self._last_active = time.monotonic()
            if (left := self._last_active + idle - time.monotonic()) <= 0:
                return
            await asyncio.sleep(left)

    async def _drained(self) -> None:
        await self._desk.traffic.draining.wait()
        while self._calls:
            await asyncio.wait(self._calls.values())

    async def _frame(self) -> bytes:
        frame = await self._socket.receive()
        if frame["type"] != "websocket.receive":
            raise WebSocketDisconnect
        content: bytes = frame.get("bytes") or b""
        return content
