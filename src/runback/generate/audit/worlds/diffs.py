"""Patches made from texts, and the Python files that a reference patch changes."""

import difflib
import re
from typing import NamedTuple

from runback.generate.audit.worlds.rehearsal import Rehearsal
from runback.tasks.repository.patches import file_patch, is_text, lines_of, quoted


class Revision(NamedTuple):
    path: str
    """From the repository's root."""
    before: str | None
    after: str

    @property
    def patch(self) -> str:
        """As `git apply` takes it. It is empty if nothing changes."""
        old, new = (_name(f"{side}/{self.path}") for side in "ab")
        is_same = (self.before or "") == self.after
        return "" if is_same else file_patch(old, new, self.before, self.after)

    @property
    def added(self) -> set[int]:
        """The lines of `after` that are new, counted from 1."""
        sides = lines_of(self.before or ""), lines_of(self.after)
        steps = difflib.SequenceMatcher(None, *sides).get_opcodes()
        return {
            n + 1 for tag, _, _, start, end in steps if tag != "equal" for n in range(start, end)
        }


def revisions_in(scene: Rehearsal) -> list[Revision]:
    """Of the text files in the repository that were kept whole."""
    return [
        Revision(
            scene.relative(each.path),
            None if each.before is None else each.before.decode(),
            each.text,
        )
        for each in scene.written
        if scene.within(each.path)
        and not each.is_cut
        and is_text(each.content + b"\n" + (each.before or b""))
    ]


def _name(path: str) -> str:
    return path if re.fullmatch(r"[\w./-]+", path, re.A) else quoted(path).decode()
