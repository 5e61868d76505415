"""Laying sequences out as a tree in one row, so that what they share is computed once."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from runback.core.sequences import shared_length
from runback.training.lessons import Ids


@dataclass(slots=True)
class Pack:
    """A trie, depth first. A token attends to those before it whose `ends` lie beyond it."""

    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    """Where all that follows from each token stops."""
    paths: dict[int, list[int]] = field(default_factory=dict)
    """For each sequence that it holds, by its number, where that one's tokens lie."""

    @property
    def is_chain(self) -> bool:
        return self.positions[-1] == len(self.tokens) - 1


def packs_of(sequences: Sequence[Ids], most: int, *, branching: bool) -> list[Pack]:
    """Of `most` tokens at most, unless one sequence is longer.

    Without `branching`, sequences share a pack only if each begins with the one before.
    """
    packs: list[Pack] = []
    before: Ids = ()
    path: list[int] = []
    for number in sorted(range(len(sequences)), key=sequences.__getitem__):
        ids = sequences[number]
        shared = shared_length(before, ids)
        extends = bool(packs) and packs[-1].is_chain and shared == len(before)
        fits = packs and len(packs[-1].tokens) + len(ids) - shared <= max(
            most, len(packs[-1].tokens)
        )
        if not (extends or (branching and fits)):
            packs.append(Pack())
            shared = 0
        pack, start = packs[-1], len(packs[-1].tokens)
        pack.tokens += ids[shared:]
        pack.positions += range(shared, len(ids))
        pack.ends += [0] * (len(ids) - shared)
        path = [*path[:shared], *range(start, len(pack.tokens))]
        for place in path:
            pack.ends[place] = len(pack.tokens)
        pack.paths[number], before = path, ids
    return packs
