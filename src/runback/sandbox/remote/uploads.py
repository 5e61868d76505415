"""Carrying a `Source` to a machine that shares no file system with this one."""

import asyncio
import os
import stat
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import structs

from runback.core.errors import BadInput, SandboxFault
from runback.core.workspace import Environment, Files, Source
from runback.sandbox import host
from runback.sandbox.remote.wire import Entry, Upload

_LEAST = 4096
"""What an entry counts for, in bytes, beside its content."""
_DEEPEST = 200

Names = tuple[bytes, ...]


def sources_in(content: Environment | Files | str) -> list[Source]:
    if isinstance(content, str):
        return []
    if isinstance(content, Environment):
        context = content.image and content.image.context
        return [*sources_in(content.files), *([context] if context else [])]
    return [each for each in content.values() if isinstance(each, Source)]


def pieces_of(source: Source, size: int) -> Iterator[Upload]:
    """Each has at most about twice `size` bytes."""
    entries: list[Entry] = []
    held = 0
    try:
        if not os.path.exists(source.path) or Source.of(Path(source.path)).digest != source.digest:
            raise SandboxFault(f"cannot send {source.path}: it has changed, or is gone")
        for entry in _entries(Path(source.path), (), size):
            entries.append(entry)
            if (held := held + len(entry.content) + _LEAST) >= size:
                yield Upload(source.digest, entries, last=False)
                entries, held = [], 0
    except OSError as error:
        raise SandboxFault(f"cannot send {source.path}: {error}") from None
    yield Upload(source.digest, entries, last=True)


def _entries(path: Path, names: Names, size: int) -> Iterator[Entry]:
    mode = path.lstat().st_mode
    if stat.S_ISLNK(mode):
        yield Entry(names, "link", os.fsencode(os.readlink(path)))
    elif stat.S_ISDIR(mode):
        yield Entry(names, "folder")
        for child in sorted(path.iterdir()):
            yield from _entries(child, (*names, os.fsencode(child.name)), size)
    else:
        with path.open("rb") as file:
            yield Entry(names, "program" if mode & stat.S_IXUSR else "file", file.read(size))
            while more := file.read(size):
                yield Entry(names, "more", more)


@dataclass(slots=True)
class _Arrival:
    top: bytes
    folders: set[Names] = field(default_factory=set)
    file: Names | None = None
    """The latest, to which more may be added."""

    def add(self, entry: Entry) -> None:
        """Only into folders that it has made itself, so never through a link."""
        names, kind = entry.path, entry.kind
        if kind == "more":
            fits = names == self.file
        elif names:
            is_plain = names[-1] not in (b"", b".", b"..") and not {*b"/\0"} & {*names[-1]}
            fits = is_plain and names[:-1] in self.folders and len(names) <= _DEEPEST
        else:
            fits = kind != "link"
        if not fits:
            raise BadInput(f"an upload's `path` leaves its folder, or is too deep: {names!r:.200}")
        path = os.path.join(self.top, *names)
        if kind == "folder":
            os.mkdir(path)
            self.folders.add(names)
        elif kind == "link":
            os.symlink(entry.content, path)
        else:
            with open(path, "ab" if kind == "more" else "xb") as file:
                file.write(entry.content)
            if kind != "more":
                os.chmod(path, 0o755 if kind == "program" else 0o644)
            self.file = names


class Inbox:
    """What one caller has sent, up to `room` bytes. A `Source` means that, whatever its path."""

    def __init__(self, room: float) -> None:
        self._room, self._used = room, 0
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._arriving: dict[str, _Arrival] = {}
        self._whole: dict[str, Source] = {}

    async def take(self, upload: Upload) -> None:
        self._used += sum(len(entry.content) + _LEAST for entry in upload.entries)
        if self._used > self._room:
            raise SandboxFault(f"a session may send {self._room / 2**20:,.0f} MB of files in all")
        if self._folder is None:
            self._folder = tempfile.TemporaryDirectory("", "runback-", host.temporary_folder())
        for entry in upload.entries:
            if not entry.path and entry.kind != "more":
                top = os.path.join(self._folder.name, os.urandom(8).hex())
                self._arriving[upload.digest] = _Arrival(os.fsencode(top))
            self._arrival(upload).add(entry)
        if upload.last:
            path = Path(os.fsdecode(self._arrival(upload).top))
            del self._arriving[upload.digest]
            # The cache of set-ups is shared, so it goes by a digest that is worked out here.
            self._whole[upload.digest] = await asyncio.to_thread(Source.of, path)

    def files(self, files: Files) -> Files:
        return {n: self._own(c) if isinstance(c, Source) else c for n, c in files.items()}

    def environment(self, given: Environment) -> Environment:
        image = given.image
        if image and image.context:
            image = structs.replace(image, context=self._own(image.context))
        return structs.replace(given, image=image, files=self.files(given.files))

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()

    def _arrival(self, upload: Upload) -> _Arrival:
        if upload.digest not in self._arriving:
            raise BadInput("an upload's first entry must have an empty `path`")
        return self._arriving[upload.digest]

    def _own(self, source: Source) -> Source:
        if source.digest not in self._whole:
            raise BadInput(f"no upload has the `digest` {source.digest!r:.60}")
        return self._whole[source.digest]
