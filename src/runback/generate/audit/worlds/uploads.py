"""A task's own folders, `/tests` and `/solution`, as text."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from runback.core.workspace import Files

LONGEST = 64_000
"""In bytes, of what is read of one file."""
MOST = 200

_CODE = (".sh", ".bash", ".py", ".js", ".mjs", ".rb", ".pl", ".bats", ".awk", ".php", ".lua", ".R")


def uploaded(files: Files) -> dict[str, str]:
    """By their paths in the workspace. A link or a binary file is listed, and is empty."""
    texts = {}
    for place, given in files.items():
        if isinstance(given, bytes):
            texts[place] = _text(given[:LONGEST])
            continue
        for path in islice(_below(Path(given.path)), MOST):
            name = posixpath.normpath(f"{place}/{path.relative_to(given.path).as_posix()}")
            texts[name] = ""
            with suppress(OSError):
                if path.is_file() and not path.is_symlink():
                    with path.open("rb") as file:
                        texts[name] = _text(file.read(LONGEST))
    return texts


def is_program(path: str, text: str = "") -> bool:
    return path.endswith(_CODE) or text.startswith("#!")


def _below(top: Path) -> Iterator[Path]:
    if not top.is_dir():
        yield top
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        yield from (Path(folder, name) for name in sorted(names))


def _text(content: bytes) -> str:
    return "" if b"\0" in content else content.decode(errors="replace")
