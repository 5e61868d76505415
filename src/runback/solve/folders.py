"""Small folders of the user's, such as a skill or a harness, read and written whole."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path, PurePosixPath

from runback.core.errors import BadInput
from runback.core.files import writing
from runback.core.text import storable
from runback.core.windows import is_misread

MOST_FILES, MOST_BYTES = 1000, 8 << 20
_DEEPEST = 16
_LEFT_OUT = {".git", ".hg", ".DS_Store", "__pycache__", "node_modules", "venv"}


def is_left_out(name: str) -> bool:
    """History, caches, installed packages, and the files in which keys are kept."""
    is_cache = name.startswith(".") and name.endswith("_cache")
    return name in _LEFT_OUT or is_cache or name.startswith((".env", ".venv"))


def is_plain(name: str) -> bool:
    """Whether it is a path that stays inside a folder."""
    path = PurePosixPath(name)
    leaves = path.is_absolute() or ".." in path.parts or not path.parts or is_misread(name)
    return not leaves and str(path) == name and "\0" not in name and storable(name) == name


def read_folder(folder: Path) -> dict[str, bytes]:
    """Each file by its path inside, in order. A link is followed only to a file in the folder."""
    files: dict[str, bytes] = {}
    room = MOST_BYTES
    try:
        for path in _files_in(folder, folder.resolve(strict=True)):
            with path.open("rb") as file:
                files[path.relative_to(folder).as_posix()] = content = file.read(room + 1)
            room -= len(content)
            if room < 0 or len(files) > MOST_FILES:
                most = f"{MOST_FILES:,} files or {MOST_BYTES >> 20} MB"
                raise BadInput(f"{folder} holds more than {most}: name a smaller folder")
    except (OSError, RuntimeError) as error:
        raise BadInput(f"cannot read {folder}: {getattr(error, 'strerror', error)}") from None
    if odd := next((name for name in files if not is_plain(name)), None):
        raise BadInput(f"the name of {odd!r} in {folder} is not UTF-8: rename it")
    return files


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """It takes the place of any that is there, once it is whole. Scripts are executable."""
    partial = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    with writing(folder), ExitStack() as stack:
        stack.callback(shutil.rmtree, partial, ignore_errors=True)
        partial.mkdir(parents=True)
        for name, content in files.items():
            if not is_plain(name):
                raise BadInput(f"{name!r} is no name for a file in {folder}")
            (path := partial / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            if content.startswith(b"#!"):
                path.chmod(path.stat().st_mode | 0o111)
        shutil.rmtree(folder, ignore_errors=True)
        partial.rename(folder)


def text_in(content: bytes, name: object) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError:
        raise BadInput(f"{name} is not UTF-8 text: save it as that") from None


def plainly(text: str) -> str:
    """Without the mark and the line ends that Windows adds."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def _is_read_anyway(link: Path, top: Path) -> bool:
    if not (link.is_file() and (target := link.resolve()).is_relative_to(top)):
        return False
    return not any(map(is_left_out, target.relative_to(top).parts))


def _files_in(folder: Path, top: Path, depth: int = 0) -> Iterator[Path]:
    if depth > _DEEPEST:
        raise BadInput(f"{folder} is nested more than {_DEEPEST} deep")
    for name in sorted(os.listdir(folder)):
        if is_left_out(name):
            continue
        path = folder / name
        if path.is_symlink() and not _is_read_anyway(path, top):
            raise BadInput(f"{path} is a link to something other than a file beside it: copy that")
        if path.is_dir():
            yield from _files_in(path, top, depth + 1)
        elif path.is_file():
            yield path
