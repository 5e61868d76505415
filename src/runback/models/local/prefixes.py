"""Keys and values kept from earlier calls, so that a prompt's known start is not read again.

A conversation's next turn repeats all of the last, and samples of one task repeat its prompt.
"""

from collections import deque
from collections.abc import Sequence

from torch import Tensor

from runback.core.sequences import shared_length


class Prefixes:
    """The most recent token sequences, each with its states, up to `capacity` bytes."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._kept: deque[tuple[Sequence[int], list[Tensor]]] = deque()
        self._size = 0

    def keep(self, tokens: Sequence[int], states: list[Tensor]) -> None:
        self._kept.append((tokens, states))
        self._size += sum(state.nbytes for state in states)
        while self._size > self._capacity:
            _, oldest = self._kept.popleft()
            self._size -= sum(state.nbytes for state in oldest)

    def longest(self, tokens: Sequence[int]) -> list[Tensor]:
        """The states of as long a start of `tokens` as is known; empty if none is."""
        matches = ((shared_length(tokens, known), states) for known, states in self._kept)
        length, states = max(matches, key=lambda match: match[0], default=(0, []))
        return [state[:, :, :length] for state in states] if length else []
