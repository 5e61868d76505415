"""Where a reply is graded: in a sandbox of this process's, or by `runback serve`."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any, cast

import aiohttp
import msgspec

from runback.core.chat import Message, Reply
from runback.core.errors import BadInput, Fault, Halt, SandboxFault, VerifierFault
from runback.core.execution import Limits
from runback.core.text import one_line, storable
from runback.core.verdict import Status, Verdict
from runback.integrations.playing import Shared, open_player, plan_for, saying
from runback.runs.provisions import sandbox_for
from runback.runs.sites import Site
from runback.sandbox.remote.web import Address
from runback.sandbox.remote.wire import TOKEN_VARIABLE
from runback.serve.wire import GRADE, Batch, Item, Refusal, Results
from runback.tasks.kinds import PRELOAD
from runback.tasks.languages import LANGUAGES
from runback.tasks.problem import Problem
from runback.training.rewards.reward import Reward
from runback.training.rollouts import Rollout, Turn

Grade = Callable[[Problem, str, Reward], Coroutine[Any, Any, Rollout]]
"""Raises `Fault` for what may go better another time, `BadInput` for a task that never will, and
`Halt` if no task can be graded."""

_PATIENCE = aiohttp.ClientTimeout(sock_connect=10, sock_read=1800)
"""A request may wait its turn at a busy server, and then run hundreds of tests."""
_IDLE_SECONDS = 2
"""A connection is dropped before the server would drop it, so that no request meets that."""


@asynccontextmanager
async def here(limits: Limits, workers: int | None, contained: bool) -> AsyncIterator[Grade]:
    needs = [language.need for language in LANGUAGES]
    sandbox = sandbox_for((), needs, (), Site(None, workers, contained), preload=PRELOAD)
    async with open_player(sandbox) as player:
        room = asyncio.Semaphore(player.at_once)

        async def grade(problem: Problem, reply: str, reward: Reward) -> Rollout:
            plan = plan_for(reward, limits=limits)
            async with room:
                return await player.rollout(plan, problem, saying(Reply(reply)), reward, Shared())

        yield grade


@asynccontextmanager
async def at(address: Address) -> AsyncIterator[Grade]:
    async with aiohttp.ClientSession(
        headers=address.headers,
        timeout=_PATIENCE,
        connector=aiohttp.TCPConnector(keepalive_timeout=_IDLE_SECONDS),
    ) as session:

        async def grade(problem: Problem, reply: str, reward: Reward) -> Rollout:
            item = Item(task=msgspec.to_builtins(problem), reply=(reply := storable(reply)))
            verdict = await _verdict(session, address.url, item)
            answer = problem.task(Limits()).find_answer(reply)
            said = Message("assistant", reply)
            return (
                Turn(
                    address="", reply=said, answer=answer, verdict=verdict, slipped=answer is None
                ),
            )

        yield grade


async def _verdict(session: aiohttp.ClientSession, url: str, item: Item) -> Verdict:
    body = aiohttp.BytesPayload(msgspec.json.encode(Batch([item])), content_type="application/json")
    try:
        async with session.post(url + GRADE, data=body, allow_redirects=False) as response:
            status, content = response.status, await response.read()
    except (aiohttp.ClientError, OSError) as error:
        raise SandboxFault(f"cannot reach {url}: {one_line(str(error)) or 'no reply'}") from None
    if status != 200:
        raise _trouble(url, status, content)
    try:
        [graded] = msgspec.json.decode(content, type=Results).results
    except ValueError:
        raise SandboxFault(f"{url} did not answer as `runback serve` does") from None
    if graded.passed is None:
        raise VerifierFault(graded.error)
    return Verdict(
        cast(Status, graded.status),
        graded.results,
        graded.tests_total,
        graded.error,
        trust=graded.trust or "isolated",
        reward=graded.reward,
    )


def _trouble(url: str, status: int, content: bytes) -> BadInput | Fault | Halt:
    try:
        why = msgspec.json.decode(content, type=Refusal).error
    except ValueError:
        why = "it gave no reason"
    said = f"{url} answered {status}: {why}"
    if status in (413, 422):
        return BadInput(said)
    if status in (408, 429) or status >= 500:
        return SandboxFault(said)
    return Halt(f"{said}; set {TOKEN_VARIABLE}" if status == 401 else said)
