"""`runback import`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import runback
from runback.cli.options import option


def import_traces(
    paths: Annotated[
        list[Path], Argument(metavar="PATH...", help="ATIF files, folders of them, or Harbor jobs.")
    ],
    out: Annotated[Path, option("DIR", "Becomes a run's folder. It must be new or empty.")],
    results: Annotated[
        Path | None, option("FILE", "JSON lines of task_id, and passed or reward.")
    ] = None,
) -> None:
    """Make a run of another agent's traces.

    It can then be compared, and its failures named.

    Example: runback import jobs/first --out runs/terminus
    """
    from runback.runs.table import labelled

    runs = runback.import_traces(paths, out=out, results=results)
    print("\n\n".join(f"{labelled({'Run': run})}\n{summary}" for run, summary in runs.items()))
