"""Search-and-replace edits: reading them from a reply, making them, and the patch that results."""

import base64
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from runback.core.interaction import Action
from runback.core.text import quote
from runback.solve.acting.calls import Slip
from runback.solve.repeats import essence
from runback.solve.roles.forms import mentioned
from runback.tasks.python.source import parse
from runback.tasks.repository.patches import file_patch, lines_of, quoted
from runback.tasks.repository.problem import RepositoryTask
from runback.tasks.shell import command

MOST_EDITS = 50
"""In one reply."""

Files = Mapping[str, str]
"""Texts, by their paths from the repository's root."""

_OPENS = re.compile(r"\s*<{5,9} ?SEARCH\s*")
_DIVIDES = re.compile(r"={7}\s*")
_CLOSES = re.compile(r"\s*>{5,9} ?REPLACE\s*")


class Edit(NamedTuple):
    heading: str
    """What stands between it and the edit before, which may name its file."""
    search: tuple[str, ...]
    replacement: tuple[str, ...]


def edits_in(reply: str) -> list[Edit]:
    """Those that are complete."""
    edits: list[Edit] = []
    parts: list[list[str]] = [[]]
    for line in reply.replace("\r\n", "\n").split("\n"):
        if _OPENS.fullmatch(line):
            parts = [parts[0], []]
        elif len(parts) == 2 and _DIVIDES.fullmatch(line):
            parts.append([])
        elif len(parts) == 3 and _CLOSES.fullmatch(line):
            edits.append(Edit("\n".join(parts[0]), tuple(parts[1]), tuple(parts[2])))
            parts = [[]]
        else:
            parts[-1].append(line)
    return edits


def edited(files: Files, edits: Sequence[Edit]) -> dict[str, str]:
    """The files that change, as they become. Raises `Slip`, with what the model must mend.

    Each edit must match whole lines, at one place. A Python file that parsed must still parse.
    """
    if not 0 < len(edits) <= MOST_EDITS:
        raise Slip(f"Your reply must hold from 1 to {MOST_EDITS} edits in the form that was shown.")
    texts, names = dict(files), list(files)
    for edit in edits:
        names = mentioned(files, edit.heading)[-1:] or names
        places = [(name, n) for name in names for n in _matches(texts[name], edit.search)]
        if len(places) != 1:
            where = "at more than one place" if places else "nowhere"
            lines = quote("\n".join(edit.search), 500)
            raise Slip(f"These lines, with this indentation, are {where} in the file:\n{lines}")
        [(name, start)] = places
        texts[name] = _replaced(texts[name], start, edit)
    changed = {name: text for name, text in texts.items() if text != files[name]}
    if not changed:
        raise Slip("Your edits change nothing.")
    for name, text in changed.items():
        if name.endswith(".py") and (flaw := _flaw(text)) and not _flaw(files[name]):
            raise Slip(f"Your edits leave a syntax error:\n{quote(f'{name}: {flaw}', 500)}")
    return changed


def gist_of(files: Files, changed: Files) -> frozenset[tuple[str, str]]:
    """The same for changes that differ only in margins or, in Python, in comments and layout."""
    after = ((name, essence(text)) for name, text in changed.items())
    return frozenset((name, gist) for name, gist in after if gist != essence(files[name]))


def patch_of(files: Files, changed: Files) -> str:
    """`changed` may have new files too."""
    sections = []
    for name, text in changed.items():
        old, new = (quoted(f"{side}/{name}").decode() for side in "ab")
        sections.append(file_patch(old, new, files.get(name), text))
    return "".join(sections)


def applying(task: RepositoryTask, patch: str) -> Action:
    """The command that applies a patch, wherever the shell stands."""
    data = base64.encodebytes(patch.encode() + b"\n" * (not patch.endswith("\n"))).decode()
    root = f'"$RUNBACK_ROOT"{shlex.quote(task.workdir)}'
    return command(
        f"base64 -d <<END | git -C {root} apply --recount --whitespace=nowarn\n{data}END"
    )


def _matches(text: str, search: Sequence[str]) -> Iterator[int]:
    """The first two places. A model cannot see the spaces at the end of a line."""
    whole = "".join(f"\n{line.rstrip()}" for line in lines_of(text)) + "\n"
    wanted = "".join(f"\n{line.rstrip()}" for line in search) + "\n"
    at = -1
    for _ in range(2):
        if not wanted.strip() or (at := whole.find(wanted, at + 1)) < 0:
            return
        yield whole.count("\n", 0, at)


def _replaced(text: str, start: int, edit: Edit) -> str:
    lines, end = lines_of(text), start + len(edit.search)
    newline = "\r\n" if lines[0].endswith("\r\n") else "\n"
    new = "".join(line + newline for line in edit.replacement)
    if not lines[end - 1].endswith("\n"):
        new = new.removesuffix(newline)
    return "".join([*lines[:start], new, *lines[end:]])


def _flaw(source: str) -> str:
    try:
        parse(source.removeprefix("\ufeff"))
    except SyntaxError as error:
        return f"{error.msg}, at line {error.lineno}"
    return ""
