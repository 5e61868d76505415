"""What sequences of words or tokens have in common."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")


def shared_length(one: Sequence[T], other: Sequence[T]) -> int:
    """Of the start that both have."""
    differences = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def ngrams(items: Sequence[T], length: int) -> Iterator[tuple[T, ...]]:
    """Every run of so many, in order."""
    return zip(*(items[start:] for start in range(length)), strict=False)
