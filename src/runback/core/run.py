"""`Run`: the one context, passed explicitly, through which every effect is journaled."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

import msgspec

from runback.core.budget import Account
from runback.core.calling import call_critic, call_model
from runback.core.chat import (
    Guidance,
    Message,
    Model,
    Reply,
    Request,
    Sampling,
    Tool,
    ToolChoice,
)
from runback.core.coach import Coach
from runback.core.concurrency import together
from runback.core.errors import (
    BudgetSpent,
    Fault,
    FeedbackLost,
    Unrecorded,
    WindowFull,
)
from runback.core.interaction import Action, Interactive, Loop, Observation, Verifier
from runback.core.journal import Journal
from runback.core.records import fingerprint
from runback.core.stage import MOST_IDLE, Stage
from runback.core.steps import Step, Trajectory
from runback.core.task import Checks
from runback.core.tree import Tree
from runback.core.verdict import Verdict

T = TypeVar("T")
Item = TypeVar("Item")
Effect = Literal["model", "verdict", "action", "agent", "probe", "person", "memory", "event"]

_MOST_AT_ONCE = 16
"""Of the branches of one fan-out in a world, where each may hold a live workspace."""


@dataclass(frozen=True, slots=True)
class World:
    """What effects act on."""

    model: Model
    stage: Stage
    critic: Model | None = None
    """If it is not the model itself."""

    def branch(self, inherits: str | None = None) -> "World":
        return replace(self, stage=self.stage.branch(inherits))


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    """A place in a run: an address, and the means to act there.

    An effect is performed once. Asked again at the same address, with the same request, it is
    read from the journal, so resuming is running again, and replaying is that with no world.
    """

    journal: Journal
    world: World | None
    address: str
    base_seed: int = 0
    sampling: Sampling = Sampling()
    critic_sampling: Sampling | None = None
    loop: Loop = Loop()
    coach: Coach = Coach()
    account: Account = field(default_factory=Account)
    tree: Tree = field(default_factory=Tree)

    def at(self, *parts: str | int) -> "Run":
        """The run at an address below this one."""
        return replace(self, address="/".join((self.address, *map(str, parts))))

    def about(self, step: Step, name: str) -> "Run":
        """The run at an address below a step's, which is the same whoever asks."""
        return replace(self, address=f"{step.address}/{name}")

    @property
    def seed(self) -> int:
        """31 bits, which every provider accepts, from the address and never from timing."""
        return int(fingerprint((self.base_seed, self.address))[:8], 16) >> 1

    async def ask(
        self,
        messages: tuple[Message, ...],
        tools: tuple[Tool, ...] = (),
        tool_choice: ToolChoice = "auto",
        prefix: str = "",
        lines: int | None = None,
        guidance: Guidance | None = None,
    ) -> Reply:
        """Call the model. A recorded call is paid from the budget just as it was at first."""
        request = Request(
            messages, self.sampling, self.seed, tools, tool_choice, prefix, lines, guidance
        )
        reply = await self._paid(request, lambda w: call_model(w.model, request))
        if reply.finish == "context_full":
            raise WindowFull(f"the context window is full at {self.address}")
        return reply

    async def ask_aside(self, messages: tuple[Message, ...], *, critic: bool = False) -> Reply:
        """Call the model, or the critic if there is one, on something other than an attempt.

        A question that does not fit the window gets an empty reply.
        """
        sampling = (critic and self.critic_sampling) or self.sampling
        request = Request(messages, sampling, self.seed)

        def call(world: World) -> Awaitable[Reply]:
            return call_model((critic and world.critic) or world.model, request, must_fit=False)

        return await self._paid(request, call)

    async def consult(self, prompt: str) -> Reply:
        """Call the critic, from the same budget. Raises `FeedbackLost` if it gives no reply.

        Its failure is recorded, so that a replay meets it too. A resume tries again.
        """
        if self.account.calls - self.account.used.calls < 2:
            raise FeedbackLost("the budget's last call is kept for an attempt")
        sampling = self.critic_sampling or self.sampling
        request = Request((Message("user", prompt),), sampling, self.seed)
        reply = await self._paid(request, lambda w: call_critic(w.model, w.critic, request))
        if reply.finish == "failed":
            raise FeedbackLost(f"the critic failed: {reply.text}")
        return reply

    async def _paid(self, request: Request, call: Callable[[World], Awaitable[Reply]]) -> Reply:
        if self.account.spent:
            raise BudgetSpent(f"the budget is spent at {self.address}")
        reply = await self.effect("model", request, Reply, call)
        self.account.charge(reply.usage)
        self.account.elapsed += reply.seconds
        return reply

    async def judge(self, checks: Checks, answer: str | None) -> Verdict:
        """Put an answer to tests in the sandbox."""
        return await self.effect(
            "verdict", (checks, answer), Verdict, lambda w: checks.judge(w.stage.sandbox, answer)
        )

    async def grade(self, checks: Checks, step: Step) -> Verdict:
        """Put a step to tests: the world that it left, if they look at one, or else its answer."""
        state, answer = step.state, step.answer
        if state is None or not isinstance(checks, Verifier):
            return await self.judge(checks, answer)
        request = checks, state, answer
        return await self.effect(
            "verdict", request, Verdict, lambda w: checks.verify(w.stage, state, answer)
        )

    async def start(self, task: Interactive) -> Observation:
        """Set a task's world up."""
        return await self.effect(
            "action", (task, self.seed), Observation, lambda w: task.start(w.stage, self.seed)
        )

    async def act(self, task: Interactive, state: str, action: Action) -> Observation:
        """The horizon may cut it short. The budget never does, since a resume can raise that."""
        limit = task.horizon.seconds
        timed = msgspec.structs.replace(action, seconds=limit and limit - self.account.elapsed)
        seen = await self.effect(
            "action", (task, state, action), Observation, lambda w: task.act(w.stage, state, timed)
        )
        self.account.elapsed += seen.seconds
        return seen

    def grow(self, trajectory: Trajectory, step: Step) -> Trajectory:
        """Add a step to the episode's tree, and return the path that ends in it."""
        if self.tree.steps.setdefault(step.address, step) != step:
            raise ValueError(f"two steps at {step.address}: give each its own with `run.at`")
        return trajectory.then(step)

    async def fan_out(
        self, name: str, count: int, branch: Callable[["Run"], Awaitable[T]]
    ) -> list[T]:
        """The same `branch` so many times, as `each` runs them. Raises `BudgetSpent` for none."""
        if results := await self.each(name, range(count), lambda run, _: branch(run)):
            return results
        raise BudgetSpent(f"the budget is spent at {self.address}")

    async def each(
        self,
        name: str,
        items: Sequence[Item],
        branch: Callable[["Run", Item], Awaitable[T]],
        *,
        first_inherits: str | None = None,
    ) -> list[T]:
        """Run `branch` on the items at `name/1` and on, concurrently, on shares of the budget.

        Results are in order. Where the budget cannot cover all at once they run in waves, each
        dividing what the last left over. A branch that raises `BudgetSpent` is left out.

        Every branch forks, except the first from the state that it inherits: that one keeps the
        processes. A branch's run must not be used once the branch has returned.
        """
        room = asyncio.Semaphore(_MOST_AT_ONCE if self.tree.in_a_world else len(items))

        async def play(run: Run, index: int) -> T | Fault | BudgetSpent:
            async with room:
                outcome = await _settled(branch(run, items[index]))
                await run._trim(MOST_IDLE if index < MOST_IDLE else 0)
                return outcome

        results: list[T] = []
        started = 0
        while started < len(items):
            shares = self.account.divide(len(items) - started, self.sampling.max_tokens or 1)
            runs = [
                self.at(name, number)._branched(share, first_inherits if number == 1 else None)
                for number, share in enumerate(shares, started + 1)
            ]
            outcomes = await together(play(run, index) for index, run in enumerate(runs, started))
            await self._join(runs)
            started += len(runs)
            self.account.elapsed = max(share.elapsed for share in shares)
            for outcome in outcomes:
                if isinstance(outcome, Fault):
                    raise outcome
                if not isinstance(outcome, BudgetSpent):
                    results.append(outcome)
        return results

    @contextmanager
    def keeping(self, calls: int) -> Iterator["Run"]:
        """A run that leaves so many calls unspent, and some tokens for them, for what follows."""
        rest = self.account.without(calls) if calls else self.account
        try:
            yield replace(self, account=rest)
        finally:
            self.account.elapsed = rest.elapsed

    @asynccontextmanager
    async def apart(self) -> AsyncIterator["Run"]:
        """A run whose every action forks, and whose workspaces close with it. Keep no state."""
        fork = self._branched(self.account)
        async with fork.world.stage if fork.world else nullcontext():
            yield fork

    def _branched(self, account: Account, inherits: str | None = None) -> "Run":
        return replace(self, account=account, world=self.world and self.world.branch(inherits))

    async def _join(self, branches: Sequence["Run"]) -> None:
        """The first joins last, and so is kept longest: of equals, methods choose the first."""
        for branch in reversed(branches):
            if self.world and branch.world:
                self.world.stage.join(branch.world.stage)
        await self._trim()

    async def _trim(self, most_idle: int = MOST_IDLE) -> None:
        """An attempt that has ended may be the one to be graded, so it keeps its processes."""
        if self.world and self.tree.in_a_world:
            await self.world.stage.trim(set(self.tree.end_states.values()), most_idle)

    async def announce(self, event: T) -> None:
        """Record a decision. It is derived, so a replay that decides otherwise does not find it."""

        async def made(world: World) -> T:
            return event

        await self.effect("event", event, type(event), made)

    async def effect(
        self,
        kind: Effect,
        request: object,
        outcome_type: type[T],
        perform: Callable[[World], Awaitable[T]],
    ) -> T:
        """The recorded outcome of this request here, or else what `perform` gives, recorded."""
        request_hash = fingerprint(request)
        if (recorded := self.journal.recall(self.address, request_hash, outcome_type)) is not None:
            return recorded
        if self.world is None:
            what = {"model": "model call", "event": "decision"}.get(kind, "execution")
            raise Unrecorded(f"the journal has no such {what} at {self.address}")
        if kind in ("action", "agent"):
            await self._trim()
        outcome = await perform(self.world)
        if self.journal.record(self.address, request_hash, kind, outcome):
            return outcome
        # Another branch got there first. All must see the outcome that a replay will.
        return await self.effect(kind, request, outcome_type, perform)


async def _settled(branch: Awaitable[T]) -> T | Fault | BudgetSpent:
    """One branch's trouble must not cancel its siblings: their calls are already paid for."""
    try:
        return await branch
    except (Fault, BudgetSpent) as trouble:
        return trouble
