"""The flags of every command that has a model work on tasks, written once."""

import inspect
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import runback
from runback.cli import options
from runback.cli.options import option
from runback.core.errors import BadInput

Command = Callable[..., None]
_NONE = inspect.Parameter.empty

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
        _, *own = inspect.signature(command).parameters.values()
        shared = inspect.signature(_arguments).parameters
        first = [p for p in shared.values() if p.default is _NONE and p.name not in without]
        rest = [p for p in shared.values() if p not in first and p.name not in without]

        @wraps(command)
        def whole(**given: Any) -> None:
            values: dict[str, Any] = {
                name: None for name in without if name in shared and shared[name].default is _NONE
            }
            values |= {p.name: given.pop(p.name) for p in first + rest}
            with _results_if_unfinished(), options.resumable():
                if given.get(unread_if):
                    named, values["tasks"] = values["tasks"], None
                    common = _arguments(**values) | {"tasks": named}
                else:
                    common = _arguments(**values)
                dropped = without if loads else (*without, "load")
                command({k: v for k, v in common.items() if k not in dropped}, **given)

        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*first, *own, *rest)]
        whole.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        whole.__annotations__ = {p.name: p.annotation for p in parameters}
        return whole

    return decorate


def _arguments(
    tasks: options.Tasks,
    model: Annotated[
        str, option("SPEC", "hf:REPO_OR_FOLDER, openai:NAME, anthropic:NAME or oracle.")
    ],
    out: Annotated[Path, option("DIR", "The results' folder. The same command again resumes.")],
    turns: Annotated[
        int | None, option("N", "Most replies along one path. [default: 3; agents: 30]")
    ] = None,
    limit: options.Limit = None,
    seed: Annotated[int, option("N", "From which every call's seed is derived.")] = 0,
    concurrency: Annotated[int, option("N", "Episodes in flight.")] = 16,
    visible: options.Visible = None,
    variant: options.Variant = None,
    outages: Annotated[float, option("RATE", "The chance that a task's tool is down.")] = 0,
    columns: options.Columns = None,
    language: options.Language = None,
    python: options.Python = None,
    skip_bad: options.SkipBad = False,
    system: Annotated[str | None, option("TEXT", "A system prompt.")] = None,
    temperature: Annotated[float | None, option("T", "[default: the model's own]")] = None,
    max_tokens: Annotated[
        int | None, option("N", "A reply's length. [default: 4096; hf: 512]")
    ] = None,
    reasoning_effort: Annotated[str | None, option("LEVEL", "Such as low or high.")] = None,
    extra: Annotated[str, option("JSON", "More fields for each request.")] = "{}",
    budget_calls: Annotated[int | None, option("N", "Model calls for each episode.")] = None,
    budget_tokens: Annotated[int | None, option("N", "Tokens for each episode.")] = None,
    budget_cost: Annotated[float | None, option("USD", "Cost for each episode.")] = None,
    budget_seconds: Annotated[float | None, option("S", "Time for each episode.")] = None,
    critic: Annotated[
        str | None, option("SPEC", "Who writes verbal feedback. [default: the model]")
    ] = None,
    critic_url: Annotated[str | None, option("URL", "Its server; key in CRITIC_API_KEY.")] = None,
    critic_price: Annotated[str | None, option("IN,OUT", "Its price.")] = None,
    critic_temperature: Annotated[float | None, option("T", "[default: its own]")] = None,
    critic_max_tokens: Annotated[int | None, option("N", "The length of its replies.")] = None,
    tool_calls: Annotated[
        Literal["native", "text"] | None,
        Option(help="How agents call. [default: native; hf: text]"),
    ] = None,
    context_window: Annotated[
        int | None, option("N", "Keep an agent's context to N tokens.")
    ] = None,
    agent: Annotated[
        str | None, option("AGENT", "Your own: 'COMMAND {instruction}' or module:function.")
    ] = None,
    allow_network: options.AllowNetwork = False,
    images: options.Images = None,
    command_seconds: options.CommandSeconds = 60,
    max_cost: Annotated[float | None, option("USD", "A cap on the whole run's cost.")] = None,
    price: Annotated[str | None, option("IN,OUT", "Dollars per million tokens.")] = None,
    base_url: Annotated[str | None, option("URL", "The model server's address.")] = None,
    rpm: Annotated[float | None, option("N", "Most requests a minute.")] = None,
    request_timeout: Annotated[float, option("S", "Seconds for each request.")] = 600,
    retries: Annotated[int, option("N", "Further tries of a failed request.")] = 6,
    cpu_seconds: options.CpuSeconds = 5,
    memory: options.Memory = 1024,
    workers: options.Workers = None,
    sandbox: options.Sandbox = None,
    ray: options.Ray = None,
    contained: options.Contained = False,
    quiet: options.Quiet = False,
) -> dict[str, Any]:
    def connection(url: str | None, key: str | None = None) -> runback.Connection:
        return runback.Connection(
            base_url=url,
            api_key=key,
            timeout=request_timeout,
            retries=retries,
            requests_per_minute=rpm,
        )

    if not critic and {critic_url, critic_price, critic_temperature, critic_max_tokens} != {None}:
        raise BadInput("the flags that begin with --critic- need --critic SPEC")
    load = partial(
        options.load,
        columns=columns,
        visible=visible,
        language=language,
        python=python,
        variant=variant,
        outages=outages,
        skip_bad=skip_bad,
    )
    return {
        "tasks": None if tasks is None else load(tasks, limit=limit),
        "load": load,
        "model": model,
        "out": out,
        "turns": turns,
        "limit": limit,
        "seed": seed,
        "system": system,
        "sampling": runback.Sampling(
            temperature=temperature,
            max_tokens=max_tokens,
            reasoning_effort=reasoning_effort,
            extra=_fields(extra),
        ),
        "budget": runback.Budget(
            calls=budget_calls, tokens=budget_tokens, cost=budget_cost, seconds=budget_seconds
        ),
        "limits": options.limits_of(cpu_seconds, memory, command_seconds),
        "critic": None
        if critic is None
        else runback.Critic(
            critic,
            sampling=runback.Sampling(temperature=critic_temperature, max_tokens=critic_max_tokens),
            connection=connection(critic_url, os.environ.get("CRITIC_API_KEY")),
            price=price_in(critic_price),
        ),
        "tool_calls": tool_calls,
        "context_window": context_window,
        "agent": agent,
        "allow_network": allow_network,
        "images": options.pairs("--image", images),
        "max_cost": max_cost,
        "price": price_in(price),
        "connection": connection(base_url),
        "concurrency": concurrency,
        "workers": workers,
        "sandbox": options.where(sandbox, ray),
        "contained": contained,
        "progress": not quiet,
    }


def price_in(text: str | None) -> "runback.Price | None":
    return None if text is None else runback.Price.parse(text)


@contextmanager
def _results_if_unfinished() -> Iterator[None]:
    from runback.runs.runner import Unfinished

    try:
        yield
    except Unfinished as unfinished:
        print(unfinished.summary)
        raise


def _fields(text: str) -> dict[str, Any]:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"--extra is not valid JSON: {error}") from None
    if not isinstance(fields, dict):
        raise BadInput('--extra must be a JSON object, such as {"top_p": 0.9}')
    return fields
