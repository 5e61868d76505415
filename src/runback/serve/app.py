"""The application. Every request passes the guard, and every refusal is `{"error": ...}`."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

import msgspec
from starlette import routing
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from runback.core.concurrency import first_of
from runback.core.errors import BadInput, RunbackError
from runback.sandbox.remote import wire as remote
from runback.serve import metrics, openenv, sessions
from runback.serve.desk import Desk
from runback.serve.episodes import Episodes
from runback.serve.guard import Guard, Refused
from runback.serve.routes import Route, openapi, routes_of
from runback.serve.traffic import Overloaded
from runback.serve.wire import Refusal, decoded, told_plainly

_SCHEMA = "/openapi.json"
_BODY_SECONDS = 120
_HUNG_UP = 499


def app_for(desk: Desk, episodes: Episodes, guard: Guard) -> ASGIApp:
    routes = routes_of(desk, episodes)
    described = openapi(routes, has_token=bool(guard.token))

    async def schema(request: Request) -> Response:
        return _json(described)

    async def figures(request: Request) -> Response:
        return Response(desk.metrics.text(), media_type=metrics.MEDIA_TYPE)

    app = Starlette(
        routes=[
            *(routing.Route(r.path, _Endpoint(desk, r).answer, methods=[r.method]) for r in routes),
            routing.Route(_SCHEMA, schema),
            routing.Route("/metrics", figures),
            _socket(desk, remote.ROUTE, lambda s: sessions.Session(desk, s).serve()),
            _socket(desk, openenv.ROUTE, lambda s: openenv.Connection(desk, episodes, s).serve()),
        ],
        exception_handlers={HTTPException: _no_such_route, Exception: _bug},
    )
    app.router.redirect_slashes = False

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            path = guard.admit(scope["path"], HTTPConnection(scope).headers)
        except Refused as refused:
            desk.metrics.requests.labels("any", refused.status).inc()
            await _refusal(refused.status, refused)(scope, receive, send)
        else:
            await app({**scope, "path": path}, receive, send)

    return guarded


class _Endpoint:
    def __init__(self, desk: Desk, route: Route) -> None:
        self._desk, self._route = desk, route

    async def answer(self, request: Request) -> Response:
        route, traffic, started = self._route, self._desk.traffic, time.monotonic()
        try:
            with traffic.work():
                async with self._body(request) as body:
                    given: list[object] = [decoded(body, route.takes)] if route.takes else []
                    work = route.handle(*given, **request.path_params)
                    response = _json(await first_of(work, _hang_up(request), traffic.cut_off()))
        except Overloaded as busy:
            response = _refusal(route.busy, busy, {"Retry-After": "1"})
        except Refused as refused:
            response = _refusal(refused.status, refused)
        except RunbackError as error:
            response = _refusal(422 if isinstance(error, BadInput) else 503, error)
        self._desk.metrics.requests.labels(route.path, response.status_code).inc()
        self._desk.metrics.seconds.labels(route.path).observe(time.monotonic() - started)
        return response

    @asynccontextmanager
    async def _body(self, request: Request) -> AsyncIterator[bytearray]:
        traffic, largest = self._desk.traffic, self._desk.terms.largest_body
        too_large = Refused(413, f"the body is over {largest:,} bytes: see --max-body-mb")
        if int(request.headers.get("content-length", 0)) > largest:
            raise too_large
        body = bytearray()
        try:
            try:
                async with asyncio.timeout(_BODY_SECONDS):
                    async for chunk in request.stream():
                        body += chunk
                        traffic.held += len(chunk)
                        if len(body) > largest:
                            raise too_large
                        if chunk and traffic.held > traffic.room:
                            raise Overloaded("the server holds too many large requests: try again")
            except (TimeoutError, ClientDisconnect):
                raise Refused(408, f"the whole body did not come in {_BODY_SECONDS} s") from None
            yield body
        finally:
            traffic.let_go(len(body))


async def _hang_up(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    raise Refused(_HUNG_UP, "the client hung up")


def _socket(
    desk: Desk, path: str, serve: Callable[[WebSocket], Awaitable[None]]
) -> routing.WebSocketRoute:
    async def endpoint(socket: WebSocket) -> None:
        if desk.traffic.draining.is_set():
            await socket.send_denial_response(_refusal(503, "the server is shutting down"))
            return
        desk.metrics.requests.labels(path, 101).inc()
        await serve(socket)
        with suppress(RuntimeError, WebSocketDisconnect):  # The client may have closed it.
            await socket.close()

    return routing.WebSocketRoute(path, endpoint)


async def _no_such_route(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return _refusal(error.status_code, f"{error.detail}: see {_SCHEMA}", dict(error.headers or {}))


async def _bug(_: Request, error: Exception) -> Response:
    return _refusal(500, f"the server met a {type(error).__name__}: its log has the rest")


def _refusal(status: int, why: object, headers: dict[str, str] | None = None) -> Response:
    return _json(Refusal(told_plainly(why)), status, headers)


def _json(record: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(record), status, headers, "application/json")
