"""`runback taxonomy`."""

from pathlib import Path
from typing import Annotated, Any

import runback
from runback.cli import options
from runback.cli.common import OF_A_BUDGET, OF_SOLVING, OF_TASKS, OF_WORLDS, working
from runback.cli.options import option

_OF_PROGRAMS = ("limits", "cpu_seconds", "memory", "workers", "sandbox", "ray", "contained")


@working(without=(*OF_SOLVING, *OF_TASKS, *OF_WORLDS, *OF_A_BUDGET, *_OF_PROGRAMS, "out"))
def taxonomy(
    common: dict[str, Any],
    run: options.Run,
    folder: Annotated[Path | None, option("DIR", "[default: DIR/taxonomy]", "--out")] = None,
    traces: Annotated[int, option("N", "Most failed episodes to read.")] = 40,
    annotators: Annotated[int, option("N", "Independent readings of each.")] = 4,
    rounds: Annotated[int, option("N", "Most rounds of rewriting the codes.")] = 5,
    disclose: options.Disclose = "verdict",
    max_calls: options.MaxCalls = None,
) -> None:
    """Name the kinds of failure in a run.

    Each has quotations, which are checked to be there.

    Example: runback taxonomy runs/first --model anthropic:claude-haiku-4-5
    """
    found = runback.taxonomy(
        run,
        **common,
        out=folder,
        traces=traces,
        annotators=annotators,
        rounds=rounds,
        disclose=disclose,
        max_calls=max_calls,
    )
    print(found)
