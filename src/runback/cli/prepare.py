"""`runback prepare`."""

from typing import Annotated

from typer import Option

from runback.cli import options
from runback.core.errors import Halt
from runback.core.text import one_line


def prepare(
    tasks: options.Tasks,
    limit: Annotated[int | None, Option(metavar="N", min=1, help="Only the first N tasks.")] = None,
    images: options.Images = None,
    allow_network: options.AllowNetwork = False,
    columns: options.Columns = None,
    skip_bad: options.SkipBad = False,
    sandbox: options.Sandbox = None,
    contained: options.Contained = False,
    quiet: options.Quiet = False,
) -> None:
    """Build the tasks' images and run their set-up, into a cache that other nodes can use.

    Example: runback prepare tasks/ --image python:3.13-slim=python.tar
    """
    from runback.api.prepare import prepare as prepare_tasks
    from runback.core.cache import cache_folder
    from runback.runs.sites import Site

    remap = options.pairs("--image", images)
    loaded = options.load(tasks, columns, limit=limit, skip_bad=skip_bad)
    with options.resumable():
        faults = prepare_tasks(
            loaded,
            images=remap,
            allow_network=allow_network,
            sandbox=sandbox,
            contained=contained,
            progress=not quiet,
        )
    failed = {task: fault for task, fault in faults.items() if fault}
    for task, fault in failed.items():
        print(one_line(f"{task}: {fault}"))
    cache = cache_folder() if Site(sandbox).remote is None else "the server's cache"
    print(f"{len(faults) - len(failed)} of {len(faults)} tasks are ready in {cache}")
    if failed:
        raise Halt(f"{len(failed)} of {len(faults)} tasks could not be prepared")
