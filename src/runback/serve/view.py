"""The viewer's server, on loopback. A run holds hidden tests, so its address has a token."""

import asyncio
import secrets
from collections.abc import Callable

import msgspec
from aiohttp import web

from runback.core.errors import BadInput, RunbackError
from runback.core.text import one_line
from runback.report.view.document import opening
from runback.report.view.gallery import Gallery
from runback.sandbox.remote.wire import TOKEN_PREFIX
from runback.serve.guard import Guard, Refused
from runback.serve.listening import listening

_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_PAGES = "/pages/"


async def serve_view(gallery: Gallery, port: int, ready: Callable[[str], object]) -> None:
    """Until it is cancelled. `ready` is given the page's address."""
    guard, html = Guard("127.0.0.1", secrets.token_hex(16)), opening(gallery, live=True)

    async def answer(request: web.BaseRequest) -> web.Response:
        try:
            path = guard.admit(request.path, request.headers)
            if path == "/":
                return web.Response(body=html, content_type="text/html", headers=_HEADERS)
            stamp = f'"{gallery.stamp(route := path.removeprefix(_PAGES))}"'
            if request.headers.get("If-None-Match") == stamp:
                return web.Response(status=304, headers=_HEADERS)
            body, headers = msgspec.json.encode(await gallery.page(route)), {"ETag": stamp}
            return web.Response(
                body=body, content_type="application/json", headers=_HEADERS | headers
            )
        except Refused as refused:
            why = "open the whole address that `runback view` printed"
            return web.Response(status=refused.status, text=why, headers=_HEADERS)
        except RunbackError as error:
            status = 404 if isinstance(error, BadInput) else 503
            return web.Response(status=status, text=one_line(str(error)), headers=_HEADERS)

    with listening(guard.address, port) as listener:
        runner = web.ServerRunner(web.Server(answer, access_log=None), shutdown_timeout=1)
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            ready(f"http://{guard.address}:{listener.getsockname()[1]}{TOKEN_PREFIX}{guard.token}/")
            await asyncio.Event().wait()
        finally:
            await runner.cleanup()
