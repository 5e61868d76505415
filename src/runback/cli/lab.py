"""`runback lab`: the published protocols for measuring feedback."""

from typing import Annotated, Any

import runback
from runback.cli import frozen, options
from runback.cli.common import OF_WORLDS, working
from runback.cli.help import App
from runback.cli.options import option

app = App("Measure feedback by a published protocol.\n\nExample: runback lab gains runs/first")
app.command()(frozen.attribute)
app.command()(frozen.convcodeworld)
app.command()(frozen.convcodebench)
app.command()(frozen.correlate)

MinGain = Annotated[float, option("SHARE", "Of the tasks: a turn that gains less is flat.")]


@app.command()
def gains(
    folder: options.Run,
    min_gain: MinGain = 0.01,
) -> None:
    """Show what each attempt gained, and where that flattens.

    Example: runback lab gains runs/first
    """
    print(runback.lab.gains(folder, min_gain=min_gain))


@app.command()
@working(without=OF_WORLDS)
def plateau(
    common: dict[str, Any],
    min_gain: MinGain = 0.01,
    method: options.Method = "refine",
    settings: options.Settings = None,
    feedback: options.Feedback = "compile,tests",
    delivery: options.Delivery = "history",
) -> None:
    """Run turn after turn, and stop where the gain flattens.

    --turns is 10 unless it is given.

    Example: runback lab plateau starter --model openai:m --out runs/plateau
    """
    common |= {"method": method, "settings": options.pairs("--set", settings)}
    print(runback.lab.plateau(**common, min_gain=min_gain, feedback=feedback, delivery=delivery))


@app.command()
@working(without=OF_WORLDS)
def friction(
    common: dict[str, Any],
    feedback: options.Feedback = "outcome:hidden,expert",
    warming: Annotated[float, option("T", "Added to the temperature in each round.")] = 0.15,
    samples: Annotated[int, option("N", "Most draws in search of a new answer.")] = 25,
    dry_run: options.DryRun = False,
) -> None:
    """Feedback Friction: accuracy by round, against the target.

    --turns is 10 unless it is given.

    Example: runback lab friction gsm8k.jsonl --model openai:m --critic openai:big --out runs/f
    """
    common |= {"feedback": feedback, "warming": warming, "samples": samples}
    print(runback.lab.friction(**common, dry_run=dry_run))
