"""How an image is named: by a registry's reference or by a path. And the user's other choices."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from runback.core.errors import BadInput, SandboxFault
from runback.core.workspace import Image

Origin = str | Path
"""A reference, or an archive or a folder on this host."""

_REFERENCE = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:/@-]{0,511}")
_TRANSPORT = re.compile(r"\A(?:oci|docker)-archive:")
_PATH = re.compile(r"\A[./~]|\.(?:tar|tgz|tar\.(?:gz|xz|bz2|zst))\Z")
_DEFAULT_REGISTRY = "docker.io"


def origin_of(name: str) -> Origin:
    """A name that does not look like a path is a reference, whatever the working folder holds."""
    if _TRANSPORT.match(name) or _PATH.search(name):
        return _path(_TRANSPORT.sub("", name))
    return checked(name)


def image_named(name: str | Path) -> Image:
    """From the user's word. A path is made absolute, since a snapshot keeps it."""
    try:
        origin = name.absolute() if isinstance(name, Path) else origin_of(str(name))
    except SandboxFault as fault:
        raise BadInput(str(fault)) from None
    return Image(reference=str(origin))


def checked(reference: str) -> str:
    if not _REFERENCE.fullmatch(reference):
        raise SandboxFault(f"{reference!r:.200} is not the name of an image")
    return reference


def qualified(reference: str) -> str:
    """With the registry and the tag that Docker would assume."""
    first, slash, rest = reference.partition("/")
    if not slash or not (first == "localhost" or "." in first or ":" in first):
        first, rest = _DEFAULT_REGISTRY, reference
    if first == _DEFAULT_REGISTRY and "/" not in rest:
        rest = f"library/{rest}"
    return f"{first}/{rest}" if ":" in rest else f"{first}/{rest}:latest"


def replacement(name: str, remap: Mapping[str, str]) -> Origin | None:
    """What the user gave in place of this name, however either is spelled."""
    for given, other in remap.items():
        if qualified(given) == qualified(name):
            return _chosen(other)
    return None


def check_remap(remap: Mapping[str, str]) -> None:
    """Refuses at once what would otherwise fail each task that has one of these images."""
    for given, other in remap.items():
        try:
            origin_of(given)
            origin = _chosen(other)
        except SandboxFault as fault:
            raise BadInput(f"--image {given}={other}: {fault}") from None
        if isinstance(origin, Path) and not os.path.exists(origin):
            raise BadInput(f"--image {given}={other}: there is no {origin}")


def _chosen(other: str) -> Origin:
    """The user's own word for a folder needs no `./`, if a system is in it."""
    return _path(other) if os.path.lexists(f"{other}/bin/sh") and other else origin_of(other)


def _path(name: str) -> Path:
    if "\0" in name:
        raise SandboxFault(f"{name!r:.200} is not the name of an image")
    return Path(os.path.expanduser(name)).absolute()
