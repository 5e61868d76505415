"""What an agent did to a repository's files, read from outside, so that its git has no say."""

import re
import stat
from collections.abc import Iterable
from typing import Literal, NamedTuple

from runback.core.execution import MB
from runback.core.text import path_in
from runback.core.workspace import Change, Workspace
from runback.tasks.repository.fresh import LONGEST_PATCH, Fresh, Unusable
from runback.tasks.repository.patches import quoted

MOST_FILES = 5000

Kind = Literal["file", "program", "link", "removed"]
_MODES: dict[Kind, bytes] = {"file": b"100644", "program": b"100755", "link": b"120000"}


class Edit(NamedTuple):
    path: str
    """From the repository's root."""
    kind: Kind
    content: bytes = b""


async def edits_in(worked: Workspace, workdir: str, fresh: Fresh) -> list[Edit]:
    """To the files that git tracked at the start, and of new files that it would not ignore."""
    top = workdir.rstrip("/") + "/"
    everything = await worked.changes()
    if any(top.startswith(f"{c.path}/") and c.content != "folder" for c in everything):
        raise Unusable("no_answer", f"The repository at {workdir} is gone.")
    changes = {
        path_in(_unescaped(change.path.removeprefix(top))): change
        for change in everything
        if change.path.startswith(top) and ".git" not in change.path[len(top) :].lower().split("/")
    }
    tracked = await fresh.tracked()
    folders = {path.rsplit("/", n)[0] for path in tracked for n in range(1, path.count("/") + 1)}
    known = tracked | folders
    new = [path for path, c in changes.items() if path not in known and _kind(c) != "removed"]
    wanted = set(new) - await fresh.ignored(new)
    wanted |= {p for p, c in changes.items() if p in tracked or (p in folders and _is_gone(c))}
    if len(wanted) > MOST_FILES:
        raise Unusable("output_limit", f"More than {MOST_FILES} files were changed.")

    edits, room = [], 4 * LONGEST_PATCH
    for path in sorted(wanted):
        change, content = changes[path], b""
        if (kind := _kind(change)) == "link":
            content = _unescaped(change.content.removeprefix("link:"))
        elif kind != "removed":
            if (read := await worked.read(top + path, room + 1)) is None:
                raise Unusable("runtime_error", f"The file {path!a} cannot be read.")
            content = read
        if (room := room - len(content)) < 0:
            raise Unusable(
                "output_limit", f"The changed files are over {4 * LONGEST_PATCH // MB} MB."
            )
        edits.append(Edit(path, kind, content))
    return edits


async def stage_edits(fresh: Fresh, edits: Iterable[Edit]) -> None:
    """By way of `git fast-import`, which writes no file, and so follows no link."""
    stream = [b"commit refs/answer\ncommitter <> 0 +0000\ndata 0\nfrom refs/heads/main^0\n"]
    for path, kind, content in edits:
        if kind == "removed":
            stream.append(b"D %b\n" % quoted(path))
        else:
            header = b"M %b inline %b\ndata %d\n" % (_MODES[kind], quoted(path), len(content))
            stream += [header, content, b"\n"]
    script = "git fast-import --quiet; git read-tree refs/answer; git update-ref -d refs/answer"
    await fresh.output(script, b"".join(stream), of_answer=True)


def _kind(change: Change) -> Kind:
    """Git keeps neither folders nor special files."""
    if change.content.startswith("file:"):
        return "program" if change.mode & stat.S_IXUSR else "file"
    return "link" if change.content.startswith("link:") else "removed"


def _unescaped(name: str) -> bytes:
    """A `Change` writes the bytes of a name that are not UTF-8 as escapes."""
    return re.sub(rb"\\x([89a-f][\da-f])", lambda byte: bytes([int(byte[1], 16)]), name.encode())


def _is_gone(folder: Change) -> bool:
    return folder.content != "folder"
