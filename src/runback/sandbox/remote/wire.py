"""The calls that a remote sandbox is sent, and how they and their answers become bytes.

The caller numbers its workspaces and names its snapshots, so it can reach no others, and can make
them again under the same names in another session.
"""

import json
from collections.abc import Awaitable
from typing import Any, Literal, Protocol, TypeVar

import msgspec
from msgspec import Struct

from runback.core.blame import described
from runback.core.errors import BadInput, Halt, RunbackError, SandboxFault
from runback.core.execution import Isolation, Program
from runback.core.workspace import Environment, Files, SetupFailed, SnapshotLost

T = TypeVar("T")

ROUTE = "/v1/sandbox"
TOKEN_VARIABLE, TOKEN_PREFIX = "RUNBACK_TOKEN", "/t/"
"""The token is in a header, or the path begins with the prefix and the token."""
NUMBER_SIZE, HEAD_SIZE, PIECE = 4, 8, 1 << 19
"""On a WebSocket, a call is its number, its length and itself, cut into frames. One of no length
cancels the call with its number. An answer is that number and itself, in one frame."""


class Hello(Struct, frozen=True, kw_only=True):
    release: str
    """Both sides must have the same, since the caller names the other's harnesses."""
    preload: tuple[str, ...]
    allow_network: bool


class Greeting(Struct, frozen=True, kw_only=True):
    isolation: Isolation
    gaps: tuple[str, ...]
    workers: int
    largest: int
    """The most bytes that a call may have."""


class Execute(Struct, frozen=True, tag=True):
    command: str
    seconds: float


class RunBash(Struct, frozen=True, tag=True):
    command: str
    seconds: float
    stdin: bytes
    variables: dict[str, str]


class Put(Struct, frozen=True, tag=True):
    files: Files


class Read(Struct, frozen=True, tag=True):
    path: str
    limit: int


class Changes(Struct, frozen=True, tag=True):
    pass


class Snap(Struct, frozen=True, tag=True):
    name: str


class Close(Struct, frozen=True, tag=True):
    pass


Act = Execute | RunBash | Put | Read | Changes | Snap | Close


class Run(Struct, frozen=True, tag=True):
    programs: tuple[Program, ...]
    """One, or a pair."""


class Open(Struct, frozen=True, tag=True):
    workspace: int
    origin: Environment | str
    beside: int | None = None
    network: bool | None = None


class Opened(Struct, frozen=True):
    root: str
    online: bool
    left_behind: tuple[str, ...]


class Within(Struct, frozen=True, tag=True):
    workspace: int
    act: Act


class Compare(Struct, frozen=True, tag=True):
    before: str
    after: str


class ReadAt(Struct, frozen=True, tag=True):
    snapshot: str
    path: str
    limit: int


class Release(Struct, frozen=True, tag=True):
    snapshots: tuple[str, ...]


class Entry(Struct, frozen=True, array_like=True):
    path: tuple[bytes, ...]
    kind: Literal["folder", "link", "file", "program", "more"]
    """The last is a further piece of the file before it."""
    content: bytes = b""


class Upload(Struct, frozen=True, tag=True):
    """A piece of a `Source`. Parents come before what is in them."""

    digest: str
    entries: list[Entry]
    last: bool


Call = Run | Open | Within | Compare | ReadAt | Release | Upload


class Dropped(Exception):
    """The other side has gone, with all that it held. Another session may do better."""


class Link(Protocol):
    """One session with the other side."""

    @property
    def greeting(self) -> Greeting: ...

    async def ask(self, call: bytes) -> bytes:
        """Raises `Dropped`."""

    async def close(self) -> None: ...


_AS_MSGPACK, _AS_JSON, _FAILED = b"m", b"j", b"!"
_ERRORS = {k.__name__: k for k in (SnapshotLost, SetupFailed, SandboxFault, BadInput, Halt)}


def pack(record: object) -> bytes:
    try:
        return _AS_MSGPACK + msgspec.msgpack.encode(record)
    except UnicodeEncodeError:  # A file's name need not be UTF-8.
        return _AS_JSON + json.dumps(msgspec.to_builtins(record)).encode()


def unpack(data: bytes, kind: type[T] | Any) -> T:
    """Raises the error that `failure` packed, or `BadInput` if it is no such record."""
    form, rest = data[:1], memoryview(data)[1:]
    record: T
    try:
        if form == _FAILED:
            name, message = json.loads(bytes(rest))
            raise _ERRORS[name](message)
        if form == _AS_JSON:
            record = msgspec.convert(json.loads(bytes(rest)), kind)
        else:
            record = msgspec.msgpack.decode(rest, type=kind)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise BadInput(f"a message to or from the sandbox is malformed: {error}") from None
    return record


def failure(error: Exception) -> bytes:
    known = (name for name, kind in _ERRORS.items() if isinstance(error, kind))
    message = str(error) if isinstance(error, RunbackError) else described(error)
    return _FAILED + json.dumps([next(known, SandboxFault.__name__), message]).encode()


async def answered(work: Awaitable[object]) -> bytes:
    try:
        return pack(await work)
    except Exception as error:
        return failure(error)
