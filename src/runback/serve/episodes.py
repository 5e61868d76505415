"""Episodes whose replies come from clients. An id cannot be guessed, and no route lists them."""

import asyncio
import secrets
from collections.abc import Coroutine
from dataclasses import dataclass
from typing import Any, Self

from msgspec import structs

from runback.core.errors import BadInput, VerifierFault
from runback.core.verdict import Verdict
from runback.runs.stepwise import Stepwise, Told, callers_plan, reward_of
from runback.serve.desk import Desk
from runback.serve.guard import Refused
from runback.serve.wire import Closed, Forking, Move, Opening, Outcome, Said, Turn


@dataclass(slots=True)
class _Open:
    episode: Stepwise
    is_over: bool = False
    stepping: asyncio.Task[Told] | None = None
    expiry: asyncio.TimerHandle | None = None


class Episodes:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._open: dict[str, _Open] = {}
        self._closing: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        for episode_id in list(self._open):
            self.discard(episode_id)
        await asyncio.gather(*self._closing, return_exceptions=True)

    async def open(self, opening: Opening) -> Turn:
        """Open an episode. The turn has what the model is told first."""
        desk = self._desk
        problem = await asyncio.to_thread(desk.problem, opening)
        if lacking := await desk.provisions.lacking(problem):
            raise VerifierFault(lacking)
        plan = callers_plan([problem], opening.turns, desk.terms.limits)
        plan = structs.replace(plan, seed=opening.seed)
        return await self._begin(Stepwise(plan, problem, desk.sandbox_for(problem)))

    async def step(self, move: Move, episode_id: str) -> Turn:
        """Give the model's reply. A step that fails, or is hung up on, was not taken."""
        if (entry := self._found(episode_id)).stepping:
            raise Refused(409, "another step of this episode is under way")
        if entry.is_over:
            raise Refused(409, "the episode is over: open another, or fork an earlier turn")
        return await self._advance(episode_id, entry.episode.step(move.reply))

    async def fork(self, forking: Forking, episode_id: str) -> Turn:
        """Open a copy of an episode, with its files but not its processes, at any turn so far."""
        parent = self._found(episode_id).episode
        self._touch(episode_id)
        if (turn := parent.turn if forking.turn is None else forking.turn) > parent.turn:
            raise BadInput(f"`turn` is {turn}, and the episode has come to {parent.turn}")
        return await self._begin(parent.fork(turn))

    async def close(self, episode_id: str) -> Closed:
        """End an episode, and any step of it that is under way. Its forks go on."""
        self._found(episode_id)
        if closing := self.discard(episode_id):
            await asyncio.shield(closing)
        return Closed(episode_id)

    def discard(self, episode_id: str) -> asyncio.Task[None] | None:
        if (entry := self._open.pop(episode_id, None)) is None:
            return None
        self._closing.add(closing := asyncio.create_task(self._end(entry)))
        closing.add_done_callback(self._closing.discard)
        return closing

    async def _begin(self, episode: Stepwise) -> Turn:
        try:
            await self._desk.sessions.take(self._desk.terms.wait_seconds)
        except BaseException:
            await episode.aclose()
            raise
        self._open[episode_id := secrets.token_hex(16)] = _Open(episode)
        try:
            return await self._advance(episode_id, episode.start())
        except BaseException:
            self.discard(episode_id)
            raise

    async def _advance(self, episode_id: str, step: Coroutine[Any, Any, Told]) -> Turn:
        entry = self._open[episode_id]
        entry.stepping = asyncio.create_task(step)
        self._touch(episode_id)
        try:
            return _turn(episode_id, entry, await entry.stepping)
        except VerifierFault as fault:  # To send it again would not help.
            raise BadInput(f"the `task` cannot grade an answer: {fault}") from None
        except asyncio.CancelledError:
            if (caller := asyncio.current_task()) and caller.cancelling():
                raise
            raise Refused(404, "the episode was closed meanwhile") from None
        finally:
            entry.stepping = None
            self._touch(episode_id)

    def _touch(self, episode_id: str) -> None:
        """Its idle time starts anew, once no step is under way."""
        if entry := self._open.get(episode_id):
            if entry.expiry:
                entry.expiry.cancel()
            if not entry.stepping:
                idle = self._desk.terms.idle_seconds
                entry.expiry = asyncio.get_running_loop().call_later(idle, self.discard, episode_id)

    async def _end(self, entry: _Open) -> None:
        try:
            if stepping := entry.stepping:
                stepping.cancel()
                await asyncio.wait([stepping])
            if entry.expiry:
                entry.expiry.cancel()
            await entry.episode.aclose()
        finally:
            self._desk.sessions.give_back()

    def _found(self, episode_id: str) -> _Open:
        if episode_id not in self._open:
            idle = f"{self._desk.terms.idle_seconds:g} s"
            raise Refused(404, f"there is no such `episode_id`: one is closed after {idle} idle")
        return self._open[episode_id]


def _turn(episode_id: str, entry: _Open, told: Told) -> Turn:
    problem = entry.episode.problem
    turn = Turn(episode_id=episode_id, task_id=problem.id, turn=entry.episode.turn)
    if not isinstance(told, Verdict):
        return structs.replace(turn, messages=[Said(each.role, each.content) for each in told])
    entry.is_over = True
    outcome = Outcome(told.passed, told.status, told.tests_passed, told.total)
    return structs.replace(turn, done=True, reward=reward_of(problem, told), verdict=outcome)
