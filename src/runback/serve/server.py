"""Listening, until a signal says to finish what is under way and stop."""

import asyncio
import logging
import signal
from collections.abc import Callable
from contextlib import nullcontext

import uvicorn

from runback.core.concurrency import first_of
from runback.core.descriptors import allow_sockets
from runback.serve.app import app_for
from runback.serve.desk import Desk, open_desk
from runback.serve.episodes import Episodes
from runback.serve.guard import Guard
from runback.serve.listening import listening
from runback.serve.terms import Terms
from runback.serve.traffic import Traffic
from runback.tasks.load import TaskSet

_SPARE_CONNECTIONS = 1024
"""Beside those that wait, work or hold a session. Beyond them, a request gets a bare 503."""
_KEEP_ALIVE_SECONDS = 75
"""Longer than clients keep an idle connection, so that none sends on one that is being closed."""
_LARGEST_FRAME = 4 << 20
_SILENT_SECONDS = 120
"""A WebSocket that answers no ping for so long is taken for dead."""


class _Server(uvicorn.Server):
    def capture_signals(self) -> nullcontext[None]:  # type: ignore[override]
        """uvicorn's own raises the signal again, which would leave the sandbox open."""
        return nullcontext()


async def serve(
    guard: Guard,
    port: int,
    terms: Terms,
    tasks: TaskSet,
    *,
    workers: int | None,
    contained: bool,
    ready: Callable[[str], object],
) -> None:
    """`ready` is given the URL, once requests to it will be answered."""
    connections = terms.max_waiting + terms.max_sessions + _SPARE_CONNECTIONS
    allow_sockets(connections)
    with listening(guard.address, port) as listener:
        async with open_desk(terms, tasks, workers, contained) as desk, Episodes(desk) as episodes:
            config = uvicorn.Config(
                app_for(desk, episodes, guard),
                lifespan="off",
                log_level="error",  # Its other lines have the path, and so perhaps the token.
                proxy_headers=False,
                limit_concurrency=connections,
                timeout_keep_alive=_KEEP_ALIVE_SECONDS,
                timeout_graceful_shutdown=2,
                ws_max_size=min(terms.largest_body, _LARGEST_FRAME),
                ws_ping_timeout=_SILENT_SECONDS,
                ws_per_message_deflate=False,
            )
            server = _Server(config)
            stopping = asyncio.create_task(_stop_when_drained(desk, server))
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, _on_signal, desk.traffic)
            host, port = listener.getsockname()[:2]
            ready(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
            try:
                await server.serve([listener])
            finally:
                stopping.cancel()


def _on_signal(traffic: Traffic) -> None:
    """A second one does not wait."""
    (traffic.out_of_time if traffic.draining.is_set() else traffic.draining).set()


async def _stop_when_drained(desk: Desk, server: uvicorn.Server) -> None:
    traffic, seconds = desk.traffic, desk.terms.drain_seconds
    await traffic.draining.wait()
    await first_of(traffic.quiet.wait(), traffic.out_of_time.wait(), asyncio.sleep(seconds))
    if traffic.under_way:
        logging.getLogger("runback").warning("requests cut off: %d", traffic.under_way)
    traffic.out_of_time.set()
    server.should_exit = True
