"""Edits written to the user's own checkout. They come from a model, so each is looked over."""

import os
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from runback.core.errors import Halt
from runback.core.windows import is_misread
from runback.core.workspace import Source
from runback.tasks.repository.checkout import link_above
from runback.tasks.repository.edits import Edit


def write_back(root: Path, start: Source, edits: Sequence[Edit]) -> None:
    """All of the edits or none. Raises `Halt` unless each file is still as it was at the start."""
    removed = {root / edit.path for edit in edits if edit.kind == "removed"}
    for edit in edits:
        if why := _objection(root, Path(start.path), edit, removed):
            raise Halt(f"nothing was applied: {edit.path} {why}")
    try:
        with (
            tempfile.TemporaryDirectory(dir=root, prefix=".runback-") as aside,
            ExitStack() as undo,
        ):
            # Removals come first, as a file may take a folder's place, or a folder a file's.
            for number, edit in enumerate(sorted(edits, key=lambda edit: edit.kind != "removed")):
                _write(root / edit.path, edit, Path(aside, str(number)), undo)
            undo.pop_all()
    except OSError as error:
        raise Halt(f"nothing was applied: {error}") from None


def _objection(root: Path, start: Path, edit: Edit, removed: set[Path]) -> str | None:
    path, parts = root / edit.path, edit.path.lower().split("/")
    if {"", ".", "..", ".git"}.intersection(parts):
        return "is not one of the checkout's files"
    if is_misread(edit.path):
        return "is no plain name on Windows"
    if link := link_above(root, path):
        return None if link in removed else "lies behind a link"
    if edit.kind == "link":
        target = Path(os.path.realpath(path.parent / os.fsdecode(edit.content)))
        if not target.is_relative_to(root) or ".git" in target.relative_to(root).parts:
            return "would be a link out of the checkout's files"
    if _state(path) != _state(start / edit.path):
        return "has changed meanwhile" if os.path.lexists(start / edit.path) else "exists already"
    return None


def _state(path: Path) -> str | None:
    if path.is_symlink():
        return f"link:{path.readlink()}"
    return Source.of(path).digest if path.exists() else None


def _write(path: Path, edit: Edit, aside: Path, undo: ExitStack) -> None:
    """What was there is moved aside, so a file with other names is not written through."""
    if os.path.lexists(path):
        path.rename(aside)
        undo.callback(aside.rename, path)
    if edit.kind == "removed":
        return
    for folder in reversed(path.parents):
        if not folder.is_dir():
            folder.mkdir()
            undo.callback(folder.rmdir)
    undo.callback(path.unlink, missing_ok=True)
    if edit.kind == "link":
        path.symlink_to(os.fsdecode(edit.content))
        return
    with path.open("xb") as file:
        file.write(edit.content)
    was_a_file = aside.is_file() and not aside.is_symlink()
    mode = (aside if was_a_file else path).stat().st_mode & 0o666
    path.chmod(mode | (mode & 0o444) >> 2 if edit.kind == "program" else mode)
