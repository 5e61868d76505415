"""What each reply of an episode gained on the hidden tests."""

from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

from runback.core.verdict import Verdict
from runback.runs.episode import Episode


class Gain(NamedTuple):
    amount: float
    turns: int
    """How many replies in a row share it, since nothing was measured between them."""


def gains_in(episode: Episode) -> dict[str, Gain]:
    """By address: a reply's value less that of the reply before it, which at the start is 0.

    The value of one that was graded is its share of the tests. That of any other is the mean of
    those that went on from it. One that led to nothing that was graded has none.
    """
    parents: dict[str, str | None] = {}
    for step in episode.steps:
        if step.is_reply:
            earlier = reversed(episode.path_to(step.address)[:-1])
            parents[step.address] = next((each.address for each in earlier if each.is_reply), None)
    turns = {step.address: step.turn for step in episode.steps}
    values: dict[str | None, float] = {None: 0.0}
    later: defaultdict[str | None, list[str]] = defaultdict(list)
    for address in sorted(parents, key=lambda each: -turns[each]):
        if address in episode.hidden:
            values[address] = share_of(episode.hidden[address])
        elif later[address]:
            values[address] = fmean(values[each] for each in later[address])
        else:
            continue
        later[parents[address]].append(address)

    def is_measured(address: str | None) -> bool:
        return address is None or address in episode.hidden or len(later[address]) > 1

    gains: dict[str, Gain] = {}
    for last in filter(is_measured, parents.keys() & values.keys()):
        stretch = [last]
        while not is_measured(before := parents[stretch[-1]]):
            assert before
            stretch.append(before)
        gains |= dict.fromkeys(stretch, Gain(values[last] - values[before], len(stretch)))
    return gains


def share_of(verdict: Verdict) -> float:
    return 1.0 if verdict.passed else verdict.tests_passed / max(verdict.total, 1)
