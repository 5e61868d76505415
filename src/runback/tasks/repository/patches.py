"""Patches as text: making one, which files one touches, and how git's bytes become one."""

import codecs
import difflib
import re

from runback.core.text import path_as_bytes, path_in
from runback.tasks.reply import LONGEST_REPLY, without_reasoning

_SECTION = re.compile(rb"(?m)^(?=diff --git )")
_QUOTED = r'"(?:[^"\\\n]|\\.)*"'
_HEADER = re.compile(
    rf"(?m)^(?:diff --git a/(?P<same>.+) b/(?P=same)\r?$"
    rf"|diff --git (?P<quoted>{_QUOTED}) (?=\")"
    rf"|--- (?P<old>.+)\n\+\+\+ (?P<new>.+)\n@@ "
    rf"|(?:rename from|rename to|copy to) (?P<moved>.+))"
)
_IN_REPLY = re.compile(
    r"(?ms)^(?P<mark>`{3,})[\w ]*\r?\n(?P<fenced>.*?)(?:^(?P=mark)\s*?$|\Z)"
    r"|^<(?P<tag>patch|diff)>\r?\n(?P<tagged>.*?)(?:^</(?P=tag)>|\Z)"
)
"""Marks count only at the start of a line, where a patch's own lines cannot have them."""


def find_patch(reply: str) -> str | None:
    """The last one in a fence or between `<patch>` tags, or else a reply that holds one bare."""
    said = without_reasoning(reply)
    if len(said) > LONGEST_REPLY:
        return None
    marked = [found["fenced"] or found["tagged"] or "" for found in _IN_REPLY.finditer(said)]
    return next(filter(paths_in, [*reversed(marked), said]), None)


def paths_in(patch: str) -> list[str]:
    """In order, each once."""
    paths = []
    for header in _HEADER.finditer(patch):
        if bare := header["same"] or header["moved"]:
            paths.append(_unquoted(bare))
        prefixed = map(_unquoted, filter(None, header.group("quoted", "old", "new")))
        paths += [path.partition("/")[2] for path in prefixed if path != "/dev/null"]
    return list(dict.fromkeys(filter(None, paths)))


def is_text(patch: bytes) -> bool:
    return patch.decode(errors="ignore").encode() == patch


def as_text(patch: bytes, binary: bytes) -> str:
    """The patch, with each file that is not UTF-8 taken from its all-binary twin."""
    pairs = zip(_SECTION.split(patch), _SECTION.split(binary), strict=True)
    return b"".join(one if is_text(one) else other for one, other in pairs).decode(errors="replace")


def lines_of(text: str) -> list[str]:
    """As git splits them, each with its end."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def file_patch(old_name: str, new_name: str, before: str | None, after: str) -> str:
    """As `git apply` takes it. The names are as git writes them; a new file has no `before`."""
    source = "/dev/null" if before is None else old_name
    lines = difflib.unified_diff(lines_of(before or ""), lines_of(after), source, new_name)
    unended = "\n\\ No newline at end of file\n"
    body = "".join(line if line.endswith("\n") else line + unended for line in lines)
    creation = "new file mode 100644\n" if before is None else ""
    return f"diff --git {old_name} {new_name}\n{creation}{body}"


def quoted(path: str) -> bytes:
    """As git reads a path that may hold any byte."""
    return b'"%b"' % re.sub(rb"[^\w./-]", lambda byte: b"\\%03o" % byte[0][0], path_as_bytes(path))


def _unquoted(name: str) -> str:
    if not (found := re.match(_QUOTED, name)):
        return name.partition("\t")[0].rstrip("\r")
    return path_in(codecs.escape_decode(found[0][1:-1].encode(), "replace")[0])
