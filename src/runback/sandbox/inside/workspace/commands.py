"""Running a workspace's commands within its limits, at any level of isolation.

A command that passes a limit loses its own processes. Earlier background jobs go too only if the
workspace is still past it then.
"""

import os
import select
import signal
import socket
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any

from runback.sandbox.inside.linux import memory_file
from runback.sandbox.inside.watch import exit_of
from runback.sandbox.inside.workspace.jobs import Jobs, command_line, time_on_core
from runback.sandbox.inside.workspace.limits import POLL, Limits, Vigil
from runback.sandbox.inside.workspace.output import Output
from runback.sandbox.inside.workspace.place import Place
from runback.sandbox.inside.workspace.shell import ARGV, Shell, State

_IDLE_POLL = 0.5
_TO_START = 1.0
_TO_ABORT = (0.05, 0.1, 0.25, 0.6, 2.0)
"""How long a shell is given to drop its command, each time that it is asked."""
_KEPT_BETWEEN_COMMANDS = 1 << 16
_LONGEST_ARGUMENT = 100_000
_KILLED, _CANNOT_START = 128 + signal.SIGKILL, 126
_EXCESS = {
    "memory": "used too much memory",
    "disk": "filled the disk",
    "processes": "multiplied",
    "output": "printed too much",
}
_SPENT = {
    "exit_code": _CANNOT_START,
    "stdout": b"[runback: the files are far too large, or too deep, for any command to run]\n",
    "stopped": "disk",
    "spent": True,
}


