"""`python elsewhere.py SYSTEM ARGUMENTS...` is runback on a Linux that lacks what SYSTEM lacks.

Only runback's own modules are deceived, since libraries have other code for other systems. Paths,
links, modes and line endings stay as Linux has them.
"""

import asyncio
import builtins
import importlib.util
import os
import platform
import re
import runpy
import sys
import warnings
from contextlib import suppress
from types import ModuleType

ONLY_LINUX = {
    "os": r"sched_\w+|memfd_create|MFD_\w+|pidfd_open|\w+xattr|O_(PATH|TMPFILE|NOATIME|DIRECT)"
    r"|pipe2|[gs]etres[ug]id|fdatasync|posix_f\w+|eventfd\w*|splice|copy_file_range|ST_NOEXEC",
    "signal": r"SIG(PWR|RTMIN|RTMAX|POLL|STKFLT)|pidfd_send_signal|sig(timedwait|waitinfo)",
    "socket": r"AF_(NETLINK|PACKET)|SO_(PEERCRED|PASSCRED)|SOCK_(CLOEXEC|NONBLOCK)",
    "select": r"epoll|EPOLL\w+",
}
ONLY_UNIX = {
    "os": r"[gs]ete?[ug]id|[gs]et(pgid|pgrp|sid|groups|priority)|fork\w*|killpg|wait[34]?|waitid"
    r"|W(NOHANG|IF\w+)|p(read|write)|[fl]?chown|fchmod|f?statvfs|uname|sysconf|mkfifo|nice|sync"
    r"|[gs]et_blocking|register_at_fork|getloadavg|fwalk|openpty|chroot"
    r"|O_(NONBLOCK|NOFOLLOW|DIRECTORY|CLOEXEC|NOCTTY|SYNC)",
    "signal": r"SIG(?!INT|TERM|ABRT|FPE|ILL|SEGV|_)\w+|[gs]etitimer|ITIMER_\w+|alarm|pthread_\w+",
    "socket": r"AF_UNIX|SO_REUSEPORT|SCM_\w+|send_fds|recv_fds",
    "select": r"poll|POLL\w+",
}
UNIX_MODULES = {"fcntl", "resource", "termios", "tty", "pty", "pwd", "grp"}


def pretend(system: str) -> None:
    is_windows = system == "Windows"
    absent = UNIX_MODULES if is_windows else set()
    views = {name: _without(name, is_windows) for name in ONLY_LINUX}
    views["sys"] = Sys("win32" if is_windows else "darwin")
    # Both word these otherwise, and number some otherwise.
    views["signal"].strsignal = lambda number: f"Not as on Linux: {number}"
    real_import, real_find = builtins.__import__, importlib.util.find_spec

    def importing(name, globals=None, locals=None, fromlist=(), level=0):
        if (globals or {}).get("__name__", "").startswith("runback"):
            if name in absent:
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)
            if name in views:
                return views[name]
        return real_import(name, globals, locals, fromlist, level)

    builtins.__import__ = importing
    importlib.util.find_spec = lambda name, *rest: (
        None if name in absent else real_find(name, *rest)
    )
    platform.system = lambda: system
    if is_windows:
        views["os"].open = _open_no_folder
        loop = asyncio.SelectorEventLoop
        loop.add_reader = loop.add_signal_handler = asyncio.AbstractEventLoop.add_reader
        sys.addaudithook(_keep_open_files)
        warnings.filterwarnings("ignore", category=EncodingWarning)
        warnings.filterwarnings("error", category=EncodingWarning, module="runback")
        sys.stdout.reconfigure(encoding="cp1252")


class Sys:
    def __init__(self, platform: str) -> None:
        self.platform = platform

    def __getattr__(self, name: str):
        return getattr(sys, name)


def _without(name: str, is_windows: bool) -> ModuleType:
    lacking = re.compile("|".join([ONLY_LINUX[name], *([ONLY_UNIX[name]] if is_windows else [])]))
    view, whole = ModuleType(name), vars(importlib.import_module(name))
    vars(view).update({key: value for key, value in whole.items() if not lacking.fullmatch(key)})
    return view


def _open_no_folder(path, *rest):
    if os.path.isdir(path):
        raise PermissionError(13, "Permission denied", path)
    return os.open(path, *rest)


def _keep_open_files(event: str, arguments: tuple) -> None:
    """Windows neither deletes, moves nor replaces one. A lock's own library knows that."""
    if event in ("os.remove", "os.rename"):
        named = {os.path.abspath(path) for path in arguments if not isinstance(path, int | None)}
        for descriptor in os.listdir("/proc/self/fd"):
            with suppress(FileNotFoundError):
                path = os.readlink(f"/proc/self/fd/{descriptor}")
                if path in named and "/locks/" not in path:
                    raise PermissionError(13, "The file is being used by a process", path)


if __name__ == "__main__":
    pretend(sys.argv.pop(1))
    if sys.argv[1] == "-c":
        exec(sys.argv[2])
    else:
        runpy.run_module("runback", run_name="__main__")
