"""Writing a file: whose fault an error is, and keeping other writers out."""

import asyncio
import errno
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from importlib.util import find_spec
from pathlib import Path

from runback.core.cache import cache_folder
from runback.core.errors import BadInput, Halt
from runback.core.mounts import refuse_network
from runback.core.records import fingerprint

_STORAGE_FAILED = {errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EFBIG, errno.EPIPE}


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """A full disk halts the run. A path that cannot be written is bad input."""
    try:
        yield
    except OSError as error:
        kind = Halt if error.errno in _STORAGE_FAILED else BadInput
        raise kind(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """The kernel drops the lock when its holder dies, so there is never a stale one."""
    refuse_network(path)
    busy = Halt(f"another runback is writing {path}: wait for it to end")
    if not find_spec("fcntl"):  # Windows cannot lock a folder, nor replace a locked file.
        with _locked_by_name(path, busy):
            yield
        return
    import fcntl

    descriptor = os.open(path, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise busy from None
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _locked_by_name(path: Path, busy: Halt) -> Iterator[None]:
    import filelock

    lock = filelock.FileLock(cache_folder() / "locks" / fingerprint(os.fsencode(path.resolve())))
    try:
        held = lock.acquire(blocking=False)
    except filelock.Timeout:
        raise busy from None
    with held:
        yield


@asynccontextmanager
async def locked_in_turn(path: Path) -> AsyncIterator[None]:
    """Waits for whoever holds the lock. The file is made if it is not there."""
    import fcntl

    with path.open("a") as lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                await asyncio.sleep(0.05)
        yield
