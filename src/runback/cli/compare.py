"""`runback compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from runback.cli import options


def compare(
    folders: Annotated[
        list[Path],
        Argument(metavar="DIR...", help="Runs, or folders of repeats; or one sweep."),
    ],
    as_json: options.AsJson = False,
    plot: Annotated[
        Path | None, Option(metavar="FILE.svg", help="Also draw solve rate against cost.")
    ] = None,
) -> None:
    """Pair runs by task, and compare each with the first.

    Example: runback compare runs/resampled runs/refined --plot cost.svg
    """
    import msgspec

    from runback.api.compare import compare

    comparison = compare(*folders, plot=plot)
    print(msgspec.json.format(msgspec.json.encode(comparison)).decode() if as_json else comparison)
