"""What a page is made of. Every string in it is text, and is never markup."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec import Struct

from runback.core.text import one_line

Tone = Literal["", "good", "bad", "warn"]
Cell = str | int | float | None


class Figure(Struct, frozen=True):
    label: str
    value: str
    note: str = ""
    tone: Tone = ""


class Figures(Struct, frozen=True, tag=True):
    figures: list[Figure]
    title: str = ""


class Notice(Struct, frozen=True, tag=True):
    text: str
    tone: Tone = "warn"


class Bar(Struct, frozen=True):
    label: str
    value: int
    tone: Tone = ""
    filters: bool = False
    """Whether its label is one that the page's table can be filtered by."""


class Bars(Struct, frozen=True, tag=True):
    title: str
    bars: list[Bar]


class Curves(Struct, frozen=True, tag=True):
    title: str
    across: str
    lines: dict[str, list[tuple[float, float]]]
    is_share: bool = False


class Row(Struct, frozen=True, array_like=True):
    cells: list[Cell]
    link: str | None = None
    tone: Tone = ""


class Table(Struct, frozen=True, tag=True):
    title: str
    columns: list[str]
    rows: list[Row]
    status: int | None = None
    """The column that has the row's tone. A table with one can be searched, filtered and saved."""


class Text(Struct, frozen=True, tag=True):
    title: str
    text: str
    form: Literal["plain", "diff", "command"] = "plain"
    folded: bool = False


class Chat(Struct, frozen=True, tag=True):
    title: str
    said: list[int]
    """Places in the page's `said`, since each prompt repeats the one before."""
    folded: bool = False


class Node(Struct, frozen=True):
    id: str
    label: str
    detail: str
    badge: str
    tone: Tone
    blocks: "list[Block]"


class Twig(Struct, frozen=True):
    node: Node
    depth: int
    is_fork: bool
    """Whether it has siblings. Only those are indented."""


class Tree(Struct, frozen=True, tag=True):
    twigs: list[Twig]
    chosen: str


Block = Figures | Notice | Bars | Curves | Table | Text | Chat | Tree


class Said(NamedTuple):
    role: str
    text: str


class Page(Struct, frozen=True):
    title: str
    subtitle: str
    blocks: list[Block]
    said: list[Said] = []


def tree_of(nodes: Iterable[tuple[str | None, Node]], chosen: str) -> Tree:
    """From each node with its parent's id. One whose parent is missing is a root."""
    pairs, children = list(nodes), defaultdict[str | None, list[Node]](list)
    known = {node.id for _, node in pairs}
    for parent, node in pairs:
        children[parent if parent in known else None].append(node)
    twigs, pending = [], [Twig(root, 0, False) for root in reversed(children.pop(None, []))]
    while pending:
        twigs.append(twig := pending.pop())
        below = children.pop(twig.node.id, [])
        forks = len(below) > 1
        pending += [Twig(child, twig.depth + forks, forks) for child in reversed(below)]
    return Tree(twigs, chosen)


def tone_of(passed: bool | None) -> Tone:
    return "warn" if passed is None else "good" if passed else "bad"


def glimpse(text: str, length: int = 120) -> str:
    line = one_line(text[: 4 * length])
    return line if len(line) <= length else f"{line[: length - 1]}…"


def texts(named: dict[str, str | None], *, folded: bool = False) -> list[Block]:
    """A block for each that has anything to say."""
    return [Text(title, text, folded=folded) for title, text in named.items() if text]
