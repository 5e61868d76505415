"""Sessions with a Ray cluster. It needs the `ray` extra.

A program is a Ray task, which Ray places and retries. The worker that runs it keeps its sandbox
warm for the next. Workspaces have state, so they live in actors, one for each node.
"""

import asyncio
import logging
import math
import socket
import sys
import threading
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import (
    AsyncExitStack,
    ExitStack,
    asynccontextmanager,
    closing,
    redirect_stdout,
    suppress,
)
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self, TextIO, cast

import ray
from msgspec import structs
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from runback.core.blame import described
from runback.core.blocking import Kept
from runback.core.errors import BadInput, Halt
from runback.core.execution import MB, Isolation
from runback.sandbox.local import LocalSandbox
from runback.sandbox.remote import wire
from runback.sandbox.remote.client import Fleet
from runback.sandbox.remote.sessions import Berth
from runback.sandbox.remote.tenant import Tenant, refuse_other_release
from runback.sandbox.remote.uploads import Inbox

_LARGEST_CALL = 2**31
_SECONDS_TO_ANSWER = 10
_SECONDS_BEFORE_A_WORD = 20


@dataclass(frozen=True, slots=True)
class Brief:
    """How a node is to set its sandbox up. Paths count where the node has them too."""

    hello: wire.Hello
    hidden: Sequence[Path]
    toolchains: Sequence[Path]
    installed: Callable[[], Sequence[Path]]
    """Finds the node's own toolchains."""
    contained: bool
    images: Mapping[str, str]
    isolation: Isolation | None = None
    """That of the first node to answer, which results are labelled with."""


@asynccontextmanager
async def on_cluster(address: str, brief: Brief) -> AsyncIterator[Fleet]:
    with ExitStack() as ending:
        if not ray.is_initialized():
            ending.enter_context(redirect_stdout(cast(TextIO, _ResultsOnly(sys.stdout))))
            ending.callback(ray.shutdown)
            await asyncio.to_thread(_connect, address)
        alive = (each for each in ray.nodes() if each["Alive"])  # type: ignore[no-untyped-call]
        cores = {each["NodeID"]: each["Resources"].get("CPU", 0) for each in alive}
        greeting = await _greeting(brief, max(1, int(sum(cores.values()))))
        brief = replace(brief, isolation=greeting.isolation)

        async def tasks() -> wire.Link:
            return _Tasks(brief, greeting)

        async def actor(node: str) -> wire.Link:
            return _Actor(brief, greeting, node)

        nodes = [node for node in cores if cores[node]] or [*cores]
        yield Fleet(Berth(tasks), [Berth(partial(actor, node)) for node in nodes])


@dataclass(frozen=True, slots=True)
class _ResultsOnly:
    """A thread of Ray's tells of lost workers on standard output, and has no setting for that."""

    stdout: TextIO

    def __getattr__(self, name: str) -> Any:
        is_rays = threading.current_thread().name.startswith("ray_")
        return getattr(sys.stderr if is_rays else self.stdout, name)


def _connect(address: str) -> None:
    try:
        if address != "auto":  # Ray itself would try for many minutes.
            host, _, port = address.removeprefix("ray://").rpartition(":")
            if not (host and port.isdecimal() and int(port) < 2**16):
                raise BadInput(f"a Ray address is auto, or HOST:PORT, not {address!r:.80}")
            socket.create_connection((host.strip("[]"), int(port)), _SECONDS_TO_ANSWER).close()
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ValueError) as error:
        raise Halt(f"cannot join the Ray cluster at {address}: {described(error)}") from None


async def _greeting(brief: Brief, cores: int) -> wire.Greeting:
    word = "waiting for the Ray cluster to have a free CPU"
    warning = logging.getLogger("runback").warning
    reminder = asyncio.get_running_loop().call_later(_SECONDS_BEFORE_A_WORD, warning, word)
    try:
        said = await _outcome(_perform.remote(brief, None))
    except wire.Dropped as dropped:
        raise Halt(f"the Ray cluster cannot start a sandbox: {dropped}") from None
    finally:
        reminder.cancel()
    return structs.replace(wire.unpack(said, wire.Greeting), workers=cores)


