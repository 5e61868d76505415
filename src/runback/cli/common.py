"""The flags of every command that has a model work on tasks, written once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from runback.cli import options
from runback.cli.groups import Asking, Criticising, Reading, Running, Spending, second_model
from runback.cli.options import option
from runback.cli.spreading import Command, call, declare, flags_of

OF_WORLDS = (
    *("outages", "command_seconds", "tool_calls", "context_window"),
    *("agent", "allow_network", "images"),
)
"""The flags that are of no use to a command which takes only written answers."""


OF_TASKS = ("tasks", "limit", "columns", "language", "python", "skip_bad")
"""Those of no use to a command that reads no tasks."""

OF_A_CRITIC = ("critic", "critic_url", "critic_price", "critic_temperature", "critic_max_tokens")
OF_A_BUDGET = ("budget", "budget_calls", "budget_tokens", "budget_cost", "budget_seconds")

OF_SOLVING = (
    *("turns", "system", "visible", "variant", "outages", "tool_calls", "context_window", "agent"),
    *OF_A_CRITIC,
)
"""Those of no use to a command whose model writes tasks or tests."""


def working(
    *, without: tuple[str, ...] = (), unread_if: str = "", loads: bool = False
) -> Callable[[Command], Command]:
    """Gives a command these flags too. Its first parameter gets them, as `runback.run` takes them.

    Those that it is `without` keep their defaults. If its own flag `unread_if` is given, the tasks
    are passed on as they were named. One that `loads` more tasks also gets `load`, which reads them
    by the same flags.
    """

    def decorate(command: Command) -> Command:
        _, *own = flags_of(command)
        shared = [*flags_of(_arguments, without)]
        required = [flag for flag in shared if flag.default is flag.empty]

        @wraps(command)
        def whole(**given: Any) -> None:
            values = dict.fromkeys(("tasks", "model", "out"))
            values |= {flag.name: given.pop(flag.name) for flag in shared}
            with options.resumable(), _results_if_unfinished():
                if given.get(unread_if):
                    common = call(_arguments, values | {"tasks": None}) | {"tasks": values["tasks"]}
                else:
                    common = call(_arguments, values)
                dropped = without if loads else (*without, "load")
                command({k: v for k, v in common.items() if k not in dropped}, **given)

        return declare(whole, [*required, *own, *shared[len(required) :]])

    return decorate


def _arguments(
    *,
    tasks: options.Tasks,
    model: options.Model,
    out: Annotated[Path, option("DIR", "The results' folder. The same command again resumes.")],
    turns: options.Turns = None,
    seed: options.Seed = 0,
    concurrency: Annotated[int, option("N", "Episodes in flight.")] = 16,
    system: Annotated[str | None, option("TEXT", "A system prompt.")] = None,
    agent: Annotated[
        str | None, option("AGENT", "Your own: 'COMMAND {instruction}' or module:function.")
    ] = None,
    quiet: options.Quiet = False,
    reading: Reading,
    asking: Asking,
    spending: Spending,
    criticising: Criticising,
    running: Running,
) -> dict[str, Any]:
    asked = asking.arguments()
    return asked | {
        "critic": second_model("critic", asked["connection"], *astuple(criticising)),
        "tasks": None if tasks is None else reading.load(tasks),
        "load": replace(reading, limit=None).load,
        "model": model,
        "out": out,
        "turns": turns,
        "limit": reading.limit,
        "seed": seed,
        "system": system,
        "budget": spending.budget,
        "limits": running.limits,
        "agent": agent,
        "allow_network": running.allow_network,
        "images": running.replaced_images,
        "concurrency": concurrency,
        "workers": running.workers,
        "sandbox": running.where,
        "contained": running.contained,
        "progress": not quiet,
    }


@contextmanager
def _results_if_unfinished() -> Iterator[None]:
    from runback.runs.runner import Unfinished

    try:
        yield
    except Unfinished as unfinished:
        print(unfinished.summary)
        raise
