"""A Harbor task's files as plain bytes, which is all that a synthesis stores."""

import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from runback.core.errors import BadInput
from runback.core.workspace import Source
from runback.generate.methods.repair.anatomy import LONGEST_FILE
from runback.generate.synth.made import MOST_BYTES, MOST_FILES, Flaw, is_script
from runback.tasks.formats.harbor_write import files_of
from runback.tasks.terminal.problem import TerminalProblem


def folder_of(problem: TerminalProblem) -> dict[str, bytes]:
    """Raises `Flaw` if a copy would be another task than the one that was recorded."""
    files: dict[str, bytes] = {}
    for place, given in files_of(problem).items():
        files |= {place: given} if isinstance(given, bytes) else dict(_read(place, given))
    return files


def restoring_modes(start: Source | None) -> str:
    """Set-up commands that give copies of these starting files the modes that they had."""
    if start is None:
        return ""
    top = Path(start.path)
    modes = ((path, _other_mode(path)) for path in sorted(top.rglob("*")) if path.is_file())
    lines = (
        ["chmod", mode, f"./{path.relative_to(top).as_posix()}"] for path, mode in modes if mode
    )
    return "".join(f"{shlex.join(words)}\n" for words in lines)


def texts_in(files: Mapping[str, bytes]) -> Iterator[tuple[str, str]]:
    """Those that can pass through a prompt and a reply unharmed."""
    for name, content in files.items():
        if len(content) <= LONGEST_FILE and b"\0" not in content and b"\r" not in content:
            with suppress(UnicodeDecodeError):
                yield name, content.decode()


def _read(place: str, source: Source) -> Iterator[tuple[str, bytes]]:
    if not _is_as_recorded(source):
        raise Flaw("changed since the run", f"{source.path} is gone, or holds something else")
    top, room = Path(source.path), MOST_BYTES
    for count, path in enumerate(sorted(top.rglob("*")) if top.is_dir() else [top], 1):
        name = Path(place, path.relative_to(top)).as_posix()
        if path.is_symlink() or (path.is_dir() and not os.listdir(path)):
            raise Flaw("cannot be copied", f"{name} is a link or an empty folder")
        if (room := room - path.stat().st_size) < 0 or count > MOST_FILES:
            raise Flaw("too large", f"the limits are {MOST_FILES} files and {MOST_BYTES >> 20} MB")
        if path.is_file():
            if place == "environment" and _other_mode(path) == "a+x":  # An image's: no set-up.
                raise Flaw("cannot be copied", f"a copy of {name} would not be executable")
            yield name, path.read_bytes()


def _other_mode(path: Path) -> str | None:
    """For `chmod`, if a copy needs it: scripts are stored as executable, and nothing else is."""
    was = bool(path.stat().st_mode & 0o100)
    return None if was == is_script(path, path.read_bytes()) else "a+x" if was else "a-x"


def _is_as_recorded(source: Source) -> bool:
    with suppress(BadInput):
        return Source.of(Path(source.path)) == source
    return False
