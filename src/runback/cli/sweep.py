"""`runback sweep`."""

from typing import Annotated, Any

import runback
from runback.cli import completion, options
from runback.cli.common import working
from runback.cli.options import option


@working()
def sweep(
    common: dict[str, Any],
    methods: Annotated[
        list[str] | None,
        option(
            "NAME[:KEY=VALUE]",
            "Once for each. [default: resample, refine]",
            "--method",
            completes=completion.solvers,
        ),
    ] = None,
    feedback: Annotated[
        list[str] | None,
        option(
            "CHANNELS", "Once for each set. [default: compile,tests]", completes=completion.channels
        ),
    ] = None,
    deliveries: Annotated[
        list[str] | None, option("HOW", "Once for each: history, latest, in-place.", "--delivery")
    ] = None,
    repeats: Annotated[int, option("N", "Of each task, with other seeds.")] = 1,
    max_calls: options.MaxCalls = None,
    dry_run: options.DryRun = False,
) -> None:
    """Compare methods and feedback on the same tasks.

    They go on from shared first attempts.

    Example: runback sweep starter --model openai:m --feedback tests --feedback trace --out runs/s
    """
    axes = {"methods": methods, "feedback": feedback, "deliveries": deliveries}
    chosen: dict[str, Any] = {name: values for name, values in axes.items() if values}
    print(runback.sweep(**common, **chosen, repeats=repeats, max_calls=max_calls, dry_run=dry_run))
