"""`runback optimize`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import runback
from runback.cli import options
from runback.cli.common import OF_A_BUDGET, OF_SOLVING, OF_TASKS, OF_WORLDS, working
from runback.cli.options import option


@working(without=(*OF_SOLVING, *OF_TASKS, *OF_WORLDS, *OF_A_BUDGET))
def optimize(
    common: dict[str, Any],
    program: Annotated[Path, Argument(metavar="PROGRAM", help="One source file.")],
    score: Annotated[
        str, option("COMMAND", "It runs or imports {program}, and ends by printing a number.")
    ],
    goal: Annotated[str, option("TEXT", "What the program is for, and what counts.")] = "",
    minimize: Annotated[bool, Option("--minimize", help="A lower score is better.")] = False,
    method: Annotated[str, option("NAME", "See `runback methods`.")] = "simpletes",
    settings: options.Settings = None,
    max_calls: options.MaxCalls = None,
    repeats: Annotated[int, option("N", "Fresh scores of the best and the original.")] = 4,
    score_seconds: Annotated[
        float, option("S", "Seconds for the command.", "--score-timeout")
    ] = 300,
    interpreter: options.Python = None,
) -> None:
    """Improve one program against your own scoring command.

    Example: runback optimize pack.py --score 'python rate.py {program}' --model openai:m --out new
    """
    optimized = runback.optimize(
        program,
        **common,
        score=score,
        goal=goal,
        minimize=minimize,
        method=method,
        settings=options.pairs("--set", settings),
        max_calls=max_calls,
        repeats=repeats,
        score_seconds=score_seconds,
        python=interpreter,
    )
    print(optimized)
