"""From the user's arguments to plans, and to a bench on which to play them."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Literal, get_args

from msgspec import structs

from runback.api import fitness
from runback.api.options import Critic
from runback.core.budget import Budget
from runback.core.chat import Model, Sampling
from runback.core.coach import Delivery
from runback.core.errors import BadInput, refuse_below_one
from runback.core.execution import Limits
from runback.core.interaction import Loop
from runback.core.records import as_stored
from runback.core.text import storable
from runback.feedback.catalogue import USUAL, Feedback, channels_in
from runback.models.connection import Connection
from runback.models.cost import Ledger
from runback.models.price import Price
from runback.models.spec import bounded, name_of, open_model, require_prefixes
from runback.report.progress import Display
from runback.runs.bench import Bench
from runback.runs.oracle import ORACLE, turns_needed
from runback.runs.plan import Plan
from runback.runs.provisions import Provisions, sandbox_for
from runback.runs.sites import Site, Where
from runback.solve.catalogue import Choice, recipe_from, settings_of
from runback.tasks.adapt import for_the_oracle, without_contract
from runback.tasks.load import Tasks, TaskSet, as_task_set
from runback.tasks.problem import Problem, WorldProblem


@dataclass(frozen=True)
class Setup:
    """What all the plans of one command share. Its keywords are `Options`, with their defaults."""

    tasks: Tasks
    model: str | Model
    folder: Path
    _: KW_ONLY
    turns: int | None = None
    limit: int | None = None
    seed: int = 0
    system: str | None = None
    sampling: Sampling = Sampling()
    budget: Budget = Budget()
    limits: Limits = Limits()
    critic: str | Model | Critic | None = None
    tool_calls: Literal["native", "text"] | None = None
    context_window: int | None = None
    agent: str | None = None
    allow_network: bool = False
    images: Mapping[str, str] | None = None
    max_cost: float | None = None
    price: Price | None = None
    connection: Connection = Connection()
    concurrency: int = 16
    workers: int | None = None
    sandbox: Where = None
    contained: bool = False
    progress: bool = True
    private: Sequence[Path] = ()
    """Paths that no program may see, beside the tasks and the folder."""
    preload: Sequence[str] = ()
    more: Sequence[TaskSet] = ()
    """Their tasks follow its own, whose ids they may repeat."""
    critic_is: str = "critic"
    """What the command's flags call it."""

    def __post_init__(self) -> None:
        refuse_below_one(
            turns=self.turns,
            limit=self.limit,
            concurrency=self.concurrency,
            context_window=self.context_window,
        )
        if self.tool_calls not in (None, "native", "text"):
            raise BadInput(f"tool calls are native or text, not {self.tool_calls!r}")
        max_tokens = bounded(self.sampling, self.model).max_tokens or 0
        if self.context_window and self.context_window <= max_tokens:
            raise BadInput(
                f"a context window of {self.context_window} tokens leaves no room beside a reply "
                f"of {max_tokens}: lower --max-tokens"
            )

    @cached_property
    def task_set(self) -> TaskSet:
        return as_task_set(self.tasks, self.limit)

    @cached_property
    def problems(self) -> list[Problem]:
        bare = map(without_contract, chain(self.task_set, *self.more))
        return [as_stored(for_the_oracle(p) if self._by_oracle else p) for p in bare]

    @cached_property
    def in_worlds(self) -> bool:
        return any(isinstance(problem, WorldProblem) for problem in self.problems)

    @cached_property
    def other_critic(self) -> Critic | None:
        if self.critic is None or isinstance(self.critic, Critic):
            return self.critic
        return Critic(self.critic)

    def plan(
        self,
        method: Choice = "auto",
        settings: Mapping[str, object] | None = None,
        feedback: Feedback = USUAL,
        delivery: Delivery = "history",
    ) -> Plan:
        """Raises `BadInput` if it cannot be played on these tasks."""
        recipe = recipe_from(method, settings)
        channels, critic = channels_in(feedback), self.other_critic
        if delivery not in get_args(Delivery):
            raise BadInput(f"the delivery is {' or '.join(get_args(Delivery))}, not {delivery!r}")
        usual_turns = self._turns_in_worlds if self.in_worlds else recipe.turns
        in_process = isinstance(self.model, str) and self.model.startswith("hf:")
        tool_calls = self.tool_calls or ("text" if in_process else "native")
        plan = Plan(
            model=storable(name_of(self.model)),
            method=recipe.method.name,
            settings=settings_of(recipe),
            turns=(self.turns or usual_turns) if usual_turns else 1,
            seed=self.seed,
            system=storable(self.system) if self.system else None,
            sampling=bounded(self.sampling, self.model),
            budget=self.budget,
            limits=self.limits,
            # The oracle finds its place by the calls that it has made, so it must see them all.
            tool_calls="native" if self._by_oracle else tool_calls,
            context_window=None if self._by_oracle else self.context_window,
            agent=self.agent and storable(self.agent),
            allow_network=self.allow_network,
            images=dict(self.images or {}),
            feedback=tuple(map(str, channels)),
            delivery=delivery,
            critic=storable(name_of(critic.model)) if critic else None,
            critic_sampling=bounded(critic.sampling, critic.model) if critic else None,
        )
        plan = as_stored(plan).for_readers()
        fitness.refuse_misfits(plan, self.problems)
        fitness.check_model(plan, self.model)
        if self.agent is not None:
            if self.site.remote is not None:
                raise BadInput("--agent runs from this machine's files: use --sandbox local")
            unused = {
                "--system": self.system,
                "--tool-calls": self.tool_calls,
                "--context-window": self.context_window,
                "the oracle": self._by_oracle,
            }
            given = [name for name, value in unused.items() if value]
            fitness.check_agent(self.agent, given, self.problems, self.hidden)
        return plan

    @asynccontextmanager
    async def bench(
        self, plans: Sequence[Plan], episodes: int | None, spent: float
    ) -> AsyncIterator[Bench]:
        """Fit for these plans. What is `spent` already counts towards the cap on cost."""
        channels = list(dict.fromkeys(channel for plan in plans for channel in plan.channels))
        tools = list(dict.fromkeys(need for channel in channels for need in channel.needs))
        methods = [part.method for plan in plans for part in plan.recipe.parts]
        modules = [each.preload for each in channels] + [each.preload for each in methods]
        needs = [problem.needs for problem in self.problems]
        async with AsyncExitStack() as stack:
            model, critic = await self._open_models(stack, spent)
            sandbox = await stack.enter_async_context(
                sandbox_for(
                    self.problems,
                    chain(tools, *needs),
                    self.hidden,
                    self.site,
                    snapshots=self.folder / "snapshots",
                    allow_network=self.allow_network,
                    images=self.images,
                    preload=chain(self.preload, *modules),
                )
            )
            provisions = Provisions(sandbox)
            await provisions.survey(needs)
            await provisions.require(tools)
            await provisions.survey_offers(self.problems)
            if model and (in_place := [plan for plan in plans if plan.delivery == "in-place"]):
                await require_prefixes(model, in_place[0].sampling)
            shown = self.progress and not any(channel.interactive for channel in channels)
            yield Bench(
                model=model,
                critic=critic,
                sandbox=sandbox,
                provisions=provisions,
                watcher=stack.enter_context(Display(episodes, shown=shown)),
            )

    async def _open_models(
        self, stack: AsyncExitStack, spent: float
    ) -> tuple[Model | None, Model | None]:
        ledger = None if self.max_cost is None else Ledger(self.max_cost, spent)

        async def opened(
            model: str | Model, connection: Connection, price: Price | None, flag: str
        ) -> Model:
            priced = self.budget.cost is not None
            return await stack.enter_async_context(
                open_model(
                    model,
                    connection,
                    price=price,
                    ledger=ledger,
                    needs_price=priced,
                    price_flag=flag,
                )
            )

        model = critic = None
        if not self._by_oracle:
            model = await opened(self.model, self.connection, self.price, "--price")
        elif lacking := [problem.id for problem in self.problems if problem.reference is None]:
            raise BadInput(f"the oracle needs reference solutions, and {lacking[0]!r} has none")
        own = self.model, self.connection, self.price
        if (other := self.other_critic) and (other.model, other.connection, other.price) != own:
            flag = f"--{self.critic_is}-price"
            critic = await opened(other.model, other.connection, other.price, flag)
        return model, critic

    @property
    def site(self) -> Site:
        return Site(self.sandbox, self.workers, self.contained)

    @property
    def hidden(self) -> list[Path]:
        sources = chain.from_iterable(each.source for each in (self.task_set, *self.more))
        return [*sources, self.folder, *self.private]

    @property
    def _by_oracle(self) -> bool:
        return self.model == ORACLE

    @property
    def _turns_in_worlds(self) -> int:
        return max([Loop().turns, *map(turns_needed, self.problems if self._by_oracle else ())])


def greedy(sampling: Sampling) -> Sampling:
    """At temperature 0, unless it says otherwise."""
    return structs.replace(sampling, temperature=sampling.temperature or 0)
