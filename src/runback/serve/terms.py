"""What the operator allows, and the calls of a remote sandbox held to that."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields

from runback.core.errors import BadInput, Halt, SandboxFault
from runback.core.execution import MB, Limits, Program
from runback.core.workspace import Environment, Image
from runback.sandbox.images.names import origin_of, replacement
from runback.sandbox.remote import wire
from runback.tasks.kinds import PRELOAD

_HARNESS = re.compile(r"runback(\.[a-z]\w*)+\.(harness|warm|rows)(\.[a-z]\w*)?", re.ASCII)
_MOST_PROCESSES, _MOST_DISK_MB = 4096, 65_536
_MOST_READ = 256 * MB + 1
_LONGEST_NAME, _LONGEST_PATH = 255, 1024


@dataclass(frozen=True, slots=True, kw_only=True)
class Terms:
    limits: Limits
    """For what comes with none of its own."""
    max_seconds: float
    max_memory_mb: int
    max_body_mb: int
    max_upload_mb: int
    max_waiting: int
    wait_seconds: float
    max_sessions: int
    idle_seconds: float
    drain_seconds: float
    allow_network: bool
    allow_images: bool
    images: Mapping[str, str]

    def __post_init__(self) -> None:
        for each in fields(self):
            if each.type in (int, float) and not 0 < getattr(self, each.name) < math.inf:
                raise BadInput(f"--{each.name.replace('_', '-')} must be a finite number above 0")

    @property
    def largest_body(self) -> int:
        return self.max_body_mb * MB

    def vet_hello(self, hello: wire.Hello) -> None:
        """A module is imported before its cell is closed, so only runback's own may be named."""
        for module in hello.preload:
            if not (module in PRELOAD or _HARNESS.fullmatch(module)):
                raise Halt(f"a server does not import {module!r:.80}: use --sandbox local")
        if hello.allow_network and not self.allow_network:
            raise Halt("the server gives no task the network: start it with --allow-network")

    def vet(self, call: wire.Call) -> None:
        """What passes the terms is a fault, so that its task is unscored and the rest go on."""
        match call:
            case wire.Run(programs):
                for program in programs:
                    self._vet_program(program)
            case wire.Open(origin=Environment(image=image, room=room)):
                _at_most("memory_mb", room.memory_mb, self.max_memory_mb, "--max-memory-mb")
                _at_most("disk_mb", room.disk_mb, _MOST_DISK_MB)
                _at_most("processes", room.processes, _MOST_PROCESSES)
                if image:
                    self._vet_image(image)
            case wire.Within(act=wire.Execute(seconds=seconds) | wire.RunBash(seconds=seconds)):
                _at_most("seconds", seconds, self.max_seconds, "--max-seconds")
            case wire.Within(act=wire.Read(limit=limit)) | wire.ReadAt(limit=limit):
                _at_most("limit", limit, _MOST_READ)

    def _vet_program(self, program: Program) -> None:
        if program.start.python is not None:
            raise SandboxFault("a server runs programs on its own Python alone: drop --python")
        refuse_unsafe_names("files", program.files)
        limits = program.limits
        _at_most("cpu_seconds", limits.cpu_seconds, self.max_seconds, "--max-seconds")
        backstop = limits.timed(self.max_seconds).wall_seconds
        _at_most("wall_seconds", limits.wall_seconds, backstop, "--max-seconds")
        _at_most("memory_mb", limits.memory_mb, self.max_memory_mb, "--max-memory-mb")
        _at_most("disk_mb", limits.disk_mb, self.max_memory_mb, "--max-memory-mb")  # A tmpfs.
        _at_most("processes", limits.processes, _MOST_PROCESSES)
        _at_most("output_mb", limits.output_mb, self.max_memory_mb, "--max-memory-mb")

    def _vet_image(self, image: Image) -> None:
        """A pull or a build runs outside the sandbox, and a path would be one of the server's."""
        name = image.reference
        is_ours = name and replacement(name, self.images)
        if name and not is_ours and not isinstance(origin_of(name), str):
            raise SandboxFault(
                f"the image {name:.200} is a path, which a server does not take: give it a name "
                "with `runback serve --image NAME=PATH`"
            )
        if (image.context or not is_ours) and not self.allow_images:
            raise SandboxFault(
                "the server neither pulls nor builds images: start it with --allow-images"
            )


def _at_most(name: str, value: float, most: float, flag: str = "") -> None:
    if not 0 <= value <= most:
        cure = f": see its {flag}" if flag else ""
        raise SandboxFault(f"`{name}` is {value:g}, and the server allows up to {most:g}{cure}")


def refuse_unsafe_names(field: str, names: Iterable[str]) -> None:
    """Each must name a file of its own, inside the working folder."""
    paths = {name: tuple(p for p in name.split("/") if p not in ("", ".")) for name in names}
    for name, parts in paths.items():
        is_folder = name.rpartition("/")[2] in ("", ".")
        if is_folder or name.startswith("/") or ".." in parts or "\0" in name:
            raise BadInput(f"`{field}` has {name!r:.80}, which is no file inside the workspace")
        sizes = [len(part.encode(errors="replace")) for part in parts]
        if max(sizes) > _LONGEST_NAME or sum(sizes) + len(sizes) > _LONGEST_PATH:
            raise BadInput(f"`{field}` has {name!r:.80}, which is too long a path")
    folders = {parts[:end] for parts in paths.values() for end in range(1, len(parts))}
    for name, parts in paths.items():
        if parts in folders:
            raise BadInput(f"`{field}` has {name!r:.80} as a file and as a folder")
