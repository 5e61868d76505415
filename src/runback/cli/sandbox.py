"""`runback exec` and `runback doctor`."""

import sys
from typing import Annotated

from typer import Argument, Exit, Option

from runback.cli.groups import OF_LIMITS, Running
from runback.cli.options import Contained, Memory, Sandbox
from runback.cli.spreading import spread

_TIMED_OUT, _KILLED = 124, 137


def execute(
    command: Annotated[list[str], Argument(metavar="-- COMMAND...", help="With its arguments.")],
    timeout: Annotated[
        float, Option(metavar="S", help="Seconds of CPU time, and of wall time.")
    ] = 60,
    memory: Memory = 1024,
    sandbox: Sandbox = None,
    contained: Contained = False,
) -> None:
    """Run one command in a fresh sandbox.

    Its output and its status are passed on. The status is 124 past the time limit, and 137 past
    the limit on memory or output.

    Example: runback exec -- python -c "print(6 * 7)"
    """
    from runback.core.blocking import wait_for
    from runback.core.execution import Limits
    from runback.runs.sites import Site
    from runback.sandbox.attached import run_apart, run_attached

    limits = Limits(cpu_seconds=timeout, wall_seconds=timeout, memory_mb=memory)
    if (site := Site(sandbox, 1, contained)).remote is None:
        outcome = wait_for(run_attached(command, limits, contained))
    else:
        outcome = wait_for(run_apart(command, limits, site.sandbox()))
    if outcome.exceeded:
        print(f"runback: the command {limits.describe(outcome.exceeded)}", file=sys.stderr)
        raise Exit(_TIMED_OUT if outcome.exceeded in ("cpu", "wall") else _KILLED)
    raise Exit(outcome.exit_code if outcome.exit_code >= 0 else 128 - outcome.exit_code)


@spread(without=(*OF_LIMITS, "allow_network", "images"))
def doctor(running: Running) -> None:
    """Say which isolation this host allows, and how to get more.

    With --sandbox or --ray, it tries that.

    Example: runback doctor
    """
    from runback.core.blocking import wait_for
    from runback.sandbox.diagnosis import diagnose, diagnose_remote

    site = running.site
    findings = diagnose(site.contained) if site.remote is None else diagnose_remote(site.sandbox())

    async def show() -> None:
        async for name, finding in findings:
            print(f"{name:<12}{finding}")

    wait_for(show())
