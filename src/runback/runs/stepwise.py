"""An episode turned inside out: the caller stands in for the model, one reply at a time.

It is the episode that a run plays, so prompts, calls, feedback and grading cannot differ. To fork
it is to play it again from a part of its journal.
"""

import asyncio
from collections.abc import Iterable
from itertools import islice, takewhile
from typing import Any, Self, TypeVar

from msgspec import structs

from runback.core.budget import Budget
from runback.core.chat import Message, Reply, Request, Sampling
from runback.core.errors import Fault
from runback.core.execution import Limits, Sandbox
from runback.core.interaction import Loop
from runback.core.journal import Journal
from runback.core.run import World
from runback.core.stage import Stage
from runback.core.verdict import Verdict
from runback.runs.episode import Episode, play
from runback.runs.plan import Plan
from runback.tasks.gym.problem import GymProblem
from runback.tasks.problem import Problem, WorldProblem

T = TypeVar("T")
Told = tuple[Message, ...] | Verdict
"""What the model is told next or, once the episode is over, the hidden tests' verdict."""


def callers_plan(problems: Iterable[Problem], turns: int | None, limits: Limits) -> Plan:
    """As `refine`, with calls written in text."""
    in_worlds = any(isinstance(problem, WorldProblem) for problem in problems)
    return Plan(
        model="caller",
        method="refine",
        settings={},
        turns=turns or (Loop().turns if in_worlds else 3),
        seed=0,
        system=None,
        sampling=Sampling(),
        budget=Budget(),
        limits=limits,
        tool_calls="text",
    )


def reward_of(problem: Problem, verdict: Verdict) -> float:
    # Where each move costs, the return is highest for making none.
    by_threshold = isinstance(problem, GymProblem) and problem.threshold is not None
    return float(verdict.passed if verdict.reward is None or by_threshold else verdict.reward)


class Stepwise:
    """It takes one step at a time. A step that raises, or is cancelled, was not taken."""

    def __init__(self, plan: Plan, problem: Problem, sandbox: Sandbox) -> None:
        self.plan, self.problem = plan, problem
        self._journal = _InMemory()
        self._marks: list[int] = []
        """The journal's length at each turn so far, from the start."""
        self._kin, self._common = {self}, Stage(sandbox)
        """The snapshots of an episode and of its forks last until all are closed."""
        self._sitting: _Sitting | None = None

    @property
    def turn(self) -> int:
        """How many replies it has had."""
        return len(self._marks) - 1

    async def start(self) -> Told:
        return self._marked(await self._hear(None))

    async def step(self, reply: str) -> Told:
        if self._sitting is None:  # The latest step failed.
            await self._hear(None)
        return self._marked(await self._hear(reply))

    def fork(self, turn: int) -> Self:
        """As this one was after so many replies, without its processes. It is yet to be started."""
        fork = type(self)(self.plan, self.problem, self._common.sandbox)
        fork._journal, fork._marks = self._journal.first(self._marks[turn]), self._marks[:turn]
        fork._kin, fork._common = self._kin, self._common
        self._kin.add(fork)
        return fork

    async def aclose(self) -> None:
        await self._rise()
        self._kin.discard(self)
        if not self._kin:
            await self._common.__aexit__()

    def _marked(self, told: Told) -> Told:
        self._marks.append(len(self._journal))
        return told

    async def _hear(self, reply: str | None) -> Told:
        before = len(self._journal)
        self._sitting = self._sitting or _Sitting(self, self._journal, self._common.branch())
        try:
            told = await self._sitting.hear(reply)
        except BaseException:
            self._journal = self._journal.first(before)
            await self._rise()
            raise
        if isinstance(told, Verdict):
            await self._rise()
        return told

    async def _rise(self) -> None:
        sitting, self._sitting = self._sitting, None
        if sitting:
            await sitting.end()
            self._common.join(sitting.stage)


class _Sitting:
    """The episode under way, and the model that it calls."""

    name = "caller"

    def __init__(self, of: Stepwise, journal: Journal, stage: Stage) -> None:
        self.stage = stage
        self._requests: asyncio.Queue[Request | None] = asyncio.Queue()
        self._replies: asyncio.Queue[Reply] = asyncio.Queue()
        self._playing: asyncio.Task[tuple[Episode, Fault | None]]
        self._playing = asyncio.create_task(
            play(of.plan, 0, of.problem, journal, World(self, stage))
        )
        self._playing.add_done_callback(lambda _: self._requests.put_nowait(None))

    async def __call__(self, request: Request) -> Reply:
        self._requests.put_nowait(request)
        return await self._replies.get()

    async def hear(self, reply: str | None) -> Told:
        if reply is not None:
            self._replies.put_nowait(Reply(reply))
        if request := await self._requests.get():
            news = takewhile(lambda each: each.role != "assistant", reversed(request.messages))
            return tuple(news)[::-1]
        episode, fault = self._playing.result()
        if fault:
            raise fault
        assert episode.verdict is not None
        return episode.verdict

    async def end(self) -> None:
        self._playing.cancel()
        await asyncio.gather(self._playing, return_exceptions=True)
        await self.stage.close_workspaces()


class _InMemory(Journal):
    """The part of a journal that one episode uses. Nothing resumes, so nothing is written."""

    def __init__(self, outcomes: Iterable[tuple[tuple[str, str], Any]] = ()) -> None:
        self._outcomes = dict(outcomes)

    def __len__(self) -> int:
        return len(self._outcomes)

    def first(self, count: int) -> "_InMemory":
        return _InMemory(islice(self._outcomes.items(), count))

    def recall(self, address: str, request_hash: str, kind: type[T]) -> T | None:
        outcome: T | None = self._outcomes.get((address, request_hash))
        return outcome

    def record(self, address: str, request_hash: str, kind: str, outcome: object) -> bool:
        # A caller may pause between steps, to train say, and that is not the episode's time.
        kept = structs.replace(outcome, seconds=0) if isinstance(outcome, Reply) else outcome
        return self._outcomes.setdefault((address, request_hash), kept) is outcome
