"""`runback serve`."""

import os
from importlib.util import find_spec
from typing import Annotated

from typer import Option

from runback.cli import options
from runback.cli.groups import Reading, Running
from runback.cli.options import option
from runback.cli.spreading import spread
from runback.core.errors import Halt


@spread(without=("sandbox", "ray"))
def serve(
    *,
    port: Annotated[int, option("N", "With 0, any that is free.")] = 8377,
    host: Annotated[
        str, option("ADDRESS", "Any but loopback needs a token, in RUNBACK_TOKEN.")
    ] = "127.0.0.1",
    tasks: Annotated[
        str | None, options.tasks_option("Tasks that clients may name by their ids.", "--tasks")
    ] = None,
    max_seconds: Annotated[float, option("S", "The most time that a client may ask for.")] = 3600,
    max_memory_mb: Annotated[int, option("MB", "The most memory that it may ask for.")] = 8192,
    max_body_mb: Annotated[int, option("MB", "The largest request.")] = 64,
    max_upload_mb: Annotated[int, option("MB", "The files that one --sandbox may send.")] = 4096,
    max_waiting: Annotated[int, option("N", "Requests that may wait for a place.")] = 1024,
    wait_seconds: Annotated[float, option("S", "How long, before they are refused.")] = 60,
    max_sessions: Annotated[int, option("N", "Open episodes and --sandbox clients.")] = 256,
    idle_seconds: Annotated[float, option("S", "After which an idle one is closed.")] = 600,
    drain_seconds: Annotated[float, option("S", "For work under way, after SIGTERM.")] = 25,
    allow_images: Annotated[
        bool, Option("--allow-images", help="Pull and build clients' images, outside the sandbox.")
    ] = False,
    reading: Reading,
    running: Running,
) -> None:
    """Run programs, grade answers and host episodes for others.

    It prints its URL once it is ready.

    Example: runback serve --port 8377 --tasks starter
    """
    from runback.core.release import installing

    if not all(map(find_spec, ("starlette", "uvicorn", "websockets", "prometheus_client"))):
        raise Halt(f"the server needs an extra: {installing('serve')}")
    from runback.core.blocking import wait_for
    from runback.sandbox.remote.wire import TOKEN_VARIABLE
    from runback.serve import server
    from runback.serve.guard import Guard
    from runback.serve.terms import Terms
    from runback.tasks.load import TaskSet

    guard = Guard(host, os.environ.get(TOKEN_VARIABLE, "").strip())
    terms = Terms(
        limits=running.limits,
        max_seconds=max_seconds,
        max_memory_mb=max_memory_mb,
        max_body_mb=max_body_mb,
        max_upload_mb=max_upload_mb,
        max_waiting=max_waiting,
        wait_seconds=wait_seconds,
        max_sessions=max_sessions,
        idle_seconds=idle_seconds,
        drain_seconds=drain_seconds,
        allow_network=running.allow_network,
        allow_images=allow_images,
        images=running.replaced_images,
    )
    wait_for(
        server.serve(
            guard,
            port,
            terms,
            TaskSet([]) if tasks is None else reading.load(tasks),
            workers=running.workers,
            contained=running.contained,
            ready=lambda url: print(url, flush=True),
        )
    )
