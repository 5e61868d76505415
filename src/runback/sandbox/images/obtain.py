"""From what a task says of its image to a folder: out of the cache, unpacked, pulled or built."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from runback.core.cache import cache_folder
from runback.core.errors import Halt, SandboxFault
from runback.core.workspace import Image, Source
from runback.sandbox.images.digests import digest_of
from runback.sandbox.images.dockerfile import Dockerfile
from runback.sandbox.images.names import Origin, checked, origin_of, qualified, replacement
from runback.sandbox.images.owners import hand_over
from runback.sandbox.images.store import Fetch, Slot, Unpacked, is_disk_full
from runback.sandbox.images.tools import Tool, tool_for

_TO_CHOOSE_A_TOOL = 120
"""Seconds. The client of a daemon that hangs would wait for ever."""


class _Way(NamedTuple):
    """One way to an image, and where it is kept."""

    slot: Slot
    fetch: Fetch
    digest: str | None = None


async def unpacked(
    image: Image, remap: Mapping[str, str], users: range = range(0), may_get: bool = True
) -> Unpacked:
    """`remap` replaces images by name. For root, `users` are the host's ids for the image's.

    What the cache holds comes first, so that a node with no network never waits for a pull.
    """
    try:
        found = await _first_of(image, remap, may_get)
        if users and os.geteuid() == 0:
            await asyncio.to_thread(hand_over, found.root, users)
    except OSError as error:
        kind = Halt if is_disk_full(error) else SandboxFault
        raise kind(f"cannot get an image into {cache_folder()}: {error}") from None
    return found


def unmatched(remap: Mapping[str, str], images: Iterable[Image]) -> list[str]:
    """The names to replace that none of these images has, or builds on."""
    left = {qualified(name): name for name in remap}
    for image in images:
        names = [image.reference] if image.reference else []
        if image.context and left:
            with suppress(SandboxFault, OSError):  # That is told when the task starts.
                names += Dockerfile.read(Path(image.context.path, "Dockerfile")).images
        for name in names:
            left.pop(qualified(name), None)
    return list(left.values())


async def _first_of(image: Image, remap: Mapping[str, str], may_get: bool) -> Unpacked:
    plans, ways, faults = [], [], []
    if image.reference:
        plans.append(partial(_prebuilt, image.reference))
    if image.context:
        plans.append(partial(_built, image.context))
    for plan in plans:
        try:
            ways.append(await plan(remap, image.build_seconds))
        except SandboxFault as fault:
            faults.append(str(fault))
        else:
            if found := ways[-1].slot.find():
                return found
    if not may_get:
        raise SandboxFault("its image is not in the cache: `runback prepare` puts it there")
    for way in ways:
        try:
            return await way.slot.fill(way.fetch, way.digest)
        except SandboxFault as fault:
            faults.append(str(fault))
    raise SandboxFault("; and ".join(faults) or "an image needs a reference or a Dockerfile")


async def _prebuilt(name: str, remap: Mapping[str, str], seconds: float) -> _Way:
    origin = replacement(name, remap) or origin_of(name)
    if isinstance(origin, Path):
        return await _on_disk(origin)

    async def pull(scratch: Path) -> Path:
        async with _tool(origin, [origin], seconds) as tool:
            return await tool.save(await tool.find(origin), scratch / "image.tar")

    return _Way(Slot(origin, await _identity(origin)), pull)


async def _on_disk(path: Path) -> _Way:
    async def at_hand(scratch: Path) -> Path:
        return path

    digest = await digest_of(path)
    return _Way(Slot(str(path), digest), at_hand, digest)


async def _built(context: Source, remap: Mapping[str, str], seconds: float) -> _Way:
    folder = Path(context.path)
    dockerfile = Dockerfile.read(folder / "Dockerfile")
    bases = {name: replacement(name, remap) or checked(name) for name in dockerfile.images}
    identities = {name: await _identity(base) for name, base in bases.items()}

    async def build(scratch: Path) -> Path:
        if await asyncio.to_thread(Source.of, folder) != context:
            raise SandboxFault(f"{folder} has changed since its task was read")
        references = [base for base in bases.values() if isinstance(base, str)]
        async with _tool(str(folder), references, seconds) as tool:
            names = {name: await _stock(tool, base, scratch) for name, base in bases.items()}
            (scratch / "Dockerfile").write_bytes(dockerfile.using(names))
            built = await tool.build(scratch / "Dockerfile", folder)
            return await tool.save(built, scratch / "image.tar")

    # The text counts too, for the Dockerfile may be a link to one outside its folder.
    return _Way(Slot(str(folder), [context.digest, dockerfile.using(identities)]), build)


async def _identity(origin: Origin) -> str:
    return await digest_of(origin) if isinstance(origin, Path) else qualified(origin)


async def _stock(tool: Tool, base: Origin, scratch: Path) -> str:
    """Its name in the tool's store. A folder is the one form that every tool takes in alike."""
    if isinstance(base, str):
        return await tool.find(base)
    way = await _on_disk(base)
    image = await way.slot.fill(way.fetch, way.digest)
    lines = ["FROM scratch", "COPY . /"]
    lines += [f"ENV {name}={_quoted(value)}" for name, value in image.variables.items()]
    lines += [f"WORKDIR {_quoted(image.workdir)}"] if image.workdir else []
    if any("\n" in line for line in lines):
        raise SandboxFault(f"{base} cannot be built on: its ENV or WORKDIR has a line break")
    (scratch / "Dockerfile").write_text("\n".join(lines), encoding="utf-8")
    return await tool.build(scratch / "Dockerfile", image.root)


def _quoted(value: str) -> str:
    return '"' + re.sub(r'([\\"$])', r"\\\1", value) + '"'


@asynccontextmanager
async def _tool(name: str, references: Sequence[str], seconds: float) -> AsyncIterator[Tool]:
    try:
        tool = await asyncio.wait_for(tool_for(references), _TO_CHOOSE_A_TOOL)
    except (SandboxFault, TimeoutError) as error:
        reason = str(error) or "the container tool does not answer"
        raise SandboxFault(f"cannot get the image {name}: {reason}") from None
    async with tool:
        try:
            async with asyncio.timeout(seconds):
                yield tool
        except TimeoutError:
            late = f"{tool.name} took over {seconds:g} s to make {name}"
            raise SandboxFault(f"{late}; its log ends: {tool.last_words}") from None
