"""An open workspace, as the host sees it: each method is one request to its steward."""

import asyncio
import errno
import os
import posixpath
import shlex
import socket
from collections.abc import Mapping, Sequence

from msgspec import structs

from runback.core.errors import Halt
from runback.core.workspace import Change, Files, Ran
from runback.sandbox.inside.workspace.wire import Message
from runback.sandbox.streams import sealed
from runback.sandbox.workspaces.ground import Ground
from runback.sandbox.workspaces.line import Line
from runback.sandbox.workspaces.parcel import pack
from runback.sandbox.workspaces.snapshots import Snapshot, Store


class Live:
    """`cores` bounds how many commands work at once. One that waits gives its place up, so no
    command can keep out the one that it is waiting for.
    """

    root = ""

    def __init__(
        self,
        line: Line,
        store: Store,
        start: Snapshot,
        ground: Ground,
        workdir: str,
        online: bool,
        cores: asyncio.Semaphore,
        all_open: set["Live"],
    ) -> None:
        self.line, self.online = line, online
        all_open.add(self)
        self._store, self._start, self._ground = store, start, ground
        self._workdir, self._cores, self._all_open = workdir, cores, all_open
        self.left_behind, self.busy = start.left_behind, False
        self.layers = {layer for layer, _ in start.layers}
        """All that it may still read."""
        self.flattening = 0.0
        """The seconds that its snapshots have spent on merging layers."""

    async def execute(self, command: str, seconds: float) -> Ran:
        self.left_behind, self.busy = (), False
        return await self._command({"do": "execute", "command": _raw(command), "seconds": seconds})

    async def run(
        self, command: str, seconds: float, *, stdin: bytes = b"", variables: Mapping[str, str] = {}
    ) -> Ran:
        request = {"do": "run", "command": _raw(command), "seconds": seconds}
        with open(sealed(stdin), "rb") as file:
            return await self._command(request | {"variables": dict(variables)}, [file.fileno()])

    async def put(self, files: Files, *, make_workdir: bool = False) -> str:
        # A shell in a terminal may take a pause for Ctrl-Z, and nothing is graded in /dev/shm.
        pause = not all(posixpath.normpath(name).startswith("/dev/shm/") for name in files)
        with await asyncio.to_thread(pack, files, self._workdir, make_workdir=make_workdir) as file:
            reply, _ = await self.line.ask({"do": "put", "pause": pause}, [file.fileno()])
        if reply["status"] in (errno.ENOSPC, errno.EDQUOT) and _is_full(self._store):
            raise Halt(f"cannot write in {self._store.folder}: {reply['trouble']}")
        return reply["trouble"] or (f"status {reply['status']}" if reply["status"] else "")

    async def read(self, path: str, limit: int) -> bytes | None:
        path = posixpath.normpath(posixpath.join(self._workdir, path))
        request = {"do": "read", "path": path, "limit": limit}
        content: bytes | None = (await self.line.ask(request))[0]["content"]
        return content

    async def changes(self) -> list[Change]:
        reply, _ = await self.line.ask({"do": "changes"})
        return sorted(
            Change(_printable(self._ground.place_of(path)), kind, _printable(content), mode)
            for path, kind, content, mode in reply["changes"]
        )

    async def snapshot(self) -> str:
        reply, _ = await self.line.ask({"do": "snapshot"})
        self.flattening = reply.pop("flattening")
        self.layers.update(layer for layer, _ in reply["layers"])
        self.busy |= bool(reply["left_behind"])
        # Until it has run a command, it still lacks the processes that it was forked without.
        jobs = (*self.left_behind, *map(shlex.join, reply.pop("left_behind")))
        return self._store.save(structs.replace(self._start, **reply, left_behind=jobs))

    async def listen(self) -> socket.socket:
        _, (descriptor,) = await self.line.ask({"do": "listen"})
        return socket.socket(fileno=descriptor)

    async def close(self) -> None:
        self._all_open.discard(self)
        await self.line.hang_up()

    async def _command(self, request: Message, descriptors: Sequence[int] = ()) -> Ran:
        await self._cores.acquire()
        held = [self._cores]

        def give_way() -> None:
            if held:
                held.pop().release()

        try:
            reply, _ = await self.line.ask(request, descriptors, give_way)
        finally:
            give_way()
        return Ran(**reply)


def _raw(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="replace")


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


def _is_full(store: Store) -> bool:
    figures = os.statvfs(store.folder)
    return figures.f_bavail < 1024 or figures.f_favail < 16 < figures.f_files
