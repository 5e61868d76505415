"""The sandbox on this machine: a pool of warm cells, started as they are needed."""

import asyncio
import copy
import socket
from collections.abc import AsyncIterator, Collection, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from runback.core.concurrency import together
from runback.core.errors import BadInput, Halt, SandboxFault
from runback.core.execution import Isolation, Limits, Outcome, Program, Warm
from runback.core.workspace import Difference, Environment, Workspace
from runback.sandbox import host
from runback.sandbox.clock import Clock

if TYPE_CHECKING:
    from runback.sandbox.cell import Cell
    from runback.sandbox.levels import Level
    from runback.sandbox.residence import Residence
    from runback.sandbox.streams import Sink
    from runback.sandbox.workspaces.engine import Engine

_PROBE = "runback.sandbox.inside.probe"
_OWN_MODULES = (_PROBE, "runback.sandbox.inside.resident")
_VARIETIES = 4
"""So many sorts of cell stay warm side by side, in a sandbox that has annexes."""


class LocalSandbox:
    """Runs programs under the strongest isolation that the host allows. Use it with `async with`.

    `workers` is how many calls run at once; the rest wait, which counts against no limit.
    `preload` names the modules that `Warm` programs may start. `hidden` paths stay out of sight
    even where they lie in a system folder, as the home and the working folder always do.
    `toolchains` are installation prefixes, whose programs and libraries are shown and on `PATH`.
    `contained` states that the whole job is in a sandbox already, so that programs may run with no
    isolation where the host allows none.

    For workspaces: `snapshots` is the folder in which those outlast this process, `allow_network`
    gives the network to environments that ask for it, and `images` replaces images by name.
    Unless it `gets_images`, it uses only those in the cache.
    """

    def __init__(
        self,
        *,
        workers: int | None = None,
        preload: Sequence[str] = (),
        hidden: Sequence[Path] = (),
        toolchains: Sequence[Path] = (),
        contained: bool = False,
        snapshots: Path | None = None,
        allow_network: bool = False,
        images: Mapping[str, str] | None = None,
        gets_images: bool = True,
    ) -> None:
        if reason := host.unsupported():
            raise Halt(
                f"the sandbox cannot run on this host: {reason}; use --sandbox URL, which "
                "`runback doctor` says how to get"
            )
        if workers is not None and workers < 1:
            raise BadInput(f"the number of workers must be 1 or more, not {workers}")
        self.workers = workers or host.workers()
        self._places = asyncio.Semaphore(self.workers)
        self._cores = asyncio.Semaphore(self.workers)
        self._preload = (*preload, *_OWN_MODULES)
        self._toolchains = list(toolchains)
        self._hidden = list(hidden)
        for private in (Path.home, Path.cwd):
            with suppress(RuntimeError, OSError):
                self._hidden.append(private())
        self._contained = contained
        self._snapshots, self._allow_network = snapshots, allow_network
        self._images, self._gets_images = dict(images or {}), gets_images
        if images:
            from runback.sandbox.images.names import check_remap

            check_remap(images)
        self._workspaces: Engine | None = None
        self._level: Level | None = None
        self.isolation: Isolation = "namespaces"
        self.gaps: tuple[str, ...] = ()
        """Once entered: the level in force, and what it does not stop on this host."""
        self.refusals: dict[Isolation, str] = {}
        """Why each stronger level is not in force."""
        self._idle: list[Cell] = []
        self._residences: list[tuple[object, Residence]] = []
        """Each with its owner, the latest last."""
        self._owner: object = None
        self._varieties = 1

    async def __aenter__(self) -> Self:
        """Finds a level of isolation that works, before anything is spent that depends on it."""
        from runback.sandbox import levels  # They import modules that only Linux has.
        from runback.sandbox.cell import PreloadFault

        self.refusals = {}
        for isolation in levels.candidates(self._contained):
            try:
                with _faults():
                    self._level = levels.level(isolation)
                await self._probe(isolation)
            except PreloadFault as fault:
                self._level = None
                raise Halt(f"the sandbox cannot start: {fault}") from None
            except SandboxFault as fault:
                self._level, self.refusals[isolation] = None, str(fault)
                await self.__aexit__()
            else:
                self.isolation, self.gaps = isolation, self._level.gaps
                return self
        raise Halt(levels.refusal(self.refusals))

    async def _probe(self, isolation: Isolation) -> None:
        probe = await self.run(Program(Warm(_PROBE), isolation.encode(), Limits(processes=1)))
        if probe.exit_code != 0:
            said = probe.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise SandboxFault(said or str(probe))

    async def __aexit__(self, *exception: object) -> None:
        while self._residences:
            await self._vacate(self._residences.pop()[1])
        while self._idle:
            self._idle.pop().close()
        await self.close_workspaces()

    def annex(
        self, preload: Sequence[str], *, allow_network: bool = False, trusted: bool = False
    ) -> Self:
        """A sandbox on the same workers and warm cells, with workspaces and snapshots of its own.

        It is not entered, and ends with `close_workspaces`. Unless its caller is `trusted`, no
        process that has run a program of its own goes on to run another's.
        """
        self._varieties = _VARIETIES
        annex = copy.copy(self)
        annex._preload, annex._allow_network = (*preload, *_OWN_MODULES), allow_network
        annex._workspaces, annex._owner = None, None if trusted else object()
        return annex

    @asynccontextmanager
    async def reserved(self) -> AsyncIterator[Self]:
        """Waits for a worker, and gives a twin whose programs then wait for none but each other."""
        async with self._places:
            twin = copy.copy(self)
            twin._places = asyncio.Semaphore(1)
            yield twin

    async def close_workspaces(self) -> None:
        workspaces, self._workspaces = self._workspaces, None
        if workspaces:
            await workspaces.close()

    async def run(self, program: Program) -> Outcome:
        async with self._places, self._cell(program) as cell:
            return await cell.run(program)

    async def run_pair(self, first: Program, second: Program) -> tuple[Outcome, Outcome]:
        trusted = isinstance(second.start, Warm) and second.start.trusted
        home = self._residence(second) if trusted else self._cell(second)
        async with self._places, self._cell(first) as one, home as other:
            clock = Clock()
            near, far = socket.socketpair()
            with near, far:
                outcomes = await together(
                    [
                        one.run(first, clock=clock, link=near),
                        other.run(second, clock=clock, link=far),
                    ]
                )
        return outcomes[0], outcomes[1]

    async def open(
        self,
        origin: Environment | str,
        *,
        beside: Workspace | None = None,
        mounts: Sequence[Path] = (),
        network: bool | None = None,
    ) -> Workspace:
        with _faults():
            return await self._engine().open(origin, beside=beside, mounts=mounts, network=network)

    async def compare(self, before: str, after: str) -> list[Difference]:
        with _faults():
            return await self._engine().compare(before, after)

    async def read(self, snapshot: str, path: str, limit: int) -> bytes | None:
        with _faults():
            return await self._engine().read(snapshot, path, limit)

    async def release(self, snapshots: Collection[str]) -> None:
        if self._workspaces and not self._snapshots:
            await self._workspaces.release(snapshots)

    def collect(self, named: set[str]) -> None:
        """Delete every other snapshot, unless another sandbox has their folder open."""
        if self._snapshots and self._snapshots.is_dir():
            with suppress(OSError), self._engine().presence.if_alone() as is_alone:
                if is_alone:
                    self._engine().collect(named)

    def _engine(self) -> "Engine":
        from runback.sandbox.workspaces.copies import CopyEngine
        from runback.sandbox.workspaces.engine import Engine

        if self._level is None:
            raise RuntimeError("a LocalSandbox is used inside `async with`")
        if self.isolation == "none":
            raise SandboxFault("workspaces need namespaces or Landlock: see `runback doctor`")
        engine = Engine if self.isolation == "namespaces" else partial(CopyEngine, self._level)
        self._workspaces = self._workspaces or engine(
            cores=self._cores,
            hidden=self._hidden,
            toolchains=self._toolchains,
            snapshots=self._snapshots,
            allow_network=self._allow_network,
            images=self._images,
            gets_images=self._gets_images,
        )
        return self._workspaces

    async def stream(self, program: Program, stdin: int, stdout: "Sink", stderr: "Sink") -> Outcome:
        """Run a program that reads from a pipe, and pass its output on as it comes."""
        async with self._places, self._cell(program) as cell:
            return await cell.run(program, stdin=stdin, sinks=(stdout, stderr))

    @asynccontextmanager
    async def _cell(self, program: Program) -> AsyncIterator["Cell"]:
        with _faults():
            cell = await self._free_cell(program.start.python)
            try:
                yield cell
            except BaseException:
                cell.close()
                raise
        self._idle.append(cell)

    @asynccontextmanager
    async def _residence(self, program: Program) -> AsyncIterator["Residence"]:
        from runback.sandbox.residence import Residence

        with _faults():
            residence = await self._resident_for(program)
            residence = residence or Residence(await self._free_cell(program.start.python), program)
            try:
                yield residence
            except BaseException:
                await self._vacate(residence)
                raise
        self._residences.append((self._owner, residence))

    async def _resident_for(self, program: Program) -> "Residence | None":
        for entry in reversed(self._residences):
            owner, residence = entry
            if owner is self._owner and residence.key == residence.key_of(program):
                self._residences.remove(entry)
                if residence.occupied:
                    return residence
                await self._vacate(residence)
                return None
        if len(self._residences) >= self._varieties * self.workers:
            await self._vacate(self._residences.pop(0)[1])
        return None

    async def _vacate(self, residence: "Residence") -> None:
        self._idle.append(await residence.end())

    async def _free_cell(self, python: str | None) -> "Cell":
        from runback.sandbox.cell import Cell  # It imports modules that only Linux has.

        if self._level is None:
            raise RuntimeError("a LocalSandbox is used inside `async with`")
        for cell in reversed(self._idle.copy()):
            if (cell.python, cell.preload) == (python, self._preload):
                self._idle.remove(cell)
                if cell.alive:
                    return cell
                cell.close()
        while len(self._idle) > 2 * self._varieties * self.workers:  # Other sorts, oldest first.
            self._idle.pop(0).close()
        return await Cell.start(self._level, self._preload, self._hidden, self._toolchains, python)


@contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SandboxFault(str(error)) from None
