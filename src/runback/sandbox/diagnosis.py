"""What the sandbox on this host does, found by trying it."""

import os
import platform
import secrets
import time
from collections.abc import AsyncIterator, Iterator

from runback.core.execution import Command, OwnedSandbox, Program
from runback.core.text import one_line
from runback.sandbox import host
from runback.sandbox.local import LocalSandbox

_MEANS = {
    "namespaces": "user, mount, PID, network and IPC namespaces, and a seccomp filter",
    "landlock": "Landlock, a seccomp filter and resource limits",
    "none": "resource limits only, on your word that this job is contained",
}
_IN_DOCKER = (
    "docker build -t runback .    (in the clone)",
    "docker run -d --name runback -p 127.0.0.1:8377:8377 -e RUNBACK_TOKEN={token} "
    "--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
    "--security-opt systempaths=unconfined runback",
    "then set RUNBACK_SANDBOX=http://127.0.0.1:8377/t/{token}",
)


async def diagnose(contained: bool = False) -> AsyncIterator[tuple[str, str]]:
    """Named findings. Raises `Halt`, with the remedy, where the sandbox cannot start."""
    yield "Host", f"{platform.system()} {platform.release()}, {platform.machine()}"
    if host.unsupported():
        token = secrets.token_hex(16)
        for number, line in enumerate(_IN_DOCKER):
            yield "" if number else "In Docker", line.format(token=token)
    async with LocalSandbox(contained=contained) as sandbox:
        for finding in _level_of(sandbox):
            yield finding
        for isolation, reason in sandbox.refusals.items():
            yield "Refused", f"{isolation}: {reason}"
        if sandbox.isolation != "namespaces":
            yield "For more", host.remedy() if sandbox.refusals else "unset RUNBACK_ISOLATION"
        yield "User", f"programs run as {_user(sandbox)}"
        free = host.free_memory() / (1 << 30)
        yield "Workers", f"{sandbox.workers}, for {host.cores()} cores and {free:.1f} GB free"
        yield "Start-up", await _start_up(sandbox)


async def diagnose_remote(sandbox: OwnedSandbox) -> AsyncIterator[tuple[str, str]]:
    async with sandbox:
        said = await sandbox.run(Program(Command(("python3", "--version"))))
        yield "Sandbox", f"remote, with {one_line(said.stdout.decode(errors='replace'))}"
        for finding in _level_of(sandbox):
            yield finding
        yield "Workers", str(sandbox.workers)
        yield "Start-up", await _start_up(sandbox)


def _level_of(sandbox: OwnedSandbox) -> Iterator[tuple[str, str]]:
    yield "Isolation", f"{sandbox.isolation}: {_MEANS[sandbox.isolation]}"
    for number, gap in enumerate(sandbox.gaps):
        yield "" if number else "Not stopped", one_line(gap)


async def _start_up(sandbox: OwnedSandbox) -> str:
    started = time.perf_counter()
    await sandbox.run(Program(Command(("true",))))
    return f"{(time.perf_counter() - started) * 1000:.1f} ms to run `true`"


def _user(sandbox: LocalSandbox) -> str:
    from runback.sandbox.levels import spare_users  # It imports modules that only Linux has.

    if os.geteuid() != 0:
        return "you"
    users = spare_users()
    if sandbox.isolation == "namespaces" or len(users) == 1:
        return "nobody"
    return "a user who owns nothing" if users else "root, with no capabilities"
