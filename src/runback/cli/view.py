"""`runback view`, `runback report` and `runback shell`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import runback
from runback.cli import options
from runback.cli.options import option

Shown = Annotated[
    list[Path],
    Argument(metavar="DIR...", help="Runs, a sweep, a search, a training, or an audit's file."),
]


def view(
    folders: Shown,
    port: Annotated[int, option("N", "With 0, any that is free.")] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Read episodes in a browser, also while they are played.

    Example: runback view runs/first runs/second
    """
    import os
    import threading
    import webbrowser

    from runback.core.blocking import wait_for
    from runback.report.view.gallery import Gallery
    from runback.serve.view import serve_view

    # With no screen, Python would start a browser in this terminal.
    has_screen = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & {
        *os.environ
    }

    def ready(url: str) -> None:
        print(url, flush=True)
        if has_screen and not no_browser:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    with suppress(KeyboardInterrupt):
        wait_for(serve_view(Gallery(folders), port, ready))


def report(
    folders: Shown,
    out: Annotated[
        Path | None,
        option("FILE", "A .html, or a .csv of its first table. [default: DIR/report.html]"),
    ] = None,
    quiet: options.Quiet = False,
) -> None:
    """Write what the viewer shows as one file.

    Example: runback report runs/first --out first.html
    """
    print(runback.write_report(*folders, out=out, progress=not quiet))


def shell(
    folder: options.Run,
    step: Annotated[
        str, Argument(metavar="STEP", help="A step's address, or a task's id for its last step.")
    ],
    command_seconds: options.CommandSeconds = 60,
    allow_network: options.AllowNetwork = False,
) -> None:
    """Open a shell in a fork of a step's workspace.

    Nothing that you do in it changes the run. The exit status is the last command's.

    Example: runback shell runs/terminal starter/write-file
    """
    from runback.api.steps import revisit
    from runback.cli.prompt import converse
    from runback.core.blocking import Kept

    seconds = runback.Limits(command_seconds=command_seconds).command_seconds
    with Kept(revisit(folder, step, allow_network=allow_network)) as kept:
        raise Exit(converse(kept, seconds))
