"""The cache of unpacked images. An entry is whole or absent, and holds no path of this host's."""

import asyncio
import ctypes
import errno
import lzma
import secrets
import shutil
import tarfile
import threading
import zlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

import msgspec
from msgspec import Struct

from runback.core.cache import cache_folder
from runback.core.errors import SandboxFault
from runback.core.files import locked_in_turn
from runback.core.records import fingerprint
from runback.core.text import storable
from runback.sandbox.images.archives import unpack
from runback.sandbox.images.layers import Malformed, Tree
from runback.sandbox.images.owners import note_owners

FORMAT = 1

Fetch = Callable[[Path], Awaitable[Path]]
"""Given a scratch folder, gets the image as an archive or a folder."""

_UNREADABLE = (
    *(Malformed, OSError, EOFError, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(ValueError, OverflowError),  # A zero byte in a name, or a time that is none.
)


class Unpacked(NamedTuple):
    root: Path
    """It is shared, and never to be written."""
    variables: dict[str, str]
    workdir: str | None
    digest: str
    """Stands for these very files, also where the cache is carried. A new build has another."""


class _Record(Struct):
    name: str
    """For whoever looks through the cache."""
    digest: str
    variables: dict[str, str]
    workdir: str | None


class _Attempt:
    """Callers that wait for one build share its failure too. A later caller tries anew."""

    def __init__(self) -> None:
        self.turn = asyncio.Lock()
        self.fault: SandboxFault | None = None


_attempts: WeakValueDictionary[tuple[asyncio.AbstractEventLoop, Path], _Attempt]
_attempts = WeakValueDictionary()


class Slot:
    """The place of one image. `key` is all that the image depends on."""

    def __init__(self, name: str, key: object) -> None:
        self._name = name
        self._folder = cache_folder().absolute() / f"images-{FORMAT}" / fingerprint(key)

    def find(self) -> Unpacked | None:
        with suppress(FileNotFoundError, msgspec.DecodeError):
            record = msgspec.json.decode((self._folder / "image.json").read_bytes(), type=_Record)
            if (root := self._folder / "root").is_dir():
                return Unpacked(root, record.variables, record.workdir, record.digest)
        return None

    async def fill(self, fetch: Fetch, digest: str | None = None) -> Unpacked:
        """Only one caller, of all processes, fetches it. `digest` is its content's, if known."""
        attempt = _attempts.setdefault((asyncio.get_running_loop(), self._folder), _Attempt())
        async with attempt.turn:
            if attempt.fault:
                raise SandboxFault(str(attempt.fault))
            try:
                while not (found := self.find()):
                    self._folder.parent.mkdir(parents=True, exist_ok=True)
                    async with locked_in_turn(self._folder.with_suffix(".lock")):
                        if not self.find():
                            await self._make(fetch, digest or secrets.token_hex(16))
            except SandboxFault as fault:
                attempt.fault = SandboxFault(str(fault))  # With no traceback to keep it alive.
                raise
            return found

    async def _make(self, fetch: Fetch, digest: str) -> None:
        work = self._folder.with_suffix(".partial")
        for remains in (work, self._folder):
            await asyncio.to_thread(shutil.rmtree, remains, ignore_errors=True)
        work.mkdir(0o700)
        try:
            source, given_up = await fetch(work), threading.Event()
            unpacking = asyncio.create_task(
                asyncio.to_thread(self._unpack, source, work / "entry", digest, given_up)
            )
            try:
                await asyncio.shield(unpacking)
            finally:
                given_up.set()
                await asyncio.gather(unpacking, return_exceptions=True)
            (work / "entry").rename(self._folder)
        finally:
            await asyncio.to_thread(shutil.rmtree, work, ignore_errors=True)

    def _unpack(self, source: Path, entry: Path, digest: str, given_up: threading.Event) -> None:
        entry.mkdir(0o700)  # Other users must not reach an image's /tmp, which all may write in.
        tree = Tree(str(entry / "root"), given_up)
        try:
            settings = unpack(source, tree)
        except _UNREADABLE as error:
            if is_disk_full(error):
                raise
            said = str(error).replace(str(entry / "root"), "")
            raise SandboxFault(f"cannot unpack {self._name}: {said}") from None
        note_owners(entry / "root", tree.owners)
        pairs = (variable.partition("=") for variable in settings.env or ())
        variables = {name: value for name, _, value in pairs if name and "\0" not in name + value}
        record = _Record(storable(self._name), digest, variables, settings.working_dir or None)
        with (entry / "image.json").open("wb") as file:
            file.write(msgspec.json.encode(record))
            file.flush()
            ctypes.CDLL(None).syncfs(file.fileno())  # Or a power cut could leave empty files.


def is_disk_full(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
