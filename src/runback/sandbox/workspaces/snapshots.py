"""The folder of snapshots: a small record for each, and the layers that they share.

snap-*       a record, which names its origin and its layers
origins/     environments, from which a cached base can be built again
layers/      overlay layers, which never change
live/        the files of open workspaces
"""

import errno
import fcntl
import os
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from runback.core.errors import SandboxFault
from runback.core.execution import Isolation
from runback.core.files import writing
from runback.core.records import fingerprint
from runback.core.workspace import SNAPSHOT_NAME, Environment, SnapshotLost, snapshot_name
from runback.sandbox.inside import scratch
from runback.sandbox.inside.workspace.layers import Layer, is_whole
from runback.sandbox.inside.workspace.trees import OPAQUE

FORMAT = 1


class Snapshot(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    origin: str
    isolation: Isolation = "namespaces"
    """The level that made it, whose layers no other can read."""
    layers: list[Layer] = []
    """Each with its size, the topmost first."""
    closed: dict[bytes, int] = {}
    """The modes of the folders that are closed to their owner, and in the layers are not."""
    shell: tuple[bytes, bytes] | None = None
    left_behind: tuple[str, ...] = ()


class _Versioned(Struct):
    format: int


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self._origins: dict[str, Environment] = {}
        self._saved: dict[str, Snapshot] = {}
        self._whole: set[Layer] = set()
        """Layers that this process has made or checked."""
        with writing(folder):
            # Other users must not reach the set-id programs that a command can make.
            folder.mkdir(0o700, parents=True, exist_ok=True)
            for name in ("origins", "layers", "live"):
                (folder / name).mkdir(0o700, exist_ok=True)

    def start_of(self, environment: Environment) -> Snapshot:
        origin = fingerprint(environment)
        if origin not in self._origins:
            partial = self.folder / "origins" / os.urandom(8).hex()
            with writing(self.folder):
                partial.write_bytes(msgspec.msgpack.encode(environment))
                partial.rename(partial.with_name(origin))
            self._origins[origin] = environment
        return Snapshot(origin=origin)

    def save(self, snapshot: Snapshot) -> str:
        """Nobody knows its name until it is whole."""
        with writing(path := self.folder / snapshot_name()):
            path.write_bytes(msgspec.msgpack.encode(snapshot))
        self._saved[path.name] = snapshot
        self._whole.update(snapshot.layers)
        return path.name

    def load(self, name: str) -> Snapshot:
        try:
            snapshot = self._read(name)
            for layer, size in {*snapshot.layers} - self._whole:
                if not is_whole(f"{self.folder}/layers/{layer}", size):
                    raise FileNotFoundError(layer)
                self._whole.add((layer, size))
            if snapshot.origin not in self._origins:
                stored = (self.folder / "origins" / snapshot.origin).read_bytes()
                self._origins[snapshot.origin] = msgspec.msgpack.decode(stored, type=Environment)
        except (OSError, msgspec.DecodeError):
            raise SnapshotLost(
                f"the snapshot {name!r:.60} is missing from {self.folder}, or damaged"
            ) from None
        return snapshot

    def environment_of(self, snapshot: Snapshot) -> Environment:
        return self._origins[snapshot.origin]

    def release(self, names: Collection[str], in_use: Iterable[str]) -> list[Path]:
        """Forget these, in a store that only this process has written. Returns what to remove."""
        released = {name: self._saved.pop(name) for name in names if name in self._saved}
        unused = {layer for snapshot in released.values() for layer, _ in snapshot.layers}
        unused -= {*in_use, *(layer for kept in self._saved.values() for layer, _ in kept.layers)}
        self._whole = {layer for layer in self._whole if layer[0] not in unused}
        return [self.folder / name for name in (*released, *(f"layers/{n}" for n in unused))]

    def collect(self, named: set[str]) -> None:
        """Delete all that the named snapshots do not need. No workspace may be open."""
        needed: set[str] = set()
        for name in filter(SNAPSHOT_NAME.fullmatch, os.listdir(self.folder)):
            if name not in named:
                remove(self.folder / name)
                continue
            try:
                with suppress(OSError, msgspec.DecodeError):
                    snapshot = self._read(name)
                    needed |= {snapshot.origin, *(layer for layer, _ in snapshot.layers)}
            except SandboxFault:
                return  # There is no telling what a later format needs.
        for known in (self._origins, self._saved, self._whole):
            known.clear()
        for shelf in ("origins", "layers", "live"):
            for name in set(os.listdir(self.folder / shelf)) - needed:
                remove(self.folder / shelf / name)

    def _read(self, name: str) -> Snapshot:
        if not SNAPSHOT_NAME.fullmatch(name):
            raise FileNotFoundError(name)
        stored = (self.folder / name).read_bytes()
        if (found := msgspec.msgpack.decode(stored, type=_Versioned).format) != FORMAT:
            raise SandboxFault(
                f"the snapshots in {self.folder} have format version {found}, and this runback "
                f"reads {FORMAT}: upgrade runback"
            )
        return msgspec.msgpack.decode(stored, type=Snapshot)


class Presence:
    """Each sandbox that uses a store holds a shared lock on it, as a viewer or a shell may too."""

    def __init__(self, folder: Path) -> None:
        self._descriptor = os.open(folder, os.O_RDONLY)
        self._lock(fcntl.LOCK_SH)

    @contextmanager
    def if_alone(self) -> Iterator[bool]:
        try:
            yield self._lock(fcntl.LOCK_EX | fcntl.LOCK_NB)
        finally:
            self._lock(fcntl.LOCK_SH)

    def close(self) -> None:
        os.close(self._descriptor)

    def _lock(self, how: int) -> bool:
        try:
            fcntl.flock(self._descriptor, how)
        except OSError as error:  # Where nothing can be locked, there is no telling.
            return not isinstance(error, BlockingIOError)
        return True


def can_hold_layers(folder: Path) -> bool:
    """Network file systems cannot, and nor can the overlay that is a container's own root."""
    probe = folder / f"probe-{os.urandom(8).hex()}"
    try:
        os.mknod(probe, stat.S_IFCHR | 0o600, 0)
        probe.unlink()
        probe.touch()
        os.setxattr(probe, OPAQUE, b"y")
    except OSError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT)  # That is told when it is in the way.
    else:
        return True
    finally:
        with suppress(OSError):
            probe.unlink()


def remove(path: Path) -> None:
    """Whatever its depth, and whatever its folders' modes."""
    with suppress(FileNotFoundError):
        if path.is_dir() and not path.is_symlink():
            path.chmod(0o700)
            scratch.empty(str(path))
            path.rmdir()
        else:
            path.unlink()
