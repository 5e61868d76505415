"""`runback synth`."""

from typing import Annotated, Any

from typer import Argument

import runback
from runback.cli import completion, options
from runback.cli.common import OF_SOLVING, OF_TASKS, working
from runback.cli.options import option


@working(without=(*OF_SOLVING, *OF_TASKS, "model"))
def synth(
    common: dict[str, Any],
    source: Annotated[
        str,
        Argument(
            metavar="SOURCE", help="See `runback methods`.", autocompletion=completion.sources
        ),
    ],
    start: Annotated[
        str | None, Argument(metavar="[START]", help="Its first setting: a domain, a folder.")
    ] = None,
    author: Annotated[str | None, option("SPEC", "If the source takes one.", "--model")] = None,
    settings: options.Settings = None,
    count: Annotated[
        int | None, option("N", "Tasks wanted. [default: all that it has, or else 20]")
    ] = None,
    tries: Annotated[int | None, option("N", "Most proposals. [default: 5 for each task]")] = None,
    repairs: Annotated[int, option("N", "Most rounds of repair for each candidate.")] = 2,
    repeats: Annotated[int, option("N", "Runs of each reference.")] = 10,
    against: options.Against = None,
    max_calls: options.MaxCalls = None,
) -> None:
    """Make new tasks, each of them audited.

    Example: runback synth procedural python --count 100 --out made
    """
    made = runback.synth(
        source,
        start,
        **common,
        model=author,
        settings=options.pairs("--set", settings),
        count=count,
        tries=tries,
        repairs=repairs,
        repeats=repeats,
        against=against or (),
        max_calls=max_calls,
    )
    print(made)
