"""Many pieces of work in one process, none of which can hang it or end it."""

import json
import mmap
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

if sys.platform != "win32":  # A client there imports this module only for its names.
    import resource

_TICK, _STUCK = 0.02, 0.3
"""In seconds of CPU time."""
_MORE_MEMORY = 400 << 20


class Overdue(BaseException):
    """The backstop for time that goes by within one step, as in a huge power."""


class Guard:
    def __init__(self, seconds: float) -> None:
        self._ticks = round(seconds / _TICK)
        self._left: int | None = None

    def call(self, function: Callable[..., object], *arguments: object) -> object:
        self._left = self._ticks
        try:
            return function(*arguments)
        finally:
            self._left = None

    def each(self, count: int, work: Callable[[int], object], report: int) -> None:
        """Writes a line with each number and what `work` gave, unless it raised or died."""
        following = memoryview(mmap.mmap(-1, 8)).cast("q")
        while (first := following[0]) < count:
            if child := os.fork():
                os.waitpid(child, 0)
                following[0] = max(following[0], first + 1)
                continue
            try:
                self._arm()
                for number in range(first, count):
                    following[0] = number + 1
                    with suppress(BaseException):
                        line = memoryview(f"{json.dumps([number, work(number)])}\n".encode())
                        while line:
                            line = line[os.write(report, line) :]
            finally:
                os._exit(0)

    def _arm(self) -> None:
        with suppress(OSError, ValueError), open("/proc/self/statm") as sizes:
            most = int(sizes.read().split()[0]) * mmap.PAGESIZE + _MORE_MEMORY
            resource.setrlimit(resource.RLIMIT_AS, (most, most))
        signal.signal(signal.SIGVTALRM, self._tick)
        signal.setitimer(signal.ITIMER_VIRTUAL, _TICK, _TICK)
        self._tick()

    def _tick(self, *_: object) -> None:
        """Code that heeds no signal also keeps this from putting off the one that kills."""
        if self._left is not None:
            self._left -= 1
            if self._left < 0:
                raise Overdue
        signal.setitimer(signal.ITIMER_PROF, _STUCK + self._ticks * _TICK)
