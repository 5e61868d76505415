"""Which files a command changed, from the snapshots before and after it."""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import unified_diff
from itertools import islice, takewhile

from runback.core.execution import Sandbox
from runback.core.stage import Stage
from runback.core.workspace import MOST_DIFFERENCES, Difference, FileState
from runback.feedback.changes import databases
from runback.feedback.changes.report import Item
from runback.tasks.sql.database import LARGEST_CARRIED

_MOST_NAMED = 12
"""With more, the fullest folders are folded."""
_DEEPEST_FOLD = 12
_LARGEST_TEXT = 256 << 10
_MOST_COMPARED, _MOST_SHOWN = 1000, 40
"""Lines of one file. To compare them can take cubic time."""
_OF_TOOLS = re.compile(
    r".*?/(?:\.git|__pycache__|node_modules|site-packages|\.cache|\.\w+_cache)(?=/|$)", re.S
)
_TEMPORARY = re.compile(r"((?:/var)?/tmp)/([^/]+)")
_LOG = "-wal"
_BESIDE_A_DATABASE = re.compile(r"-(?:wal|shm|journal)\Z")


async def changed(stage: Stage, before: str, after: str, written: str | None) -> list[Item]:
    """`written` is the task and all that the model has written. For a person, it is `None`."""
    live = stage.find(after)
    pair = _Snapshots(stage.sandbox, before, after, live.root if live else "")
    differences = await stage.sandbox.compare(before, after)
    named, folders = await asyncio.to_thread(folded, _without_implied(differences), written)
    items = []
    for path in dict.fromkeys([await pair.owner_of(path) for path in named]):
        items += await pair.describe(path, named.get(path))
    for folder, inside in folders.items():
        counts = sorted(Counter(map(_verb, inside)).items())
        items.append(Item.of(f"in {folder}/: " + ", ".join(f"{n} {verb}" for verb, n in counts)))
    if len(differences) == MOST_DIFFERENCES:
        items.insert(0, Item(f"only the first {MOST_DIFFERENCES:,} changes are counted"))
    return items


