"""What episodes are played on: the models and the sandbox, open."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from runback.core.chat import Model, Reply, Request, Usage
from runback.core.errors import Fault
from runback.core.execution import OwnedSandbox
from runback.core.journal import Journal
from runback.core.run import World
from runback.core.stage import Stage
from runback.core.workspace import SNAPSHOT_NAME, SnapshotLost
from runback.memory.retrieval import Finder
from runback.runs.episode import Episode, address_of, as_recorded, play
from runback.runs.oracle import Oracle
from runback.runs.plan import Plan
from runback.runs.provisions import Provisions
from runback.runs.summary import Isolation
from runback.tasks.problem import Problem


class Watcher(Protocol):
    """Whoever follows a run as it goes."""

    def replied(self, usage: Usage) -> None: ...

    def finished(self, passed: bool | None) -> None: ...


@dataclass(frozen=True, slots=True, kw_only=True)
class Bench:
    model: Model | None
    """Without one, the oracle answers."""
    critic: Model | None
    sandbox: OwnedSandbox
    provisions: Provisions
    watcher: Watcher
    finder: Finder | None = None
    """Of the run's memory."""
    losing: set[str] = field(default_factory=set)
    """The channels whose loss has been warned of."""

    @property
    def isolation(self) -> Isolation:
        return Isolation(self.sandbox.isolation, self.sandbox.gaps)

    def keep_snapshots_of(self, journals: Iterable[Journal]) -> None:
        """Delete all the others. Every episode must have ended."""
        named = (journal.mentions(SNAPSHOT_NAME) for journal in journals)
        self.sandbox.collect(set[str]().union(*named))

    @asynccontextmanager
    async def world(self, problem: Problem) -> AsyncIterator[World]:
        """For one episode."""
        critic = self.critic and Watched(self.critic, self.watcher)
        async with Stage(self.sandbox) as stage:
            yield World(Watched(self.model or Oracle(problem), self.watcher), stage, critic)

    async def play(
        self, plan: Plan, position: int, problem: Problem, journal: Journal
    ) -> tuple[Episode, Fault | None]:
        """What the journal already holds is not done again."""

        if lacking := await self.provisions.lacking(problem):
            return await as_recorded(plan, position, problem, journal, lacking), None
        playing = partial(play, plan, position, problem, journal, finder=self.finder)
        return await self.live(problem, journal, address_of(position), playing)

    async def live(
        self,
        problem: Problem,
        journal: Journal,
        address: str,
        playing: Callable[[World], Awaitable[tuple[Episode, Fault | None]]],
    ) -> tuple[Episode, Fault | None]:
        """The episode at this address, in a world of its own."""
        async with self.world(problem) as world:
            episode, fault = await playing(world)
        if not isinstance(fault, SnapshotLost):
            return episode, fault
        journal.forget_executions(address)  # Its commands can make the state again.
        async with self.world(problem) as world:
            return await playing(world)


@dataclass(frozen=True, slots=True)
class Watched:
    model: Model
    watcher: Watcher

    @property
    def name(self) -> str:
        return self.model.name

    async def __call__(self, request: Request) -> Reply:
        reply = await self.model(request)
        self.watcher.replied(reply.usage)
        return reply
