"""Bounds on what waits and on what is held, and knowing when all work has ended."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from runback.serve.guard import Refused


class Overloaded(Refused):
    """The same request may do better later, or elsewhere."""

    def __init__(self, why: str) -> None:
        super().__init__(503, why)


class Places:
    """So many are served at once, and so many more wait in line, for a while."""

    def __init__(self, count: int, most_waiting: int, cure: str) -> None:
        self._free, self._most_waiting, self._cure = asyncio.Semaphore(count), most_waiting, cure
        self.taken = self.waiting = 0

    async def take(self, seconds: float) -> None:
        if self._free.locked() and self.waiting >= self._most_waiting:
            raise Overloaded(f"the server is busy, and {self.waiting} wait already: {self._cure}")
        self.waiting += 1
        try:
            async with asyncio.timeout(seconds):
                await self._free.acquire()
        except TimeoutError:
            raise Overloaded(f"the server was busy for {seconds:g} s: {self._cure}") from None
        finally:
            self.waiting -= 1
        self.taken += 1

    def give_back(self) -> None:
        self.taken -= 1
        self._free.release()

    @asynccontextmanager
    async def one(self, seconds: float) -> AsyncIterator[None]:
        await self.take(seconds)
        try:
            yield
        finally:
            self.give_back()


class Traffic:
    """`room` is how many bytes all the requests and calls in memory may have together."""

    def __init__(self, room: int) -> None:
        self.room, self._freed = room, asyncio.Event()
        self.draining, self.quiet = asyncio.Event(), asyncio.Event()
        self.out_of_time = asyncio.Event()
        self.quiet.set()
        self.under_way = 0
        self.held = 0

    async def hold(self, size: int) -> None:
        while self.held + size > self.room:
            self._freed.clear()
            await self._freed.wait()
        self.held += size

    def let_go(self, size: int) -> None:
        self.held -= size
        self._freed.set()

    @contextmanager
    def work(self) -> Iterator[None]:
        """A drain waits for it."""
        if self.draining.is_set():
            raise Overloaded("the server is shutting down")
        self.under_way += 1
        self.quiet.clear()
        try:
            yield
        finally:
            self.under_way -= 1
            if not self.under_way:
                self.quiet.set()

    async def cut_off(self) -> None:
        await self.out_of_time.wait()
        raise Overloaded("the server shut down before this was done")
