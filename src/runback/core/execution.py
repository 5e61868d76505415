"""A program, its limits and its outcome, and the protocol that every sandbox follows.

All three records are plain data, so a sandbox can be on another machine.
"""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal, Protocol, Self

from msgspec import Struct, structs

from runback.core.errors import BadInput
from runback.core.workspace import Difference, Environment, Workspace

MB = 1 << 20
LONGEST = 1e7
"""The most that any limit can be."""

Exceeded = Literal["cpu", "wall", "memory", "output"]
Isolation = Literal["namespaces", "landlock", "none"]


class Limits(Struct, frozen=True, kw_only=True):
    """What a program and all of its children may use together."""

    cpu_seconds: float = 5.0
    wall_seconds: float = 20.0
    """A backstop for programs that sleep. It is generous, so that load changes no verdict."""
    memory_mb: int = 1024
    processes: int = 64
    """Threads count too."""
    disk_mb: int = 64
    output_mb: int = 4
    """Standard output and standard error together."""
    command_seconds: float = 60.0
    """Wall time for each of an agent's commands."""

    def __post_init__(self) -> None:
        for name, value in structs.asdict(self).items():
            if not 0 < value <= LONGEST:
                raise BadInput(
                    f"the limit {name} must be above 0 and at most 10 million, not {value}"
                )

    def timed(self, cpu_seconds: float) -> "Limits":
        """These limits with another CPU time, and a backstop to suit it."""
        wall_seconds = 3 * cpu_seconds + 5
        return structs.replace(self, cpu_seconds=cpu_seconds, wall_seconds=wall_seconds)

    def describe(self, exceeded: Exceeded) -> str:
        """What a program did to pass that limit."""
        return {
            "cpu": f"used more than {self.cpu_seconds:g} s of CPU time",
            "wall": f"was still running at its time limit of {self.wall_seconds:g} s",
            "memory": f"used more than {self.memory_mb} MB of memory",
            "output": f"printed more than {self.output_mb} MB of output",
        }[exceeded]


class Command(Struct, frozen=True, tag=True, omit_defaults=True):
    """Start an executable, found on the sandbox's `PATH`."""

    argv: tuple[str, ...]
    python: str | None = None
    """The path of another interpreter, whose environment is then shown and first on `PATH`.
    It starts outside the sandbox, so naming it is trusting it."""


class Warm(Struct, frozen=True, tag=True, omit_defaults=True):
    """Call `main()` of a module that the sandbox has already imported: no interpreter starts."""

    module: str
    trusted: bool = False
    """Never for a model's code. As the second of a pair, it may then share its process with
    earlier programs of this module, each of which vouched for it by ending with status 0."""
    python: str | None = None
    """As for a `Command`. The module runs in that interpreter, which is 3.10 or later."""


class Program(Struct, frozen=True):
    start: Command | Warm
    stdin: bytes = b""
    limits: Limits = Limits()
    files: dict[str, bytes] = {}
    """Put in its working folder, by relative path. They are executable."""


class Outcome(Struct, frozen=True, kw_only=True):
    """How a program ended. Its output is untrusted data."""

    exit_code: int
    """Negative for a signal."""
    exceeded: Exceeded | None
    stdout: bytes
    stderr: bytes
    cpu_seconds: float
    peak_memory: int
    """In bytes."""


class Sandbox(Protocol):
    """Where code runs. Nothing that a call starts outlives it, or the workspace that it opened.

    A call raises `SandboxFault` when the sandbox broke, and `Halt` when it cannot start at all.
    """

    async def run(self, program: Program) -> Outcome: ...

    async def run_pair(self, first: Program, second: Program) -> tuple[Outcome, Outcome]:
        """Run two programs at once, isolated from each other but for a socket at descriptor 3."""

    async def open(
        self,
        origin: Environment | str,
        *,
        beside: Workspace | None = None,
        mounts: Sequence[Path] = (),
        network: bool | None = None,
    ) -> Workspace:
        """A new workspace at an environment's start, or a fork of a snapshot. The caller closes it.

        One opened `beside` another reaches the other's listening ports, and shares nothing else.
        `mounts` are paths on the host that it sees read-only, under their own names.
        `network` stands in for what the environment asks. A fork inherits none of the three.
        """

    async def compare(self, before: str, after: str) -> list[Difference]:
        """Of two snapshots of one environment, by path, up to `MOST_DIFFERENCES`."""

    async def read(self, snapshot: str, path: str, limit: int) -> bytes | None:
        """As `Workspace.read`, by an absolute path, but never one of the host's own files."""

    async def release(self, snapshots: Collection[str]) -> None:
        """The caller is done with these. They go, unless the sandbox has a folder to keep them."""


class OwnedSandbox(Sandbox, Protocol):
    """A sandbox as whoever opens it sees it. Its properties hold once it is entered."""

    @property
    def workers(self) -> int: ...

    @property
    def isolation(self) -> Isolation: ...

    @property
    def gaps(self) -> tuple[str, ...]:
        """What that level does not stop on its host."""

    async def __aenter__(self) -> Self: ...

    async def __aexit__(self, *exception: object) -> None: ...

    def collect(self, named: set[str]) -> None:
        """Delete every other snapshot. No workspace may be open."""


class Ray(Struct, frozen=True):
    """A Ray cluster on which to run programs: `auto`, or its head's `HOST:PORT`."""

    address: str = "auto"
