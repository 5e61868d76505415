"""`runback mcp`."""

import signal
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument

from runback.cli import options
from runback.cli.groups import Reading
from runback.cli.options import option
from runback.core.errors import BadInput, Halt


def mcp(
    folder: Annotated[
        Path | None, Argument(metavar="[FOLDER]", help="In a git checkout, which is copied.")
    ] = None,
    test: Annotated[str | None, option("COMMAND", "What the tool `check` runs.")] = None,
    tasks: Annotated[
        str | None, options.tasks_option("Start from a task, and not from a folder.", "--tasks")
    ] = None,
    task_id: Annotated[str | None, option("ID", "Which of those tasks.", "--id")] = None,
    image: Annotated[
        str | None, option("IMAGE", "The system to work on. [default: the host's]", "--base-image")
    ] = None,
    python: options.Python = None,
    include: options.Include = None,
    command_seconds: options.CommandSeconds = 600,
    allow_network: options.AllowNetwork = False,
    sandbox: options.Sandbox = None,
    contained: options.Contained = False,
) -> None:
    """Give a coding agent a sandbox with undo, as MCP tools.

    It speaks on standard input and output.

    Example: runback mcp . --test "pytest -q"
    """
    from runback.core.release import installing

    if not find_spec("mcp"):
        raise Halt(f"the MCP server needs an extra: {installing('mcp')}")
    from runback.core.blocking import wait_for
    from runback.core.execution import Limits
    from runback.core.text import storable
    from runback.runs.sites import Site
    from runback.serve.mcp import openings

    limits, site = Limits(command_seconds=command_seconds), Site(sandbox, None, contained)
    if test is not None and not (test.strip() and storable(test) == test):
        raise BadInput('the test command must be text, such as "pytest -q"')
    if tasks is not None and (folder or image):
        raise BadInput("a task has its own files and image: with --tasks, give neither")
    if (task_id is not None and tasks is None) or (include and not folder):
        raise BadInput("--include needs a FOLDER" if include else "--id needs --tasks")
    if python and (image or site.remote):
        raise BadInput("--python is on this machine: an image or a remote sandbox has its own")
    if tasks is not None:
        opening = openings.of_task(Reading(python=python).load(tasks), task_id, limits)
    elif folder:
        opening = openings.of_project(
            folder, include or (), image, python, limits, is_here=not site.remote
        )
    else:
        opening = openings.of_nothing(image, python, limits)

    from runback.serve.mcp.tools import serve

    # The SDK's read of standard input cannot be interrupted. The sandbox ends with this process.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    wait_for(serve(opening, test, site, allow_network))
