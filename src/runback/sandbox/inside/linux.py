"""The Linux calls and constants that the `os` module lacks."""

import ctypes
import errno
import os
import socket
import struct
from contextlib import suppress

CLONE_NEWNS = 0x00020000
CLONE_NEWCGROUP = 0x02000000
CLONE_NEWUTS = 0x04000000
CLONE_NEWIPC = 0x08000000
CLONE_NEWUSER = 0x10000000
CLONE_NEWPID = 0x20000000
CLONE_NEWNET = 0x40000000
ALL_NAMESPACES = (
    CLONE_NEWNS
    | CLONE_NEWCGROUP
    | CLONE_NEWUTS
    | CLONE_NEWIPC
    | CLONE_NEWUSER
    | CLONE_NEWPID
    | CLONE_NEWNET
)

MS_RDONLY = 0x1
MS_NOSUID = 0x2
MS_NODEV = 0x4
MS_NOEXEC = 0x8
MS_REMOUNT = 0x20
MS_BIND = 0x1000
MS_MOVE = 0x2000
MS_REC = 0x4000
MS_PRIVATE = 0x40000

F_ADD_SEALS, ALL_SEALS = 1033, 0xF

PR_SET_PDEATHSIG = 1
PR_SET_DUMPABLE = 4
PR_CAPBSET_DROP = 24
PR_SET_SECUREBITS = 28
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38
PR_CAP_AMBIENT = 47

_MNT_DETACH = 0x2
_AT_FDCWD = -100
_AT_RECURSIVE = 0x8000
_MOUNT_ATTR_RDONLY_NOSUID = 0x3
_CAPABILITY_VERSION_3 = 0x20080522
_AMBIENT_RAISE = 2
_MFD_CLOEXEC_ALLOW_SEALING = 0x3
_RESOLVE_NO_SYMLINKS_IN_ROOT = 0x14
_TIOCSPTLCK, _SIOCSIFFLAGS, _IFF_UP = 0x40045431, 0x8914, 0x1
_SET_MODE_FILTER, _NEW_LISTENER = 1, 8

_SYS_PIDFD_OPEN = 434
_SYS_OPENAT2 = 437
_SYS_MOUNT_SETATTR = 442
_SYS_MEMFD_CREATE = {"x86_64": 319, "aarch64": 279}
_SYS_SECCOMP = {"x86_64": 317, "aarch64": 277}
_SYS_PIVOT_ROOT = {"x86_64": 155, "aarch64": 41}

_libc = ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: int | bytes | None, doing: str = "") -> int:
    # Variadic functions read whole words, and a bare int would be passed as half of one.
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(_libc, function)(*words)
    if result == -1:
        code = ctypes.get_errno()
        raise OSError(code, f"{doing or function}: {os.strerror(code)}")
    return result


def syscall(name: str, number: int, *arguments: int | bytes | None) -> int:
    return _call("syscall", number, *arguments, doing=name)


def pidfd_open(pid: int) -> int:
    """For builds of Python that lack `os.pidfd_open`, as conda's may."""
    return syscall("pidfd_open", _SYS_PIDFD_OPEN, pid, 0)


def memory_file(name: str) -> int:
    """It can be sealed. conda's builds of Python lack `os.memfd_create`."""
    number = _SYS_MEMFD_CREATE[os.uname().machine]
    return syscall("memfd_create", number, name.encode(), _MFD_CLOEXEC_ALLOW_SEALING)


def unshare(flags: int) -> None:
    _call("unshare", flags)


def setns(descriptor: int, kind: int) -> None:
    _call("setns", descriptor, kind)


def signal_namespace(number: int) -> None:
    """Signal everything in this PID namespace but the caller, which must be its process 1."""
    if os.getpid() != 1:
        raise PermissionError(errno.EPERM, "only process 1 may signal a whole PID namespace")
    with suppress(ProcessLookupError):
        os.kill(-1, number)


def open_beneath(root: int, path: str, flags: int) -> int:
    """Open a path as if `root` were the root, through no link."""
    how = struct.pack("3Q", flags | os.O_CLOEXEC, 0, _RESOLVE_NO_SYMLINKS_IN_ROOT)
    if b"\0" in (name := os.fsencode(path)):
        raise FileNotFoundError(errno.ENOENT, f"{path!r}: no path holds a NUL")
    return syscall("open", _SYS_OPENAT2, root, name, how, len(how))


def write(path: str, text: str) -> None:
    """To a file of the kernel's, which takes it in one call."""
    descriptor = os.open(path, os.O_WRONLY)
    try:
        os.write(descriptor, text.encode())
    finally:
        os.close(descriptor)


def unlock_terminal(master: int) -> None:
    _call("ioctl", master, _TIOCSPTLCK, bytes(4))


def raise_loopback() -> None:
    with socket.socket(type=socket.SOCK_DGRAM) as handle:
        _call("ioctl", handle.fileno(), _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def prctl(option: int, value: int, pointer: bytes | None = None) -> None:
    _call("prctl", option, value, pointer, 0, 0)


def mount(source: str, target: str, kind: str = "", flags: int = 0, options: str = "") -> None:
    names = map(os.fsencode, (source, target, kind))
    _call("mount", *names, flags, options.encode(), doing=f"mount {source}")


def detach(target: str) -> None:
    _call("umount2", os.fsencode(target), _MNT_DETACH)


def make_read_only(target: str) -> None:
    """With every mount below it. Needs Linux 5.12."""
    attributes = struct.pack("4Q", _MOUNT_ATTR_RDONLY_NOSUID, 0, 0, 0)
    arguments = _AT_FDCWD, os.fsencode(target), _AT_RECURSIVE, attributes, len(attributes)
    syscall("mount_setattr", _SYS_MOUNT_SETATTR, *arguments)


def pivot_root(new: str, old: str) -> None:
    number = _SYS_PIVOT_ROOT[os.uname().machine]
    syscall("pivot_root", number, os.fsencode(new), os.fsencode(old))


def drop_capabilities() -> None:
    _call("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24))


def keep_only(capability: int) -> None:
    """Drop every other capability, and keep this one across `exec`."""
    sets = struct.pack("3I12x", *[1 << capability] * 3)
    _call("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), sets)
    _call("prctl", PR_CAP_AMBIENT, _AMBIENT_RAISE, capability, 0, 0)


def install_filter(code: bytes, *, listen: bool = False) -> int:
    """Put this process and all its future children under a seccomp program, for good.

    With `listen`, returns the descriptor at which the calls that it refers arrive.
    """
    buffer = ctypes.create_string_buffer(code, len(code))
    program = struct.pack("HP", len(code) // 8, ctypes.addressof(buffer))
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    number = _SYS_SECCOMP[os.uname().machine]
    return syscall("seccomp", number, _SET_MODE_FILTER, _NEW_LISTENER * listen, program)
