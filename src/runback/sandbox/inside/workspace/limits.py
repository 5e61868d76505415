"""When a workspace has outgrown its room, and when a command must be stopped.

No limit of the kernel's sums over processes, so they are polled.
"""

import math
import select
import socket
import time
from collections.abc import Collection, Mapping

from runback.sandbox.inside.watch import measure
from runback.sandbox.inside.workspace import wire
from runback.sandbox.inside.workspace.jobs import Jobs
from runback.sandbox.inside.workspace.place import Place

POLL = 0.02

_REST = 0.1
"""Seconds with next to no CPU time, after which a command is taken to be waiting."""
_TO_TIDY_UP = 1 << 20
"""The bytes that can still be written in a full workspace. Even deleting a file takes some."""
_MOST_PARDONED = 1 << 30


class Limits:
    def __init__(self, place: Place, jobs: Jobs, room: Mapping[str, int]) -> None:
        self._place, self._jobs, self._room = place, jobs, room
        self._disk = self._allowance(place.disk_used(0))
        self._polled = time.monotonic()

    @property
    def is_overdue(self) -> bool:
        """Requests that are short, and follow closely on one another, leave no time for a poll."""
        return time.monotonic() - self._polled > 5 * POLL

    def excess(self) -> str | None:
        self._polled = time.monotonic()
        living = self._jobs.living()
        if sum(process.threads for process in living.values()) > self._room["processes"]:
            return "processes"
        limit = self._room["memory_mb"] << 20
        if measure([str(pid) for pid in living], limit)[1] > limit:
            return "memory"
        return "disk" if self.disk_is_full(POLL) else None

    def disk_is_full(self, after: float) -> bool:
        """`after` is the seconds of work that it is asked about, to which it adds little."""
        used = self._place.disk_used(after / 10)
        self._disk = min(self._disk, self._allowance(used))
        return used > self._disk

    def pardon_disk(self) -> None:
        """Files stay when their writer is killed. The next command is stopped only if it adds."""
        self._disk = self._allowance(self._place.disk_used(math.inf))

    @property
    def is_spent(self) -> bool:
        """Each command may overshoot before it is stopped. That must not add up without end."""
        return self._disk > (self._room["disk_mb"] << 20) + _MOST_PARDONED

    def _allowance(self, used: int) -> int:
        limit = self._room["disk_mb"] << 20
        return limit if used <= limit else used + _TO_TIDY_UP


class Vigil:
    """The watch over one command. `earlier` are the processes that were there before it."""

    def __init__(
        self, limits: Limits, jobs: Jobs, control: socket.socket, earlier: Collection[int]
    ) -> None:
        self._limits, self._jobs, self._control, self._earlier = limits, jobs, control, earlier
        self._next_poll = time.monotonic() + POLL
        self._next_look = time.monotonic() + _REST
        self._cpu_seconds = 0.0
        self._has_rested = self._was_waiting = False

    def verdict(self) -> str | None:
        """Why the command must be stopped, if it must. It can be asked at any rate."""
        if (now := time.monotonic()) < self._next_poll:
            return None
        if select.select([self._control], [], [], 0)[0]:
            return "time"
        stopped = self._limits.excess()
        if not stopped and now >= self._next_look:
            self._next_look = now + _REST
            stopped = "input" if self._waits_for_input() else None
        # Many processes are slow to measure. That must not take a core.
        self._next_poll = now + max(POLL, min(5 * (time.monotonic() - now), 0.5))
        return stopped

    def _waits_for_input(self) -> bool:
        own, living = self._jobs.apart_from(self._earlier), self._jobs.living()
        before, self._cpu_seconds = self._cpu_seconds, measure([*map(str, own)], 1 << 62)[0]
        running = any(living[pid].state == b"R" for pid in own if pid in living)
        resting = not running and abs(self._cpu_seconds - before) < _REST / 8
        if resting and not self._has_rested:
            self._has_rested = True
            wire.send(self._control, {"resting": True})  # Another workspace may have the core.
        waiting = resting and any(map(self._jobs.waits_for_input, own))
        was_waiting, self._was_waiting = self._was_waiting, waiting
        return waiting and was_waiting
