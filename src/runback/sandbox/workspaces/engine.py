"""Opening a sandbox's workspaces: from an environment or a snapshot to layers and a steward."""

import asyncio
import os
import posixpath
import tempfile
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from itertools import islice
from pathlib import Path

from msgspec import structs

from runback.core.cache import cache_folder
from runback.core.errors import Halt, SandboxFault
from runback.core.execution import Isolation
from runback.core.text import shorten
from runback.core.workspace import (
    MOST_DIFFERENCES,
    Difference,
    Environment,
    Image,
    SetupFailed,
    Workspace,
)
from runback.sandbox import host
from runback.sandbox.cell import PACKAGE
from runback.sandbox.images import Unpacked, unpacked
from runback.sandbox.workspaces import stills
from runback.sandbox.workspaces.bases import Base, Bases
from runback.sandbox.workspaces.crew import Crew
from runback.sandbox.workspaces.ground import Grounds
from runback.sandbox.workspaces.live import Live
from runback.sandbox.workspaces.snapshots import Presence, Snapshot, Store, can_hold_layers, remove

_SETUP_SECONDS = 600


class Engine:
    _isolation: Isolation = "namespaces"

    def __init__(
        self,
        *,
        cores: asyncio.Semaphore,
        hidden: Sequence[Path],
        toolchains: Sequence[Path],
        snapshots: Path | None,
        allow_network: bool,
        images: Mapping[str, str],
        gets_images: bool,
    ) -> None:
        self._gets_images = gets_images
        self._users = host.workspace_users()
        self._store = Store(snapshots or Path(tempfile.mkdtemp("", "runback-", self._spare_disk())))
        live = self._store.folder / "live"
        home = live if os.access(live, os.W_OK) else Path(tempfile.gettempdir())
        self._own = home / os.urandom(8).hex()
        self.presence = Presence(self._store.folder)
        self._temporary = self._own if snapshots else self._store.folder
        self._hidden = [*hidden, PACKAGE, cache_folder(), self._store.folder]
        self._toolchains, self._allow_network, self._remap = toolchains, allow_network, images
        self._cores = cores
        self._crew: Crew | None = None
        self._started: Crew | None = None
        self._hiring = asyncio.Lock()
        self._images: dict[Image, Unpacked] = {}
        self._open: set[Live] = set()
        self._forget()

    def _spare_disk(self) -> str:
        """For snapshots that end with the sandbox."""
        usual = tempfile.gettempdir()
        return next((f for f in (usual, "/var/tmp", "/dev/shm") if can_hold_layers(Path(f))), usual)

    def _forget(self) -> None:
        self._grounds = Grounds(self._own, self._users, self._hidden, self._toolchains)
        self._bases = Bases(self._users, self._own, fits=can_hold_layers)

    async def open(
        self,
        origin: Environment | str,
        *,
        beside: Workspace | None,
        mounts: Sequence[Path],
        network: bool | None,
    ) -> Workspace:
        start, image, base = await self._beneath(origin)
        if beside is not None and not isinstance(beside, Live):
            raise TypeError("`beside` must be a workspace of this sandbox")
        return await self._start(self._store, start, image, base, beside, mounts, network)

    async def compare(self, before: str, after: str) -> list[Difference]:
        one, other = await self._beneath(before), await self._beneath(after)
        if one[0].layers == other[0].layers:
            return []
        first, second = self._still(*one), self._still(*other)

        def look() -> list[Difference]:
            with first as earlier, second as later:
                found = islice(stills.differences(earlier, later), MOST_DIFFERENCES)
                return sorted(found, key=lambda difference: difference.path)

        return await asyncio.to_thread(look)

    async def read(self, snapshot: str, path: str, limit: int) -> bytes | None:
        with self._still(*await self._beneath(snapshot)) as still:
            return still.read(path, limit)

    def _still(
        self, start: Snapshot, image: Unpacked | None, base: Base
    ) -> AbstractContextManager[stills.Still]:
        online = self._is_online(self._store.environment_of(start), None, None)
        own = [f"{self._store.folder}/layers/{name}" for name, _ in start.layers]
        return stills.layered([*own, str(base.layer)], self._grounds.of(image, (), online))

    async def _beneath(self, origin: Environment | str) -> tuple[Snapshot, Unpacked | None, Base]:
        store = self._store
        start = store.load(origin) if isinstance(origin, str) else store.start_of(origin)
        if isinstance(origin, str) and start.isolation != self._isolation:
            raise SandboxFault(
                f"the snapshot {origin} was made on the {start.isolation} level, and cannot be "
                f"opened on the {self._isolation} level: see RUNBACK_ISOLATION"
            )
        environment = store.environment_of(start)
        image = await self._unpacked(environment.image) if environment.image else None
        base = await self._bases.of(environment, image, partial(self._build, start, image))
        if not isinstance(origin, str):
            start = structs.replace(start, closed=base.closed, isolation=self._isolation)
        return start, image, base

    async def release(self, snapshots: Collection[str]) -> None:
        in_use = (layer for workspace in self._open for layer in workspace.layers)
        unused = self._store.release(snapshots, in_use)
        await asyncio.to_thread(lambda: [*map(remove, unused)])

    def collect(self, named: set[str]) -> None:
        assert not self._open
        self._store.collect(named)
        self._forget()

    async def close(self) -> None:
        await asyncio.gather(*(workspace.close() for workspace in list(self._open)))
        if self._crew:
            await self._crew.dismiss()
        self.presence.close()
        remove(self._temporary)

    async def _unpacked(self, image: Image) -> Unpacked:
        if image not in self._images or not self._images[image].root.is_dir():
            self._images[image] = await unpacked(image, self._remap, self._users, self._gets_images)
        return self._images[image]

    async def _build(
        self, start: Snapshot, image: Unpacked | None, store: Store
    ) -> tuple[Path, dict[bytes, int]]:
        environment, start = self._store.environment_of(start), Snapshot(origin=start.origin)
        workspace = await self._start(store, start, image, None)
        try:
            if trouble := await workspace.put(environment.files, make_workdir=True):
                raise SandboxFault(f"cannot put the task's files in its workspace: {trouble}")
            ran = await workspace.run(environment.setup, _SETUP_SECONDS)
            if ran.exit_code:
                how = f"passed its limit on {ran.stopped}" if ran.stopped else "failed"
                said = (ran.stderr or ran.stdout).decode(errors="replace").strip()
                last = shorten(" | ".join(said.splitlines()[-3:]), 400).replace("\n", " ")
                tail = f": {last}" if last else ""
                raise SetupFailed(f"the task's setup {how} (status {ran.exit_code}){tail}")
            reply, _ = await workspace.line.ask({"do": "snapshot"})
        finally:
            await workspace.close()
        return self._first_layer(store, reply["layers"]), reply["closed"]

    def _first_layer(self, store: Store, layers: list[tuple[str, int]]) -> Path:
        layer = store.folder / "layers" / (layers[0][0] if layers else "empty")
        layer.mkdir(exist_ok=True)
        return layer

    async def _start(
        self,
        store: Store,
        start: Snapshot,
        image: Unpacked | None,
        base: Base | None,
        beside: Live | None = None,
        mounts: Sequence[Path] = (),
        network: bool | None = None,
    ) -> Live:
        environment = self._store.environment_of(start)
        online = self._is_online(environment, beside, network)
        self._crew = self._crew or self._new_crew()  # Its Python starts while the ground is made.
        ground = self._grounds.of(image, mounts, online)
        workdir = posixpath.join("/", environment.workdir or (image and image.workdir) or "/app")
        crew = await self._running_crew()
        if beside and not online:
            _, (theirs,) = await beside.line.ask({"do": "network"})
            with open(theirs, "rb", buffering=0):
                line = await crew.hire("neighbour", [theirs])
        else:
            line = await crew.hire("host" if online else "own")
        workspace = Live(line, store, start, ground, workdir, online, self._cores, self._open)
        try:
            await line.ask(
                {
                    "store": str(store.folder),
                    "layers": start.layers,
                    "closed": start.closed,
                    "shell": start.shell,
                    "ground": {
                        "layers": [*([str(base.layer)] if base else []), *ground.layers],
                        "closed": base.closed if base else {},
                        "top": ground.top,
                        "mounts": ground.mounts,
                    },
                    "room": structs.asdict(environment.room),
                    "variables": ground.variables | environment.variables,
                    "workdir": workdir,
                }
            )
        except BaseException:
            await workspace.close()
            raise
        crew.keep_a_spare()
        return workspace

    def _is_online(self, environment: Environment, beside: Live | None, asked: bool | None) -> bool:
        if beside:
            return beside.online
        return self._allow_network and (environment.network if asked is None else asked)

    def _new_crew(self) -> Crew:
        if self._users[0] == 0 and os.stat("/proc/sys").st_uid == 0:
            raise Halt(
                "a workspace's root would be the host's, since this root lacks the capabilities "
                "to change user: run as an ordinary user"
            )
        if not can_hold_layers(self._store.folder):
            raise Halt(
                f"the file system of {self._store.folder} cannot hold a workspace's layers: use a "
                "folder on a local disk (in a container, a volume), or RUNBACK_ISOLATION=landlock"
            )
        return Crew(self._users, self._temporary)

    async def _running_crew(self) -> Crew:
        async with self._hiring:
            if self._crew and not self._crew.alive:
                await self._crew.dismiss()
                self._crew = None
            crew = self._crew = self._crew or self._new_crew()
            if crew is not self._started:
                try:
                    await crew.start()
                except BaseException:
                    self._crew = None
                    await crew.dismiss()
                    raise
                self._started = crew
            return crew
