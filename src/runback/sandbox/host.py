"""What this machine offers a sandbox, and what to change where it offers too little."""

import math
import os
import platform
import re
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from runback.core.execution import MB, Limits
from runback.core.mounts import network_under
from runback.sandbox.syscalls import MACHINES

NOBODY = 65534
_WORKSPACE_USERS = range(5 << 28, (5 << 28) + 65536)
"""Far above the ids that people have, and above those of the Landlock level."""

_TO_CHANGE_USER = 0b111101011
"""CAP_CHOWN, DAC_OVERRIDE, FOWNER, KILL, SETGID, SETUID and SETPCAP, all of which Docker grants."""

# Each setting, the value at which it forbids user namespaces, and one that allows them.
_SWITCHES = {
    "kernel.apparmor_restrict_unprivileged_userns": ("1", "0"),
    "kernel.unprivileged_userns_clone": ("0", "1"),
    "user.max_user_namespaces": ("0", "15000"),
}


def unsupported() -> str | None:
    """Why no sandbox can run here whatever the settings, if that is so."""
    if platform.system() != "Linux":
        return f"it needs Linux, and this is {platform.system()}"
    if platform.machine() not in MACHINES or sys.maxsize < 2**32:
        return f"it needs 64-bit Python on {' or '.join(MACHINES)}"
    return None


def kernel() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", platform.release())[:2]))


def remedy() -> str:
    """The likeliest way to get the namespaces that this host has just refused."""
    for name, (forbidding, allowing) in _SWITCHES.items():
        if _read(Path("/proc/sys", *name.split("."))) == forbidding:
            return f"allow user namespaces with `sudo sysctl -w {name}={allowing}`"
    return (
        "in a container, allow user namespaces (for Docker: --security-opt seccomp=unconfined "
        "--security-opt apparmor=unconfined --security-opt systempaths=unconfined)"
    )


def has_users(users: range) -> bool:
    """A rootless container may have no user but its own root."""
    mapped = _read(Path("/proc/self/uid_map")) or f"0 0 {1 << 32}"  # No user namespaces at all.
    spans = (map(int, line.split()) for line in mapped.splitlines())
    return any(first <= users[0] and users[-1] < first + count for first, _, count in spans)


def workspace_users() -> range:
    """The ids on the host of a workspace's users, from its root up. Never the host's root, if
    there is any other, since no limit on processes binds it."""
    if os.geteuid() == 0 and can_change_user():
        for users in (_WORKSPACE_USERS, range(NOBODY, NOBODY + 1)):
            if has_users(range(users.stop)):
                return users
    return range(os.geteuid(), os.geteuid() + 1)


def can_change_user() -> bool:
    held = re.search(r"CapEff:\s*(\w+)", _read(Path("/proc/self/status")))
    return held is not None and int(held[1], 16) & _TO_CHANGE_USER == _TO_CHANGE_USER


def temporary_folder() -> str:
    """One on this machine from which programs can be started, if there is any."""
    for folder in (tempfile.gettempdir(), "/var/tmp", "/dev/shm"):
        is_usable = os.access(folder, os.W_OK) and not network_under(folder)
        if is_usable and not os.statvfs(folder).f_flag & os.ST_NOEXEC:
            return os.path.realpath(folder)
    return os.path.realpath(tempfile.gettempdir())


def workers(root: Path = Path("/")) -> int:
    """One for each core, as far as there is memory for each to reach the default limit."""
    return max(1, int(min(cores(root), free_memory(root) / (Limits().memory_mb * MB))))


def cores(root: Path = Path("/")) -> int:
    """How many cores this process can keep busy, given its affinity and its CPU quota."""
    return math.ceil(min([len(os.sched_getaffinity(0)), *map(_quota, _groups(root, "cpu"))]))


def free_memory(root: Path = Path("/")) -> float:
    """The bytes to be had without swapping, within the limits of this process's control groups."""
    on_host = _figure(root / "proc/meminfo", "MemAvailable:")
    return min([on_host * 1024 if on_host else math.inf, *map(_room, _groups(root, "memory"))])


def _groups(root: Path, controller: str) -> list[Path]:
    """This process's control groups, of either version, and all those above them."""
    groups = []
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(group.lstrip("/"))
            groups += [root / "sys/fs/cgroup" / controllers / each for each in (own, *own.parents)]
    return groups


def _room(group: Path) -> float:
    """Cached files do not count as used, since the kernel drops them at need."""
    limit = _read(group / "memory.max") or _read(group / "memory.limit_in_bytes")
    used = _figure(group / "memory.stat", "(?:anon|total_rss)")
    return int(limit) - used if limit.isdigit() else math.inf


def _figure(file: Path, label: str) -> int:
    found = re.search(rf"(?m)^{label}\s+(\d+)", _read(file))
    return int(found[1]) if found else 0


def _quota(group: Path) -> float:
    version_1 = [_read(group / f"cpu.cfs_{name}_us") for name in ("quota", "period")]
    quota, period = _read(group / "cpu.max").split() or version_1
    return int(quota) / int(period) if quota.isdigit() else math.inf


def _read(path: Path) -> str:
    with suppress(OSError):
        return path.read_text().strip()
    return ""
