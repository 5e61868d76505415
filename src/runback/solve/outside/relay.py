"""The HTTP server that an agent takes for its provider. All that it receives is untrusted."""

import asyncio
import json
import logging
import secrets
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from aiohttp import web
from msgspec import ValidationError

from runback.core.chat import DEEPEST, Request, nested_beyond
from runback.core.records import to_json
from runback.core.text import shorten, storable_json
from runback.models.tokens import likely_input
from runback.solve.outside import anthropic, openai, responses
from runback.solve.outside.dialect import Answer, Asked, Dialect, Refusal, unsupported

LARGEST_BODY = 16 * 2**20
MOST_CONNECTIONS = 64
_SECONDS_FOR_A_BODY = 60
_KEY = "runback-relay"
_ROUTES = {
    "/chat/completions": openai.DIALECT,
    "/responses": responses.DIALECT,
    "/messages": anthropic.DIALECT,
    "/messages/count_tokens": anthropic.DIALECT,
}
_SILENT = logging.Logger("relay", logging.CRITICAL)  # An agent must not write to our terminal.


@asynccontextmanager
async def relaying(
    listener: socket.socket, answer: Callable[[Asked], Awaitable[Answer]]
) -> AsyncIterator[dict[str, str]]:
    """Serves, and yields the variables that point clients at it. It closes the listener.

    Requests are read and answered one at a time, which gives them an order and bounds memory.
    """
    one_at_a_time = asyncio.Lock()
    # A workspace that is online shares the host's loopback with other episodes and other users.
    # The secret is in the URL and not in the key, which some agents replace with their own.
    secret = secrets.token_hex(16)

    async def handle(request: web.BaseRequest) -> web.Response:
        given, _, route = request.path.removeprefix("/").partition("/")
        if not (given.isascii() and secrets.compare_digest(given, secret)):
            return web.Response(status=404, text="use the whole base URL from the environment")
        async with one_at_a_time:
            return await _respond(request, f"/{route}".removeprefix("/v1"), answer)

    server = web.Server(handle, access_log=None, logger=_SILENT, auto_decompress=False)

    def connection() -> asyncio.BaseProtocol:
        return server() if len(server.connections) < MOST_CONNECTIONS else _HangUp()

    url = f"http://127.0.0.1:{listener.getsockname()[1]}/{secret}"
    accepting = await asyncio.get_running_loop().create_server(connection, sock=listener)
    try:
        yield {
            **dict.fromkeys(["OPENAI_BASE_URL", "OPENAI_API_BASE"], f"{url}/v1"),
            **dict.fromkeys(["ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"], url),
            **dict.fromkeys(["OPENAI_API_KEY", "ANTHROPIC_API_KEY"], _KEY),
        }
    finally:
        accepting.close()
        server.pre_shutdown()
        await server.shutdown(0.1)


class _HangUp(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        transport.close()


async def _respond(
    request: web.BaseRequest, route: str, answer: Callable[[Asked], Awaitable[Answer]]
) -> web.Response:
    dialect = _ROUTES.get(route, openai.DIALECT)
    try:
        if request.method != "POST" or route not in _ROUTES:
            what = f"{request.method} {ascii(route)[1:-1][:100]}"
            raise Refusal(f"{unsupported(what)}, only POST to {', '.join(_ROUTES)}", 404)
        asked = _read(dialect, await _body(request))
        if route.endswith("count_tokens"):
            tokens = likely_input(Request(asked.messages, tools=asked.options.tools))
            return web.json_response({"input_tokens": tokens})
        answered = await answer(asked)
    except Refusal as refusal:
        headers = {"x-should-retry": "false"}
        return web.json_response(dialect.error(refusal), status=refusal.status, headers=headers)
    if asked.stream:
        events = "".join(dialect.events(asked, answered))
        return web.Response(text=events, content_type="text/event-stream")
    return web.json_response(dialect.whole(asked, answered), dumps=to_json)


async def _body(request: web.BaseRequest) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(_SECONDS_FOR_A_BODY):
            async for chunk in request.content.iter_any():
                body += chunk
                if len(body) > LARGEST_BODY:
                    raise Refusal(f"a request may hold at most {LARGEST_BODY >> 20} MiB", 413)
    except TimeoutError:
        raise Refusal("the request's body did not arrive") from None
    return bytes(body)


def _read(dialect: Dialect, content: bytes) -> Asked:
    try:
        body = json.loads(content.decode(errors="replace"))
        if nested_beyond(body, 2 * DEEPEST):
            raise ValueError(f"it is nested more than {2 * DEEPEST} deep")
        json.dumps(body, allow_nan=False)
        # Agents pass on a program's output as it comes, with lone surrogates for bad bytes.
        asked = dialect.read(storable_json(body))
    except (ValueError, RecursionError, ValidationError) as error:
        raise Refusal(f"the request cannot be read: {shorten(str(error), 300)}") from None
    if not asked.messages:
        raise Refusal("the request has no messages")
    return asked
