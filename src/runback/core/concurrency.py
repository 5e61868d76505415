"""Running coroutines side by side, with their results in order."""

import asyncio
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    Awaitable,
    Callable,
    Coroutine,
    Iterable,
    Iterator,
    Sequence,
)
from itertools import islice
from typing import Any, TypeVar

T = TypeVar("T")
U = TypeVar("U")


async def together(coroutines: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Their results in order. The first error cancels the rest, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(coroutine) for coroutine in coroutines]
    except BaseExceptionGroup as errors:
        first = errors.exceptions[0]
    else:
        return [task.result() for task in tasks]
    raise first


async def first_of(*works: Awaitable[T]) -> T:
    """What the first to end returns or raises, once the others are cancelled and have ended."""
    tasks = [asyncio.ensure_future(work) for work in works]
    try:
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    return next(task for task in tasks if task in ended).result()


async def of_text(text: str, work: Callable[[], T]) -> T:
    """Work that takes time by the length of a text. For a long one, it holds nothing else up."""
    return await asyncio.to_thread(work) if len(text) > 10_000 else work()


async def for_each(
    items: Sequence[T], function: Callable[[T], Awaitable[object]], at_once: int
) -> None:
    """Items are started in their order."""
    waiting = iter(items)

    async def work() -> None:
        for item in waiting:
            await function(item)
            await asyncio.sleep(0)  # Work that is read from a journal never yields otherwise.

    await together(work() for _ in range(min(at_once, len(items))))


async def in_order(
    function: Callable[[T], Coroutine[Any, Any, U]], items: AsyncIterable[T], ahead: int
) -> AsyncGenerator[U, None]:
    """`function` of each item, in the items' order, with at most `ahead` of them under way."""
    started: asyncio.Queue[asyncio.Task[U] | None] = asyncio.Queue()
    room = asyncio.Semaphore(ahead)

    async def feed() -> None:
        try:
            async for item in items:
                await room.acquire()
                started.put_nowait(asyncio.create_task(function(item)))
        finally:
            started.put_nowait(None)

    feeder = asyncio.create_task(feed())
    try:
        while task := await started.get():
            yield await task
            room.release()
        await feeder
    finally:
        left = [feeder, *filter(None, (started.get_nowait() for _ in range(started.qsize())))]
        for unfinished in left:
            unfinished.cancel()
        await asyncio.gather(*left, return_exceptions=True)


async def pulled(items: Iterator[T], *, may_block: bool) -> AsyncGenerator[T, None]:
    """An iterator that may keep its caller waiting is asked on a thread, so that work goes on."""

    def take() -> list[T]:
        return list(islice(items, 1))

    while taken := await asyncio.to_thread(take) if may_block else take():
        yield taken[0]
