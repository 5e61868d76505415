"""The HTTP routes, as one table from which both the application and its OpenAPI schema are made."""

import inspect
import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple

import msgspec

from runback.core.release import release
from runback.serve import fusion, grading, wire
from runback.serve.desk import Desk
from runback.serve.episodes import Episodes

_REFUSALS = {
    401: "The token is missing or wrong.",
    403: "The Host or the Origin is foreign.",
    404: "There is no such episode.",
    408: "The body came too slowly.",
    409: "The episode is over, or is taking another step.",
    413: "The body is too large.",
    422: "Something in the request is wrong. The error names the field.",
    503: "The server is busy, is shutting down, or has had a fault. Nothing was done.",
}


class Route(NamedTuple):
    method: str
    path: str
    handle: Callable[..., Awaitable[object]]
    """It is given the body, if it takes one, and the path's parameters. It documents the route."""
    takes: type | None
    gives: type
    busy: int = 503
    """The status of an overload."""


def routes_of(desk: Desk, episodes: Episodes) -> list[Route]:
    async def tasks() -> wire.Served:
        """The ids of the tasks that the server was started with."""
        return wire.Served([*desk.tasks])

    async def health() -> wire.Health:
        """Whether it takes work. It needs no token."""
        return wire.Health("healthy", desk.sandbox.isolation, desk.sandbox.workers, release())

    async def ping() -> str:
        """SandboxFusion's check of health. It needs no token."""
        return "pong"

    one, run_code = "/v1/episodes/{episode_id}", partial(fusion.run_code, desk)
    return [
        Route("POST", wire.GRADE, partial(grading.grade, desk), wire.Batch, wire.Results),
        Route("GET", "/v1/tasks", tasks, None, wire.Served),
        Route("POST", "/v1/episodes", episodes.open, wire.Opening, wire.Turn),
        Route("POST", f"{one}/step", episodes.step, wire.Move, wire.Turn),
        Route("POST", f"{one}/fork", episodes.fork, wire.Forking, wire.Turn),
        Route("DELETE", one, episodes.close, None, wire.Closed),
        Route("POST", fusion.RUN_CODE, run_code, fusion.RunCode, fusion.RanCode, busy=504),
        Route("GET", wire.PING, ping, None, str),
        Route("GET", wire.HEALTH, health, None, wire.Health),
    ]


def openapi(routes: list[Route], *, has_token: bool) -> dict[str, Any]:
    kinds = [wire.Refusal, *(kind for each in routes for kind in (each.takes, each.gives) if kind)]
    found, components = msgspec.json.schema_components(
        kinds, ref_template="#/components/schemas/{name}"
    )
    content = {k: {"application/json": {"schema": s}} for k, s in zip(kinds, found, strict=True)}
    paths: dict[str, dict[str, Any]] = {}
    for route in routes:
        function = getattr(route.handle, "func", route.handle)
        answers = {200: ("Done.", route.gives)}
        answers |= {status: (why, wire.Refusal) for status, why in _REFUSALS.items()}
        answers.setdefault(route.busy, answers[503])
        operation: dict[str, Any] = {
            "operationId": function.__name__,
            "summary": inspect.getdoc(function),
            "parameters": [
                {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
                for name in re.findall(r"\{(\w+)\}", route.path)
            ],
            "responses": {
                str(status): {"description": why, "content": content[kind]}
                for status, (why, kind) in answers.items()
            },
            "security": [{"token": []}] if has_token and route.path not in wire.OPEN_TO_ALL else [],
        }
        if route.takes:
            operation["requestBody"] = {"required": True, "content": content[route.takes]}
        paths.setdefault(route.path, {})[route.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "runback", "version": release()},
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