class Commands:
    """Results are the fields of a `Ran`. A message on `control` calls the current command off."""

    def __init__(
        self,
        place: Place,
        control: socket.socket,
        room: Mapping[str, int],
        variables: Mapping[str, str],
        workdir: str,
        state: State | None,
    ) -> None:
        self.state = state
        self.jobs = Jobs(place)
        self.shell: Shell | None = None
        self._place, self._control = place, control
        self._variables, self._workdir = variables, workdir
        self._output = Output()
        self._described: set[int] = set()
        self._limits = Limits(place, self.jobs, room)

    def execute(self, command: bytes, seconds: float) -> dict[str, Any]:
        if self._limits.is_spent:
            return _SPENT
        started = time.monotonic()
        try:
            shell = self._live_shell()
        except OSError as error:
            return _unstarted(error)
        earlier = set(self.background())
        shell.submit(command)
        status, died = None, False

        def has_ended() -> bool:
            nonlocal status, died
            if report := shell.report():
                status, self.state = report[0], report[1] or self.state
            elif (status := self.jobs.status(shell.pid)) is not None:
                died = True
            return status is not None

        def attend(seconds: float, vigil: Vigil | None) -> str | None:
            sources = [shell.reports, *shell.ended]
            return self._attend(has_ended, sources, [self._output], seconds, vigil)

        stopped = attend(seconds, self._vigil(earlier))
        if stopped:
            for patience in _TO_ABORT if status is None else ():
                shell.abort()
                self.jobs.kill(earlier, spare=shell.pid)
                attend(patience, None)
                if status is not None:
                    break
            self.jobs.kill(earlier, spare=None if status is None else shell.pid)
            if died or status is None:
                self._output.add("[runback: the shell was stopped too, and is replaced]\n")
            self._limits.pardon_disk()
            self._relieve()
        if died or status is None:
            shell.close()
            self.shell = None
        printed = self._output.take()
        if stopped == "output" and self.background() and self._output.gushes():
            self._kill_jobs("output", spare=self._shell_pid)
        return {
            "exit_code": _KILLED if stopped else status,
            "stdout": printed,
            "stopped": stopped or ("shell" if died else None),
            "seconds": time.monotonic() - started,
        }

    def run(
        self, command: bytes, seconds: float, stdin: int, variables: Mapping[str, str]
    ) -> dict[str, Any]:
        if self._limits.is_spent:
            return _SPENT
        started, earlier = time.monotonic(), set(self.jobs.living())
        with ExitStack() as stack:
            out, err = (stack.enter_context(closing(Output())) for _ in range(2))
            streams = {0: stdin, 1: out.sink, 2: err.sink}
            command = command.replace(b"\0", b"")
            if len(command) > _LONGEST_ARGUMENT:
                streams[60] = memory_file("command")
                stack.callback(os.close, streams[60])
                os.pwrite(streams[60], command, 0)
                command = b'read -rd "" -u 60 __runback; exec 60<&-; eval -- "$__runback"'
            argv = ["bash", "-c", "--", os.fsdecode(command)]
            try:
                pid = self._place.spawn(
                    argv, {**self._variables, **variables}, self._workdir, streams
                )
            except OSError as error:
                return _unstarted(error)
            self.jobs.follow(pid)
            for descriptor in (ended := exit_of(pid)):
                stack.callback(os.close, descriptor)
            status = None

            def has_ended() -> bool:
                nonlocal status
                status = self.jobs.status(pid)
                return status is not None

            stopped = self._attend(has_ended, ended, [out, err], seconds, self._vigil(earlier))
            self.jobs.kill(earlier)
            if stopped:
                self._limits.pardon_disk()
                self._relieve()
            return {
                "exit_code": _KILLED if stopped else status,
                "stdout": out.take(),
                "stderr": err.take(),
                "stopped": stopped,
                "seconds": time.monotonic() - started,
            }

    def idle(self) -> None:
        """Hold background jobs to the limits until a message comes."""
        busy, seen = bool(self.background()), None
        if busy and self._limits.is_overdue:
            self._relieve()
        while not select.select([self._control], [], [], 2 * POLL if busy else _IDLE_POLL)[0]:
            before, seen = seen, self.shell and time_on_core(self.shell.pid)
            if not busy and seen == before:
                continue  # Only the shell could have started anything, and it has not run.
            self.jobs.reap()
            self._output.gather()
            self._output.keep_last(_KEPT_BETWEEN_COMMANDS)
            self._relieve()
            busy = bool(self.background())

    def background(self) -> list[int]:
        """Every process but the shell."""
        shell = str(self._shell_pid)
        if self._place.pids() in ([], [shell]):
            return []
        return [pid for pid in self.jobs.living() if str(pid) != shell]

    def describe_background(self) -> list[list[str]]:
        """A job that was just started is given a moment to become its program."""
        deadline, like_the_shell = time.monotonic() + _TO_START, (list(ARGV), [""])
        while lines := {pid: command_line(pid) for pid in sorted(self.background())[:50]}:
            new = [pid for pid in lines.keys() - self._described if lines[pid] in like_the_shell]
            busy = {pid for pid, process in self.jobs.living().items() if process.state in b"RD"}
            starting = any(pid in busy or command_line(pid) != lines[pid] for pid in new)
            if not starting or time.monotonic() > deadline:
                break
            time.sleep(0.001)
        self._described = set(lines)
        return [["subshell"] if line in like_the_shell else line for line in lines.values()]

    @property
    def _shell_pid(self) -> int | None:
        return self.shell.pid if self.shell else None

    def _live_shell(self) -> Shell:
        if self.shell and self.jobs.status(self.shell.pid) is not None:
            self.shell.close()
            self.shell = None
            self._output.add("[runback: the shell had been killed, and this is a new one]\n")
        if not self.shell:
            self.shell = Shell(
                self._place, self._variables, self._workdir, self._output.sink, self.state
            )
            self.jobs.follow(self.shell.pid)
        return self.shell

    def _attend(
        self,
        has_ended: Callable[[], bool],
        sources: Sequence[int],
        outputs: Sequence[Output],
        seconds: float,
        vigil: Vigil | None,
    ) -> str | None:
        """Wait for a command to end, and return why it must be stopped, if it must."""
        deadline = (started := time.monotonic()) + seconds
        sources = [*sources, *(output.source for output in outputs)]
        while (left := deadline - time.monotonic()) > 0:
            keys = [self.shell.keys] if self.shell and self.shell.type_on() else []
            ready = select.select(sources, keys, [], min(left, POLL))[0]
            ended = has_ended()
            for output in outputs:
                if ended or output.source in ready:
                    output.gather()
            if vigil and any(output.flooded for output in outputs):
                return "output"
            if ended:
                return "disk" if self._limits.disk_is_full(time.monotonic() - started) else None
            if vigil and (stopped := vigil.verdict()):
                return stopped
        return "time"

    def _relieve(self) -> None:
        """Kill what keeps the workspace past a limit: its jobs and, failing that, its shell."""
        for spare in (self._shell_pid, None):
            if not (excess := self._limits.excess()):
                return
            self._kill_jobs(excess, spare)
            self._limits.pardon_disk()

    def _kill_jobs(self, excess: str, spare: int | None) -> None:
        self.jobs.kill(spare=spare)
        if excess == "output":
            self._output.take()
        self._output.add(f"[runback: background jobs {_EXCESS[excess]}, and were killed]\n")

    def _vigil(self, earlier: Collection[int]) -> Vigil:
        return Vigil(self._limits, self.jobs, self._control, earlier)


def _unstarted(error: OSError) -> dict[str, Any]:
    said = f"bash: cannot start: {error.strerror}\n".encode()
    return {"exit_code": _CANNOT_START, "stdout": said, "stopped": "shell"}
