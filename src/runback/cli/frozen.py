"""The commands of `runback lab` that work on a recorded run, and the one that records for them."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import runback
from runback.cli import completion, options
from runback.cli.common import OF_A_CRITIC, OF_WORLDS, working
from runback.cli.options import option

_SETTLED = (  # By the recorded run, or of no use for one attempt at a written answer.
    *("tasks", "visible", "variant", "columns", "language", "python", "skip_bad"),
    *("turns", "system", "cpu_seconds", "memory"),
    *("budget_calls", "budget_tokens", "budget_cost", "budget_seconds"),
    *OF_WORLDS,
)


@working(without=_SETTLED)
def attribute(
    common: dict[str, Any],
    run: options.Run,
    feedback: Annotated[
        str | None,
        option("CHANNELS", "Up to six. [default: the run's]", completes=completion.channels),
    ] = None,
    repeats: Annotated[int, option("N", "Answers to each prompt, with other seeds.")] = 1,
    dry_run: options.DryRun = False,
) -> None:
    """Give each channel its Shapley value (CUDAnalyst).

    It answers a run's failed attempts again, and only reads that run's folder.

    Example: runback lab attribute runs/first --model openai:m --out runs/why
    """
    del common["budget"], common["limits"]
    print(runback.lab.attribute(run, **common, feedback=feedback, repeats=repeats, dry_run=dry_run))


@working(without=OF_WORLDS)
def convcodeworld(
    common: dict[str, Any], max_calls: options.MaxCalls = None, dry_run: options.DryRun = False
) -> None:
    """ConvCodeWorld: MRR and recall in nine settings.

    --turns is 11 unless it is given.

    Example: runback lab convcodeworld starter --model openai:m --critic openai:big --out runs/m
    """
    print(runback.lab.convcodeworld(**common, max_calls=max_calls, dry_run=dry_run))


@working(without=_SETTLED + OF_A_CRITIC)
def convcodebench(
    common: dict[str, Any],
    reference: Annotated[
        Path, Argument(metavar="REFERENCE", help="Another model's ConvCodeWorld, or a run.")
    ],
    live: Annotated[Path | None, option("DIR", "The model's own, to correlate with.")] = None,
    dry_run: options.DryRun = False,
) -> None:
    """ConvCodeBench: repair another model's logged code.

    The feedback is the logged one too.

    Example: runback lab convcodebench runs/weak --model openai:m --out runs/m-static --live runs/m
    """
    del common["budget"], common["limits"]
    print(runback.lab.convcodebench(reference, **common, live=live, dry_run=dry_run))


def correlate(
    folders: Annotated[
        list[Path], Argument(metavar="DIR...", help="Each a model's ConvCodeBench, with --live.")
    ],
    out: Annotated[Path | None, option("DIR", "Where to write correlation.json.")] = None,
) -> None:
    """See if ConvCodeBench ranks models as ConvCodeWorld does.

    It needs three or more.

    Example: runback lab correlate runs/a-static runs/b-static runs/c-static
    """
    print(runback.lab.correlate(folders, out=out))
