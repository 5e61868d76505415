"""The host's side of a cell: start its warden, hand it programs, collect what they print."""

import asyncio
import marshal
import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import msgspec

from runback.core.errors import SandboxFault
from runback.core.execution import Outcome, Program
from runback.sandbox import host
from runback.sandbox.clock import STRETCH, Alarm, Clock
from runback.sandbox.inside.rootfs import USER, WORK
from runback.sandbox.inside.warden import MESSAGE_SIZE
from runback.sandbox.levels import Level
from runback.sandbox.streams import Sink, Streams, sealed

_PATIENCE = 120.0
"""Seconds past any limit after which a silent warden is taken for broken."""

# The package is found by its path and not through `sys.path`, which programs inherit.
_BOOTSTRAP = """
import sys
if sys.version_info < (3, 10):
    sys.exit(sys.executable + " is older than Python 3.10")
sys.path[:] = filter(None, sys.path)
package = sys.modules["runback"] = type(sys)("runback")
package.__path__ = [sys.argv.pop()]
from runback.sandbox.inside.{module} import main
main(int(sys.argv.pop()))
"""
PACKAGE = Path(__file__).parents[1]


def bootstrap(module: str, control: socket.socket) -> list[str]:
    """The arguments with which Python calls `main` of a module in `inside`."""
    return ["-c", _BOOTSTRAP.format(module=module), str(control.fileno()), str(PACKAGE)]


class PreloadFault(SandboxFault):
    """The installation is at fault, and no other level of isolation would do better."""


