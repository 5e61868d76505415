"""`runback harden`."""

from pathlib import Path
from typing import Annotated, Any

import runback
from runback.cli import options
from runback.cli.common import OF_SOLVING, OF_WORLDS, working
from runback.cli.options import option


@working(without=(*OF_SOLVING, *OF_WORLDS, "model", "out", "language"))
def harden(
    common: dict[str, Any],
    file: Annotated[Path, option("FILE", "For the tasks with their new tests.", "--out")],
    most: Annotated[int, option("N", "Most tests added to each task.")] = 50,
    contracts: Annotated[
        Path | None, option("FILE", "Rows of `task_id` and `contract`, such as EvalPlus's.")
    ] = None,
    wrong: Annotated[Path | None, option("SAMPLES", "Programs that should be caught.")] = None,
    author: Annotated[str | None, option("SPEC", "To aim counterexamples.", "--model")] = None,
    max_calls: options.MaxCalls = None,
) -> None:
    """Add the tests that tasks lack.

    It needs no model, and overwrites nothing.

    Example: runback harden starter --out hardened.jsonl
    """
    del common["limit"]  # The tasks are loaded with it.
    print(
        runback.harden(
            **common,
            out=file,
            most=most,
            contracts=contracts,
            wrong=wrong,
            model=author,
            max_calls=max_calls,
        )
    )
