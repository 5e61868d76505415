"""The descriptors that a program is given: its input, and the pipes that carry its output."""

import asyncio
import fcntl
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

from runback.core.execution import MB, Outcome, Program
from runback.sandbox.inside import linux

Sink = Callable[[bytes], object]

_SMALL_READ, _REST_SECONDS = 4096, 0.005


class Streams:
    """One program's streams. Output is read as it comes, up to one limit for both pipes.

    `stdin`, a descriptor, replaces the program's own input. With `sinks`, output goes to them
    and is not kept.
    """

    def __init__(
        self,
        program: Program,
        on_flood: Callable[[], None],
        stdin: int | None = None,
        sinks: tuple[Sink, Sink] | None = None,
    ) -> None:
        self._room = program.limits.output_mb * MB
        self._flooded = False
        self._wakings = 0
        self._on_flood = on_flood
        self._loop = asyncio.get_running_loop()
        self._stdout, self._stderr = bytearray(), bytearray()
        sinks = sinks or (self._stdout.extend, self._stderr.extend)
        self._say = sinks[1]
        self._sinks: dict[int, Sink] = {}
        self.theirs: list[int] = []
        """The program's ends. They are closed here once handed over."""
        try:
            self.theirs.append(sealed(program.stdin) if stdin is None else os.dup(stdin))
            for sink in sinks:
                ours, theirs = open_pipe()
                self.theirs.append(theirs)
                self._sinks[ours] = sink
                os.set_blocking(ours, False)
                self._listen(ours)
        except BaseException:
            self.__exit__()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.handed_over()
        for pipe in list(self._sinks):
            self._close(pipe)

    def handed_over(self) -> None:
        while self.theirs:
            os.close(self.theirs.pop())

    def outcome(self, report: dict[str, Any], complaint: str = "") -> Outcome:
        """Once the program has ended, as the report tells. A complaint ends its standard error."""
        for pipe in list(self._sinks):
            while self._read(pipe):
                pass
        if complaint:
            self._say(f"{complaint}\n".encode())
        if self._flooded:
            report = report | {"exceeded": "output"}
        return Outcome(stdout=bytes(self._stdout), stderr=bytes(self._stderr), **report)

    def _listen(self, pipe: int) -> None:
        if pipe in self._sinks:
            self._loop.add_reader(pipe, self._on_readable, pipe)

    def _on_readable(self, pipe: int) -> None:
        """A program that writes in many small pieces must not wake this process for each one."""
        self._wakings += 1
        if 0 < self._read(pipe) < _SMALL_READ and self._wakings > 4:
            self._loop.remove_reader(pipe)
            self._loop.call_later(_REST_SECONDS, self._listen, pipe)

    def _read(self, pipe: int) -> int:
        try:
            chunk = os.read(pipe, 1 << 16)
        except BlockingIOError:
            return 0
        fits = chunk[: self._room]
        self._room -= len(fits)
        if len(fits) < len(chunk) and not self._flooded:
            self._flooded = True
            self._on_flood()
        # If the sink's own reader has gone, the program gets SIGPIPE, as it would in a shell.
        with suppress(BrokenPipeError):
            if fits:
                self._sinks[pipe](fits)
                return len(fits)
        self._close(pipe)
        return 0

    def _close(self, pipe: int) -> None:
        del self._sinks[pipe]
        self._loop.remove_reader(pipe)
        os.close(pipe)


def open_pipe() -> tuple[int, int]:
    """A pipe that a program of another user can open again, as /dev/stdin or /dev/stdout."""
    reading, writing = os.pipe()
    os.fchmod(reading, 0o666)
    return reading, writing


def sealed(content: bytes) -> int:
    """A file in memory that nobody can change."""
    descriptor = linux.memory_file("input")
    os.pwrite(descriptor, content, 0)
    fcntl.fcntl(descriptor, linux.F_ADD_SEALS, linux.ALL_SEALS)
    return descriptor
