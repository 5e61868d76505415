"""Episodes for another tool's trainer, which writes the replies.

They are the episodes that a run plays, so prompts, calls, feedback and grading cannot differ.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, fields
from typing import Any, TypeVar

from msgspec import structs

from runback.core.chat import Message, Reply, Request
from runback.core.concurrency import for_each
from runback.core.errors import BadInput, Fault, Halt, VerifierFault, refuse_below_one
from runback.core.execution import Limits, OwnedSandbox
from runback.core.journal import Journal
from runback.core.records import fingerprint
from runback.core.run import Effect, Run, World
from runback.core.stage import Stage
from runback.core.steps import Step
from runback.core.text import one_line
from runback.feedback.catalogue import USUAL, Feedback, channels_in
from runback.runs.episode import Episode, play_out, run_for
from runback.runs.plan import Plan
from runback.runs.provisions import Provisions
from runback.runs.stepwise import callers_plan
from runback.tasks.problem import Problem, WorldProblem
from runback.training.rewards.catalogue import reward_named
from runback.training.rewards.reward import Measure, Reward
from runback.training.rollouts import Rollout, Turn
from runback.training.turns import turn_at

_log = logging.getLogger("runback")

T = TypeVar("T")
Policy = Callable[[Request], Awaitable[Reply]]


def reward_for(spec: str) -> Reward:
    reward = reward_named(spec).value
    if "findings" in reward.needs:
        raise BadInput(f"the reward {spec} needs program analysis, which only `runback train` runs")
    return reward


def plan_for(
    reward: Reward | None = None,
    *,
    turns: int = 1,
    system: str | None = None,
    feedback: Feedback = USUAL,
    limits: Limits = Limits(),
) -> Plan:
    """Calls are written in text, since the templates of small models have no tools."""
    refuse_below_one(turns=turns)
    channels = channels_in(feedback)
    if unfit := [channel.name for channel in channels if channel.calls or channel.interactive]:
        raise BadInput(f"the feedback {unfit[0]} needs a critic or a person: a trainer has neither")
    return structs.replace(
        callers_plan((), turns, limits),
        model="trainer",
        method="refine" if turns > 1 or (reward and "visible" in reward.needs) else "single",
        system=system,
        feedback=tuple(map(str, channels)),
    )


def saying(reply: Reply) -> Policy:
    async def policy(request: Request) -> Reply:
        return reply

    return policy


class Shared:
    """What the episodes of one batch have executed, so that none does the same again."""

    def __init__(self) -> None:
        self._outcomes: dict[str, Any] = {}
        self._under_way: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def once(self, request: object, perform: Callable[[], Awaitable[T]]) -> T:
        async with self._under_way[key := fingerprint(request)]:
            if key not in self._outcomes:
                self._outcomes[key] = await perform()
        outcome: T = self._outcomes[key]
        return outcome


@dataclass(frozen=True, slots=True, kw_only=True)
class _SharingRun(Run):
    shared: Shared
    kinds: tuple[Effect, ...]

    async def effect(
        self,
        kind: Effect,
        request: object,
        outcome_type: type[T],
        perform: Callable[[World], Awaitable[T]],
    ) -> T:
        async def sharing(world: World) -> T:
            if kind in self.kinds:
                return await self.shared.once(request, lambda: perform(world))
            outcome: Any = await perform(world)
            if isinstance(outcome, Reply):  # To wait for the batch is not the episode's time.
                outcome = structs.replace(outcome, seconds=0)
            untimed: T = outcome
            return untimed

        return await Run.effect(self, kind, request, outcome_type, sharing)


@dataclass(frozen=True, slots=True)
class _Trainee:
    policy: Policy
    name: str = "trainer"

    async def __call__(self, request: Request) -> Reply:
        return await self.policy(request)


class _Asked(Fault):
    """Ends an episode at its first request."""

    def __init__(self, request: Request) -> None:
        self.request = request


class Player:
    def __init__(self, sandbox: OwnedSandbox) -> None:
        self.sandbox, self.provisions = sandbox, Provisions(sandbox)
        self.at_once = 2 * sandbox.workers

    async def openings(
        self, plan: Plan, problems: Sequence[Problem]
    ) -> dict[str, tuple[Message, ...]]:
        """What the model is sent first, by task. One that cannot start is named and left out."""
        found: dict[str, tuple[Message, ...]] = {}
        faults: dict[str, str] = {}

        async def one(problem: Problem) -> None:
            try:
                found[problem.id] = await self._opening(plan, problem)
            except Fault as fault:
                faults[problem.id] = f"{problem.id}: {one_line(str(fault))}"

        await for_each(problems, one, self.at_once)
        if not found:
            raise Halt(f"no task can start; {faults[problems[0].id]}")
        for problem in problems:
            if problem.id in faults:
                _log.warning("left out %s", faults[problem.id])
        return {problem.id: found[problem.id] for problem in problems if problem.id in found}

    async def _opening(self, plan: Plan, problem: Problem) -> tuple[Message, ...]:
        async def stop(request: Request) -> Reply:
            raise _Asked(request)

        async with self._run(plan, problem, stop, Shared()) as run:
            _, fault = await play_out(run, plan, problem, None)
        if isinstance(fault, _Asked):
            return fault.request.messages
        raise fault or VerifierFault("it leaves no turn to take")

    async def rollout(
        self, plan: Plan, problem: Problem, policy: Policy, reward: Reward, shared: Shared
    ) -> Rollout:
        """With all that the reward needs to know. Raises `Fault` if it is unscored."""
        async with self._run(plan, problem, policy, shared) as run:
            episode, fault = await play_out(run, plan, problem, None)
            replies = sorted((s for s in episode.steps if s.is_reply), key=lambda s: s.turn)
            if fault or not replies:
                raise fault or VerifierFault("it leaves no turn to take")
            return tuple(
                [
                    await _turn(
                        run, plan, problem, episode, step, reward.needs, step is replies[-1]
                    )
                    for step in replies
                ]
            )

    @asynccontextmanager
    async def _run(
        self, plan: Plan, problem: Problem, policy: Policy, shared: Shared
    ) -> AsyncIterator[Run]:
        if lacking := await self.provisions.lacking(problem):
            raise VerifierFault(lacking)
        # A task always starts alike, so that its prompt can be written down beforehand.
        plan = structs.replace(plan, seed=int(fingerprint(problem.id)[:7], 16))
        # A workspace's snapshot belongs to one episode. Any other state is a value.
        has_workspace = isinstance(problem, WorldProblem) and problem.environments
        kinds: tuple[Effect, ...] = ("verdict",) if has_workspace else ("verdict", "action")
        with Journal.in_memory() as journal:
            async with Stage(self.sandbox) as stage:
                run = run_for(plan, 0, problem, journal, World(_Trainee(policy), stage))
                parts = {each.name: getattr(run, each.name) for each in fields(run)}
                yield _SharingRun(**parts, shared=shared, kinds=kinds)


@asynccontextmanager
async def open_player(sandbox: OwnedSandbox) -> AsyncIterator[Player]:
    async with sandbox:
        yield Player(sandbox)


async def _turn(
    run: Run,
    plan: Plan,
    problem: Problem,
    episode: Episode,
    step: Step,
    needs: Iterable[Measure],
    is_last: bool,
) -> Turn:
    hidden, task = dict(episode.hidden), problem.task(plan.limits)
    if step.address not in hidden and (is_last or "verdicts" in needs or step.state is None):
        tests = problem.hidden(plan.limits)
        hidden[step.address] = await run.about(step, "hidden").grade(tests, step)
    path = episode.path_to(step.address)
    return turn_at(path, task, None, native=False, visible=episode.visible, hidden=hidden)
