"""What a steward does for the host alike at every level of isolation."""

import os
import socket
import stat
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import NoReturn

from runback.sandbox.inside.linux import memory_file
from runback.sandbox.inside.workspace import parcel, trees, wire
from runback.sandbox.inside.workspace.commands import Commands
from runback.sandbox.inside.workspace.place import Place
from runback.sandbox.inside.workspace.wire import Message

_TO_PUT = 600


def failure(error: Exception) -> Message:
    if isinstance(error, OSError):
        return {"error": str(error).partition("] ")[2], "errno": error.errno}
    return {"error": repr(error)}


class Desk:
    """Each request names a method, which gets its descriptors first and then its fields."""

    prefix = ""
    """What commands put before an absolute path."""

    def __init__(self, control: socket.socket, place: Place, commands: Commands) -> None:
        self._control, self._place, self._commands = control, place, commands
        self._enclosed: list[int] = []

    @property
    def _top(self) -> int:
        """The descriptor of the workspace's root."""
        raise NotImplementedError

    def serve(self) -> NoReturn:
        while True:
            self._commands.idle()
            request, descriptors = wire.receive(self._control)
            if not request:
                continue  # An order to stop a command, which has ended.
            number = request.pop("number")
            act: Callable[..., Message] = getattr(self, request.pop("do"))
            reply = act(*descriptors, **request)
            with suppress(ConnectionError):
                wire.send(self._control, {"number": number, **reply}, self._enclosed)
            for descriptor in (*descriptors, *self._enclosed):
                os.close(descriptor)
            self._enclosed = []

    def execute(self, command: bytes, seconds: float) -> Message:
        return self._commands.execute(command, seconds)

    def run(self, stdin: int, command: bytes, seconds: float, variables: Message) -> Message:
        return self._commands.run(command, seconds, stdin, variables)

    def put(self, packed: int, pause: bool) -> Message:
        """Says what could not be put in place, and the number of that error."""

        def unpack() -> int:
            try:
                with open(0, "rb") as file:
                    parcel.unpack(file, self.prefix)
            except OSError as error:
                os.write(1, os.fsencode(error.strerror or ""))
                return error.errno or 1
            return 0

        jobs, deadline = self._commands.jobs, time.monotonic() + _TO_PUT
        stillness = jobs.paused() if pause else nullcontext()
        with stillness, open(memory_file("trouble"), "rb") as trouble:
            jobs.follow(pid := self._place.fork(unpack, {0: packed, 1: trouble.fileno()}))
            status = jobs.wait(pid, deadline)
            said = os.pread(trouble.fileno(), 1000, 0).decode(errors="replace")
        if self._commands.shell:
            self._commands.shell.reenter()
        return {"status": status, "trouble": said}

    def read(self, path: str, limit: int) -> Message:
        with (
            suppress(OSError, ValueError),
            trees.opened(self._top, path.lstrip("/"), os.O_PATH) as found,
        ):
            status = os.fstat(found)
            if stat.S_ISREG(status.st_mode) and status.st_dev != os.stat("/proc").st_dev:
                with open(os.open(f"/proc/self/fd/{found}", os.O_NONBLOCK), "rb") as file:
                    return {"content": file.read(min(limit, status.st_size))}
        return {"content": None}
