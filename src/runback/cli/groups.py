"""The groups of flags that several commands take, each a section of their help."""

import json
import logging
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from typer import Option

import runback
from runback.cli import options
from runback.cli.options import option, pairs, switch
from runback.core.errors import BadInput

if TYPE_CHECKING:
    from runback.runs.sites import Site, Where


@dataclass(frozen=True)
class Reading:
    TITLE: ClassVar = "Reading tasks"

    limit: Annotated[int | None, option("N", "Only the first N tasks.")] = None
    visible: Annotated[int | None, option("N", "Reveal N tests of tasks that show none.")] = None
    variant: Annotated[str | None, option("NAME", "Of the tasks: fix, or instruct.")] = None
    outages: Annotated[float, option("RATE", "The chance that a task's tool is down.")] = 0
    columns: Annotated[
        list[str] | None, option("FIELD=COLUMN", "Read a table as the native format.", "--column")
    ] = None
    language: Annotated[str | None, option("NAME", "Of standard-input answers.")] = None
    python: options.Python = None
    skip_bad: Annotated[bool, switch("--skip-bad", "List bad rows, and go on without them.")] = (
        False
    )

    def load(self, tasks: str) -> "runback.TaskSet":
        loaded = runback.load_tasks(
            tasks,
            limit=self.limit,
            visible=self.visible,
            variant=self.variant,
            outages=self.outages,
            columns=pairs("--column", self.columns),
            language=self.language,
            python=self.python,
            skip_bad=self.skip_bad,
        )
        for reason in loaded.skipped:
            logging.getLogger("runback").warning("skipped %s", reason)
        return loaded


OF_PLAYING = ("visible", "variant", "outages", "language", "python")
"""The flags of `Reading` that are of no use to a command which runs no answer."""


@dataclass(frozen=True)
class Asking:
    TITLE: ClassVar = "The model"

    base_url: Annotated[str | None, option("URL", "The model server's address.")] = None
    temperature: options.Temperature = None
    max_tokens: options.MaxTokens = None
    reasoning_effort: Annotated[str | None, option("LEVEL", "Such as low or high.")] = None
    extra: Annotated[str, option("JSON", "More fields for each request.")] = "{}"
    tool_calls: Annotated[
        Literal["native", "text"] | None,
        Option(help="How agents call. [default: native; hf: text]"),
    ] = None
    context_window: Annotated[int | None, option("N", "Keep an agent's context to N tokens.")] = (
        None
    )
    price: options.Price = None
    max_cost: Annotated[float | None, option("USD", "A cap on the whole run's cost.")] = None
    rpm: Annotated[float | None, option("N", "Most requests a minute.")] = None
    request_timeout: Annotated[float, option("S", "Seconds for each request.")] = 600
    retries: Annotated[int, option("N", "Further tries of a failed request.")] = 6

    def arguments(self) -> dict[str, Any]:
        """As `runback.run` takes them."""
        return {
            "sampling": runback.Sampling(
                temperature=self.temperature,
                max_tokens=self.max_tokens,
                reasoning_effort=self.reasoning_effort,
                extra=_fields(self.extra),
            ),
            "connection": runback.Connection(
                base_url=self.base_url,
                timeout=self.request_timeout,
                retries=self.retries,
                requests_per_minute=self.rpm,
            ),
            "tool_calls": self.tool_calls,
            "context_window": self.context_window,
            "price": options.price_in(self.price),
            "max_cost": self.max_cost,
        }


@dataclass(frozen=True)
class Spending:
    TITLE: ClassVar = "Each episode's budget"

    budget_calls: Annotated[int | None, option("N", "Model calls.")] = None
    budget_tokens: Annotated[int | None, option("N", "Tokens.")] = None
    budget_cost: Annotated[float | None, option("USD", "Cost.")] = None
    budget_seconds: Annotated[float | None, option("S", "Time.")] = None

    @property
    def budget(self) -> "runback.Budget":
        return runback.Budget(
            calls=self.budget_calls,
            tokens=self.budget_tokens,
            cost=self.budget_cost,
            seconds=self.budget_seconds,
        )


@dataclass(frozen=True)
class Criticising:
    TITLE: ClassVar = "The critic"

    critic: Annotated[
        str | None, option("SPEC", "Who writes verbal feedback. [default: the model]")
    ] = None
    critic_url: Annotated[str | None, option("URL", "Its server; key in CRITIC_API_KEY.")] = None
    critic_price: options.Price = None
    critic_temperature: options.Temperature = None
    critic_max_tokens: options.MaxTokens = None


@dataclass(frozen=True)
class Running:
    TITLE: ClassVar = "The sandbox"

    cpu_seconds: Annotated[
        float, option("S", "Seconds of CPU time for each program.", "--timeout")
    ] = 5
    memory: options.Memory = 1024
    command_seconds: options.CommandSeconds = 60
    allow_network: options.AllowNetwork = False
    images: Annotated[
        list[str] | None,
        option("NAME=OTHER", "Use another image where a task names this one.", "--image"),
    ] = None
    workers: Annotated[
        int | None, option("N", "Programs run at once. [default: by cores and memory]")
    ] = None
    sandbox: options.Sandbox = None
    ray: Annotated[
        str | None, option("ADDRESS", "Run programs on a Ray cluster: auto, or HOST:PORT.")
    ] = None
    contained: options.Contained = False

    @property
    def limits(self) -> "runback.Limits":
        limits = runback.Limits(
            cpu_seconds=self.cpu_seconds,
            memory_mb=self.memory,
            command_seconds=self.command_seconds,
        )
        return limits.timed(self.cpu_seconds)

    @property
    def replaced_images(self) -> dict[str, str]:
        return pairs("--image", self.images)

    @property
    def where(self) -> "Where":
        if self.sandbox is not None and self.ray is not None:
            raise BadInput("programs run in one place: give --sandbox or --ray, not both")
        return self.sandbox if self.ray is None else runback.Ray(self.ray)

    @property
    def site(self) -> "Site":
        from runback.runs.sites import Site

        return Site(self.where, self.workers, self.contained)


OF_LIMITS = ("cpu_seconds", "memory", "command_seconds", "workers")
"""The flags of `Running` that are of no use to a command which runs no answer."""


def second_model(
    role: str,
    connection: "runback.Connection",
    spec: str | None,
    url: str | None,
    price: str | None,
    temperature: float | None,
    max_tokens: int | None,
) -> "runback.Critic | None":
    """From `--ROLE` and the flags that begin with it."""
    from msgspec.structs import replace

    if not spec:
        if {url, price, temperature, max_tokens} != {None}:
            raise BadInput(f"the flags that begin with --{role}- need --{role} SPEC")
        return None
    key = os.environ.get(f"{role.upper()}_API_KEY")
    return runback.Critic(
        spec,
        sampling=runback.Sampling(temperature=temperature, max_tokens=max_tokens),
        connection=replace(connection, base_url=url, api_key=key),
        price=options.price_in(price),
    )


def _fields(text: str) -> dict[str, Any]:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"--extra is not valid JSON: {error}") from None
    if not isinstance(fields, dict):
        raise BadInput('--extra must be a JSON object, such as {"top_p": 0.9}')
    return fields
