"""Commands that overlap, each with streams of its own, in a workspace that takes one at a time.

Each is a background job of the live shell, so what it starts outlives it. The shell is used only
for moments, to start a job or to look at one.
"""

import asyncio
import re
import shlex
import tempfile
import time
from collections.abc import Callable
from importlib.resources import files
from itertools import count
from pathlib import Path

from msgspec import Struct

from runback.core.errors import SandboxFault
from runback.core.workspace import Source, Workspace
from runback.tasks.shell import why_stopped

_SPOOL = "/dev/shm/.runback"
"""In memory, so that a call can still be made when the disk is full."""
_SYSTEM_PATH = "path=$PATH PATH=/usr/sbin:/usr/bin:/sbin:/bin"
_START = re.sub(r"(?m)^(#.*)?\n", "", files(__package__).joinpath("call.sh").read_text())
_END = """\
end() {
  kill -STOP $1
  for list in /proc/$1/task/*/children; do for child in $(< $list); do end $child; done; done
  kill -KILL -- $1 -$1
}"""
_CULLED = re.compile(r"\[runback: background jobs .*\]")
_STEP_SECONDS = 10
_LONGEST_TYPED = 8 << 10
"""Bash reads what is typed a byte at a time."""
_TO_CLOSE = 1.0
"""Seconds to wait for streams that a command has left open in its background jobs."""
_KILLED = 137


class Ended(Struct, frozen=True, kw_only=True):
    exit_code: int
    stdout: bytes
    stderr: bytes
    timed_out: bool
    cut: bool
    """Whether a stream held more than was kept."""


class _Sight(Struct, frozen=True):
    """What the shell has said of a call."""

    text: str
    stopped: str
    """A word to the caller, if the workspace was past a limit."""

    def number(self, name: str) -> int | None:
        found = re.search(rf"\b{name}=(\d+)", self.text)
        return int(found[1]) if found else None

    @property
    def is_over(self) -> bool:
        return bool(self.stopped) or "alive" not in self.text or self.number("status") is not None

    @property
    def is_closed(self) -> bool:
        return self.text.count("-closed") == 2


class Calls:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._turn, self._numbers = workspace, asyncio.Lock(), count()
        self._under_way: set[asyncio.Task[Ended]] = set()
        self._culls: list[str] = []
        """What the workspace said, each time that it killed its jobs for passing a limit."""

    async def make(
        self, script: str, stdin: bytes | Path, seconds: float | None, kept: int
    ) -> Ended:
        """`script` finds the system's programs, and the workspace's own `PATH` in `$path`. A path
        as `stdin` is a file or a folder of the host's, of which it gets a copy.

        It is killed with its children after `seconds`, or if this is cancelled.
        """
        called_off = asyncio.Event()
        task = asyncio.create_task(self._attend(script, stdin, seconds, kept, called_off))
        self._under_way.add(task)
        task.add_done_callback(self._under_way.remove)
        try:
            # To cancel a step would kill whatever other calls had started meanwhile.
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            if task.cancelled():
                raise SandboxFault("the workspace was closed during a command") from None
            called_off.set()
            await asyncio.wait([task])
            raise

    async def abandon(self) -> None:
        for task in self._under_way:
            task.cancel()
        await asyncio.gather(*self._under_way, return_exceptions=True)

    async def _attend(
        self,
        script: str,
        stdin: bytes | Path,
        seconds: float | None,
        kept: int,
        called_off: asyncio.Event,
    ) -> Ended:
        call, earlier_culls = f"{_SPOOL}/{next(self._numbers)}", len(self._culls)
        try:
            supervisor = await self._start(call, script, stdin, kept)
        except SandboxFault:
            await self._step(f"rm -rf {call}")
            raise
        look = f"kill -0 {supervisor} && echo alive; echo {call}/*"
        sight = await self._watch(look, lambda seen: seen.is_over or called_off.is_set(), seconds)
        if (status := sight.number("status")) is None:
            await self._step(f"{_END}\nend {sight.number('pid') or supervisor}")
        is_lost = sight.is_over and status is None
        last = sight
        if not (sight.is_closed or is_lost):
            last = await self._watch(look, lambda seen: seen.is_closed, _TO_CLOSE)
        async with self._turn:
            out = await self._workspace.read(f"{call}/out", kept + 1) or b""
            err = await self._workspace.read(f"{call}/err", kept + 1) or b""
        await self._step(f"rm -rf {call}")
        why = sight.stopped or "".join(self._culls[earlier_culls:][-1:])
        return Ended(
            exit_code=_KILLED if status is None else status,
            stdout=out[:kept],
            stderr=err[:kept] + (why.encode() if is_lost else b""),
            timed_out=not sight.is_over,
            cut=f"{call}/cut" in last.text or max(len(out), len(err)) > kept,
        )

    async def _start(self, call: str, script: str, stdin: bytes | Path, kept: int) -> int:
        steps = [f"mkdir -p -m 700 {_SPOOL} {call}"]
        if isinstance(stdin, bytes) and len(stdin) <= _LONGEST_TYPED:
            escaped = "".join(f"\\x{byte:02x}" for byte in stdin)
            steps.append(f"printf '{escaped}' > {call}/in")
        else:
            await self._put(f"{call}/in", stdin)
        if len(script) > _LONGEST_TYPED:
            await self._put(f"{call}/script", script.encode(errors="surrogateescape"))
            script = f". {call}/script"
        given = f"call={call} kept={kept // 1024 + 1} script={shlex.quote(script)}"
        sight = await self._step(f"{' 2>&1 && '.join(steps)} || exit\n{given}\n{_START}")
        if (supervisor := sight.number("supervisor")) is None:
            why = (sight.stopped or sight.text).strip() or "its /dev/shm is full"
            raise SandboxFault(f"no command can start in the workspace: {why[-200:]}")
        return supervisor

    async def _put(self, path: str, content: bytes | Path) -> None:
        """Even bytes go as a file, which a remote sandbox sends in pieces and does not keep."""
        await self._step(f"mkdir -p -m 700 {_SPOOL}")
        with tempfile.TemporaryDirectory() as folder:
            if isinstance(content, bytes):
                await asyncio.to_thread(Path(folder, "bytes").write_bytes, content)
                content = Path(folder, "bytes")
            source = await asyncio.to_thread(Source.of, content)
            async with self._turn:
                if trouble := await self._workspace.put({path: source}):
                    raise SandboxFault(f"cannot hand this to the workspace: {trouble}")

    async def _watch(
        self, look: str, is_enough: Callable[[_Sight], bool], seconds: float | None
    ) -> _Sight:
        began = time.monotonic()
        while not is_enough(sight := await self._step(look)):
            waited = time.monotonic() - began
            if seconds is not None and waited >= seconds:
                break
            await asyncio.sleep(min(0.001 + waited / 10, 0.1))
        return sight

    async def _step(self, command: str) -> _Sight:
        async with self._turn:
            subshell = f"({_SYSTEM_PATH}\n{command}\n) 2> /dev/null"
            ran = await self._workspace.execute(subshell, _STEP_SECONDS)
        said = ran.stdout.decode(errors="replace")
        self._culls += [f"{notice}\n" for notice in _CULLED.findall(said)]
        why = ran.stopped and f"[runback: the command {why_stopped(ran.stopped, _STEP_SECONDS)}]\n"
        return _Sight(said, why or "")