class Cell:
    """An enclosure with a warden in it. It runs one program at a time."""

    def __init__(
        self, preload: Sequence[str], toolchains: Sequence[Path], python: str | None
    ) -> None:
        self.preload, self.python = tuple(preload), python
        self.clock = Clock()
        """That of the call which it is serving."""
        self._scratch = b""
        executable = os.path.abspath(python or sys.executable)
        if not os.access(executable, os.X_OK):
            raise SandboxFault(f"there is no Python interpreter at {executable}")
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._control.setblocking(False)
        # Started by exec, with a clean environment: a fork of this process would hold its keys
        # and every hidden test.
        with theirs:
            self._process = subprocess.Popen(
                [executable, "-s", *bootstrap("warden", theirs)],
                pass_fds=[theirs.fileno()],
                env=_environment(executable, toolchains),
                cwd="/",
                # Python fits its standard streams to what they are at start-up: not seekable.
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    @classmethod
    async def start(
        cls,
        level: Level,
        preload: Sequence[str],
        hidden: Sequence[Path],
        toolchains: Sequence[Path],
        python: str | None,
    ) -> Self:
        cell = cls(preload, toolchains, python)
        try:
            cell._send(
                {
                    "preload": list(preload),
                    "hidden": [str(path.absolute()) for path in (*hidden, PACKAGE)],
                    "toolchains": [str(prefix.absolute()) for prefix in toolchains],
                    **level.setup(),
                }
            )
            if level.isolation == "namespaces":
                await cell._receive(_PATIENCE)
                _map_ids(cell._process.pid)
                cell._send({})
            cell._scratch = os.fsencode((await cell._receive(_PATIENCE))["scratch"])
        except BaseException:
            cell.close()
            raise
        return cell

    async def run(
        self,
        program: Program,
        *,
        clock: Clock | None = None,
        link: socket.socket | None = None,
        stdin: int | None = None,
        sinks: tuple[Sink, Sink] | None = None,
    ) -> Outcome:
        """Run a program. After an error or a cancellation the cell is only fit to be closed.

        `link` becomes descriptor 3, and is closed here.
        """
        self.clock = clock or Clock()
        wall_seconds = program.limits.wall_seconds
        # The warden holds it to the outer bound, in case this process is held up.
        limits = msgspec.structs.asdict(program.limits) | {"wall_seconds": STRETCH * wall_seconds}
        with Streams(program, self.call_off, stdin, sinks) as streams:
            description = msgspec.to_builtins(program.start) | {"files": program.files}
            streams.theirs.insert(0, sealed(marshal.dumps(description)))
            streams.theirs += [link.detach()] if link else []
            self._send(limits, streams.theirs)
            streams.handed_over()
            with Alarm(self.clock, wall_seconds, self.call_off) as alarm:
                patience = STRETCH * wall_seconds + _PATIENCE
                while "queued" in (report := await self._receive(patience)):
                    self.clock.excuse(report["queued"])
            if report.pop("called_off") and alarm.rang:
                report["exceeded"] = report["exceeded"] or "wall"
            complaint = report.pop("complaint")
            return self._with_fixed_paths(streams.outcome(report, complaint))

    def _with_fixed_paths(self, outcome: Outcome) -> Outcome:
        """Error messages name a program's folders alike, at each level and in each run."""
        if self._scratch == b"/scratch" or self._scratch not in outcome.stderr:
            return outcome
        stderr = outcome.stderr.replace(self._scratch + b"/tmp", b"/tmp")
        return msgspec.structs.replace(outcome, stderr=stderr.replace(self._scratch, b"/scratch"))

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        """Returns once every process of the cell is gone."""
        with self._process as process:
            with suppress(OSError):
                self._control.shutdown(socket.SHUT_RDWR)  # A fork of ours may hold a copy open.
            self._control.close()
            try:
                process.wait(timeout=5)
            except subprocess.TimeoutExpired:
                process.kill()

    def call_off(self) -> None:
        with suppress(SandboxFault):
            self._send({})

    def _send(self, message: dict[str, Any], descriptors: Sequence[int] = ()) -> None:
        try:
            socket.send_fds(self._control, [marshal.dumps(message)], descriptors)
        except ConnectionError:
            raise SandboxFault("the sandbox's warden has gone") from None

    async def _receive(self, timeout: float) -> dict[str, Any]:
        try:
            async with asyncio.timeout(timeout):
                data = await asyncio.get_running_loop().sock_recv(self._control, MESSAGE_SIZE)
        except TimeoutError:
            raise SandboxFault("the sandbox's warden stopped answering") from None
        except ConnectionError:
            data = b""
        message: dict[str, Any] = marshal.loads(data) if data else {"error": self._last_words()}
        if "error" in message:
            raise (PreloadFault if "in_preload" in message else SandboxFault)(message["error"])
        return message

    def _last_words(self) -> str:
        assert self._process.stdout is not None
        os.set_blocking(self._process.stdout.fileno(), False)
        said = (self._process.stdout.read() or b"").decode(errors="replace").strip()
        return ": ".join(["the sandbox's warden has gone", *said.splitlines()[-1:]])


def _environment(python: str, toolchains: Sequence[Path]) -> dict[str, str]:
    own = [Path(python).parent, *(prefix / "bin" for prefix in toolchains)]
    environment = {
        "PATH": ":".join([*map(str, own), "/usr/local/bin", "/usr/bin", "/bin"]),
        "HOME": WORK,
        "LANG": "C.UTF-8",
        "PYTHONHASHSEED": "0",
        # Numerical libraries would start a thread for each core, past the process limit.
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    if "LD_LIBRARY_PATH" in os.environ:  # Some builds of Python do not start without it.
        environment["LD_LIBRARY_PATH"] = os.environ["LD_LIBRARY_PATH"]
    return environment


def _map_ids(pid: int) -> None:
    """Programs run as the caller or, since root is exempt from the process limit, as nobody.

    Root stays mapped as well, so that the warden can reach an interpreter in root's home.
    """
    process = Path("/proc", str(pid))
    if os.geteuid() == 0 and host.has_users(range(host.NOBODY, host.NOBODY + 1)):
        users = groups = f"0 0 1\n{USER} {host.NOBODY} 1\n"
    else:
        users, groups = f"{USER} {os.geteuid()} 1\n", f"{USER} {os.getegid()} 1\n"
        (process / "setgroups").write_text("deny")
    (process / "uid_map").write_text(users)
    (process / "gid_map").write_text(groups)
