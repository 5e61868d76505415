"""Sessions with a `runback serve`, each on one WebSocket."""

import asyncio
import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import count
from typing import NamedTuple, Self
from urllib.parse import unquote, urlsplit

import aiohttp

from runback.core.errors import BadInput, Halt
from runback.core.text import one_line
from runback.sandbox.remote import wire
from runback.sandbox.remote.client import Fleet
from runback.sandbox.remote.sessions import Berth

PAUSES = (0.1, 0.5, 1, 2, 4, 8, 15, 30)
"""Seconds between tries of a server that has answered before, and may be starting again."""
_PATIENCE = aiohttp.ClientTimeout(sock_connect=10)
_HEARTBEAT, _SECONDS_TO_CLOSE = 120, 3


class Address(NamedTuple):
    url: str
    """Without the token, and so fit to be shown."""
    token: str

    @classmethod
    def of(cls, given: str) -> Self:
        """The token is the URL's own, or else the environment's."""
        try:
            parts = urlsplit(given.strip())
            is_plain = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_plain = False
        if not is_plain or parts.username or parts.query or parts.fragment:
            raise BadInput(
                "a server's URL must look like http://HOST:PORT, as `runback serve` prints it"
            )
        path, _, token = parts.path.rstrip("/").partition(wire.TOKEN_PREFIX)
        token = unquote(token) or os.environ.get(wire.TOKEN_VARIABLE, "").strip()
        if "/" in token or not re.fullmatch("[!-~]*", token):
            raise BadInput("a token is ASCII with no space or slash, and ends the server's URL")
        return cls(f"{parts.scheme}://{parts.netloc}{path}", token)

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}


@asynccontextmanager
async def served_at(address: Address, hello: wire.Hello) -> AsyncIterator[Fleet]:
    async with aiohttp.ClientSession(headers=address.headers, timeout=_PATIENCE) as http:
        first: wire.Greeting | None = None

        async def connect() -> wire.Link:
            nonlocal first
            for pause in (*(PAUSES if first else ()), 0):
                try:
                    link = await _Socket.open(http, address.url, hello)
                except wire.Dropped as dropped:
                    why = dropped
                    await asyncio.sleep(pause)
                    continue
                first = first or link.greeting
                if link.greeting.isolation == first.isolation:
                    return link
                await link.close()
                raise Halt(f"the sandbox at {address.url} has changed its level of isolation")
            raise Halt(f"cannot reach the sandbox at {address.url}: {why}")

        berth = Berth(connect)
        yield Fleet(berth, [berth])


class _Socket:
    def __init__(self, socket: aiohttp.ClientWebSocketResponse, greeting: wire.Greeting) -> None:
        self._socket, self.greeting = socket, greeting
        self._numbers, self._sending = count(), asyncio.Lock()
        self._posted: set[asyncio.Task[bool]] = set()
        self._waiting: dict[bytes, asyncio.Future[bytes | None]] = {}
        self._listening = asyncio.create_task(self._listen())

    @classmethod
    async def open(cls, http: aiohttp.ClientSession, url: str, hello: wire.Hello) -> Self:
        try:
            socket = await http.ws_connect(url + wire.ROUTE, max_msg_size=0, heartbeat=_HEARTBEAT)
        except aiohttp.WSServerHandshakeError as refusal:
            raise _refused(url, refusal.status) from None
        except (aiohttp.ClientError, OSError) as error:
            raise wire.Dropped(one_line(str(error)) or "it does not answer") from None
        try:
            with suppress(aiohttp.ClientError, OSError):
                await socket.send_bytes(wire.pack(hello))
            said = await socket.receive()
            if said.type != aiohttp.WSMsgType.BINARY:
                raise wire.Dropped(one_line(str(said.extra or "it hung up")))
            return cls(socket, wire.unpack(said.data, wire.Greeting))
        except BaseException:
            await socket.close()
            raise

    async def ask(self, call: bytes) -> bytes:
        number = (next(self._numbers) % 256**wire.NUMBER_SIZE).to_bytes(wire.NUMBER_SIZE)
        self._waiting[number] = coming = asyncio.get_running_loop().create_future()
        try:
            is_sent = await asyncio.shield(self._post(number, call))
            answer: bytes | None = await coming if is_sent or coming.done() else None
        except asyncio.CancelledError:
            self._post(number, b"")
            raise
        finally:
            del self._waiting[number]
        if answer is None:
            raise wire.Dropped("the server closed the connection")
        return answer

    async def close(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._socket.close(), _SECONDS_TO_CLOSE)
        for task in (left := [self._listening, *self._posted]):
            task.cancel()
        await asyncio.wait(left)

    def _post(self, number: bytes, call: bytes) -> asyncio.Task[bool]:
        """A call is sent whole, also if its caller is cancelled meanwhile."""
        self._posted.add(sending := asyncio.create_task(self._send(number, call)))
        sending.add_done_callback(self._posted.discard)
        return sending

    async def _send(self, number: bytes, call: bytes) -> bool:
        whole = number + len(call).to_bytes(wire.HEAD_SIZE - wire.NUMBER_SIZE) + call
        with suppress(aiohttp.ClientError, OSError):
            async with self._sending:
                for start in range(0, len(whole), wire.PIECE):
                    await self._socket.send_bytes(whole[start : start + wire.PIECE])
            return not self._listening.done()
        return False

    async def _listen(self) -> None:
        try:
            while (frame := await self._socket.receive()).type == aiohttp.WSMsgType.BINARY:
                coming = self._waiting.get(frame.data[: wire.NUMBER_SIZE])
                if coming and not coming.done():
                    coming.set_result(frame.data[wire.NUMBER_SIZE :])
        finally:
            for coming in self._waiting.values():
                if not coming.done():
                    coming.set_result(None)


def _refused(url: str, status: int) -> Exception:
    if status == 401:
        return Halt(f"the sandbox at {url} wants its token: set {wire.TOKEN_VARIABLE}")
    if status == 403:
        return Halt(f"the sandbox at {url} listens on loopback, and must be called localhost")
    if status >= 500:
        return wire.Dropped(f"it answered {status}")
    return Halt(f"{url} answered {status}, and is no `runback serve`")