def folded(
    differences: Sequence[Difference], written: str | None
) -> tuple[dict[str, Difference], dict[str, list[Difference]]]:
    """Those to name, by path, and the others by the folder that stands for them.

    Tools' own folders are always folded, and so are temporary files whose names are not
    `written`: those differ from run to run.
    """
    groups: dict[str, list[Difference]] = defaultdict(list)
    for difference in differences:
        place = difference.path
        temporary = _TEMPORARY.match(place)
        if temporary and written is not None and temporary[2] not in written:
            place = f"{temporary[1]}/"
        elif own := _OF_TOOLS.match(place):
            place = f"{own[0]}/"
        groups[place].append(difference)
    while len(groups) > _MOST_NAMED:
        below = Counter(folder for place in groups for folder in _folders_above(place))
        # The deepest folder that holds a good share, so that a lone file elsewhere keeps its name.
        enough = max(2, (len(groups) - _MOST_NAMED) // 3)
        crowded = (folder for folder, count in below.items() if count >= enough)
        folder = max(sorted(crowded), key=lambda folder: (folder.count("/"), below[folder]))
        inside = [place for place in groups if place.startswith(folder)]
        groups[folder] = [each for place in inside for each in groups.pop(place)]
    places = sorted(groups)
    return (
        {place: groups[place][0] for place in places if not place.endswith("/")},
        {place[:-1]: groups[place] for place in places if place.endswith("/")},
    )


def _folders_above(place: str) -> list[str]:
    return [place[: slash.end()] for slash in islice(re.finditer("/", place), _DEEPEST_FOLD)]


def _without_implied(differences: list[Difference]) -> list[Difference]:
    """A folder that came or went with its contents goes without saying."""
    parents = {each.path.rpartition("/")[0] for each in differences}
    return [each for each in differences if each.path not in parents or _verb(each) == "changed"]


@dataclass(frozen=True, slots=True)
class _Snapshots:
    sandbox: Sandbox
    before: str
    after: str
    root: str
    """On the Landlock level, the workspace's temporary path, which files may hold."""

    async def owner_of(self, path: str) -> str:
        """The database whose log this is, or else the path itself."""
        database = _BESIDE_A_DATABASE.sub("", path)
        return database if database != path and await self._is_database(database) else path

    async def describe(self, path: str, difference: Difference | None) -> list[Item]:
        """With no difference, it is a database of which only the log has changed."""
        head = _head(difference) if difference else f"changed {path}"
        if difference and not (difference.after and difference.after.kind == "file"):
            return [Item.of(head)]
        if await self._is_database(path):
            tables = await self._tables(path)
            if tables or tables is None:
                rows = [line for each in tables or () for line in (each.head, *each.details)]
                return [Item.of(head, rows[:_MOST_SHOWN] or ["its rows were not compared"])]
            return [Item.of(head, ["no row changed"])] if difference else []
        assert difference
        old = await self._lines(self.before, path, difference.before)
        new = await self._lines(self.after, path, difference.after)
        return [Item.of(head, () if old is None or new is None else line_diff(old, new))]

    async def _is_database(self, path: str) -> bool:
        return await self.sandbox.read(self.after, path, len(databases.MAGIC)) == databases.MAGIC

    async def _tables(self, path: str) -> list[Item] | None:
        files = {
            name + suffix: await self.sandbox.read(snapshot, path + suffix, LARGEST_CARRIED + 1)
            for name, snapshot in {"before": self.before, "after": self.after}.items()
            for suffix in ("", _LOG)
        }
        present = {name: content for name, content in files.items() if content}
        if any(len(content) > LARGEST_CARRIED for content in present.values()):
            return None
        return await databases.compared(self.sandbox, present)

    async def _lines(self, snapshot: str, path: str, state: FileState | None) -> list[str] | None:
        """`None` for anything but a small file of text."""
        if not state:
            return []
        if state.size > _LARGEST_TEXT:
            return None
        content = await self.sandbox.read(snapshot, path, _LARGEST_TEXT)
        if content is None or b"\0" in content:
            return None
        text = content.decode(errors="backslashreplace")
        text = text.replace(self.root, "$RUNBACK_ROOT") if self.root else text
        return text.removesuffix("\n").split("\n") if text else []


def line_diff(old: list[str], new: list[str]) -> list[str]:
    """Changed lines with no context, each run under its number in the new file."""
    same = _in_common(old, new)
    end = _in_common(old[same:][::-1], new[same:][::-1])
    was, now = old[same : len(old) - end], new[same : len(new) - end]
    if was and now and max(len(was), len(now)) > _MOST_COMPARED:
        return [f"between lines {same + 1} and {same + len(now)}"]
    lines = []
    for line in islice(unified_diff(was, now, n=0, lineterm=""), 2, 3 + _MOST_SHOWN):
        if hunk := re.match(r"@@ \S+ \+(\d+)(,0)?", line):
            lines += [f"at line {same + int(hunk[1]) + bool(hunk[2])}:"] * bool(old)
        else:
            lines.append(line)
    return lines if len(lines) < _MOST_SHOWN else [*lines[: _MOST_SHOWN - 1], "..."]


def _in_common(one: list[str], other: list[str]) -> int:
    """How many lines they both begin with."""
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def _verb(difference: Difference) -> str:
    return "removed" if not difference.after else "changed" if difference.before else "added"


def _head(difference: Difference) -> str:
    old, new = difference.before, difference.after
    state, facts = new or old, []
    assert state
    if new and new.kind == "link":
        facts.append(f"a link to {new.target}")
    elif old and new and old.kind != new.kind:
        facts.append(f"no longer a {old.kind}")
    elif old and new:
        facts += [f"mode {old.mode:o} -> {new.mode:o}"] * (old.mode != new.mode)
        facts += ["another owner"] * (old.owner != new.owner)
        facts += [f"{old.size} -> {new.size} bytes"] * (old.size != new.size)
    elif new and new.kind == "file":
        facts.append(f"{new.size} bytes")
    name = difference.path + "/" * (state.kind == "folder")
    return f"{_verb(difference)} {name}" + f" ({', '.join(facts)})" * bool(facts)