async def _outcome(promise: Any) -> bytes:
    try:
        answer: bytes = await promise
    except asyncio.CancelledError:
        with suppress(RayError):
            ray.cancel(promise)
        raise
    except RayTaskError as error:  # Whatever the sandbox raises comes as an answer.
        why = described(error.cause)
        raise Halt(f"every node of the cluster needs this runback installed: {why}") from None
    except RayError as error:
        raise wire.Dropped(described(error)) from None
    return answer


@dataclass(frozen=True, slots=True)
class _Tasks:
    brief: Brief
    greeting: wire.Greeting

    async def ask(self, call: bytes) -> bytes:
        return await _outcome(_perform.remote(self.brief, call))

    async def close(self) -> None:
        """Ray ends the workers with the job."""


class _Actor:
    """On that node or, if it is gone, wherever Ray chooses."""

    def __init__(self, brief: Brief, greeting: wire.Greeting, node: str) -> None:
        self.greeting, place = greeting, NodeAffinitySchedulingStrategy(node, soft=True)
        # It holds no CPU, or tasks would have none while its workspaces wait for a model.
        kind: Any = ray.remote(_Landing)
        # Ray puts an actor that asks for nothing at all on a node at random.
        asked = {"num_cpus": 0, "memory": 64 * MB}
        placed = kind.options(**asked, max_concurrency=10_000, scheduling_strategy=place)
        self._handle = placed.remote(brief)

    async def ask(self, call: bytes) -> bytes:
        return await _outcome(self._handle.answer.remote(call))

    async def close(self) -> None:
        with suppress(wire.Dropped, Halt, TimeoutError):
            await asyncio.wait_for(_outcome(self._handle.leave.remote()), 60)
        ray.kill(self._handle)


class _Landing:
    """On a node: a sandbox, which starts with the first call."""

    def __init__(self, brief: Brief, workers: int | None = None) -> None:
        self._brief, self._workers = brief, workers
        self._ending, self._starting = AsyncExitStack(), asyncio.Lock()
        self._started: tuple[Tenant, wire.Greeting] | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.leave()

    async def answer(self, call: bytes | None) -> bytes:
        """`None` asks for the greeting."""
        return await wire.answered(self._perform(call))

    async def leave(self) -> None:
        await self._ending.aclose()

    async def _perform(self, call: bytes | None) -> object:
        async with self._starting:
            tenant, greeting = self._started = self._started or await self._start()
        return greeting if call is None else await tenant.perform(wire.unpack(call, wire.Call))

    async def _start(self) -> tuple[Tenant, wire.Greeting]:
        brief = self._brief
        refuse_other_release(brief.hello)
        shared = [prefix for prefix in brief.toolchains if prefix.exists()]
        sandbox = LocalSandbox(
            workers=self._workers,
            preload=brief.hello.preload,
            hidden=brief.hidden,
            toolchains=list(dict.fromkeys([*shared, *brief.installed()])),
            contained=brief.contained,
            allow_network=brief.hello.allow_network,
            images=brief.images,
        )
        inbox = self._ending.enter_context(closing(Inbox(math.inf)))
        await self._ending.enter_async_context(sandbox)
        if brief.isolation not in (None, sandbox.isolation):
            raise Halt(
                f"{socket.gethostname()} has the isolation {sandbox.isolation}, and another node "
                f"{brief.isolation}: set RUNBACK_ISOLATION on all"
            )
        greeting = wire.Greeting(
            isolation=sandbox.isolation, gaps=sandbox.gaps, workers=1, largest=_LARGEST_CALL
        )
        return Tenant(sandbox, inbox), greeting


class _Warm:
    """What a worker keeps from one task to the next."""

    kept: ClassVar[tuple[Brief, Kept[_Landing]] | None] = None

    @classmethod
    def answer(cls, brief: Brief, call: bytes | None) -> bytes:
        if cls.kept and cls.kept[0] != brief:
            cls.kept[1].__exit__()
            cls.kept = None
        _, kept = cls.kept = cls.kept or (brief, Kept(_Landing(brief, 1)).__enter__())
        return kept.wait_for(kept.value.answer(call))


@ray.remote(num_cpus=1, max_retries=3)
def _perform(brief: Brief, call: bytes | None) -> bytes:
    return _Warm.answer(brief, call)
