"""Calling coroutines from synchronous code, also where a loop is already running."""

import asyncio
import sys
import threading
from collections.abc import (
    AsyncGenerator,
    Callable,
    Coroutine,
    Generator,
    Iterator,
)
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, ExitStack, aclosing, contextmanager, suppress
from functools import wraps
from typing import Any, Generic, ParamSpec, Self, TypeVar

P = ParamSpec("P")
T = TypeVar("T")
U = TypeVar("U")


def blocking(function: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    """The synchronous twin of a function named `..._async`."""

    @wraps(function)
    def twin(*arguments: P.args, **keywords: P.kwargs) -> T:
        return wait_for(function(*arguments, **keywords))

    twin.__name__ = twin.__qualname__ = function.__name__.removesuffix("_async")
    return twin


def blocking_stream(
    function: Callable[P, AsyncGenerator[T, None]],
) -> Callable[P, Generator[T, None, None]]:
    """The same for a generator. It runs on a thread, so its tasks go on while the caller works."""

    @wraps(function)
    def twin(*arguments: P.args, **keywords: P.kwargs) -> Generator[T, None, None]:
        stream = function(*arguments, **keywords)
        wanted: asyncio.Queue[Future[list[T]]] = asyncio.Queue()

        async def supply() -> None:
            async with aclosing(stream):
                while True:
                    request = await wanted.get()
                    try:
                        request.set_result([await anext(stream)])
                    except StopAsyncIteration:
                        request.set_result([])
                    except Exception as error:
                        request.set_exception(error)

        with _on_a_thread(supply()) as loop:
            while True:
                loop.call_soon_threadsafe(wanted.put_nowait, request := Future[list[T]]())
                if not (items := request.result()):
                    return
                yield from items

    twin.__name__ = twin.__qualname__ = function.__name__.removesuffix("_async")
    return twin


class Kept(Generic[T]):
    """An asynchronous context, held open for synchronous code by a loop on a thread."""

    value: T

    def __init__(self, context: AbstractAsyncContextManager[T]) -> None:
        self._context, self._ending = context, ExitStack()
        self.is_open = False

    def __enter__(self) -> Self:
        entered = Future[T]()
        with ExitStack() as ending:
            self._loop = ending.enter_context(_on_a_thread(self._hold(entered)))
            self.value, self.is_open = entered.result(), True
            self._ending = ending.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self.is_open = False
        self._ending.close()

    def wait_for(self, coroutine: Coroutine[Any, Any, U]) -> U:
        """From any other thread. An interrupt cancels it, and so does the end of the context."""
        future = asyncio.run_coroutine_threadsafe(coroutine, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()

    async def _hold(self, entered: Future[T]) -> None:
        own = asyncio.all_tasks()
        try:
            async with self._context as value:
                entered.set_result(value)
                try:
                    await asyncio.Event().wait()
                finally:
                    for unfinished in (left := asyncio.all_tasks() - own):
                        unfinished.cancel()
                    await asyncio.gather(*left, return_exceptions=True)
        except Exception as error:
            if entered.done():
                raise
            entered.set_exception(error)


@contextmanager
def _on_a_thread(main: Coroutine[Any, Any, None]) -> Iterator[asyncio.AbstractEventLoop]:
    """A loop that runs `main`, which is cancelled and waited for when the block ends."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(main)
    thread = threading.Thread(target=loop.run_until_complete, args=[asyncio.wait([task])])
    thread.daemon = True  # What is left unfinished must not hold up the exit.
    thread.start()
    try:
        yield loop
    finally:
        if not sys.is_finalizing():
            loop.call_soon_threadsafe(task.cancel)
            thread.join()
            loop.close()


def wait_for(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine to its end, also where a loop is already running, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _wait_in_thread(coroutine)
    return asyncio.run(coroutine)


def _wait_in_thread(coroutine: Coroutine[Any, Any, T]) -> T:
    loop = asyncio.new_event_loop()
    task = loop.create_task(coroutine)

    async def finish() -> T:
        return await task

    def drive() -> T:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            return runner.run(finish())

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(drive).result()
        except KeyboardInterrupt:
            with suppress(RuntimeError):  # The loop may have closed just now.
                loop.call_soon_threadsafe(task.cancel)
            raise
