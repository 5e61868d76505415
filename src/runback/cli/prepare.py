"""`runback prepare`."""

import runback
from runback.cli import options
from runback.cli.groups import OF_LIMITS, OF_PLAYING, Reading, Running
from runback.cli.spreading import spread
from runback.core.errors import Halt
from runback.core.text import one_line


@spread(without=(*OF_PLAYING, *OF_LIMITS, "ray"))
@options.resumable()
def prepare(
    tasks: options.Tasks,
    reading: Reading,
    running: Running,
    quiet: options.Quiet = False,
) -> None:
    """Build the tasks' images and run their set-up, ahead of a run.

    They go into a cache that other nodes can use.

    Example: runback prepare tasks/ --image python:3.13-slim=python.tar
    """
    from runback.core.cache import cache_folder

    faults = runback.prepare(
        reading.load(tasks),
        images=running.replaced_images,
        allow_network=running.allow_network,
        sandbox=running.where,
        contained=running.contained,
        progress=not quiet,
    )
    failed = {task: fault for task, fault in faults.items() if fault}
    for task, fault in failed.items():
        print(one_line(f"{task}: {fault}"))
    cache = cache_folder() if running.site.remote is None else "the server's cache"
    print(f"{len(faults) - len(failed)} of {len(faults)} tasks are ready in {cache}")
    if failed:
        raise Halt(f"{len(failed)} of {len(faults)} tasks could not be prepared")
