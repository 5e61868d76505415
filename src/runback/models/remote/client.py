"""Single attempts at a model server, over one pool of connections."""

import asyncio
import errno
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager

import aiohttp
from aiohttp.http import HttpProcessingError
from msgspec.structs import replace

from runback.core.chat import Reply, Request, ToolCall
from runback.core.descriptors import allow_sockets
from runback.core.errors import BadInput, Halt, RunbackError
from runback.models.attempt import Call, Rejected, Transient, Unreachable
from runback.models.remote.address import Address
from runback.models.remote.failure import complaint, failure
from runback.models.remote.wire import Api, decode, encode, legal
from runback.models.tokens import most_output

LARGEST_RESPONSE = 16 * 2**20

# A mistyped address should show at once. A server known to be there may just be busy.
_FIRST_CONTACT = aiohttp.ClientTimeout(connect=4.5)
_LATER_CONTACT = aiohttp.ClientTimeout(connect=30)
# uvicorn and llama.cpp close idle connections after 5 seconds; reusing one just then loses a call.
_IDLE_SECONDS = 4
_NO_CONNECTION = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.ClientHttpProxyError,
)


@asynccontextmanager
async def connect(api: Api, address: Address, model: str, timeout: float) -> AsyncIterator[Call]:
    """Single attempts at `model`, each of at most `timeout` seconds."""
    contact = asyncio.Event()

    async def note_contact(*_: object) -> None:
        contact.set()

    trace = aiohttp.TraceConfig()
    trace.on_connection_create_end.append(note_contact)
    async with aiohttp.ClientSession(
        # No cap on the pool: time spent queueing for it would count against the time-out.
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS),
        cookie_jar=aiohttp.DummyCookieJar(),
        trace_configs=[trace],
    ) as session:
        yield _Client(session, contact, api, address, model, timeout).attempt


class _Client:
    def __init__(
        self,
        session: aiohttp.ClientSession,
        contact: asyncio.Event,
        api: Api,
        address: Address,
        model: str,
        timeout: float,
    ) -> None:
        self._session = session
        self._contact = contact  # Set once the server has taken a connection.
        self._api = api
        self._address = address
        self._model = model
        self._timeout = timeout
        self._served = False
        self._in_flight = 0

    async def attempt(self, request: Request) -> Reply:
        address = self._address
        names = {legal(tool.name): tool.name for tool in request.tools}
        if len(names) < len(request.tools):
            raise Rejected("two tools have the same name, in the characters that the API allows")
        body = self._api.write(request, self._model, address.host)
        status, headers, content = await self._exchange(encode(body, request.sampling.extra))
        success = 200 <= status < 300
        if success and (reply := self._api.read(decode(content))):
            self._served = True
            return _received(reply, names, address.redact)
        said = address.quote(complaint(content))
        if success:
            raise Transient(
                f"{address.shown} answered {status} with no reply in it: {said}",
                "check --base-url and the server's log",
                billable=True,
            )
        raise failure(
            status,
            content,
            headers,
            cause=f"{address.shown} answered {status}: {said}",
            key_variable=self._api.key_variable,
            max_tokens=most_output(request.sampling),
            served=self._served,
        )

    async def _exchange(self, payload: bytes) -> tuple[int, Mapping[str, str], bytes]:
        self._in_flight += 1
        allow_sockets(self._in_flight)
        try:
            async with (
                asyncio.timeout(self._timeout),
                self._session.post(
                    self._address.url,
                    data=payload,
                    headers=self._address.headers,
                    proxy=self._address.proxy,
                    allow_redirects=False,  # The key would go along.
                    timeout=_LATER_CONTACT if self._contact.is_set() else _FIRST_CONTACT,
                ) as response,
            ):
                return response.status, response.headers, await self._content(response)
        except (aiohttp.ClientError, HttpProcessingError, OSError) as error:
            # Not chained: aiohttp's errors carry the request's URL and headers.
            raise self._explain(error) from None
        finally:
            self._in_flight -= 1

    async def _content(self, response: aiohttp.ClientResponse) -> bytes:
        content = bytearray()
        async for chunk in response.content.iter_any():
            content += chunk
            if len(content) > LARGEST_RESPONSE:
                raise Transient(
                    f"{self._address.shown} sent more than {LARGEST_RESPONSE >> 20} MiB",
                    "check --base-url and the server's log",
                    billable=True,
                )
        return bytes(content)

    def _explain(self, error: Exception) -> RunbackError:
        """What it means that an exchange broke off."""
        url, reason = self._address.shown, self._address.quote(str(error) or "timed out")
        if isinstance(error, aiohttp.InvalidURL):
            return BadInput(f"{url} or its proxy is not a valid URL; check --base-url")
        if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
            return Transient("too many open files", "lower --concurrency or raise `ulimit -n`")
        route = f"{url} through the environment's proxy" if self._address.proxy else url
        if not self._contact.is_set():
            cure = "check --base-url and that the server is running"
            return Halt(f"cannot connect to {route}: {reason}; {cure}")
        if isinstance(error, _NO_CONNECTION):
            cure = "run the same command again when it is back"
            return Unreachable(f"can no longer connect to {route}: {reason}", cure)
        if isinstance(error, TimeoutError):
            cause = f"{url} gave no reply within {self._timeout:g} seconds"
            return Transient(cause, "raise --request-timeout or lower --concurrency", billable=True)
        return Transient(f"the connection to {route} broke: {reason}", billable=True)


def _received(reply: Reply, names: Mapping[str, str], redact: Callable[[str], str]) -> Reply:
    """The reply without secrets, and with its tools under their own names."""
    calls = tuple(
        ToolCall(redact(call.id), names.get(call.name, redact(call.name)), redact(call.arguments))
        for call in reply.calls
    )
    text, reasoning, echo = map(redact, (reply.text, reply.reasoning, reply.echo))
    return replace(reply, text=text, reasoning=reasoning, calls=calls, echo=echo)
