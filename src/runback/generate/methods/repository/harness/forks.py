"""Work in a process of its own, of which whatever it told before it hung or died is kept."""

import json
import os
import select
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

if sys.platform != "win32":  # A client there imports this module only for its names.
    import resource

Tell = Callable[[dict[str, Any]], None]

_MOST_BYTES, _MEMORY = 48 << 20, 2 << 30
_END = b"\nend\n"


class Told(NamedTuple):
    messages: list[dict[str, Any]]
    is_whole: bool
    is_late: bool


def forked(work: Callable[[Tell], None], seconds: float, cpu_seconds: int | None = None) -> Told:
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            if cpu_seconds:
                with suppress(ValueError):  # The sandbox's own limit is lower.
                    resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))
            _work(work, writing)
        finally:
            os._exit(0)
    os.close(writing)
    deadline, heard, is_late = time.monotonic() + seconds, bytearray(), False
    while not heard.endswith(_END) and len(heard) < _MOST_BYTES:
        left = deadline - time.monotonic()
        is_late = left <= 0 or not select.select([reading], [], [], left)[0]
        if is_late or not (more := os.read(reading, 1 << 16)):
            break
        heard += more
    os.close(reading)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    messages = []
    for line in heard.splitlines():
        with suppress(ValueError):
            messages.append(json.loads(line))
    return Told(messages, heard.endswith(_END), is_late)


def _work(work: Callable[[Tell], None], writing: int) -> None:
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    # So that a test which devours memory fails, before the sandbox would end them all.
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    own, dumps = os.getpid(), json.JSONEncoder().encode
    with open(writing, "wb") as pipe:

        def tell(message: dict[str, Any]) -> None:
            if os.getpid() == own:
                pipe.write(dumps(message).encode() + b"\n")
                pipe.flush()

        try:
            work(tell)
        except BaseException as error:
            tell({"trouble": f"the tests broke off: {type(error).__name__}: {error}"[:300]})
        pipe.write(_END)
